"""Applies the text edits that linters and language servers propose, keeping every other byte."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

from shadowd.entries import Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.lint.report import TextEdit
from shadowd.paths import RelPath
from shadowd.shadows.draft import Draft, Drafts, Revised
from shadowd.store.shadows import Shadow
from shadowd.text import decode

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")


def rewritten(draft: Draft, tree: Digest, edits: Iterable[TextEdit]) -> Digest:
    by_path: dict[RelPath, list[TextEdit]] = defaultdict(list)
    for edit in dict.fromkeys(edits):
        by_path[edit.path].append(edit)
    hidden, updates = draft.workspace.hidden(), {}
    for path, own in by_path.items():
        hidden.refuse(path)
        entry = draft.store.trees.file(tree, path)
        if not entry or entry.kind is Kind.SYMLINK:
            message = f"The change reaches {path}, which is ignored, a link or part of a notebook."
            raise ShadowError(Code.NOT_A_FILE, message, "Nothing was changed. Edit it as text.")
        data = _applied(path, draft.store.blobs.read(entry.digest), own)
        updates[path] = Entry(entry.kind, draft.store.blobs.put(data))
    return draft.store.trees.update(tree, updates)


def _applied(path: RelPath, data: bytes, edits: list[TextEdit]) -> bytes:
    def refuse(why: str) -> ShadowError:
        return ShadowError(Code.NOT_TEXT, f"{path} cannot be rewritten: {why}.", "Edit it as text.")

    if not (decoded := decode(data)):
        raise refuse("it is binary")
    text, encoding = decoded
    lines = _LINE.findall(text)
    starts = [0, *itertools.accumulate(map(len, lines))]
    ending = next(iter(re.findall(r"\r\n|\n", text[:10_000])), "\n")

    def offset(line: int, column: int) -> int:
        if line > len(lines):
            return len(text)
        before = lines[line - 1].rstrip("\r\n")[: column - 1]
        if encoding.unknown and not before.isascii():  # its characters may have several bytes
            raise refuse(f"it is not Unicode, and line {line} is not plain ASCII")
        return starts[line - 1] + len(before)

    pieces, at = list[str](), 0
    for edit in sorted(edits, key=lambda edit: edit[1:5]):
        if (start := offset(edit.line, edit.column)) < at:
            raise refuse("two of the edits overlap")
        pieces += (text[at:start], re.sub(r"\r?\n", ending, edit.text))
        at = offset(edit.end_line, edit.end_column)
    try:
        return encoding.encode("".join([*pieces, text[at:]]))
    except UnicodeError:
        raise refuse("its encoding lacks a character of the new text") from None


def commit_tree(drafts: Drafts, shadow: Shadow, tree: Digest, action: str) -> Revised:
    """Refused if the shadow has moved on, as the edits were made for what it held."""
    with drafts.changing(shadow.id, shadow.revision) as draft:
        return draft.become(tree, action)
