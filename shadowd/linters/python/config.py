"""Which parts of which files configure ruff and ty."""

from collections.abc import Callable

from shadowd.entries import Change
from shadowd.paths import basename
from shadowd.project.sources import source_bytes
from shadowd.project.toml import lookup, parse_toml
from shadowd.store.store import Store

CONFIG_FILES = ("pyproject.toml", "ruff.toml", ".ruff.toml", "ty.toml")

# A file of any name can be pulled in by ruff's `extend`.
_RUFF_KEYS = frozenset(
    {"lint", "select", "ignore", "extend", "extend-select", "extend-exclude", "exclude"}
    | {"per-file-ignores", "line-length", "target-version", "required-version", "builtins"}
)

Extract = Callable[[str, bytes], object]
"""Takes a file's name and bytes to the part that matters to a linter; None if no part does."""


def _pyproject(data: bytes, tool: str) -> object:
    if (table := parse_toml(data)) is None:
        return data
    parts = lookup(table, "tool", tool), lookup(table, "project", "requires-python")
    return None if parts == (None, None) else parts


def ruff_config(name: str, data: bytes) -> object:
    if name == "pyproject.toml":
        return _pyproject(data, "ruff")
    table = parse_toml(data)
    if "ruff" in name or (table and name != "ty.toml" and table.keys() & _RUFF_KEYS):
        return data if table is None else table
    return None


def ty_config(name: str, data: bytes) -> object:
    if name == "pyproject.toml":
        return _pyproject(data, "ty")
    if name == "ty.toml":
        return data if (table := parse_toml(data)) is None else table
    return None


def configures(tool: str, name: str, data: bytes) -> bool:
    if name == "pyproject.toml":
        return lookup(parse_toml(data), "tool", tool) is not None
    return name.removeprefix(".") == f"{tool}.toml"


def config_changed(store: Store, change: Change, extract: Extract) -> bool:
    old, new = (
        extract(basename(path), source_bytes(store, entry))
        if entry and path.endswith(".toml")
        else None
        for path, entry in ((change.old_path, change.old), (change.path, change.new))
    )
    return old != new or (old is not None and change.renamed_from is not None)
