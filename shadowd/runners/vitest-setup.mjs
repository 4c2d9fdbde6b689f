// Names each test before it starts. vitest's own messages are lost when a worker hangs or dies.
import { readFileSync, writeSync } from "node:fs";
import { relative, sep } from "node:path";
import { afterEach, beforeEach } from "vitest";

const { SHADOWD_SKIP, PWD } = process.env;
const skipped = new Set(JSON.parse(readFileSync(SHADOWD_SKIP, "utf8")));
const nameOf = (task) => (task.filepath ? relative(PWD, task.filepath).split(sep).join("/") : task.name);
const idOf = (task) => (task.filepath ? nameOf(task) : `${idOf(task.suite ?? task.file)} > ${nameOf(task)}`);

function emit(event, task) {
  writeSync(1, `\n@@shadowd ${JSON.stringify({ event, group: nameOf(task.file), id: idOf(task) })}\n`);
}

beforeEach((context) => (skipped.has(idOf(context.task)) ? context.skip() : emit("started", context.task)));
afterEach((context) => emit("idle", context.task));
