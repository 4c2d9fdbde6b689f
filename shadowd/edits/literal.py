"""Holds a file that a diff has changed to what the diff says of its bytes."""

import codecs
import io
import itertools

from shadowd.edits.operations import Literal
from shadowd.edits.result import refusal
from shadowd.edits.workbench import File, Workbench
from shadowd.entries import Content, git_ids
from shadowd.errors import Code
from shadowd.paths import RelPath


def hold_to(bench: Workbench, path: RelPath, before: bytes, literal: Literal) -> None:
    """Call it once the hunks have been applied by their text, which decides where they belong."""
    content = bench.content(path)
    assert content
    after = content.data
    if literal.hunks:
        exact = _applied(before, literal)
        if exact is not None and _text(exact) == _text(after):
            bench.put(path, File(Content(content.kind, after := exact)))
        elif literal.converts:
            cause = "the diff changes line endings, but its old lines do not end as the file's do."
            raise refusal(Code.NO_MATCH, path, cause, "Make the diff again, or use `write`.")
    old, new = literal.ids or ("", "")
    hint = "Send the whole diff. If it was edited, or made with -w, remove its `index` line."
    # Models make ids up. One that fits the old file shows that git wrote both.
    by_git = bool(before) and _has_id(before, old)
    if by_git and b"".join(before.splitlines()[slice(*literal.uncounted)]).strip():
        raise refusal(Code.CUT_OFF, path, "the diff ends short of its last hunk's count.", hint)
    if (by_git or (old and not before and literal.ends_in_line)) and not _has_id(after, new):
        cause = "the result is not the file that the diff's `index` line names"
        if literal.ends_text:
            raise refusal(Code.CUT_OFF, path, f"{cause}, so the diff seems cut off.", hint)
        bench.result.warnings.append(f"{path}: {cause}. A part of the diff may be missing.")


def _applied(data: bytes, literal: Literal) -> bytes | None:
    starts = [0, *itertools.accumulate(map(len, io.BytesIO(data).readlines()))]
    pieces, done = list[bytes](), 0
    for line, old, new in literal.hunks:
        at = starts[line] if line < len(starts) else -1
        if at < done or not data.startswith(old, at):
            if not old or data.count(old, done) != 1:
                return None
            at = data.index(old, done)
        pieces += data[done:at], new
        done = at + len(old)
    return b"".join([*pieces, data[done:]])


def _text(data: bytes) -> list[bytes]:
    return data.removeprefix(codecs.BOM_UTF8).splitlines()


def _has_id(data: bytes, short_id: str) -> bool:
    return bool(short_id) and any(each.startswith(short_id) for each in git_ids(data))
