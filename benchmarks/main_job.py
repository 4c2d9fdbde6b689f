"""Open, edit and lint on Django, beside a git worktree and cold linters."""

import functools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.cold import Place, cold_findings, warm_findings
from benchmarks.harness import Bench, Row, django, faster, git, ms, timed
from shadowd_client import Report, Shadow

_ROUNDS = 7
_RUFF_RULES = ("--select", "F")  # what shadowd checks where a project does not configure ruff
RENAMES = (
    ("django/utils/text.py", "def slugify("),
    ("django/core/paginator.py", "class Paginator:"),
    ("django/utils/functional.py", "class cached_property:"),
    ("django/http/response.py", "class JsonResponse("),
    ("django/utils/html.py", "def format_html("),
    ("django/utils/timezone.py", "def make_aware("),
    ("django/core/validators.py", "class RegexValidator:"),
)


def run(bench: Bench) -> Iterator[Row]:
    root = django(bench.scratch)
    os.sync()
    yield Row("first open", ms(timed(lambda: bench.daemon.open(root))))
    yield from _opening(bench, root)
    yield Row("first lint", ms(timed(bench.daemon.open(root).lint)))
    yield from _linting(bench, root)
    yield _agreement(bench, root)
    yield from _memory(bench)


def _opening(bench: Bench, root: Path) -> Iterator[Row]:
    ours, theirs = [], []
    yield Row("second open, which starts watching", ms(timed(lambda: bench.daemon.open(root))))
    for number in range(_ROUNDS):
        (root / "NOTES.txt").write_text(f"save {number}\n")
        ours.append(timed(lambda: bench.daemon.open(root)))
        worktree = bench.scratch / f"worktree{number}"
        theirs.append(timed(functools.partial(git, root, "worktree", "add", "--detach", worktree)))
        os.sync()
    yield faster("open, after a save", ours, "`git worktree add`", theirs, 40)


def renamed(start: str, number: int) -> str:
    return f"{start[:-1]}_renamed{number}{start[-1]}"


def rename(shadow: Shadow, path: str, start: str, new: str = "", *, quick: bool = False) -> Report:
    text = Path(shadow.workspace, path).read_text()
    line = next(line for line in text.split("\n") if line.startswith(start))
    changed = line.replace(start, new or renamed(start, 0))
    shadow.apply(f"*** Begin Patch\n*** Update File: {path}\n-{line}\n+{changed}\n*** End Patch")
    report = shadow.lint(quick)
    if not report.complete or not (quick or report.introduced):
        raise RuntimeError(f"the rename in {path} was not found to break anything: {report}")
    return report


def _linting(bench: Bench, root: Path) -> Iterator[Row]:
    whole, quick, cold = [], [], []
    for each in RENAMES:  # each is new to the daemon, so no answer is remembered
        whole.append(timed(functools.partial(rename, bench.daemon.open(root), *each)))
        cold.append(timed(lambda: cold_findings(root, root / ".venv", _RUFF_RULES)))
    for path, start in RENAMES:
        shadow = bench.daemon.open(root)
        shadow.write(path, shadow.read(path) + b"# new\n")
        quick.append(timed(functools.partial(rename, shadow, path, start, quick=True)))
    peer = "cold `ruff check` and `ty check`"
    yield faster("rename plus whole-project lint", whole, peer, cold, 5)
    yield faster("rename plus `--quick` lint", quick, peer, cold, 50)


def _agreement(bench: Bench, root: Path) -> Row:
    """A rename within one line moves nothing, so cold runs can be compared place by place."""
    path, start = RENAMES[2]
    shadow = bench.daemon.open(root)
    ours = Counter(warm_findings(rename(shadow, path, start).introduced))

    def cold() -> list[Counter[Place]]:
        return [Counter(cold_findings(root, root / ".venv", _RUFF_RULES)) for _ in range(2)]

    before = cold()
    promotion = shadow.promote()
    after = cold()
    bench.daemon.undo(promotion.id)
    # Two cold runs of ty can disagree, so a finding is certain only if every pair of runs has it.
    certain = (after[0] & after[1]) - (before[0] | before[1])
    possible = (after[0] | after[1]) - (before[0] & before[1])
    missed, invented = (certain - ours).total(), (ours - possible).total()
    return Row(
        "findings of renaming `cached_property`",
        f"{ours.total()} in {len({place[0] for place in ours})} files",
        f"cold runs: {certain.total()}",
        f"{missed} missed, {invented} false",
        "the same",
        missed == invented == 0,
    )


def _memory(bench: Bench) -> Iterator[Row]:
    daemon = psutil.Process(bench.daemon.info().pid)
    size = daemon.memory_info().rss / 1e6
    linters = sum(child.memory_info().rss for child in daemon.children(recursive=True)) / 1e6
    yield Row("the daemon's memory at the end", f"{size:.0f} MB", target="150 MB", met=size < 150)
    yield Row("its linters' memory", f"{linters:.0f} MB")
