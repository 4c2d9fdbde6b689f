"""The stored form of promotions, and the journals of those under way."""

import json
import os
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from shadowd.entries import Digest
from shadowd.store.database import Records
from shadowd.store.plans import Plan, decode_plan, encode_plan


@dataclass(frozen=True, slots=True)
class Promotion:
    id: str
    shadow_id: str
    workspace: Path
    revision: int
    promoted_before: Digest
    promoted_after: Digest
    made_at: float
    name: str
    group_name: str
    """Those of its shadow, which may be gone before it."""
    branch: str
    family: str
    undone_at: float | None = None
    undone_by: str = ""
    """The promotion whose plan holds the undoing of this one, so that undoing it redoes this."""
    agent: str = ""
    """The host, if this is the checkpoint of an agent's turn, or its undoing."""


class JournalState(StrEnum):
    WRITING = auto()
    """Files are being replaced. Found at start-up, it is rolled back."""
    COMMITTED = auto()
    """Only temporary files remain to be removed."""
    PARTIAL = auto()
    """Rolled back, but for `leftovers`, which need a person."""


@dataclass(frozen=True, slots=True)
class Journal:
    id: str
    workspace: Path
    state: JournalState
    leftovers: tuple[str, ...]
    made_at: float


def _from_row(row: Any) -> Promotion:
    found = Promotion(*row)
    return replace(found, workspace=Path(os.fsdecode(row[2])), branch=os.fsdecode(found.branch))


class PromotionRecords(Records):
    def _select(self, where: str, *parameters: object) -> list[Promotion]:
        rows = self._database.query(
            "SELECT id, shadow, workspace, revision, promoted_before, promoted_after, made_at, "
            "name, group_name, branch, family, undone_at, undone_by, agent "
            f"FROM promotions WHERE {where} ORDER BY rowid",
            *parameters,
        )
        return list(map(_from_row, rows))

    def with_prefix(self, prefix: str) -> list[Promotion]:
        """Oldest first, as are the other lists."""
        return self._select("id >= ? AND id < ?", prefix, prefix + "~")

    def of_shadow(self, prefix: str) -> list[Promotion]:
        return self._select("shadow >= ? AND shadow < ?", prefix, prefix + "~")

    def of_workspace(self, root: Path) -> list[Promotion]:
        return self._select("workspace = ?", os.fsencode(root))

    def undone_by(self, promotion_id: str) -> list[Promotion]:
        return self._select("undone_by = ?", promotion_id)

    def of_family(self, family: str) -> list[Promotion]:
        return self._select("family = ?", family)

    def makers(self) -> set[str]:
        """The ids of the shadows and of the families that have any."""
        rows = self._database.query("SELECT DISTINCT shadow, family FROM promotions")
        return {each for row in rows for each in row}

    def since(self, time: float) -> list[Promotion]:
        return self._select("made_at >= ?", time)

    def plan(self, promotion_id: str) -> Plan:
        rows = self._database.query("SELECT plan FROM promotions WHERE id = ?", promotion_id)
        return decode_plan(rows[0][0])

    def add(self, promotion: Promotion, plan: Plan) -> None:
        self._database.execute(
            "INSERT INTO promotions (id, shadow, workspace, revision, promoted_before, "
            "promoted_after, plan, made_at, name, group_name, branch, family, agent) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(promotion.id, promotion.shadow_id, os.fsencode(promotion.workspace)),
            *(promotion.revision, promotion.promoted_before, promotion.promoted_after),
            *(encode_plan(plan), promotion.made_at, promotion.name, promotion.group_name),
            *(os.fsencode(promotion.branch), promotion.family, promotion.agent),
        )

    def save_undone(self, promotion: Promotion) -> None:
        sql = "UPDATE promotions SET undone_at = ?, undone_by = ? WHERE id = ?"
        self._database.execute(sql, promotion.undone_at, promotion.undone_by, promotion.id)

    def remove(self, promotion_id: str) -> None:
        self._database.execute("DELETE FROM promotions WHERE id = ?", promotion_id)

    def journals(self) -> list[Journal]:
        rows = self._database.query(
            "SELECT id, workspace, state, leftovers, made_at FROM journals ORDER BY rowid"
        )
        return [
            Journal(id_, Path(os.fsdecode(root)), JournalState(state), tuple(json.loads(left)), at)
            for id_, root, state, left, at in rows
        ]

    def journal_plan(self, journal_id: str) -> Plan:
        rows = self._database.query("SELECT plan FROM journals WHERE id = ?", journal_id)
        return decode_plan(rows[0][0])

    def begin_journal(self, journal_id: str, workspace: Path, plan: Plan, now: float) -> None:
        self._database.execute(
            "INSERT INTO journals VALUES (?, ?, ?, ?, '[]', ?)",
            *(journal_id, os.fsencode(workspace), JournalState.WRITING, encode_plan(plan), now),
        )

    def mark_journal(
        self, journal_id: str, state: JournalState, leftovers: tuple[str, ...] = ()
    ) -> None:
        self._database.execute(
            "UPDATE journals SET state = ?, leftovers = ? WHERE id = ?",
            *(state, json.dumps(leftovers), journal_id),
        )

    def end_journal(self, journal_id: str) -> None:
        self._database.execute("DELETE FROM journals WHERE id = ?", journal_id)
