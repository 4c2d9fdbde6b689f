"""A turn's changes to the workspace, kept as a promotion, so that `diff` and `undo` take them."""

import os
from dataclasses import replace

from shadowd.entries import Change
from shadowd.paths import ancestors, basename, folders_above
from shadowd.shadows.lookup import new_id
from shadowd.store.plans import Folder, Plan, Step, Version
from shadowd.store.promotions import Promotion
from shadowd.store.sessions import Session
from shadowd.store.store import Store
from shadowd.views.rules import Rules
from shadowd.workspace.workspace import Workspace


def save_with_checkpoint(
    store: Store, workspace: Workspace, session: Session, host: str, branch: str
) -> Session:
    """Hold the workspace's promotion lock."""
    records, plan = store.promotions, _plan(store, workspace, session)
    earlier = records.with_prefix(session.checkpoint) if session.checkpoint else []
    standing = next((each.id for each in earlier if each.undone_at is None), "")
    session = replace(session, checkpoint=(standing or new_id()) if plan.steps else "")
    name = f"{host}: {session.prompt}" if session.prompt else host
    sides = session.start, session.head, session.active_at
    made = Promotion(session.checkpoint, "", workspace.root, 0, *sides, name, "", branch, "")
    with store.database.transaction():
        records.remove(standing)
        if plan.steps:
            records.add(replace(made, agent=host), plan)
        store.sessions.save(session)
    return session


def _plan(store: Store, workspace: Workspace, session: Session) -> Plan:
    changes = list(store.trees.diff(session.start, session.head))
    if any(basename(change.path) == ".gitignore" for change in changes):
        rules = Rules(workspace, session.start, store)
        changes = [change for change in changes if not _only_seems_so(change, rules, workspace)]
    steps = (
        Step(c.path, c.old and Version(c.old, None), c.new and Version(c.new, None))
        for c in sorted(changes, key=lambda change: bool(change.new))
    )
    above = folders_above(change.path for change in changes if change.new)
    made = (Folder(up) for up in sorted(above) if not store.trees.find(session.start, up))
    return Plan(tuple(steps), made=tuple(made))


def _only_seems_so(change: Change, before: Rules, workspace: Workspace) -> bool:
    """Other ignore rules bring files into sight and take them out of it. Undo must spare those."""
    if not change.old:
        line = change.path, *ancestors(change.path)
        return any(before.ignores(path, is_folder=path != change.path) for path in line)
    return not change.new and os.path.isfile(workspace.root / change.path)
