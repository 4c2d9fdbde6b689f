/** The commands, and how each finds what it is meant for. */
import * as vscode from "vscode";

import { showPatch, startAgent } from "./agents";
import { type Asking } from "./asking";
import { tryClipboard } from "./clipboard";
import { type Connection } from "./connection";
import { addressOf, type Documents } from "./documents";
import { type Decision, type Hunks } from "./hunks";
import { type Looking } from "./looking";
import { type Model, type Review } from "./model";
import { isAccepted, type Promoting } from "./promoting";
import { type Row } from "./rows";
import { Refusal, refusalOf } from "./rpc";
import { groupOf, type Verdicts } from "./verdicts";
import { ask, count, inert, nameOf, showFailure, verdictOf } from "./wording";

export interface Parts {
  connection: Connection;
  model: Model;
  verdicts: Verdicts;
  documents: Documents;
  looking: Looking;
  hunks: Hunks;
  promoting: Promoting;
  asking: Asking;
  memory: vscode.Memento;
}

/** A row of the view, the document under an editor's button, or nothing, from the palette. */
type Target = Row | vscode.Uri | undefined;

async function pick<T>(what: string, items: (vscode.QuickPickItem & { value: T })[]) {
  if (!items.length) throw new Refusal("unknown_id", `This workspace has no ${what}.`);
  return (await vscode.window.showQuickPick(items, { placeHolder: `Which ${what}?` }))?.value;
}

function pickShadow(what: string, reviews: Review[]): Promise<Review | undefined> {
  const items = reviews.toReversed().map((value) => {
    return { label: nameOf(value.shadow), description: verdictOf(value).text, value };
  });
  return pick(what, items);
}

/** Whether to leave the pending hunks out; undefined if the user thinks better of it. */
async function onlyAccepted({ files }: Review): Promise<boolean | undefined> {
  const hunks = files.flatMap((file) => file.hunks);
  const accepted = hunks.filter(isAccepted).length;
  if (accepted === 0 || accepted === hunks.length) return false;
  return ask(
    `You have accepted ${accepted} of ${count(hunks.length, "hunk")}.`,
    "Either choice is checked before it is written.",
    { "Promote All": false, "Only the Accepted": true },
  );
}

export function registerCommands(parts: Parts): vscode.Disposable {
  const { connection, model, verdicts, documents, looking, hunks, promoting } = parts;

  async function current(): Promise<Model> {
    await connection.rpc();
    await model.refresh();
    return model;
  }

  async function latest(shadowId: string): Promise<Review> {
    const review = (await current()).open.get(shadowId);
    if (!review) throw new Refusal("shadow_closed", "That shadow is no longer open.");
    return review;
  }

  async function choose(target: Target): Promise<Review | undefined> {
    const id =
      target instanceof vscode.Uri ? addressOf(target)?.shadowId : target?.review?.shadow.id;
    return id ? latest(id) : pickShadow("open shadow", [...(await current()).open.values()]);
  }

  /** If the agent goes on meanwhile, it starts again with what is new. */
  async function promote(review: Review): Promise<void> {
    const acceptedOnly = await onlyAccepted(review);
    if (acceptedOnly === undefined) return;
    if (!acceptedOnly && !(await looking.hasSeen(review, "Promote"))) return;
    try {
      await promoting.promote(review, acceptedOnly);
    } catch (error) {
      if (refusalOf(error).code !== "stale_revision") throw error;
      await promote(await latest(review.shadow.id));
    }
  }

  async function reveal(shadowId: string | undefined): Promise<void> {
    if (!shadowId) return;
    await vscode.commands.executeCommand("shadowd.shadows.focus");
    const review = await latest(shadowId);
    if (review.files[0]) await documents.open(review, review.files[0].path);
  }

  const onShadow = (act: (review: Review) => unknown) => async (target: Target) => {
    const review = await choose(target);
    if (review) await act(review);
  };
  const onFile = (decision: Decision, verb: string) => async (row: Row) => {
    const { review, file } = row;
    if (review && file && (await looking.hasSeen(review, verb, file.path))) {
      await hunks.decide(review, decision, file.hunks);
    }
  };
  const undo = async (row: Row | undefined) => {
    const promotion =
      row?.promotion ??
      (await pick(
        "promotion",
        (await current()).promotions.map((value) => ({
          label: nameOf(value),
          description: count(value.changedFiles, "file"),
          value,
        })),
      ));
    if (promotion) await promoting.undo(promotion.workspace, promotion.id);
  };
  const restore = async (shadowId: string | undefined) =>
    (await connection.rpc()).call("restore", { shadowId });

  const commands: Record<string, (...given: never[]) => unknown> = {
    start: () => connection.rpc(),
    open: (review: Review, path: string) => documents.open(review, path),
    openProblem: looking.openProblem.bind(looking),
    openPort: (port: number) =>
      vscode.env.openExternal(vscode.Uri.parse(`http://127.0.0.1:${port}`)),
    show: async ({ shadow }: Review, path: string) => documents.open(await latest(shadow.id), path),
    showPatch,
    decide: hunks.decide.bind(hunks),
    accept: onFile("accept", "Accept"),
    reject: onFile("reject", "Reject"),
    bringBack: ({ review, rejected }: Row) =>
      review && rejected && hunks.decide(review, "reset", [rejected]),
    acceptHunk: () => hunks.decideAtCursor("accept"),
    rejectHunk: () => hunks.decideAtCursor("reject"),
    promote: onShadow(promote),
    check: onShadow((review) => verdicts.again(review)),
    cancel: onShadow((review) => verdicts.cancel(review)),
    compare: onShadow(async (review) => {
      const others = [...model.open.values()].filter(
        (it) => it !== review && groupOf(it.shadow) === groupOf(review.shadow),
      );
      const other = others.length === 1 ? others[0] : await pickShadow("rival", others);
      if (other) await documents.compare(review, other);
    }),
    close: onShadow(async ({ shadow }) => {
      await (await connection.rpc()).call("close", { shadowIds: [shadow.id] });
      const message = inert(`Closed ${nameOf(shadow)}.`);
      if (await vscode.window.showInformationMessage(message, "Restore")) await restore(shadow.id);
    }),
    restore: (row: Row) => restore(row.closed?.id),
    undo,
    takeBack: undo,
    startAgent: () => startAgent(parts.memory),
    ask: async () => reveal(await parts.asking.ask()),
    tryClipboard: async () => reveal(await tryClipboard(connection)),
  };

  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`shadowd.${name}`, async (...given: never[]) => {
        try {
          await run(...given);
        } catch (error) {
          if (refusalOf(error).code !== "cancelled") showFailure(error);
        }
      }),
    ),
  );
}
