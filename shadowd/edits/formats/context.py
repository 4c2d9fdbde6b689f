"""What a parser may know beyond its own text."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shadowd.edits.document import Document
from shadowd.edits.match.keys import loose
from shadowd.edits.workbench import Workbench
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, parse_path

DRIVE = re.compile(r"^[A-Za-z]:(?=[/\\])")


@dataclass(frozen=True, slots=True)
class Context:
    bench: Workbench
    workspace: Path | None
    hint: RelPath | None
    only_format: str = ""
    spelt: Callable[[RelPath], RelPath] = RelPath
    ends_in_line: bool = False
    """Whether the text has no line break at its end."""
    folder: str = ""
    """Where relative paths start, if not at the workspace's root."""

    def path(self, text: str) -> RelPath:
        """Backslashes are slashes, unless a file really has one in its name."""
        if (DRIVE.match(text) and not os.path.isabs(text)) or text.startswith(("~/", "~\\")):
            hint = "Give a file's path relative to the workspace's root."
            message = f"The path {text[:200]!r} is outside the workspace."
            raise ShadowError(Code.BAD_PATH, message, hint)
        if "\\" in text and self.exists(text):
            return self._parse(text)
        return self._parse(text.replace("\\", "/"))

    def _parse(self, text: str) -> RelPath:
        return self.spelt(parse_path(text and os.path.join(self.folder, text), self.workspace))

    def exists(self, text: str) -> bool:
        try:
            return self.bench.exists(self._parse(text))
        except ShadowError:
            return False

    def document(self, text: str) -> Document | None:
        """The text file at a path, as the edit has left it so far."""
        try:
            return self.bench.document(self.path(text))
        except ShadowError:
            return None

    def has_line(self, path: str, line: str) -> bool:
        document = self.document(path)
        return document is not None and document.index.has(loose(line))

    def saw(self, format_name: str) -> None:
        if format_name not in self.bench.result.formats:
            self.bench.result.formats.append(format_name)

    def warn(self, warning: str) -> None:
        self.bench.result.warnings.append(warning)
