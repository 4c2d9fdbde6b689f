/** Promote and undo, and the dialogs for what stands in their way. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { fileUri } from "./folders";
import {
  HunkState,
  OnConflict,
  type Conflict,
  type Promotion,
} from "./generated/shadowd/v1/shadow_pb";
import { type Model, type Review } from "./model";
import { Refusal, refusalOf, type Rpc } from "./rpc";
import { dirtyFiles, type Holds } from "./unsaved";
import { ask, busy, count, inert, nameOf, verdict } from "./wording";

interface Choices {
  onConflict?: OnConflict;
  undoRivals?: boolean;
  ignoreBranch?: boolean;
}
type Write = (rpc: Rpc, choices: Choices) => Promise<{ promotion?: Promotion }>;

const MAX_LISTED = 8;

function listed(conflicts: Conflict[]): string {
  const lines = conflicts.slice(0, MAX_LISTED).map(({ path, kind }) => `${path} (${kind})`);
  const more = conflicts.length - lines.length;
  return [...lines, ...(more ? [`and ${more} more`] : [])].join("\n");
}

export class Promoting {
  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
    private readonly holds: Holds,
  ) {}

  /** The daemon refuses unless the shadow is still at the revision that was shown. */
  async promote(review: Review): Promise<void> {
    const { shadow, revision } = review;
    const acceptedOnly = await this.confirm(review);
    if (acceptedOnly === undefined) return;
    const request = { shadowId: shadow.id, ifRevision: revision, acceptedOnly };
    const done = await this.write(shadow.workspace, (rpc, choices) =>
      rpc.call("promote", { ...request, ...choices, umask: umask() }),
    );
    if (!done) return;
    const message = `Promoted ${count(done.files.length, "file")} from ${nameOf(shadow)}.`;
    await this.announce(shadow.workspace, done.files.length ? message : "Nothing new to promote.", {
      ...done,
      backupId: done.promotionId,
    });
  }

  async undo(workspace: string, id: string): Promise<void> {
    const done = await this.write(workspace, (rpc, { onConflict }) =>
      rpc.call("undo", { id, onConflict, umask: umask() }),
    );
    if (!done) return;
    await this.announce(
      workspace,
      `Undid the promotion: ${count(done.files.length, "file")}.`,
      done,
    );
  }

  private async announce(workspace: string, message: string, done: Promotion): Promise<void> {
    const marked = done.conflicts.filter((conflict) => conflict.line);
    for (const conflict of marked.slice(0, MAX_LISTED).reverse()) {
      await openAtMarker(fileUri(workspace, conflict.path), conflict.line - 1);
    }
    const markers = marked.length ? [`Settle the markers in ${count(marked.length, "file")}.`] : [];
    const text = inert([message, ...markers, ...done.warnings].join(" "));
    const actions = done.backupId ? ["Undo"] : [];
    if (await vscode.window.showInformationMessage(text, ...actions)) {
      await this.undo(workspace, done.backupId);
    }
  }

  /** Whether to leave the pending hunks out; undefined if the user thinks better of it. */
  private async confirm(review: Review): Promise<boolean | undefined> {
    if (!review.report && review.files.length)
      await busy("Checking", () => this.model.check(review));
    const { tone, text } = verdict(review);
    if (tone === "error" || tone === "warning") {
      const question = `Promote ${nameOf(review.shadow)}?`;
      const detail = `Its verdict is: ${text}. ${review.failure ?? ""}`;
      if (!(await ask(question, detail, { "Promote Anyway": true }))) return undefined;
    }
    const hunks = review.files.flatMap((file) => file.hunks);
    const accepted = hunks.filter((hunk) => hunk.state === HunkState.ACCEPTED).length;
    if (accepted === 0 || accepted === hunks.length) return false;
    return ask(
      `You have accepted ${accepted} of ${count(hunks.length, "hunk")}.`,
      "The verdict is for all of them together. A part may break by itself.",
      { "Promote All": false, "Only the Accepted": true },
    );
  }

  private async write(workspace: string, write: Write): Promise<Promotion | undefined> {
    let choices: Choices = {};
    for (;;) {
      const rpc = await this.connection.rpc();
      await this.holds.update();
      let more: Choices | undefined;
      try {
        const { promotion } = await busy("Writing", () => write(rpc, choices));
        if (!promotion?.refusal) return promotion;
        const { code, message, hint } = promotion.refusal;
        const blocking = promotion.conflicts.filter((conflict) => !conflict.resolved);
        if (!blocking.length) throw new Refusal(code, message, hint);
        more = await settle(workspace, blocking, choices.onConflict);
      } catch (error) {
        more = await overrule(refusalOf(error), choices);
      }
      if (!more) return undefined;
      choices = { ...choices, ...more };
    }
  }
}

/** Setting it is the only way to read it that Node has not deprecated. */
function umask(): number {
  const found = process.umask(0o077);
  process.umask(found);
  return found;
}

async function settle(
  workspace: string,
  conflicts: Conflict[],
  tried: OnConflict | undefined,
): Promise<Choices | undefined> {
  const unsaved = conflicts.filter((conflict) => conflict.kind === "unsaved");
  if (unsaved.length) {
    const uris = unsaved.map(({ path }) => fileUri(workspace, path));
    const here = new Set(dirtyFiles().map(String));
    const ours = uris.every((uri) => here.has(String(uri)));
    const question = `Some files have unsaved changes${ours ? "" : " in another window"}.`;
    const detail = `${listed(unsaved)}\n\nSave or revert them first.`;
    if (!(await ask(question, detail, { [ours ? "Save and Go On" : "Try Again"]: true }))) return;
    for (const uri of ours ? uris : []) await vscode.workspace.save(uri);
    return {};
  }
  const question = tried
    ? "That choice cannot settle these conflicts."
    : `Your own changes conflict in ${count(conflicts.length, "file")}.`;
  const detail =
    `${listed(conflicts)}\n\nMarkers keep both sides in the file. Overwrite drops your side, ` +
    "until you undo. Stash also puts your side on git's stash list.";
  return ask(question, detail, {
    "Write Markers": { onConflict: OnConflict.MARKERS },
    Overwrite: { onConflict: OnConflict.OVERWRITE },
    "Stash Mine": { onConflict: OnConflict.STASH },
  });
}

async function overrule(refusal: Refusal, chosen: Choices): Promise<Choices | undefined> {
  if (refusal.code === "rival_promoted") {
    const detail = "Only one of a group can stand. Both steps happen, or neither.";
    return ask(refusal.message, detail, { "Undo Rivals and Promote": { undoRivals: true } });
  }
  if (refusal.code === "branch_changed" && !chosen.ignoreBranch) {
    return ask(refusal.message, "", { "Go On Here": { ignoreBranch: true } });
  }
  throw refusal;
}

async function openAtMarker(uri: vscode.Uri, line: number): Promise<void> {
  const editor = await vscode.window.showTextDocument(uri, { preview: false });
  const { document } = editor;
  const marked = () => line < document.lineCount && document.lineAt(line).text.startsWith("<<<<");
  // A document that was already open is reloaded only when the editor's watcher gets to it.
  for (let tries = 0; tries < 40 && !marked(); tries++) await sleep(50);
  editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
