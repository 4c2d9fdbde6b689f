"""Against the last release itself, which is taken from git."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT, Home, eventually, git, gone, repository, require, started

pytestmark = pytest.mark.tools

RELEASE = "ce0dd05c6a750b2cfe09fdf1ecc3374ec521b634"
SHADOWCTL = [sys.executable, "-P", "-m", "shadowctl"]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The variables under which Python runs it."""
    folder = tmp_path_factory.mktemp("release")
    try:
        archive = git(ROOT, "archive", RELEASE, "shadowd", "clients")
    except subprocess.CalledProcessError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this clone lacks the release")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    parts = (folder, folder / "clients/python", folder / "clients/cli")
    return {"PYTHONPATH": os.pathsep.join(map(str, parts))}


def surface(home, env):
    command = [sys.executable, "-P", ROOT / "tests/upgrade/surface.py"]
    done = subprocess.run(command, env=home.env | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines())


@pytest.fixture(scope="module")
def promised(released):
    home = Home()
    yield surface(home, released)
    home.remove()


def test_all_that_was_released_is_still_there(home, promised):
    assert len(promised) > 2000
    assert promised - surface(home, {}) == set()


def test_the_released_clients_work_with_this_daemon(home, released, promised):
    daemon = home.process()
    assert surface(home, released) >= promised
    assert gone(daemon), "they end by stopping the daemon that they have used"


@pytest.mark.parametrize("view", ["overlay", "copy"])
def test_a_store_that_the_release_left_during_a_command_opens_whole(home, released, ws, view):
    require("bwrap")
    repository(ws, {"a": "1", "b": "2"})

    def old(*words, stdin=b""):
        options = {"cwd": ws, "env": home.env | released, "input": stdin, "capture_output": True}
        return subprocess.run([*SHADOWCTL, *words], check=True, **options).stdout.decode().strip()

    shadow_id = old("open")
    old("write", shadow_id, "a", stdin=b"promoted")
    old("promote", shadow_id)
    command = [*SHADOWCTL, "run", shadow_id, "--view", view, "--", "sh", "-c"]
    options = {"env": home.env | released, "stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with started([*command, "rm b; echo 3 > c; echo ready; sleep 100"], **options) as running:
        assert running.stdout.readline() == b"ready\n"
        with pytest.warns(UserWarning, match="older"):
            home.kill()
        eventually(running.poll)
    shadow = home.daemon.shadow(shadow_id)
    assert [(f.path, f.change) for f in shadow.diff().files] == [
        ("a", "modified"),
        ("b", "deleted"),
        ("c", "added"),
    ]
    home.daemon.undo(shadow_id)
    assert (ws / "a").read_text() == "1"
