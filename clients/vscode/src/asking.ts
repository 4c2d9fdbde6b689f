/** Has a model make a change. The rivals appear in the view as they work. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { chooseFolder, contains } from "./folders";
import { RoundOutcome, type AskResponse, type Progress } from "./generated/shadowd/v1/shadow_pb";
import { Refusal } from "./rpc";
import { buffersIn } from "./unsaved";
import { checkOptions } from "./verdicts";
import { count, inert } from "./wording";

function inside(folder: vscode.Uri, uri: vscode.Uri | undefined): string | undefined {
  const is = uri?.scheme === "file" && contains(folder.fsPath, uri.fsPath);
  return is ? vscode.workspace.asRelativePath(uri, false) : undefined;
}

function selectionIn(folder: vscode.Uri) {
  const editor = vscode.window.activeTextEditor;
  const path = inside(folder, editor?.document.uri);
  if (!editor || !path || editor.selection.isEmpty) return undefined;
  const { start, end } = editor.selection;
  return { path, first: start.line + 1, last: end.character ? end.line + 1 : end.line };
}

function openIn(folder: vscode.Uri): string[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) => inside(folder, (tab.input as { uri?: vscode.Uri } | null)?.uri) ?? []);
}

/** Its log is what was sent, with sizes. */
export class Asking implements vscode.Disposable {
  private readonly log = vscode.window.createOutputChannel("shadowd");

  constructor(private readonly connection: Connection) {}

  /** Gives the id of the best shadow, if there is one. */
  async ask(): Promise<string | undefined> {
    const folder = (await chooseFolder())?.uri;
    if (!folder) return undefined;
    const [selection, openPaths] = [selectionIn(folder), openIn(folder)];
    const about = selection
      ? `About ${selection.path}:${selection.first}-${selection.last}.`
      : `About the project, with ${count(openPaths.length, "open file")} first.`;
    const task = await vscode.window.showInputBox({
      title: "Ask a Model",
      prompt: inert(`${about} Leave it empty to mend what your uncommitted work breaks.`),
    });
    if (task === undefined) return undefined;

    const settings = vscode.workspace.getConfiguration("shadowd");
    const request = {
      open: { workspace: folder.fsPath, buffers: await buffersIn(folder.fsPath) },
      models: settings.get<string[]>("models"),
      rivals: settings.get<number>("rivals"),
      check: checkOptions(),
      ...{ task, selection, openPaths },
    };
    const rpc = await this.connection.rpc();
    await vscode.commands.executeCommand("shadowd.shadows.focus");
    const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
    const asked = await vscode.window.withProgress(options, (shown, token) => {
      const ending = new AbortController();
      token.onCancellationRequested(() => ending.abort());
      const onProgress = (progress: Progress) => {
        if (progress.round) this.note(progress.round);
        else shown.report({ message: inert(progress.activity) });
      };
      return rpc.call("ask", request, { signal: ending.signal, onProgress });
    });
    if (asked.refusal) throw new Refusal("failed", asked.refusal.message, asked.refusal.hint);
    void this.announce(asked);
    return asked.ranking[0]?.id;
  }

  private note({ name, number, model, outcome, detail, tokens, files }: Round): void {
    const title = `${name}, round ${number}:`;
    if (outcome !== RoundOutcome.SENT) {
      this.log.appendLine(`${title} ${RoundOutcome[outcome].toLowerCase()} ${detail}`);
      return;
    }
    this.log.appendLine(`${title} sending ${model} about ${count(tokens, "token")}`);
    for (const file of files) {
      const size = String(file.tokens).padStart(8);
      this.log.appendLine(`${size}  ${file.path}${file.outline ? "  (outline)" : ""}`);
    }
  }

  private async announce(asked: AskResponse): Promise<void> {
    const best = asked.ranking[0];
    const used = count(Number(asked.inputTokens + asked.outputTokens), "token");
    const verdict = best
      ? `${best.name} ${asked.passed ? "passed" : "is the best, but did not pass"} (${used}).`
      : `There is nothing to mend${asked.passed ? "" : ", though not all was checked"}.`;
    const message = inert([verdict, ...asked.warnings].join(" "));
    if (await vscode.window.showInformationMessage(message, "Show What Was Sent")) this.log.show();
  }

  dispose(): void {
    this.log.dispose();
  }
}

type Round = AskResponse["rounds"][number];
