"""What is remembered of an agent's session between two calls of its hooks."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.store.database import Records


@dataclass(frozen=True, slots=True)
class Session:
    workspace: Path
    key: str
    base: Digest
    """What its changes are judged against."""
    start: Digest
    """The files when its turn began."""
    head: Digest
    """The files at its last call."""
    linted: Digest
    """The last tree of which it has been told."""
    active_at: float
    checkpoint: str = ""
    """The promotion that holds this turn's changes."""
    prompt: str = ""
    unchecked: bool = False
    """Whether it has changed files since it last stopped."""
    sent_back: bool = False
    told: tuple[str, ...] = ()


class Sessions(Records):
    def with_key(self, key: str) -> list[Session]:
        rows = self._database.query(
            "SELECT workspace, key, base, start, head, linted, active_at, checkpoint, prompt, "
            "unchecked, sent_back, told FROM sessions WHERE key = ?",
            key,
        )
        return [
            Session(Path(os.fsdecode(root)), *rest, tuple(json.loads(told)))  # type: ignore[call-arg]
            for root, *rest, told in rows
        ]

    def save(self, s: Session) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(os.fsencode(s.workspace), s.key, s.base, s.start, s.head, s.linted, s.active_at),
            *(s.checkpoint, s.prompt, s.unchecked, s.sent_back, json.dumps(s.told)),
        )

    def trees(self, after: float) -> Iterator[Digest]:
        sql = "SELECT base, start, head FROM sessions WHERE active_at > ?"
        return (tree for row in self._database.query(sql, after) for tree in row)

    def remove(self, until: float) -> None:
        self._database.execute("DELETE FROM sessions WHERE active_at <= ?", until)
