"""Writes changes as a patch that `git apply` takes."""

import base64
import io
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shadowd.diff.cells import CellChange, cell_changes
from shadowd.diff.hunks import HunkKind, ReviewHunk, text_hunks, unified_hunks, whole_hunk
from shadowd.edits.notebook.editing import is_notebook
from shadowd.entries import Change, Digest, Kind, git_id
from shadowd.errors import Code, ShadowError
from shadowd.linediff import changed_spans
from shadowd.store.blobs import MAX_IN_MEMORY, Blobs
from shadowd.store.renames import tree_changes
from shadowd.store.store import Store
from shadowd.text import decode

_MODES = {Kind.FILE: b"100644", Kind.EXECUTABLE: b"100755", Kind.SYMLINK: b"120000"}
_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\\x7f-\xff]')
_ESCAPES = {b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r", b'"': b'\\"', b"\\": b"\\\\"}
_MAX_HUNKS = 5000  # in one file; more are reviewed as one
_MAX_DIFF_BYTES = 64 << 20
_TOO_LARGE = f"the diff has over {_MAX_DIFF_BYTES >> 20} MB without it"
_LENGTH_LETTERS = b" ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True, slots=True)
class FilePatch:
    change: Change
    text: bytes
    added: int = 0
    removed: int = 0
    binary: bool = False
    cells: tuple[CellChange, ...] = ()
    hunks: tuple[ReviewHunk, ...] = ()
    omitted: str = ""
    """Why it is only named."""


def tree_patches(store: Store, base: Digest, head: Digest) -> list[FilePatch]:
    patches, room = [], _MAX_DIFF_BYTES
    for change in tree_changes(store, base, head):
        try:
            patch = _with_hunks(change, store.blobs) if room > 0 else _omitted(change, _TOO_LARGE)
        except ShadowError as error:
            if error.code is not Code.DAMAGED:
                raise
            patch = _omitted(change, "its stored copy is damaged")
        patches.append(patch)
        room -= len(patch.text)
    return patches


def _omitted(change: Change, why: str) -> FilePatch:
    text = _only_named(change)
    return FilePatch(change, text, hunks=(whole_hunk(change, HunkKind.FILE, text),), omitted=why)


def _only_named(change: Change) -> bytes:
    """As git without --binary, so `git apply` refuses it."""
    sides = _label("a/", change.old_path), _label("b/", change.path)
    return b"".join(_header(change)) + b"Binary files %b and %b differ\n" % sides


def _with_hunks(change: Change, blobs: Blobs) -> FilePatch:
    """Text on both sides has a hunk per place, and one each for its name and its mode."""
    patch, old, new = _file_patch(change, blobs), change.old, change.new
    if not old or not new or Kind.SYMLINK in (old.kind, new.kind):
        divisible = False
    else:  # half of the changes to a notebook's JSON need not be a notebook
        divisible = old.digest == new.digest or not (patch.binary or is_notebook(change.path))
    if not divisible or len(patch.hunks) > _MAX_HUNKS:
        shown = (
            patch.binary and not _is_huge(change, blobs) and _wide_text(change, blobs)
        ) or patch.text
        return replace(patch, hunks=(whole_hunk(change, HunkKind.FILE, shown),))
    lines = list(_header(change))
    about = [
        whole_hunk(change, kind, line)
        for kind, start in ((HunkKind.RENAME, b"rename "), (HunkKind.MODE, b"old mode "))
        for line in lines
        if line.startswith(start)
    ]
    return replace(patch, hunks=(*about, *patch.hunks))


def _is_huge(change: Change, blobs: Blobs) -> bool:
    return any(e and blobs.size(e.digest) > MAX_IN_MEMORY for e in (change.old, change.new))


def _wide_text(change: Change, blobs: Blobs) -> bytes:
    """UTF-16 is binary to git, but a reviewer can read it."""
    sides = [
        decode(blobs.read(entry.digest) if entry else b"") for entry in (change.old, change.new)
    ]
    if not sides[0] or not sides[1]:
        return b""
    left, right = (io.BytesIO(s[0].encode(errors="replace")).readlines() for s in sides if s)
    return unified_hunks(changed_spans(left, right), left, right)


def _file_patch(change: Change, blobs: Blobs) -> FilePatch:
    old, new = change.old, change.new
    if old and new and (old.kind is Kind.SYMLINK) != (new.kind is Kind.SYMLINK):
        # Git spells a change of type as a deletion and an addition.
        gone = _file_patch(Change(change.old_path, old, None), blobs)
        come = _file_patch(Change(change.path, None, new), blobs)
        binary = gone.binary or come.binary
        return FilePatch(change, gone.text + come.text, come.added, gone.removed, binary)

    text = b"".join(_header(change))
    if old and new and old.digest == new.digest:
        return FilePatch(change, text)
    if _is_huge(change, blobs):
        return FilePatch(change, _only_named(change), binary=True)
    before, after = (blobs.read(entry.digest) if entry else b"" for entry in (old, new))
    if b"\0" in before or b"\0" in after:
        ids = _git_id(before if old else None), _git_id(after if new else None)
        text += b"index %b..%b\nGIT binary patch\n" % ids + _literal(after) + _literal(before)
        return FilePatch(change, text, binary=True)

    left, right = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    spans = changed_spans(left, right)
    hunks = text_hunks(change, spans, left, right)
    if spans:
        text += b"--- %b\n" % (_label("a/", change.old_path) if old else b"/dev/null")
        text += b"+++ %b\n" % (_label("b/", change.path) if new else b"/dev/null")
        text += b"".join(hunk.patch for hunk in hunks)
    added = sum(span.new_end - span.new_start for span in spans)
    removed = sum(span.old_end - span.old_start for span in spans)
    cells = cell_changes(change.path, before, after) if is_notebook(change.path) else []
    return FilePatch(change, text, added, removed, cells=tuple(cells), hunks=tuple(hunks))


def _header(change: Change) -> Iterator[bytes]:
    old, new = change.old, change.new
    yield b"diff --git %b %b\n" % (_quoted(f"a/{change.old_path}"), _quoted(f"b/{change.path}"))
    if old and new and old.kind is not new.kind:
        yield b"old mode %b\nnew mode %b\n" % (_MODES[old.kind], _MODES[new.kind])
    if new and not old:
        yield b"new file mode %b\n" % _MODES[new.kind]
    if old and not new:
        yield b"deleted file mode %b\n" % _MODES[old.kind]
    if change.renamed_from:
        yield b"rename from %b\nrename to %b\n" % (_quoted(change.old_path), _quoted(change.path))


def _quoted(path: str) -> bytes:
    raw = os.fsencode(path)
    escaped = _NEEDS_QUOTING.sub(lambda m: _ESCAPES.get(m[0], b"\\%03o" % m[0][0]), raw)
    return raw if escaped == raw else b'"%b"' % escaped


def _label(prefix: str, path: str) -> bytes:
    return _quoted(prefix + path) + (b"\t" if " " in path else b"")


def _git_id(data: bytes | None) -> bytes:
    return b"0" * 40 if data is None else git_id(data).encode()


def _literal(data: bytes) -> bytes:
    packed = zlib.compress(data)
    pieces = (packed[start : start + 52] for start in range(0, len(packed), 52))
    lines = (b"%c%b\n" % (_LENGTH_LETTERS[len(p)], base64.b85encode(p, pad=True)) for p in pieces)
    return b"literal %d\n%b\n" % (len(data), b"".join(lines))
