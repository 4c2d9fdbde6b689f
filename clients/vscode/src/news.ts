/** Says that a file on screen is not as the user saw it, wherever they have scrolled to. */
import * as vscode from "vscode";

import { type Documents } from "./documents";
import { type Model } from "./model";
import { type Seen } from "./seen";

export function showNews(model: Model, documents: Documents, seen: Seen): vscode.Disposable {
  const colour = (name: string) => new vscode.ThemeColor(`statusBarItem.warning${name}`);
  const item = vscode.window.createStatusBarItem("news", vscode.StatusBarAlignment.Left);
  item.name = "Shadow Changes";
  item.backgroundColor = colour("Background");
  const banner = vscode.window.createTextEditorDecorationType({
    after: { color: colour("Foreground"), backgroundColor: colour("Background"), margin: "0 2em" },
  });

  function draw(): void {
    item.hide();
    for (const editor of vscode.window.visibleTextEditors) {
      const subject = documents.subject(editor.document.uri);
      if (!subject) continue;
      const { path } = subject;
      const latest = model.open.get(subject.review.shadow.id);
      const [range] = editor.visibleRanges;
      if (!latest || !range || !seen.unseen(latest).some((it) => it.path === path)) {
        editor.setDecorations(banner, []);
        continue;
      }
      // Sticky scrolling covers the first lines.
      const { end } = editor.document.lineAt((range.start.line + range.end.line) >> 1).range;
      const renderOptions = { after: { contentText: "\u00a0Changed since you opened it\u00a0" } };
      editor.setDecorations(banner, [{ range: new vscode.Range(end, end), renderOptions }]);
      item.text = `$(sync) ${path.split("/").pop()?.replaceAll("$(", "\\$(") ?? ""} has changed`;
      item.tooltip = `Show revision ${latest.revision}`;
      item.command = { title: "Show", command: "shadowd.show", arguments: [latest, path] };
      item.show();
    }
  }

  return vscode.Disposable.from(
    item,
    banner,
    documents.onChange(draw),
    seen.onChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
      if (documents.subject(textEditor.document.uri)) draw();
    }),
  );
}
