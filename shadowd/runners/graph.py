"""What the runners share that choose tests by their tool's own graph of imports."""

import re
from abc import abstractmethod
from collections.abc import Iterator

from shadowd.entries import Change
from shadowd.paths import RelPath, is_within, parent, suffix
from shadowd.project.file_types import is_prose
from shadowd.project.sources import matcher, source_bytes
from shadowd.tasks import in_thread
from shadowd.testing.report import RunnerFailed
from shadowd.testing.runner import Ask, Choice, Runner, changed
from shadowd.text import readable, some

# Comments that a compiler or a test runner obeys.
_DIRECTIVE = re.compile(r"@|#|^///|^//!|^/\*[*!]|^//\w|\+build|Output:|webpack")
_OTHER_SOURCE = frozenset({".py", ".go", ".rs", ".rb", ".java"})


class GraphRunner(Runner):
    @abstractmethod
    async def related(self, ask: Ask, paths: list[RelPath]) -> frozenset[str] | None:
        """The groups that import these source files. None if it cannot tell."""

    async def choose(self, ask: Ask) -> Choice:
        changes = await in_thread(lambda: list(filter(self._matters, self.subject.changes)))
        if not changes:
            return Choice(frozenset(), "nothing that its tests use has changed")
        for change in changes:
            if self.is_manifest(change.path) or not self.covers(change.path):
                return Choice(None, f"all, as {changed([change.path])}")
            if not change.new:
                return Choice(None, f"all, as {change.path} is gone")
        paths = [change.path for change in changes]
        try:
            groups = await self.related(ask, paths)
        except RunnerFailed:  # as when a file does not parse
            return Choice(None, f"all, as {self.name} could not follow the imports")
        if groups is None:
            return Choice(None, f"all, as no test is known to import {some(paths, 3)}")
        return Choice(groups, f"those that import {some(paths, 3)}")

    def reads_beside(self, path: RelPath) -> bool:
        """Whether its tests may use a file outside its folder."""
        return is_within(self.root, parent(path)) and self.is_manifest(path)

    def _matters(self, change: Change) -> bool:
        path = change.path
        in_data = re.search(r"(?i)(^|/)(testdata|tests?|_*fixtures?_*|__\w+__|src)/", path)
        if not is_within(path, self.root) and not self.reads_beside(path):
            return False
        if not self.covers(path):
            return bool(in_data) or not (is_prose(path) or suffix(path) in _OTHER_SOURCE)
        if not (change.old and change.new) or matcher(self.comments_count_in)(path):
            return True
        old, new = (readable(source_bytes(self.subject.store, e)) for e in (change.old, change.new))
        return 'import "C"' in new or not old or list(_code(path, old)) != list(_code(path, new))

    comments_count_in: tuple[str, ...] = ("*.vue", "*.svelte", "*.jsx", "*.tsx", "*_test.go")


def _code(path: str, text: str) -> Iterator[str]:
    """Its tokens, without comments and empty lines. The whole text if it cannot be read."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Error, Text

    language = {".go": "go", ".rs": "rust"}.get(suffix(path), "typescript")
    gap = "\n"
    for kind, token in get_lexer_by_name(language).get_tokens(text):
        is_remark = kind in Comment and kind not in Comment.Preproc and not _DIRECTIVE.search(token)
        if is_remark or (kind in Text and not token.strip()):
            gap = "\n" if "\n" in gap + token else " "
        else:
            yield text if kind in Error else gap + token
            gap = ""
