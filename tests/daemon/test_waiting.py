"""Nobody waits for another's work."""

import contextlib
import subprocess

import psutil
import pytest

from tests.lint.support import BROKEN_CART, RENAME, SHOP, brief
from tests.support import SHADOWCTL, change, eventually, gone, require, started, write

LINTERS = """
[linters.slow]
files = ["*.slow"]
command = ["sh", "-c", "! grep -q stall *.slow || exec sleep 1000"]
[linters.quick]
files = ["*.quick"]
command = ["true"]
"""


def sleepers(home):
    children = home.process().children(recursive=True)
    return [
        each
        for each in psutil.process_iter(["name"])
        if each in children and each.info["name"] == "sleep"
    ]


@contextlib.contextmanager
def stalled(home, *words, **options):
    """A client that is killed on leaving, once the daemon runs `sleep` for it."""
    with started(
        [*SHADOWCTL, *words], env=home.env, stderr=subprocess.DEVNULL, **options
    ) as client:
        (sleeper,) = eventually(lambda: sleepers(home))
        yield sleeper
        client.kill()


@pytest.fixture
def project(home, ws):
    require("bwrap")
    home.configure(LINTERS)
    return write(ws, SHOP | {"a.slow": "", "edit.md": "a.slow\n```\nstall\n```\n"})


def lint(home, ws, files):
    change(shadow := home.daemon.open(ws), files)
    return shadow.lint()


@pytest.mark.parametrize("command", ["lint", "try", "dry run"])
def test_a_slow_linter_holds_up_no_other_kind_and_ends_with_its_client(home, project, command):
    (shadow := home.daemon.open(project)).write("a.slow", "stall")
    words = {
        "lint": ["lint", shadow.id],
        "try": ["try", "edit.md"],
        "dry run": ["promote", shadow.id, "--dry-run"],
    }
    with stalled(home, *words[command], cwd=project) as sleeper:
        assert brief(lint(home, project, RENAME).introduced) == BROKEN_CART
        assert lint(home, project, {"a.quick": ""}).clean
        assert not gone(sleeper)
    assert lint(home, project, {"a.slow": "other"}).clean
    assert gone(sleeper)
    assert len(home.daemon.status().shadows) == 4  # `try` has closed its own


def test_a_promotion_outlives_its_client(home, project):
    (shadow := home.daemon.open(project)).write("a.slow", "stall")
    home.daemon.stop()
    home.configure(LINTERS.replace("exec sleep 1000", "sleep 1000 || true"))
    with stalled(home, "promote", shadow.id, "--require-clean") as sleeper:
        pass
    home.daemon.status()
    sleeper.kill()
    eventually(lambda: (project / "a.slow").read_text() == "stall")


def test_a_warm_server_outlives_a_lint_that_is_abandoned(home, project):
    lint(home, project, RENAME)
    ty = home.linter("ty")
    change(shadow := home.daemon.open(project), {"a.slow": "stall", "b.py": "x = 1\n"})
    with stalled(home, "lint", shadow.id):
        pass
    assert brief(lint(home, project, RENAME).introduced) == BROKEN_CART
    assert home.linter("ty") == ty


def test_gc_does_not_wait_for_the_command_of_a_try(home, project):
    write(project, {"edit.md": "a.txt\n```\n1\n```\n"})
    words = ["try", "edit.md", "--run", "sleep 1000; cat a.slow", "--keep-base", "a.txt"]
    with stalled(home, *words, cwd=project) as sleeper:
        home.daemon.gc()
        assert not gone(sleeper)
    eventually(lambda: gone(sleeper))
