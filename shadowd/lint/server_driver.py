"""A linter that is a warm language server."""

import contextlib
import functools
import itertools
import re
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from shadowd.entries import Change, Digest
from shadowd.lint.driver import Answers, Driver
from shadowd.lint.linter import Asking, ServerLinter
from shadowd.lint.lsp import Connection, RequestFailed, span
from shadowd.lint.place import Place
from shadowd.lint.positions import Texts, Unit
from shadowd.lint.reach import Scope
from shadowd.lint.report import Finding, Fix, Severity, TextEdit
from shadowd.paths import RelPath, folders_above, is_within
from shadowd.store.trees import Trees
from shadowd.tasks import in_thread, together

_OPENED_AT_ONCE, _PULLS_AT_ONCE = 16, 256
_MAX_OPENED = 200
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_SEVERITIES = {1: Severity.ERROR, 2: Severity.WARNING, 3: Severity.INFORMATION}  # 4 is a hint
_CAPABILITIES = {
    "general": {"positionEncodings": [Unit.CODE_POINTS, Unit.UTF16]},
    "workspace": {
        "configuration": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
    },
    "textDocument": {
        "diagnostic": {"dynamicRegistration": True, "relatedInformation": True},
        # Keeps other files' line numbers out of a message's text.
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
    },
}
_LOGGED_ERROR = re.compile(r"^\S+ \S+ +ERROR (.*?)(?=^\d{4}-\d\d-\d\d |\Z)", re.M | re.S)
_BOILERPLATE = re.compile(r"info: (  |Searched in|make sure your|Possible overloads|rule `)")


@functools.lru_cache(4096)
def _uri(root: Path, path: RelPath) -> str:
    return (root / path).as_uri()


def changes_with_folders(trees: Trees, old: Digest, new: Digest) -> list[Change]:
    """ty finds no new package, and keeps a removed one, unless it hears of the folder too."""
    changes = list(trees.diff(old, new))
    folders = folders_above(change.path for change in changes)
    sides = ((path, trees.find(old, path), trees.find(new, path)) for path in sorted(folders))
    return changes + [Change(path, was, now) for path, was, now in sides if not was or not now]


class ServerDriver(Driver):
    linter: ServerLinter

    def __init__(self, linter: ServerLinter, place: Place) -> None:
        super().__init__(linter, place)
        self.unit = Unit.UTF16
        self._connection: Connection | None = None
        self._pulls = True
        self._versions = itertools.count(1)
        self._project: set[RelPath] | None = None
        self._covered: dict[RelPath, bool] = {}
        self._results: dict[str, tuple[str, RelPath | None, tuple[Finding, ...]]] = {}

    @property
    def dead(self) -> bool:
        return self._connection is not None and self._connection.failure is not None

    @property
    def connection(self) -> Connection:
        assert self._connection
        return self._connection

    def uri(self, path: RelPath) -> str:
        return _uri(self.place.root, path)

    async def stop(self) -> str:
        await super().stop()
        connection, self._connection = self._connection, None
        self._project, self._covered, self._results = None, {}, {}
        log = "".join(await connection.close()) if connection else ""
        return "\n".join(error.strip() for error in _LOGGED_ERROR.findall(log)[:1])

    async def interrupt(self) -> None:
        """A server must be at rest before the stage changes."""
        connection = self._connection
        if not (connection and self.tree and await connection.comes_to_rest(self.patience)):
            await self.stop()

    async def catch_up(self, tree: Digest) -> None:
        linter = self.linter
        if self._connection and self.tree is not None:
            changes, restart = await in_thread(self._changes, self.tree, tree)
            if restart:
                await self.stop()
            elif changes and (linter.crosses_files or linter.navigates):
                events = {"changes": list(self._events(changes))}
                self._connection.notify("workspace/didChangeWatchedFiles", events)
            project = self._project
            if project is not None and any(linter.alters_files(c, project) for c in changes):
                self._project = None
        if not self._connection:
            await self._start()
        self.tree = tree
        if not self._pulls:
            await self.connection.settle()

    def _changes(self, old: Digest, new: Digest) -> tuple[list[Change], bool]:
        changes = changes_with_folders(self.linter.store.trees, old, new)
        return changes, any(self.linter.needs_restart(change) for change in changes)

    def _events(self, changes: list[Change]) -> Iterable[object]:
        for change in changes:
            kind = _CREATED if not change.old else _CHANGED if change.new else _DELETED
            file = self.place.root / change.path
            yield {"uri": file.as_uri(), "type": kind}
            for link, target in self.place.links.items():
                if file.is_relative_to(target):
                    yield {"uri": (link / file.relative_to(target)).as_uri(), "type": kind}

    async def _start(self) -> None:
        linter, place = self.linter, self.place
        child = await place.spawn(linter.words(place), linter.root, linter.environment(place))
        self._connection = Connection(child, linter.settings())
        reply = await self._connection.request(
            "initialize",
            {
                "processId": None,  # ours means nothing inside a sandbox
                "rootUri": self.uri(linter.root),
                "workspaceFolders": [{"uri": self.uri(linter.root), "name": "stage"}],
                "capabilities": _CAPABILITIES,
                "initializationOptions": linter.options(place),
            },
        )
        able = reply["capabilities"]
        self.unit = Unit(able.get("positionEncoding") or Unit.UTF16)
        self._pulls = linter.asking is not Asking.OPENED or "diagnosticProvider" in able
        self._pulls |= bool(linter.never_valid)
        self._connection.notify("initialized", {})

    async def _ask(self, tree: Digest, scope: Scope, answers: Answers) -> None:
        if scope is None and answers.whole and len(answers.outdated) <= _PULLS_AT_ONCE:
            file = functools.partial(self.linter.store.trees.file, tree)
            scope = frozenset(p for p in answers.outdated if self.linter.checks(p) and file(p))
        if scope is None and self.linter.asking is Asking.WORKSPACE:
            answers.findings = await self._pull_workspace(tree)
            return
        if self._project is None:
            self._project = await self.linter.files(self.place, tree)
        paths = set(await in_thread(self._files, tree) if scope is None else scope)
        if scope is None and self._project:
            known = (p for p in self._project if self.linter.asks_about(p))
            paths.update(p for p in known if self.linter.store.trees.file(tree, p))
        waiting = sorted((path for path in paths if not answers.knows(path)), reverse=True)
        texts = Texts(self.linter.store, tree)
        opened = self.linter.asking is Asking.OPENED

        def takes(path: RelPath) -> bool:
            return self.linter.asking is not Asking.WORKSPACE or not self.linter.passes_over(path)

        async def work() -> None:
            while waiting:
                answers.findings[path := waiting.pop()] = ()
                if (self._project is None or path in self._project) and takes(path):
                    text = await in_thread(texts.text, path) if opened else None
                    with self.opened(path, text) as version:
                        diagnostics = await self._diagnostics(path, version)
                    answers.findings[path] = self._findings(texts, path, diagnostics)
                    answers.covered.add(path)

        at_once = _OPENED_AT_ONCE if opened else _PULLS_AT_ONCE
        await together(work() for _ in range(min(len(waiting), at_once)))

    def coverage(self, tree: Digest) -> Callable[[RelPath], bool]:
        linter = self.linter
        if linter.asking is Asking.WORKSPACE:
            return lambda path: linter.checks(path) and not linter.passes_over(path)
        return super().coverage(tree)

    async def covers(self, tree: Digest, path: RelPath, timeout: float) -> bool:
        """A server is as silent on an excluded file as on a clean one, so we show it a fault."""
        if not self.linter.never_valid:
            return await super().covers(tree, path, timeout)
        if (self.recall(tree, frozenset({path})) or {}).get(path):
            return True
        if path not in self._covered:
            async with self.guarded(timeout):
                with self.opened(path, self.linter.never_valid) as version:
                    self._covered[path] = bool(await self._diagnostics(path, version))
        return self._covered[path]

    @contextlib.contextmanager
    def opened(self, path: RelPath, text: str | None) -> Iterator[int]:
        """Gives the document's version. Without a text, nothing is opened."""
        connection = self.connection
        document = {"uri": self.uri(path)}
        version = next(self._versions)
        if text is not None:
            content = {"languageId": self.linter.language(path), "version": version, "text": text}
            connection.notify("textDocument/didOpen", {"textDocument": document | content})
        try:
            yield version
        finally:
            if text is not None:
                connection.notify("textDocument/didClose", {"textDocument": document})

    @contextlib.asynccontextmanager
    async def knowing(self, tree: Digest, path: RelPath) -> AsyncIterator[None]:
        """Opens a file for questions. A server that goes by open files is given the others too."""
        linter, texts = self.linter, Texts(self.linter.store, tree)
        everything = linter.asking is Asking.OPENED and linter.lints
        files = await in_thread(self._files, tree)
        likeliest = sorted(files, key=lambda file: "/src/" not in f"/{file}")
        inside = ((f for f in likeliest if is_within(f, top)) for top in linter.projects)
        others = files if everything else [next(found, path) for found in inside]
        with contextlib.ExitStack() as stack:
            for each in dict.fromkeys(filter(None, (path, *others[:_MAX_OPENED]))):
                text = await in_thread(texts.text, each)
                version = stack.enter_context(self.opened(each, text))
                if everything:
                    await self._diagnostics(each, version)
            yield

    async def _diagnostics(self, path: RelPath, version: int) -> list[Any]:
        """The reply is the barrier: the server answers after all that was sent before it."""
        if not self._pulls and "textDocument/diagnostic" not in self.connection.registered:
            return await self.connection.published(self.uri(path), version)
        document = {"textDocument": {"uri": self.uri(path)}}
        reply = await self.connection.request("textDocument/diagnostic", document)
        return list(reply["items"] or ())

    async def _pull_workspace(self, tree: Digest) -> dict[RelPath, tuple[Finding, ...]]:
        # ty holds the request open while nothing changes, unless it has a stale result to clear.
        stale = self.uri(RelPath(".git/none.py"))
        known = [{"uri": uri, "value": result[0]} for uri, result in self._results.items()]
        params = {"previousResultIds": [*known, {"uri": stale, "value": "0"}]}
        reply = await self.connection.request("workspace/diagnostic", params, frugal=True)
        await in_thread(self._remember, Texts(self.linter.store, tree), reply["items"])
        return {path: found for _, path, found in self._results.values() if path and found}

    def _remember(self, texts: Texts, reports: list[Any]) -> None:
        while reports:
            report = reports.pop()
            if report["kind"] != "full":
                continue
            if not report["items"]:
                self._results.pop(report["uri"], None)
                continue
            path = self.place.relative(report["uri"])
            found = self._findings(texts, path, report["items"]) if path else ()
            self._results[report["uri"]] = report.get("resultId", ""), path, found

    def _findings(self, texts: Texts, path: RelPath, diagnostics: list[Any]) -> tuple[Finding, ...]:
        findings = []
        for diagnostic in diagnostics:
            if severity := _SEVERITIES.get(diagnostic.get("severity") or 1):
                code = sys.intern(self.linter.code(diagnostic.get("code") or ""))
                message = self._message(diagnostic["message"])
                place = (path, *span(diagnostic["range"]))
                found = Finding(*place, severity, self.linter.name, code, message)
                findings.append(
                    found if self.unit is Unit.CODE_POINTS else texts.finding(found, self.unit)
                )
        return tuple(sorted(findings, key=lambda finding: finding[1:5]))

    def _message(self, text: str) -> str:
        summary, *rest = self.place.in_real_terms(text).split("\n")
        notes = [line for line in rest if 0 < len(line) < 200 and not _BOILERPLATE.match(line)]
        return "\n".join([summary, *notes[:2]])

    async def fixes(self, tree: Digest, findings: list[Finding]) -> list[tuple[Fix, ...]]:
        """The protocol has no word for safe, so no code action counts as that."""
        if (own := await self.linter.fixes(self.place, findings)) is not None:
            return own
        texts, path = Texts(self.linter.store, tree), findings[0].path
        by_place: dict[object, list[Fix]] = {finding[:5]: [] for finding in findings}
        await self.catch_up(tree)
        with self.opened(path, await in_thread(texts.text, path)) as version:
            for diagnostic in await self._diagnostics(path, version):
                for found in self._findings(texts, path, [diagnostic]):
                    if found[:5] in by_place:
                        by_place[found[:5]] += await self._actions(texts, path, diagnostic)
        return [tuple(dict.fromkeys(by_place[finding[:5]])) for finding in findings]

    async def _actions(self, texts: Texts, path: RelPath, diagnostic: Any) -> list[Fix]:
        context = {"diagnostics": [diagnostic], "only": ["quickfix"]}
        params = {"textDocument": {"uri": self.uri(path)}, "range": diagnostic["range"]}
        try:
            actions = await self.connection.request(
                "textDocument/codeAction", params | {"context": context}
            )
            edits = ((action["title"], action.get("edit")) for action in actions or ())
            return [Fix(title, False, tuple(self.edits(texts, e))) for title, e in edits if e]
        except (RequestFailed, OutsideEdit):
            return []

    def edits(self, texts: Texts, edit: Mapping[str, Any]) -> Iterator[TextEdit]:
        """Those of a `WorkspaceEdit`."""
        by_uri = list((edit.get("changes") or {}).items())
        for change in edit.get("documentChanges") or ():
            if "edits" not in change:
                raise OutsideEdit("it would create, move or delete files")
            by_uri.append((change["textDocument"]["uri"], change["edits"]))
        for uri, changes in by_uri:
            if (path := self.place.relative(uri)) is None:
                raise OutsideEdit("it would change files outside the workspace")
            for change in changes:
                yield texts.edit(
                    TextEdit(path, *span(change["range"]), change["newText"]), self.unit
                )


class OutsideEdit(Exception):
    """An edit is more than new text in the workspace's files."""
