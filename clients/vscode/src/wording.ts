/** What the views and dialogs say. */
import * as vscode from "vscode";

import { Severity, type Finding, type Shadow } from "./generated/shadowd/v1/shadow_pb";
import { type Review } from "./model";
import { refusalOf } from "./rpc";

export type Tone = "clean" | "error" | "warning" | "checking" | "empty";

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function nameOf(shadow: Shadow): string {
  return shadow.name || shadow.id.slice(0, 6);
}

export function summary(finding: Finding): string {
  return finding.message.split("\n", 1)[0] ?? "";
}

export function verdict({ files, report, failure }: Review): { tone: Tone; text: string } {
  if (failure) return { tone: "warning", text: "not checked" };
  if (!files.length) return { tone: "empty", text: "no changes" };
  if (!report) return { tone: "checking", text: "checking" };
  const found = (severity: Severity) => report.introduced.filter((it) => it.severity === severity);
  const [errors, warnings] = [found(Severity.ERROR).length, found(Severity.WARNING).length];
  const hiding = report.suppressions.length;
  const parts = [
    errors && count(errors, "new error"),
    warnings && count(warnings, "new warning"),
    report.clean && "clean",
    !report.complete && "incomplete",
    hiding && count(hiding, "suppression"),
  ];
  const tone = errors ? "error" : report.clean && !hiding ? "clean" : "warning";
  return { tone, text: parts.filter(Boolean).join(", ") };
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
