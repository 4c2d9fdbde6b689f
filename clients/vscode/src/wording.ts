/** What the views and dialogs say. */
import { create } from "@bufbuild/protobuf";
import * as vscode from "vscode";

import { folderName } from "./folders";
import {
  LinterOutcome,
  ReportSchema,
  RunnerOutcome,
  Severity,
  type Finding,
  type Report,
  type Shadow,
} from "./generated/shadowd/v1/shadow_pb";
import { type Review } from "./model";
import { refusalOf } from "./rpc";
import { type Verdict } from "./verdicts";

export type Tone = "clean" | "error" | "warning" | "checking" | "empty";

/** Something that a verdict rests on. With a `path`, it can be opened. */
export interface Problem {
  kind: "test" | "error" | "warning" | "note" | "suppression" | "unchecked";
  label: string;
  text: string;
  detail?: string;
  path?: string;
  line?: number;
  lineText?: string;
}

const KINDS = new Map<Severity, Problem["kind"]>([
  [Severity.ERROR, "error"],
  [Severity.WARNING, "warning"],
]);
const SILENT = [RunnerOutcome.MISSING, RunnerOutcome.TIMED_OUT, RunnerOutcome.CRASHED];
const UNTESTED = {
  later: "checking",
  waiting: "testing",
  cancelled: "tests cancelled",
  failed: "tests not run",
};

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function shortName({ name, id }: Pick<Shadow, "name" | "id">): string {
  return name || id.slice(0, 6);
}

/** With its folder, if the window has several. */
export function nameOf(shadow: Pick<Shadow, "name" | "id" | "workspace">): string {
  const folder = folderName(shadow.workspace);
  return folder ? `${shortName(shadow)} in ${folder}` : shortName(shadow);
}

export function summary({ message }: { message: string }): string {
  return message.split("\n", 1)[0] ?? "";
}

/** The gravest first, and one for each place, as two linters often find the same fault. */
export function findingsOf(report: Report | undefined): Finding[] {
  const byPlace = new Map<string, Finding>();
  for (const it of report?.introduced.toSorted((a, b) => a.severity - b.severity) ?? []) {
    const place = [it.path, it.cell, it.line, it.column].join();
    const known = byPlace.get(place);
    if (!known) byPlace.set(place, it);
    else if (known.source === it.source) byPlace.set(`${place} ${it.message}`, it);
  }
  return [...byPlace.values()];
}

function at(path: string, line: number, cell = 0): Pick<Problem, "label" | "path" | "line"> {
  const label = `${path}${cell ? `:cell ${cell}` : ""}${line ? `:${line}` : ""}`;
  return { label, path, line: cell ? 0 : line };
}

/** Whatever could hide a fault comes first, so that no long list pushes it out of sight. */
export function problemsOf({ report, conflicts, failure }: Verdict): Problem[] {
  const warning = (label: string, text: string): Problem => ({ kind: "warning", label, text });
  const silent = [
    ...(report?.linters.filter(({ outcome }) => outcome >= LinterOutcome.MISSING) ?? []),
    ...(report?.tests?.runners.filter(({ outcome }) => SILENT.includes(outcome)) ?? []),
  ];
  const untested = report?.tests?.runners.filter((it) => it.outcome === RunnerOutcome.NO_TESTS);
  return [
    ...(failure ? [warning(report ? "No test ran" : "Not checked", failure)] : []),
    ...(conflicts ?? []).map(({ path, kind }) => warning(path, `conflict: ${kind}`)),
    ...silent.map(({ name, detail }) => warning(`${name} gave no answer`, detail)),
    ...(report?.complete ? [] : (untested ?? [])).map((it) => warning("No tests", it.detail)),
    ...(report?.suppressions ?? []).map(({ path, line, cell, text }): Problem => {
      return { kind: "suppression", ...at(path, line, cell), text: `could hide findings: ${text}` };
    }),
    ...(report?.unchecked.filter(({ isSource }) => isSource) ?? []).map((it): Problem => {
      return { kind: "unchecked", ...at(it.path, 0), text: `unchecked: ${it.reason}` };
    }),
    ...(report?.tests?.introduced ?? []).map((it): Problem => {
      const [label, detail] = [it.id.split("::").pop() ?? it.id, `${it.id}\n${it.message}`];
      return { kind: "test", ...at(it.path, it.line), label, text: summary(it), detail };
    }),
    ...findingsOf(report).map((it): Problem => {
      const texts = { text: summary(it), detail: it.message, lineText: it.lineText };
      return { kind: KINDS.get(it.severity) ?? "note", ...at(it.path, it.line, it.cell), ...texts };
    }),
  ];
}

export function toneOf(verdict: Verdict): { tone: Tone; text: string } {
  const { report, conflicts, tests } = verdict;
  if (!report) return { tone: "warning", text: "not checked" };
  const found = (kind: Severity) => findingsOf(report).filter((it) => it.severity === kind).length;
  const [errors, warnings] = [found(Severity.ERROR), found(Severity.WARNING)];
  const [broken, hiding] = [report.tests?.introduced.length, report.suppressions.length];
  const clean = report.clean && tests === "ran" && !conflicts?.length;
  const parts = [
    conflicts?.length && count(conflicts.length, "conflict"),
    errors && count(errors, "new error"),
    broken && count(broken, "broken test"),
    warnings && count(warnings, "new warning"),
    hiding && count(hiding, "suppression"),
    clean && !hiding && "clean",
    tests === "ran" ? !report.complete && "incomplete" : UNTESTED[tests],
  ];
  const text = parts.filter(Boolean).join(", ");
  if (errors || broken) return { tone: "error", text };
  if (tests === "waiting" || tests === "later") return { tone: "checking", text };
  return { tone: clean && !hiding ? "clean" : "warning", text };
}

/** Its verdict, or what is known of it. */
export function soFar({ verdict, early }: Review): Verdict | undefined {
  return (
    verdict ?? (early && { report: create(ReportSchema, { introduced: early }), tests: "later" })
  );
}

/** Once all is promoted, nothing is left to judge. */
export function verdictOf(review: Review): { tone: Tone; text: string } {
  const [{ shadow, files }, verdict] = [review, soFar(review)];
  if (!shadow.unpromotedFiles) return { tone: "empty", text: files[0] ? "promoted" : "no changes" };
  return verdict ? toneOf(verdict) : { tone: "checking", text: "checking" };
}

/** A notification turns `[text](command:...)` into a link, and names come from anywhere. */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

export function showFailure(error: unknown): void {
  const { message, hint } = refusalOf(error);
  if (hint.includes("\n"))
    void vscode.window.showErrorMessage(message, { modal: true, detail: hint });
  // Without a button, a notification shows one line only.
  else void vscode.window.showErrorMessage(inert(`${message} ${hint}`), "OK");
}

/** A dialog with Cancel. It gives the value of the button that was pressed. */
export async function ask<T>(
  question: string,
  detail: string,
  choices: Record<string, T>,
): Promise<T | undefined> {
  const options = { modal: true, detail };
  const answer = await vscode.window.showWarningMessage(question, options, ...Object.keys(choices));
  return answer === undefined ? undefined : choices[answer];
}

export function busy<T>(title: string, work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}
