"""Finds renames among changes by content, so it does not matter how the files were moved."""

import contextlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from rapidfuzz.distance import Indel

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.errors import ShadowError
from shadowd.paths import RelPath, basename
from shadowd.store.blobs import Blobs, digest_of
from shadowd.store.store import Store

_MIN_SIMILARITY = 0.5
_MAX_SIZE = 1 << 20
_CANDIDATES = 32
_EMPTY = digest_of(b"")


def tree_changes(store: Store, old: Digest, new: Digest) -> list[Change]:
    return with_renames(store.trees.diff(old, new), store.blobs)


def with_renames(changes: Iterable[Change], blobs: Blobs) -> list[Change]:
    """Folds each deletion into the addition of the same or similar bytes, if there is one."""
    listed = list(changes)
    gone = {c.path: c.old for c in listed if c.old and not c.new and c.old.digest != _EMPTY}
    come = {c.path: c.new for c in listed if c.new and not c.old and c.new.digest != _EMPTY}
    if not gone or not come:
        return listed
    sources = _identical(gone, come)
    used = set(sources.values())
    sources |= _similar(
        {path: entry for path, entry in gone.items() if path not in used},
        {path: entry for path, entry in come.items() if path not in sources},
        blobs,
    )
    used = set(sources.values())
    return [
        Change(c.path, gone[sources[c.path]], c.new, sources[c.path]) if c.path in sources else c
        for c in listed
        if c.path not in used
    ]


def _identical(gone: dict[RelPath, Entry], come: dict[RelPath, Entry]) -> dict[RelPath, RelPath]:
    sources: dict[RelPath, RelPath] = {}
    used: set[RelPath] = set()
    for by_name in (True, False):
        waiting: dict[tuple[Digest, bool, str], list[RelPath]] = defaultdict(list)
        for path, entry in reversed(gone.items()):
            if path not in used:
                waiting[_identity(path, entry, by_name)].append(path)
        for path, entry in come.items():
            if path not in sources and (twins := waiting.get(_identity(path, entry, by_name))):
                sources[path] = twins.pop()
                used.add(sources[path])
    return sources


def _identity(path: RelPath, entry: Entry, by_name: bool) -> tuple[Digest, bool, str]:
    return entry.digest, entry.kind is Kind.SYMLINK, basename(path) if by_name else ""


def _similar(
    gone: dict[RelPath, Entry], come: dict[RelPath, Entry], blobs: Blobs
) -> dict[RelPath, RelPath]:
    """Each new file is compared with a few old ones only, so time grows with their number."""
    if not gone or not come:
        return {}
    olds = {path: _lines(entry, blobs) for path, entry in gone.items()}
    holders: dict[object, list[RelPath]] = defaultdict(list)
    for path, lines in olds.items():
        for feature in (*lines, *_path_parts(path)):
            holders[feature].append(path)
    scored = []
    for number, (path, entry) in enumerate(come.items()):
        new = _lines(entry, blobs)
        groups = (holders[feature] for feature in (*_path_parts(path), *new) if feature in holders)
        for source in _candidates(groups, number / len(come)):
            score = len(olds[source] & new) / max(len(olds[source]), len(new), 1)
            if score >= _MIN_SIMILARITY:
                renamed = basename(source) != basename(path)
                scored.append((-score, renamed, Indel.distance(source, path), path, source))
    sources: dict[RelPath, RelPath] = {}
    used: set[RelPath] = set()
    for *_, path, source in sorted(scored):
        if path not in sources and source not in used:
            sources[path] = source
            used.add(source)
    return sources


def _candidates(groups: Iterable[list[RelPath]], position: float) -> set[RelPath]:
    """From the smallest groups. Of a large one, those at about the same position in the order."""
    found: set[RelPath] = set()
    for group in sorted(groups, key=len):
        start = max(int(position * len(group)) - _CANDIDATES // 2, 0)
        found.update(group if len(group) <= _CANDIDATES else group[start : start + _CANDIDATES])
        if len(found) >= _CANDIDATES:
            break
    return found


def _path_parts(path: RelPath) -> list[str]:
    """Its name, that with its folder, and so on."""
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]


def _lines(entry: Entry, blobs: Blobs) -> frozenset[int]:
    """A number for each line that is not blank. Equal lines are told apart by their count."""
    with contextlib.suppress(ShadowError):  # a damaged file must not keep the others from view
        if entry.kind is not Kind.SYMLINK and blobs.size(entry.digest) <= _MAX_SIZE:
            counts = Counter(filter(None, map(bytes.strip, blobs.read(entry.digest).splitlines())))
            return frozenset(
                zlib.crc32(text, n) for text, times in counts.items() for n in range(times)
            )
    return frozenset()
