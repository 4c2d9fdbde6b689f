"""Finds renames among changes by content, so it does not matter how the files were moved."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.paths import RelPath, basename
from shadowd.store.blobs import Blobs, digest_of
from shadowd.store.store import Store

_MIN_SIMILARITY = 0.5
_MAX_SIZE = 1 << 20
_MAX_PAIRS = 40_000  # past this, only files of the same name are compared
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
    if not gone or not come:
        return {}
    by_name = len(gone) * len(come) > _MAX_PAIRS
    olds: dict[str, list[tuple[RelPath, Counter[int]]]] = defaultdict(list)
    for path, entry in gone.items():
        olds[basename(path) if by_name else ""].append((path, _lines(entry, blobs)))
    scored = []
    for path, entry in come.items():
        new = _lines(entry, blobs)
        for source, old in olds[basename(path) if by_name else ""]:
            score = (old & new).total() / max(old.total(), new.total(), 1)
            if score >= _MIN_SIMILARITY:
                scored.append((-score, basename(source) != basename(path), path, source))
    sources: dict[RelPath, RelPath] = {}
    used: set[RelPath] = set()
    for _, _, path, source in sorted(scored):
        if path not in sources and source not in used:
            sources[path] = source
            used.add(source)
    return sources


def _lines(entry: Entry, blobs: Blobs) -> Counter[int]:
    if entry.kind is Kind.SYMLINK or blobs.size(entry.digest) > _MAX_SIZE:
        return Counter()
    return Counter(
        hash(text) for line in blobs.read(entry.digest).splitlines() if (text := line.strip())
    )
