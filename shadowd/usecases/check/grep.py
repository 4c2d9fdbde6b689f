"""`grep`: the lines of a shadow's text files that match a pattern."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from shadowd.errors import Code, ShadowError
from shadowd.lint.navigation import Location
from shadowd.paths import RelPath
from shadowd.project.sources import source_bytes
from shadowd.shadows.draft import Drafts
from shadowd.text import readable
from shadowd.usecases.check.nav import MAX_LOCATIONS, Located

_MATCHING_SECONDS = 5.0  # `re` can neither time out nor let other threads run
_SHOWN = 400


@dataclass(frozen=True, slots=True)
class Search:
    pattern: str
    paths: Sequence[str] = ()
    ignore_case: bool = False
    fixed: bool = False
    limit: int = 0


def grep(drafts: Drafts, reference: str, search: Search) -> Located:
    try:
        flags = regex.MULTILINE | (regex.IGNORECASE if search.ignore_case else 0)
        pattern = regex.compile(
            regex.escape(search.pattern) if search.fixed else search.pattern, flags
        )
    except (regex.error, RecursionError, OverflowError) as error:
        hint = "Escape what is meant literally, or pass --fixed-strings."
        raise ShadowError(Code.BAD_ARGUMENT, f"The pattern is malformed: {error}.", hint) from None
    limit, found = min(search.limit or 1000, MAX_LOCATIONS), list[Location]()
    with drafts.reading(reference) as draft:
        paths = (draft.path(name, root_ok=True) for name in search.paths or [""])
        files = dict(file for top in paths for file in draft.files_under(top))
        for path, entry in sorted(files.items()):
            text = readable(source_bytes(draft.store, entry)).replace("\r\n", "\n")
            found += itertools.islice(_matches(pattern, path, text), limit + 1 - len(found))
            if len(found) > limit:
                break
        return Located(draft.shadow, found[:limit], truncated=len(found) > limit)


def _matches(pattern: "regex.Pattern[str]", path: RelPath, text: str) -> Iterator[Location]:
    """The first on each line. None reaches into the next."""
    deadline = time.monotonic() + _MATCHING_SECONDS

    def search(where: str) -> "regex.Match[str] | None":
        try:
            left = max(deadline - time.monotonic(), 0.001)
            return pattern.search(where, timeout=left, concurrent=True)
        except TimeoutError:
            message = f"The pattern took over {_MATCHING_SECONDS:g} s on {path}."
            raise ShadowError(Code.TOO_LARGE, message, "Simplify it.") from None

    lines = text.removesuffix("\n").split("\n") if text and search(text) else []
    for number, line in enumerate(lines, 1):
        if match := search(line):
            start = match.start() - _SHOWN // 4 if match.end() > _SHOWN else 0
            shown = line[max(start, 0) :][:_SHOWN]
            yield Location(path, number, match.start() + 1, number, match.end() + 1, shown)
