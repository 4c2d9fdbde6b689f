// Gives typescript-eslint 8 programs that are never stale, in place of the ones that it would keep.
const { existsSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join, relative } = require("node:path");
const { keysOf } = require("./keys.cjs");
const { cached } = require("./memo.cjs");
const { Programs } = require("./programs.cjs");
const { Unable } = require("./serve.cjs");

const PARSER = /[\\/]@typescript-eslint[\\/]typescript-estree[\\/]dist[\\/]parser\.js$/;
const OPTIONS = { noEmit: true, noUnusedLocals: true, noUnusedParameters: true }; // as it sets them

/** One installation of its parser. */
class Parser {
  #load;
  #programs;
  #now = new Map();

  constructor(load) {
    this.#load = load;
    this.ts = load("typescript");
  }

  /** The files may have changed. */
  forget() {
    this.#now.clear();
    const parser = this.#load("./parser.js");
    parser.clearProgramCache();
    parser.clearDefaultProjectMatchedFiles();
    this.#load("./parseSettings/createParseSettings.js").clearTSServerProjectService();
  }

  #config(path) {
    this.#programs ??= new Programs(this.ts);
    const config = cached(this.#now, `config ${path}`, () => this.#programs.parse(path, OPTIONS));
    if (config.errors.length) throw new Unable(`${path} has errors`);
    return config;
  }

  #program(path, { references }) {
    const config = this.#config(path);
    const hooks = references && config.projectReferences && { useSourceOfProjectReferenceRedirect: () => true };
    const chosen = hooks ? config : { ...config, projectReferences: undefined };
    return cached(this.#now, `${!hooks} ${path}`, () => this.#programs.build(chosen, { ...hooks }).program);
  }

  /** The program that the project service gives a file, where there is no doubt. */
  *#served(file, root) {
    let nearest;
    for (let folder = dirname(file); !nearest && !relative(root, folder).startsWith(".."); folder = dirname(folder)) {
      nearest = ["tsconfig.json", "jsconfig.json"].map((name) => join(folder, name)).find(existsSync);
      if (folder === dirname(folder)) break;
    }
    const configs = new Set(nearest && [this.ts.normalizePath(nearest)]);
    for (const path of configs) {
      for (const each of this.#config(path).projectReferences ?? [])
        configs.add(this.ts.resolveProjectReferencePath(each));
    }
    const lists = (path) => this.#config(path).fileNames.includes(this.ts.normalizePath(file));
    const owners = [...configs].filter((path) => configs.size === 1 || lists(path));
    if (owners.length === 1) yield this.#program(owners[0], { references: true });
  }

  *#listed(paths) {
    for (const path of paths) yield this.#program(path, { references: false });
  }

  /** Makes it use our programs. Gives a function for the file's keys, as they are when it is called. */
  redirect(settings) {
    const { filePath: file, projectService: service, tsconfigRootDir: root } = settings;
    const isOther = (settings.backend ?? "classic") !== "classic" || settings.extraFileExtensions.length;
    if (isOther || settings.programs || settings.jsDocParsingMode || !(service || settings.singleRun)) {
      throw new Unable("the options of typescript-eslint");
    }
    const paths = [...settings.projects.values()];
    const isServed = Boolean(service); // the memo must not hold on to the service
    const programs = () => (isServed ? this.#served(file, root) : this.#listed(paths));
    const owner = () => {
      for (const program of programs()) if (program.getSourceFile(file)) return program;
    };
    const matches = (glob) => this.#load("minimatch").minimatch(relative(root, file), glob, { dot: true });
    // The service itself answers for the rest, and lasts for one run.
    if (service && (service.allowDefaultProject?.some(matches) || !owner())) return () => undefined;
    Object.assign(settings, { programs: { [Symbol.iterator]: programs }, projectService: undefined, singleRun: false });
    return (kind) => {
      const program = owner();
      return program && cached(this.#now, program, () => keysOf(this.ts, program))[kind](program.getSourceFile(file));
    };
  }
}

/** `around` wraps each parse, and gives its result. `typed` hears of each file that is given types. */
function hookParsers({ around, typed }) {
  const parsers = [];
  const load = Module.prototype.load;
  Module.prototype.load = function (path) {
    load.call(this, path);
    if (!PARSER.test(path) || !this.require("../package.json").version.startsWith("8.")) return;
    const parser = new Parser((name) => this.require(name));
    parsers.push(parser);
    const settings = this.require("./parseSettings/createParseSettings.js");
    const [{ createParseSettings }, { parseAndGenerateServices }] = [settings, this.exports];
    settings.createParseSettings = (...given) => {
      const made = createParseSettings(...given);
      if (made.projects.size || made.projectService || made.programs) typed(made.filePath, () => parser.redirect(made));
      return made;
    };
    this.exports.parseAndGenerateServices = (...given) => around(() => parseAndGenerateServices(...given));
  };
  return parsers;
}

module.exports = { hookParsers };
