/** Accepting and rejecting hunks. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { addressOf, type Documents } from "./documents";
import { ChangeKind, HunkState, type FileDiff, type Hunk } from "./generated/shadowd/v1/shadow_pb";
import { type Model, type Review } from "./model";
import { refusalOf } from "./rpc";
import { count, inert, nameOf } from "./wording";

export type Decision = "accept" | "reject" | "reset";

const WHOLE = new Map([
  ["rename", " the rename"],
  ["mode", " the change of run bit"],
  ["file", " the whole file"],
]);

function lens(line: number, title: string, command: string, ...rest: unknown[]): vscode.CodeLens {
  return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
    title,
    command,
    arguments: rest,
  });
}

export class Hunks implements vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;
  private drawn = "";
  private deciding = false;

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
    private readonly documents: Documents,
  ) {
    documents.onChange(() => this.redraw());
  }

  /** Only when they would differ, as a click on a lens that is being replaced is lost. */
  private redraw(): void {
    const state = [...this.documents.shown]
      .flatMap(([id, { revision, files }]) => [
        id,
        revision,
        this.model.open.get(id)?.revision,
        [...files, ...(this.model.open.get(id)?.files ?? [])].flatMap(({ hunks }) =>
          hunks.map(({ state }) => state),
        ),
      ])
      .join();
    if (state !== this.drawn) this.changed.fire();
    this.drawn = state;
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const subject = this.documents.subject(document.uri);
    if (!subject) return [];
    const { review, file } = subject;
    const latest = this.model.open.get(review.shadow.id);
    if (!latest) return [lens(0, "This shadow is not open", "")];
    const now = latest.files.find(({ path }) => path === subject.path);
    if (latest.revision > review.revision && idsOf(now) !== idsOf(file)) {
      const title = `$(sync) Changed since you opened it: show revision ${latest.revision}`;
      const lines = new Set([0, ...(file?.hunks ?? []).map((hunk) => lineOf(document, hunk))]);
      return [...lines].map((line) => lens(line, title, "shadowd.show", review, subject.path));
    }
    return ((latest.revision < review.revision ? file : now)?.hunks ?? []).flatMap((hunk) => {
      const what =
        file?.change === ChangeKind.DELETED ? " the deletion" : (WHOLE.get(hunk.kind) ?? "");
      const action = (title: string, decision: Decision) =>
        lens(lineOf(document, hunk), title, "shadowd.decide", review, decision, [hunk]);
      return hunk.state === HunkState.ACCEPTED
        ? [action(`$(pass-filled) Accepted${what}`, "reset")]
        : [action(`$(check) Accept${what}`, "accept"), action(`$(close) Reject${what}`, "reject")];
    });
  }

  /** An id names the very text that was shown, so the agent may have gone on elsewhere. */
  async decide(review: Review, decision: Decision, hunks: Hunk[]): Promise<void> {
    if (this.deciding) return; // the second click of a double click
    this.deciding = true;
    const after = await this.send(review, decision, hunks).finally(() => (this.deciding = false));
    if (!after || decision !== "reject") return;
    const moved = review.files.find((file) =>
      file.hunks.some(({ id, kind }) => kind === "rename" && hunks.some((it) => it.id === id)),
    );
    if (moved) await this.documents.open(after, moved.oldPath);
    const message = inert(`Rejected ${count(hunks.length, "hunk")} of ${nameOf(review.shadow)}.`);
    if (await vscode.window.showInformationMessage(message, "Bring Back")) {
      await this.decide(after, "reset", hunks);
    }
  }

  /** Undefined if that had been done already. */
  private async send(review: Review, decision: Decision, hunks: Hunk[]) {
    const [rpc, { shadow }] = [await this.connection.rpc(), review];
    const ids = hunks.map(({ id }) => id);
    try {
      const reply = await rpc.call("review", { shadowId: shadow.id, [decision]: ids });
      const { revision, files, rejected } = reply;
      const after = { shadow, revision, files, rejected };
      if (decision !== "accept" && revision !== review.revision) this.documents.show(after);
      await this.model.refresh();
      return after;
    } catch (error) {
      if (refusalOf(error).code !== "unknown_id") throw error;
      const { rejected } = await rpc.call("review", { shadowId: shadow.id });
      const gone = ids.every((id) => rejected.some((it) => it.id === id));
      if (gone && decision === "reject") return undefined;
      throw new Error(`That hunk of ${nameOf(shadow)} has changed since. Nothing was done.`, {
        cause: error,
      });
    }
  }

  async decideAtCursor(decision: Decision): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const subject = editor && this.documents.subject(editor.document.uri);
    const line = (editor?.selection.active.line ?? 0) + 1;
    const hunks = subject?.file?.hunks ?? [];
    const hunk = hunks.find((it) => covers(it, line)) ?? hunks.find((it) => it.kind === "file");
    if (!subject || !hunk) {
      const side = addressOf(editor?.document.uri)?.base ? ", on the shadow's side" : "";
      throw new Error(`Put the cursor on a changed line${side}.`);
    }
    await this.decide(subject.review, decision, [hunk]);
  }
}

function idsOf(file: FileDiff | undefined): string {
  return file?.hunks.map(({ id }) => id).join() ?? "";
}

/** From its first changed line to its last. Lines that were only removed count on both sides. */
function covers({ kind, newStart, patch }: Hunk, line: number): boolean {
  const signs = new TextDecoder()
    .decode(patch)
    .split("\n")
    .map((text) => text[0] ?? "")
    .join("");
  const changed = /[-+](.*[-+])?/.exec(signs.slice(signs.indexOf("@") + 1))?.[0] ?? "";
  const last = newStart + changed.replace(/[^+ ]/g, "").length - (changed.endsWith("-") ? 0 : 1);
  return kind === "text" && line <= last && line >= newStart - (changed.includes("+") ? 0 : 1);
}

function lineOf(document: vscode.TextDocument, hunk: Hunk): number {
  return Math.min(Math.max(hunk.newStart, 1), document.lineCount) - 1;
}
