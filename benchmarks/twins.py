"""Holds a lint of the files in reach to one of the whole project, over commits and mutations.

python -m benchmarks.twins CLONE [--last COMMIT] [--commits N] [--mutations N] [--seed N]
"""

import argparse
import ast
import contextlib
import random
import re
import subprocess
import sys
import venv
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from benchmarks.harness import bench, git
from shadowd_client import Daemon, Report, Shadow

Change = Mapping[str, bytes | None]
"""The new contents by path. None removes the file."""

_SOUND = ("ok", "skipped", "missing")  # only the whole lint needs every linter
_VALUES = (b"None", b"'text'", b"[]", b"int", b"False", b"object()")


def output(root: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=root, check=True, stdout=subprocess.PIPE).stdout


def history(clone: Path, last: str, count: int) -> list[str]:
    """Consecutive commits, oldest first, after the one that they start from."""
    listed = output(clone, "rev-list", "--first-parent", f"--max-count={count + 1}", last)
    return listed.decode().split()[::-1]


def change_of(clone: Path, commit: str, since: str = "", only: Iterable[str] = ()) -> Change:
    """Since its parent, unless another commit is named. `only` holds git's pathspecs."""
    old = since or f"{commit}^"
    listed = output(clone, "diff", "--name-status", "-z", "--no-renames", old, commit, "--", *only)
    fields = listed.decode().split("\0")[:-1]
    return {
        path: None if status == "D" else output(clone, "cat-file", "blob", f"{commit}:{path}")
        for status, path in zip(fields[::2], fields[1::2], strict=True)
    }


def checkout(clone: Path, commit: str, root: Path) -> Path:
    git(root.parent, "clone", "--shared", "--no-checkout", clone, root)
    git(root, "checkout", "--detach", commit)
    (root / ".git/info/exclude").write_text(".venv\n")
    venv.create(root / ".venv", symlinks=True)
    return root


def put(shadow: Shadow, change: Change) -> Shadow:
    for path, data in change.items():
        if data is None:
            shadow.rm(path)
        else:
            shadow.write(path, data)
    return shadow


def _said(report: Report) -> set[object]:
    sides = {"new": report.introduced, "fixed": report.fixed}
    found = {
        (side, f.path, f.line, f.column, f.source, f.code, f.severity)
        for side, findings in sides.items()
        for f in findings
    }
    failed = ((r.name, r.detail) for r in report.linters if r.outcome not in _SOUND)
    return {*found, *failed, *((file.path, file.reason) for file in report.unchecked)}


class Twins:
    """Two workspaces with the same files, so that neither's answers come from the other's."""

    def __init__(self, daemon: Daemon, narrow: Path, whole: Path) -> None:
        self._daemon, self.roots = daemon, (narrow, whole)
        self.far = 0
        """How many changes had an effect in a file that they left alone."""

    def differences(self, change: Change, *, keep: bool) -> set[object]:
        shadows = [put(self._daemon.open(root), change) for root in self.roots]
        narrow, whole = shadows[0].lint(), shadows[1].lint(all=True)
        self.far += any(f.path not in change for f in (*whole.introduced, *whole.fixed))
        for shadow in shadows:
            if keep:
                shadow.promote()
            shadow.close(purge=True)
        return _said(narrow) ^ _said(whole)

    def save(self, change: Change) -> None:
        """As a user does, so that the base moves without a lint."""
        for file, data in ((root / p, data) for root in self.roots for p, data in change.items()):
            file.unlink() if data is None else file.write_bytes(data)

    def mutate(self, count: int, seed: int, files: str = "**/*.py") -> Iterator[tuple[str, object]]:
        """Gives what differed. Some mutations stay, by a promotion or by a save."""
        chance, root = random.Random(seed), self.roots[0]
        for _ in range(count):
            paths = [p for p in sorted(root.glob(files)) if p.stat().st_size]
            what, change = mutation(chance, root, paths)
            if found := self.differences(change, keep=chance.random() < 0.1):
                yield what, found
            if chance.random() < 0.1:
                self.save(mutation(chance, root, [p for p in paths if p.exists()])[1])


def mutation(chance: random.Random, root: Path, files: list[Path]) -> tuple[str, Change]:
    while True:
        file = chance.choice(files)
        path, data = file.relative_to(root).as_posix(), file.read_bytes()
        if chance.random() < 0.03:
            return f"{path}: removed", {path: None}
        with contextlib.suppress(SyntaxError, IndexError):
            edits = list(_edits(chance, ast.parse(data).body))
            node, new = chance.choice(edits)
            starts = [0, *(found.end() for found in re.finditer(b"\n", data))]
            start = starts[node.lineno - 1] + node.col_offset
            end = starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
            what = f"{path}:{node.lineno}: {data[start:end][:60]!r} to {new[:60]!r}"
            return what, {path: data[:start] + new + data[end:]}


def _edits(
    chance: random.Random, statements: Iterable[ast.stmt]
) -> Iterator[tuple[ast.stmt | ast.expr | ast.arg | ast.alias, bytes]]:
    """Of every kind, but most of them where other modules may notice."""
    for node in (node for statement in statements for node in ast.walk(statement)):
        is_shallow = getattr(node, "col_offset", 0) <= 4
        if isinstance(node, ast.stmt) and (is_shallow or chance.random() < 0.1):
            yield node, b"pass"
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node, b"self.renamed"
        if isinstance(node, ast.alias) and node.name != "*":
            yield node, f"{node.name} as renamed".encode()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from ((each, b"renamed: bytes") for each in node.args.args[-1:])
            yield node.body[-1], chance.choice((b"yield", b"...", b"self.added = 1", b"return 1"))
        parts = [*getattr(node, "bases", ()), *getattr(node, "decorator_list", ())]
        parts += (getattr(node, field, None) for field in ("returns", "annotation"))
        parts += [node.value] if isinstance(node, ast.Assign | ast.AnnAssign) else ()
        yield from ((part, chance.choice(_VALUES)) for part in parts if part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--last", default="HEAD")
    parser.add_argument("--files", default="**/*.py", help="those to mutate")
    for name, default in (("--commits", 50), ("--mutations", 200), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    given = parser.parse_args()
    clone, failures = given.clone.resolve(), 0
    first, *commits = history(clone, given.last, given.commits)
    with bench() as fresh:
        twins = Twins(fresh.daemon, *(checkout(clone, first, fresh.scratch / n) for n in "ab"))
        real = ((c, twins.differences(change_of(clone, c), keep=True)) for c in commits)
        for cases in (real, twins.mutate(given.mutations, given.seed, given.files)):
            for what, found in (case for case in cases if case[1]):
                failures += 1
                print(what, *sorted(map(str, found))[:8], sep="\n  ", flush=True)
        print(f"{failures} differ. {twins.far} had an effect in another file.")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
