/** Judges each shadow by what a promotion would write, on the workspace as it is now. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { contains, realPath } from "./folders";
import {
  EventKind,
  type Conflict,
  type Finding,
  type Progress,
  type Report,
  type Shadow,
} from "./generated/shadowd/v1/shadow_pb";
import { coalesced, type Model, type Review } from "./model";
import { refusalOf, type Rpc } from "./rpc";

export interface Verdict {
  report?: Report;
  /** With these nothing would be written, and the report is of the shadow by itself. */
  conflicts?: Conflict[];
  /** Why there is no report, or no test has run. */
  failure?: string;
  tests: "later" | "waiting" | "ran" | "cancelled" | "failed";
}

/** An agent in mid-task has the linters to itself. */
const SETTLE_MS = 400;
const MOVES = [EventKind.WORKSPACE_CHANGED, EventKind.PROMOTED, EventKind.UNDONE];

/** The tests get the editor's variables, but for those that belong to the editor itself. */
export function checkOptions() {
  const own = /^(VSCODE|ELECTRON)_/;
  const variables = Object.entries(process.env).filter(([name]) => !own.test(name));
  return { command: { environment: variables.map(([name, value]) => ({ name, value })) } };
}

export function activityOf({ activity, done, total }: Progress): string {
  return total ? `${activity} (${done} of ${total})` : activity;
}

export function groupOf({ workspace, group }: Shadow): string {
  return `${workspace}\0${group}`;
}

export class Verdicts implements vscode.Disposable {
  /** By group, its shadows' ids as `compare` ranks them, and the revisions that it ranked. */
  readonly rankings = new Map<string, { ids: string[]; of: string }>();
  /** What the tests that are running say of themselves. */
  activity = "";
  private readonly running = new Map<Review, AbortController>();
  /** Judged before the workspace moved. Doing it again at each save would keep them open. */
  private readonly outdated = new WeakSet<Review>();
  private visible = false;
  private readonly listeners: vscode.Disposable;

  // In two lanes, so that a lint does not wait for another shadow's tests.
  private readonly lintAll = coalesced(SETTLE_MS, async () => {
    for (const review of this.newestFirst()) {
      const wanted = this.visible || !this.outdated.has(review);
      if (wanted && !review.verdict) await this.judge(review, false);
    }
    void this.testAll();
  });

  private readonly testAll = coalesced(0, async () => {
    for (const review of this.newestFirst()) {
      if (review.verdict?.tests === "waiting") await this.judge(review, true);
    }
    await this.rankAll();
  });

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
  ) {
    this.listeners = vscode.Disposable.from(
      model.onLoad(() => {
        for (const [review, running] of this.running) {
          if (model.open.get(review.shadow.id) !== review) running.abort();
        }
        void this.lintAll();
      }),
      connection.onEvent(({ kind, workspace }) => {
        if (kind === EventKind.LOST) this.outdate(() => true);
        else if (MOVES.includes(kind)) this.outdate((root) => root === workspace);
      }),
      connection.onState(() => this.outdate(() => true)),
      // The daemon's word of it comes up to a second later.
      vscode.workspace.onDidSaveTextDocument(({ uri }) =>
        this.outdate((root) => contains(root, realPath(uri.fsPath))),
      ),
    );
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    void this.lintAll();
  }

  again(review: Review): void {
    this.forget(review);
    this.outdated.delete(review);
    this.model.announce();
    void this.lintAll();
  }

  cancel(review: Review): void {
    if (review.verdict?.tests !== "waiting") return;
    this.running.get(review)?.abort();
    review.verdict = { ...review.verdict, tests: "cancelled" };
    this.model.announce();
  }

  private forget(review: Review): void {
    this.running.get(review)?.abort();
    review.verdict = review.early = undefined;
  }

  private outdate(moved: (workspace: string) => boolean): void {
    for (const review of this.model.open.values()) {
      if (!moved(review.shadow.workspace)) continue;
      if (review.verdict) this.outdated.add(review);
      this.forget(review);
    }
    this.model.announce();
    void this.lintAll();
  }

  private *newestFirst(): Generator<Review> {
    for (const id of [...this.model.open.keys()].reverse()) {
      const review = this.model.open.get(id);
      if (review?.shadow.unpromotedFiles) yield review;
    }
  }

  private async judge(review: Review, withTests: boolean): Promise<void> {
    const [rpc, running] = [this.connection.current, new AbortController()];
    if (!rpc) return;
    this.running.set(review, running);
    let verdict: Verdict;
    try {
      const found = await this.preview(rpc, review, withTests, running.signal);
      verdict = { ...found, tests: withTests ? "ran" : "waiting" };
    } catch (error) {
      const { code, message, hint } = refusalOf(error);
      if (code === "stale_revision") running.abort();
      verdict = { ...review.verdict, tests: "failed", failure: `${message} ${hint}`.trim() };
    }
    if (this.running.get(review) === running) this.running.delete(review);
    if (!running.signal.aborted) review.verdict = verdict;
    if (withTests) this.activity = "";
    this.model.announce();
  }

  private async preview(rpc: Rpc, review: Review, withTests: boolean, signal: AbortSignal) {
    const onProgress = (progress: Progress) => {
      if (withTests) this.activity = activityOf(progress);
      this.model.announce();
    };
    const [shadowId, check] = [review.shadow.id, withTests ? checkOptions() : undefined];
    const request = { shadowId, check, ifRevision: review.revision, dryRun: true };
    const choices = { undoRivals: true, ignoreBranch: true };
    const onFindings = (findings: Finding[]) => {
      if (signal.aborted) return;
      review.early = [...(review.early ?? []), ...findings];
      this.model.announce();
    };
    const following = { signal, onProgress, ...(withTests ? {} : { onFindings }) };
    const { promotion } = await rpc.call("promote", { ...request, ...choices }, following);
    if (promotion?.report) return { report: promotion.report };
    const { report } = await (check
      ? rpc.call("check", { shadowId, check }, following)
      : rpc.call("lint", { shadowId }, following));
    return { report, conflicts: promotion?.conflicts };
  }

  /** `compare` runs the tests too, so it waits until their results are known. */
  private async rankAll(): Promise<void> {
    const groups = new Map<string, Review[]>();
    for (const review of this.model.open.values()) {
      const key = groupOf(review.shadow);
      if (review.shadow.group) groups.set(key, [...(groups.get(key) ?? []), review]);
    }
    for (const [key, rivals] of groups) {
      const of = revisionsOf(rivals);
      const states = rivals.map((it) => (it.shadow.unpromotedFiles ? it.verdict?.tests : "ran"));
      const known = states.every((state) => state === "ran" || state === "failed");
      if (!rivals[1] || !known || this.rankings.get(key)?.of === of) continue;
      const { group, workspace } = rivals[1].shadow;
      const check = states.includes("failed") ? undefined : checkOptions();
      const reply = await this.connection.current
        ?.call("compare", { group, cwd: workspace, check })
        .catch(() => undefined);
      if (reply) this.rankings.set(key, { ids: reply.ranking.map(({ id }) => id), of });
      this.model.announce();
    }
  }

  dispose(): void {
    this.listeners.dispose();
    this.running.forEach((running) => running.abort());
  }
}

export function revisionsOf(rivals: Review[]): string {
  return rivals.map(({ shadow, revision }) => `${shadow.id}@${revision}`).join();
}
