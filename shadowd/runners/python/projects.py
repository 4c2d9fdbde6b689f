"""Finds the Python projects that have tests, each with its runner and its environment."""

import functools
import os
import re
import shutil
from collections import defaultdict
from typing import NamedTuple

from shadowd.paths import ROOT, RelPath, ancestors, basename, is_within, join, parent, path_within
from shadowd.project.python import PythonEnvironment, find_environment
from shadowd.project.tools import Tool
from shadowd.testing.runner import Subject

PYTEST, UNITTEST = "pytest", "unittest"

_CONFIGURED = re.compile(rb"(?m)^\[(?:tool[.:])?pytest\b")
_TEST_PATHS = re.compile(rb"(?m)^testpaths\b[^\]\n]*(?:\n\s+[^\]\n]*)*")
_HAS_TESTS = re.compile(rb"(?m)^\s*(?:async )?def test|^class \w*Test")
_OF_UNITTEST = re.compile(rb"(?m)^class \w+\([\w., ]*TestCase\b")
_OF_PYTEST = re.compile(rb"(?m)^(?:import|from) pytest\b")


class PythonProject(NamedTuple):
    runner: str
    tool: Tool
    python: PythonEnvironment | None


@functools.lru_cache(1)  # both runners ask
def find_projects(subject: Subject) -> dict[RelPath, PythonProject]:
    markers = subject.named(subject.definitions[PYTEST].markers)
    configured = {
        parent(path)
        for path in markers
        if basename(path).startswith("pytest.") or _CONFIGURED.search(subject.read(path))
    }
    folders, tests = set(map(parent, markers)), defaultdict(list)
    for path in subject.named(subject.definitions[UNITTEST].test_files):
        tests[next(filter(folders.__contains__, ancestors(path)), ROOT)].append(path)
    own = subject.settings.tests
    asked = [n for n in (PYTEST, UNITTEST) if n in own and (own[n].enabled or own[n].command)]
    outer = find_environment(subject.root, subject.settings.python, subject.python_prefix)

    found: dict[RelPath, PythonProject] = {}
    for root in sorted({*tests, *configured, *([ROOT] if asked else [])}):
        python = find_environment(subject.root / root, "", "") if root else None
        above = next((up for up in (*ancestors(root), ROOT) if root and up in found), None)
        if above is not None and not python and not _stands_alone(subject, root, above, outer):
            continue
        python = python or outer
        if asked and not root:
            name = asked[0]
        elif root in configured:
            name = PYTEST
        else:
            name = _by_style(subject, root, tests[root], python)
        if name:
            found[root] = PythonProject(name, _tool(subject, name, python), python)
    return found


def _by_style(
    subject: Subject, root: RelPath, tests: list[RelPath], python: PythonEnvironment | None
) -> str:
    """pytest runs both styles, but not Django's without config. Empty if there are no tests."""

    def has(pattern: re.Pattern[bytes]) -> bool:
        return any(pattern.search(subject.read(path)) for path in tests)

    unwanted = PYTEST in subject.settings.tests and subject.settings.tests[PYTEST].enabled is False
    unable = subject.read(join(root, "manage.py")) or not _tool(subject, PYTEST, python).program
    if (
        (unwanted or unable)
        and has(_OF_UNITTEST)
        and not any(map(_needs_pytest, map(subject.read, tests)))
    ):
        return UNITTEST
    return PYTEST if has(_HAS_TESTS) else ""


def _needs_pytest(source: bytes) -> bool:
    has_functions = re.search(rb"(?m)^(?:async )?def test", source)
    return bool(_OF_PYTEST.search(source) or (has_functions and not _OF_UNITTEST.search(source)))


def _stands_alone(
    subject: Subject, root: RelPath, above: RelPath, python: PythonEnvironment | None
) -> bool:
    """For a project inside another, with no environment of its own.

    The outer one's runner finds its tests, unless `testpaths` leaves them out. It is then a member
    if it is installed, and otherwise an example.
    """
    configs = (subject.read(join(above, name)) for name in subject.definitions[PYTEST].markers)
    listed = b"".join(each for config in configs for each in _TEST_PATHS.findall(config))
    if not listed or os.fsencode(path_within(root, above).partition("/")[0]) in listed:
        return False
    if python and any(path.is_relative_to(subject.root / root) for path in python.editable_folders):
        return True
    if any(is_within(change.path, root) for change in subject.changes):
        subject.notices.append(f"The tests in {root} did not run, as it is not installed.")
    return False


def _tool(subject: Subject, name: str, python: PythonEnvironment | None) -> Tool:
    """Without an environment, it is what the caller's shell would start."""
    if not python:
        programs = (PYTEST,) if name == PYTEST else ("python3", "python")
        found = (shutil.which(program, path=subject.search_path) for program in programs)
        return Tool(next(filter(None, found), ""))
    if name == UNITTEST:
        return Tool(str(python.interpreter), python.version)
    records = (info for site in python.site_folders for info in site.glob("pytest-[0-9]*-info"))
    record = next(records, None)
    return Tool(str(python.interpreter), record.stem.partition("-")[2]) if record else Tool()
