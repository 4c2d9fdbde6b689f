"""The cargo workspaces among a project's crates."""

import os
from collections.abc import Callable, Sequence

from shadowd.paths import ROOT, RelPath, ancestors, is_within, join
from shadowd.project.toml import lookup, parse_toml


def cargo_workspaces(folders: Sequence[RelPath], read: Callable[[RelPath], bytes]) -> list[RelPath]:
    """Of the folders with a Cargo.toml: each workspace, and each package outside any."""
    tables = {f: lookup(parse_toml(read(join(f, "Cargo.toml"))), "workspace") for f in folders}

    def is_member(folder: RelPath) -> bool:
        above = (up for up in (*ancestors(folder), ROOT) if tables.get(up) is not None)
        outer = next(above, None)
        excluded = lookup(tables.get(outer or ROOT), "exclude") or ()
        paths = (os.path.normpath(join(outer or ROOT, str(each))) for each in excluded)
        return outer is not None and not any(is_within(folder, path) for path in paths)

    return [folder for folder in folders if tables[folder] is not None or not is_member(folder)]
