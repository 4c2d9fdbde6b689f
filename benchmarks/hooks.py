"""What an agent waits for on Django: its hooks, and the changes of a live command."""

import functools
import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import BIN, Bench, Row, django, ms, slower, timed
from benchmarks.main_job import RENAMES, renamed
from shadowd_client import Shadow

_IDLE_ROUNDS, _LIVE_ROUNDS = 21, 9


def run(bench: Bench) -> Iterator[Row]:
    root = django(bench.scratch)
    env = os.environ | {"SHADOWD_HOME": str(bench.scratch / "home"), "CLAUDE_PROJECT_DIR": ""}

    def shadowctl(*words: str, text: str = "", expected: str = "") -> None:
        command = [BIN / "shadowctl", *words]
        done = subprocess.run(
            command, input=text, cwd=root, env=env, capture_output=True, text=True
        )
        if expected not in done.stdout:
            raise RuntimeError(f"{expected!r} is missing from {done}")

    def hook(event: str, expected: str) -> None:
        payload = {"hook_event_name": event, "session_id": "bench", "cwd": str(root)}
        shadowctl("hook", "claude", text=json.dumps(payload), expected=expected)

    hook("UserPromptSubmit", "{}")
    bench.daemon.open(root).lint(all=True)
    ours, theirs = [], []
    for number, (path, start) in enumerate(RENAMES * 2):
        # Each gets a name of its own, so no answer is remembered, and each starts from the base.
        old = (root / path).read_text()
        call = {"file_path": path, "old_string": f"\n{start}"}
        tried = json.dumps(call | {"new_string": f"\n{renamed(start, 100 + number)}"})
        works = [(theirs, functools.partial(shadowctl, "try", text=tried, expected="new error"))]
        works.append((ours, functools.partial(hook, "PostToolBatch", "new error")))
        for times, work in works[:: 1 if number % 2 else -1]:
            if times is ours:
                (root / path).write_text(old.replace(f"\n{start}", f"\n{renamed(start, number)}"))
            times.append(timed(work))
            (root / path).write_text(old)
            hook("PostToolBatch", "{}")
    yield slower("the hook after a breaking edit", ours, "`shadowctl try`", theirs, 1.25)

    idle = functools.partial(hook, "PostToolBatch", "{}"), functools.partial(shadowctl, "status")
    pairs = [(timed(idle[0]), timed(idle[1])) for _ in range(_IDLE_ROUNDS)]
    ours, theirs = map(list, zip(*pairs, strict=True))
    what = "the hook after a command that changed nothing"
    yield slower(what, ours, "`shadowctl status`", theirs, 1.25)
    yield _live(bench, root)


def _wait_beyond(shadow: Shadow, revision: int) -> None:
    while shadow.info().revision <= revision:
        time.sleep(0.01)


def _live(bench: Bench, root: Path) -> Row:
    """The command answers each file that reaches it with a file of its own."""
    shadow, times = bench.daemon.open(root), []
    script = "while :; do [ -e asked ] && mv asked answer; sleep 0.01; done"
    with shadow.spawn(script, live=True):
        for number in range(_LIVE_ROUNDS):
            revision = shadow.write("asked", str(number)).revision
            times.append(timed(functools.partial(_wait_beyond, shadow, revision)))
    both = statistics.median(times)
    return Row(
        "an edit into a live command, and its answer back", ms(both), "", "", "2 s", both < 2
    )
