"""Monorepos, a project's own tools, and changes to what is installed."""

import json
import shutil
import venv

import pytest

from tests.lint.languages import LANGUAGES, TYPESCRIPT
from tests.lint.support import SITE, brief, lint, node_modules
from tests.support import BIN, Link, require, write

pytestmark = pytest.mark.tools

MANAGERS = ("NVM_DIR", "FNM_DIR", "VOLTA_HOME", "ASDF_DATA_DIR", "MISE_DATA_DIR")
OPTIONS = {"types": [], "lib": ["es5"], "module": "preserve"}


@pytest.fixture(autouse=True)
def sandbox():
    require("bwrap")


def test_each_python_package_has_its_own_environment(daemon, ws):
    for package in ("core", "app"):
        venv.create(ws / package / ".venv")
        write(
            ws / package,
            {"pyproject.toml": "", f".venv/{SITE}/only_{package}.py": "def f(a): ...\n"},
        )
    files = {f"app/.venv/{SITE}/core.pth": f"{ws}/core/src", "core/src/core.py": "x = 1\n"}
    files |= {"app/main.py": "from core import x\n\nprint(x)\n"}
    call = "import only_app\n\nonly_app.f()\n"
    report = lint(
        daemon, ws, files, {"core/src/core.py": "y = 1\n", "app/b.py": call, "core/b.py": call}
    )
    assert brief(report.introduced) == [
        "app/b.py:3 missing-argument",
        "app/main.py:1 missing-module-member",
        "core/b.py:1 import-not-found",
    ]
    assert (report.complete, report.notices) == (True, [])
    renamed = daemon.open(ws).rename_symbol("core/src/core.py", 1, 1, "z")
    assert [file.path for file in renamed.files] == ["app/main.py", "core/src/core.py"]
    checks = [check.detail for check in daemon.doctor(ws)]
    assert f"{ws}/app/.venv/bin/python, for app" in checks


def packages(entry, **config):
    files = {"node_modules/lib": Link("../lib"), "lib/src/index.ts": "export const x = 1\n"}
    files["lib/package.json"] = json.dumps({"name": "lib", "types": entry})
    built = {"composite": True, "outDir": "dist", "rootDir": "src"}
    files["lib/tsconfig.json"] = json.dumps(
        {"compilerOptions": OPTIONS | built, "include": ["src"]}
    )
    files["app/package.json"] = json.dumps({"dependencies": {"lib": "*"}})
    files["app/tsconfig.json"] = json.dumps(
        {"compilerOptions": OPTIONS | {"noEmit": True}, **config}
    )
    return files | {
        "app/main.ts": 'import { x } from "lib"\nx\n',
        ".gitignore": "dist\n*.tsbuildinfo",
    }


@pytest.mark.parametrize("version", ["typescript", "typescript-5"])
@pytest.mark.parametrize("referenced", [False, True])
def test_a_typescript_package_is_checked_in_those_that_use_it(daemon, ws, version, referenced):
    node_modules(ws, typescript=version)
    files = (
        packages("dist/index.d.ts", references=[{"path": "../lib"}])
        if referenced
        else packages("src/index.ts")
    )
    report = lint(daemon, ws, files, {"lib/src/index.ts": "export const y = 1\n"})
    assert (brief(report.introduced), report.complete) == (["app/main.ts:1 TS2305"], True)
    assert not (ws / "lib/dist").exists()
    node_modules(ws, typescript_language_server="typescript-language-server")
    renamed = daemon.open(ws).rename_symbol("lib/src/index.ts", 1, 14, "z")
    assert [file.path for file in renamed.files] == ["app/main.ts", "lib/src/index.ts"]


def test_a_package_that_is_used_through_its_build_is_not_called_clean(daemon, ws):
    node_modules(ws, typescript="typescript")
    aliased = {"compilerOptions": OPTIONS | {"paths": {"@/*": ["./*"]}}}
    files = packages("dist/index.d.ts", **aliased) | {"lib/dist/index.d.ts": "export const x = 1\n"}
    report = lint(daemon, ws, files, {"lib/src/index.ts": "export const y = 1\n"})
    assert (report.complete, "project reference" in report.unchecked[0].reason) == (False, True)


def test_installing_a_dependency_refreshes_the_bases_findings(daemon, ws):
    files = TYPESCRIPT["files"] | {"use.ts": 'import { f } from "dep"\nf()\n'}
    edit = {"lib.ts": files["lib.ts"] + "\n"}
    report = lint(daemon, ws, files, edit)
    assert (report.complete, report.linters[2].outcome) == (False, "missing") or shutil.which("tsc")
    node_modules(ws, typescript="typescript")
    assert "use.ts:1 TS2307" in brief(lint(daemon, ws, {}, edit, all=True).existing)
    report = lint(
        daemon, ws, {"node_modules/dep/index.d.ts": "export function f(a: 1): void"}, edit, all=True
    )
    assert (report.clean, brief(report.existing)) == (True, ["old.ts:1 TS2304", "use.ts:2 TS2554"])


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("typescript 7", {"tsconfig.json": '{"compilerOptions": {"nonsense": 1}}'}),
        ("typescript 7", {"tsconfig.json": '{"compilerOptions": {"types": ["absent"]}}'}),
        ("eslint", {"eslint.config.mjs": "export default ["}),
        ("gopls", {"go.mod": "nonsense"}),
        ("cargo", {"Cargo.toml": "nonsense"}),
        ("mypy", {"mypy.ini": "[mypy]\nnonsense = 1\n"}),
    ],
)
def test_a_broken_config_is_not_clean(daemon, ws, name, edit):
    language = LANGUAGES[name]
    language.set_up(ws)
    report = lint(daemon, ws, language.files, edit, allow_unchecked=True)
    assert [run.outcome for run in report.linters if run.name == language.name] == ["bad_config"]


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("typescript 7", ".hidden/a.ts", ""),
        ("cargo", "src/orphan.rs", ""),
        ("gopls", "lib/other.go", "//go:build never\n\npackage lib\n"),
    ],
)
def test_a_file_that_its_project_leaves_out_is_unchecked(daemon, ws, name, path, text):
    LANGUAGES[name].set_up(ws)
    report = lint(daemon, ws, LANGUAGES[name].files, {path: text})
    assert ([file.path for file in report.unchecked], report.complete) == ([path], False)


@pytest.mark.parametrize(
    ("name", "old", "edit"),
    [
        (
            "cargo",
            {"src/old.rs": "pub const A: u8 = b;", "src/main.rs": "fn main() { m::app::a(); }"},
            {"src/app.rs": ""},
        ),
        ("cargo", {"src/old.rs": "pub fn f() { let = ;"}, {"src/sum.rs": ""}),
        ("typescript 5", {"old.ts": "export let o: = 1"}, {"lib.ts": "export {}"}),
    ],
)
def test_an_old_error_that_stops_the_compiler_is_not_a_clean_result(daemon, ws, name, old, edit):
    LANGUAGES[name].set_up(ws)
    assert not lint(daemon, ws, LANGUAGES[name].files | old, edit).complete


@pytest.mark.parametrize(
    ("name", "source", "text", "data"),
    [
        ("cargo", "src/old.rs", 'pub const A: &str = include_str!("t.txt");', b"\xff"),
        (
            "gopls",
            "src/e.go",
            'package e\n\nimport _ "embed"\n\n//go:embed t.txt\nvar T string\n',
            None,
        ),
    ],
)
def test_a_data_file_that_source_takes_in(daemon, ws, name, source, text, data):
    LANGUAGES[name].set_up(ws)
    files = LANGUAGES[name].files | {source: text, "src/t.txt": "1"}
    (found,) = lint(daemon, ws, files, {"src/t.txt": data}).introduced
    assert (found.severity, "t.txt" in found.message) == ("error", True)


def test_what_another_shadow_compiled_does_not_count_as_checked(daemon, ws):
    (rust := LANGUAGES["cargo"]).set_up(ws)
    newer = {"Cargo.toml": rust.files["Cargo.toml"].replace("0.1.0", "0.2.0"), "src/new.rs": ""}
    assert lint(daemon, ws, rust.files, newer | rust.extra).complete
    assert not lint(daemon, ws, {}, {"src/new.rs": "fn broken( {"}).complete


def test_a_config_of_any_name_is_a_suppression(daemon, ws):
    node_modules(ws, typescript="typescript")
    files = {"tsconfig.json": '{"extends": "./base.json"}', "base.json": '{"compilerOptions": {}}'}
    loose = {"base.json": '{"compilerOptions": {"strict": false}}'}
    assert lint(daemon, ws, files | {"a.ts": ""}, loose).suppressions[0].path == "base.json"


def test_the_projects_own_ruff_is_used_in_a_sandbox_and_not_without(daemon, unable, ws):
    venv.create(ws / ".venv")
    shutil.copy(BIN / "ruff", ws / ".venv/bin")
    files = {f".venv/{SITE}/ruff-0.9.9.dist-info/METADATA": "", ".gitignore": ".venv\n"}
    own, other = (
        lint(each, ws, files, {"a.py": "import os\n"}) for each in (daemon, unable.daemon)
    )
    assert brief(own.introduced) == brief(other.introduced) == ["a.py:1 F401"]
    assert own.linters[0].version == "0.9.9" != other.linters[0].version
    assert "shadowctl trust" in other.notices[0]


def test_doctor_says_what_to_install(daemon, ws):
    checks = daemon.doctor(write(ws, {"a.c": "", "web/tsconfig.json": "{}", "web/a.ts": ""}))
    hints = {check.detail: check.hint for check in checks}
    assert "compile_commands.json" in hints[".c: 1 file"]
    assert shutil.which("tsc") or "npm install" in hints["tsc in web: not installed"]


def typescript(ws, version, files, config=None, **options):
    node_modules(ws, typescript=version)
    config = {"compilerOptions": OPTIONS | options, **(config or {})}
    return files | {"tsconfig.json": json.dumps(config)}


def test_a_project_that_emits_only_declarations(daemon, ws):
    options = {"declaration": True, "emitDeclarationOnly": True}
    files = typescript(ws, "typescript-5.4", {"a.ts": "export const a = 1\n"}, **options)
    report = lint(daemon, ws, files, {"a.ts": "export const a: string = 1\n"})
    assert (brief(report.introduced), report.complete) == (["a.ts:1 TS2322"], True)


@pytest.mark.parametrize("version", ["typescript", "typescript-5"])
def test_a_syntax_error_in_imported_json_is_a_finding(daemon, ws, version):
    files = {"a.ts": 'import d from "./d.json"\nexport const a = d.a\n', "d.json": '{"a": 1}'}
    report = lint(daemon, ws, typescript(ws, version, files), {"d.json": '{"a": 1\n"b": 2}'})
    assert (brief(report.introduced), report.complete) == (["d.json:2 TS1005"], True)


@pytest.mark.parametrize("version", ["typescript", "typescript-5"])
def test_a_user_that_the_config_leaves_out_is_named(daemon, ws, version):
    files = {"src/money.ts": "export const total = 1\n"}
    files["test/a.ts"] = 'import { total } from "../src/money"\n'
    files = typescript(ws, version, files, {"include": ["src"]})
    (unchecked,) = lint(daemon, ws, files, {"src/money.ts": "export const sum = 1\n"}).unchecked
    assert "test/a.ts mentions `total`" in unchecked.reason
    assert lint(daemon, ws, {}, {"src/money.ts": "export const total = 2\n"}).clean


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test/a.ts", 'import { total } from "../src"\n'),
        ("src/a.js", 'import { total } from "./money.js"\n'),
        ("src/a.ts", '// @ts-nocheck\nimport { total } from "./money"\n'),
        ("src/a.vue", '<script>\nimport { total } from "./money"\n</script>\n'),
    ],
)
def test_an_import_that_tsc_passes_over_is_not_called_clean(daemon, ws, path, text):
    files = {
        "src/money.ts": "export const total = 1\n",
        "src/index.ts": 'export * from "./money"\n',
    }
    files = typescript(
        ws, "typescript", files | {path: text}, {"include": ["src"]}, allowJs=True, noEmit=True
    )
    report = lint(daemon, ws, files, {"src/money.ts": "const total = 1\nexport const b = total\n"})
    assert f"{path} mentions `total`" in report.unchecked[0].reason


def test_a_user_behind_a_build_constraint_is_named(daemon, ws):
    require("go")
    files = {"go.mod": "module m\n", "a.go": "package m\n\nfunc Total() {}\n"}
    files["a_plan9.go"] = "package m\n\nvar _ = Total\n"
    report = lint(daemon, ws, files, {"a.go": "package m\n\nfunc Sum() {}\n"})
    assert not report.complete and "a_plan9.go mentions `Total`" in report.unchecked[0].reason


def test_node_modules_that_are_borrowed_from_another_checkout(daemon, ws, tmp_path):
    files = packages("src/index.ts")
    node_modules(main := write(tmp_path / "main", files), typescript="typescript-5")
    del files["node_modules/lib"]
    files |= {"node_modules": Link(main / "node_modules"), ".gitignore": "node_modules"}
    report = lint(daemon, ws, files, {"lib/src/index.ts": "export const y = 1\n"})
    assert not report.complete and f"its package from {main}/lib" in report.unchecked[0].reason


def test_mending_what_eslints_list_suppresses_is_clean(daemon, ws):
    node_modules(ws, eslint="eslint")
    files = {"eslint.config.mjs": 'export default [{rules: {"no-var": "error"}}]'}
    files["eslint-suppressions.json"] = '{"a.js": {"no-var": {"count": 2}}}'
    report = lint(daemon, ws, files | {"a.js": "var a;\nvar b;\n"}, {"a.js": "let a;\nvar b;\n"})
    assert (report.clean, brief(report.introduced, notes=True)) == (True, ["a.js:1 unpruned"])
    assert not lint(daemon, ws, {}, {"a.js": "var a;\nvar b;\nvar c;\n"}).clean


@pytest.mark.parametrize(
    "folder",
    [".nvm/versions/node/v20.1.0/bin", ".local/share/fnm/aliases/default/bin", ".volta/bin", ""],
)
def test_a_daemon_without_node_on_its_path(home, ws, tmp_path, folder):
    require("node")
    programs = {f"bin/{name}": Link(shutil.which(name)) for name in ("git", "bwrap", "sh")}
    programs[f"{folder or 'elsewhere'}/node"] = Link(shutil.which("node"))
    programs |= {".nvm/alias/default": "lts/*", ".nvm/alias/lts/*": "v20.1.0"}
    user = write(tmp_path / "user", programs | {".nvm/versions/node/v21.0.0/bin/other": ""})
    home.run(
        "start", env={"HOME": str(user), "PATH": str(user / "bin"), **dict.fromkeys(MANAGERS, "")}
    )
    files = typescript(ws, "typescript-5", {"a.ts": ""})
    report = lint(home.daemon, ws, files, {"a.ts": "let a = 1\n"})
    (check,) = (c for c in home.daemon.doctor(ws) if c.detail.startswith("tsc"))
    assert (report.clean, check.ok, "Node.js" in check.hint) == (
        bool(folder),
        bool(folder),
        not folder,
    )
