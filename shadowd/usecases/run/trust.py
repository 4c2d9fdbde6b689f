"""`trust`."""

from pathlib import Path

from shadowd.store.trust import Trust
from shadowd.workspace.registry import Workspaces


def trust(workspaces: Workspaces, records: Trust, folder: str, trusted: bool) -> Path:
    records.set(root := workspaces.root_of(folder), trusted)
    return root
