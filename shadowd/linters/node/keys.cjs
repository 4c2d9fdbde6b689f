// For each file of a program, a hash of all that its types can depend on: its text, the declarations
// that it uses, those that they use in turn, and all that is global.
const { cached, hash, hashOfGraph } = require("./memo.cjs");
const { outline } = require("./outline.cjs");

const outlines = new WeakMap();
const texts = new WeakMap();

function keysOf(ts, program) {
  program.getTypeChecker(); // binding tells which JavaScript files are modules
  const files = program.getSourceFiles();
  const outlineOf = (file) => cached(outlines, file, () => outline(ts, file));
  const isModule = (file) => Boolean(file.externalModuleIndicator || file.commonJsModuleIndicator || isJson(file));
  const isJson = (file) => file.scriptKind === ts.ScriptKind.JSON;
  const isGlobal = (file) =>
    !isModule(file) || file.moduleAugmentations?.length || file.symbol?.globalExports || file.jsGlobalAugmentations;
  const textOf = (file) => cached(texts, file, () => hash(file.text));

  const nodes = new Map();
  /** `describe` gives its text, and a function for the nodes that it leads to. */
  const node = (file, name, describe) =>
    cached(
      cached(nodes, file, () => new Map()),
      name,
      () => {
        const [text, next] = describe();
        return { text: `${file.fileName} ${file.impliedNodeFormat} ${name} ${text}`, next };
      },
    );

  const resolutions = new Map();
  /** By specifier: how it was resolved, and to which files. It may be resolved in two modes. */
  const importsOf = (file) =>
    cached(resolutions, file, () => {
      const found = new Map();
      program.forEachResolvedModule(({ resolvedModule: to, alternateResult }, specifier) => {
        const target = to && program.getSourceFile(to.resolvedFileName);
        const link = cached(found, specifier, () => ({ text: specifier, targets: [] }));
        link.text += JSON.stringify([to, alternateResult, target && [target.impliedNodeFormat, isModule(target)]]);
        if (target) link.targets.push(target);
      }, file);
      return found;
    });
  const linksOf = (file) => [...importsOf(file).values()];
  const link = (file, specifier) => importsOf(file).get(specifier) ?? { text: "", targets: [] };

  /** With all that it imports, at any remove. */
  const whole = (file) =>
    node(file, "whole", () => [
      textOf(file) + linksOf(file).map((each) => each.text),
      () => linksOf(file).flatMap((each) => each.targets.map(whole)),
    ]);

  /** For a file that has no outline. A library or a global knows of no private member. */
  const opaque = (file) =>
    node(file, "opaque", () => [
      textOf(file),
      () => [
        ...[...importsOf(file).keys()].map((specifier) => imported(file, specifier)),
        ...(program.isSourceFileFromExternalLibrary(file) || isGlobal(file) ? [] : privatesIn(file)),
      ],
    ]);
  const privatesIn = (file) => [...privates.keys()].filter((name) => file.identifiers.has(name)).flatMap(privatesNamed);

  const allExports = (file) => {
    const { exports, stars } = outlineOf(file) ?? {};
    if (!exports) return opaque(file);
    return node(file, "exports", () => [
      hash(JSON.stringify([[...exports], stars])),
      () => [
        ...[...exports.values()].flatMap((name) => local(file, name)),
        ...stars.map((s) => imported(file, s.module)),
      ],
    ]);
  };

  const starred = new Map();
  /** The files that may give it its exports. */
  const sourcesOf = (file) =>
    cached(starred, file, () => {
      const found = new Set([file]);
      for (const each of found) {
        for (const star of outlineOf(each)?.stars ?? []) link(each, star.module).targets.forEach(found.add, found);
      }
      return [...found];
    });

  const starsOf = (file) =>
    node(file, "stars", () => [
      (outlineOf(file)?.stars ?? []).map((star) => star.text + link(file, star.module).text),
      () => (outlineOf(file)?.stars ?? []).flatMap((star) => link(file, star.module).targets.map(starsOf)),
    ]);

  const exported = (file, name) =>
    node(file, `exported ${name}`, () => [
      outlineOf(file)?.exports.get(name),
      () => {
        const isOwn = outlineOf(file)?.exports.has(name);
        const found = (isOwn ? [file] : sourcesOf(file)).flatMap((source) => {
          const exports = outlineOf(source)?.exports;
          return !exports ? [opaque(source)] : exports.has(name) ? local(source, exports.get(name)) : [];
        });
        return isOwn ? found : [...found, starsOf(file), ...(found.length && name !== "default" ? [] : [whole(file)])];
      },
    ]);

  /** Without a name, the whole module. */
  const imported = (file, specifier, name) =>
    node(file, `import ${specifier} ${name ?? "*"}`, () => {
      const { text, targets } = link(file, specifier);
      // In Node's modes, the default of a CommonJS file is all of it.
      const isAll = (target) =>
        name === undefined || (name === "default" && target.impliedNodeFormat !== file.impliedNodeFormat);
      return [text, () => targets.map((target) => (isAll(target) ? allExports(target) : exported(target, name)))];
    });

  /** What a name means at the top of a file. A global is not found, and need not be. */
  function local(file, dotted) {
    const { parts, imports, variables } = outlineOf(file);
    const isWhole = parts.has(dotted) || imports.has(dotted);
    const [name, member] = isWhole ? [dotted] : dotted.split(".");
    const binding = imports.get(name);
    const found = parts.has(name) ? [partNode(file, `local ${name}`, parts.get(name))] : [];
    if (variables.has(name)) found.push(own(file));
    if (binding) {
      const next = () => [imported(file, binding.module, binding.name ?? member)];
      found.push(node(file, `binding ${dotted}`, () => [binding.text, next]));
    }
    return found;
  }

  const privates = new Map();
  for (const file of files) {
    for (const [name, part] of outlineOf(file)?.privates ?? []) cached(privates, name, () => []).push([file, part]);
  }
  const privatesNamed = (name) =>
    (privates.get(name) ?? []).map(([file, part]) => partNode(file, `private ${name}`, part));

  function usedBy(file, part) {
    const { parts, imports } = outlineOf(file);
    const factories = part.hasJsx ? jsxNames(file).filter((name) => parts.has(name) || imports.has(name)) : [];
    const implicit = file.imports.filter((specifier) => specifier.pos < 0).map((specifier) => specifier.text);
    return [
      ...[...part.names, ...factories].flatMap((name) => local(file, name)),
      ...[...part.modules, ...implicit].map((specifier) => imported(file, specifier)),
      ...[...part.members].flatMap(privatesNamed),
    ];
  }

  const options = program.getCompilerOptions();
  const jsxNames = (file) => {
    const pragmas = ["jsx", "jsxfrag"].flatMap((name) => file.pragmas.get(name) ?? []).map((p) => p.arguments.factory);
    const given = [options.jsxFactory, options.jsxFragmentFactory, options.reactNamespace, "React", "JSX", ...pragmas];
    return given.filter(Boolean).map((name) => name.split(".")[0]);
  };

  const partNode = (file, name, part) =>
    node(file, name, () => [outlineOf(file).header + part.text, () => usedBy(file, part)]);

  /** The file's text, and what it uses of others. */
  function own(file) {
    const { all, imports, exports, stars } = outlineOf(file) ?? {};
    if (!all) return node(file, "own", () => ["", () => [opaque(file), ...privatesIn(file)]]);
    const passedOn = new Set(exports.values());
    const named = [...imports].filter(([name, binding]) => binding.name !== undefined || passedOn.has(name));
    return node(file, "own", () => [
      textOf(file) + linksOf(file).map((each) => each.text),
      () => [
        ...usedBy(file, all),
        ...named.flatMap(([name]) => local(file, name)),
        ...stars.map((star) => imported(file, star.module)),
      ],
    ]);
  }

  const globals = files.flatMap((file) => {
    const part = outlineOf(file)?.global;
    if (part) return part.text ? [partNode(file, "global", part)] : [];
    return isGlobal(file) ? [opaque(file)] : [];
  });
  const shared = hash(JSON.stringify(options) + globals.map((each) => each.text + hashOfGraph(each)));
  let everything;
  return {
    /** For findings that go by types. */
    narrow: (file) => `${shared} ${hashOfGraph(own(file))}`,
    /** For those that may go by anything in the program. */
    wide: () => (everything ??= hash(shared + files.map((file) => whole(file).text))),
    /** For those that may go by anything that it imports. */
    deep: (file) => `${shared} ${hashOfGraph(own(file))} ${hashOfGraph(whole(file))}`,
  };
}

module.exports = { keysOf };
