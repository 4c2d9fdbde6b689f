"""The calls that look at shadows without changing them."""

import contextlib
from dataclasses import dataclass, replace

from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.promote.journal import open_problems
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft
from shadowd.shadows.lookup import find, reading
from shadowd.shadows.standing import as_shown, standing_tree
from shadowd.store.shadows import Shadow, State
from shadowd.text import size_text


@dataclass(frozen=True, slots=True)
class Described:
    shadow: Shadow
    changed_files: int = 0
    unpromoted_files: int = 0


@dataclass(frozen=True, slots=True)
class ListedFile:
    path: RelPath
    kind: Kind
    size: int


def describe(core: Core, shadow: Shadow) -> Described:
    described, trees = Described(core.activity.current(shadow)), core.store.trees
    with contextlib.suppress(ShadowError):  # a damaged shadow must still be listed, and closed
        promoted = standing_tree(core, shadow) if shadow.state is State.OPEN else shadow.promoted
        changed, unpromoted = (
            {change.path for change in trees.diff(old, shadow.head)}
            for old in (shadow.base, promoted)
        )
        return Described(described.shadow, len(changed | unpromoted), len(unpromoted))
    return described


def problems(core: Core) -> list[str]:
    """What needs a person."""
    found = open_problems(core.store, lambda root: core.workspace(root).busy)
    found += (
        f"What a command changed in {work.shadow_id} is not recorded: {work.why}. It is kept in "
        f"{work.written}. `shadowctl restart` tries again, and `close --purge` drops it."
        for work in core.views.unrecorded()
    )
    found += core.store.orphans.warnings()
    if core.disk_bytes > core.settings.max_disk:
        found.append(
            f"shadowd's state has {size_text(core.disk_bytes)}, which is over max_disk. What is in "
            "use and unpromoted work are never evicted: `close --purge` some, then `gc`."
        )
    return found


def get_shadow(core: Core, reference: str, cwd: str) -> Described:
    return describe(core, find(core, reference, cwd))


def _as_of(core: Core, shadow: Shadow, number: int) -> Shadow:
    if number > shadow.revision:
        message = f"Revision {number} of {shadow.id} does not exist."
        raise ShadowError(Code.BAD_ARGUMENT, message, f"It is at revision {shadow.revision}.")
    past = core.store.shadows.revisions(shadow.id)[number]
    return replace(shadow, revision=number, base=past.base, head=past.head)


def find_file(
    core: Core, reference: str, name: str, revision: int | None = None, *, base: bool = False
) -> tuple[Shadow, Entry]:
    with reading(core, reference) as latest:
        shadow = latest if revision is None else _as_of(core, latest, revision)
        old = as_shown(core, shadow).base if base and shadow == latest else shadow.base
        draft = Draft(core, replace(shadow, head=old) if base else shadow)
        entry = draft.require(path := draft.path(name))
        if entry.kind is Kind.FOLDER:
            raise ShadowError(Code.NOT_A_FILE, f"{path} is a folder.", "`shadowctl ls` lists it.")
        return shadow, entry


def list_files(core: Core, reference: str, name: str) -> tuple[Shadow, list[ListedFile]]:
    with reading(core, reference) as shadow:
        draft = Draft(core, shadow)
        files = draft.files_under(draft.path(name, root_ok=True))
        size = core.store.blobs.size
        return shadow, [ListedFile(path, entry.kind, size(entry.digest)) for path, entry in files]
