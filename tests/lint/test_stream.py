"""Findings come before the report, those of the changed files first."""

import json
import os
import pty
import subprocess

from tests.lint.support import SHOP
from tests.support import BIN, change, started, write

EDIT = {"shop/prices.py": "def amount(prices):\n    return sum(price)\n"}


def test_each_finding_comes_once_and_the_changed_files_first(shared, daemon, ws):
    shadow = daemon.open(write(ws, SHOP))
    change(shadow, EDIT)
    done = shared.run("lint", shadow.id, "--stream")
    *batches, report = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert [{f["path"] for f in batch["findings"]} for batch in batches] == [
        {"shop/prices.py"},
        {"shop/cart.py"},
    ]
    told = [finding for batch in batches for finding in batch["findings"]]
    assert sorted(told, key=str) == sorted(report["introduced"], key=str)
    assert shared.run("lint", shadow.id, "--stream", "--sarif").returncode == 2


def test_a_slow_linter_holds_back_no_finding_of_another(shared, daemon, ws):
    slow = "[linters.slow]\nfiles = ['*.py']\ncommand = ['sleep', '987']\ntimeout = '9m'\n"
    shadow = daemon.open(write(ws, SHOP | {".shadowd.toml": slow}))
    change(shadow, EDIT)
    words = [BIN / "shadowctl", "lint", shadow.id, "--stream"]
    with subprocess.Popen(words, env=shared.env, stdout=subprocess.PIPE) as client:
        first = json.loads(client.stdout.readline())
        client.terminate()
    assert first["findings"][0]["path"] == "shop/prices.py"

    ours, theirs = pty.openpty()
    with started(words[:-1], env=shared.env, stdout=theirs, stderr=theirs) as client:
        os.close(theirs)
        with open(ours) as terminal:
            assert any("shop/cart.py" in line for line in terminal)
            client.terminate()
