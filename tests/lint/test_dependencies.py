"""A shadow's own installs are linted, and a manifest is judged without any."""

import json
import venv

import pytest

from tests.check.support import edited
from tests.lint.support import SITE, brief, check, lint, node_modules
from tests.support import change, require, state, write


def package(**needs):
    return json.dumps({"name": "a", "dependencies": needs}, indent=1)


NODE = {
    "package.json": package(clsx="^2.0.0", spare="^1.0.0"),
    "src/a.js": 'import clsx from "clsx/lite"\nclsx()\n',
}
LOCKS = {
    "package-lock.json": json.dumps(
        {"lockfileVersion": 3, "packages": {"": json.loads(NODE["package.json"])}}
    ),
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n"
    "      clsx: {specifier: ^2.0.0, version: 2.0.0}\n"
    "      spare: {specifier: ^1.0.0, version: 1.0.0}\n",
    "yarn.lock": 'clsx@^2.0.0:\n  version "2.0.0"\n\nspare@^1.0.0:\n  version "1.0.0"\n',
}
PYTHON = {
    ".gitignore": ".venv\n",
    "pyproject.toml": '[project]\nname = "a"\ndependencies = [\n"Fancy-Lib>=1",\n]\n',
    "a.py": "import fancy\n\nprint(fancy)\n",
    f".venv/{SITE}/fancy.py": "",
    f".venv/{SITE}/fancy_lib-1.0.dist-info/METADATA": "Name: Fancy-Lib\nVersion: 1.0\n",
    f".venv/{SITE}/fancy_lib-1.0.dist-info/RECORD": "fancy.py,,\n",
}


def test_a_removed_package_that_is_still_imported(daemon, ws):
    check(daemon, ws, NODE, {"package.json": package(clsx="^2.0.0")}, [])
    check(daemon, ws, {}, {"package.json": package()}, ["src/a.js:1 removed-dependency"])


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_file_that_is_out_of_step(daemon, ws, name):
    more = package(clsx="^2.0.0", spare="^1.0.0", dayjs="^1.0.0")
    check(daemon, ws, NODE | {name: LOCKS[name]}, {"package.json": more}, ["package.json:6 lock"])
    check(daemon, ws, {}, edited(NODE, {"package.json": ('"a"', '"a", "private": true')}), [])


def test_a_python_manifest(daemon, ws):
    venv.create(ws / ".venv", symlinks=True)
    edits = edited(PYTHON, {"pyproject.toml": ('"Fancy-Lib>=1",', "")})
    check(daemon, ws, PYTHON, edits, ["a.py:1 removed-dependency"])
    report = lint(daemon, ws, {}, edited(PYTHON, {"pyproject.toml": (">=1", ">=2")}))
    assert (report.complete, report.unchecked[0].path) == (False, "pyproject.toml")


@pytest.mark.parametrize("view", ["overlay", "copy"])
def test_python_is_linted_with_the_shadows_installs(able, ws, view):
    venv.create(ws / ".venv", symlinks=True)
    shadow, before = able.daemon.open(write(ws, PYTHON)), state(ws)
    change(shadow, {"b.py": "import added\n\nprint(added)\n"})
    assert brief(shadow.lint().introduced) == ["b.py:1 import-not-found"]
    script = f"cd .venv/{SITE} && touch added.py && rm fancy.py"
    assert shadow.run(["sh", "-c", script], view=view).exit_code == 0
    assert brief(shadow.lint().introduced) == ["a.py:1 import-not-found"]
    assert able.daemon.open(ws).lint().clean
    assert state(ws) == before


@pytest.mark.tools
def test_typescript_is_linted_with_the_shadows_installs(able, ws):
    require("node")
    files = {".gitignore": "node_modules\n", "tsconfig.json": '{"compilerOptions": {"types": []}}'}
    files |= {
        "a.ts": 'export { one } from "old"\n',
        "node_modules/old/index.d.ts": "export const one: 1",
    }
    node_modules(write(ws, files), typescript="typescript")
    shadow = able.daemon.open(ws)
    change(shadow, {"b.ts": 'export { one } from "added"\n'})
    assert brief(shadow.lint().introduced) == ["b.ts:1 TS2307"]
    assert shadow.run(["mv", "node_modules/old", "node_modules/added"]).exit_code == 0
    assert brief(shadow.lint().introduced) == ["a.ts:1 TS2307"]
