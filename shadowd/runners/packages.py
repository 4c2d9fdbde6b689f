"""What the `package.json` files say: which packages use a test runner, and how they start it."""

import contextlib
import itertools
import json
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from shadowd.paths import ROOT, RelPath, ancestors, is_within, parent
from shadowd.project.toml import lookup
from shadowd.testing.runner import Subject
from shadowd.text import readable

PACKAGE = "package.json"

_OURS_TO_SET = re.compile(r"run|watch|dev|--(run|ui|watch\w*|coverage\S*|(bail|reporters?)\b.*)")
_WITH_A_VALUE = ("--reporter", "--reporters", "--bail", "--coverageDirectory")
_LISTS_PROJECTS = re.compile(rb"\b(?:projects|workspace)\b")


class Script(NamedTuple):
    variables: dict[str, str]
    filters: list[str]
    """The words before the first option, which narrow the test files down."""
    options: list[str]


def parse_package(data: bytes) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(readable(data))
    return None


def packages_of(subject: Subject) -> dict[RelPath, Any]:
    return {parent(path): parse_package(subject.read(path)) for path in subject.named((PACKAGE,))}


def test_script(package: Any, program: str) -> Script | None:
    """How the first of the `test...` scripts that starts a program does so."""
    scripts = found if isinstance(found := lookup(package, "scripts"), dict) else {}
    texts = (str(scripts[name]) for name in sorted(scripts) if name.startswith("test"))
    is_program = re.compile(rf"(.*/)?{program}(\.m?js)?").fullmatch
    for step in (step for text in texts for step in re.split(r"&&|\|\||;", text)):
        with contextlib.suppress(ValueError, StopIteration):
            words = shlex.split(step)
            at = next(index for index, word in enumerate(words) if is_program(word))
            return _script(words[:at], words[at + 1 :])
    return None


def _script(before: list[str], after: list[str]) -> Script:
    variables = dict(word.split("=", 1) for word in before if re.match(r"\w+=", word))
    if "node" in before and (flags := [word for word in before if word.startswith("--")]):
        variables["NODE_OPTIONS"] = " ".join(flags)
    kept = [
        word
        for earlier, word in itertools.pairwise(["", *after])
        if not _OURS_TO_SET.fullmatch(word) and (word[:1] == "-" or earlier not in _WITH_A_VALUE)
    ]
    filters = list(itertools.takewhile(lambda word: word[:1] != "-", kept))
    return Script(variables, filters, kept[len(filters) :])


def users_of(subject: Subject, program: str) -> Iterator[RelPath]:
    """An outer package whose config lists projects runs their tests. Others run their own."""
    definition, own = subject.definitions[program], subject.settings.tests.get(program)
    configs, tests = subject.named(definition.markers), subject.named(definition.test_files)
    packages = {ROOT: None} | packages_of(subject)
    scripted = [root for root, package in packages.items() if test_script(package, program)]
    lists_projects: dict[RelPath, bool] = {}
    for root, package in sorted(packages.items()):
        outer = [up for up in (*ancestors(root), ROOT) if up in lists_projects]
        texts = [path.encode() + subject.read(path) for path in configs if parent(path) == root]
        is_asked = not root and own and (own.enabled or own.command)
        is_named = root in scripted or texts or lookup(package, program)
        is_implied = (
            lookup(package, "devDependencies", program)
            and not (outer or lookup(package, "scripts", "test"))
            and not any(is_within(inner, root) for inner in scripted)
            and any(is_within(path, root) for path in tests)
        )
        if (is_asked or is_named or is_implied) and not any(map(lists_projects.get, outer)):
            lists_projects[root] = any(map(_LISTS_PROJECTS.search, texts))
            yield root


def dependencies(packages: dict[RelPath, Any]) -> dict[str, list[RelPath]]:
    """By folder, the folders of the workspace's packages that each depends on."""
    folders = {str(lookup(package, "name")): folder for folder, package in packages.items()}
    kinds = "dependencies", "devDependencies", "peerDependencies"
    return {
        folder: [up for name, up in folders.items() if any(lookup(package, k, name) for k in kinds)]
        for folder, package in packages.items()
    }
