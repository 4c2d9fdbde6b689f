"""The scripts that keep mypy and pyright loaded."""

import functools
from importlib import resources


@functools.cache
def script(name: str) -> str:
    """It is passed as text, since the sandbox may hide our files."""
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
