"""What this daemon is and can do."""

import importlib.metadata

FEATURES = ("open", "restore", "apply", "files", "diff", "lint", "try", "promote", "undo", "gc")


def version() -> str:
    return importlib.metadata.version("shadow-workspace")
