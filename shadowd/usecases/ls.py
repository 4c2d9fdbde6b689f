"""`ls`."""

from dataclasses import dataclass

from shadowd.entries import Kind
from shadowd.paths import RelPath
from shadowd.shadows.draft import Drafts
from shadowd.store.shadows import Shadow


@dataclass(frozen=True, slots=True)
class ListedFile:
    path: RelPath
    kind: Kind
    size: int


def list_files(drafts: Drafts, reference: str, name: str) -> tuple[Shadow, list[ListedFile]]:
    with drafts.reading(reference) as draft:
        files = draft.files_under(draft.path(name, root_ok=True))
        size = draft.store.blobs.size
        return draft.shadow, [
            ListedFile(path, entry.kind, size(entry.digest)) for path, entry in files
        ]
