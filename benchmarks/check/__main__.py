"""Measures `check` on the projects named, or on all of them, and prints a Markdown table."""

import argparse
import dataclasses
import functools
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from filelock import FileLock

from benchmarks.check import plans, rows
from benchmarks.check.clones import Clone
from benchmarks.check.projects import PROJECTS, Project
from benchmarks.check.results import Result
from benchmarks.check.walk import Walk
from benchmarks.harness import CACHE, HEADER, Row, bench


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.check", description=__doc__)
    add = parser.add_argument
    add("projects", nargs="*", type=_source, metavar="NAME[=URL or clone]", help=" ".join(PROJECTS))
    add("--regressions", type=int, metavar="N", help="commits for each project")
    add("--mutations", type=int, metavar="N", help="for each project that has any")
    add("--only", action="append", choices=plans.PARTS, help="run this part; may be repeated")
    add("--case", action="append", default=[], metavar="NAME", help="likewise, for one case")
    add("--cache", type=Path, default=CACHE / "check", metavar="DIR", help="for clones and truths")
    add("--log", type=Path, metavar="FILE", help="a JSON line for each case (DIR/cases.jsonl)")
    add("--prepare", action="store_true", help="only fill the cache")
    return parser.parse_args()


def _source(text: str) -> tuple[Project, str]:
    name, _, origin = text.partition("=")
    if name not in PROJECTS:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(PROJECTS)}")
    return PROJECTS[name], origin or PROJECTS[name].url


def _sized(project: Project, arguments: argparse.Namespace) -> Project:
    if arguments.regressions is not None:
        project = dataclasses.replace(project, regressions=arguments.regressions)
    if arguments.mutations is not None and project.mutations:
        project = dataclasses.replace(project, mutations=arguments.mutations)
    return project


def _log(file: TextIO, clone: Clone, result: Result) -> None:
    print(result.line(clone), file=file, flush=True)
    print(result.summary(), file=sys.stderr)


def _print(table: Iterable[Row]) -> None:
    for row in table:
        print(row, flush=True)


def main() -> None:
    arguments, results = _arguments(), []
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each run would compile the project
    cache, names = arguments.cache.resolve(), arguments.case
    sources = arguments.projects or [_source(name) for name in PROJECTS]
    # A run of single cases leaves the last full log as it is.
    log = arguments.log or cache / ("reruns.jsonl" if names else "cases.jsonl")
    cache.mkdir(parents=True, exist_ok=True)
    if not arguments.prepare:
        log.write_text("")
        print(HEADER)
    for project, origin in sources:
        if names and not any(name.startswith(f"{project.name}-") for name in names):
            continue
        with FileLock(cache / f"{project.name}.lock"):
            parts, folder = arguments.only or plans.PARTS, cache / project.name
            plan = plans.make(_sized(project, arguments), origin, folder, parts, names)
            if arguments.prepare:
                print(f"{project.name}: {len(plan.cases)} cases", flush=True)
            elif plan.cases or plan.costs:
                with bench() as fresh, log.open("a") as file:
                    walk = Walk(plan, fresh.daemon)
                    walk.run(functools.partial(_log, file, plan.workspace))
                _print(rows.of_walk(walk))
                results += walk.results
    if len(sources) > 1:
        _print(rows.accuracy("all", results))
    if not arguments.prepare and (unknown := set(names) - {each.case.name for each in results}):
        sys.exit(f"There is no case {unknown.pop()}.")


main()
