"""A project's TOML files, which may hold anything."""

import functools
import tomllib
from typing import Any

_SMALL = 50_000


def parse_toml(data: bytes) -> dict[str, Any] | None:
    """Do not alter the result: every lint asks many times about the same few files."""
    return _remembered(data) if len(data) < _SMALL else _parse(data)


def _parse(data: bytes) -> dict[str, Any] | None:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


_remembered = functools.lru_cache(256)(_parse)


def lookup(table: object, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
