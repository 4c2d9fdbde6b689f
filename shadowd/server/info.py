"""What this daemon is and can do."""

import importlib.metadata

FEATURES = (
    *("open", "restore", "apply", "files", "diff", "lint", "try", "promote", "undo", "gc"),
    *("prompt", "notebooks", "review", "history", "log", "rewind", "sync", "fork", "compare"),
    *("export", "events", "stats", "run", "trust", "fix", "navigate", "grep", "unsaved"),
)


def version() -> str:
    return importlib.metadata.version("shadow-workspace")
