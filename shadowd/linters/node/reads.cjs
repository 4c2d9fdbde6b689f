// Finds out which files a config or a rule has looked at, and may have kept something of.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { relative, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { cached, hash } = require("./memo.cjs");

const { existsSync: exists, readFileSync, readdirSync, statSync } = fs;
const realPath = fs.realpathSync.native;
const LOOKS = {
  text: (path) => hash(readFileSync(path)),
  names: (path) => String(readdirSync(path, { withFileTypes: true }).map((each) => [each.name, each.isFile()])),
  kind: (path) => statSync(path).isFile(),
};
const METHODS = {
  text: ["readFile", "open"],
  names: ["readdir", "opendir"],
  kind: ["stat", "lstat", "access", "exists", "realpath"],
};

const installed = new Map();
let isPaused = false;

/** A link in `node_modules` may lead back into the project. */
function isInstalled(path) {
  const isInside = (each) => /(^|[\\/])node_modules([\\/]|$)/.test(relative(process.cwd(), each));
  return cached(installed, path, () => isInside(path) && (!exists(path) || isInside(realPath(path))));
}

function unwatched(work) {
  const was = isPaused;
  isPaused = true;
  try {
    return work();
  } finally {
    isPaused = was;
  }
}

/** What such a look at the path gives now. */
function look(way, path) {
  try {
    return unwatched(() => LOOKS[way](path));
  } catch (error) {
    return error.code;
  }
}

/** Calls `hear(way, path)` before each look at what is not installed. */
function watchReads(hear) {
  function watch(owner, name, way) {
    const original = owner[name];
    if (!original) return;
    const watched = function (target, ...rest) {
      if (!isPaused && (typeof target === "string" || target instanceof URL)) {
        const path = resolve(target instanceof URL ? fileURLToPath(target) : target);
        if (!isInstalled(path)) unwatched(() => hear(way, path));
      }
      return original.call(this, target, ...rest);
    };
    owner[name] = Object.defineProperties(watched, Object.getOwnPropertyDescriptors(original));
  }
  for (const [way, names] of Object.entries(METHODS)) {
    for (const name of names) {
      watch(fs, name, way);
      watch(fs, `${name}Sync`, way);
      watch(fs.promises, name, way);
    }
  }
  syncBuiltinESMExports();
}

/** Those of the project itself. Node reads an ES module without `fs`. */
function loadedScripts() {
  const session = new (require("node:inspector").Session)();
  const urls = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  session.disconnect();
  const paths = urls.filter((url) => url.startsWith("file:")).map((url) => fileURLToPath(url));
  return paths.filter((path) => !isInstalled(path));
}

module.exports = { loadedScripts, look, unwatched, watchReads };
