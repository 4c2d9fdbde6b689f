"""Source files: their bytes, and picking them by pattern."""

import functools
import re
from collections.abc import Callable

from pathspec import GitIgnoreSpec

from shadowd.entries import Digest, Entry, Kind
from shadowd.store.store import Store

MAX_SOURCE_BYTES = 16 << 20
"""A larger file is no source code: it is staged empty, and counts as unchecked."""


def source_bytes(store: Store, entry: Entry | None) -> bytes:
    """A regular file's bytes; empty for anything else."""
    if entry is None or entry.kind not in (Kind.FILE, Kind.EXECUTABLE):
        return b""
    too_large = store.blobs.size(entry.digest) > MAX_SOURCE_BYTES
    return b"" if too_large else store.blobs.read(entry.digest)


def read_source(store: Store, tree: Digest, path: str) -> bytes:
    return source_bytes(store, store.trees.file(tree, path))


@functools.cache
def matcher(patterns: tuple[str, ...], *, any_case: bool = False) -> Callable[[str], bool]:
    """The patterns are as in .gitignore. Most are extensions, which are quicker to test."""
    if all(re.fullmatch(r"\*\.\w+", pattern) for pattern in patterns):
        endings = tuple(pattern[1:] for pattern in patterns)
        return lambda path: (path.lower() if any_case else path).endswith(endings)
    return GitIgnoreSpec.from_lines(patterns).match_file
