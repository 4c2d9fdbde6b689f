"""The workspaces whose own programs may run where there is no sandbox."""

import os
from pathlib import Path

from shadowd.store.database import Records


class Trust(Records):
    def has(self, workspace: Path) -> bool:
        sql = "SELECT 1 FROM trusted WHERE workspace = ?"
        return bool(self._database.query(sql, os.fsencode(workspace)))

    def set(self, workspace: Path, trusted: bool) -> None:
        grant = "INSERT OR IGNORE INTO trusted VALUES (?)"
        revoke = "DELETE FROM trusted WHERE workspace = ?"
        self._database.execute(grant if trusted else revoke, os.fsencode(workspace))
