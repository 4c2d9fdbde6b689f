"""A resident tsc and eslint must say what the commands say, whatever they were shown before."""

import json
import random

import pytest

from benchmarks.typescript import cold_eslint, cold_tsc, warm
from tests.lint.support import brief, lint, node_modules, web_modules
from tests.support import change, require, write

pytestmark = pytest.mark.tools

TOOLS = "eslint", "typescript", "typescript-eslint"
GET = 'import { get } from "./lib"\nexport const n: number = get()\n'
MAKE = 'import { Box } from "./lib"\nexport const n: number = new Box()'
ONE = "export function get(): number { return 1 }\n"
LATER = 'import { go } from "./lib"\ngo()\n'
TO_TEXT = "number", "string"
OPTIONS = {"strict": True, "types": [], "lib": ["es2015"], "target": "es2015", "skipLibCheck": True}
OPTIONS |= {"module": "preserve", "resolveJsonModule": True, "moduleDetection": "force"}

# Each is the files of a folder, and a change that breaks `use.ts` without touching it.
CASES = {
    "inferred": (
        {"lib.ts": "export function get() { return 1 }\n", "use.ts": GET},
        {"lib.ts": ("1", '""')},
    ),
    "inferred_from_afar": (
        {
            "far.ts": "export const far = () => 1\n",
            "lib.ts": 'import * as all from "./far"\nexport const get = () => all.far()\n',
            "use.ts": GET,
        },
        {"far.ts": ("1", '""')},
    ),
    "now_async": (
        {"lib.ts": "export function go() {}\n", "use.ts": LATER},
        {"lib.ts": ("function", "async function")},
    ),
    "now_returns": (
        {"lib.ts": "export function go() { if (go.name) {} }\n", "use.ts": LATER},
        {"lib.ts": ("if (go.name) {}", "return Promise.resolve()")},
    ),
    "deprecated": (
        {"lib.ts": "/** Good. */\nexport function go(): void {}\n", "use.ts": LATER},
        {"lib.ts": ("Good", "@deprecated")},
    ),
    "stars_in_a_cycle": (
        {
            "far.ts": 'export * from "./lib"\nexport declare function get(): number\n',
            "lib.ts": 'export * from "./far"\n',
            "use.ts": GET,
        },
        {"far.ts": TO_TEXT},
    ),
    "other_name": (
        {
            "lib.ts": 'const a = () => 1\nconst b = () => ""\nexport { a as get }\n',
            "use.ts": GET,
        },
        {"lib.ts": ("a as", "b as")},
    ),
    "type_only": (
        {"far.ts": ONE, "lib.ts": 'export { get } from "./far"\n', "use.ts": GET},
        {"lib.ts": ("export", "export type")},
    ),
    "private": (
        {"lib.ts": "export class Box { private a: number = 1 }\n", "use.ts": f'{MAKE}["a"]\n'},
        {"lib.ts": ("number = 1", 'string = ""')},
    ),
    "constructor": (
        {"lib.ts": "export class Box { a; constructor() { this.a = 1 } }\n", "use.ts": f"{MAKE}.a"},
        {"lib.ts": ("1", '""')},
    ),
    "narrowed": (
        {
            "lib.ts": 'declare const a: number | string\nif (typeof a !== "number") throw 1\n'
            "const b = a\nexport const get = () => b\n",
            "use.ts": GET,
        },
        {"lib.ts": ("!==", "===")},
    ),
    "added_property": (
        {
            "lib.ts": "export function f(): void {}\nf.a = 1\n",
            "use.ts": 'import { f } from "./lib"\nexport const n: number = f.a\n',
        },
        {"lib.ts": ("= 1", '= ""')},
    ),
    "import_type": (
        {
            "lib.ts": "export type A = number\n",
            "use.ts": 'export const n: import("./lib").A = 1\n',
        },
        {"lib.ts": TO_TEXT},
    ),
    "json": (
        {"a.json": '{"a": 1}', "use.ts": 'import all from "./a.json"\nall.a.toFixed()\n'},
        {"a.json": ("1", '""')},
    ),
    "windows": (
        {"lib.ts": f"\ufeff{ONE}\r\n", "use.ts": "\ufeff" + GET.replace("\n", "\r\n")},
        {"lib.ts": TO_TEXT},
    ),
    "referenced": (
        {
            "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
            "tsconfig.app.json": json.dumps({"compilerOptions": OPTIONS | {"noEmit": True}}),
            "lib.ts": "export function go() {}\n",
            "use.ts": LATER,
        },
        {"lib.ts": ("function", "async function")},
    ),
    "alias": (
        {"target.ts": "export function go() {}\n", "use.ts": LATER.replace("./lib", "@nickname")},
        {"target.ts": ("function", "async function")},
    ),
    "removed": ({"lib.ts": ONE, "use.ts": GET}, {"lib.ts": None}),
    "shadowed": ({"lib/index.ts": ONE, "use.ts": GET}, {"lib.ts": "export const get = () => ''"}),
}
GLOBAL = {
    "global": (
        {"lib.ts": "export {}\ndeclare global { function far(): void }\n", "use.ts": "far()\n"},
        {"lib.ts": ("void", "Promise<void>")},
    )
}
PATHS = {"paths": {"@nickname": ["./src/alias/target.ts"]}}
CONFIG = """import ts from "typescript-eslint"
const rules = {
  "@typescript-eslint/no-floating-promises": "error",
  "@typescript-eslint/no-deprecated": "error",
  "@typescript-eslint/no-unsafe-call": "error",
}
const projectService = { allowDefaultProject: ["*.ts"] }
const typed = (at, parserOptions) => ({ files: [at], languageOptions: { parserOptions }, rules })
export default [
  ts.configs.base,
  typed("src/[a-m]*/**/*.ts", { project: true }),
  typed("src/[n-z]*/**/*.ts", { projectService }),
  typed("*.ts", { projectService }),
]
"""


def residents(home, ws):
    children = home.process().children(recursive=True)
    return {c.pid for c in children if c.name() == "node" and str(ws) in c.cmdline()[-1]}


def test_seeded_changes_agree_with_the_commands(shared, ws, tmp_path):
    require("node")
    cases = CASES | GLOBAL
    files = {f"src/{n}/{path}": text for n in cases for path, text in cases[n][0].items()}
    files["tsconfig.json"] = json.dumps({"compilerOptions": OPTIONS | PATHS, "include": ["src"]})
    files["outside.ts"] = LATER.replace("./lib", "./src/now_async/lib")
    web_modules(write(ws, files | {"eslint.config.mjs": CONFIG}), *TOOLS)
    assert shared.daemon.open(ws).lint(all=True).existing == []
    assert len(processes := residents(shared, ws)) == 2
    names = random.Random(1).sample(sorted(CASES), len(CASES))
    for number, chosen in enumerate((names[::2], names[1::2], [*GLOBAL])):
        shadow = shared.daemon.open(ws)
        for name, path, edit in ((n, *each) for n in chosen for each in cases[n][1].items()):
            path = f"src/{name}/{path}"
            change(shadow, {path: files[path].replace(*edit) if isinstance(edit, tuple) else edit})
        found = warm(shadow.lint().introduced)
        assert {path for path, *_ in found} >= {f"src/{name}/use.ts" for name in chosen}
        if chosen[0] in CASES:
            shadow.export(dir=(copy := tmp_path / str(number)))
            web_modules(copy, *TOOLS)
            assert found == cold_tsc(copy) + cold_eslint(copy, "src", "outside.ts")
    assert residents(shared, ws) == processes


RULE = """import { existsSync, readFileSync } from "node:fs"
import { execFileSync } from "node:child_process"
import word from "./word.mjs"
let kept
const create = (context) => ({
  Identifier(node) {
    if (node.name === (kept ??= %s)) context.report({ node, message: "banned" })
  },
})
export default [{ plugins: { PLUGIN: { rules: { ban: { create } } } }, rules: { "PLUGIN/ban": 2 } }]
"""


@pytest.mark.parametrize(
    ("plugin", "source", "edit"),
    [
        ("own", "word", {"word.mjs": "export default 'b'\n"}),
        ("own", "readFileSync('word.txt', 'utf8')", {"word.txt": "b"}),
        ("own", "String(execFileSync('cat', ['word.txt']))", {"word.txt": "b"}),
        ("import", "existsSync('new') ? 'b' : 'a'", {"new/index.js": "export {}\n"}),
    ],
)
def test_what_a_rule_has_kept_does_not_outlive_its_source(daemon, ws, plugin, source, edit):
    require("node")
    node_modules(ws, eslint="eslint")
    files = {"eslint.config.mjs": RULE.replace("PLUGIN", plugin) % source, "word.txt": "a"}
    files |= {"word.mjs": "export default 'a'\n", "x.js": (text := 'a; import("./new")\n')}
    report = lint(daemon, ws, files, edit | {"x.js": f"{text}b\n"})
    assert f"x.js:2 {plugin}/ban" in brief(report.introduced)
    assert f"x.js:1 {plugin}/ban" in brief(report.fixed)


def test_an_inner_eslintrc_is_no_project_of_its_own(daemon, ws):
    files = dict.fromkeys((".eslintrc.json", "tests/.eslintrc.json", "app/.eslintrc.json"), "{}")
    files |= {"app/package.json": "{}", "tests/a.js": "", "app/a.js": ""}
    report = lint(daemon, ws, files, {"tests/a.js": "a\n", "app/a.js": "a\n"})
    runs = {(run.root, run.outcome) for run in report.linters if run.name == "eslint"}
    assert runs == {("", "missing"), ("app", "missing")}
