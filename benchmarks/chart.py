"""Draws the README's chart from the table in docs/benchmarks.md: `python -m benchmarks.chart`."""

import html
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
CHART = DOCS / "speed.svg"

_ROW = re.compile(
    r"^\| (.+?) \| ([\d,.]+) ms \| (.+?): ([\d,.]+) ms \| ([\d.]+x faster) \| \d", re.M
)
_WIDTH, _BAR, _STEP = 760, 420, 66


def _text(x: float, y: int, words: str, weight: int = 400) -> str:
    shown = html.escape(words.replace("`", ""))
    return f'<text x="{x:.0f}" y="{y}" font-weight="{weight}">{shown}</text>'


def _bar(y: int, length: float, colour: str, label: str) -> str:
    shape = f'<rect x="16" y="{y}" width="{length:.1f}" height="14" rx="2" fill="{colour}"/>'
    return shape + _text(22 + length, y + 12, label)


def chart() -> str:
    """The rows that have a peer to beat. Each is drawn to its peer's scale."""
    rows, parts = _ROW.findall((DOCS / "benchmarks.md").read_text()), []
    for number, (what, ours, name, theirs, result) in enumerate(rows):
        y, share = (
            24 + number * _STEP,
            float(ours.replace(",", "")) / float(theirs.replace(",", "")),
        )
        parts.append(_text(16, y, f"{what}: {result}", 600))
        parts.append(_bar(y + 7, _BAR * share, "#0969da", f"shadowd, {ours} ms"))
        parts.append(_bar(y + 25, _BAR, "#afb8c1", f"{name}, {theirs} ms"))
    size = f'width="{_WIDTH}" height="{len(rows) * _STEP + 12}"'
    font = 'font-family="sans-serif" font-size="13" fill="#1f2328"'
    top = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([top, f'<rect {size} rx="6" fill="#fff"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(chart())
