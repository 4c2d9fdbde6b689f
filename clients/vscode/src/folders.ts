/** The editor's folders, as the daemon names them. */
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import { Refusal } from "./rpc";

let workspaces: string[] = [];

export function realPath(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return file;
  }
}

export function contains(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** An agent may have opened the repository around one of our folders, or a package in it. */
export function isOurs(workspace: string): boolean {
  return (vscode.workspace.workspaceFolders ?? [])
    .map((folder) => realPath(folder.uri.fsPath))
    .some((folder) => contains(folder, workspace) || contains(workspace, folder));
}

/** Spelt as the editor has it, which may be through a link. */
export function fileUri(workspace: string, file: string): vscode.Uri {
  const real = path.join(workspace, file);
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const folder = realPath(uri.fsPath);
    if (contains(folder, real)) return vscode.Uri.joinPath(uri, path.relative(folder, real));
  }
  return vscode.Uri.file(real);
}

/** Those of the shadows and promotions that are listed. */
export function noteWorkspaces(roots: string[]): void {
  workspaces = [...new Set(roots)];
}

/** As much of its path as tells it from the others; empty if there is no other. */
export function folderName(workspace: string): string {
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => realPath(uri.fsPath));
  const others = [...workspaces, ...(folders[1] ? folders : [])].filter((it) => it !== workspace);
  if (!others.length) return "";
  const names = workspace.split(path.sep);
  const ends = names.map((_, index) => names.slice(-index - 1).join(path.sep));
  return ends.find((end) => !others.some((it) => it.endsWith(path.sep + end))) ?? workspace;
}

/** That of the active file, or the only one, or else the user's choice. */
export async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (!folders[0]) throw new Refusal("bad_workspace", "No folder is open.", "Open your project.");
  const holder = active && vscode.workspace.getWorkspaceFolder(active);
  return holder ?? (folders[1] ? vscode.window.showWorkspaceFolderPick() : folders[0]);
}
