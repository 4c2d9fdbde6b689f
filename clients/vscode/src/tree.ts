/** The Shadows view. */
import { timestampDate } from "@bufbuild/protobuf/wkt";
import * as vscode from "vscode";

import {
  ChangeKind,
  HunkState,
  LinterOutcome,
  Severity,
  type FileDiff,
  type PastPromotion,
  type Shadow,
} from "./generated/shadowd/v1/shadow_pb";
import { coalesced, type Model, type Review } from "./model";
import { count, nameOf, summary, verdict, type Tone } from "./wording";

/** A row. Commands on it get it as their argument. */
export interface Row extends Pick<vscode.TreeItem, keyof vscode.TreeItem> {
  children?: Row[];
  review?: Review;
  file?: FileDiff;
  promotion?: PastPromotion;
  expired?: Shadow;
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
const MAX_ROWS = 200;
const REDRAW_MS = 300;

function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);
}

const TONES: Record<Tone, vscode.ThemeIcon> = {
  clean: icon("pass", "testing.iconPassed"),
  error: icon("error", "problemsErrorIcon.foreground"),
  warning: icon("warning", "problemsWarningIcon.foreground"),
  checking: icon("loading~spin"),
  empty: icon("circle-large-outline"),
};
const CHANGES = new Map([
  [ChangeKind.ADDED, icon("diff-added", "gitDecoration.addedResourceForeground")],
  [ChangeKind.MODIFIED, icon("diff-modified", "gitDecoration.modifiedResourceForeground")],
  [ChangeKind.DELETED, icon("diff-removed", "gitDecoration.deletedResourceForeground")],
  [ChangeKind.RENAMED, icon("diff-renamed", "gitDecoration.renamedResourceForeground")],
]);
const SEVERITIES = new Map([
  [Severity.ERROR, TONES.error],
  [Severity.WARNING, TONES.warning],
]);

function facts(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

function note(label: string, iconPath: vscode.ThemeIcon, description = ""): Row {
  return { label, iconPath, description, tooltip: `${label}\n${description}`.trim() };
}

function opening(review: Review, path: string, line = 0): Pick<Row, "command"> {
  return { command: { title: "Open", command: "shadowd.open", arguments: [review, path, line] } };
}

function some(rows: Row[]): Row[] {
  const more = rows.length - MAX_ROWS;
  return more > 0 ? [...rows.slice(0, MAX_ROWS), note(`and ${more} more`, icon("ellipsis"))] : rows;
}

function fileRow(review: Review, file: FileDiff): Row {
  const accepted = file.hunks.filter((hunk) => hunk.state === HunkState.ACCEPTED).length;
  return {
    id: `${review.shadow.id}/${file.path}`,
    label: file.path.split("/").pop(),
    description: facts(
      file.path.split("/").slice(0, -1).join("/"),
      file.oldPath && `was ${file.oldPath}`,
      file.binary ? "binary" : `+${file.added} −${file.removed}`,
      accepted > 0 && `${accepted}/${file.hunks.length} accepted`,
    ),
    tooltip: file.oldPath ? `${file.oldPath} → ${file.path}` : file.path,
    iconPath: CHANGES.get(file.change),
    contextValue: "file",
    review,
    file,
    ...opening(review, file.path),
  };
}

function reportRows(review: Review): Row[] {
  const { report, failure } = review;
  const command = { title: "Check Again", command: "shadowd.check", arguments: [{ review }] };
  if (!report)
    return failure ? [{ ...note("Check again", icon("refresh"), failure), command }] : [];
  const findings = report.introduced
    .toSorted((one, other) => one.severity - other.severity)
    .map((it) => ({
      ...note(
        `${it.path}:${it.cell ? `cell ${it.cell}:` : ""}${it.line}`,
        icon("info"),
        summary(it),
      ),
      iconPath: SEVERITIES.get(it.severity) ?? icon("info"),
      ...opening(review, it.path, it.cell ? 0 : it.line),
    }));
  const suppressions = report.suppressions.map(({ path, line, cell, text }) => ({
    ...note(line ? `${path}:${line}` : path, icon("eye-closed"), `could hide findings: ${text}`),
    ...opening(review, path, cell ? 0 : line),
  }));
  const failed = report.linters
    .filter(({ outcome }) => outcome >= LinterOutcome.MISSING)
    .map(({ name, detail }) => note(`${name} gave no answer`, TONES.warning, detail));
  const unchecked = report.unchecked
    .filter(({ isSource }) => isSource)
    .map(({ path, reason }) => note(path, icon("question"), `unchecked: ${reason}`));
  return [...some(findings), ...some(suppressions), ...failed, ...some(unchecked)];
}

function shadowRow(review: Review, promotion: PastPromotion | undefined): Row {
  const { shadow, revision, files } = review;
  const { tone, text } = verdict(review);
  const promoted = promotion && (shadow.unpromotedFiles ? "partly promoted" : "promoted");
  const children = [...files.map((file) => fileRow(review, file)), ...reportRows(review)];
  return {
    // The view remembers a row without children as collapsed.
    id: `${shadow.id}${children.length ? "+" : ""}`,
    label: nameOf(shadow),
    description: facts(promoted, text, files.length > 0 && `revision ${revision}`),
    tooltip: [`${shadow.id} of ${shadow.workspace}`, ...(review.report?.notices ?? [])].join("\n"),
    iconPath: TONES[tone],
    contextValue: `shadow${shadow.unpromotedFiles ? " new" : ""}${promotion ? " undoable" : ""}`,
    collapsibleState: children.length ? Expanded : None,
    children,
    review,
    promotion,
  };
}

function when(time: PastPromotion["madeAt"]): string | undefined {
  return time && timestampDate(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
}

function promotionRow(promotion: PastPromotion): Row {
  const { name, shadowId, changedFiles, madeAt, files } = promotion;
  const description = facts(count(changedFiles, "file"), when(madeAt));
  return {
    ...note(name || shadowId.slice(0, 6), icon("git-commit"), description),
    tooltip: files
      .map(({ path }) => path)
      .slice(0, 20)
      .join("\n"),
    contextValue: "undoable",
    promotion,
  };
}

function expiredRow(expired: Shadow): Row {
  const description = facts(count(expired.changedFiles, "file"), when(expired.closedAt));
  return { ...note(nameOf(expired), icon("watch"), description), contextValue: "expired", expired };
}

function section(label: string, name: string, rows: Row[]): Row[] {
  const row = { ...note(label, icon(name), `${rows.length}`), id: label, children: some(rows) };
  return rows.length ? [{ ...row, collapsibleState: Collapsed }] : [];
}

/** Oldest first, so that a new shadow moves no row from under the pointer. */
function rowsOf(model: Model): Row[] {
  const rows: Row[] = [];
  for (const review of model.open.values()) {
    const { group, workspace } = review.shadow;
    const row = shadowRow(review, model.promotionOf(review.shadow));
    const id = `${workspace}\0${group}`;
    const rivals = rows.find((it) => it.id === id)?.children;
    if (!group) rows.push(row);
    else if (rivals) rivals.push(row);
    else {
      const heading = note(group, icon("layers"), "rivals");
      rows.push({ ...heading, id, collapsibleState: Expanded, children: [row] });
    }
  }
  return [
    ...model.warnings.map((warning) => note(warning, TONES.warning)),
    ...rows,
    ...section("Expired", "archive", model.expired.map(expiredRow)),
    ...section("Promotions", "history", model.promotions.map(promotionRow)),
  ];
}

/** All that the rows show, and all that their commands act on. */
function fingerprint(rows: Row[]): string {
  return JSON.stringify(rows, (key, value: unknown) => {
    if (key === "review") return [(value as Review).shadow.id, (value as Review).revision];
    if (key === "arguments") return (value as unknown[]).slice(1); // the first is the review
    return typeof value === "bigint" ? value.toString() : value;
  });
}

export function showTree(model: Model): vscode.Disposable {
  // The view puts off redrawing for as long as it hears of changes in quick succession.
  const changed = new vscode.EventEmitter<void>();
  // A click during a redraw is lost, so there is none unless the rows would differ.
  let drawn = "";
  const redraw = coalesced(REDRAW_MS, () => {
    if (fingerprint(rowsOf(model)) !== drawn) changed.fire();
  });
  const draw = () => {
    const rows = rowsOf(model);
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
  return vscode.Disposable.from(view, model.onChange(redraw));
}
