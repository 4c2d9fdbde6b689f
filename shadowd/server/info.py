"""What this daemon is and can do."""

import importlib.metadata

FEATURES: tuple[str, ...] = (
    "open",
    "restore",
    "apply",
    "files",
    "diff",
    "lint",
    "try",
    "promote",
    "undo",
    "gc",
)
FEATURES += ("prompt", "notebooks")


def version() -> str:
    return importlib.metadata.version("shadow-workspace")
