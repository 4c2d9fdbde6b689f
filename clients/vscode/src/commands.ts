/** The commands, and how each finds what it is meant for. */
import * as vscode from "vscode";

import { tryClipboard } from "./clipboard";
import { type Connection } from "./connection";
import { addressOf, type Documents } from "./documents";
import { type Hunk } from "./generated/shadowd/v1/shadow_pb";
import { type Decision, type Hunks } from "./hunks";
import { type Model, type Review } from "./model";
import { type Promoting } from "./promoting";
import { Refusal, refusalOf } from "./rpc";
import { type Row } from "./tree";
import { ask, count, inert, nameOf, showFailure, verdict } from "./wording";

export interface Parts {
  connection: Connection;
  model: Model;
  documents: Documents;
  hunks: Hunks;
  promoting: Promoting;
}

/** A row of the view, the document under an editor's button, or nothing, from the palette. */
type Target = Row | vscode.Uri | undefined;

async function pick<T>(what: string, items: (vscode.QuickPickItem & { value: T })[]) {
  if (!items.length) throw new Refusal("unknown_id", `This workspace has no ${what}.`);
  return (await vscode.window.showQuickPick(items, { placeHolder: `Which ${what}?` }))?.value;
}

export function registerCommands(parts: Parts): vscode.Disposable {
  const { connection, model, documents, hunks, promoting } = parts;

  async function current(): Promise<Model> {
    await connection.rpc();
    await model.refresh();
    return model;
  }

  async function choose(target: Target): Promise<Review | undefined> {
    return target instanceof vscode.Uri
      ? documents.shown.get(addressOf(target)?.shadowId ?? "")
      : (target?.review ??
          (await pick(
            "open shadow",
            [...(await current()).open.values()].reverse().map((value) => ({
              label: nameOf(value.shadow),
              description: verdict(value).text,
              value,
            })),
          )));
  }

  /** Tells the user if the shadow has moved on from this revision. */
  async function unlessStale(review: Review, act: (review: Review) => Promise<unknown>) {
    try {
      const latest = model.open.get(review.shadow.id)?.revision ?? review.revision;
      if (latest > review.revision) throw new Refusal("stale_revision", "");
      await act(review);
    } catch (error) {
      if (refusalOf(error).code !== "stale_revision") throw error;
      const question = `${nameOf(review.shadow)} has changed since you looked at it.`;
      const detail = `You saw revision ${review.revision}. Nothing was done.`;
      if (await ask(question, detail, { "Show the New Revision": true })) {
        await openLatest(review.shadow.id, review.revision);
      }
    }
  }

  /** At a file that has changed after revision `seen`. */
  async function openLatest(shadowId: string, seen: bigint): Promise<void> {
    const { revisions } = await (await connection.rpc()).call("log", { shadowId });
    const review = (await current()).open.get(shadowId);
    if (!review) return;
    const news = revisions.filter((it) => it.revision > seen).flatMap((it) => it.files);
    const file = review.files.find(({ path }) => news.some((it) => it.path === path));
    documents.show(review);
    if (file) await documents.open(review, file.path);
  }

  const decide = (review: Review, decision: Decision, which: Hunk[]) =>
    unlessStale(review, () => hunks.decide(review, decision, which));
  const onFile = (decision: Decision) => (row: Row) =>
    row.review && row.file && decide(documents.seen(row.review), decision, row.file.hunks);

  const commands: Record<string, (...given: never[]) => unknown> = {
    start: () => connection.rpc(),
    open: (review: Review, path: string, line: number) => documents.open(review, path, line),
    show: (seen: Review) => openLatest(seen.shadow.id, seen.revision),
    // A lens may still be from before the last rejection.
    decide: (review: Review, decision: Decision, which: Hunk[]) =>
      decide(documents.seen(review), decision, which),
    accept: onFile("accept"),
    reject: onFile("reject"),
    acceptHunk: () => hunks.decideAtCursor("accept"),
    rejectHunk: () => hunks.decideAtCursor("reject"),
    promote: async (target: Target) => {
      const review = await choose(target);
      if (review) await unlessStale(documents.seen(review), (seen) => promoting.promote(seen));
    },
    check: async (target: Target) => {
      const review = await choose(target);
      if (review) await model.check(model.open.get(review.shadow.id) ?? review);
    },
    close: async (target: Target) => {
      const shadow = (await choose(target))?.shadow;
      if (!shadow) return;
      await (await connection.rpc()).call("close", { shadowIds: [shadow.id] });
      const message = inert(`Closed ${nameOf(shadow)}.`);
      if (await vscode.window.showInformationMessage(message, "Restore")) {
        await (await connection.rpc()).call("restore", { shadowId: shadow.id });
      }
    },
    restore: async (row: Row) =>
      (await connection.rpc()).call("restore", { shadowId: row.expired?.id }),
    undo: async (row: Row | undefined) => {
      const promotion =
        row?.promotion ??
        (await pick(
          "promotion",
          (await current()).promotions.map((value) => ({
            label: value.name || value.id,
            description: count(value.changedFiles, "file"),
            value,
          })),
        ));
      if (promotion) await promoting.undo(promotion.workspace, promotion.id);
    },
    tryClipboard: async () => {
      const shadowId = await tryClipboard(connection);
      if (!shadowId) return;
      await vscode.commands.executeCommand("shadowd.shadows.focus");
      await openLatest(shadowId, 0n);
    },
  };

  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`shadowd.${name}`, async (...given: never[]) => {
        try {
          await run(...given);
        } catch (error) {
          showFailure(error);
        }
      }),
    ),
  );
}
