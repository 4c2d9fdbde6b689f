"""The commits that a shadow's commands have made, as a git pack."""

import json
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.store.database import Records


@dataclass(frozen=True, slots=True)
class Commits:
    parent: str
    """The commit of the shadow's snapshot when they were made."""
    branch: str
    """The ref that is checked out; empty if there is none."""
    refs: dict[str, str]
    """HEAD, and those that differ from the user's."""
    pack: Digest


class CommitRecords(Records):
    def of(self, shadow_id: str, parent: str) -> Commits | None:
        sql = "SELECT refs, pack FROM commits WHERE shadow = ? AND parent = ?"
        for refs, pack in self._database.query(sql, shadow_id, parent):
            branch, ids = json.loads(refs)
            return Commits(parent, branch, ids, pack)
        return None

    def save(self, shadow_id: str, made: Commits) -> None:
        sql = "INSERT OR REPLACE INTO commits SELECT id, ?, ?, ? FROM shadows WHERE id = ?"
        refs = json.dumps([made.branch, made.refs])
        self._database.execute(sql, made.parent, refs, made.pack, shadow_id)

    def packs(self) -> list[tuple[str, Digest]]:
        return self._database.query("SELECT shadow, pack FROM commits")
