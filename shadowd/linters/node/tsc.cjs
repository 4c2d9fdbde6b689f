// `tsc -p CONFIG --noEmit`, which checks a file again only if what it depends on has changed.
const { realpathSync } = require("node:fs");
const { join } = require("node:path");
const { keysOf } = require("./keys.cjs");
const { Memo } = require("./memo.cjs");
const { Programs } = require("./programs.cjs");
const { Unable, serve } = require("./serve.cjs");

const ts = require(join(realpathSync(process.argv[2]), "../../lib/typescript.js"));
const programs = new Programs(ts);
const memo = new Memo();

/** The program, with answers from the memo where they hold. */
function remembering(program) {
  const options = program.getCompilerOptions();
  const keys = keysOf(ts, program);
  const recall = (method, file) => {
    if (ts.skipTypeChecking(file, options, program)) return program[method](file);
    const subject = `${method} ${options.configFilePath} ${file.fileName}`;
    // An error's words can come from anywhere, as when it suggests a name.
    const keyNow = ({ found }) => (found.length ? keys.deep(file) : keys.narrow(file));
    let entry = memo.find(subject, keyNow);
    if (!entry) {
      const found = program[method](file).map((each) => ({ ...each, relatedInformation: undefined }));
      entry = memo.keep(subject, { found, key: keyNow({ found }) });
    }
    return entry.found;
  };
  const semantic = (file) => [
    ...recall("getBindAndCheckDiagnostics", file).filter(({ skippedOn }) => !options[skippedOn]),
    ...program.getProgramDiagnostics(file),
  ];
  const files = program.getSourceFiles();
  return {
    ...program,
    getSemanticDiagnostics: () => files.flatMap(semantic),
    getDeclarationDiagnostics: () => files.flatMap((file) => recall("getDeclarationDiagnostics", file)),
    emit: () => ({ emitSkipped: true, diagnostics: [] }),
  };
}

function compile(program) {
  let out = "";
  const system = { ...ts.sys, write: (text) => (out += text) };
  const report = ts.createDiagnosticReporter(system, false);
  const { diagnostics } = ts.emitFilesAndReportErrors(remembering(program), report, (line) =>
    system.write(`${line}\n`),
  );
  return { status: diagnostics.length ? 2 : 0, out, err: "" };
}

serve(({ words }) => {
  const { options } = ts.parseCommandLine(words);
  const config = programs.parse(ts.getNormalizedAbsolutePath(options.project, process.cwd()), options);
  if (config.options.outFile) throw new Unable("outFile");
  const { program, state } = programs.build(config, { jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors });
  const isConfigSound = !program.getConfigFileParsingDiagnostics().length;
  return isConfigSound ? (state.said ??= compile(program)) : compile(program);
});
