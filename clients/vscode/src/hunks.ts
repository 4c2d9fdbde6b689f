/** Accepting and rejecting hunks. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { addressOf, type Documents } from "./documents";
import { ChangeKind, HunkState, type Hunk } from "./generated/shadowd/v1/shadow_pb";
import { type Model, type Review } from "./model";
import { count, nameOf } from "./wording";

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
        files.flatMap((file) => file.hunks.map((hunk) => hunk.state)),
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
    if (latest.revision > review.revision) {
      const title = `$(sync) Changed since you opened it: show revision ${latest.revision}`;
      const lines = new Set([0, ...(file?.hunks ?? []).map((hunk) => lineOf(document, hunk))]);
      return [...lines].map((line) => lens(line, title, "shadowd.show", review));
    }
    return (file?.hunks ?? []).flatMap((hunk) => {
      const what =
        file?.change === ChangeKind.DELETED ? " the deletion" : (WHOLE.get(hunk.kind) ?? "");
      const action = (title: string, decision: Decision) =>
        lens(lineOf(document, hunk), title, "shadowd.decide", review, decision, [hunk]);
      return hunk.state === HunkState.ACCEPTED
        ? [action(`$(pass-filled) Accepted${what}`, "reset")]
        : [action(`$(check) Accept${what}`, "accept"), action(`$(close) Reject${what}`, "reject")];
    });
  }

  async decide(review: Review, decision: Decision, hunks: Hunk[]): Promise<void> {
    const rpc = await this.connection.rpc();
    const { shadow } = review;
    const { revision, files } = await rpc.call("review", {
      shadowId: shadow.id,
      ifRevision: review.revision,
      [decision]: hunks.map((hunk) => hunk.id),
    });
    if (revision === review.revision) {
      this.documents.show(Object.assign(review, { files }));
      return;
    }
    this.documents.show({ shadow, revision, files });
    const moved = review.files.find((file) =>
      file.hunks.some(({ id, kind }) => kind === "rename" && hunks.some((it) => it.id === id)),
    );
    if (moved) await this.documents.open({ shadow, revision, files }, moved.oldPath);
    const message = `Rejected ${count(hunks.length, "hunk")}.`;
    if (await vscode.window.showInformationMessage(message, "Bring Back")) {
      const request = { shadowId: shadow.id, revision: review.revision, ifRevision: revision };
      await (await this.connection.rpc()).call("rewind", request);
      await this.showLatest(review);
    }
  }

  async showLatest({ shadow }: Review): Promise<void> {
    await this.model.refresh();
    const latest = this.model.open.get(shadow.id);
    if (!latest) throw new Error(`${nameOf(shadow)} is no longer open.`);
    this.documents.show(latest);
  }

  /** The hunk that starts nearest above the cursor. */
  async decideAtCursor(decision: Decision): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const subject = editor && this.documents.subject(editor.document.uri);
    const hunks = subject?.file?.hunks ?? [];
    const cursor = editor?.selection.active.line ?? 0;
    const hunk = hunks.findLast((it) => it.newStart - 1 <= cursor) ?? hunks[0];
    if (!subject || !hunk) {
      const side = addressOf(editor?.document.uri)?.base ? ", on the shadow's side" : "";
      throw new Error(`Put the cursor into a changed file${side}.`);
    }
    await this.decide(subject.review, decision, [hunk]);
  }
}

function lineOf(document: vscode.TextDocument, hunk: Hunk): number {
  return Math.min(Math.max(hunk.newStart, 1), document.lineCount) - 1;
}
