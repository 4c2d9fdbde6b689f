/** Takes the user to a problem, and to the changes that they have not seen. */
import * as vscode from "vscode";

import { type Documents } from "./documents";
import { lineWith } from "./findings";
import { fileUri } from "./folders";
import { type Review } from "./model";
import { askAboutUnseen } from "./questions";
import { type Seen } from "./seen";
import { type Problem } from "./wording";

export class Looking {
  constructor(
    private readonly documents: Documents,
    private readonly seen: Seen,
  ) {}

  /** Whether to go on. Of a single file, it asks only if the user has seen it in another form. */
  async hasSeen(review: Review, verb: string, only?: string): Promise<boolean> {
    const unseen = this.seen
      .unseen(review)
      .filter((it) => !only || (it.path === only && it.changed));
    if (!unseen[0]) return true;
    const earlier = (path: string) => this.documents.lastOpened(review, path);
    const answer = await askAboutUnseen(review, unseen, earlier, verb);
    const paths = unseen.map(({ path }) => path);
    if (answer === "go on") this.seen.mark(review, paths);
    else if (answer && paths[1]) await this.documents.openAll(review, paths);
    else if (answer)
      await this.documents.open(review, unseen[0].path, unseen[0].hunks[0]?.newStart);
    return answer === "go on";
  }

  /** A line that the shadow has not changed may be one that the user has saved since. */
  async openProblem(
    review: Review,
    { path = "", line = 0, lineText = "" }: Problem,
  ): Promise<void> {
    const file = review.files.find((it) => it.path === path);
    if (file) {
      const text = line && lineText ? await this.documents.text(review, path) : undefined;
      const at = text ? lineWith(text, line, lineText) : line;
      if (at || !line) return this.documents.open(review, path, at);
    }
    const uri = fileUri(review.shadow.workspace, path);
    const at = file ? lineWith(await vscode.workspace.openTextDocument(uri), line, lineText) : line;
    const selection = at ? new vscode.Range(at - 1, 0, at - 1, 0) : undefined;
    await vscode.commands.executeCommand("vscode.open", uri, { selection });
  }
}
