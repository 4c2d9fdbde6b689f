"""What a command is started with, and what comes of it."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class TerminalSize(NamedTuple):
    rows: int
    columns: int


class Output(NamedTuple):
    data: bytes
    is_error: bool


PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
REPORT = "\0"
"""Among the words: the descriptor on which a wrapper says whether it has started the command."""


class Wrapper(NamedTuple):
    """A program that sets the command's surroundings up, and then starts it."""

    words: Sequence[str]
    name: str
    """Of its process. It complains on the command's own stream, with this and a colon in front."""
    started: str
    """What it reports once it has started the command."""


@dataclass(frozen=True, slots=True)
class Launch:
    command: Sequence[str]
    cwd: Path
    environment: Mapping[str, str]
    terminal: bool = False
    supervised: bool = True
    """Whether a launcher runs it. Only that can take a report, or mount an overlay."""
    wrapper: Wrapper | None = None
    overlay: Sequence[Path] = ()
    """The mount point, the work folder, then the layers from the top."""
    caches: Sequence[Sequence[Path]] = ()
    """More of the same. One that cannot be mounted stays an empty folder."""
    in_memory: Sequence[Path] = ()
    """The file systems that its wrapper makes for it."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """By their names in `resource`."""
    lock: Path | None = None
    umask: int | None = None

    @property
    def words(self) -> list[str]:
        return [*(self.wrapper.words if self.wrapper else ()), *self.command]

    @property
    def first_cwd(self) -> Path:
        """A folder entered before a wrapper's mounts would be the real one."""
        return Path("/") if self.wrapper else self.cwd


class Ended(NamedTuple):
    status: int
    """128 and up for a signal."""
    complaint: str
    """Why it never started."""
