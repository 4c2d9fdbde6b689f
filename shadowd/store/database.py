"""The SQLite database: its schema, migrations and transactions."""

import contextlib
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shadowd.errors import FREE_SPACE, Code, ShadowError
from shadowd.store.reserve import is_scarce

PAGE = 4096

# Step N takes the schema from version N to N + 1. A released step is never edited: add one.
# Paths are BLOBs, since a name need not be UTF-8.
MIGRATIONS = (
    """
    CREATE TABLE trees (digest BLOB PRIMARY KEY, listing BLOB NOT NULL);
    CREATE TABLE shadows (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        workspace BLOB NOT NULL,
        state TEXT NOT NULL,
        revision INTEGER NOT NULL,
        base BLOB NOT NULL,
        head BLOB NOT NULL,
        promoted BLOB NOT NULL,
        branch BLOB NOT NULL,
        commit_id TEXT NOT NULL,
        group_name TEXT NOT NULL,
        parent TEXT NOT NULL,
        family TEXT NOT NULL,
        python_prefix BLOB NOT NULL,
        idle_timeout REAL NOT NULL,
        opened_at REAL NOT NULL,
        active_at REAL NOT NULL,
        closed_at REAL
    );
    CREATE INDEX shadows_by_state ON shadows (state);
    CREATE INDEX shadows_by_name ON shadows (name);
    CREATE TABLE revisions (
        shadow TEXT NOT NULL REFERENCES shadows ON DELETE CASCADE,
        number INTEGER NOT NULL,
        base BLOB NOT NULL,
        head BLOB NOT NULL,
        action TEXT NOT NULL,
        made_at REAL NOT NULL,
        PRIMARY KEY (shadow, number)
    ) WITHOUT ROWID;
    CREATE TABLE promotions (
        id TEXT PRIMARY KEY,
        shadow TEXT NOT NULL,
        workspace BLOB NOT NULL,
        revision INTEGER NOT NULL,
        promoted_before BLOB NOT NULL,
        promoted_after BLOB NOT NULL,
        plan TEXT NOT NULL,
        made_at REAL NOT NULL,
        name TEXT NOT NULL,
        group_name TEXT NOT NULL,
        branch BLOB NOT NULL,
        family TEXT NOT NULL,
        undone_at REAL
    );
    CREATE INDEX promotions_by_time ON promotions (made_at);
    CREATE INDEX promotions_by_shadow ON promotions (shadow);
    CREATE TABLE journals (
        id TEXT PRIMARY KEY,
        workspace BLOB NOT NULL,
        state TEXT NOT NULL,
        plan TEXT NOT NULL,
        leftovers TEXT NOT NULL,
        made_at REAL NOT NULL
    );
    CREATE TABLE reviews (
        shadow TEXT NOT NULL REFERENCES shadows ON DELETE CASCADE,
        hunk TEXT NOT NULL,
        verdict TEXT NOT NULL,
        path BLOB NOT NULL,
        patch BLOB NOT NULL,
        PRIMARY KEY (shadow, hunk)
    );
    CREATE TABLE installs (
        shadow TEXT NOT NULL REFERENCES shadows ON DELETE CASCADE,
        path BLOB NOT NULL,
        PRIMARY KEY (shadow, path)
    ) WITHOUT ROWID;
    CREATE TABLE trusted (workspace BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE counts (
        what TEXT NOT NULL,
        format TEXT NOT NULL,
        model TEXT NOT NULL,
        value TEXT NOT NULL,
        times INTEGER NOT NULL,
        PRIMARY KEY (what, format, model, value)
    ) WITHOUT ROWID;
    CREATE TABLE survival (
        promotion TEXT NOT NULL REFERENCES promotions ON DELETE CASCADE,
        seconds INTEGER NOT NULL,
        four_gram REAL NOT NULL,
        no_revert REAL NOT NULL,
        branch_changed INTEGER NOT NULL,
        PRIMARY KEY (promotion, seconds)
    ) WITHOUT ROWID;
    """,
    "ALTER TABLE promotions ADD COLUMN undone_by TEXT NOT NULL DEFAULT '';",
    """
    ALTER TABLE promotions ADD COLUMN agent TEXT NOT NULL DEFAULT '';
    CREATE TABLE sessions (
        workspace BLOB NOT NULL,
        key TEXT NOT NULL,
        base BLOB NOT NULL,
        start BLOB NOT NULL,
        head BLOB NOT NULL,
        linted BLOB NOT NULL,
        active_at REAL NOT NULL,
        checkpoint TEXT NOT NULL,
        prompt TEXT NOT NULL,
        unchecked INTEGER NOT NULL,
        sent_back INTEGER NOT NULL,
        told TEXT NOT NULL,
        PRIMARY KEY (key, workspace)
    );
    CREATE TABLE commits (
        shadow TEXT PRIMARY KEY REFERENCES shadows ON DELETE CASCADE,
        parent TEXT NOT NULL,
        refs TEXT NOT NULL,
        pack BLOB NOT NULL
    );
    """,
)


@dataclass
class Records:
    """What one or two of the tables hold."""

    _database: "Database"


class Database:
    def __init__(
        self, file: Path, before_commit: Callable[[], None], before_new: Callable[[], None]
    ) -> None:
        self._file = file
        self._before_commit = before_commit
        self._lock = threading.RLock()
        with self._worded():
            self._connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
            try:
                self._migrate(before_new)
            except BaseException:
                self._connection.close()
                raise

    def _migrate(self, before_new: Callable[[], None]) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise ShadowError(
                Code.NEWER_STORE,
                f"{self._file} has format {version}; this shadowd reads up to {len(MIGRATIONS)}.",
                "Upgrade shadowd. The store was left as it is.",
            )
        if version == 0:
            before_new()
        self._connection.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when it ends. An inner one joins the outer."""
        self._before_commit()  # the bulk of it, while other threads may still use the database
        with self._lock, self._worded():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._before_commit()
                self._connection.execute("COMMIT")
            except BaseException:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")
                raise

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock, self._worded():
            return self._connection.execute(sql, parameters).fetchall()

    def execute(self, sql: str, *parameters: object) -> None:
        self.execute_many(sql, [parameters])

    def execute_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def compact(self) -> None:
        """Returns free pages to the file system."""
        with self._lock, self._worded():
            self.checkpoint()
            ((free,),) = self.query("PRAGMA freelist_count")
            while free > 0:
                free -= (step := self.room() // (3 * PAGE))
                self._connection.executescript(f"PRAGMA incremental_vacuum({min(step, 1 << 30)});")
                self.checkpoint()

    def checkpoint(self) -> None:
        """Empties the write-ahead log."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def room(self) -> int:
        """How many bytes one transaction can safely log."""
        return max(shutil.disk_usage(self._file.parent).free // 2, 16 * PAGE)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextlib.contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            message = f"The database {self._file} failed: {error}."
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                hint = "Stop shadowd and move that file away to start with an empty store."
                raise ShadowError(Code.DAMAGED, message, hint) from error
            # Outside a write to the database itself, a full disk is a mere I/O error to SQLite.
            vague = name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN"))
            if name == "SQLITE_FULL" or (vague and is_scarce(self._file.parent)):
                message = f"The database {self._file} cannot be written: its disk is full."
                raise ShadowError(Code.DISK_FULL, message, FREE_SPACE) from error
            if isinstance(error, sqlite3.OperationalError):
                hint = "Check that its disk has space and is writable."
                raise ShadowError(Code.IO_ERROR, message, hint) from error
            raise
