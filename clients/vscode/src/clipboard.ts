/** Tries a chat reply. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { chooseFolder } from "./folders";
import { Refusal, refusalOf } from "./rpc";
import { buffersIn } from "./unsaved";
import { ask, busy, inert } from "./wording";

/** Gives the new shadow's id. */
export async function tryClipboard(connection: Connection): Promise<string | undefined> {
  const text = await vscode.env.clipboard.readText();
  if (!text.trim()) throw new Refusal("no_edit", "The clipboard is empty.", "Copy a reply first.");
  const active = vscode.window.activeTextEditor?.document.uri;
  const holder = active && vscode.workspace.getWorkspaceFolder(active);
  const folder = await chooseFolder();
  if (!folder) return undefined;

  const rpc = await connection.rpc();
  const workspace = folder.uri.fsPath;
  const opened = await busy("Opening a shadow", async () =>
    rpc.call("open", { workspace, buffers: await buffersIn(workspace) }),
  );
  const shadowId = opened.shadow?.id ?? "";
  const apply = (path: string) =>
    rpc.call("apply", { shadowId, edit: { content: { case: "text", value: text }, path } });
  let applied;
  try {
    applied = await apply("").catch(async (error: unknown) => {
      const { message, hint } = refusalOf(error);
      if (!active || !holder || !hint.includes("--path")) throw error;
      const path = vscode.workspace.asRelativePath(active, false);
      const yes = await ask(message, `Is it meant for ${path}?`, { "Try It There": true });
      return yes ? apply(path) : undefined;
    });
  } finally {
    if (!applied) await rpc.call("close", { shadowIds: [shadowId], purge: true });
  }
  const warnings = [...opened.warnings, ...(applied?.result?.warnings ?? [])];
  if (warnings.length) void vscode.window.showWarningMessage(inert(warnings.join(" ")));
  return applied && shadowId;
}
