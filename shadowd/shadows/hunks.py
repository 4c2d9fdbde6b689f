"""Writes changed lines as the hunks of a unified diff."""

from collections.abc import Iterator

from shadowd.linediff import Span

_CONTEXT = 3


def unified_hunks(spans: list[Span], left: list[bytes], right: list[bytes]) -> bytes:
    """The lines come with their endings."""
    return b"".join(line for group in _groups(spans) for line in _hunk(group, left, right))


def _groups(spans: list[Span]) -> Iterator[list[Span]]:
    group: list[Span] = []
    for span in spans:
        if group and span.old_start - group[-1].old_end > 2 * _CONTEXT:
            yield group
            group = []
        group.append(span)
    if group:
        yield group


def _hunk(group: list[Span], left: list[bytes], right: list[bytes]) -> Iterator[bytes]:
    first, last = group[0], group[-1]
    above, below = min(_CONTEXT, first.old_start), min(_CONTEXT, len(left) - last.old_end)
    yield b"@@ -%b +%b @@\n" % (
        _range(first.old_start - above, last.old_end + below),
        _range(first.new_start - above, last.new_end + below),
    )
    position = first.old_start - above
    for span in group:
        yield from _marked(b" ", left[position : span.old_start])
        yield from _marked(b"-", left[span.old_start : span.old_end])
        yield from _marked(b"+", right[span.new_start : span.new_end])
        position = span.old_end
    yield from _marked(b" ", left[position : position + below])


def _range(start: int, end: int) -> bytes:
    count = end - start
    return b"%d" % (start + 1) if count == 1 else b"%d,%d" % (start + 1 if count else start, count)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
