/** Promote and undo, and the dialogs for what stands in their way. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { fileUri, folderName } from "./folders";
import {
  HunkState,
  OnConflict,
  type Conflict,
  type Hunk,
  type Progress,
  type Promotion,
} from "./generated/shadowd/v1/shadow_pb";
import { type Review } from "./model";
import { acceptsVerdict, listed } from "./questions";
import { Refusal, refusalOf, type Rpc } from "./rpc";
import { dirtyFiles, type Holds } from "./unsaved";
import { activityOf, checkOptions, type Verdict } from "./verdicts";
import { ask, busy, count, inert, nameOf } from "./wording";

interface Choices {
  onConflict?: OnConflict;
  undoRivals?: boolean;
  ignoreBranch?: boolean;
}
/** Gives nothing if the user thinks better of it. */
type Write = (rpc: Rpc, choices: Choices) => Thenable<{ promotion?: Promotion }>;

const MAX_OPENED = 8;

function named(conflicts: Conflict[]): string {
  return listed(conflicts.map(({ path, kind }) => `${path} (${kind})`));
}

export class Promoting {
  constructor(
    private readonly connection: Connection,
    private readonly holds: Holds,
  ) {}

  /** The daemon refuses unless the shadow is still at this revision. */
  async promote(review: Review, acceptedOnly: boolean): Promise<void> {
    const { shadow, revision, files } = review;
    const done = await this.write(shadow.workspace, async (rpc, choices) => {
      const request = { shadowId: shadow.id, ifRevision: revision, acceptedOnly, ...choices };
      const { promotion, verdict } = await preview(rpc, request, `Checking ${nameOf(shadow)}`);
      if (promotion?.refusal) return { promotion };
      const writes = Boolean(promotion?.files.length);
      if (writes && !(await acceptsVerdict(review, verdict))) return {};
      // A save in between must not turn a clean result into another.
      const clean = writes && verdict.tests === "ran" && verdict.report?.clean;
      const guard = clean ? { requireClean: true, check: checkOptions() } : {};
      return busy("Writing", () => rpc.call("promote", { ...request, ...guard, umask: umask() }));
    });
    if (!done) return;
    // The result also lists what undoing a rival has written.
    const own = files.filter(({ hunks }) => !acceptedOnly || hunks.some(isAccepted));
    const written = count((done.undone[0] ? own : done.files).length, "file");
    const rival = done.undone[0] ? ", and undid its rival" : "";
    const message = `Promoted ${written} from ${nameOf(shadow)}${rival}.`;
    await this.announce(shadow.workspace, done.files.length ? message : "Nothing new to promote.", {
      ...done,
      backupId: done.promotionId,
    });
  }

  async undo(workspace: string, id: string): Promise<void> {
    const done = await this.write(workspace, (rpc, { onConflict }) =>
      busy("Writing", () => rpc.call("undo", { id, onConflict, umask: umask() })),
    );
    if (!done) return;
    const folder = folderName(workspace);
    const message = `Undid the changes to ${count(done.files.length, "file")}`;
    await this.announce(workspace, `${message}${folder && ` in ${folder}`}.`, done);
  }

  private async announce(workspace: string, message: string, done: Promotion): Promise<void> {
    const marked = done.conflicts.filter((conflict) => conflict.line);
    for (const conflict of marked.slice(0, MAX_OPENED).reverse()) {
      await openAtMarker(fileUri(workspace, conflict.path), conflict.line - 1);
    }
    const markers = marked.length ? [`Settle the markers in ${count(marked.length, "file")}.`] : [];
    const text = inert([message, ...markers, ...done.warnings].join(" "));
    const actions = done.backupId ? ["Undo"] : [];
    if (await vscode.window.showInformationMessage(text, ...actions)) {
      await this.undo(workspace, done.backupId);
    }
  }

  private async write(workspace: string, write: Write): Promise<Promotion | undefined> {
    let choices: Choices = {};
    for (;;) {
      const rpc = await this.connection.rpc();
      await this.holds.update();
      let more: Choices | undefined;
      try {
        const { promotion } = await write(rpc, choices);
        if (!promotion?.refusal) return promotion;
        const { code, message, hint } = promotion.refusal;
        const blocking = promotion.conflicts.filter((conflict) => !conflict.resolved);
        if (code === "not_clean") continue;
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

export function isAccepted({ state }: Hunk): boolean {
  return state === HunkState.ACCEPTED;
}

/** The verdict on exactly what this request would write. Without tests, if they cannot be had. */
async function preview(rpc: Rpc, request: Choices & { shadowId: string }, title: string) {
  const options = { location: vscode.ProgressLocation.Notification, title: inert(title) };
  const dryRun = { ...request, dryRun: true };
  let verdict: Verdict = { tests: "ran" };
  let promotion: Promotion | undefined;
  try {
    ({ promotion } = await vscode.window.withProgress(
      { ...options, cancellable: true },
      (bar, token) => {
        const running = new AbortController();
        token.onCancellationRequested(() => running.abort());
        const onProgress = (it: Progress) => bar.report({ message: inert(activityOf(it)) });
        return rpc.call(
          "promote",
          { ...dryRun, check: checkOptions() },
          { signal: running.signal, onProgress },
        );
      },
    ));
  } catch (error) {
    // A refusal that is not the tests' own comes again.
    const { code, message } = refusalOf(error);
    ({ promotion } = await busy(title, () => rpc.call("promote", dryRun)));
    verdict = code === "cancelled" ? { tests: "cancelled" } : { tests: "failed", failure: message };
  }
  return { promotion, verdict: { ...verdict, report: promotion?.report } };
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
    const detail = `${named(unsaved)}\n\nSave or revert them first.`;
    if (!(await ask(question, detail, { [ours ? "Save and Go On" : "Try Again"]: true }))) return;
    for (const uri of ours ? uris : []) await vscode.workspace.save(uri);
    return {};
  }
  const question = tried
    ? "That choice cannot settle these conflicts."
    : `Your own changes conflict in ${count(conflicts.length, "file")}.`;
  const detail =
    `${named(conflicts)}\n\nMarkers keep both sides in the file. Overwrite drops your side, ` +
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
