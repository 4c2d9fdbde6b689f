"""What the `package.json` files say: which packages use a test runner, and how they start it."""

import contextlib
import itertools
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from shadowd.paths import ROOT, RelPath, ancestors, is_within, parent
from shadowd.project.node import PACKAGE, parse_package, table
from shadowd.project.toml import lookup
from shadowd.testing.runner import Subject

_OURS_TO_SET = re.compile(
    r"run|watch|dev|--(run|ui|watch(All)?|(collectC|c)overage(\.enabled)?|bail|reporters?)(=.*)?"
)
_TAKES_NO_VALUE = re.compile(
    r".*=.*|-[iu]|--(no-.*|verbose|ci|silent|colors?|globals|typecheck|runInBand|forceExit|run|ui"
    r"|passWithNoTests|detectOpenHandles|logHeapUsage|watch(All)?|(collectC|c)overage(\.enabled)?)"
)
_OTHER_SCRIPT = re.compile(r"\s*(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)\s*")
_LISTS_PROJECTS = re.compile(rb"\b(?:projects|workspace)\b")


class Script(NamedTuple):
    variables: dict[str, str]
    filters: list[str]
    """The words that are no options, and narrow the test files down."""
    options: list[str]


def packages_of(subject: Subject) -> dict[RelPath, Any]:
    return {parent(path): parse_package(subject.read(path)) for path in subject.named((PACKAGE,))}


def test_scripts(package: Any, program: str) -> list[Script]:
    """Each way in which the first `test...` script that starts a program does so."""
    scripts = table(package, "scripts")
    is_program = re.compile(rf"(.*/)?{program}(\.m?js)?").fullmatch

    def starts(name: str, callers: tuple[str, ...]) -> Iterator[Script]:
        for step in re.split(r"&&|\|\||;", scripts[name]):
            other = found[1] if (found := _OTHER_SCRIPT.fullmatch(step)) else ""
            if other in scripts and other not in callers:
                yield from starts(other, (*callers, other))
                continue
            with contextlib.suppress(ValueError, StopIteration):
                words = shlex.split(step)
                at = next(index for index, word in enumerate(words) if is_program(word))
                yield _script(words[:at], words[at + 1 :])

    ways = (list(starts(name, (name,))) for name in sorted(scripts) if name.startswith("test"))
    return next(filter(None, ways), [])


def _script(before: list[str], after: list[str]) -> Script:
    variables = dict(word.split("=", 1) for word in before if re.match(r"\w+=", word))
    if "node" in before and (flags := [word for word in before if word.startswith("--")]):
        variables["NODE_OPTIONS"] = " ".join(flags)
    options: list[list[str]] = []
    filters: list[str] = []
    for word in after:
        if word.startswith("-"):
            options.append([word])
        elif options and len(options[-1]) == 1 and not _TAKES_NO_VALUE.fullmatch(options[-1][0]):
            options[-1].append(word)
        elif not _OURS_TO_SET.fullmatch(word):
            filters.append(word)
    kept = (option for option in options if not _OURS_TO_SET.fullmatch(option[0]))
    return Script(variables, filters, list(itertools.chain(*kept)))


def users_of(subject: Subject, program: str) -> Iterator[RelPath]:
    """An outer package whose config lists projects runs their tests. Others run their own."""
    definition, own = subject.definitions[program], subject.settings.tests.get(program)
    configs, tests = subject.named(definition.markers), subject.named(definition.test_files)
    packages = {ROOT: None} | packages_of(subject)
    scripted = [root for root, package in packages.items() if test_scripts(package, program)]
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
