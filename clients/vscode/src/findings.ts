/** Introduced findings, in place in a shadow's documents. */
import * as vscode from "vscode";

import { type Documents } from "./documents";
import { Severity, type Finding } from "./generated/shadowd/v1/shadow_pb";
import { findingsOf, summary } from "./wording";

const LOOKS = [
  [Severity.ERROR, vscode.DiagnosticSeverity.Error, "editorError"],
  [Severity.WARNING, vscode.DiagnosticSeverity.Warning, "editorWarning"],
  [Severity.INFORMATION, vscode.DiagnosticSeverity.Information, "editorInfo"],
] as const;

/** The daemon counts code points from 1, and the editor UTF-16 units from 0. */
function position(document: vscode.TextDocument, line: number, column: number): vscode.Position {
  const at = document.lineAt(Math.min(Math.max(line, 1), document.lineCount) - 1);
  const before = Array.from(at.text).slice(0, Math.max(column - 1, 0));
  return new vscode.Position(at.lineNumber, before.join("").length);
}

function rangeOf(document: vscode.TextDocument, finding: Finding): vscode.Range {
  const start = position(document, finding.line, finding.column);
  return new vscode.Range(start, position(document, finding.endLine, finding.endColumn));
}

/** A verdict's lines are those of the merged file. 0 if the line is the user's alone. */
export function lineWith(document: vscode.TextDocument, line: number, text: string): number {
  const has = (at: number) =>
    at >= 1 && at <= document.lineCount && document.lineAt(at - 1).text.startsWith(text.trimEnd());
  if (!text.trim()) return line;
  for (let away = 0; away <= Math.max(line, document.lineCount); away++) {
    const found = [line - away, line + away].find(has);
    if (found) return found;
  }
  return 0;
}

/** Each is a diagnostic, and the gravest on a line is also written after it. */
export function showFindings(documents: Documents): vscode.Disposable {
  const problems = vscode.languages.createDiagnosticCollection("shadowd");
  const looks = LOOKS.map(([severity, level, colour]) => ({
    severity,
    level,
    note: vscode.window.createTextEditorDecorationType({
      after: { color: new vscode.ThemeColor(`${colour}.foreground`), margin: "0 0 0 2em" },
    }),
  }));

  function draw(editor: vscode.TextEditor): void {
    const { document } = editor;
    const subject = documents.subject(document.uri);
    if (!subject) return;
    const all = findingsOf(subject.review.verdict?.report);
    const findings = all
      .filter(({ path, cell }) => path === subject.path && !cell)
      .flatMap((it) => {
        const line = lineWith(document, it.line, it.lineText);
        return line ? [{ ...it, line, endLine: it.endLine + line - it.line }] : [];
      });
    const diagnostics: vscode.Diagnostic[] = [];
    const noted = new Set<number>();
    for (const { severity, level, note } of looks) {
      const notes: vscode.DecorationOptions[] = [];
      for (const finding of findings.filter((it) => it.severity === severity)) {
        const range = rangeOf(document, finding);
        const { source, code } = finding;
        diagnostics.push(
          Object.assign(new vscode.Diagnostic(range, finding.message, level), { source, code }),
        );
        if (noted.has(finding.line)) continue;
        noted.add(finding.line);
        const { end } = document.lineAt(range.start.line).range;
        const renderOptions = { after: { contentText: summary(finding) } };
        notes.push({ range: new vscode.Range(end, end), renderOptions });
      }
      editor.setDecorations(note, notes);
    }
    problems.set(document.uri, diagnostics);
  }

  function drawAll(): void {
    problems.clear();
    vscode.window.visibleTextEditors.forEach(draw);
  }

  return vscode.Disposable.from(
    problems,
    ...looks.map(({ note }) => note),
    documents.onChange(drawAll),
    vscode.window.onDidChangeVisibleTextEditors(drawAll),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (documents.subject(document.uri)) drawAll();
    }),
  );
}
