"""The stored form of shadows and their revisions."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from shadowd.entries import Digest
from shadowd.store.database import Records


class State(StrEnum):
    OPEN = auto()
    CLOSED = auto()
    EXPIRED = auto()


@dataclass(frozen=True, slots=True)
class Shadow:
    id: str
    name: str
    workspace: Path
    state: State
    revision: int
    base: Digest
    """The snapshot, plus any ignored file that an edit has named, as it was then."""
    head: Digest
    promoted: Digest
    """The last state that reached the workspace, and so the base of the next merge."""
    branch: str
    commit_id: str
    """What the workspace had checked out at the opening or last sync; empty outside git."""
    group_name: str
    parent: str
    """The shadow that it was forked from, as long as they share a past."""
    family: str
    """Shared by a shadow and its forks, at any remove. A sync starts a new one."""
    python_prefix: str
    """The opening client's active Python environment, if it had one."""
    idle_timeout: float
    opened_at: float
    active_at: float
    closed_at: float | None = None


@dataclass(frozen=True, slots=True)
class Revision:
    number: int
    base: Digest
    head: Digest
    action: str
    made_at: float


_COLUMNS = Shadow.__match_args__
_BYTES_COLUMNS = ("workspace", "branch", "python_prefix")


_path = functools.lru_cache(Path)  # most shadows share theirs


def _from_row(row: Any) -> Shadow:
    values = dict(zip(_COLUMNS, row, strict=True))
    values |= {column: os.fsdecode(values[column]) for column in _BYTES_COLUMNS}
    values |= {"workspace": _path(values["workspace"]), "state": State(values["state"])}
    return Shadow(**values)


def _stored(column: str, value: Any) -> object:
    return os.fsencode(value) if column in _BYTES_COLUMNS else value


class ShadowRecords(Records):
    def _select(self, where: str, *parameters: object) -> list[Shadow]:
        sql = f"SELECT {', '.join(_COLUMNS)} FROM shadows WHERE {where} ORDER BY rowid"
        return [_from_row(row) for row in self._database.query(sql, *parameters)]

    def get(self, shadow_id: str) -> Shadow | None:
        return next(iter(self._select("id = ?", shadow_id)), None)

    def with_prefix(self, prefix: str) -> list[Shadow]:
        return self._select("id >= ? AND id < ?", prefix, prefix + "~")

    def named(self, name: str) -> list[Shadow]:
        return self._select("name = ? AND name != ''", name)

    def open(self) -> list[Shadow]:
        return self._select("state = 'open'")

    def count_open(self) -> int:
        return int(self._database.query("SELECT count(*) FROM shadows WHERE state = 'open'")[0][0])

    def open_workspaces(self) -> set[Path]:
        rows = self._database.query("SELECT DISTINCT workspace FROM shadows WHERE state = 'open'")
        return {Path(os.fsdecode(root)) for (root,) in rows}

    def closed(self) -> list[Shadow]:
        return self._select("state != 'open'")

    def in_group(self, group: str) -> list[Shadow]:
        return self._select("state = 'open' AND group_name = ? AND group_name != ''", group)

    def of_family(self, family: str) -> list[Shadow]:
        return self._select("family = ?", family)

    def revisions(self, shadow_id: str) -> list[Revision]:
        sql = (
            "SELECT number, base, head, action, made_at FROM revisions WHERE shadow = ? ORDER BY 1"
        )
        return [Revision(*row) for row in self._database.query(sql, shadow_id)]

    def snapshot_time(self, shadow_id: str) -> float:
        sql = "SELECT max(made_at) FROM revisions WHERE shadow = ? AND action IN ('open', 'sync')"
        return float(self._database.query(sql, shadow_id)[0][0] or 0)

    def idle(self, now: float) -> list[Shadow]:
        return self._select("state = 'open' AND active_at + idle_timeout <= ?", now)

    def add(self, shadow: Shadow) -> None:
        marks = ", ".join("?" * len(_COLUMNS))
        row = [_stored(column, getattr(shadow, column)) for column in _COLUMNS]
        with self._database.transaction():
            sql = f"INSERT INTO shadows ({', '.join(_COLUMNS)}) VALUES ({marks})"
            self._database.execute(sql, *row)
            self._log(shadow, "open", shadow.opened_at)

    def add_revision(self, shadow: Shadow, action: str, now: float) -> None:
        with self._database.transaction():
            trees, past = ("base", "head", "promoted"), ("branch", "commit_id", "parent", "family")
            self._set(shadow, "revision", *trees, *past)
            self._log(shadow, action, now)

    def save_promoted(self, shadow: Shadow) -> None:
        self._set(shadow, "promoted")

    def save_state(self, shadow: Shadow) -> None:
        self._set(shadow, "state", "name", "active_at", "closed_at")

    def save_activity(self, times: Mapping[str, float]) -> None:
        rows = [(time, shadow_id) for shadow_id, time in times.items()]
        self._database.execute_many("UPDATE shadows SET active_at = ? WHERE id = ?", rows)

    def remove(self, shadow_id: str) -> None:
        self._database.execute("DELETE FROM shadows WHERE id = ?", shadow_id)

    def trees(self) -> list[tuple[str, Digest]]:
        """Every tree that a shadow needs, with that shadow's id."""
        return self._database.query(
            "SELECT shadow, base FROM revisions UNION SELECT shadow, head FROM revisions "
            "UNION SELECT id, promoted FROM shadows"
        )

    def _set(self, shadow: Shadow, *columns: str) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        values = [_stored(column, getattr(shadow, column)) for column in columns]
        self._database.execute(f"UPDATE shadows SET {assignments} WHERE id = ?", *values, shadow.id)

    def _log(self, shadow: Shadow, action: str, now: float) -> None:
        self._database.execute(
            "INSERT INTO revisions (shadow, number, base, head, action, made_at) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(shadow.id, shadow.revision, shadow.base, shadow.head, action, now),
        )
