/** What the daemon holds for this workspace, kept current by its events. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { isOurs } from "./folders";
import {
  EventKind,
  ShadowState,
  type Event,
  type FileDiff,
  type PastPromotion,
  type Report,
  type Shadow,
} from "./generated/shadowd/v1/shadow_pb";
import { refusalOf, type Rpc } from "./rpc";

/** One revision of a shadow. */
export interface Review {
  shadow: Shadow;
  readonly revision: bigint;
  files: FileDiff[];
  report?: Report;
  /** Why there is no report. */
  failure?: string;
}

const GATHER_MS = 60;
/** An agent in mid-task has the linters to itself. */
const SETTLE_MS = 400;

/** Runs `work` soon, one run at a time, and again if it was asked for meanwhile. */
export function coalesced(delay: number, work: () => unknown): () => Promise<void> {
  let last = Promise.resolve();
  let next: Promise<void> | undefined;
  return () =>
    (next ??= last =
      last.then(async () => {
        await sleep(delay);
        next = undefined;
        await work();
      }));
}

export class Model implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  /** The latest revision of each open shadow, oldest shadow first. */
  open = new Map<string, Review>();
  expired: Shadow[] = [];
  /** Those that stand, newest first. */
  promotions: PastPromotion[] = [];
  /** What needs a person. */
  warnings: string[] = [];
  private readonly reviewed = new Set<string>();
  private readonly listeners: vscode.Disposable;

  readonly refresh = coalesced(GATHER_MS, async () => {
    const rpc = this.connection.current;
    if (rpc) {
      await this.load(rpc).catch((error: unknown) => (this.warnings = [refusalOf(error).message]));
    } else {
      this.open.clear();
      [this.expired, this.promotions, this.warnings] = [[], [], []];
    }
    this.changed.fire();
    void this.checkAll();
  });

  private readonly checkAll = coalesced(SETTLE_MS, async () => {
    for (const id of [...this.open.keys()].reverse()) {
      const review = this.open.get(id);
      if (review?.files.length && !review.report && !review.failure) await this.check(review);
    }
  });

  constructor(private readonly connection: Connection) {
    this.listeners = vscode.Disposable.from(
      connection.onState(() => this.refresh()),
      connection.onEvent((event) => this.hear(event)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()),
    );
  }

  private hear({ kind, workspace, shadowId, detail }: Event): void {
    if (kind === EventKind.LOST) this.open.forEach((_, id) => this.reviewed.add(id));
    else if (kind === EventKind.LINTED || !workspace || !isOurs(workspace)) return;
    if (detail === "review") this.reviewed.add(shadowId);
    void this.refresh();
  }

  private async load(rpc: Rpc): Promise<void> {
    const [open, closed, history] = await Promise.all([
      rpc.call("listShadows", {}),
      rpc.call("listShadows", { closed: true }),
      rpc.call("history", {}),
    ]);
    const ours = open.shadows.filter((shadow) => isOurs(shadow.workspace));
    const reviews = await Promise.all(ours.map((shadow) => this.latest(rpc, shadow)));
    this.open = new Map(reviews.map((review) => [review.shadow.id, review]));
    this.expired = closed.shadows
      .filter((it) => it.state === ShadowState.EXPIRED && it.changedFiles && isOurs(it.workspace))
      .reverse();
    this.promotions = history.promotions.filter((it) => !it.undoneAt && isOurs(it.workspace));
    this.warnings = open.warnings;
  }

  /** Asks only about a shadow that has changed, as a call keeps it from expiring. */
  private async latest(rpc: Rpc, shadow: Shadow): Promise<Review> {
    const known = this.open.get(shadow.id);
    if (!this.reviewed.delete(shadow.id) && known?.revision === shadow.revision)
      return Object.assign(known, { shadow });
    if (!shadow.revision) return { shadow, revision: 0n, files: [] };
    try {
      const { revision, files } = await rpc.call("diff", { shadowId: shadow.id, statOnly: true });
      if (known?.revision === revision) return Object.assign(known, { shadow, files });
      return { shadow, revision, files };
    } catch (error) {
      return { shadow, revision: shadow.revision, files: [], failure: refusalOf(error).message };
    }
  }

  async check(review: Review): Promise<void> {
    try {
      const reply = await this.connection.current?.call("lint", { shadowId: review.shadow.id });
      if (reply?.report?.revision === review.revision) {
        [review.report, review.failure] = [reply.report, undefined];
      }
    } catch (error) {
      [review.report, review.failure] = [undefined, refusalOf(error).message];
    }
    this.changed.fire();
  }

  promotionOf(shadow: Shadow): PastPromotion | undefined {
    return this.promotions.find((promotion) => promotion.shadowId === shadow.id);
  }

  dispose(): void {
    this.listeners.dispose();
  }
}
