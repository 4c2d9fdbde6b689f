"""What a command is started with, and what comes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class TerminalSize(NamedTuple):
    rows: int
    columns: int


class Output(NamedTuple):
    data: bytes
    is_error: bool


@dataclass(frozen=True, slots=True)
class Launch:
    command: Sequence[str]
    cwd: Path
    environment: Mapping[str, str]
    bubblewrap: Sequence[str] = ()
    """The program and its options, if it is to be used."""
    overlay: Sequence[Path] = ()
    """The mount point, the work folder, then the layers from the top."""
    lock: Path | None = None
    umask: int | None = None


class Ended(NamedTuple):
    status: int
    """128 and up for a signal."""
    complaint: str
    """Why it never started."""
