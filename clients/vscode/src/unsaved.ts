/** Keeps the daemon told of the files with unsaved changes. */
import * as path from "node:path";
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { contains } from "./folders";
import { type Rpc } from "./rpc";

function dirtyDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((it) => it.isDirty && it.uri.scheme === "file");
}

/** Tabs tell of notebooks, custom editors, and restored files that are not loaded yet. */
export function dirtyFiles(): vscode.Uri[] {
  const inTabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) => (tab.isDirty && (tab.input as { uri?: vscode.Uri } | null)?.uri) || []);
  return [...dirtyDocuments().map((it) => it.uri), ...inTabs.filter((it) => it.scheme === "file")];
}

/** The bytes that saving would write, for the base of a new shadow. */
export async function buffersIn(folder: string) {
  await Promise.allSettled(dirtyFiles().map((uri) => vscode.workspace.openTextDocument(uri)));
  const inside = dirtyDocuments().filter(
    ({ fileName }) => contains(folder, fileName) && !fileName.split(path.sep).includes(".git"),
  );
  return Promise.all(
    inside.map(async (document) => ({
      path: path.relative(folder, document.fileName).replaceAll(path.sep, "/"),
      data: await vscode.workspace.encode(document.getText(), { encoding: document.encoding }),
    })),
  );
}

export class Holds implements vscode.Disposable {
  private send?: (paths: string[]) => Promise<void>;
  private sent?: string;
  private inForce = Promise.resolve();
  private readonly listeners: vscode.Disposable;

  constructor(connection: Connection) {
    const update = () => void this.update();
    this.listeners = vscode.Disposable.from(
      connection.onState(() => this.attach(connection.current)),
      vscode.workspace.onDidChangeTextDocument(update),
      vscode.workspace.onDidSaveTextDocument(update),
      vscode.workspace.onDidCloseTextDocument(update),
      vscode.window.tabGroups.onDidChangeTabs(update),
    );
  }

  private attach(rpc: Rpc | undefined): void {
    this.send = this.sent = undefined;
    if (!rpc) return;
    const waiting: (() => void)[] = [];
    const { stream, ended } = rpc.converse("holdUnsaved", () => waiting.shift()?.());
    void ended.then(() => waiting.forEach((resolve) => resolve()));
    this.send = (paths) =>
      new Promise((resolve) => {
        waiting.push(resolve);
        stream.write({ paths });
      });
    void this.update();
  }

  /** Resolves once the daemon knows. */
  update(): Promise<void> {
    const paths = [...new Set(dirtyFiles().map((uri) => uri.fsPath))].sort();
    if (this.send && paths.join("\0") !== this.sent) {
      this.sent = paths.join("\0");
      this.inForce = this.send(paths);
    }
    return this.inForce;
  }

  dispose(): void {
    this.listeners.dispose();
  }
}
