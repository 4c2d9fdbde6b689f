"""Says which file a damaged blob is, and keeps the blobs that a lost database has left behind."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shadowd.entries import Digest, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import ROOT, RelPath, join
from shadowd.text import some

if TYPE_CHECKING:
    from shadowd.store.store import Store


def with_file_names(store: "Store", error: ShadowError) -> ShadowError:
    """A blob does not know its names, so they are sought once it has turned out damaged."""
    if error.code is not Code.DAMAGED or "digest" not in error.details:
        return error
    digest, names = Digest(bytes.fromhex(error.details["digest"])), set[str]()
    with contextlib.suppress(ShadowError):
        names.update(_in_shadows(store, digest))
    for promotion in () if names else store.promotions.with_prefix(""):
        with contextlib.suppress(ShadowError):
            steps = store.promotions.plan(promotion.id).steps
            names.update(s.path for s in steps if s.before and s.before.entry.digest == digest)
    if not names:
        return error
    message = f"The stored copy of {some(sorted(names))} is missing or damaged."
    return ShadowError(error.code, message, error.hint, error.details | {"path": min(names)})


def _in_shadows(store: "Store", digest: Digest) -> Iterator[RelPath]:
    waiting = [(ROOT, tree) for _, tree in store.shadows.trees()]
    seen = set(waiting)
    while waiting:
        folder, tree = waiting.pop()
        for name, entry in store.trees.listing(tree).items():
            found = join(folder, name), entry.digest
            if entry.digest == digest:
                yield found[0]
            elif entry.kind is Kind.FOLDER and found not in seen:
                seen.add(found)
                waiting.append(found)


class Orphans:
    """Without their records they look like garbage, but they may be the only copy of some work."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._list = folder / "orphans"

    def note(self) -> None:
        """Call this before a new database is set up."""
        names = [f"{blob.parent.name}{blob.name}\n" for blob in self._folder.glob("blobs/??/*")]
        if names:
            self._list.write_text("".join(names))

    def digests(self) -> set[Digest]:
        found = set()
        for name in self._list.read_text().split() if self._list.exists() else ():
            with contextlib.suppress(ValueError):
                found.add(Digest(bytes.fromhex(name)))
        return found

    def warnings(self) -> Iterator[str]:
        if self._list.exists():
            yield (
                f"{self._folder / 'shadowd.db'} was found empty or missing, so the earlier shadows "
                f"and promotions are unknown. Their files are kept in {self._folder / 'blobs'}. "
                "Stop shadowd and put a backup of the database in its place, if you have one. "
                f"Removing {self._list} lets `gc` drop those that nothing needs."
            )
