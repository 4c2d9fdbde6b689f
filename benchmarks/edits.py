"""How the time to apply an edit grows with its size, and what a small one costs."""

import functools
import json
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Bench, Row, ms, timed
from shadowd_client import Refused

_HUNKS, _LINES_PER_HUNK = 5000, 10
_LINEAR = 15  # ten times the input; a quadratic cost would show as 100

Lines = list[str]
Render = Callable[[Lines, range], str]


def _numbered(count: int) -> Lines:
    return [f"    total = total + weights[{n}]" for n in range(count)]


def _identical(count: int) -> Lines:
    return ["    total = total + 1"] * count


def _hunk(lines: Lines, at: int, indent: int = 0) -> str:
    above, line, below = (text[indent:] for text in lines[at - 1 : at + 2])
    return f" {above}\n-{line}\n+{line} * 2\n {below}\n"


def _v4a(lines: Lines, places: range, indent: int = 0) -> str:
    hunks = "".join(f"@@\n{_hunk(lines, at, indent)}" for at in places)
    return f"*** Begin Patch\n*** Update File: big.py\n{hunks}*** End Patch\n"


def _diff(lines: Lines, places: range) -> str:
    hunks = "".join(f"@@ -{at},3 +{at},3 @@\n{_hunk(lines, at)}" for at in places)
    return f"--- a/big.py\n+++ b/big.py\n{hunks}"


def _pairs(lines: Lines, places: range) -> str:
    pair = "big.py\n```\n<<<<<<< SEARCH\n{0}\n=======\n{0} * 2\n>>>>>>> REPLACE\n```\n"
    return "".join(pair.format(lines[at]) for at in places)


def _calls(lines: Lines, places: range) -> str:
    edits = [{"old_string": f"weights[{at}]", "new_string": f"masses[{at}]"} for at in places]
    return json.dumps({"path": "big.py", "edits": edits})


def _whole(lines: Lines, places: range) -> str:
    body = "".join(
        f"{line} * 2\n" if at in places else f"{line}\n" for at, line in enumerate(lines)
    )
    return f"big.py\n```\n{body}```\n"


def _truncated(lines: Lines, places: range) -> str:
    pieces = (f"{lines[at - 1]}\n{lines[at]} * 2\n{lines[at + 1]}\n    # ...\n" for at in places)
    return f"big.py\n```\n    # ...\n{''.join(pieces)}```\n"


def _one_long_hunk(lines: Lines, places: range) -> str:
    context = "".join(f" {line}\n" for line in lines[: len(places)])
    return f"*** Begin Patch\n*** Update File: big.py\n{context}+    done()\n*** End Patch\n"


_SHAPES: tuple[tuple[str, Callable[[int], Lines], Render, bool], ...] = (
    ("V4A hunks", _numbered, _v4a, True),
    ("V4A hunks without indentation", _numbered, functools.partial(_v4a, indent=4), True),
    ("numbered diff hunks, all lines alike", _identical, _diff, True),
    ("SEARCH/REPLACE blocks", _numbered, _pairs, True),
    ("JSON calls", _numbered, _calls, True),
    ("changes in a whole file", _numbered, _whole, True),
    ("pieces of a truncated file", _numbered, _truncated, True),
    ("V4A hunks, all lines alike: refused", _identical, _v4a, False),
    ("lines in one hunk, all alike: refused", _identical, _one_long_hunk, False),
)


def run(bench: Bench) -> Iterator[Row]:
    root = bench.scratch / "workspace"
    root.mkdir()
    yield _small_edit(bench, root)
    for what, make, render, applies in _SHAPES:
        times = []
        for hunks in (_HUNKS // 10, _HUNKS):
            lines = make(hunks * _LINES_PER_HUNK)
            (root / "big.py").write_text("\n".join(lines) + "\n")
            text = render(lines, range(5, len(lines), _LINES_PER_HUNK))
            times.append(statistics.median(_apply(bench, root, text, applies) for _ in range(3)))
        growth = times[1] / times[0]
        peer = f"a tenth of it: {ms(times[0])}"
        yield Row(
            f"{_HUNKS:,} {what}",
            ms(times[1]),
            peer,
            f"{growth:.1f}x as long",
            f"{_LINEAR}x",
            growth <= _LINEAR,
        )


def _apply(bench: Bench, root: Path, text: str, applies: bool) -> float:
    shadow = bench.daemon.open(root)

    def attempt() -> None:
        try:
            changed = bool(shadow.apply(text).files)
        except Refused as refusal:
            changed = False
            if refusal.code != "ambiguous_match":
                raise
        if changed != applies:
            raise RuntimeError(f"the edit was {'applied' if changed else 'refused'}: {text[:200]}")

    return timed(attempt)


def _small_edit(bench: Bench, root: Path) -> Row:
    lines = _numbered(1000)
    (root / "big.py").write_text("\n".join(lines) + "\n")
    shadow = bench.daemon.open(root)
    ours, empty = [], []
    for at in range(2, 1000, 4):
        ours.append(timed(functools.partial(shadow.apply, _v4a(lines, range(at, at + 1)))))
        empty.append(timed(bench.daemon.info))
    mine, trip = statistics.median(ours), statistics.median(empty)
    peer = f"an empty round trip: {ms(trip)}"
    return Row(
        "one exact hunk in 1,000 lines",
        ms(mine),
        peer,
        f"{mine / trip:.1f}x as long",
        "10x",
        mine <= 10 * trip,
    )
