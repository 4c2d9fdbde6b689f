"""Claude Code, Codex, Gemini CLI and opencode themselves, driven by a scripted model."""

import json
import shutil

import pytest

from tests.hosts.model import scripted
from tests.hosts.real import HOSTS
from tests.support import ROOT, contents, git, repository

pytestmark = pytest.mark.tools

OLD, NEW = (f"def {name}(prices: list[float]) -> float:" for name in ("total", "gross"))
BROKEN_CALLER, BROKEN_TEST = "shop/cart.py:3", "shadowd check: 1 broken test"


@pytest.fixture(params=HOSTS)
def host(request, able, ws):
    shutil.copytree(ROOT / "examples/shop", ws, dirs_exist_ok=True)
    repository(ws, {".gitignore": "__pycache__/\n"})
    with scripted() as model:
        made = HOSTS[request.param](able, ws.with_name("home"), ws, model)
        model.script += [
            made.read("shop/prices.py"),
            made.edit("shop/prices.py", OLD, NEW),
            made.shell("sed -i 's/total/gross/' shop/cart.py; sed -i s/0.2/0.5/ shop/prices.py"),
            None,
            made.shell("sed -i s/0.5/0.2/ shop/prices.py"),
            None,
        ]
        yield made


def assert_told_and_sent_back_once(host, done):
    requests = host.model.requests
    assert (done.returncode, len(requests)) == (0, 6), done
    assert [request.count(BROKEN_CALLER) for request in requests[:4]] == [0, 0, 1, 1]
    assert [BROKEN_TEST in request for request in requests] == [False] * 4 + [True] * 2
    assert "could not check" not in requests[-1]


def test_installed_hooks_tell_the_model_what_it_broke(host, able):
    def doctor():
        checks = json.loads(host.run("shadowctl", "doctor", "--json").stdout)["checks"]
        return next(check["ok"] for check in checks if check["name"] == host.name)

    assert host.run("shadowctl", "install", host.name).returncode == 0
    assert doctor() == (host.name in ("claude", "opencode"))
    host.trust()
    assert doctor()
    git(host.workspace, "add", "-A")

    assert_told_and_sent_back_once(host, host.run(*host.words))

    for checkpoint in able.daemon.history(host.workspace):
        assert checkpoint.agent == host.name
        able.daemon.undo(checkpoint.id)
    assert not git(host.workspace, "diff", "--", "shop")


def test_the_whole_agent_works_in_a_shadow(host, able):
    host.trust()
    files, settings = contents(host.workspace), contents(host.home)

    done = host.run("shadowctl", "agent", "--name", host.name, "--", *host.words)

    assert_told_and_sent_back_once(host, done)
    assert "\nClean (2 files changed" in done.stderr
    assert f"shadowctl promote {host.name}" in done.stderr
    assert contents(host.workspace) == files
    now = contents(host.home)
    assert {path: now[path] for path in now if not path.endswith(".jsonl")} == settings
    assert (now != settings) == (host.name != "opencode")
    able.daemon.shadow(host.name).promote()
    assert NEW in (host.workspace / "shop/prices.py").read_text()
