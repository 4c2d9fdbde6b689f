/** What the daemon holds for this workspace, kept current by its events. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { isOurs, noteWorkspaces } from "./folders";
import {
  EventKind,
  type Event,
  type FileDiff,
  type Finding,
  type Hunk,
  type PastPromotion,
  type Shadow,
} from "./generated/shadowd/v1/shadow_pb";
import { refusalOf, type Rpc } from "./rpc";
import { type Verdict } from "./verdicts";

/** One revision of a shadow. */
export interface Review {
  shadow: Shadow;
  readonly revision: bigint;
  files: FileDiff[];
  rejected: Hunk[];
  /** Not set until it is judged, and again once the workspace has moved. */
  verdict?: Verdict;
  /** What has been found while there is no verdict yet. */
  early?: Finding[];
}

const GATHER_MS = 60;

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
  private readonly loaded = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  readonly onLoad = this.loaded.event;
  /** The latest revision of each open shadow, oldest shadow first. */
  open = new Map<string, Review>();
  /** Those with work that can be restored, newest first. */
  closed: Shadow[] = [];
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
      [this.closed, this.promotions, this.warnings] = [[], [], []];
    }
    this.changed.fire();
    this.loaded.fire();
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
    // What a diff shows depends on what stands promoted.
    const moved = kind === EventKind.PROMOTED || kind === EventKind.UNDONE;
    if (detail === "review" || moved) this.reviewed.add(shadowId);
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
    this.closed = closed.shadows.filter((it) => it.changedFiles && isOurs(it.workspace)).reverse();
    this.promotions = history.promotions.filter((it) => !it.undoneAt && isOurs(it.workspace));
    this.warnings = open.warnings;
    noteWorkspaces([...ours, ...this.closed, ...this.promotions].map((it) => it.workspace));
  }

  /** Asks only about a shadow that has changed, as a call keeps it from expiring. */
  private async latest(rpc: Rpc, shadow: Shadow): Promise<Review> {
    const known = this.open.get(shadow.id);
    if (!this.reviewed.delete(shadow.id) && known?.revision === shadow.revision)
      return Object.assign(known, { shadow });
    const empty = { shadow, revision: shadow.revision, files: [], rejected: [] };
    if (!shadow.revision) return empty;
    try {
      const { revision, files, rejected } = await rpc.call("review", { shadowId: shadow.id });
      if (known?.revision === revision) return Object.assign(known, { shadow, files, rejected });
      return { shadow, revision, files, rejected };
    } catch (error) {
      return { ...empty, verdict: { tests: "failed", failure: refusalOf(error).message } };
    }
  }

  announce(): void {
    this.changed.fire();
  }

  promotionOf(shadow: Shadow): PastPromotion | undefined {
    return this.promotions.find((promotion) => promotion.shadowId === shadow.id);
  }

  dispose(): void {
    this.listeners.dispose();
  }
}
