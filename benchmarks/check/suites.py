"""Runs a project's tests plainly, and reads which failed, under the ids that `check` uses."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check.clones import Clone

REPORTER = "pytest-reportlog==1.0.0"
_COMMANDS = {
    "pytest": [".venv/bin/pytest", "--quiet", "--continue-on-collection-errors"],
    "vitest": ["node_modules/.bin/vitest", "run"],
}
_MEMORY = 3 << 30


@dataclass(frozen=True)
class Outcome:
    failed: list[str]
    ran: int
    time: float
    trouble: str = ""
    """Why the suite did not end properly, if it did not."""


def run_plain(clone: Clone) -> float:
    """The seconds that the suite takes with no report."""
    return _run(clone, [])[2]


def compile_tests(clone: Clone) -> None:
    """Leaves the bytecode that a user's last run would have left."""
    if clone.project.runner == "pytest":
        _run(clone, ["--collect-only"])


def run_reported(clone: Clone, *options: str) -> Outcome:
    with tempfile.NamedTemporaryFile() as file:
        report = Path(file.name)
        if clone.project.runner == "pytest":
            status, output, seconds = _run(clone, [f"--report-log={report}", "--tb=no", *options])
            failed, ran = _read_pytest(report, output, clone.root)
        else:
            status, output, seconds = _run(clone, ["--reporter=json", f"--outputFile={report}"])
            failed, ran = _read_vitest(report, clone.root)
    if status is None:
        return Outcome(sorted(failed), ran, seconds, "hung")
    # pytest's status is 4 for a conftest.py that does not load.
    proper = status == 0 or (status in (1, 4) and failed)
    return Outcome(sorted(failed), ran, seconds, "" if proper else f"{status}: {output[-300:]}")


def _run(clone: Clone, options: list[str]) -> tuple[int | None, str, float]:
    program, *arguments = _COMMANDS[clone.project.runner]
    path = f"{(clone.root / program).parent}{os.pathsep}{os.environ['PATH']}"
    status, started = None, time.perf_counter()
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [clone.root / program, *arguments, *options],
            cwd=clone.root,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            # A mutated loop may never end, and may allocate all the while.
            if clone.project.mutations:
                resource.prlimit(process.pid, resource.RLIMIT_AS, (_MEMORY, _MEMORY))
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(1800 if clone.project.slow else 120)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return status, output.read().decode(errors="replace"), time.perf_counter() - started


def _read_pytest(report: Path, output: str, root: Path) -> tuple[set[str], int]:
    # The last line is empty, or was cut short.
    events = [json.loads(line) for line in report.read_text().split("\n")[:-1]]
    failed = {event["nodeid"] for event in events if event.get("outcome") == "failed"}
    failed |= set(re.findall(rf"while loading conftest '{re.escape(str(root))}/(.+)'", output))
    return failed, sum(event.get("when") == "setup" for event in events)


def _read_vitest(report: Path, root: Path) -> tuple[set[str], int]:
    failed, ran = set(), 0
    for file in json.loads(report.read_text() or "{}").get("testResults", []):
        path = Path(file["name"]).relative_to(root).as_posix()
        ran += len(file["assertionResults"])
        named = {
            " > ".join([path, *test["ancestorTitles"], test["title"]])
            for test in file["assertionResults"]
            if test["status"] == "failed"
        }
        failed |= named or ({path} if file["status"] == "failed" else set())
    return failed, ran
