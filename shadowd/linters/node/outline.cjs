// What other files can see of a TypeScript module, declaration by declaration, from its syntax alone.
const { cached, hash } = require("./memo.cjs");

/** Some source text, and what it refers to. */
class Part {
  text = "";
  /** Of what is in scope: `a`, or `a.b` where only that member is used. */
  names = new Set();
  /** Words that may name a private member. */
  members = new Set();
  /** Modules that it uses as a whole. */
  modules = new Set();
  /** JSX uses names that are not written. */
  hasJsx = false;
}

/** Undefined for a file that can only be taken as a whole. */
function outline(ts, file) {
  const isPlain = /\.[cm]?tsx?$/.test(file.fileName) && !file.isDeclarationFile && ts.isExternalModule(file);
  if (!isPlain || file.parseDiagnostics.length || file.statements.some((each) => each.isExportEquals)) return;

  const { SyntaxKind: Kind } = ts;
  const has = (node, kind) => node.modifiers?.some((modifier) => modifier.kind === kind);
  const found = {
    header: hash(
      file.text
        .slice(0, file.statements[0]?.getStart(file, false))
        .match(/@jsx.*/gi)
        ?.join() ?? "",
    ),
    /** By local name. */
    parts: new Map(),
    /** By local name: `{text, module, name}`. The name of a namespace is undefined. */
    imports: new Map(),
    /** Local names by exported name. */
    exports: new Map(),
    stars: [],
    privates: new Map(),
    /** A variable's type at the top level can depend on an assignment anywhere in its file. */
    variables: new Set(),
    global: new Part(),
    /** The statements that declare nothing. They narrow constants and add properties to functions. */
    loose: new Part(),
    all: new Part(),
  };
  const partOf = (name) => cached(found.parts, name, () => new Part());

  const returnsValue = (node) =>
    ts.isReturnStatement(node) ? node.expression : !ts.isFunctionLike(node) && ts.forEachChild(node, returnsValue);
  const isInferred = (member) => ts.isPropertyDeclaration(member) && !member.type && !member.initializer;

  /** Whether the function's type is the same whatever its body. */
  function hidesBody(node) {
    if (ts.isConstructorDeclaration(node)) return !node.parent.members.some(isInferred);
    if (node.type || ts.isSetAccessor(node)) return true;
    // Other functions that return nothing may come to return `never`.
    const isDeclared = ts.isFunctionDeclaration(node) || (ts.isMethodDeclaration(node) && ts.isClassLike(node.parent));
    return isDeclared && !node.asteriskToken && !returnsValue(node.body);
  }

  /** In a generic class, their types bear on which instances are assignable to which. */
  const isPrivate = (node) =>
    ts.isClassElement(node) &&
    node.parent.parent === file &&
    !node.parent.typeParameters &&
    node.name &&
    !ts.isAccessor(node) && // a public getter may have a private setter's type
    (ts.isPrivateIdentifier(node.name) || (ts.isIdentifier(node.name) && has(node, Kind.PrivateKeyword)));

  function note(part, node) {
    const { parent } = node;
    if (ts.isStringLiteralLike(node)) {
      part.members.add(node.text);
      const isLoaded = parent.expression?.kind === Kind.ImportKeyword || ts.isImportTypeNode(parent.parent);
      if (isLoaded || ts.isModuleDeclaration(parent)) part.modules.add(node.text);
    } else if (ts.isMemberName(node)) {
      const isDotted = ts.isPropertyAccessExpression(parent) || ts.isQualifiedName(parent);
      const last = parent.right ?? parent.name;
      if (isDotted && node !== last) part.names.add(`${node.text}.${last.text}`);
      else if (isDotted || ts.isBindingElement(parent)) part.members.add(node.text);
      if (!isDotted && (node !== parent.name || ts.isShorthandPropertyAssignment(parent))) part.names.add(node.text);
      // An assignment can take an object apart.
      if (ts.isObjectLiteralElement(parent) && ts.isAssignmentTarget(parent.parent)) part.members.add(node.text);
    } else if (ts.isJsxOpeningLikeElement(node) || ts.isJsxFragment(node)) {
      part.hasJsx = true;
    }
  }

  function add(part, top, { whole } = {}) {
    let at = top.pos;
    const skip = (node, mark) => {
      part.text += file.text.slice(at, node.pos) + mark;
      at = node.end;
    };
    const visit = (node) => {
      const { parent } = node;
      if (!whole && node === parent.body && ts.isFunctionLike(parent) && hidesBody(parent)) {
        // From TypeScript 6, a function that uses `this` is inferred from later than one that does not.
        const isValue = ts.isFunctionExpression(parent) || ts.isObjectLiteralExpression(parent.parent);
        skip(node, `{${isValue && /\bthis\b/.test(node.getText(file))}}`);
      } else if (!whole && node !== top && isPrivate(node)) {
        const own = cached(found.privates, node.name.text, () => new Part());
        own.names.add(parent.name?.text ?? "default");
        add(own, node);
        const modifiers = node.modifiers?.map((modifier) => modifier.kind);
        skip(node, `[${modifiers} ${node.kind} ${node.name.text} ${!node.questionToken}]`);
      } else {
        note(part, node);
        ts.forEachChild(node, visit);
      }
    };
    visit(top);
    part.text += file.text.slice(at, top.end);
  }

  function addImports(statement) {
    const module = (statement.moduleSpecifier ?? statement.moduleReference.expression).text;
    const clause = statement.importClause;
    const manner = `${statement.kind} ${(clause ?? statement).isTypeOnly} ${statement.attributes?.getText(file)}`;
    const bind = (node, name) => {
      const local = ts.isExportDeclaration(statement) ? `export ${node.name.text}` : node.name.text;
      const text = `${manner} ${node === clause ? "" : node.getFullText(file).trim()}`;
      found.imports.set(local, { text: local === node.name.text ? text : text + docs(statement), module, name });
      if (local !== node.name.text || has(statement, Kind.ExportKeyword)) found.exports.set(node.name.text, local);
    };
    const bindings = clause?.namedBindings ?? statement.exportClause;
    if (clause?.name) bind(clause, "default");
    if (bindings?.elements) for (const each of bindings.elements) bind(each, (each.propertyName ?? each.name).text);
    else if (bindings || statement.name) bind(bindings ?? statement, undefined);
    else if (ts.isExportDeclaration(statement)) found.stars.push({ text: manner, module });
  }

  const docs = (statement) => file.text.slice(statement.pos, statement.getStart(file, false));
  const boundBy = (name) =>
    ts.isIdentifier(name) ? [name.text] : name.elements.flatMap((each) => (each.name ? boundBy(each.name) : []));

  function declare(statement, names) {
    for (const name of names) {
      add(partOf(name), statement);
      if (has(statement, Kind.DefaultKeyword) || ts.isExportAssignment(statement)) found.exports.set("default", name);
      else if (has(statement, Kind.ExportKeyword)) found.exports.set(name, name);
    }
  }

  const values = [];
  for (const statement of file.statements) {
    if (statement.moduleSpecifier || statement.moduleReference?.expression) {
      addImports(statement);
      continue;
    }
    add(found.all, statement, { whole: true });
    if (ts.isExportDeclaration(statement)) {
      for (const each of statement.exportClause.elements) {
        const [local, part] = [(each.propertyName ?? each.name).text, partOf(`export ${each.name.text}`)];
        part.text += `${docs(statement)} ${statement.isTypeOnly} ${each.getFullText(file)}`;
        part.names.add(local);
        found.all.names.add(local);
        found.exports.set(each.name.text, `export ${each.name.text}`);
        partOf(local).text += `as ${each.name.text}`; // declaration files need to name it
      }
    } else if (ts.isAmbientModule(statement)) {
      add(found.global, statement);
    } else if (ts.isVariableStatement(statement)) {
      const names = statement.declarationList.declarations.flatMap((each) => boundBy(each.name));
      declare(statement, names);
      values.push(...names);
      if (!(statement.declarationList.flags & ts.NodeFlags.Const)) for (const name of names) found.variables.add(name);
    } else if (ts.isDeclarationStatement(statement)) {
      declare(statement, [statement.name?.text ?? "default"]);
    } else {
      add(found.loose, statement, { whole: true });
    }
  }
  if (found.loose.text) {
    const extended = [...found.loose.names].filter((name) => name.includes(".")).map((name) => name.split(".")[0]);
    const indexed = /\]\s*=/.test(found.loose.text) ? found.loose.names : [];
    for (const name of [...values, ...extended, ...indexed]) found.parts.get(name)?.names.add("loose statements");
    found.parts.set("loose statements", found.loose);
    // A `var` in a block belongs to the file.
    if (/\bvar\s/.test(found.loose.text)) return;
  }
  for (const part of [...found.parts.values(), ...found.privates.values(), found.global, found.all]) {
    part.text &&= hash(part.text);
  }
  return found;
}

module.exports = { outline };
