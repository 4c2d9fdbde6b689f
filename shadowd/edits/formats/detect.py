"""The table of formats: each block is read as the first whose test it passes."""

from collections.abc import Callable, Iterator, Sequence

from shadowd.edits.formats.bare import HEREDOC
from shadowd.edits.formats.blocks import DIFF_LANGUAGES, Block
from shadowd.edits.formats.context import Context
from shadowd.edits.formats.diff import parse_diff, starts_diff
from shadowd.edits.formats.json_calls import find_call_end, parse_calls, replaces_strings
from shadowd.edits.formats.markers import opens_pair
from shadowd.edits.formats.near_misses import refuse_near_miss
from shadowd.edits.formats.pairs import has_pair, parse_pairs
from shadowd.edits.formats.v4a import find_end, parse_v4a, starts_v4a
from shadowd.edits.notebook.views import view_of
from shadowd.edits.operations import Operation, Rewrite
from shadowd.edits.placeholders import is_placeholder
from shadowd.edits.result import malformed
from shadowd.paths import RelPath, suffix

Test = Callable[[Block, str, Context], bool]
"""Takes the path that the block is for, if that is known."""
Parser = Callable[[Block, RelPath | None, Context], Iterator[Operation | str]]


def _top(block: Block, count: int) -> list[int]:
    found = []
    for at, line in enumerate(block.lines):
        if line.strip():
            found.append(at)
            if len(found) == count:
                break
    return found


def _is_v4a(block: Block, path: str, context: Context) -> bool:
    # In a file of its own, a patch further down is that file's content.
    return any(starts_v4a(block.lines[at]) for at in _top(block, 1 if path else 4)) or (
        any(
            starts_v4a(line) and HEREDOC.search(block.lines[at])
            for at, line in enumerate(block.lines[1:4])
        )
    )


def _is_pairs(block: Block, path: str, context: Context) -> bool:
    if not has_pair(block.lines):
        return False
    first = next(at for at, line in enumerate(block.lines) if opens_pair(line.lstrip()))
    marker = block.lines[first]
    if marker[:1] == " " and _diff_start(block) is not None:  # context of a diff
        return False
    # A file that is itself about such markers may be sent whole.
    return first <= 1 or not (path and context.has_line(path, marker))


def _diff_start(block: Block) -> int | None:
    lines = block.lines
    for count, at in enumerate(_top(block, 4)):
        if starts_diff(lines, at):
            above = lines[at - 1] if count else "==="
            preamble = above.startswith(("===", "diff ", "index ", "Index: ")) or HEREDOC.search(
                above
            )
            return at if preamble or block.language in DIFF_LANGUAGES else None
    return None


def _is_diff(block: Block, path: str, context: Context) -> bool:
    if _diff_start(block) is not None:
        return True
    return block.language in DIFF_LANGUAGES and any(line[:1] in ("+", "-") for line in block.lines)


def _is_json(block: Block, path: str, context: Context) -> bool:
    if not any(block.lines[at].lstrip()[:1] in "{[" for at in _top(block, 1)):
        return False
    text = "\n".join(block.lines)
    if path:  # a JSON file may have any keys
        return replaces_strings(text) and not context.has_line(
            path, block.lines[_top(block, 2)[-1]]
        )
    return view_of(block.lines) is None and find_call_end(text) is not None


def _is_notebook(block: Block, path: str, context: Context) -> bool:
    return suffix(path or context.hint or ".ipynb") == ".ipynb" and view_of(block.lines) is not None


def _is_truncated(block: Block, path: str, context: Context) -> bool:
    document = context.document(path) if path else None
    return any(is_placeholder(line, path, document) for line in block.lines)


def _v4a(block: Block, path: RelPath | None, context: Context) -> Iterator[Operation]:
    lines, at = block.lines, 0
    while at < len(lines):
        if starts_v4a(lines[at]):
            end = find_end(lines, at) or _heredoc_end(lines, at)
            yield from parse_v4a(lines[at:end], context)
            at = end
        at += 1


def _heredoc_end(lines: Sequence[str], start: int) -> int:
    word = HEREDOC.search(lines[start - 1]) if start else None
    return next(
        (at for at in range(start, len(lines)) if word and lines[at] == word[1]), len(lines)
    )


def _diff(block: Block, path: RelPath | None, context: Context) -> Iterator[Operation]:
    start = _diff_start(block) or 0
    lines = block.lines[start : _heredoc_end(block.lines, start)]
    return parse_diff(lines, context, path, fenced=not block.format)


def _pairs(block: Block, path: RelPath | None, context: Context) -> Iterator[Operation]:
    return parse_pairs(block.lines, context, path)


def _json(block: Block, path: RelPath | None, context: Context) -> Iterator[Operation | str]:
    return parse_calls("\n".join(block.lines), context, path)


def _file(name: str) -> Parser:
    def parse(block: Block, path: RelPath | None, context: Context) -> Iterator[Operation]:
        if path is None:
            raise malformed("The text does not say which file it is.", "Give the path with --path.")
        if context.only_format != "whole":
            refuse_near_miss(block.lines)
        context.saw(name)
        fragment = suffix(path) != ".ipynb" and context.only_format != "whole"
        yield Rewrite(path, "".join(f"{line}\n" for line in block.lines), fragment, block.said)

    return parse


FORMATS: dict[str, tuple[Test, Parser]] = {
    "v4a": (_is_v4a, _v4a),
    "pairs": (_is_pairs, _pairs),
    "diff": (_is_diff, _diff),
    "json": (_is_json, _json),
    "notebook": (_is_notebook, _file("notebook")),
    "truncated": (_is_truncated, _file("truncated")),
    "whole": (lambda block, path, context: True, _file("whole")),
}


def detect(block: Block, path: str, context: Context) -> str:
    if block.format == "json" and view_of(block.lines):
        return "notebook"
    if block.format or context.only_format == "whole":
        return block.format or "whole"
    return next(name for name, (test, _) in FORMATS.items() if test(block, path, context))


def parse(
    name: str, block: Block, path: RelPath | None, context: Context
) -> Iterator[Operation | str]:
    return FORMATS[name][1](block, path, context)
