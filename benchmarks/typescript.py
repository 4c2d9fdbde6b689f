"""Edit and lint on rxjs, beside its cold `tsc --noEmit`."""

import functools
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Row, faster, git, ms, timed
from shadowd_client import Shadow

_PACKAGES = ("rxjs@7.8.2", "typescript@7.1.2")
# The package's own config is not published, and names options that TypeScript 7 has dropped.
_OPTIONS = {"strict": True, "target": "es2022", "module": "preserve", "lib": ["es2022", "dom"]}
_RENAMED = ("noop", "identity", "isFunction", "arrRemove", "isPromise", "isScheduler", "pipe")


def _rxjs(scratch: Path) -> Path:
    (root := scratch / "rxjs").mkdir()
    (root / "package.json").write_text("{}")
    subprocess.run(["npm", "install", "--silent", *_PACKAGES], cwd=root, check=True)
    shutil.copytree(
        root / "node_modules/rxjs/src", root / "src", ignore=shutil.ignore_patterns("*.json")
    )
    (root / "tsconfig.json").write_text(
        json.dumps({"compilerOptions": _OPTIONS, "include": ["src"]})
    )
    (root / ".gitignore").write_text("node_modules/\n")
    git(root, "init")
    return root


def _rename(shadow: Shadow, name: str, found: list[set[tuple[str, int]]]) -> None:
    path = f"src/internal/util/{name}.ts"
    shadow.write(
        path, re.sub(rf"function {name}\b", f"function {name}2", shadow.read(path).decode())
    )
    if not (report := shadow.lint()).complete or not report.introduced:
        raise RuntimeError(f"renaming {name} was not found to break anything: {report}")
    found.append({(finding.path, finding.line) for finding in report.introduced})


def _cold(root: Path) -> set[tuple[str, int]]:
    command = ["node_modules/.bin/tsc", "--noEmit", "--pretty", "false"]
    text = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout
    return {(path, int(line)) for path, line in re.findall(r"(?m)^(\S+)\((\d+),", text)}


def run(bench: Bench) -> Iterator[Row]:
    root = _rxjs(bench.scratch)
    yield Row("rxjs: first lint", ms(timed(bench.daemon.open(root).lint)))
    ours, theirs, wrong, before = [], [], 0, _cold(root)
    for name in _RENAMED:
        shadow, found = bench.daemon.open(root), []
        ours.append(timed(functools.partial(_rename, shadow, name, found)))
        theirs.append(timed(functools.partial(_cold, root)))
        promotion = shadow.promote()
        wrong += len(found[0] ^ (_cold(root) - before))
        bench.daemon.undo(promotion.id)
    yield faster("rxjs: rename plus whole-project lint", ours, "cold `tsc --noEmit`", theirs, 2)
    yield Row(
        "rxjs: findings of those renames", "", "cold runs", f"{wrong} differ", "the same", not wrong
    )
