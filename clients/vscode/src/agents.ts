/** Starts an agent in a shadow, and shows what one has done in the real folder. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { chooseFolder } from "./folders";
import { type PastPromotion } from "./generated/shadowd/v1/shadow_pb";
import { findProgram } from "./launch";

const PATCHES = "shadowd-patch";

function quoted(word: string): string {
  if (/^[\w/.:-]+$/.test(word)) return word;
  if (/pwsh|powershell/i.test(vscode.env.shell)) return `& '${word.replaceAll("'", "''")}'`;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** In the user's shell, which has their keys, and stays to show the verdict. */
export async function startAgent(memory: vscode.Memento): Promise<void> {
  const [program, folder] = [findProgram(), await chooseFolder()];
  if (!folder) return;
  const command = await vscode.window.showInputBox({
    title: "Start an Agent in a Shadow",
    prompt:
      "Its command, such as claude, codex, gemini or opencode. Flags go first: --name a -- claude",
    value: memory.get("agent", "claude"),
  });
  if (!command?.trim()) return;
  await memory.update("agent", command);
  const iconPath = new vscode.ThemeIcon("layers");
  const terminal = vscode.window.createTerminal({ name: "shadowd", cwd: folder.uri, iconPath });
  terminal.show();
  terminal.sendText(`${quoted(program)} agent ${command.startsWith("-") ? "" : "-- "}${command}`);
}

/** A checkpoint grows during its turn, so its time is part of the document's name. */
export async function showPatch({ id, madeAt }: PastPromotion): Promise<void> {
  const query = `${madeAt?.seconds ?? 0}.${madeAt?.nanos ?? 0}`;
  const uri = vscode.Uri.from({ scheme: PATCHES, authority: id, path: `/${id}.diff`, query });
  await vscode.window.showTextDocument(uri);
}

export function servePatches(connection: Connection): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(PATCHES, {
    async provideTextDocumentContent({ authority }) {
      const { patch } = await (await connection.rpc()).call("diff", { promotionId: authority });
      return new TextDecoder().decode(patch);
    },
  });
}
