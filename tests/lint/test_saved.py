"""The base's findings outlive a restart, and never put blame on a change."""

from tests.lint.support import brief
from tests.support import Executable, change, require, write

CHECK = b"""#!/bin/sh
printf . >> "$XDG_CACHE_HOME/runs"
grep -Hnf word *.note | sed 's/:[^:]*$/:1: error: left [T]/'
"""
FILES = {
    ".shadowd.toml": '[linters.own]\nfiles = ["*.note"]\ncommand = ["./check"]\n',
    ".gitignore": "word",
    "word": "TODO",
    "check": Executable(CHECK),
    "a.note": "TODO\nLATER\n",
}


def test_after_a_restart_the_base_is_checked_only_if_the_change_seems_to_differ(home, ws):
    require("bwrap")
    shadow = home.daemon.open(write(ws, FILES))
    shadow.lint()
    (runs,) = home.path.rglob("runs")

    def after_a_restart(files):
        home.daemon.stop()
        runs.unlink()
        change(shadow, files)
        report = shadow.lint()
        assert report.complete
        return brief(report.introduced), len(runs.read_text())

    assert after_a_restart({"b.note": "fine\n"}) == ([], 1)
    assert after_a_restart({"b.note": "TODO\n"}) == (["b.note:1 T"], 2)
    write(ws, {"word": "LATER"})
    assert after_a_restart({"b.note": "fine\n"}) == ([], 2)
