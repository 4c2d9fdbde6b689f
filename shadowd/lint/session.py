"""One linter's warm language server, and what it has said of each tree."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from shadowd.entries import Change, Digest
from shadowd.lint.linter import Findings, Linter
from shadowd.lint.lsp import Connection
from shadowd.lint.report import Finding, LinterFailed, Outcome, Severity
from shadowd.paths import RelPath, ancestors
from shadowd.processes import Child

Scope = frozenset[RelPath] | None
"""The files to check; None is the whole project."""

_REMEMBERED_TREES = 8
_PULLS_AT_ONCE = 16
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_SEVERITIES = {1: Severity.ERROR, 2: Severity.WARNING, 3: Severity.INFORMATION}  # 4 is a hint
_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-32"]},
    "workspace": {
        "configuration": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
    },
    "textDocument": {
        "diagnostic": {"dynamicRegistration": True, "relatedInformation": True},
        # Keeps other files' line numbers out of a message's text.
        "publishDiagnostics": {"relatedInformation": True},
    },
}
_LOGGED_ERROR = re.compile(r"^\S+ \S+ +ERROR (.*?)(?=^\d{4}-\d\d-\d\d |\Z)", re.M | re.S)
_BOILERPLATE = re.compile(r"info: (  |Searched in|make sure your|Possible overloads|rule `)")


@dataclass(slots=True)
class _Answers:
    findings: dict[RelPath, tuple[Finding, ...]] = field(default_factory=dict)
    whole: bool = False


class Session:
    """Findings are remembered per server process: two cold runs of ty can disagree."""

    def __init__(self, linter: Linter) -> None:
        self.linter = linter
        self.tree: Digest | None = None
        """The tree that the server believes to be on the stage."""
        self._root = linter.layout.root
        self._connection: Connection | None = None
        self._answers: dict[Digest, _Answers] = {}
        self._covered: dict[RelPath, bool] = {}
        self._results: dict[str, tuple[str, RelPath | None, tuple[Finding, ...]]] = {}

    def recall(self, tree: Digest, scope: Scope) -> Findings | None:
        if (answers := self._answers.pop(tree, None)) is None:
            return None
        self._answers[tree] = answers
        if scope is None:
            return answers.findings if answers.whole else None
        if answers.whole or scope <= answers.findings.keys():
            return {path: answers.findings.get(path, ()) for path in scope}
        return None

    async def check(
        self, tree: Digest, scope: Scope, links: Mapping[Path, Path], timeout: float
    ) -> Findings:
        """Checks the tree, which must be on the stage. `links` are other names for its files."""
        async with self._guarded(timeout):
            await self._catch_up(tree, links)
            answers = self._answers.pop(tree, None) or _Answers()
            if scope is None and self.linter.crosses_files:
                answers.findings = await self._pull_workspace()
            else:
                paths = await asyncio.to_thread(self._files, tree) if scope is None else scope
                await self._pull_files(set(paths) - answers.findings.keys(), answers)
            answers.whole |= scope is None
            self._answers[tree] = answers
            for old in list(self._answers)[:-_REMEMBERED_TREES]:
                del self._answers[old]
        findings = self.recall(tree, scope)
        assert findings is not None
        return findings

    async def covers(self, path: RelPath, timeout: float) -> bool:
        """A server is as silent on an excluded file as on a clean one, so we show it a fault."""
        if path not in self._covered:
            async with self._guarded(timeout):
                self._covered[path] = bool(await self._pull(path, self.linter.never_valid))
        return self._covered[path]

    @property
    def dead(self) -> bool:
        return self._connection is not None and self._connection.failure is not None

    async def stop(self) -> str:
        """Returns the errors that the server logged."""
        connection, self._connection, self.tree = self._connection, None, None
        self._answers, self._covered, self._results = {}, {}, {}
        log = "".join(await connection.close()) if connection else ""
        return "\n".join(error.strip() for error in _LOGGED_ERROR.findall(log)[:1])

    @contextlib.asynccontextmanager
    async def _guarded(self, timeout: float) -> AsyncIterator[None]:
        """After any failure the server is in no known state, so the next lint starts another."""
        try:
            async with asyncio.timeout(timeout):
                yield
        except TimeoutError:
            await self.stop()
            setting = f"linters.{self.linter.name}.timeout"
            detail = f"no answer in {timeout:g} s; try again, or raise {setting}"
            raise LinterFailed(Outcome.TIMED_OUT, detail) from None
        except LinterFailed as failure:
            detail = self.linter.layout.in_real_terms(await self.stop() or failure.detail)
            raise LinterFailed(failure.outcome, detail[:1500]) from None
        except BaseException:
            await self.stop()
            raise

    async def _catch_up(self, tree: Digest, links: Mapping[Path, Path]) -> None:
        if self._connection and self.tree is not None:
            changes, restart = await asyncio.to_thread(self._changes, self.tree, tree)
            if restart:
                await self.stop()
            elif changes and self.linter.crosses_files:
                events = {"changes": list(self._events(changes, links))}
                self._connection.notify("workspace/didChangeWatchedFiles", events)
        if not self._connection:
            await self._start()
        self.tree = tree

    def _changes(self, old: Digest, new: Digest) -> tuple[list[Change], bool]:
        trees = self.linter.store.trees
        changes = list(trees.diff(old, new))
        # ty finds no new package, and keeps a removed one, unless it hears of the folder too.
        folders = {above for change in changes for above in ancestors(change.path)}
        sides = ((path, trees.find(old, path), trees.find(new, path)) for path in sorted(folders))
        changes += [Change(path, was, now) for path, was, now in sides if not was or not now]
        return changes, any(self.linter.needs_restart(change) for change in changes)

    def _events(self, changes: list[Change], links: Mapping[Path, Path]) -> Iterable[object]:
        for change in changes:
            kind = _CREATED if not change.old else _CHANGED if change.new else _DELETED
            file = self._root / change.path
            yield {"uri": file.as_uri(), "type": kind}
            for link, target in links.items():
                if file.is_relative_to(target):
                    yield {"uri": (link / file.relative_to(target)).as_uri(), "type": kind}

    async def _start(self) -> None:
        # Nothing of the daemon's environment, nor the user's own linter config, shapes a report.
        environment = {"PATH": os.defpath, "XDG_CONFIG_HOME": str(self.linter.layout.folder)}
        try:
            child = await Child.spawn(self.linter.command(), self._root, environment)
        except (OSError, ImportError) as error:
            detail = f"it could not be started ({error}); reinstall shadow-workspace"
            raise LinterFailed(Outcome.MISSING, detail) from None
        self._connection = Connection(child, self.linter.settings())
        reply = await self._connection.request(
            "initialize",
            {
                "processId": os.getpid(),
                "rootUri": self._root.as_uri(),
                "workspaceFolders": [{"uri": self._root.as_uri(), "name": "stage"}],
                "capabilities": _CAPABILITIES,
            },
        )
        if reply["capabilities"].get("positionEncoding") != "utf-32":
            raise LinterFailed(Outcome.CRASHED, "it does not count columns in code points")
        self._connection.notify("initialized", {})

    def _files(self, tree: Digest) -> list[RelPath]:
        return [path for path, _ in self.linter.store.trees.walk(tree) if self.linter.checks(path)]

    async def _pull_files(self, paths: Collection[RelPath], answers: _Answers) -> None:
        waiting = list(paths)

        async def work() -> None:
            while waiting:
                path = waiting.pop()
                text = None if self.linter.crosses_files else await self._text(path)
                answers.findings[path] = self._findings(path, await self._pull(path, text))

        workers = [work() for _ in range(min(len(waiting), _PULLS_AT_ONCE))]
        for result in await asyncio.gather(*workers, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    async def _text(self, path: RelPath) -> str:
        file = self._root / path
        if file.is_symlink():  # what it names is checked under its own name
            return ""
        return (await asyncio.to_thread(file.read_bytes)).decode(errors="replace")

    async def _pull(self, path: RelPath, text: str | None) -> list[Any]:
        """The reply is the barrier: the server answers after all that was sent before it."""
        assert self._connection
        document = {"textDocument": {"uri": (self._root / path).as_uri()}}
        if text is not None:
            opened = {"languageId": self.linter.language, "version": 1, "text": text}
            params = {"textDocument": document["textDocument"] | opened}
            self._connection.notify("textDocument/didOpen", params)
        reply = await self._connection.request("textDocument/diagnostic", document)
        if text is not None:
            self._connection.notify("textDocument/didClose", document)
        return list(reply["items"])

    async def _pull_workspace(self) -> dict[RelPath, tuple[Finding, ...]]:
        assert self._connection
        # ty holds the request open while nothing changes, unless it has a stale result to clear.
        stale = (self._root / ".git" / "none.py").as_uri()
        known = [{"uri": uri, "value": result[0]} for uri, result in self._results.items()]
        params = {"previousResultIds": [*known, {"uri": stale, "value": "0"}]}
        reply = await self._connection.request("workspace/diagnostic", params)
        await asyncio.to_thread(self._absorb, reply["items"])
        return {path: found for _, path, found in self._results.values() if path and found}

    def _absorb(self, reports: list[Any]) -> None:
        while reports:
            report = reports.pop()
            if report["kind"] != "full":
                continue
            if not report["items"]:
                self._results.pop(report["uri"], None)
                continue
            file = os.fsdecode(unquote_to_bytes(report["uri"].removeprefix("file://")))
            inside = file.startswith(f"{self._root}/")
            path = RelPath(file.removeprefix(f"{self._root}/"))
            found = self._findings(path, report["items"])
            self._results[report["uri"]] = (
                report.get("resultId", ""),
                path if inside else None,
                found,
            )

    def _findings(self, path: RelPath, diagnostics: list[Any]) -> tuple[Finding, ...]:
        findings = []
        for diagnostic in diagnostics:
            if severity := _SEVERITIES.get(diagnostic.get("severity", 1)):
                line, column, end_line, end_column = (n + 1 for n in diagnostic["range"])
                code = sys.intern(str(diagnostic.get("code", "")))
                message = self._message(diagnostic["message"])
                place = (path, line, column, end_line, end_column)
                findings.append(Finding(*place, severity, self.linter.name, code, message))
        return tuple(sorted(findings, key=lambda finding: finding[1:5]))

    def _message(self, text: str) -> str:
        summary, *rest = self.linter.layout.in_real_terms(text).split("\n")
        notes = [line for line in rest if 0 < len(line) < 200 and not _BOILERPLATE.match(line)]
        return "\n".join([summary, *notes[:2]])
