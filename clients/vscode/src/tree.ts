/** The Shadows view. */
import * as vscode from "vscode";

import { coalesced, type Review } from "./model";
import { rowsOf, type Row, type Sources } from "./rows";

const REDRAW_MS = 300;

/** All that the rows show, and all that their commands act on. */
function fingerprint(rows: Row[]): string {
  return JSON.stringify(rows, (key, value: unknown) => {
    const { shadow, revision } = (value ?? {}) as Partial<Review>;
    if (shadow) return [shadow.id, revision];
    if (key === "patch") return undefined; // a hunk's id stands for it
    return typeof value === "bigint" ? value.toString() : value;
  });
}

export function showTree(sources: Sources): vscode.Disposable {
  // The view puts off redrawing for as long as it hears of changes in quick succession.
  const changed = new vscode.EventEmitter<void>();
  // A click during a redraw is lost, so there is none unless the rows would differ.
  let drawn = "";
  const redraw = coalesced(REDRAW_MS, () => {
    if (fingerprint(rowsOf(sources)) !== drawn) changed.fire();
  });
  const draw = () => {
    const rows = rowsOf(sources);
    drawn = fingerprint(rows);
    return rows;
  };
  const view = vscode.window.createTreeView<Row>("shadowd.shadows", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => Object.assign(new vscode.TreeItem(""), row),
      getChildren: (row) => (row ? row.children : draw()),
    },
  });
  sources.verdicts.setVisible(view.visible);
  return vscode.Disposable.from(
    view,
    view.onDidChangeVisibility(({ visible }) => sources.verdicts.setVisible(visible)),
    sources.model.onChange(redraw),
    sources.seen.onChange(redraw),
  );
}
