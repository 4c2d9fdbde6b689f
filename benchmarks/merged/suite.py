"""Replays the projects one after another, logs each commit, and makes the table's rows."""

import dataclasses
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from benchmarks.check.clones import Clone
from benchmarks.harness import CACHE, Bench, Row
from benchmarks.merged.projects import HISTORIES, History
from benchmarks.merged.replay import Result, replay

FOLDER = CACHE / "merged"
_TARGET = 98


def run(
    bench: Bench,
    origins: Mapping[str, str] | None = None,
    cache: Path = FOLDER,
    log: Path | None = None,
    only: Sequence[str] = (),
) -> Iterator[Row]:
    """`origins` names the projects, each with a URL, a clone or "". `only` names commits."""
    cache.mkdir(parents=True, exist_ok=True)
    # A run of single commits leaves the last full log as it is.
    log = log or cache / ("reruns.jsonl" if only else "commits.jsonl")
    everything: list[Result] = []
    with FileLock(cache / "lock"), log.open("w") as file:
        for name, origin in (origins or dict.fromkeys(HISTORIES, "")).items():
            history, results = HISTORIES[name], []
            clone = _clone(history, origin, cache / name)
            for commit in _commits(clone, history.commits, only):
                results.append(replay(bench.daemon, clone, history.installer, commit))
                print(json.dumps(dataclasses.asdict(results[-1])), file=file, flush=True)
                print(results[-1].summary(), file=sys.stderr)
            if results:
                yield _row(name, results)
            everything += results
    for commit in only:
        if not any(result.commit.startswith(commit[:8]) for result in everything):
            sys.exit(f"{commit} is not among the commits that are replayed.")
    met = 100 * sum(result.clean for result in everything) >= _TARGET * len(everything)
    yield dataclasses.replace(_row("all", everything), target=f"{_TARGET}%", met=met)


def _clone(history: History, origin: str, root: Path) -> Clone:
    if not root.exists():
        subprocess.run(["git", "clone", "--quiet", origin or history.project.url, root], check=True)
    return Clone(history.project, root)


def _commits(clone: Clone, count: int, only: Sequence[str]) -> list[str]:
    listed = clone.git("rev-list", "--first-parent", "--reverse", f"-{count}", clone.project.commit)
    return [each for each in listed.decode().split() if not only or each.startswith(tuple(only))]


def _row(name: str, results: list[Result]) -> Row:
    clean = sum(result.clean for result in results)
    median = statistics.median(result.time for result in results)
    outcome = f"{clean} of {len(results)} clean and complete"
    return Row(f"merged commits: {name}", f"{median:.1f} s", result=outcome)
