"""The folder in which a command gets its `files`, and may leave more."""

import os
import stat
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from shadowd.executor.base import FILES, Command
from shadowd.paths import ROOT, RelPath
from shadowd.store.blobs import Blobs
from shadowd.system import at, remove_tree
from shadowd.views.ignored import walk
from shadowd.views.layer import Layer, Stamp

IN_SANDBOX = Path("/run/shadowd-files")

_MAX_BYTES = 64 << 20


def give_files(command: Command, folder: Path, seen_at: Path, blobs: Blobs) -> Command:
    remove_tree(folder)
    folder.mkdir()
    for path, data in (command.files or {}).items():
        Layer(folder, blobs).put(RelPath(path), data, Stamp(0))
    words = tuple(word.replace(FILES, str(seen_at)) for word in command.words)
    variables = {k: v.replace(FILES, str(seen_at)) for k, v in command.environment.items()}
    return replace(command, words=words, environment=variables)


def take_files(folder: Path, given: Mapping[str, bytes]) -> dict[str, bytes]:
    """Nothing may run there any more. It follows no link."""
    found, room = {}, _MAX_BYTES
    for path, status in walk(folder, ROOT, ["__pycache__"]):
        is_new = stat.S_ISREG(status.st_mode) and path not in given
        if is_new and status.st_size <= room and os.access(at(folder, path), os.R_OK):
            found[str(path)] = Path(at(folder, path)).read_bytes()
            room -= status.st_size
    return found
