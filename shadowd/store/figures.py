"""Counts of edits, and samples of how promoted code survives. None of it leaves the machine."""

import threading
from collections import Counter
from typing import NamedTuple

from shadowd.store.database import Database


class Count(NamedTuple):
    what: str
    """"outcome", "pass" or "repair"."""
    format: str
    model: str
    value: str


class Survival(NamedTuple):
    seconds: int
    samples: int
    four_gram: float
    no_revert: float
    branch_changes: int


class Figures:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._unsaved: Counter[Count] = Counter()

    def count(self, count: Count, times: int = 1) -> None:
        """Counts wait in memory for `save`, so that an edit pays no second write to disk."""
        with self._lock:
            self._unsaved[count] += times

    def save(self) -> None:
        with self._lock:
            counts, self._unsaved = self._unsaved, Counter()
        if counts:
            self._database.execute_many(
                "INSERT INTO counts VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET times = times + excluded.times",
                [(*count, times) for count, times in counts.items()],
            )

    def counts(self) -> Counter[Count]:
        self.save()
        rows = self._database.query("SELECT what, format, model, value, times FROM counts")
        return Counter({Count(*row[:4]): row[4] for row in rows})

    def sampled(self, promotion_id: str) -> set[int]:
        sql = "SELECT seconds FROM survival WHERE promotion = ?"
        return {row[0] for row in self._database.query(sql, promotion_id)}

    def add_sample(
        self, promotion_id: str, seconds: int, scores: tuple[float, float], branch_changed: bool
    ) -> None:
        sql = "INSERT OR IGNORE INTO survival VALUES (?, ?, ?, ?, ?)"
        self._database.execute(sql, promotion_id, seconds, *scores, branch_changed)

    def survival(self) -> list[Survival]:
        rows = self._database.query(
            "SELECT seconds, count(*), avg(four_gram), avg(no_revert), sum(branch_changed) "
            "FROM survival GROUP BY seconds ORDER BY seconds"
        )
        return [Survival(*row) for row in rows]
