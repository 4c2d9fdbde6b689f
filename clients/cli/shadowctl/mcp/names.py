"""Finds the place of a symbol from its name. Where there are several, it lists them."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator

from shadowctl.mcp.texts import is_notebook, read_lines
from shadowd_client import AsyncShadow, Location, Refused

_WORD = re.compile(r"[\w$]+")
_MAX_OUTLINES, _MAX_USES, _MAX_LISTED = 20, 200, 20


def _pattern(symbol: str) -> str:
    return rf"(?<![\w$]){re.escape(symbol)}(?![\w$])"


def _start(place: Location) -> tuple[str, int, int]:
    return place.path, place.line, place.column


def refuse_notebook(path: str) -> None:
    if is_notebook(path):
        raise Refused("no_server", "A notebook cannot be navigated.", "`read` shows its cells.")


async def written(shadow: AsyncShadow, symbol: str, path: str, line: int = 0) -> list[Location]:
    """Where a file, or one line of it, has the name. Of `a.b`, it is the place of `b`."""
    name = symbol.rpartition(".")[2]
    return [
        Location(path, number, at.end() - len(name) + 1, number, at.end() + 1, text, "", "", "")
        for number, text in enumerate(await read_lines(shadow, path), 1)
        if symbol and line in (0, number)
        for at in re.finditer(_pattern(symbol), text)
    ]


async def on_line(shadow: AsyncShadow, symbol: str, path: str, line: int) -> list[Location]:
    if not path:
        raise Refused("bad_argument", "A line is given with no file.", "Give `path`, or no `line`.")
    if found := await written(shadow, symbol, path, line):
        return found
    text = "".join((await read_lines(shadow, path))[line - 1 : line])
    message = f"Line {line} of {path} does not hold the name {symbol[:100]!r}."
    raise Refused("no_match", message, f"Give its line, or no `line`. It reads: {text[:200]}")


async def locate(shadow: AsyncShadow, symbol: str, path: str = "", line: int = 0) -> Location:
    """What is declared under that name, else what is used under it, as an import or a parameter."""
    refuse_notebook(path)
    if not (words := _WORD.findall(symbol)):
        raise Refused("no_match", "No symbol is named.", "Give `symbol`, such as Cart.total.")
    if line:
        places = await on_line(shadow, symbol, path, line)
    else:
        places = await _declared(shadow, words, path) or await _used(shadow, symbol, path)
    found = await _distinct(shadow, places)
    if len(found) == 1:
        return found[0]
    if not found:
        message = f"No language server knows a symbol {symbol[:100]!r} in {path or 'the project'}."
        raise Refused("no_match", message, "`search` finds a `path` and `line` to give.")
    listed = [f"{p.path}:{p.line}  {_about(p)}" for p in found[:_MAX_LISTED]]
    listed += [f"[{len(found) - _MAX_LISTED:,} more were cut.]"] if found[_MAX_LISTED:] else []
    message = "\n".join([f"{symbol[:100]!r} names {len(found):,} symbols:", *listed])
    hint = "Choose one with `path` and `line`, or with a dotted `symbol` such as Cart.total."
    raise Refused("ambiguous_match", message, hint)


async def origin(shadow: AsyncShadow, at: Location, symbol: str) -> Location:
    """Its definition, if imported from the project. Renaming an import may only make an alias."""
    defined = (await shadow.nav("definition", *_start(at))).locations
    if len({each.path for each in defined} - {at.path}) == 1:
        first = defined[0]
        named = _WORD.match(first.line_text, first.column - 1)
        if named and [named[0]] == _WORD.findall(symbol)[-1:] and not os.path.isabs(first.path):
            return first
    return at


async def leftovers(shadow: AsyncShadow, symbol: str) -> str:
    """After a rename: a server leaves comments and strings, and may miss code."""
    name = _WORD.findall(symbol)[-1]
    found = await shadow.grep(_pattern(name), limit=5)
    places = ", ".join(f"{each.path}:{each.line}" for each in found.locations)
    return (
        places and f" {name} is still written at {places}{' and more' if found.truncated else ''}."
    )


def _about(place: Location) -> str:
    name = ".".join(filter(None, (place.container, place.name)))
    return f"{place.kind} {name}" if name else place.line_text.strip()[:200]


def _files(places: Iterable[Location]) -> list[str]:
    return sorted({place.path for place in places if not is_notebook(place.path)})


async def _declared(shadow: AsyncShadow, words: list[str], path: str) -> list[Location]:
    """Outlines are asked, as a search of the project may not say what class a method is in."""
    found = []
    for each in [path] if path else await _may_declare(shadow, words[-1]):
        with contextlib.nullcontext() if path else _if_served():
            found += (await shadow.nav("symbols", each)).locations
    return [place for place in found if _full_name(place)[-len(words) :] == words]


async def _may_declare(shadow: AsyncShadow, name: str) -> list[str]:
    mentions = await shadow.grep(_pattern(name))
    if len(paths := _files(mentions.locations)) <= _MAX_OUTLINES and not mentions.truncated:
        return paths
    matches = (await shadow.nav("symbols", query=name)).locations
    return _files(each for each in matches if _WORD.findall(each.name)[-1:] == [name])


def _full_name(place: Location) -> list[str]:
    return _WORD.findall(f"{os.path.splitext(place.path)[0]} {place.container} {place.name}")


async def _used(shadow: AsyncShadow, symbol: str, path: str) -> list[Location]:
    places: list[Location] = []
    for each in [path] if path else _files((await shadow.grep(_pattern(symbol))).locations):
        places += await written(shadow, symbol, each)
        if len(places) > _MAX_USES:
            message = f"{symbol[:100]!r} is written in too many places to tell which is meant."
            raise Refused("ambiguous_match", message, "Give the `path` and `line` of one use.")
    return places


@contextlib.contextmanager
def _if_served() -> Iterator[None]:
    """Passes over a file that has no server here. One that fails could hide a candidate."""
    try:
        yield
    except Refused as refusal:
        if refusal.code != "no_server" or "did not answer" in refusal.message:
            raise


async def _distinct(shadow: AsyncShadow, places: list[Location]) -> list[Location]:
    """One place for each symbol. Those that lead to the same definition are one."""
    if len(places) > _MAX_USES:
        return places
    found: dict[frozenset[tuple[str, int, int]], Location] = {}
    for place in places:
        with _if_served():
            defined = (await shadow.nav("definition", *_start(place))).locations
            key = frozenset(map(_start, defined))
            if place.name:  # an outline may list an import, or a prototype, beside the real thing
                own = key | {_start(place)}
                twin = next((known for known in found if known & own), own)
                if twin not in found or _start(place) in key:
                    found[twin] = place
            elif key:  # else it is in a comment or a string
                found.setdefault(key, place)
    return list(found.values())
