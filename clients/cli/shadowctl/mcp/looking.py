"""The tools that change nothing. A docstring here is what the model reads."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from mcp.types import CallToolResult
from pydantic import Field

from shadowctl.invocation import fields
from shadowctl.mcp.names import locate, on_line, refuse_notebook, written
from shadowctl.mcp.replies import MAX_ITEMS, MAX_TEXT, listed, reply
from shadowctl.mcp.scope import Scope
from shadowctl.mcp.texts import is_notebook, read_lines
from shadowctl.wording import count, location_lines
from shadowd_client import AsyncShadow, FileDiff, Location, Locations

Number = Annotated[int, Field(ge=1, le=1_000_000_000)]


async def read(
    scope: Scope, path: str = "", shadow_id: str = "", line: Number = 1, limit: Number = 500
) -> CallToolResult:
    """Read up to `limit` lines of a file from `line` on, or list a folder. Without shadow_id it
    shows the workspace as it is now; so do search and navigate."""
    async with scope.looking(shadow_id) as shadow:
        files = (await shadow.ls(path)).files
        if [file.path for file in files] != [_relative(path)]:
            lines = _entries([file.path for file in files])
        elif files[0].kind == "symlink":
            lines = [f"[This is a symlink to {(await shadow.read(path)).decode(errors='replace')}]"]
        else:
            lines = await read_lines(shadow, path)
    return _page(path or ".", lines, line, limit)


def _relative(path: str) -> str:
    """This process stands in the workspace's root."""
    folder, name = os.path.split(path or ".")
    if os.path.isabs(path):  # perhaps through a link to the workspace
        path = os.path.join(os.path.realpath(folder), name)
    return Path(os.path.relpath(path or ".")).as_posix()


def _entries(paths: list[str]) -> list[str]:
    """Every file below a small folder, and the top level of a large one."""
    if len(paths) <= MAX_ITEMS:
        return paths
    depth = min(n for n in range(129) if len({tuple(p.split("/")[: n + 1]) for p in paths}) > 1)
    tops = Counter("/".join(path.split("/")[: depth + 1]) for path in paths)
    files = set(paths)
    return [top if top in files else f"{top}/ ({count(n, 'file')})" for top, n in tops.items()]


def _page(path: str, lines: list[str], first: int, limit: int) -> CallToolResult:
    shown: list[str] = []
    room, notes = MAX_TEXT, []
    for each in lines[first - 1 : first - 1 + limit]:
        if len(each) >= room and shown:
            break
        if len(each) > room:
            notes.append(f"[Line {first} is cut after {room:,} of {len(each):,} characters.]")
        shown.append(each[:room])
        room -= len(each) + 1
    last = first + len(shown) - 1
    if shown and last < len(lines):
        notes.append(f"[{len(lines) - last:,} more lines were cut. Go on with line={last + 1}.]")
    title = f"lines {first}-{last} of {len(lines)}" if shown else f"has {count(len(lines), 'line')}"
    data = {"path": path, "line": first, "end_line": last, "total_lines": len(lines)}
    data |= {"text": "".join(f"{each}\n" for each in shown), "notes": notes}
    return reply(data, [f"{path} {title}", *shown, *notes])


async def search(
    scope: Scope,
    pattern: str,
    shadow_id: str = "",
    path: str = "",
    fixed: bool = False,
    ignore_case: bool = False,
) -> CallToolResult:
    """Find the lines that match a Python regular expression (plain text if `fixed`), in all
    files or under `path`."""
    async with scope.looking(shadow_id) as shadow:
        paths = [path] if path else []
        found = await shadow.grep(
            pattern, *paths, fixed=fixed, ignore_case=ignore_case, limit=MAX_ITEMS
        )
    return _found(found)


async def navigate(
    scope: Scope,
    question: Literal["definition", "references", "hover", "symbols"],
    path: str = "",
    line: Number = 1,
    symbol: str = "",
    shadow_id: str = "",
) -> CallToolResult:
    """Ask a language server about `symbol`, a name such as total or Cart.total. If several things
    have that name they are listed; `path`, and a `line` on which it is written, choose one. The
    question `symbols` outlines `path`, or without one seeks `symbol` in the whole project."""
    async with scope.looking(shadow_id) as shadow:
        refuse_notebook(path)
        if question == "symbols":
            return _found(await shadow.nav(question, path, query="" if path else symbol))
        if line > 1:
            at = (await on_line(shadow, symbol, path, line))[0]
        else:
            at = await _on_first_line(shadow, symbol, path) or await locate(shadow, symbol, path)
        return _found(await shadow.nav(question, at.path, at.line, at.column))


async def _on_first_line(shadow: AsyncShadow, symbol: str, path: str) -> Location | None:
    """Line 1 is also the default, so it counts only if it has the name as code."""
    for at in (await written(shadow, symbol, path, 1))[:1] if path else ():
        if (await shadow.nav("definition", path, at.line, at.column)).locations:
            return at
    return None


def _found(found: Locations) -> CallToolResult:
    kept, text = found.locations[:MAX_ITEMS], found.text[: MAX_TEXT // 4]
    more = found.truncated or len(kept) < len(found.locations) or text != found.text
    lines = list(location_lines(Locations("", 0, kept, text, truncated=False)))
    if any(is_notebook(each.path) for each in kept):
        lines.append("[A notebook's line numbers here are not those of `read`.]")
    lines += ["[There is more, which was cut. Ask for less.]"] if more else []
    places = [{key: v for key, v in fields(each).items() if v} for each in kept]
    return reply({"locations": places, "text": text, "truncated": more}, lines)


async def diff(scope: Scope, shadow_id: str, path: str = "") -> CallToolResult:
    """Show what a shadow changes against its base, in all files or under `path`, and list its
    last revisions."""
    shadow = await scope.shadow(shadow_id)
    found, log = await shadow.diff(), await shadow.log()
    top = _relative(path)
    files = [f for f in found.files if top == "." or f"{f.path}/".startswith(f"{top}/")]
    patch = "".join(map(_patch, files))
    if (more := len(patch) - MAX_TEXT // 2) > 0:
        patch = f"{patch[:-more]}\n[{more:,} more characters were cut. Give `path`, or `read`.]"
    stats = [
        f"{f.change} {f.path}" + ("" if f.binary else f" +{f.added} -{f.removed}") for f in files
    ]
    revisions = [f"{entry.revision} {entry.action}" for entry in log.revisions[-10:]]
    keys = ("path", "change", "old_path", "added", "removed")
    data = {"shadow_id": shadow.id, "revision": found.revision, "revisions": revisions}
    data |= {"files": [{key: getattr(f, key) for key in keys} for f in files], "patch": patch}
    title = f"{count(len(files), 'file')} changed. Revisions: {', '.join(revisions)}"
    return reply(data, [title, *listed(stats), patch])


def _patch(file: FileDiff) -> str:
    hunks = b"".join(hunk.patch for hunk in file.hunks).decode(errors="replace")
    if file.cells or "\nGIT binary patch\n" in hunks:
        hunks = "".join(cell.patch for cell in file.cells) or "[A binary file.]\n"
    title = f"--- {file.old_path or file.path}\n+++ {file.path}\n"
    return ("" if hunks.startswith("diff --git") else title) + hunks.replace("\r\n", "\n")
