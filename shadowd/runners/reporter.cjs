// A reporter for both vitest and jest, which prints what `testing/events.py` reads.
const { relative, sep } = require("node:path");

const MARK = "@@shadowd ";
const emit = (event, fields) => process.stdout.write(`\n${MARK}${JSON.stringify({ event, ...fields })}\n`);
const groupOf = (file) => relative(process.cwd(), file).split(sep).join("/");

function lineIn(stack, file) {
  const name = file.split(/[\\/]/).pop();
  const frame = String(stack ?? "").split("\n").find((line) => /^\s*at /.test(line) && line.includes(`${name}:`));
  return Number(frame?.match(/:(\d+):\d+\)?$/)?.[1] ?? 0);
}

function describe(error, file) {
  const line = error?.stacks?.find((frame) => frame.file === file)?.line ?? lineIn(error?.stack, file);
  return { message: `${error?.name ?? "Error"}: ${error?.message ?? error}`, line };
}

function* testsOf(suite, names, failure) {
  for (const task of suite.tasks ?? []) {
    const path = [...names, task.name];
    if (task.tasks) yield* testsOf(task, path, task.result?.errors?.[0] ?? failure);
    else yield [path, task, failure];
  }
}

module.exports = class Reporter {
  told = new Set();

  // vitest; before version 3 it has only `onPathsCollected` and `onFinished`

  onInit(vitest) {
    for (const { config } of process.env.SHADOWD_SKIP ? vitest.projects : []) {
      config.setupFiles.unshift(`${__dirname}/vitest-setup.mjs`);
    }
  }

  onPathsCollected(paths) {
    if (process.env.SHADOWD_LIST) {
      process.stdout.write(`\n${JSON.stringify(paths)}\n`, () => process.exit(0));
      return new Promise(() => {});
    }
  }

  onTestRunStart(specifications) {
    return this.onPathsCollected(specifications.map((each) => each.moduleId).map(groupOf));
  }

  onTestModuleQueued(module) {
    emit("started", { group: groupOf(module.moduleId) });
  }

  onTestModuleEnd(module) {
    this.tell(module.task);
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    files.forEach((file) => this.tell(file));
    for (const error of errors.filter((each) => !each?.VITEST_TEST_PATH)) console.error(describe(error, "").message);
    for (const error of errors.filter((each) => each?.VITEST_TEST_PATH)) {
      const group = groupOf(error.VITEST_TEST_PATH);
      emit("failed", { group, id: `${group} > (unhandled error)`, ...describe(error, error.VITEST_TEST_PATH) });
    }
    emit("finished");
  }

  tell(file) {
    const unfinished = ["run", "queued", undefined].includes(file.result?.state) && file.mode !== "skip";
    if (this.told.has(file.id) || unfinished) return;
    this.told.add(file.id);
    const group = groupOf(file.filepath);
    const tests = [...testsOf(file, [group], file.result?.errors?.[0])];
    if (!tests.length && file.result?.state === "fail") {
      emit("failed", { group, ...describe(file.result.errors?.[0], file.filepath) });
    }
    for (const [path, { result }, around] of tests) {
      const error = result?.state === "fail" ? (result.errors?.[0] ?? "It failed.") : around;
      const status = error ? "failed" : result?.state === "pass" ? "passed" : "skipped";
      const seconds = (result?.duration ?? 0) / 1000;
      emit(status, { group, id: path.join(" > "), seconds, ...(error && describe(error, file.filepath)) });
    }
    emit("listed", { group });
  }

  // jest

  onTestFileStart(test) {
    emit("started", { group: groupOf(test.path) });
  }

  onTestCaseStart(test, about) {
    if (!about.mode || about.mode === "only") emit("started", { group: groupOf(test.path), id: about.fullName });
  }

  onTestCaseResult(test, result) {
    if (!result) return; // vitest has a hook of this name too
    const [text = ""] = result.failureMessages ?? [];
    const status = ["passed", "failed"].includes(result.status) ? result.status : "skipped";
    const line = lineIn(text, test.path) || result.location?.line;
    const message = text.split(/\n\s*at /)[0];
    emit(status, { group: groupOf(test.path), id: result.fullName, line, message, seconds: (result.duration ?? 0) / 1000 });
    this.told.add(`${test.path}\0${result.fullName}\0${result.status}`);
  }

  onTestFileResult(test, { testResults, testExecError, failureMessage }) {
    const group = groupOf(test.path);
    const untold = (result) => !this.told.has(`${test.path}\0${result.fullName}\0${result.status}`);
    testResults.filter(untold).forEach((result) => this.onTestCaseResult(test, result));
    if (testExecError) {
      const message = (testExecError.message || failureMessage || "").split(/\n\s*at /)[0];
      emit("failed", { group, message, line: lineIn(testExecError.stack, test.path) });
    }
    emit("listed", { group });
  }

  onRunComplete() {
    emit("finished");
  }
};
