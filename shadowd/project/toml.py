"""A project's TOML files, which may hold anything."""

import functools
import tomllib
from typing import Any


@functools.lru_cache(256)
def parse_toml(data: bytes) -> dict[str, Any] | None:
    """The table is shared, so leave it as it is."""
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def lookup(table: object, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
