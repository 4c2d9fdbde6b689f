"""Package managers, databases and dev servers in a sandbox, with servers that the tests start."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.lint.support import TOOLS, node_modules
from tests.run.support import free_port, page, serving, until
from tests.support import as_ordinary_user, git, repository, require, started, state, write

pytestmark = pytest.mark.tools

BACKEND = """
import zipfile
def build_editable(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/app-1-py3-none-any.whl", "w") as made:
        about = "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n"
        made.writestr("app-1.dist-info/METADATA", about)
        made.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        made.writestr("app-1.dist-info/RECORD", "")
    return "app-1-py3-none-any.whl"
"""


@pytest.fixture
def user(tmp_path):
    """The variables of a user who has no settings."""
    require("npm")
    (tmp_path / "user").mkdir()
    homes = {"HOME": f"{tmp_path}/user", "XDG_CACHE_HOME": f"{tmp_path}/user/.cache"}
    return homes | {"PATH": f"{os.environ['PATH']}:{TOOLS}/.bin"}


def outside(script, cwd, env):
    subprocess.run(script, shell=True, cwd=cwd, env=env, check=True)


@pytest.fixture
def registry(tmp_path, user):
    """Has the package `dep` for npm and pip, and a repository."""
    site = tmp_path / "site"
    (site / "simple/dep").mkdir(parents=True)
    about = {"name": "dep", "version": "1.0.0"}
    write(tmp_path, {"package/package.json": json.dumps(about), "package/index.js": ""})
    shutil.make_archive(site / "dep", "gztar", tmp_path, "package")
    with zipfile.ZipFile(site / "simple/dep/dep-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dep.py", BACKEND)
        wheel.writestr("dep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1\n")
        wheel.writestr("dep-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("dep-1.dist-info/RECORD", "")
    git(tmp_path, "clone", "--bare", repository(tmp_path / "source", {"a": "1"}), site / "r.git")
    git(site / "r.git", "update-server-info")
    with serving(site) as port:
        url = f"http://localhost:{port}"
        digest = hashlib.sha1((site / "dep.tar.gz").read_bytes()).hexdigest()
        versions = {"1.0.0": about | {"dist": {"tarball": f"{url}/dep.tar.gz", "shasum": digest}}}
        listing = {"name": "dep", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        write(site, {"dep": json.dumps(listing)})
        user |= dict.fromkeys(("npm_config_registry", "YARN_REGISTRY"), url)
        user |= dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), f"{url}/simple")
        user |= {"URL": url, "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1"}
        user |= {"npm_config_audit": "false", "npm_config_update_notifier": "false"}
        yield f"localhost:{port}"


@pytest.mark.parametrize(
    ("script", "made"),
    [
        (f"{sys.executable} -m pip install --retries 0 --target got dep", "got/dep.py"),
        ("npm install dep", "node_modules/dep/index.js"),
        ("pnpm add dep", "node_modules/dep/index.js"),
        ("git clone $URL/r.git got", "got/a"),
    ],
    ids=["pip", "npm", "pnpm", "git"],
)
def test_an_allowed_host_is_reached(backend, ws, user, registry, script, made):
    shadow = backend.open(write(ws, {"package.json": "{}", ".gitignore": "got\nnode_modules\n"}))
    done = shadow.run(script, env=user, allow_hosts=["localhost:1"])
    assert done.exit_code and f"--allow-host {registry} allows it" in done.warnings[0]
    shadow.sh(f"{script} && test -f {made}", env=user, allow_hosts=[registry])


def test_npm_names_its_registry_where_there_is_no_network(backend, ws, user):
    env = user | {"npm_config_registry": "https://registry.test"}
    done = backend.open(write(ws, {"package.json": "{}"})).run("npm install dep", env=env)
    assert "--allow-host registry.test allows it" in done.warnings[0]


@pytest.mark.parametrize("install", ["npm ci", "pnpm install", "yarn install"])
def test_a_reinstall_needs_no_network_and_leaves_the_users_cache(
    able, ws, tmp_path, user, registry, install
):
    write(ws, {"package.json": '{"dependencies": {"dep": "1.0.0"}}', ".gitignore": "node_modules"})
    outside(f"{install.split()[0]} install", ws, user)
    before, script = state(tmp_path / "user"), f"rm -r node_modules && {install}"
    done = able.daemon.open(ws).run(f"{script} && test -f node_modules/dep/index.js", env=user)
    assert done.passed, (done.stdout, done.stderr)
    assert state(tmp_path / "user") == before


def test_uv_runs_a_project_that_it_has_to_build(sandboxed, ws, tmp_path, user, registry):
    require("uv")
    project = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\n"
    project += "[build-system]\nrequires = ['dep']\nbuild-backend = 'dep'\n"
    version = "import importlib.metadata as m; print(m.version('app'))"
    write(ws, {"pyproject.toml": project, "a.py": version})
    env = user | {"UV_PYTHON": os.path.realpath(sys.executable)}
    outside("uv sync", ws, env)
    shadow, before = sandboxed.open(ws), state(tmp_path / "user")
    shadow.write("pyproject.toml", project + "# changed\n")
    assert shadow.sh("uv run a.py", env=env) == "1\n"
    assert state(tmp_path / "user") == before


def test_ccache_hits_what_the_user_has_built(able, ws, tmp_path, user):
    require("ccache")
    outside("ccache cc -c m.c && rm m.o", write(ws, {"m.c": "int m;\n"}), user)
    shadow, before = able.daemon.open(ws), state(tmp_path / "user")
    done = shadow.run("ccache cc -c m.c && ccache --print-stats", env=user)
    assert b"direct_cache_hit\t1" in done.stdout and state(tmp_path / "user") == before


def test_cargo_unpacks_a_crate_that_the_user_has_downloaded(able, ws, tmp_path, user):
    require("cargo")
    manifest = "[package]\nname = '{}'\nversion = '1.0.0'\n"
    dep = repository(tmp_path / "dep", {"Cargo.toml": manifest.format("dep"), "src/lib.rs": ""})
    wanted = f"[dependencies]\ndep.git = '{dep.as_uri()}'\n"
    write(ws, {"Cargo.toml": manifest.format("app") + wanted, "src/lib.rs": ""})
    env = user | {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))}
    outside("cargo fetch && rm -rf ~/.cargo/git/checkouts", ws, env)
    before = state(tmp_path / "user")
    done = able.daemon.open(ws).run("cargo check", env=env)
    assert done.passed and state(tmp_path / "user") == before, done.stderr


@pytest.fixture
def postgres(tmp_path):
    require("postgres")
    ordinary, port = as_ordinary_user(), free_port()
    data = ["-D", tmp_path / "data"]
    subprocess.run([*ordinary, "initdb", *data, "-NU", "me"], check=True, capture_output=True)
    command = [*ordinary, "postgres", *data, "-p", str(port), "-k", "", "-h", "127.0.0.1"]
    with started(command, stderr=subprocess.PIPE) as server:
        assert any(b"ready to accept" in line for line in server.stderr)
        yield port
        server.terminate()


def test_postgres_is_reached_by_its_port_alone(backend, ws, postgres):
    shadow, query = backend.open(ws), f"psql -h 127.0.0.1 -p {postgres} -U me -Atc 'select 6 * 7'"
    assert shadow.sh(f"{query} postgres", connect=[postgres]) == "42\n"
    done = shadow.run(f"{query} postgres", connect=[postgres + 1])
    assert done.exit_code and f"--connect {postgres} allows it" in done.warnings[0]


def test_a_vite_dev_server_is_published(backend, ws):
    require("node")
    node_modules(write(ws, {"index.html": "real", ".gitignore": "node_modules"}), vite="vite")
    shadow, port = backend.open(ws), free_port()
    shadow.write("index.html", "<p>shadow</p>")
    command = f"node node_modules/vite/bin/vite.js --port {port}"
    with shadow.spawn(command, publish=[port]) as process:
        until(process, b"ready in")
        shown = page(process.published[0].outer)
    assert b"<p>shadow</p>" in shown and b"/@vite/client" in shown
