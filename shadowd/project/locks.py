"""Whether a lock file still records what a manifest asks for."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from shadowd.project import node
from shadowd.project.requirements import declared, parse_requirements
from shadowd.project.toml import lookup, parse_toml
from shadowd.text import readable

Sides = tuple[Mapping[str, object], Mapping[str, object]]
"""By dependency: what the manifest asks, and what the lock has recorded of that."""

_LOCKED_KINDS = node.DEPENDENCY_KINDS[:3]


def _asked(manifest: bytes) -> dict[str, str]:
    if not isinstance(package := node.parse_package(manifest), dict):
        raise ValueError
    return node.requirements(package, _LOCKED_KINDS)


def _npm(manifest: bytes, lock: bytes, folder: str) -> Sides:
    entry = node.parse_package(lock)["packages"][folder]
    return _asked(manifest), node.requirements(entry, _LOCKED_KINDS)


def _bun(manifest: bytes, lock: bytes, folder: str) -> Sides:
    entry = node.parse_package(re.sub(rb",(?=\s*[]}])", b"", lock))["workspaces"][folder]
    return _asked(manifest), node.requirements(entry, _LOCKED_KINDS)


def _pnpm(manifest: bytes, lock: bytes, folder: str) -> Sides:
    import yaml

    start = re.sub(r"(?ms)^(packages|snapshots):.*?(?=^---|\Z)", "", readable(lock))  # the bulk
    try:
        *_, top = yaml.load_all(start, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        raise ValueError from None
    entry, asked = top.get("importers", {".": top})[folder or "."] or {}, _asked(manifest)
    locked = {n: e["specifier"] for kind in _LOCKED_KINDS for n, e in entry.get(kind, {}).items()}
    peers = node.table(node.parse_package(manifest), "peerDependencies").keys() - asked.keys()
    overridden = {re.sub(r".*>|(?<=.)@.*", "", name) for name in top.get("overrides", ())}
    return asked, {
        name: asked.get(name) if name in overridden else wanted
        for name, wanted in locked.items()
        if name not in peers
    }


def _yarn(manifest: bytes, lock: bytes, folder: str) -> Sides:
    """It does not say who asked, so only what is missing shows."""
    keys = re.findall(r"(?m)^(\S.*):\r?$", readable(lock))
    known = {each.strip('"').replace("@npm:", "@", 1) for key in keys for each in key.split(", ")}
    asked = {n: v for n, v in _asked(manifest).items() if re.match(r"[~^<>=]*\d", v)}
    return asked, {name: wanted for name, wanted in asked.items() if f"{name}@{wanted}" in known}


def _uv(manifest: bytes, lock: bytes, folder: str) -> Sides:
    own = (p for p in _packages(lock) if (folder or ".") in p.get("source", {}).values())
    entry, wanted = next(own), declared("pyproject.toml", manifest)
    if wanted is None or lookup(parse_toml(manifest), "project", "dynamic") not in (
        None,
        ["version"],
    ):
        raise ValueError
    about = entry.get("metadata", {})
    groups = about.get("requires-dist", ()), *about.get("requires-dev", {}).values()
    recorded = (each for group in groups for each in group)
    # uv records no version for a dependency that comes from a folder or a repository.
    sourced = set(
        map(canonicalize_name, lookup(parse_toml(manifest), "tool", "uv", "sources") or ())
    )
    sides: list[dict[str, object]] = []
    for found in wanted, parse_requirements(r["name"] + r.get("specifier", "") for r in recorded):
        ranges: dict[str, set[object]] = {}
        for each in found:
            ranges.setdefault(each.name, set()).update(
                () if each.name in sourced else each.specifier
            )
        sides.append({name: value for name, value in ranges.items() if name != entry["name"]})
    if version := lookup(parse_toml(manifest), "project", "version"):
        sides[0]["version"], sides[1]["version"] = Version(version), Version(entry["version"])
    return sides[0], sides[1]


def _poetry(manifest: bytes, lock: bytes, folder: str) -> Sides:
    if folder:
        raise LookupError
    versions: dict[str, str] = {
        canonicalize_name(each["name"]): each["version"] for each in _packages(lock)
    }
    wanted = {each.name: each.specifier for each in declared("pyproject.toml", manifest) or ()}
    fitting = (n for n in wanted if n in versions and wanted[n].contains(versions[n], True))
    return dict.fromkeys(wanted, True), dict.fromkeys(fitting, True)


def _cargo(manifest: bytes, lock: bytes, folder: str) -> Sides:
    table: Any = parse_toml(manifest)
    name, version = table["package"]["name"], table["package"].get("version")
    entry = next(p for p in _packages(lock) if p["name"] == name and "source" not in p)
    parts = table, *table.get("target", {}).values()
    kinds = "dependencies", "dev-dependencies", "build-dependencies"
    named = (item for part in parts for kind in kinds for item in part.get(kind, {}).items())
    asked: dict[str, object] = {lookup(about, "package") or key: True for key, about in named}
    locked: dict[str, object] = {each.split()[0]: True for each in entry.get("dependencies", ())}
    if isinstance(version, str):
        asked["version"], locked["version"] = version, entry["version"]
    return asked, locked


def _packages(lock: bytes) -> Any:
    return lookup(parse_toml(lock), "package")


LOCKS: dict[str, tuple[str, str, Callable[[bytes, bytes, str], Sides]]] = {
    "package-lock.json": (node.PACKAGE, "npm install", _npm),
    "npm-shrinkwrap.json": (node.PACKAGE, "npm install", _npm),
    "pnpm-lock.yaml": (node.PACKAGE, "pnpm install", _pnpm),
    "yarn.lock": (node.PACKAGE, "yarn install", _yarn),
    "bun.lock": (node.PACKAGE, "bun install", _bun),
    "uv.lock": ("pyproject.toml", "uv lock", _uv),
    "poetry.lock": ("pyproject.toml", "poetry lock", _poetry),
    "Cargo.lock": ("Cargo.toml", "cargo check", _cargo),
}
"""By name: its manifest, the command that updates it, and its reader."""


def out_of_step(lock_name: str, manifest: bytes, lock: bytes, folder: str) -> Iterator[str]:
    """The dependencies that differ. `folder` leads from the lock to the manifest.

    There are none if a file cannot be read, or the lock is not this manifest's.
    """
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, StopIteration):
        asked, locked = LOCKS[lock_name][2](manifest, lock, folder)
        yield from (n for n in sorted({*asked, *locked}) if asked.get(n) != locked.get(n))
