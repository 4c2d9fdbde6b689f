/** The rows of the Shadows view. */
import { timestampDate } from "@bufbuild/protobuf/wkt";
import * as vscode from "vscode";

import { folderName } from "./folders";
import {
  ChangeKind,
  HunkState,
  ShadowState,
  type FileDiff,
  type Hunk,
  type PastPromotion,
  type RunningCommand,
  type Shadow,
} from "./generated/shadowd/v1/shadow_pb";
import { type Model, type Review } from "./model";
import { changedLines } from "./questions";
import { type Seen } from "./seen";
import { groupOf, revisionsOf, type Verdicts } from "./verdicts";
import { count, nameOf, problemsOf, soFar, shortName, verdictOf, type Problem } from "./wording";

/** Commands on a row get it as their argument. */
export interface Row extends Pick<vscode.TreeItem, keyof vscode.TreeItem> {
  children?: Row[];
  review?: Review;
  file?: FileDiff;
  rejected?: Hunk;
  promotion?: PastPromotion;
  closed?: Shadow;
}

export interface Sources {
  model: Model;
  verdicts: Verdicts;
  seen: Seen;
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
const MAX_ROWS = 200;
/** A longer name would push the verdict out of a side bar of the usual width. */
const MAX_NAME = 16;

function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);
}

const ICONS = {
  clean: icon("pass", "testing.iconPassed"),
  error: icon("error", "problemsErrorIcon.foreground"),
  warning: icon("warning", "problemsWarningIcon.foreground"),
  checking: icon("loading~spin"),
  empty: icon("circle-large-outline"),
  test: icon("beaker", "testing.iconFailed"),
  note: icon("info"),
  suppression: icon("eye-closed"),
  unchecked: icon("question"),
};
const CHANGES = new Map([
  [ChangeKind.ADDED, icon("diff-added", "gitDecoration.addedResourceForeground")],
  [ChangeKind.MODIFIED, icon("diff-modified", "gitDecoration.modifiedResourceForeground")],
  [ChangeKind.DELETED, icon("diff-removed", "gitDecoration.deletedResourceForeground")],
  [ChangeKind.RENAMED, icon("diff-renamed", "gitDecoration.renamedResourceForeground")],
]);

function facts(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

function note(label: string, iconPath: vscode.ThemeIcon, description = ""): Row {
  return { label, iconPath, description, tooltip: `${label}\n${description}`.trim() };
}

function onClick(name: string, ...given: unknown[]): Pick<Row, "command"> {
  return { command: { title: "Open", command: `shadowd.${name}`, arguments: given } };
}

function some(rows: Row[]): Row[] {
  const more = rows.length - MAX_ROWS;
  return more > 0 ? [...rows.slice(0, MAX_ROWS), note(`and ${more} more`, icon("ellipsis"))] : rows;
}

function section(id: string, label: string, name: string, rows: Row[]): Row[] {
  const row = { ...note(label, icon(name), `${rows.length}`), id, children: some(rows) };
  return rows.length ? [{ ...row, collapsibleState: Collapsed }] : [];
}

/** Rivals' names tend to differ at the end. */
function shortened(name: string): string {
  const letters = Array.from(name);
  if (letters.length <= MAX_NAME) return name;
  return [...letters.slice(0, MAX_NAME - 7), "…", ...letters.slice(-6)].join("");
}

function fileRow(review: Review, file: FileDiff, changed: boolean): Row {
  const accepted = file.hunks.filter((hunk) => hunk.state === HunkState.ACCEPTED).length;
  return {
    id: `${review.shadow.id}/${file.path}`,
    label: file.path.split("/").pop(),
    description: facts(
      changed && "changed since you looked",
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
    ...onClick("open", review, file.path),
  };
}

function problemRow(review: Review, problem: Problem): Row {
  const { kind, label, text, detail, path } = problem;
  // Its folders would push the message out of the side bar.
  const short = path && label.startsWith(path) ? label.slice(path.lastIndexOf("/") + 1) : label;
  const row = { ...note(short, ICONS[kind], text), tooltip: `${label}\n${detail ?? text}` };
  return path ? { ...row, ...onClick("openProblem", review, problem) } : row;
}

function commandRows({ command, published }: RunningCommand): Row[] {
  return [
    note(command.join(" ").slice(0, 200), icon("terminal"), "running"),
    ...published.map(({ port, outer }) => ({
      ...note(`Port ${port}`, icon("globe"), `http://127.0.0.1:${outer}`),
      ...onClick("openPort", outer),
    })),
  ];
}

function rejectedRow(review: Review, rejected: Hunk): Row {
  const lines = changedLines([rejected]);
  const first = lines.find((line) => line.startsWith("+")) ?? lines[0];
  const row = note(rejected.path.split("/").pop() ?? "", icon("remove"), first?.slice(0, 100));
  const tooltip = [rejected.path, ...lines.slice(0, 20)].join("\n");
  return { ...row, tooltip, contextValue: "rejected", review, rejected };
}

function shadowRow({ model, seen }: Sources, review: Review, rank = ""): Row {
  const [{ shadow, revision, files }, verdict] = [review, soFar(review)];
  const [{ tone, text }, promotion] = [verdictOf(review), model.promotionOf(shadow)];
  const changed = new Set(seen.unseen(review).flatMap((it) => (it.changed ? [it.path] : [])));
  const problems = verdict && shadow.unpromotedFiles ? problemsOf(verdict) : [];
  const rejected = review.rejected.map((hunk) => rejectedRow(review, hunk));
  const children = [
    ...shadow.commands.flatMap(commandRows),
    ...files.map((file) => fileRow(review, file, changed.has(file.path))),
    ...some(problems.map((problem) => problemRow(review, problem))),
    ...section(`${shadow.id} rejected`, "Rejected", "trash", rejected),
  ];
  const description = facts(
    text,
    shadow.commands.length > 0 && "running",
    promotion && shadow.unpromotedFiles > 0 && "partly promoted",
    files.length > 0 && `revision ${revision}`,
  );
  const about = [`${shortName(shadow)}: ${description}`, `${shadow.id} of ${shadow.workspace}`];
  const states = [
    shadow.unpromotedFiles && "new",
    promotion && "undoable",
    shadow.unpromotedFiles && verdict?.tests === "waiting" && "testing",
    shadow.group && "rival",
  ];
  return {
    // The view remembers a row without children as collapsed.
    id: `${shadow.id}${children.length ? "+" : ""}`,
    label: rank + shortened(shortName(shadow)),
    description,
    tooltip: [...about, ...(verdict?.report?.notices ?? [])].join("\n"),
    iconPath: ICONS[tone],
    contextValue: ["shadow", ...states.filter(Boolean)].join(" "),
    collapsibleState: children.length ? Expanded : None,
    children,
    review,
    promotion,
  };
}

/** While they are ranked anew, they keep their order and lose their numbers. */
function groupRow(sources: Sources, first: Shadow, rivals: Review[]): Row {
  const ranking = sources.verdicts.rankings.get(groupOf(first));
  const ranked = ranking?.of === revisionsOf(rivals);
  const place = ({ shadow }: Review) => (ranking?.ids.indexOf(shadow.id) ?? -1) + 1 || Infinity;
  const children = rivals
    .toSorted((one, other) => place(one) - place(other) || 0)
    .map((review, index) => shadowRow(sources, review, ranked ? `${index + 1}. ` : ""));
  const heading = note(first.group, icon("layers"), ranked ? "rivals, best first" : "rivals");
  return { ...heading, id: groupOf(first), collapsibleState: Expanded, children };
}

/** Oldest first, so that a new shadow moves no row from under the pointer. */
function shadowRows(sources: Sources, reviews: Review[]): Row[] {
  return reviews.flatMap((review) => {
    const { shadow } = review;
    if (!shadow.group) return [shadowRow(sources, review)];
    const rivals = reviews.filter((it) => it.shadow.group === shadow.group);
    return rivals[0] === review ? [groupRow(sources, shadow, rivals)] : [];
  });
}

function when(time: PastPromotion["madeAt"]): string | undefined {
  return time && timestampDate(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
}

function promotionRow(promotion: PastPromotion): Row {
  const { changedFiles, madeAt, files, shadowId, agent } = promotion;
  const name = nameOf({ ...promotion, id: shadowId });
  const description = facts(count(changedFiles, "file"), when(madeAt));
  return {
    ...note(name, icon(agent ? "robot" : "git-commit"), description),
    tooltip: [name, ...files.slice(0, 20).map(({ path }) => path)].join("\n"),
    contextValue: agent ? "checkpoint" : "undoable",
    promotion,
    ...onClick("showPatch", promotion),
  };
}

function closedRow(closed: Shadow): Row {
  const expired = closed.state === ShadowState.EXPIRED && "expired";
  const description = facts(expired, count(closed.changedFiles, "file"), when(closed.closedAt));
  return { ...note(nameOf(closed), icon("archive"), description), contextValue: "closed", closed };
}

export function rowsOf(sources: Sources): Row[] {
  const { open, warnings, closed, promotions } = sources.model;
  const reviews = [...open.values()];
  const shadows = [...new Set(reviews.map(({ shadow }) => shadow.workspace))].flatMap((root) => {
    const own = reviews.filter(({ shadow }) => shadow.workspace === root);
    const [children, name] = [shadowRows(sources, own), folderName(root)];
    const heading = { ...note(name, icon("root-folder")), tooltip: root, id: root };
    return name ? [{ ...heading, collapsibleState: Expanded, children }] : children;
  });
  const past = (byAgent: boolean) =>
    promotions.filter(({ agent }) => Boolean(agent) === byAgent).map(promotionRow);
  return [
    ...warnings.map((warning) => note(warning, ICONS.warning)),
    ...shadows,
    ...section("checkpoints", "Checkpoints", "robot", past(true)),
    ...section("closed", "Closed", "archive", closed.map(closedRow)),
    ...section("promotions", "Promotions", "history", past(false)),
  ];
}
