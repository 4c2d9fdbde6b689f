// `eslint --format json FILES`, which lints a file again only if what its rules looked at has changed.
const children = require("node:child_process");
const { readFileSync, realpathSync } = require("node:fs");
const { createRequire, syncBuiltinESMExports } = require("node:module");
const { basename, dirname, join, resolve } = require("node:path");
const { Memo, cached, hash } = require("./memo.cjs");
const { isMentioned, noteMentions } = require("./mentions.cjs");
const { loadedScripts, look, unwatched, watchReads } = require("./reads.cjs");
const { Unable, serve } = require("./serve.cjs");
const { shapeOf } = require("./shape.cjs");
const { hookParsers } = require("./typed.cjs");

// Rules that go by their file, its types and the settings. A name without a slash is eslint's own.
const LOCAL =
  /^([^/]+$|(@typescript-eslint|ts|@stylistic|style|react|react-hooks|react-refresh|jsx-a11y|promise|unicorn|jsdoc|tsdoc|regexp|jest|vitest|mocha|prettier|perfectionist|simple-import-sort|unused-imports)\/)/;
// These look at the files that one imports. They notice when such a file is written, but not a new one.
const FOLLOWS = /^(import|import-x|n|node)\//;
// It keeps the graph of all imports.
const KEEPS_GRAPH = "import/no-cycle";
const READS_PRIVATE_MEMBERS = /\/prefer-readonly-parameter-types$/;
const NEEDS_ALL_FILES = /\/no-unused-modules$/;
// What known plugins may read in another thread, or keep.
const SETTINGS = /^(\..*|package\.json|[tj]sconfig.*\.json|.*\.config\.\w+)$/;
// A native resolver reads these unseen.
const ALIASES = ["package.json", "tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "jsconfig.json"];

const program = process.argv[2];
process.argv.splice(1, 1); // typescript-eslint goes by how it was started
const load = createRequire(realpathSync(program));
const [major, minor] = load("../package.json").version.split(".").map(Number);

const memo = new Memo();
/** What the configs and unknown rules have read. A change there takes a fresh process. */
const reads = new Map();
/** The files that rules about imports have read. */
const shapes = new Map();
const [folders, jsonNames, handed] = [new Set(), new Set(), new WeakSet()];
let [mayResolve, keepsGraph] = [false, false];
/** Why the command must run after all. eslint would take an exception for a finding. */
let obstacle;
/** What is learnt of each file of this run, by path. */
let traces = new Map();
/** While a rule runs: its name, and its file's trace. */
let running;

const parsers = hookParsers({
  around(parse) {
    const parsed = unwatched(parse);
    if (!parsed.services.program) return parsed;
    const get = (services, name) => {
      if (running && !running.knowsTypes && (name === "program" || /^get/.test(String(name))))
        running.trace.kind = "wide";
      return services[name];
    };
    handed.add((parsed.services = new Proxy(parsed.services, { get })));
    return parsed;
  },
  typed(path, redirect) {
    try {
      const types = redirect();
      if (!running) traces.get(path).types = types;
    } catch (error) {
      throw (obstacle = error);
    }
  },
});

watchReads((way, path) => {
  if (running?.follows) {
    if (look("kind", path) !== true) return;
    running.trace.imports.add(path);
    cached(shapes, path, () => readShape(path));
  } else if (running || !traces.has(path) || (way === "text" && !isCalledByEslint())) {
    noteRead(way, path);
  }
});

function mention(path, isConfig = SETTINGS.test(basename(path))) {
  if (look("kind", path) === true) noteMentions(path, readFileSync(path, "utf8"), { isConfig });
}

function readShape(path) {
  mention(path);
  return { text: look("text", path), ...shapeOf(parsers[0]?.ts, path) };
}

function noteRead(way, path) {
  cached(reads, `${way} ${path}`, () => {
    if (way === "text") mention(path, true);
    return { way, path, found: look(way, path) };
  });
}

function isCalledByEslint() {
  const [, ...frames] = new Error().stack.split("\n");
  return /[\\/]eslint[\\/]lib[\\/]/.test(frames.find((at) => !at.includes(__dirname) && !at.includes("node:")));
}

// What another process or thread reads is not seen.
const WAITS = { execSync: children, execFileSync: children, spawnSync: children, wait: Atomics };
for (const [name, owner] of Object.entries(WAITS)) {
  const original = owner[name];
  owner[name] = (...given) => {
    if (running && !running.isKnown) obstacle = new Unable(`${running.name} calls ${name}`);
    return original(...given);
  };
}
syncBuiltinESMExports();

// Its profiler is the one place through which every version calls every rule.
let started;
Object.assign(load("../lib/linter/timing.js"), {
  enabled: true,
  time:
    (name, work) =>
    (...given) => {
      if (work.name === "createRuleListeners") started = start(name, given[1]);
      const outer = running;
      running = ruleOf(name, started);
      try {
        return work(...given);
      } finally {
        running = outer;
      }
    },
});

/** Gives the trace of the file for which a rule starts. */
function start(name, context) {
  const trace = traces.get(context.physicalFilename);
  const services = context.sourceCode.parserServices;
  if (!trace || NEEDS_ALL_FILES.test(name) || (services?.program && !handed.has(services))) throw new Unable(name);
  mayResolve ||= !LOCAL.test(name);
  keepsGraph ||= name === KEEPS_GRAPH;
  return trace;
}

const ruleOf = (name, trace) =>
  cached(trace.rules, name, () => {
    const follows = FOLLOWS.test(name);
    const isKnown = follows || LOCAL.test(name);
    return { name, trace, follows, isKnown, knowsTypes: isKnown && !READS_PRIVATE_MEMBERS.test(name) };
  });

/** Whether all that the configs and plugins may have kept still holds. */
function catchUp(changes) {
  const isSettings = ({ path }) => SETTINGS.test(basename(path)) || jsonNames.has(basename(path));
  const movesImports = ({ path, isEdit }) => mayResolve && !isEdit && isMentioned(resolve(path));
  if (changes.some((change) => isSettings(change) || movesImports(change))) return false;
  if ([...reads.values()].some(({ way, path, found }) => look(way, path) !== found)) return false;
  for (const [path, last] of shapes) {
    if (look("text", path) === last.text) continue;
    if (look("kind", path) !== true) return false;
    const now = readShape(path);
    if (now.shape !== last.shape && (keepsGraph || now.isScript || last.isScript)) return false;
    shapes.set(path, now);
  }
  return true;
}

/** Configs are loaded as files in new folders call for them. */
function noteFiles(paths) {
  const before = folders.size;
  for (const path of paths) {
    mention(path);
    for (let at = dirname(path); !folders.has(at); at = dirname(at)) {
      folders.add(at);
      for (const name of ALIASES) mention(join(at, name), true);
    }
  }
  for (const path of folders.size > before ? loadedScripts() : []) {
    if (look("kind", path) !== true || dirname(path) === __dirname) continue;
    noteRead("text", path);
    for (const name of readFileSync(path, "utf8").match(/[^\\/"'`\s]+\.json\b/g) ?? []) jsonNames.add(name);
  }
}

/** Undefined for an answer that cannot be kept. `kind` is one of those in `keys.cjs`. */
function keyOf(text, { types, kind, imports }) {
  const typesKey = types ? types(kind) : "";
  return typesKey === undefined
    ? undefined
    : `${text} ${typesKey} ${hash(imports.map((p) => shapes.get(p).shape).join())}`;
}

async function lint(words) {
  const { log, error } = console;
  const [out, err] = [[], []];
  Object.assign(console, { log: (text) => out.push(text), error: (text) => err.push(text) });
  try {
    const status = await load("../lib/cli.js").execute(["node", program, ...words], undefined, true);
    if (obstacle) throw obstacle;
    if (status > 1 && !err.join().includes("--prune-suppressions")) throw new Unable(err.join("\n"));
    return JSON.parse(out.at(-1));
  } finally {
    Object.assign(console, { log, error });
  }
}

serve(async ({ words, changes }) => {
  if (major > 10 || major * 100 + minor < 857) throw new Unable(`eslint ${major}.${minor}`);
  if (!unwatched(() => catchUp(changes))) return null;
  const isFile = (word) => word.startsWith("./");
  const results = [];
  traces = new Map();
  for (const name of words.filter(isFile)) {
    const path = resolve(name);
    const text = look("text", path);
    const known = unwatched(() => memo.find(path, (entry) => entry.text === text && keyOf(text, entry)));
    if (known) results.push(known.result);
    else traces.set(path, { name, text, kind: "narrow", imports: new Set(), rules: new Map() });
  }
  const names = [...traces.values()].map((trace) => trace.name);
  const fresh = names.length ? await lint([...words.filter((word) => !isFile(word)), ...names]) : [];
  for (const { filePath, messages, suppressedMessages } of fresh) {
    const result = { filePath, messages, suppressedMessages };
    const { text, types, kind, imports } = traces.get(filePath);
    const entry = { text, types, kind, imports: [...imports], result };
    entry.key = unwatched(() => keyOf(text, entry));
    if (entry.key) memo.keep(filePath, entry);
    results.push(result);
  }
  unwatched(() => noteFiles(traces.keys()));
  for (const parser of parsers) parser.forget();
  started = undefined;
  return { status: 0, out: JSON.stringify(results), err: "" };
});
