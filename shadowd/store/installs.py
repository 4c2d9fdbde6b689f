"""What a shadow's commands have written that no promotion carries: dependencies and commits."""

import os

from shadowd.paths import RelPath
from shadowd.store.database import Records

COMMITS = RelPath(".git")


class Installs(Records):
    def of(self, shadow_id: str) -> list[RelPath]:
        rows = self._database.query(
            "SELECT path FROM installs WHERE shadow = ? ORDER BY 1", shadow_id
        )
        return [RelPath(os.fsdecode(path)) for (path,) in rows]

    def add(self, shadow_id: str, folder: RelPath) -> None:
        sql = "INSERT OR IGNORE INTO installs SELECT id, ? FROM shadows WHERE id = ?"
        self._database.execute(sql, os.fsencode(folder), shadow_id)
