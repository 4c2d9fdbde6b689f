/** The editor's folders, as the daemon names them. */
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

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
