/** What the user is asked before a promotion: about changes they have not seen, and its verdict. */
import { type Hunk } from "./generated/shadowd/v1/shadow_pb";
import { type Review } from "./model";
import { type Unseen } from "./seen";
import { type Verdict } from "./verdicts";
import { ask, count, nameOf, problemsOf, toneOf } from "./wording";

const MAX_LISTED = 8;
const MAX_FILES = 3;
const MAX_LINES = 4;
const MAX_WIDTH = 90;

export function listed(lines: string[], most = MAX_LISTED): string {
  const more = lines.length - most;
  return [...lines.slice(0, most), ...(more > 0 ? [`and ${more} more`] : [])].join("\n");
}

export function changedLines(hunks: Hunk[]): string[] {
  const lines = hunks.flatMap(({ patch }) => new TextDecoder().decode(patch).split(/\r?\n/));
  return lines.filter((line) => /^[-+]/.test(line) && !/^(\+\+\+|---) /.test(line));
}

/** Of a hunk that was seen in another form, the lines that are new come first. */
function excerpt({ path, hunks }: Unseen, earlier: Review | undefined): string {
  if (!hunks.length) return `${path}: a change that you saw is gone`;
  const old = new Set(changedLines(earlier?.files.find((it) => it.path === path)?.hunks ?? []));
  const lines = changedLines(hunks);
  const news = lines.filter((line) => !old.has(line));
  const shown = (news.length ? news : lines).map((line) => line.slice(0, MAX_WIDTH));
  return `${path}\n${listed(shown, MAX_LINES)}`.trim();
}

/** `earlier` gives the revision at which a file was seen. */
export function askAboutUnseen(
  review: Review,
  unseen: Unseen[],
  earlier: (path: string) => Review | undefined,
  verb: string,
): Promise<"show" | "go on" | undefined> {
  const name = nameOf(review.shadow);
  const question = unseen.some(({ changed }) => changed)
    ? `${name} has changed since you looked at it.`
    : `You have not looked at ${count(unseen.length, "file")} of ${name}.`;
  const excerpts = unseen.slice(0, MAX_FILES).map((it) => excerpt(it, earlier(it.path)));
  const rest = unseen.slice(MAX_FILES).map(({ path }) => path);
  const detail = [...excerpts, listed(rest)].join("\n\n").trim();
  const show = unseen[1] ? `Show All ${unseen.length}` : "Show It";
  return ask(question, detail, { [show]: "show", [`${verb} Unseen`]: "go on" } as const);
}

/** Only a result that is clean, and hides nothing, needs no question. */
export async function acceptsVerdict(review: Review, verdict: Verdict): Promise<boolean> {
  const { tone, text } = toneOf(verdict);
  if (tone === "clean") return true;
  const lines = problemsOf(verdict).map(({ label, text }) =>
    `${label}  ${text}`.slice(0, 2 * MAX_WIDTH),
  );
  const detail = `What would be written: ${text}.\n\n${listed(lines)}`;
  return Boolean(
    await ask(`Promote ${nameOf(review.shadow)}?`, detail, { "Promote Anyway": true }),
  );
}
