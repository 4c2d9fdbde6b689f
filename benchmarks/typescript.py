"""Edit and lint in TypeScript, beside the cold `tsc` and `eslint`.

Version 7 is measured on rxjs. For versions 5 and 6, TYPESCRIPT_PROJECT names a checkout that has
its dependencies installed, and ESLINT_ARGUMENTS what it gives eslint. Its configs and plugins run
with your rights.
"""

import functools
import itertools
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil

from benchmarks.harness import Bench, Row, faster, git, ms, timed
from benchmarks.twins import change_of, output, put
from shadowd_client import Finding, Report, Shadow

_PACKAGES = ("rxjs@7.8.2", "typescript@7.1.2")
# The package's own config is not published, and names options that TypeScript 7 has dropped.
_OPTIONS = {"strict": True, "target": "es2022", "module": "preserve", "lib": ["es2022", "dom"]}
_RENAMED = ("noop", "identity", "isFunction", "arrRemove", "isPromise", "isScheduler", "pipe")
_COMMITS = int(os.environ.get("TYPESCRIPT_COMMITS", "15"))
# The dependencies are installed once, so manifests and configs stay as they are at the last commit.
_SOURCES = ("*.ts", "*.tsx", "*.js", "*.jsx", ":!*.config.*", ":(glob,exclude)**/.*")
_PATIENCE = 'linters.tsc.timeout = "15m"\nlinters.eslint.timeout = "15m"\n'
_COLD = "cold `tsc --noEmit` and `eslint`"

Said = Counter[tuple[str, int, int, str]]
"""By path, line, column and code."""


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


def _printed(root: Path, program: str, *words: str) -> str:
    command = [root / "node_modules" / program, *words]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout


def cold_tsc(root: Path) -> Said:
    for notes in root.glob("*.tsbuildinfo"):
        notes.unlink()
    text = _printed(root, "typescript/bin/tsc", "--noEmit", "--pretty", "false")
    found = re.findall(r"(?m)^(\S+)\((\d+),(\d+)\): error (\w+)", text)
    return Counter((path, int(line), int(column), code) for path, line, column, code in found)


def cold_eslint(root: Path, *arguments: str) -> Said:
    results = json.loads(_printed(root, "eslint/bin/eslint.js", "--format", "json", *arguments))
    return Counter(
        (path, said.get("line") or 1, said.get("column") or 1, said["ruleId"] or "")
        for result in results
        for path in [Path(result["filePath"]).relative_to(root).as_posix()]
        for said in result["messages"]
    )


def warm(findings: Iterable[Finding]) -> Said:
    ours = (f for f in findings if f.source in ("tsc", "eslint"))
    return Counter((f.path, f.line, f.column, f.code) for f in ours)


def _cold(root: Path) -> set[tuple[str, int]]:
    return {place[:2] for place in cold_tsc(root)}


def run(bench: Bench) -> Iterator[Row]:
    if project := os.environ.get("TYPESCRIPT_PROJECT"):
        yield from _commits(bench, Path(project).resolve())
    else:
        yield Row("TypeScript 5 with typed eslint", "not measured: set TYPESCRIPT_PROJECT")
    yield from _renames(bench)


def _by_rule(said: Said) -> Counter[tuple[str, str]]:
    return Counter((path, code) for path, _, _, code in said.elements())


def _commits(bench: Bench, project: Path) -> Iterator[Row]:
    """The last commits that change TypeScript. The cold tools run once, after the last."""
    listed = output(project, "rev-list", "--first-parent", f"-{_COMMITS + 1}", "HEAD", "--", "*.ts")
    commits, root, daemon = listed.decode().split()[::-1], bench.scratch / "project", bench.daemon
    git(bench.scratch, "clone", "--shared", project, root)
    (root / "node_modules").symlink_to(project / "node_modules")
    (root / ".git/info/exclude").write_text("node_modules\n*.tsbuildinfo\n.shadowd.toml\n")
    (root / ".shadowd.toml").write_text(_PATIENCE)
    put(daemon.open(root), change_of(project, commits[0], "HEAD", _SOURCES)).promote()
    arguments, name = shlex.split(os.environ.get("ESLINT_ARGUMENTS", ".")), project.name
    reports, ours, cold = list[Report](), list[float](), Said()
    first = timed(lambda: reports.append(daemon.open(root).lint(all=True)))
    for old, new in itertools.pairwise(commits):
        shadow, change = daemon.open(root), change_of(project, new, old, _SOURCES)
        ours.append(timed(lambda: reports.append(put(shadow, change).lint())))  # noqa: B023
        if failed := [run for run in reports[-1].linters if run.outcome not in ("ok", "skipped")]:
            raise RuntimeError(f"{new}: {failed}")
        shadow.promote()
        shadow.close()
    linters = psutil.Process(daemon.info().pid).children(recursive=True)
    memory = sum(linter.memory_info().rss for linter in linters)
    theirs = [timed(lambda: cold.update(cold_tsc(root) + cold_eslint(root, *arguments)))]
    yield faster(f"{name}: first lint, of every file", [first], _COLD, theirs, 0)
    yield faster(f"{name}: edit plus lint, median of {len(ours)} commits", ours, _COLD, theirs, 10)
    slow = statistics.quantiles(ours, n=10, method="inclusive")[-1:]
    yield faster("the same, 90th percentile", slow, _COLD, theirs, 0)
    yield Row("its linters' memory then", f"{memory / 1e6:.0f} MB")
    said = _by_rule(warm(f for each in reports for f in (*each.existing, *each.introduced)))
    said.subtract(_by_rule(warm(f for each in reports for f in each.fixed) + cold))
    asked = tuple("" if word == "." else word for word in arguments)
    wrong = sum(abs(n) for (p, code), n in said.items() if p.startswith(asked) or code[:2] == "TS")
    result = f"{wrong} of {cold.total()} differ"
    yield Row("the findings that those lints add up to", "", _COLD, result, "the same", not wrong)


def _renames(bench: Bench) -> Iterator[Row]:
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
