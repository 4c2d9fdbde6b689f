/** A shadow's files as read-only documents. They hold still, unless a command is running in it. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { ChangeKind, EventKind, type FileDiff } from "./generated/shadowd/v1/shadow_pb";
import { type Model, type Review } from "./model";
import { Refusal, refusalOf } from "./rpc";
import { type Seen } from "./seen";
import { nameOf, shortName } from "./wording";

export const SCHEME = "shadowd";

export interface Address {
  shadowId: string;
  path: string;
  base: boolean;
  /** Set for one side of a comparison between rivals. */
  revision?: bigint;
}

/** With a revision it is another document, for the editors that reload none. */
function uriOf({ shadowId, path, base }: Address, revision?: bigint): vscode.Uri {
  const query = `${base ? "base" : "head"}${revision?.toString() ?? ""}`;
  return vscode.Uri.from({ scheme: SCHEME, path: `/${shadowId}/${path}`, query });
}

function pinned({ shadow, revision }: Review, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${shadow.id}/${path}`, query: `at${revision}` });
}

function tabsOf(review: Review): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input, label }) => {
    const { uri, modified } = (input ?? {}) as { uri?: vscode.Uri; modified?: vscode.Uri };
    // A diff of images tells nothing but its title.
    if (!input) return label.endsWith(` (${nameOf(review.shadow)})`);
    return addressOf(modified ?? uri)?.shadowId === review.shadow.id;
  });
}

function isText({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputText || input instanceof vscode.TabInputTextDiff;
}

export function addressOf(uri: vscode.Uri | undefined): Address | undefined {
  if (uri?.scheme !== SCHEME) return undefined;
  const [, shadowId = "", ...names] = uri.path.split("/");
  const revision = uri.query.startsWith("at") ? BigInt(uri.query.slice(2)) : undefined;
  return { shadowId, path: names.join("/"), base: uri.query.startsWith("base"), revision };
}

function readOnly(): never {
  throw vscode.FileSystemError.NoPermissions("Shadows are read-only here.");
}

export class Documents implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly fileChanged = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeFile = this.fileChanged.event;
  readonly onChange = this.changed.event;
  /** By shadow, the revision that its documents hold. */
  readonly shown = new Map<string, Review>();
  private readonly looked = new Map<string, Review>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
    private readonly seen: Seen,
  ) {
    this.listeners = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(SCHEME, this, {
        isReadonly: true,
        isCaseSensitive: true,
      }),
      model.onChange(() => this.follow()),
      connection.onEvent(({ kind, shadowId, detail }) => {
        if (kind === EventKind.EXPIRING) this.keepAlive(shadowId);
        if (kind === EventKind.CLOSED && detail !== "expired") void this.closeTabs(shadowId);
      }),
    );
  }

  private follow(): void {
    for (const [id, review] of this.shown) {
      const latest = this.model.open.get(id);
      if (latest?.revision === review.revision) this.shown.set(id, latest);
      // The last revision of a command comes as it ends.
      else if (latest && (latest.shadow.commands[0] ?? review.shadow.commands[0]))
        this.show(latest);
    }
    this.changed.fire();
  }

  private keepAlive(shadowId: string): void {
    const review = this.shown.get(shadowId);
    if (review && tabsOf(review).some((tab) => tab.isActive)) {
      void this.connection.current?.call("log", { shadowId }).catch(() => undefined);
    }
  }

  private async closeTabs(shadowId: string): Promise<void> {
    const review = this.shown.get(shadowId);
    if (review) await vscode.window.tabGroups.close(tabsOf(review));
    this.shown.delete(shadowId);
    this.seen.forget(shadowId);
  }

  /** Brings the shadow's open text to this revision, and closes its other editors. */
  show(review: Review): void {
    const before = this.shown.get(review.shadow.id);
    this.shown.set(review.shadow.id, review);
    if (before && before.revision !== review.revision) {
      void vscode.window.tabGroups.close(tabsOf(review).filter((tab) => !isText(tab)));
      const uris = vscode.workspace.textDocuments.map(({ uri }) => uri);
      const own = uris.filter((uri) => addressOf(uri)?.shadowId === review.shadow.id);
      this.fileChanged.fire(own.map((uri) => ({ type: vscode.FileChangeType.Changed, uri })));
    }
    this.changed.fire();
  }

  /** A changed file opens in the diff view, and any other by itself. That counts as seeing it. */
  async open(review: Review, path: string, line = 0): Promise<void> {
    this.show(review);
    const shadowId = review.shadow.id;
    const file = review.files.find((it) => it.path === path);
    const fixed = file?.binary || path.endsWith(".ipynb") ? review.revision : undefined;
    const head = uriOf({ shadowId, path, base: false }, fixed);
    const options = { selection: line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined };
    const title = `${path.split("/").pop() ?? ""} (${nameOf(review.shadow)})`;
    if (file) {
      const base = uriOf({ shadowId, path: file.oldPath || path, base: true }, fixed);
      await vscode.commands.executeCommand("vscode.diff", base, head, title, options);
    } else {
      await vscode.commands.executeCommand("vscode.open", head, options, title);
    }
    this.mark(review, [path]);
  }

  /** In one editor, one below the other. */
  async openAll(review: Review, paths: string[]): Promise<void> {
    this.show(review);
    const shadowId = review.shadow.id;
    const sides = paths.map((path) => {
      const oldPath = review.files.find((it) => it.path === path)?.oldPath ?? "";
      const head = uriOf({ shadowId, path, base: false });
      return [head, uriOf({ shadowId, path: oldPath || path, base: true }), head];
    });
    await vscode.commands.executeCommand(
      "vscode.changes",
      `Unseen (${nameOf(review.shadow)})`,
      sides,
    );
    this.mark(review, paths);
  }

  private mark(review: Review, paths: string[]): void {
    this.seen.mark(review, paths);
    for (const path of paths) this.looked.set(`${review.shadow.id}/${path}`, review);
  }

  /** The revision at which a file was last opened in this window. */
  lastOpened(review: Review, path: string): Review | undefined {
    return this.looked.get(`${review.shadow.id}/${path}`);
  }

  text(review: Review, path: string): Thenable<vscode.TextDocument> {
    return vscode.workspace.openTextDocument(pinned(review, path));
  }

  /** The files in which two shadows differ, in one editor. */
  async compare(one: Review, other: Review): Promise<void> {
    const ids = ({ files }: Review, path: string) =>
      files
        .filter((it) => it.path === path || it.oldPath === path)
        .flatMap(({ hunks }) => hunks.map(({ id }) => id))
        .join();
    const all = [...one.files, ...other.files].flatMap(({ path, oldPath }) => [path, oldPath]);
    const paths = [...new Set(all)].filter((it) => it && ids(one, it) !== ids(other, it)).sort();
    const title = `${shortName(one.shadow)} ↔ ${nameOf(other.shadow)}`;
    if (!paths.length) throw new Error(`${title}: they make the same changes.`);
    const sides = paths.map((it) => [pinned(other, it), pinned(one, it), pinned(other, it)]);
    await vscode.commands.executeCommand("vscode.changes", title, sides);
  }

  /** What a document on the shadow's side shows. */
  subject(uri: vscode.Uri): { review: Review; path: string; file?: FileDiff } | undefined {
    const address = addressOf(uri);
    const isHead = address && !address.base && address.revision === undefined;
    const review = isHead && this.shown.get(address.shadowId);
    if (!review) return undefined;
    return { review, path: address.path, file: review.files.find((f) => f.path === address.path) };
  }

  /** A tab may be restored with the window before anything is known. */
  private async reviewFor(shadowId: string): Promise<Review> {
    if (!this.shown.has(shadowId)) {
      await this.connection.rpc();
      await this.model.refresh();
    }
    const review = this.shown.get(shadowId) ?? this.model.open.get(shadowId);
    if (!review) throw new Refusal("shadow_closed", "This shadow is no longer open.");
    if (!this.shown.has(shadowId)) this.show(review);
    return review;
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const address = addressOf(uri);
    if (!address) throw vscode.FileSystemError.FileNotFound(uri);
    try {
      if (address.revision !== undefined)
        return await (await this.connection.rpc()).readFile(address);
      const { revision, files } = await this.reviewFor(address.shadowId);
      const absent = address.base ? ChangeKind.ADDED : ChangeKind.DELETED;
      if (files.some((it) => it.path === address.path && it.change === absent)) {
        return new Uint8Array();
      }
      return await (await this.connection.rpc()).readFile({ ...address, revision });
    } catch (error) {
      const { code, message } = refusalOf(error);
      if (code === "file_not_found") return new Uint8Array(); // as after rejecting a new file
      throw vscode.FileSystemError.Unavailable(message);
    }
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const address = addressOf(uri);
    const revision = address?.revision ?? (await this.reviewFor(address?.shadowId ?? "")).revision;
    return { type: vscode.FileType.File, ctime: 0, mtime: Number(revision) + 1, size: 0 };
  }

  watch = () => new vscode.Disposable(() => undefined);
  readDirectory = () => [];
  createDirectory = readOnly;
  writeFile = readOnly;
  delete = readOnly;
  rename = readOnly;

  dispose(): void {
    this.listeners.dispose();
  }
}
