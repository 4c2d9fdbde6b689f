"""The asyncio client. Generated from `sync.py` by `make stubs`: do not edit."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, BinaryIO, Self, Unpack

from shadowd_client import results
from shadowd_client.calls import messages, running
from shadowd_client.calls.base import Call, OnFindings, OnProgress, PathLike, many, one, whole
from shadowd_client.calls.messages import current_folder, wire_folder, wire_text, wire_texts
from shadowd_client.calls.running import RunOptions, Words
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.escapes import from_wire
from shadowd_client.holds import AsyncHold
from shadowd_client.places import Places
from shadowd_client.processes import AsyncProcess
from shadowd_client.streams import AsyncStream
from shadowd_client.system import umask
from shadowd_client.transport import AsyncTransport
from shadowd_client.v1 import shadow_pb2 as pb


def connect_async(
    home: PathLike | None = None,
    *,
    start: bool = True,
    on_progress: OnProgress | None = None,
    on_findings: OnFindings | None = None,
) -> AsyncDaemon:
    """Connects on first use, and starts the daemon if need be, unless `start` is false.

    `home` stands in for SHADOWD_HOME. `on_progress` hears what a slow call is doing, and
    `on_findings` new findings as they become known, before the report that has them all.
    """
    return AsyncDaemon(AsyncTransport(Places.find(home), start, on_progress, on_findings))


def _finding(id: str) -> pb.GetShadowRequest:
    return pb.GetShadowRequest(shadow_id=wire_text(id), cwd=wire_text(current_folder()))


def _id(reply: pb.GetShadowResponse) -> str:
    return reply.shadow.id


def _shadow(transport: AsyncTransport) -> Callable[[Any], AsyncShadow]:
    def read(reply: Any) -> AsyncShadow:
        warnings = list(map(from_wire, getattr(reply, "warnings", ())))
        return AsyncShadow(transport, decode(results.ShadowInfo, reply.shadow), warnings)

    return read


class AsyncDaemon:
    """A connection. Shadows outlive it, and it outlives a restart of the daemon."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        await self._transport.reach()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.disconnect()

    async def disconnect(self) -> None:
        await self._transport.close()

    async def info(self) -> results.Info:
        """The daemon's version and capabilities."""
        return await self._transport.send(pb.GetInfoRequest(), one(results.Info))

    async def status(self) -> results.Status:
        """As `info`, with the open shadows. It keeps none of them from expiring."""
        info = await self._transport.send(pb.GetInfoRequest(), one(results.Info))
        reply = await self._transport.send(pb.ListShadowsRequest(), whole)
        found, warnings = many(results.ShadowInfo, "shadows")(reply), map(from_wire, reply.warnings)
        return results.Status(**vars(info), shadows=found, warnings=list(warnings))

    async def open(
        self,
        workspace: PathLike,
        *,
        name: str | None = None,
        idle_timeout: float | None = None,
        group: str | None = None,
        buffers: Mapping[str, bytes] | None = None,
    ) -> AsyncShadow:
        """Opens a shadow of a folder as it is now, with an editor's unsaved `buffers` by path.

        `idle_timeout` is in seconds.
        """
        request = messages.opening(workspace, name, group, idle_timeout, buffers)
        return await self._transport.send(request, _shadow(self._transport))

    async def shadow(self, id: str) -> AsyncShadow:
        """Finds a shadow by its id, a unique prefix of that, or its name."""
        return await self._transport.send(_finding(id), _shadow(self._transport))

    async def restorable(self) -> list[results.ShadowInfo]:
        """The closed and expired shadows that are still kept."""
        request = pb.ListShadowsRequest(closed=True)
        return await self._transport.send(request, many(results.ShadowInfo, "shadows"))

    async def restore(self, id: str) -> AsyncShadow:
        """Reopens a closed or expired shadow."""
        request = pb.RestoreRequest(shadow_id=await self._transport.send(_finding(id), _id))
        return await self._transport.send(request, _shadow(self._transport))

    async def close_shadows(self, *ids: str, purge: bool = False) -> list[results.ShadowInfo]:
        """Closes them all, or none if one is unknown."""
        found = [await self._transport.send(_finding(id), _id) for id in ids]
        request = pb.CloseRequest(shadow_ids=found, purge=purge)
        return await self._transport.send(request, many(results.ShadowInfo, "shadows"))

    async def close_all(
        self, workspace: PathLike | None = None, *, purge: bool = False
    ) -> list[results.ShadowInfo]:
        """Closes every shadow, or those of one workspace."""
        request = pb.CloseRequest(all=True, workspace=wire_folder(workspace), purge=purge)
        return await self._transport.send(request, many(results.ShadowInfo, "shadows"))

    async def try_edit(
        self,
        workspace: PathLike,
        text: str | bytes,
        *,
        path: PathLike | None = None,
        format: str | None = None,
        repair: bool = False,
        model: str | None = None,
        name: str | None = None,
        group: str | None = None,
        promote: bool = False,
        keep: bool = False,
        quick: bool = False,
        allow_unchecked: bool = False,
        check: bool = False,
        all_tests: bool = False,
        fail_fast: bool = False,
        run: Words | None = None,
        keep_base: Iterable[str] = (),
        **options: Unpack[RunOptions],
    ) -> results.Trial:
        """Opens a shadow, applies, lints, promotes if asked and clean, and closes unless `keep`."""
        request = pb.TryEditRequest(
            open=messages.opening(workspace, name, group),
            edit=messages.edit(text, path, format, repair, model),
            options=pb.LintOptions(quick=quick, allow_unchecked=allow_unchecked),
            promote=promote,
            keep=keep,
            tests=running.tests(run, keep_base, options),
            umask=umask(),
            check=running.checking(all_tests, fail_fast, options) if check else None,
        )
        return await self._transport.send(request, one(results.Trial))

    async def ask(
        self,
        workspace: PathLike,
        task: str = "",
        *paths: PathLike,
        models: Iterable[str] = (),
        rivals: int = 0,
        rounds: int = 0,
        tokens: int = 0,
        promote: bool = False,
        group: str | None = None,
        open_paths: Iterable[PathLike] = (),
        selection: tuple[PathLike, int, int] | None = None,
        buffers: Mapping[str, bytes] | None = None,
        all_tests: bool = False,
        fail_fast: bool = False,
        allow_unchecked: bool = False,
        **options: Unpack[RunOptions],
    ) -> results.Asked:
        """Has models make a change in shadows until it passes `check`. Each 0 is the default.

        Without a task they mend what `check` finds. `on_progress` hears of each round.
        """
        request = pb.AskRequest(
            open=messages.opening(workspace, None, group, None, buffers),
            task=wire_text(task),
            paths=map(wire_text, paths),
            models=wire_texts(models),
            rivals=rivals,
            rounds=rounds,
            tokens=tokens,
            promote=promote,
            options=pb.LintOptions(allow_unchecked=allow_unchecked),
            check=running.checking(all_tests, fail_fast, options),
            umask=umask(),
            open_paths=map(wire_text, open_paths),
            selection=messages.lines(*selection) if selection else None,
        )
        return await self._transport.send(request, one(results.Asked))

    async def prompt(
        self,
        workspace: PathLike,
        *paths: PathLike,
        task: str = "",
        follow_up: bool = False,
        tokens: int = 0,
        model: str | None = None,
        tools: bool = False,
        format: str | None = None,
    ) -> results.Prompt:
        """As a shadow's, of a folder as it is now. `follow_up` answers its last failed try."""
        request = messages.prompt(paths, task, tokens, model, tools, format)
        request.workspace, request.follow_up = wire_folder(workspace), follow_up
        return await self._transport.send(request, one(results.Prompt))

    async def check(
        self,
        workspace: PathLike,
        *,
        since: str | None = None,
        all_tests: bool = False,
        fail_fast: bool = False,
        allow_unchecked: bool = False,
        **options: Unpack[RunOptions],
    ) -> results.Report:
        """Checks a workspace as it is now against HEAD, or against its merge base with `since`."""
        subject = {"workspace": wire_folder(workspace), "since": wire_text(since)}
        request = running.check(all_tests, fail_fast, allow_unchecked, options, **subject)
        return await self._transport.send(request, one(results.Report, "report"))

    async def compare(
        self,
        group: str,
        run: Words | None = None,
        *,
        quick: bool = False,
        allow_unchecked: bool = False,
        keep_base: Iterable[str] = (),
        jobs: int = 0,
        check: bool = False,
        all_tests: bool = False,
        fail_fast: bool = False,
        **options: Unpack[RunOptions],
    ) -> results.Comparison:
        """Lints the open shadows of a group, runs a command in each if given, and ranks them."""
        request = pb.CompareRequest(
            group=wire_text(group),
            cwd=wire_text(current_folder()),
            options=pb.LintOptions(quick=quick, allow_unchecked=allow_unchecked),
            python_prefix=messages.python(),
            tests=running.tests(run, keep_base, options),
            jobs=jobs,
            check=running.checking(all_tests, fail_fast, options) if check else None,
        )
        return await self._transport.send(request, one(results.Comparison))

    async def undo(
        self,
        id: str,
        *,
        on_conflict: results.OnConflict = "cancel",
        dry_run: bool = False,
        require_clean: bool = False,
        allow_unchecked: bool = False,
        if_revision: int | None = None,
    ) -> results.Promotion:
        """Takes back a promotion, or a shadow's last one. Later edits are kept."""
        request = pb.UndoRequest(
            id=wire_text(id),
            cwd=wire_text(current_folder()),
            dry_run=dry_run,
            require_clean=require_clean,
            allow_unchecked=allow_unchecked,
            if_revision=if_revision,
            **messages.writing(on_conflict),
        )
        return await self._transport.send(request, messages.read_promotion)

    async def hold_unsaved(self, *paths: PathLike) -> AsyncHold:
        """For editors: until the hold is closed, no promote or undo writes these files."""
        return await AsyncHold(self._transport).start(paths)

    async def history(self, workspace: PathLike | None = None) -> list[results.PastPromotion]:
        """The promotions that are kept, newest first."""
        request = pb.HistoryRequest(workspace=wire_folder(workspace))
        return await self._transport.send(request, many(results.PastPromotion, "promotions"))

    async def promotion_diff(self, id: str, *, stat: bool = False) -> results.Diff:
        """What a promotion or a checkpoint changed."""
        request = pb.DiffRequest(promotion_id=wire_text(id), stat_only=stat)
        return await self._transport.send(request, one(results.Diff))

    async def hook(
        self,
        workspace: PathLike,
        host: str,
        session_id: str,
        event: messages.HookEvent,
        *,
        prompt: str = "",
        sent_back: bool = False,
    ) -> results.HookAnswer:
        """For an agent's hooks: what its tools have broken. Each turn leaves a checkpoint."""
        request = pb.HookRequest(
            host=wire_text(host),
            session_id=wire_text(session_id),
            event=f"HOOK_EVENT_{event.upper()}",
            workspace=wire_folder(workspace),
            prompt=prompt[:1000].encode(errors="replace").decode(),
            sent_back=sent_back,
            python_prefix=messages.python(),
            check=running.checking(False, False, {}) if event == "stop" else None,
        )
        return await self._transport.send(request, one(results.HookAnswer))

    async def events(
        self,
        workspace: PathLike | None = None,
        *,
        after: int | None = None,
        saves: bool = True,
        commands: bool = False,
    ) -> AsyncStream[results.Event]:
        """Everything from this call on, or after a sequence number. Close it when done."""
        folder = wire_folder(workspace)
        request = pb.EventsRequest(
            workspace=folder, after=after, without_saves=not saves, commands=commands
        )
        return await self._transport.follow(Call(request, one(results.Event, "event")))

    async def stats(self) -> results.Stats:
        """Figures on edits, memory and disk."""
        return await self._transport.send(pb.StatsRequest(), one(results.Stats))

    async def gc(self, *, dry_run: bool = False) -> results.Collected:
        """Reclaims what is past keeping."""
        request = pb.CollectGarbageRequest(dry_run=dry_run)
        return await self._transport.send(request, one(results.Collected))

    async def doctor(self, workspace: PathLike | None = None) -> list[results.Check]:
        """Checks what the daemon depends on, and a workspace's set-up."""
        folder = wire_folder(workspace)
        request = pb.DoctorRequest(workspace=folder, python_prefix=messages.python())
        return await self._transport.send(request, many(results.Check, "checks"))

    async def trust(self, workspace: PathLike, *, revoke: bool = False) -> results.Trust:
        """Lets a workspace's own programs serve as linters where there is no sandbox."""
        request = pb.TrustRequest(workspace=wire_folder(workspace), revoke=revoke)
        return await self._transport.send(request, one(results.Trust))

    async def stop(self) -> int | None:
        """Returns once the daemon is gone, with its process id; None if none was running."""
        return await self._transport.stop_daemon()


class AsyncShadow:
    """Whatever changes a shadow takes `if_revision`, and is refused if it has moved on."""

    def __init__(
        self, transport: AsyncTransport, info: results.ShadowInfo, warnings: list[str]
    ) -> None:
        self._transport = transport
        self.id = info.id
        self.name = info.name
        self.workspace = info.workspace
        self.revision = info.revision
        """As of the last change made, or `info` asked, through this object."""
        self.warnings = warnings
        """What the snapshot had to leave out."""

    def __repr__(self) -> str:
        return f"<shadow {self.id} of {self.workspace}>"

    async def _change(
        self, kind: Any, if_revision: int | None, **fields: object
    ) -> results.Revision:
        request = kind(shadow_id=self.id, if_revision=if_revision, **fields)
        result = await self._transport.send(request, messages.read_revision)
        self.revision = result.revision
        return result

    async def info(self) -> results.ShadowInfo:
        info = await self._transport.send(_finding(self.id), one(results.ShadowInfo, "shadow"))
        self.revision = info.revision
        return info

    async def apply(
        self,
        text: str | bytes,
        path: PathLike | None = None,
        *,
        format: str | None = None,
        repair: bool = False,
        model: str | None = None,
        if_revision: int | None = None,
    ) -> results.Revision:
        """Applies edit text, all or nothing. `path` is for text that names no file."""
        edit = messages.edit(text, path, format, repair, model)
        return await self._change(pb.ApplyRequest, if_revision, edit=edit)

    async def write(
        self,
        path: PathLike,
        data: bytes | str | BinaryIO,
        *,
        executable: bool | None = None,
        if_revision: int | None = None,
    ) -> results.Revision:
        """Creates or replaces a file. It keeps its run bit unless `executable` is given."""
        first = pb.WriteFileRequest(
            shadow_id=self.id, path=wire_text(path), executable=executable, if_revision=if_revision
        )
        result = await self._transport.send(
            messages.parts(first, data), messages.read_revision, "WriteFile"
        )
        self.revision = result.revision
        return result

    async def rm(self, path: PathLike, *, if_revision: int | None = None) -> results.Revision:
        """Removes a file, or a folder with its files."""
        return await self._change(pb.RemoveFileRequest, if_revision, path=wire_text(path))

    async def mv(
        self, old: PathLike, new: PathLike, *, if_revision: int | None = None
    ) -> results.Revision:
        """Moves a file or a folder to a path that is free."""
        paths = {"old_path": wire_text(old), "new_path": wire_text(new)}
        return await self._change(pb.MoveFileRequest, if_revision, **paths)

    async def read(
        self,
        path: PathLike,
        *,
        view: str | None = None,
        revision: int | None = None,
        base: bool = False,
    ) -> bytes:
        """A file's bytes, or a symlink's target. A notebook has the views xml, text and json."""
        request = pb.ReadFileRequest(shadow_id=self.id, revision=revision, base=base)
        request.path, request.view = wire_text(path), wire_text(view)
        return await self._transport.send(request, lambda reply: bytes(reply.data))

    async def prompt(
        self,
        *paths: PathLike,
        model: str | None = None,
        tools: bool = False,
        format: str | None = None,
        task: str = "",
        tokens: int = 0,
    ) -> results.Prompt:
        """Files as Markdown, with the edit instructions that suit the model.

        Without paths, they are chosen for the task.
        """
        request = messages.prompt(paths, task, tokens, model, tools, format)
        request.shadow_id = self.id
        return await self._transport.send(request, one(results.Prompt))

    async def ls(self, path: PathLike = "") -> results.Listing:
        """The files under a folder, at any depth."""
        request = pb.ListFilesRequest(shadow_id=self.id, path=wire_text(path))
        return await self._transport.send(request, one(results.Listing))

    async def diff(self, *, stat: bool = False) -> results.Diff:
        """The changes against the base. `stat` leaves the patch out."""
        request = pb.DiffRequest(shadow_id=self.id, stat_only=stat)
        return await self._transport.send(request, one(results.Diff))

    async def lint(
        self,
        quick: bool = False,
        *,
        all: bool = False,
        allow_unchecked: bool = False,
        fixes: bool = False,
        ranges: messages.Ranges = (),
    ) -> results.Report:
        """What the changes break and fix, in the whole project unless `quick`."""
        request = messages.lint(self.id, quick, all, allow_unchecked, fixes, ranges)
        return await self._transport.send(request, one(results.Report, "report"))

    async def check(
        self,
        all_tests: bool = False,
        *,
        fail_fast: bool = False,
        allow_unchecked: bool = False,
        **options: Unpack[RunOptions],
    ) -> results.Report:
        """Lints, and runs the project's commands and tests that the changes can affect."""
        request = running.check(all_tests, fail_fast, allow_unchecked, options, shadow_id=self.id)
        return await self._transport.send(request, one(results.Report, "report"))

    async def fix_and_check(
        self,
        all_tests: bool = False,
        *,
        fail_fast: bool = False,
        allow_unchecked: bool = False,
        if_revision: int | None = None,
        **options: Unpack[RunOptions],
    ) -> results.Fixed:
        """Applies the safe fixes and the project's formatters, as a revision, and checks that."""
        request = running.check(all_tests, fail_fast, allow_unchecked, options, shadow_id=self.id)
        request.MergeFrom(pb.CheckRequest(fix=True, if_revision=if_revision))
        done = await self._transport.send(request, one(results.Fixed))
        self.revision = done.result.revision
        return done

    async def fix(
        self,
        quick: bool = False,
        *,
        all: bool = False,
        allow_unchecked: bool = False,
        fixes: bool = False,
        ranges: messages.Ranges = (),
        if_revision: int | None = None,
    ) -> results.Fixed:
        """Applies the safe fixes for what it introduces, as a revision, and lints that."""
        request = messages.lint(self.id, quick, all, allow_unchecked, fixes, ranges)
        request.MergeFrom(pb.LintRequest(fix=True, if_revision=if_revision))
        done = await self._transport.send(request, one(results.Fixed))
        self.revision = done.result.revision
        return done

    async def nav(
        self,
        question: messages.Question,
        path: PathLike = "",
        line: int = 1,
        column: int = 1,
        *,
        query: str = "",
    ) -> results.Locations:
        """Asks a language server. Symbols are a file's, or those that match `query`."""
        request = pb.NavigateRequest(shadow_id=self.id, question=question, query=wire_text(query))
        request.position.MergeFrom(pb.Position(path=wire_text(path), line=line, column=column))
        return await self._transport.send(request, one(results.Locations, "found"))

    async def rename_symbol(
        self, path: PathLike, line: int, column: int, name: str, *, if_revision: int | None = None
    ) -> results.Revision:
        """Renames it wherever its language server finds it."""
        at = pb.Position(path=wire_text(path), line=line, column=column)
        return await self._change(
            pb.RenameSymbolRequest, if_revision, position=at, name=wire_text(name)
        )

    async def grep(
        self,
        pattern: str,
        *paths: PathLike,
        ignore_case: bool = False,
        fixed: bool = False,
        limit: int = 0,
    ) -> results.Locations:
        """The lines that match a regular expression, or plain text if `fixed`."""
        request = pb.GrepRequest(
            shadow_id=self.id,
            pattern=wire_text(pattern),
            paths=map(wire_text, paths),
            ignore_case=ignore_case,
            fixed=fixed,
            limit=limit,
        )
        return await self._transport.send(request, one(results.Locations, "found"))

    async def run(
        self,
        command: Words,
        *,
        stdin: bytes | str = b"",
        on_output: Callable[[results.Output], None] | None = None,
        max_output: int = running.MAX_OUTPUT,
        live: bool = False,
        if_revision: int | None = None,
        **options: Unpack[RunOptions],
    ) -> results.Completed:
        """Runs a command to its end. What it changes becomes a revision."""
        first = running.start(self.id, command, options, if_revision, live)
        done = await self._transport.carry(running.Run(first, stdin, on_output, max_output))
        self.revision = done.revision
        return done

    async def spawn(
        self,
        command: Words,
        *,
        terminal: tuple[int, int] | None = None,
        live: bool = False,
        if_revision: int | None = None,
        **options: Unpack[RunOptions],
    ) -> AsyncProcess:
        """Starts a command to talk to. `terminal` asks for one of so many rows and columns.

        If `live`, its changes become revisions as it runs, and the shadow's changes reach it.
        """
        first = running.start(self.id, command, options, if_revision, live, terminal)
        return await AsyncProcess(self._transport, first).start()

    async def review(
        self,
        *,
        accept: Iterable[str] = (),
        reject: Iterable[str] = (),
        reset: Iterable[str] = (),
        if_revision: int | None = None,
    ) -> results.Review:
        """Each entry is a hunk's id, a path or "all". With none, it only lists the hunks."""
        request = pb.ReviewRequest(
            shadow_id=self.id,
            accept=wire_texts(accept),
            reject=wire_texts(reject),
            reset=wire_texts(reset),
            if_revision=if_revision,
        )
        found = await self._transport.send(request, one(results.Review))
        self.revision = found.revision
        return found

    async def log(self) -> results.Log:
        """Its revisions, oldest first."""
        return await self._transport.send(pb.LogRequest(shadow_id=self.id), one(results.Log))

    async def rewind(self, revision: int, *, if_revision: int | None = None) -> results.Revision:
        """Makes a new revision with the files of an earlier one."""
        if revision < 0:
            raise Refused("bad_argument", f"There is no revision {revision}.", "They count from 0.")
        return await self._change(pb.RewindRequest, if_revision, revision=revision)

    async def sync(self, *, if_revision: int | None = None) -> results.Revision:
        """Moves it onto the workspace as it is now. Conflicts raise `Refused`, which lists them."""
        return await self._change(pb.SyncRequest, if_revision)

    async def fork(
        self,
        *,
        name: str | None = None,
        idle_timeout: float | None = None,
        group: str | None = None,
    ) -> AsyncShadow:
        """Opens a shadow with the same base and changes."""
        request = messages.opening("", name, group, idle_timeout)
        request.from_shadow_id = self.id
        return await self._transport.send(request, _shadow(self._transport))

    async def promote(
        self,
        *,
        on_conflict: results.OnConflict = "cancel",
        dry_run: bool = False,
        accepted_only: bool = False,
        undo_rivals: bool = False,
        require_clean: bool = False,
        ignore_branch: bool = False,
        allow_unchecked: bool = False,
        if_revision: int | None = None,
        check: bool = False,
        all_tests: bool = False,
        fail_fast: bool = False,
        **options: Unpack[RunOptions],
    ) -> results.Promotion:
        """Merges what is new into the workspace. Conflicts raise `Refused`, which lists them."""
        request = pb.PromoteRequest(
            shadow_id=self.id,
            dry_run=dry_run,
            accepted_only=accepted_only,
            undo_rivals=undo_rivals,
            require_clean=require_clean,
            ignore_branch=ignore_branch,
            check=running.checking(all_tests, fail_fast, options) if check else None,
            allow_unchecked=allow_unchecked,
            if_revision=if_revision,
            **messages.writing(on_conflict),
        )
        return await self._transport.send(request, messages.read_promotion)

    async def export(
        self,
        *,
        branch: str | None = None,
        dir: PathLike | None = None,
        message: str = "",
        plain: bool = False,
        if_revision: int | None = None,
    ) -> results.Export:
        """Commits its changes to a new git branch, or writes all its files to a new folder."""
        if (branch is None) == (dir is None):
            hint = "Give either `branch` or `dir`."
            raise Refused("bad_argument", "An export has one target.", hint)
        request = pb.ExportRequest(
            shadow_id=self.id,
            branch=None if branch is None else wire_text(branch),
            dir=None if dir is None else wire_folder(dir),
            message=message.encode(errors="replace").decode(),
            plain=plain,
            umask=umask(),
            if_revision=if_revision,
        )
        return await self._transport.send(request, one(results.Export))

    async def close(self, *, purge: bool = False) -> None:
        """It can be restored afterwards, unless purged."""
        await self._transport.send(pb.CloseRequest(shadow_ids=[self.id], purge=purge), whole)
