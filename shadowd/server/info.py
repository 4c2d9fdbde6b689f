"""What this daemon is and can do."""

from collections.abc import Iterator

from shadowd.settings import Confinement, SandboxSettings

FEATURES = (
    *("open", "restore", "apply", "files", "diff", "lint", "try", "promote", "undo", "gc"),
    *("prompt", "notebooks", "review", "history", "log", "rewind", "sync", "fork", "compare"),
    *("export", "events", "stats", "run", "trust", "fix", "navigate", "grep", "unsaved"),
    *("check", "run.holes", "run.limits", "hook", "run.live", "ask"),
)


def containment(defaults: SandboxSettings) -> Iterator[str]:
    """What holds for a command that asks for no policy."""
    if defaults.policy is not Confinement.NONE:
        if not (defaults.network or defaults.allow_hosts or defaults.connect):
            yield "run.offline"
        if not defaults.writable and defaults.private_tmp is not False:
            yield "run.contained"
