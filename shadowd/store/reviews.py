"""What a reviewer has said of each hunk."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from shadowd.paths import RelPath
from shadowd.store.database import Records


class Verdict(StrEnum):
    PENDING = auto()
    ACCEPTED = auto()
    REJECTED = auto()


@dataclass(frozen=True, slots=True)
class Decision:
    hunk_id: str
    verdict: Verdict
    path: RelPath
    patch: bytes
    """Kept for a rejected hunk, which is in no diff any more."""


class ReviewRecords(Records):
    def of(self, shadow_id: str) -> dict[str, Decision]:
        rows = self._database.query(
            "SELECT hunk, verdict, path, patch FROM reviews WHERE shadow = ? ORDER BY rowid",
            shadow_id,
        )
        return {h: Decision(h, Verdict(v), RelPath(os.fsdecode(p)), text) for h, v, p, text in rows}

    def save(self, shadow_id: str, decisions: Iterable[Decision]) -> None:
        rows = [(shadow_id, d.hunk_id, d.verdict, os.fsencode(d.path), d.patch) for d in decisions]
        self._database.execute_many("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)", rows)
