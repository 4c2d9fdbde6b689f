/** The status bar item. */
import * as vscode from "vscode";

import { type Connection } from "./connection";
import { type Model } from "./model";
import { type Verdicts } from "./verdicts";
import { count, nameOf, verdictOf, type Tone } from "./wording";

const AWAY = {
  starting: "$(loading~spin) shadowd",
  stopped: "$(debug-disconnect) shadowd stopped",
  missing: "$(warning) shadowd not installed",
};
const MARKS: [Tone, string][] = [
  ["clean", "pass"],
  ["warning", "warning"],
  ["error", "error"],
];

export function showStatus(
  connection: Connection,
  model: Model,
  verdicts: Verdicts,
): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Shadows";
  item.command = "shadowd.shadows.focus";

  function draw(): void {
    const reviews = [...model.open.values()];
    const marks = MARKS.flatMap(([tone, name]) => {
      const number = reviews.filter((review) => verdictOf(review).tone === tone).length;
      return number ? [`$(${name}) ${number}`] : [];
    });
    const { state } = connection;
    const testing = verdicts.activity ? [`$(loading~spin) ${verdicts.activity}`] : [];
    const all = `$(layers) ${count(reviews.length, "shadow")}`;
    const present = [all, ...marks, ...testing].join(" ");
    item.text = state === "connected" ? present : AWAY[state];
    item.tooltip = reviews.map((it) => `${nameOf(it.shadow)}: ${verdictOf(it).text}`).join("\n");
    item.show();
  }

  return vscode.Disposable.from(item, connection.onState(draw), model.onChange(draw));
}
