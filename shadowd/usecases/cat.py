"""`cat`."""

from dataclasses import replace

from shadowd.edits.notebook.editing import OpenView, is_notebook
from shadowd.edits.notebook.views import NotebookView
from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.shadows.draft import Drafts
from shadowd.shadows.standing import Standings
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store


def _as_of(store: Store, shadow: Shadow, number: int) -> Shadow:
    if number > shadow.revision:
        message = f"Revision {number} of {shadow.id} does not exist."
        raise ShadowError(Code.BAD_ARGUMENT, message, f"It is at revision {shadow.revision}.")
    past = store.shadows.revisions(shadow.id)[number]
    return replace(shadow, revision=number, base=past.base, head=past.head)


def find_file(
    drafts: Drafts,
    standings: Standings,
    reference: str,
    name: str,
    revision: int | None = None,
    *,
    base: bool = False,
) -> tuple[Shadow, Entry]:
    with drafts.lookup.reading(reference) as latest:
        shadow = latest if revision is None else _as_of(drafts.store, latest, revision)
        old = standings.as_shown(shadow).base if base and shadow == latest else shadow.base
        draft = drafts.of(replace(shadow, head=old) if base else shadow)
        entry = draft.require(path := draft.path(name))
        if entry.kind is Kind.FOLDER:
            raise ShadowError(Code.NOT_A_FILE, f"{path} is a folder.", "`shadowctl ls` lists it.")
        return shadow, entry


def read_view(
    drafts: Drafts, standings: Standings, reference: str, name: str, view: str
) -> tuple[Shadow, bytes]:
    if view not in list(NotebookView) or not is_notebook(name):
        hint = f"Only a .ipynb file has views, and they are {', '.join(NotebookView)}."
        raise ShadowError(Code.BAD_ARGUMENT, f"{name[:200]} has no view {view[:40]!r}.", hint)
    shadow, entry = find_file(drafts, standings, reference, name)
    opened = OpenView(name, drafts.store.blobs.read(entry.digest), NotebookView(view))
    return shadow, opened.document.text().encode()
