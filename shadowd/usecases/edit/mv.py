"""`mv`."""

from shadowd.entries import Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import is_within, parse_path
from shadowd.shadows.draft import Drafts, Revised


def move(drafts: Drafts, reference: str, old: str, new: str, if_revision: int | None) -> Revised:
    with drafts.changing(reference, if_revision) as draft:
        source, target = draft.path(old), draft.path(new)
        if target == source:  # it may be meant to change the name's Unicode form
            target = parse_path(new, draft.shadow.workspace)
        files = draft.files_under(source)
        if draft.find(target):
            hint = "Give the whole new path, or remove what is there first."
            raise ShadowError(Code.FILE_EXISTS, f"{target} already exists.", hint)
        if is_within(target, source) and draft.require(source).kind is Kind.FOLDER:
            message = f"The folder {source} cannot be moved into itself."
            raise ShadowError(Code.BAD_PATH, message, "Move its files instead.")
        for path, entry in files:
            destination = parse_path(target + path[len(source) :])
            if draft.find(destination):
                hint = "It is an ignored file of the workspace. Choose another path."
                raise ShadowError(Code.FILE_EXISTS, f"{destination} already exists.", hint)
            draft.put(path, None)
            draft.put(destination, entry)
        return draft.commit("mv")
