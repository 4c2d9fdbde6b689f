// What the rules about imports see of another file: what it imports and exports, and what is deprecated.
const { readFileSync } = require("node:fs");
const { hash } = require("./memo.cjs");

const MODULE = /^\s*(export|import)(\s+\w|\s*[{*=])/m;

/** Without TypeScript to parse it, that is all its text. The plugins never look again at a script. */
function shapeOf(ts, path) {
  const text = readFileSync(path, "utf8");
  const file = /\.[cm]?[jt]sx?$/.test(path) && ts?.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const isScript = !MODULE.test(text) || (file && !ts.isExternalModule(file));
  if (isScript) return { isScript, shape: /\b(im|ex)port\b/.test(text) ? hash(text) : "" };
  if (!file || file.parseDiagnostics.length) return { shape: hash(text) };
  const parts = [];
  const visit = (node) => {
    if (node.expression?.kind === ts.SyntaxKind.ImportKeyword) parts.push(node.getText());
    ts.forEachChild(node, visit);
  };
  visit(file);
  for (const statement of file.statements) {
    const docs = text.slice(statement.pos, statement.getStart());
    const declared = statement.declarationList?.declarations ?? [statement];
    const isWhole = /^(Import|Export|Module)/.test(ts.Debug.formatSyntaxKind(statement.kind));
    const head = [
      statement.kind,
      statement.modifiers?.map((each) => each.kind),
      declared.map((each) => each.name?.getText()),
    ];
    const isExported = ts.getModifiers(statement)?.some((each) => each.kind === ts.SyntaxKind.ExportKeyword);
    if (/deprecated/i.test(docs)) parts.push(docs, head);
    else if (isExported) parts.push(head);
    if (isWhole) parts.push(statement.getText());
    if (statement.isExportEquals) return { shape: hash(text) };
  }
  return { shape: hash(JSON.stringify(parts)) };
}

module.exports = { shapeOf };
