"""The working copy that an edit's operations change, one after another."""

import codecs
import contextlib
import re
from collections import Counter
from collections.abc import Callable

from shadowd.edits.document import Document
from shadowd.edits.notebook.cells import Notebook
from shadowd.edits.notebook.editing import OpenView, is_notebook
from shadowd.edits.notebook.views import NotebookView
from shadowd.edits.result import EditResult, refusal
from shadowd.entries import Content, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, refuse_below_link
from shadowd.text import Encoding

Reader = Callable[[RelPath], Content | None]
"""Gives what is at a path. A folder has the kind FOLDER and no bytes."""

_RAW_BYTE = re.compile("[\udc80-\udcff]")
_DECLARED = re.compile(
    rb"""(?:(?:.*\n)??[ \t]*#.*?coding[:=][ \t]*|<\?xml .*?encoding=["']|@charset ")([-\w.]+)"""
)


class File:
    def __init__(self, content: Content) -> None:
        self.kind = content.kind
        self.data = content.data
        self.document: Document | None = None
        self.view: OpenView | None = None
        """For a notebook: the view that `document` shows, unless it is the real JSON."""


class Workbench:
    def __init__(self, read: Reader) -> None:
        self.result = EditResult()
        self.hunk_counts: Counter[RelPath] = Counter()
        self._read = read
        self._before: dict[RelPath, Content | None] = {}
        self._files: dict[RelPath, File | None] = {}

    def get(self, path: RelPath) -> File | None:
        if path not in self._files:
            content = self._before[path] = self._read(path)
            self._files[path] = File(content) if content else None
        return self._files[path]

    def exists(self, path: RelPath) -> bool:
        file = self.get(path)
        return file is not None and file.kind is not Kind.FOLDER

    def put(self, path: RelPath, file: File | None) -> None:
        self.get(path)
        self._files[path] = file

    def require(self, path: RelPath) -> File:
        file = self.get(path)
        if file is None:
            refuse_below_link(path, self._read_link)
            hint = "Paths start at the workspace's root. A new file has to be added as one."
            raise refusal(Code.FILE_NOT_FOUND, path, "there is no such file.", hint)
        if file.kind is Kind.FOLDER:
            raise refusal(Code.NOT_A_FILE, path, "this is a folder.", "Name each file in it.")
        return file

    def _read_link(self, path: RelPath) -> bytes | None:
        file = self.get(path)
        return file.data if file and file.kind is Kind.SYMLINK else None

    def require_free(self, path: RelPath) -> None:
        """A folder may yet be emptied by the same edit, so that is judged at the end."""
        if self.exists(path):
            hint = "Update that file instead, or delete it first."
            raise refusal(Code.FILE_EXISTS, path, "this file already exists.", hint)

    def create(self, path: RelPath, text: str, kind: Kind = Kind.FILE) -> Document:
        self.require_free(path)
        file = File(Content(kind, b""))
        file.document = Document(text, Encoding())
        file.document.changed = bool(text)
        self.put(path, file)
        return file.document

    def document(self, path: RelPath) -> Document:
        file = self.require(path)
        if file.kind is Kind.SYMLINK:
            cause = f"this is a symlink to {file.data.decode(errors='replace')}."
            raise refusal(Code.NOT_A_FILE, path, cause, "Edit the file that it names.")
        if file.document is None and is_notebook(path):
            with contextlib.suppress(ShadowError):
                self.show(path, NotebookView.XML)
        file.document = file.document or Document.read(file.data)
        if file.document is None:
            hint = "Replace it as a whole with `write`."
            raise refusal(Code.NOT_TEXT, path, "this is a binary file.", hint)
        return file.document

    def show(self, path: RelPath, view: NotebookView | None) -> None:
        """Makes a notebook's document one of its views, or with None its real JSON."""
        file = self.require(path)
        if file.kind is Kind.SYMLINK or (file.document and view == (file.view and file.view.view)):
            return
        content = self.content(path)
        assert content
        opened = OpenView(path, content.data, view) if view else None
        file.data, file.view = content.data, opened
        file.document = opened.document if opened else Document.read(file.data)

    def content(self, path: RelPath) -> Content | None:
        file = self.get(path)
        if file is None:
            return None
        if file.document is None or not file.document.changed:
            return Content(file.kind, file.data)
        data = _encode(path, file.document)
        if file.data and file.data.isascii() and not data.isascii():
            _require_utf8(path, data)
        if file.view:
            data = file.view.written_back()
        elif is_notebook(path):
            Notebook(path, data)  # it must still be one
        return Content(file.kind, data)

    def finish(self) -> EditResult:
        for path, before in self._before.items():
            after = self.content(path)
            if after != before and (after or (before and before.kind is not Kind.FOLDER)):
                self.result.files[path] = after
        if not self.result.files:
            self.result.warnings.append("The edit fits, but changes nothing.")
        return self.result


def _encode(path: RelPath, document: Document) -> bytes:
    text, encoding = document.text(), document.encoding
    if not encoding.unknown and not text.isascii() and _RAW_BYTE.search(text):
        cause = "the edit text is not UTF-8, so the characters that it adds are uncertain."
        hint = "Save it as UTF-8, or name its encoding with --encoding."
        raise refusal(Code.NOT_TEXT, path, cause, hint)
    try:
        return encoding.encode(text)
    except UnicodeEncodeError as error:
        cause = f"this file is not UTF-8, so {text[error.start]!r} cannot be written into it."
        hint = "Keep the new lines to ASCII, or replace the file with `write`."
        raise refusal(Code.NOT_TEXT, path, cause, hint) from None


def _require_utf8(path: RelPath, data: bytes) -> None:
    """A file that was all ASCII shows its encoding only by naming it."""
    if named := _DECLARED.match(data):
        with contextlib.suppress(LookupError):
            if not codecs.lookup(name := named[1].decode()).name.startswith("utf-8"):
                cause = f"this file declares the encoding {name}, and takes only ASCII edits."
                hint = "Keep the new lines to ASCII, or change its declaration to UTF-8 too."
                raise refusal(Code.NOT_TEXT, path, cause, hint)
