"""A whole-project lint of Django, beside ty by itself and beside agent-lsp."""

import functools
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.agent_lsp import VERSION, Preview, agent_lsp
from benchmarks.bare_ty import bare_ty
from benchmarks.harness import Bench, Row, django, faster, slower, timed
from benchmarks.main_job import RENAMES, rename, renamed

_PEER = f"agent-lsp {VERSION}"
_OLD_ERROR = "print(not_defined)\n"


def run(bench: Bench) -> Iterator[Row]:
    root = django(bench.scratch)
    (root / "old_error.py").write_text(_OLD_ERROR)
    bench.daemon.open(root).lint()
    yield _beside_ty(bench, root)
    with agent_lsp(root, bench.scratch / "peer") as preview:
        yield _beside_agent_lsp(bench, root, preview)
        yield from _verdicts(bench, root, preview)


def _beside_ty(bench: Bench, root: Path) -> Row:
    ours, theirs = [], []
    with bare_ty(shutil.copytree(root, bench.scratch / "bare", symlinks=True)) as ty:
        for number, (path, start) in enumerate(RENAMES * 2):
            new = renamed(start, number)
            ours.append(timed(functools.partial(rename, bench.daemon.open(root), path, start, new)))
            theirs.append(timed(functools.partial(ty.rename, path, start, new)))
    return slower("rename plus whole-project lint", ours, "warm ty by itself", theirs, 1.25)


def _line_of(root: Path, path: str, start: str) -> int:
    lines = (root / path).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.startswith(start))


def _beside_agent_lsp(bench: Bench, root: Path, preview: Preview) -> Row:
    ours, theirs = [], []
    for path, _ in RENAMES:  # warms it up
        preview(path, 1, 0, "\n")
    for number, (path, start) in enumerate(RENAMES * 2, 100):
        new, line = renamed(start, number), _line_of(root, path, start)
        ours.append(timed(functools.partial(rename, bench.daemon.open(root), path, start, new)))
        theirs.append(timed(functools.partial(preview, path, line, len(start), new)))
    return faster("rename plus whole-project lint", ours, _PEER, theirs, 1)


def _verdicts(bench: Bench, root: Path, preview: Preview) -> Iterator[Row]:
    path, start = RENAMES[0]
    for what, edit, breaks in (
        ("a rename", (path, _line_of(root, path, start), len(start), renamed(start, 0)), True),
        ("a line shifted under an old error", ("old_error.py", 1, 0, "# A comment.\n"), False),
        ("a new file with an error", ("new_file.py", 1, 0, _OLD_ERROR), True),
    ):
        name, line, length, text = edit
        lines = (root / name).read_text().split("\n") if (root / name).exists() else [""]
        lines[line - 1] = text + lines[line - 1][length:]
        shadow = bench.daemon.open(root)
        shadow.write(name, "\n".join(lines))
        ours, theirs = not shadow.lint().clean, preview(*edit)
        words = {breaks: "right", not breaks: "wrong", None: "no answer"}
        yield Row(
            f"verdict on {what}",
            words[ours],
            f"{_PEER}: {words[theirs]}",
            "",
            "right",
            ours == breaks,
        )
