"""What a Python project's manifest asks for, and what its environment has."""

import contextlib
import importlib.metadata
import re
from collections.abc import Iterable, Iterator
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from shadowd.paths import RelPath, ancestors
from shadowd.project.python import PythonEnvironment
from shadowd.project.toml import lookup, parse_toml
from shadowd.text import readable

Distributions = dict[str, importlib.metadata.Distribution]


def parse_requirements(lines: Iterable[object]) -> Iterator[Requirement]:
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            found = Requirement(re.split(r"\s+(?:#|\\|--)", str(line).strip())[0])
            found.name = canonicalize_name(found.name)
            yield found


def _lists(*values: Any) -> Iterator[object]:
    for value in values:
        if isinstance(value, dict):
            yield from _lists(*value.values())
        elif isinstance(value, list):
            yield from value


def declared(name: str, data: bytes) -> list[Requirement] | None:
    """In every group of a `pyproject.toml`, or in a requirements file. None if it is broken."""
    if name.endswith(".txt"):
        return list(parse_requirements(readable(data).splitlines()))
    if (table := parse_toml(data)) is None:
        return None
    own = (lookup(table, "project", key) for key in ("dependencies", "optional-dependencies"))
    groups = lookup(table, "dependency-groups"), lookup(table, "tool", "uv", "dev-dependencies")
    poetry = lookup(table, "tool", "poetry")
    parts = [
        poetry,
        *(found.values() if isinstance(found := lookup(poetry, "group"), dict) else ()),
    ]
    named = (lookup(part, key) for part in parts for key in ("dependencies", "dev-dependencies"))
    names = (name for each in named if isinstance(each, dict) for name in each if name != "python")
    return list(parse_requirements((*_lists(*own, *groups), *names)))


def installed(python: PythonEnvironment | None) -> Distributions:
    infos = (
        i for site in (python.site_folders if python else ()) for i in site.glob("*.dist-info")
    )
    at = importlib.metadata.Distribution.at
    return {canonicalize_name(info.name.partition("-")[0]): at(info) for info in infos}


def with_their_needs(wanted: Iterable[Requirement], have: Distributions) -> set[str]:
    waiting, seen = list(wanted), set[tuple[str, str]]()
    for each in waiting:
        for extra in {"", *each.extras}:
            if (each.name, extra) not in seen and each.name in have:
                needs = parse_requirements(have[each.name].requires or ())
                waiting += (n for n in needs if not n.marker or n.marker.evaluate({"extra": extra}))
            seen.add((each.name, extra))
    return {name for name, _ in seen}


def modules_of(name: str, have: Distributions) -> set[str]:
    """The names by which a distribution is imported."""
    record = have[name].read_text("RECORD") if name in have else None
    found = re.findall(r"(?m)^([\w/]+?)(?:/__init__)?(?:\.[\w-]+)?\.(?:py|so|pyd),", record or "")
    # Below a namespace, such as `google`, only the packages are its own.
    files = set(map(RelPath, found))
    tops = {file for file in files if files.isdisjoint(ancestors(file))}
    return {top.replace("/", ".") for top in tops} or {name.replace("-", "_")}
