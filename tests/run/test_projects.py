"""Real projects, with their real tools."""

import json
import os
import re
import subprocess
import sys
import tarfile

import pytest

from tests.support import repository, require, state, write

pytestmark = pytest.mark.tools

PROJECT = "itsdangerous==2.2.0"


def outside(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A source distribution from PyPI, with a src layout, installed editable in its `.venv`."""
    folder, pip = tmp_path_factory.mktemp("sdist"), (sys.executable, "-m", "pip")
    try:
        outside(
            *pip, "download", "--no-deps", "--no-binary", PROJECT.split("=")[0], PROJECT, cwd=folder
        )
    except subprocess.CalledProcessError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PyPI cannot be reached")
    with tarfile.open(next(folder.iterdir())) as archive:
        archive.extractall(folder, filter="data")
    root = repository(next(folder.glob("*/")), {".gitignore": ".venv/\n__pycache__/\n"})
    outside(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=root)
    outside(
        *pip, "--python", ".venv/bin/python", "install", "-e", ".", "pytest", "freezegun", cwd=root
    )
    return root, outside(".venv/bin/pytest", "-q", cwd=root)


def test_an_editable_install_tests_the_shadow(place, installed):
    """ffroliva/gflow-cli#760."""
    root, expected = installed
    before, shadow = state(root), place.open(root)
    assert re.findall(r"\d+ passed", shadow.sh(["pytest", "-q"])) == re.findall(
        r"\d+ passed", expected
    )
    path = "src/itsdangerous/encoding.py"
    shadow.write(path, shadow.read(path).replace(b'.rstrip(b"=")', b'+ b"!"'))
    done = shadow.run(["pytest", "-qx"])
    assert (done.exit_code, done.revision, state(root)) == (1, 1, before)


@pytest.mark.parametrize("filler", [0, 2001], ids=["small", "large"])
def test_an_npm_workspace(place, ws, filler):
    require("npm")
    top = {"workspaces": ["packages/*"], "scripts": {"test": "node packages/app/main.js"}}
    files = {"package.json": json.dumps(top), ".gitignore": "node_modules/\n"}
    files |= {f"packages/{n}/package.json": json.dumps({"name": f"@x/{n}"}) for n in ("app", "lib")}
    files |= {"packages/app/main.js": "console.log(require('@x/lib'))"}
    repository(ws, files | {"packages/lib/index.js": "module.exports = 'real'"})
    outside("npm", "install", "--offline", "--no-audit", cwd=ws)
    before = state(write(ws, {f"node_modules/filler/{n}": "" for n in range(filler)}))
    shadow = place.open(ws)
    shadow.write("packages/lib/index.js", "module.exports = 'shadow'")
    assert (shadow.sh(["npm", "test", "--silent"]), state(ws)) == ("shadow\n", before)


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


def test_cargo_builds_only_what_changed_and_never_takes_the_users_binary(place, ws):
    require("cargo")
    main = 'fn main() {{ print!("{}{{}}", dep::X) }}'.format
    files = {"Cargo.toml": crate("app", '[dependencies]\ndep = { path = "dep" }\n[workspace]\n')}
    files |= {"dep/Cargo.toml": crate("dep"), "dep/src/lib.rs": "pub const X: u8 = 1;"}
    repository(ws, files | {"src/main.rs": main("base"), ".gitignore": "target/\n"})
    outside("cargo", "build", cwd=ws)
    shadow = place.open(ws)

    def build(*options):
        done = shadow.run(["cargo", "run", *options])
        return done.stdout.decode(), re.findall(r"Compiling (\w+)", done.stderr.decode())

    shadow.write("src/main.rs", main("agent"))
    shadow.sh("true")
    write(ws, {"src/main.rs": main("user")})
    outside("cargo", "build", cwd=ws)
    said, built = build()
    assert said == "agent1"
    assert built == ["app"] or "view" not in place.options  # cargo goes by the path
    assert build() == ("agent1", [])
    shadow.rewind(0)
    assert build() == ("base1", ["app"])


def test_replacing_an_installed_file_leaves_the_real_one(place, installed):
    root, _ = installed
    before, shadow = state(root / ".venv"), place.open(root)
    shadow.run("cd .venv/lib/*/site-packages/iniconfig && rm __init__.py && touch __init__.py")
    assert state(root / ".venv") == before
