"""The formatters that a project configures, its pre-commit hooks, and `--fix`."""

import json
import subprocess
import sys

import pytest

from tests.check.support import shadow_of
from tests.lint.support import node_modules
from tests.support import BIN, Executable, git, refused, repository, require, state, write

RUFF = {"ruff.toml": "[format]\n"}
BLACK = {"pyproject.toml": "[tool.black]\n", ".shadowd.toml": f"python = '{sys.prefix}'"}
PYTHON = "py", "x = ( 1 )\n", "x = 1\n"
JAVASCRIPT = "js", "export const x = ( 1 )\n", "export const x = 1;\n"
# Its config, an extension, an untidy text and a tidy one, and the programs and packages needed.
FORMATTERS = {
    "ruff-format": (RUFF, *PYTHON, (), ()),
    "black": (BLACK, *PYTHON, (), ()),
    "prettier": ({".prettierrc": "{}"}, *JAVASCRIPT, ["node"], ["prettier"]),
    "biome-format": ({"biome.json": "{}"}, *JAVASCRIPT, ["node"], ["@biomejs/biome"]),
    "gofmt": ({"go.mod": "module m\n"}, "go", "package  m\n", "package m\n", ["gofmt"], ()),
    "rustfmt": ({"rustfmt.toml": ""}, "rs", "fn  f() {}\n", "fn f() {}\n", ["rustfmt"], ()),
}


def found(report, source):
    return [f.path for f in report.introduced if f.source == source]


@pytest.mark.tools
@pytest.mark.parametrize("name", FORMATTERS)
def test_a_formatter(able, ws, name):
    config, kind, untidy, tidy, programs, packages = FORMATTERS[name]
    for program in programs:
        require(program)
    old, new, spoilt = (f"{stem}.{kind}" for stem in ("old", "- new $x", "spoilt"))
    write(ws, config | {old: untidy, spoilt: tidy})
    node_modules(ws, **{package: package for package in packages})
    before = state(ws, times=True)
    shadow = shadow_of(able, ws, {}, {old: f"{untidy}\n", new: untidy, spoilt: untidy})
    assert found(shadow.check(), name) == [new, spoilt]
    done = shadow.fix_and_check()
    assert (found(done.report, name), done.result.revision) == ([], shadow.revision)
    assert [shadow.read(path).decode() for path in (old, new, spoilt)] == [
        f"{untidy}\n",
        tidy,
        tidy,
    ]
    assert state(ws, times=True) == before


def test_a_formatter_keeps_to_what_the_project_gives_it(able, ws):
    edits = dict.fromkeys(("src/a.py", "docs/a.py"), PYTHON[1])
    assert found(shadow_of(able, ws, {"ruff.toml": ""}, edits).check(), "ruff-format") == []
    write(ws, {"Makefile": "S = src\nlint:\n\truff format --check $(S)\n", "src/b.py": 'x = "a"\n'})
    assert found(shadow_of(able, ws, {}, edits).check(), "ruff-format") == ["src/a.py"]
    quotes = {"ruff.toml": "format.quote-style = 'single'\n"}
    assert found(shadow_of(able, ws, {}, quotes).check(), "ruff-format") == ["src/b.py"]


def test_a_formatter_that_is_not_installed_is_named(able, ws):
    report = shadow_of(able, ws, {".prettierrc": "{}"}, {"a.js": "1"}).check(allow_unchecked=True)
    assert report.clean and "prettier did not run" in " ".join(report.notices)


def test_fix_is_one_revision_of_a_shadow(able, ws):
    shadow = shadow_of(able, ws, RUFF, {"a.py": "import os\r\nx = ( 1 )\r\n"})
    assert refused(shadow.fix_and_check, if_revision=0).code == "stale_revision"
    said = able.json("check", shadow.id, "--fix", "--allow-unchecked")
    assert (said["clean"], said["revision"]) == (True, shadow.revision + 1)
    assert shadow.read("a.py") == b"x = 1\r\n"
    assert able.run("check", "--fix", cwd=ws).returncode == 2


@pytest.mark.tools
def test_the_hooks_that_are_installed(own, ws, tmp_path):
    def hook(id, entry, language="system"):
        return {"id": id, "name": id, "entry": entry, "language": language}

    manifest = json.dumps([hook("trim", "trim", "script")])
    trim = Executable(b"#!/bin/sh\nsed -i 's/ *$//' \"$@\"\n")
    hooks = repository(tmp_path / "hooks", {".pre-commit-hooks.yaml": manifest, "trim": trim})
    revision = git(hooks, "rev-parse", "HEAD").decode().strip()
    repos = [{"repo": str(hooks), "rev": revision, "hooks": [{"id": "trim", "files": "txt$"}]}]
    own_hooks = [hook("todo", "TODO", "pygrep"), hook("tests", "pytest")]
    repos.append({"repo": "local", "hooks": own_hooks})
    files = {".pre-commit-config.yaml": json.dumps({"repos": repos}), "a.txt": "a\n"}
    repository(ws, files | {".shadowd.toml": f"python = '{sys.prefix}'"})
    own.daemon.stop()
    own.env["PRE_COMMIT_HOME"] = str(tmp_path / "cache")
    own.start()
    shadow = shadow_of(own, ws, {}, {"a.txt": "a \n", "b.txt": "TODO\n"})
    report = shadow.check(allow_unchecked=True)
    assert [(f.path, f.code) for f in report.introduced] == [("b.txt", "todo")]
    assert "not installed: trim" in " ".join(report.notices)
    subprocess.run([BIN / "pre-commit", "install-hooks"], cwd=ws, env=own.env, check=True)
    seen = {"readable": [tmp_path / "cache"]}  # the sandbox has its own /tmp
    report = shadow.check(**seen)
    assert [(f.path, f.code) for f in report.introduced] == [("a.txt", "format"), ("b.txt", "todo")]
    assert found(shadow.fix_and_check(**seen).report, "pre-commit") == ["b.txt"]


@pytest.mark.tools
def test_local_hooks_where_pre_commit_has_never_run(own, ws):
    hook = {"id": "todo", "name": "todo", "entry": "TODO", "language": "pygrep"}
    config = json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    repository(ws, {".pre-commit-config.yaml": config, ".shadowd.toml": f"python = '{sys.prefix}'"})
    own.daemon.stop()
    own.env["PRE_COMMIT_HOME"] = "/no/such/folder"
    own.start()
    report = shadow_of(own, ws, {}, {"b.txt": "TODO\n"}).check(allow_unchecked=True)
    assert [(f.path, f.code) for f in report.introduced] == [("b.txt", "todo")]
