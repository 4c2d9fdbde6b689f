/** What the user has been shown, by file and content: a hunk's id changes with its text. */
import * as vscode from "vscode";

import { HunkState, type Hunk } from "./generated/shadowd/v1/shadow_pb";
import { type Review } from "./model";

/** A file that is not as the user saw it. Without hunks, a change that they saw is gone. */
export interface Unseen {
  path: string;
  hunks: Hunk[];
  /** Whether they have seen another version of it. */
  changed: boolean;
}

type Files = [path: string, hunks: string[]][];

/** It outlasts a reload of the window. */
export class Seen {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(private readonly memory: vscode.Memento) {}

  private of(shadowId: string): Map<string, string[]> {
    return new Map(this.memory.get<Files>(`seen ${shadowId}`));
  }

  mark({ shadow, files }: Review, paths: string[]): void {
    const seen = this.of(shadow.id);
    const ids = new Map(files.map(({ path, hunks }) => [path, hunks.map(({ id }) => id)]));
    for (const path of paths) seen.set(path, ids.get(path) ?? []);
    void this.memory.update(`seen ${shadow.id}`, [...seen]);
    this.changed.fire();
  }

  forget(shadowId: string): void {
    void this.memory.update(`seen ${shadowId}`, undefined);
  }

  /** A hunk that was accepted counts as seen, wherever that was done. */
  unseen({ shadow, files, rejected }: Review): Unseen[] {
    const seen = this.of(shadow.id);
    const known = new Set([...seen.values()].flat());
    const present = new Set(
      [...files.flatMap(({ hunks }) => hunks), ...rejected].map((it) => it.id),
    );
    const news = new Map(
      files.map(({ path, hunks }) => [
        path,
        hunks.filter(({ id, state }) => !known.has(id) && state !== HunkState.ACCEPTED),
      ]),
    );
    return [...new Set([...seen.keys(), ...news.keys()])]
      .map((path) => ({ path, hunks: news.get(path) ?? [], changed: seen.has(path) }))
      .filter(({ path, hunks }) => hunks.length || seen.get(path)?.some((id) => !present.has(id)));
  }
}
