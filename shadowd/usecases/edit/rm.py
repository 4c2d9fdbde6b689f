"""`rm`."""

from shadowd.shadows.draft import Drafts, Revised


def remove(drafts: Drafts, reference: str, name: str, if_revision: int | None) -> Revised:
    with drafts.changing(reference, if_revision) as draft:
        for path, _ in draft.files_under(draft.path(name)):
            draft.put(path, None)
        return draft.commit("rm")
