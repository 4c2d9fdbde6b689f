"""Snapshots as trees of hashed listings: two that differ in one file share all but its folders."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import ROOT, RelPath, ancestors, join
from shadowd.store.blobs import digest_of
from shadowd.store.database import PAGE, Database

Listing = Mapping[str, Entry]
Updates = Mapping[RelPath, Entry | None]

EMPTY_TREE = digest_of(b"")

_KINDS = {ord(kind.value): kind for kind in Kind}
_CACHED_LISTINGS = 4096
_PUT = """INSERT INTO trees VALUES (?, ?)
ON CONFLICT (digest) DO UPDATE SET listing = excluded.listing WHERE listing != excluded.listing"""


def _encode(listing: Listing) -> bytes:
    """Per name, in order: the kind's letter, the digest, the name and a NUL."""
    return b"".join(
        entry.kind.value.encode() + entry.digest + os.fsencode(name) + b"\0"
        for name, entry in sorted(listing.items())
    )


def decode(data: bytes) -> Listing:
    listing, start = {}, 0
    while start < len(data):
        end = data.index(b"\0", start + 33)
        entry = Entry(_KINDS[data[start]], Digest(data[start + 1 : start + 33]))
        listing[os.fsdecode(data[start + 33 : end])] = entry
        start = end + 1
    return listing


def _subtree(entry: Entry | None) -> Digest:
    return entry.digest if entry and entry.kind is Kind.FOLDER else EMPTY_TREE


def _leaf(entry: Entry | None) -> Entry | None:
    return entry if entry and entry.kind is not Kind.FOLDER else None


class Trees:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.damage = 0
        self.listing = functools.lru_cache(_CACHED_LISTINGS)(self._load)

    def _load(self, tree: Digest) -> Listing:
        if tree == EMPTY_TREE:
            return {}
        rows = self._database.query("SELECT listing FROM trees WHERE digest = ?", tree)
        if not rows or digest_of(rows[0][0]) != tree:
            self.damage += 1
            message = f"The stored folder {tree.hex()} is missing or damaged."
            hint = "If the workspace still has those files, opening a new shadow mends it."
            raise ShadowError(Code.DAMAGED, message, hint)
        return decode(rows[0][0])

    def has(self, tree: Digest) -> bool:
        query = "SELECT 1 FROM trees WHERE digest = ?"
        return tree == EMPTY_TREE or bool(self._database.query(query, tree))

    def encoded(self, tree: Digest) -> bytes:
        return _encode(self.listing(tree))

    def put(self, encoded: Mapping[Digest, bytes]) -> None:
        """What they list must be stored, or be among them."""
        if encoded:
            self._database.execute_many(_PUT, list(encoded.items()))

    def find(self, tree: Digest, path: str) -> Entry | None:
        """The file, link or folder at a path."""
        entry: Entry | None = Entry(Kind.FOLDER, tree)
        for name in path.split("/") if path else ():
            entry = self.listing(_subtree(entry)).get(name)
        return entry

    def file(self, tree: Digest, path: str) -> Entry | None:
        """The file or link at a path."""
        return _leaf(self.find(tree, path))

    def is_free(self, path: RelPath, *trees: Digest) -> bool:
        """Whether none of them has anything at a path, or a file on the way there."""
        blocked = (self.file(tree, above) for tree in trees for above in ancestors(path))
        return not any(self.find(tree, path) for tree in trees) and not any(blocked)

    def walk(self, tree: Digest, prefix: RelPath = ROOT) -> Iterator[tuple[RelPath, Entry]]:
        for name, entry in self.listing(tree).items():
            if entry.kind is Kind.FOLDER:
                yield from self.walk(entry.digest, join(prefix, name))
            else:
                yield join(prefix, name), entry

    def files_of(self, entry: Entry, path: RelPath) -> Iterable[tuple[RelPath, Entry]]:
        """Those below a folder, or else the file itself."""
        return self.walk(entry.digest, path) if entry.kind is Kind.FOLDER else [(path, entry)]

    def diff(self, old: Digest, new: Digest, prefix: RelPath = ROOT) -> Iterator[Change]:
        """The files that differ. Equal folders are not entered."""
        if old == new:
            return
        left, right = self.listing(old), self.listing(new)
        for name in sorted({name for name, _ in left.items() ^ right.items()}):
            before, after = left.get(name), right.get(name)
            if _leaf(before) or _leaf(after):
                yield Change(join(prefix, name), _leaf(before), _leaf(after))
            yield from self.diff(_subtree(before), _subtree(after), join(prefix, name))

    def clashes(self, tree: Digest, updates: Updates) -> Iterator[tuple[RelPath, RelPath]]:
        """Each file to be set that would lie below another file, or above one; with that other."""
        for path in (path for path, entry in updates.items() if entry):
            yield from (
                (path, above)
                for above in ancestors(path)
                if updates.get(above, self.file(tree, above))
            )
            inside = self.walk(_subtree(self.find(tree, path)), path)
            if kept := next((inner for inner, entry in inside if updates.get(inner, entry)), None):
                yield path, kept

    def update(self, tree: Digest, updates: Updates) -> Digest:
        """A tree with these files set, or removed where the value is None.

        What is set displaces a file or folder in its way. A folder goes with its last file.
        """
        made: list[tuple[Digest, bytes]] = []
        result = self._update(tree, updates.items(), made)
        if made:
            self._database.execute_many(_PUT, made)
        return result

    def _update(
        self,
        tree: Digest,
        updates: Iterable[tuple[str, Entry | None]],
        made: list[tuple[Digest, bytes]],
    ) -> Digest:
        listing = dict(self.listing(tree))
        files: dict[str, Entry] = {}
        below: dict[str, list[tuple[str, Entry | None]]] = defaultdict(list)
        for path, entry in updates:
            name, _, rest = path.partition("/")
            if rest:
                below[name].append((rest, entry))
            elif entry:
                files[name] = entry
            elif _leaf(listing.get(name)):
                del listing[name]
        for name, inner in below.items():
            subtree = self._update(_subtree(listing.get(name)), inner, made)
            if subtree != EMPTY_TREE:
                listing[name] = Entry(Kind.FOLDER, subtree)
            elif not _leaf(listing.get(name)):
                listing.pop(name, None)
        data = _encode(listing | files)
        digest = digest_of(data)
        if digest not in (tree, EMPTY_TREE):
            made.append((digest, data))
        return digest

    def sizes(self) -> list[tuple[Digest, int]]:
        return self._database.query("SELECT digest, length(listing) FROM trees")

    def remove(self, sizes: Mapping[Digest, int]) -> None:
        """In steps that fit on the disk, as SQLite logs every page that it frees."""
        waiting = list(sizes)
        while waiting:
            self._database.checkpoint()
            room = self._database.room()
            with self._database.transaction():
                while waiting and room > 0:
                    room -= sizes[tree := waiting.pop()] + 3 * PAGE
                    self._database.execute("DELETE FROM trees WHERE digest = ?", tree)
        self.listing.cache_clear()
