"""The `package.json` files of a tree, and how their packages depend on each other."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any

from shadowd.entries import Digest
from shadowd.paths import ROOT, RelPath, ancestors, join
from shadowd.project.toml import lookup
from shadowd.store.store import Store
from shadowd.text import readable

PACKAGE = "package.json"
DEPENDENCY_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")

Packages = Mapping[RelPath, Any]
"""By folder. A manifest may hold anything."""


def parse_package(data: bytes) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(readable(data))
    return None


def table(package: Any, *keys: str) -> dict[str, str]:
    found = lookup(package, *keys)
    return {key: str(value) for key, value in found.items()} if isinstance(found, dict) else {}


def requirements(package: Any, kinds: Iterable[str] = DEPENDENCY_KINDS) -> dict[str, str]:
    return {name: wanted for kind in kinds for name, wanted in table(package, kind).items()}


def owner_of(packages: Packages, path: RelPath) -> RelPath:
    return next(filter(packages.__contains__, ancestors(path)), ROOT)


def built_files(store: Store, tree: Digest, folder: RelPath, package: Any) -> list[RelPath]:
    """The files by which a package is imported, if the tree has none of them."""
    keys = ("types", "typings", "main", "module", "exports")
    names = re.findall(r'"([^"]+\.[cm]?[jt]sx?)"', json.dumps([lookup(package, k) for k in keys]))
    paths = [RelPath(posixpath.normpath(join(folder, name))) for name in names]
    fixed = (re.sub(r"/[^/]*\*.*", "", path) for path in paths)
    return [] if any(store.trees.find(tree, path) for path in fixed) else paths


def dependencies(packages: Packages) -> dict[str, list[RelPath]]:
    """By folder, the folders of the workspace's packages that each depends on."""
    folders = {str(lookup(package, "name")): folder for folder, package in packages.items()}
    return {
        folder: [folders[name] for name in requirements(package) if name in folders]
        for folder, package in packages.items()
    }


def dependants(direct: Iterable[str], imports: Mapping[str, Iterable[str]]) -> set[str]:
    """With all that import them, at any remove."""
    found = set(direct)
    while more := {name for name, used in imports.items() if not found.isdisjoint(used)} - found:
        found |= more
    return found
