"""The files of a tree that may be sent to a model, as text."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Self

from shadowd.edits.prompt import as_text
from shadowd.entries import Digest
from shadowd.errors import ShadowError
from shadowd.paths import RelPath, ancestors, folders_above
from shadowd.project.sources import MAX_SOURCE_BYTES
from shadowd.store.store import Store
from shadowd.workspace.ignore import is_tool_folder
from shadowd.workspace.workspace import Workspace

# Outside git, or by an oversight, nothing ignores these.
_SECRET = re.compile(
    r"(?:^|/)(?:\.env(?:rc|\.(?!example$|sample$|template$)[^/]*)?|[^/]+\.(?:env|pem|key)"
    r"|\.(?:netrc|npmrc|pypirc|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519))$"
)


def is_secret(path: str) -> bool:
    return _SECRET.search(path) is not None


class Files(Mapping[RelPath, str]):
    """No file that is hidden, ignored or named like a secret. A link or a binary file is empty."""

    def __init__(self, store: Store, workspace: Workspace, tree: Digest) -> None:
        """It blocks. An ignored file gets into a tree by an edit, or as an editor's buffer."""
        hidden = set(workspace.hidden().files(tree))
        entries = dict(store.trees.walk(tree))
        allowed = workspace.not_ignored([p for p in entries if not (p in hidden or is_secret(p))])
        self._entries = {path: entries[path] for path in allowed}
        self.left_out = entries.keys() - self._entries.keys()
        self._blobs, self.workspace = store.blobs, workspace

    def __getitem__(self, path: RelPath) -> str:
        if self._blobs.size((entry := self._entries[path]).digest) > MAX_SOURCE_BYTES:
            return ""
        try:
            return as_text(path, self._blobs.load(entry)) or ""
        except ShadowError:  # a notebook that cannot be read
            return ""

    def own(self) -> Self:
        """Without installed packages and caches, which git is not always told to ignore."""
        tools = {f for f in folders_above(self) if is_tool_folder(f"{self.workspace.root}/{f}")}
        own = copy.copy(self)
        own._entries = {p: e for p, e in self._entries.items() if tools.isdisjoint(ancestors(p))}
        return own

    def is_text(self, path: RelPath) -> bool:
        entry = self._entries.get(path)
        return entry is not None and bool(self[path] or not self._blobs.size(entry.digest))

    def withholds(self, path: RelPath) -> bool:
        """Whether there is such a file or not."""
        barred = is_secret(path) or self.workspace.hidden().covers(path)
        return path not in self and (barred or not self.workspace.not_ignored([path]))

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[RelPath]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
