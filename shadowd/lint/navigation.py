"""Asks a language server about a place in the staged code."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple

from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Surveyed
from shadowd.lint.linter import ServerLinter
from shadowd.lint.lsp import RequestFailed, span
from shadowd.lint.positions import Texts
from shadowd.lint.report import LinterFailed, TextEdit
from shadowd.lint.server_driver import OutsideEdit, ServerDriver
from shadowd.paths import RelPath, basename, relative, suffix
from shadowd.system import path_of_uri
from shadowd.workspace.scanner import Progress

_KINDS = """file module namespace package class method property field constructor enum interface
function variable constant string number boolean array object key null enum_member struct event
operator type_parameter""".split()  # noqa: SIM905


class Question(StrEnum):
    DEFINITION = auto()
    REFERENCES = auto()
    HOVER = auto()
    SYMBOLS = auto()


class Position(NamedTuple):
    path: RelPath
    line: int = 1
    column: int = 1


class Location(NamedTuple):
    path: str
    """Absolute if it lies outside the workspace."""
    line: int
    column: int
    end_line: int
    end_column: int
    line_text: str = ""
    name: str = ""
    kind: str = ""
    container: str = ""


@dataclass(frozen=True, slots=True)
class Asker:
    driver: ServerDriver
    texts: Texts
    at: Position

    async def _request(self, method: str, **more: object) -> Any:
        path, line, column = self.at
        character = self.driver.unit.length(self.texts.line(path, line)[: column - 1])
        position = {"line": line - 1, "character": character}
        params = {"textDocument": {"uri": self.driver.uri(path)}, "position": position, **more}
        return await self.driver.connection.request(f"textDocument/{method}", params)

    async def places(self, question: Question) -> list[Location]:
        if question is Question.SYMBOLS:
            symbols = await self._request("documentSymbol") or ()
            return list(self._symbols(symbols, ""))
        reply = await self._request(question, context={"includeDeclaration": True}) or []
        found = (
            self._location(
                each.get("uri") or each["targetUri"],
                each.get("range") or each["targetSelectionRange"],
            )
            for each in (reply if isinstance(reply, list) else [reply])
        )
        return sorted(set(found))

    async def search(self, query: str) -> list[Location]:
        reply = await self.driver.connection.request("workspace/symbol", {"query": query})
        return [found for found in self._symbols(reply or (), "") if not os.path.isabs(found.path)]

    def _symbols(self, symbols: Any, container: str) -> Iterator[Location]:
        for symbol in symbols:
            where = symbol.get("location") or {
                "uri": self.driver.uri(self.at.path),
                "range": symbol["selectionRange"],
            }
            found = self._location(where["uri"], where.get("range", (0, 0, 0, 0)))
            kind = "".join(_KINDS[symbol["kind"] - 1 : symbol["kind"]])
            yield found._replace(
                name=symbol["name"], kind=kind, container=symbol.get("containerName") or container
            )
            yield from self._symbols(symbol.get("children") or (), symbol["name"])

    def _location(self, uri: str, given: object) -> Location:
        place, where = self.driver.place, span(given)
        if (path := place.relative(uri)) is None:
            # A library may be seen through the stage's links.
            real = Path(os.path.realpath(path_of_uri(uri)))
            inside = real.is_relative_to(place.workspace)
            return Location(relative(real, place.workspace) if inside else str(real), *where)
        edit = self.texts.edit(TextEdit(path, *where, ""), self.driver.unit)
        return Location(*edit[:5], self.texts.line(path, edit.line)[:400])

    async def hover(self) -> str:
        contents = (await self._request("hover") or {}).get("contents") or []
        parts = contents if isinstance(contents, list) else [contents]
        text = "\n\n".join(part if isinstance(part, str) else part["value"] for part in parts)
        return self.driver.place.in_real_terms(text).strip()

    async def rename(self, name: str) -> list[TextEdit]:
        """ty would rename the uses of a library's symbol, which leaves them broken."""
        edits = await self._rename(name)
        defined = await self.places(Question.DEFINITION)
        if defined and all(os.path.isabs(d.path) or not d.line_text for d in defined):
            lines = (self.texts.line(e.path, e.line)[: e.column - 1] + e.text for e in edits)
            if not any(text.endswith(f" as {name}") for text in lines):  # an alias is ours
                raise OutsideEdit("it is defined outside the shadow's files")
        return edits

    async def rename_uses(self, name: str) -> list[TextEdit]:
        """For a project that only imports the symbol, where ty finds it but will not rename it."""
        line, start = self.texts.line(self.at.path, self.at.line), self.at.column - 1
        old = next(w[0] for w in re.finditer(r"[\w$]+|$", line) if w.end() >= start)
        places = (found for found in await self.places(Question.REFERENCES) if found.line_text)
        edits = (TextEdit(RelPath(found.path), *found[1:5], name) for found in places)
        lines = ((edit, self.texts.line(edit.path, edit.line)) for edit in edits)
        return [edit for edit, text in lines if text[edit.column - 1 : edit.end_column - 1] == old]

    async def _rename(self, name: str) -> list[TextEdit]:
        return list(
            self.driver.edits(self.texts, await self._request("rename", newName=name) or {})
        )


def navigators(surveyed: Surveyed, path: RelPath | None) -> list[ServerLinter]:
    """Those that may know of a file, its own project's first. With None, all that can run."""
    job, host = surveyed.project.job, surveyed.project.host
    servers = [s for s in surveyed.linters if isinstance(s, ServerLinter) and s.navigates]
    servers = [s for s in servers if job.settings.linter(s.name).enabled is not False]
    able = [server for server in servers if not host.obstacle(server.tool)]
    if path is None:
        return able
    own = sorted(
        (s for s in servers if s.checks(path)), key=lambda s: (s not in able, -len(s.root))
    )
    if not own:
        message = f"No language server handles {suffix(path) or basename(path)} files here."
        hint = "`shadowctl grep` finds text. The settings can name a server for any language."
        raise ShadowError(Code.NO_SERVER, message, hint)
    if obstacle := host.obstacle(own[0].tool):
        message = f"{own[0].name} cannot answer: {obstacle.detail}."
        raise ShadowError(Code.NO_SERVER, message, "`shadowctl grep` finds text.")
    return [own[0], *(s for s in able if s.name == own[0].name and s is not own[0])]


@contextlib.asynccontextmanager
async def asking(
    surveyed: Surveyed, linter: ServerLinter, at: Position, progress: Progress
) -> AsyncIterator[Asker]:
    job, refusal = surveyed.project.job, None
    try:
        async with surveyed.lease(linter, progress) as run:
            driver, tree = run.warm.driver(linter), run.trees[1]
            assert isinstance(driver, ServerDriver)
            await run.warm.show(tree, progress)
            progress(f"Asking {linter.name}", 0, 0)
            async with driver.guarded(job.settings.linter(linter.name).timeout):
                await driver.catch_up(tree)
                try:
                    async with driver.knowing(tree, at.path):
                        yield Asker(driver, Texts(job.store, tree), at)
                except (RequestFailed, OutsideEdit) as error:
                    refusal = driver.place.in_real_terms(str(error))
    except LinterFailed as failure:
        message = f"{linter.name} did not answer: {failure.detail}."
        hint = "It is started afresh for the next call."
        raise ShadowError(Code.NO_SERVER, message, hint) from None
    if refusal:
        hint = "Point at a name. Lines and columns count from 1."
        raise ShadowError(Code.BAD_ARGUMENT, f"{linter.name} says no: {refusal}.", hint)
