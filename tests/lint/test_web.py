"""What a bundler would refuse, found without running one, and packages that use each other."""

import json

import pytest

from tests.check.support import edited, shadow_of
from tests.lint.support import TOOLS, WEB, brief, check, lint, node_modules, web_modules
from tests.support import Link, require, state, write

SITE = {
    "index.html": '<script type="module" src="/src/main.jsx"></script>\n',
    "src/main.jsx": 'import App from "./App"\nimport { two } from "./lib.js"\nApp(two)\n',
    "src/App.jsx": 'import hero from "./hero.png"\nimport css from "./App.module.css"\n'
    "export default () => <img src={hero} className={css.a} />\n",
    "src/lib.js": "export const two = 2\n",
    "src/App.module.css": ".a { color: red }\n",
    "src/hero.png": b"\x89PNG\0",
}


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"src/hero.png": None, "src/new.png": b"\x89PNG\0"}, ["src/App.jsx:1 missing-file"]),
        ({"src/App.module.css": None}, ["src/App.jsx:2 missing-file"]),
        ({"src/main.jsx": None}, ["index.html:1 missing-file"]),
        ({"src/App.jsx": ("export default", "const App =")}, ["src/main.jsx:1 missing-export"]),
        ({"src/lib.js": ("two", "three")}, ["src/main.jsx:2 missing-export"]),
        ({"src/App.jsx": (" />", ">")}, ["src/App.jsx:3 invalid-syntax"]),
        ({"src/new.js": 'import "./nothing.js"\n'}, ["src/new.js:1 missing-file"]),
        ({"src/App.jsx": ("<img", "<hr")}, []),
        ({"src/lib.js": None, "src/main.jsx": 'import "./App"\n'}, []),
        (
            {"postcss.config.js": "export default {}\n", "vitest.config.ts": "export default {}\n"},
            [],
        ),
    ],
)
def test_imports(daemon, ws, edits, expected):
    check(daemon, ws, SITE, edited(SITE, edits), expected)


def config(**options):
    usual = {"strict": True, "module": "nodenext", "declaration": True, "outDir": "dist"}
    usual |= {"types": [], "lib": ["es2015"], "skipLibCheck": True}
    return json.dumps({"compilerOptions": usual | options, "include": ["src"]})


@pytest.mark.tools
@pytest.mark.parametrize("package", ["typescript", "typescript-5"])
def test_a_config_that_the_change_broke_is_an_error(daemon, ws, package):
    require("node")
    node_modules(ws, typescript=package)
    files = {"tsconfig.json": config(rootDir="src"), "src/a.ts": "export const a = 1\n"}
    report = lint(daemon, ws, files, {"tsconfig.json": config(rootDir="src", jsx="react-jxs")})
    assert brief(report.introduced) == ["tsconfig.json:1 config"]


@pytest.mark.tools
@pytest.mark.parametrize(
    ("jsx", "source", "complete", "found"),
    [
        ("react-jsx", "1", True, []),
        ("react-jsx", "nope", True, ["src/a.ts:1 TS2304"]),
        ("still-wrong", "1", False, []),
    ],
)
def test_a_change_that_mends_a_config_is_judged_alone(daemon, ws, jsx, source, complete, found):
    require("node")
    node_modules(ws, typescript="typescript")
    files = {"tsconfig.json": config(jsx="react-jxs"), "src/a.ts": f"export const a = {source}\n"}
    report = lint(daemon, ws, files, {"tsconfig.json": config(jsx=jsx)})
    assert (report.complete, brief(report.introduced)) == (complete, found)


@pytest.mark.tools
def test_typed_rules_see_the_callers(daemon, ws):
    require("node")
    web_modules(ws, "eslint", "typescript", "typescript-eslint")
    files = {
        "tsconfig.json": config(),
        "eslint.config.mjs": 'import ts from "typescript-eslint"\nexport default [ts.configs.base, '
        '{ files: ["src/*.ts"], languageOptions: { parserOptions: { projectService: true } }, '
        'rules: { "@typescript-eslint/no-floating-promises": "error" } }]\n',
        "src/save.ts": "export function save() {}\n",
        "src/index.ts": 'export * from "./save"\n',
        "src/app.ts": 'import { save } from "./index"\nsave()\n',
    }
    edits = {"src/save.ts": "export async function save() {}\n"}
    check(daemon, ws, files, edits, ["src/app.ts:2 @typescript-eslint/no-floating-promises"])


BADGE = "export const badge = (): number => 1\n"
PACKAGES = {
    ".gitignore": "dist\nnode_modules\n",
    "package.json": "{}",
    "ui/package.json": '{"name": "ui", "types": "dist/index.d.ts", "scripts": {"build": "tsc"}}',
    "ui/tsconfig.json": config(),
    "ui/src/index.ts": BADGE,
    "ui/dist/index.d.ts": "export declare const badge: () => number\n",
    "app/package.json": '{"name": "app", "dependencies": {"ui": "*"}}',
    "app/tsconfig.json": config(),
    "app/src/index.ts": 'import { badge } from "ui"\nbadge()\n',
    "node_modules/ui": Link("../ui"),
    "node_modules/.bin/tsc": Link((TOOLS / WEB / "typescript/bin/tsc").resolve()),
}
RENAMED = {"ui/src/index.ts": ("badge", "tag")}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    require("node")
    web_modules(ws := write(tmp_path_factory.mktemp("packages"), PACKAGES), "typescript")
    return ws


@pytest.mark.tools
@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (RENAMED, ["app/src/index.ts:1 TS2305"]),
        (RENAMED | {"app/src/index.ts": 'import { tag } from "ui"\ntag()\n'}, []),
        ({"ui/tsconfig.json": config(outDir="lib")}, ["app/src/index.ts:1 TS2307"]),
        ({"ui/package.json": ('"tsc"', '"exit 3"')}, ["ui/package.json:1 failed"]),
    ],
)
def test_a_package_that_is_used_through_its_build_is_rebuilt(able, packages, edits, expected):
    before = state(packages, times=True)
    report = shadow_of(able, packages, PACKAGES, edits).lint()
    assert (brief(report.introduced), report.complete) == (expected, True), report
    assert state(packages, times=True) == before


@pytest.mark.tools
@pytest.mark.parametrize(
    "edits",
    [
        RENAMED,
        {"ui/tsconfig.json": config(outDir="lib")},
        {"ui/package.json": ("exit 3", "exit 4")},
        {"ui/src/sizes.json": "[1]\n"},
    ],
)
def test_a_change_to_a_package_that_cannot_be_rebuilt_is_unchecked(able, ws, edits):
    require("node")
    files = PACKAGES | {"ui/package.json": PACKAGES["ui/package.json"].replace("tsc", "exit 3")}
    web_modules(write(ws, files), "typescript")
    report = shadow_of(able, ws, files, edits).lint()
    unseen = [file.path for file in report.unchecked if "built files" in file.reason]
    assert (report.complete, unseen) == (False, [*edits]), report
