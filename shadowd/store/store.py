"""The state folder, opened."""

import os
from pathlib import Path

from shadowd.store.blobs import Blobs, digest_of
from shadowd.store.commits import CommitRecords
from shadowd.store.damage import Orphans
from shadowd.store.database import Database
from shadowd.store.figures import Figures
from shadowd.store.installs import Installs
from shadowd.store.promotions import PromotionRecords
from shadowd.store.reserve import Reserve
from shadowd.store.reviews import ReviewRecords
from shadowd.store.sessions import Sessions
from shadowd.store.shadows import ShadowRecords
from shadowd.store.trees import Trees
from shadowd.store.trust import Trust
from shadowd.system import PRIVATE, remove_tree


class Store:
    """Its parts block, and may be called from any thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.orphans = Orphans(folder)
        # First, so that a store of a newer format is refused before anything in it is touched.
        self.database = Database(folder / "shadowd.db", self._flush_blobs, self.orphans.note)
        self.scratch, self.caches = folder / "scratch", folder / "caches"
        remove_tree(self.scratch)
        self.scratch.mkdir(mode=PRIVATE)
        self.reserve = Reserve(folder)
        self.blobs = Blobs(folder / "blobs", self.scratch)
        self.trees = Trees(self.database)
        self.shadows = ShadowRecords(self.database)
        self.promotions = PromotionRecords(self.database)
        self.reviews = ReviewRecords(self.database)
        self.installs = Installs(self.database)
        self.commits = CommitRecords(self.database)
        self.sessions = Sessions(self.database)
        self.trust = Trust(self.database)
        self.figures = Figures(self.database)

    def cache_of(self, workspace: Path) -> Path:
        """It and its namesakes with a suffix outlast a restart, but may be deleted at any time."""
        return self.caches / digest_of(os.fsencode(workspace)).hex()[:16]

    @property
    def damage(self) -> int:
        """Grows whenever something stored is found missing or damaged."""
        return self.blobs.damage + self.trees.damage

    def _flush_blobs(self) -> None:
        self.blobs.flush()

    def close(self) -> None:
        self.database.close()
