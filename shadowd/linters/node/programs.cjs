// TypeScript programs of the files as they are now. Nothing is told of changes: all that is reused is
// first compared with the disk.
const { statSync } = require("node:fs");
const { cached } = require("./memo.cjs");
const { Unable } = require("./serve.cjs");

const PROBES = ["fileExists", "directoryExists", "getDirectories", "realpath", "readFile"];

function stamp(name) {
  const status = statSync(name, { bigint: true, throwIfNoEntry: false });
  return status && `${status.ino} ${status.size} ${status.mtimeNs} ${status.ctimeNs}`;
}

class Programs {
  #ts;
  #registry;
  #sources = new Map();
  #last = new Map();

  constructor(ts) {
    // Before 5.3, a source file holds its program's resolutions and cannot be shared.
    if (!/^(5\.([3-9]|\d\d)|6\.\d+)\./.test(ts.version)) throw new Unable(`TypeScript ${ts.version}`);
    this.#ts = ts;
    this.#registry = ts.createDocumentRegistry();
  }

  parse(configFile, options) {
    const onUnRecoverableConfigFileDiagnostic = () => {
      throw new Unable(`${configFile} cannot be read`);
    };
    const host = { ...this.#ts.sys, onUnRecoverableConfigFileDiagnostic };
    return this.#ts.getParsedCommandLineOfConfigFile(configFile, options, host);
  }

  /** `hooks` are members of the compiler's host. `state` is the same object while nothing changes. */
  build(config, hooks) {
    const ts = this.#ts;
    const { options, fileNames: rootNames, projectReferences } = config;
    const name = `${options.configFilePath} ${hooks.jsDocParsingMode} ${Object.keys(hooks)}`;
    const settings = JSON.stringify([options, rootNames, projectReferences]);
    const host = Object.assign(ts.createCompilerHost(options), hooks);
    const last = this.#last.get(name);
    // An old program's resolutions hold for as long as each look at the disk gives what it gave.
    const holds = ({ method, path, found }) => JSON.stringify(host[method](path)) === found;
    const reused = last?.settings === settings && !projectReferences && [...last.probes.values()].every(holds);
    const probes = reused ? last.probes : new Map();
    for (const method of PROBES) {
      const look = host[method];
      host[method] = (path) => {
        const found = look(path);
        probes.set(`${method} ${path}`, { method, path, found: JSON.stringify(found) });
        return found;
      };
    }
    const kind = this.#registry.getKeyForCompilationSettings(options);
    const seen = new Map();
    host.getSourceFile = (path, how) => cached(seen, path, () => this.#source(kind, path, how));
    const configFileParsingDiagnostics = ts.getConfigFileParsingDiagnostics(config);
    const after = (oldProgram) =>
      ts.createProgram({ rootNames, options, projectReferences, host, configFileParsingDiagnostics, oldProgram });
    // The one that is kept never gets a checker, which is most of the memory.
    const kept = after(reused ? last.kept : undefined);
    const [now, before] = [kept.getSourceFiles(), last?.kept.getSourceFiles()];
    const isSame = reused && now.length === before.length && now.every((file, at) => file === before[at]);
    const state = isSame ? last.state : {};
    this.#last.set(name, { settings, probes, kept, state });
    return { program: projectReferences ? after() : after(kept), state };
  }

  #source(kind, path, how) {
    const format = [how.impliedNodeFormat, how.packageJsonScope?.contents.packageJsonContent.type];
    const key = `${kind} ${format} ${how.jsDocParsingMode} ${path}`;
    const [last, now] = [this.#sources.get(key), stamp(path)];
    if (last && last.stamp === now) return last.file;
    const text = this.#ts.sys.readFile(path);
    if (text === undefined) return void this.#sources.delete(key);
    const file = last?.file.text === text ? last.file : this.#ts.createSourceFile(path, text, how, true);
    this.#sources.set(key, { stamp: now, file });
    return file;
  }
}

module.exports = { Programs };
