"""The asyncio client. Generated from `sync.py` by `make stubs`: do not edit."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, BinaryIO, Self, Unpack

from shadowd_client import results
from shadowd_client.calls import checking, daemon, files, navigating, promoting, running, shadows
from shadowd_client.calls.base import Call, OnProgress, PathLike
from shadowd_client.calls.running import RunOptions, Words
from shadowd_client.holds import AsyncHold
from shadowd_client.places import Places
from shadowd_client.processes import AsyncProcess
from shadowd_client.streams import AsyncStream
from shadowd_client.transport import AsyncTransport


def connect_async(
    home: PathLike | None = None, *, start: bool = True, on_progress: OnProgress | None = None
) -> AsyncDaemon:
    """Connects on first use, and starts the daemon if need be, unless `start` is false.

    `home` stands in for SHADOWD_HOME. `on_progress` hears what a slow call is doing.
    """
    return AsyncDaemon(AsyncTransport(Places.find(home), start, on_progress))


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
        return await self._transport.send(daemon.info())

    async def status(self) -> results.Status:
        """As `info`, with the open shadows. It keeps none of them from expiring."""
        info = await self._transport.send(daemon.info())
        found, warnings = await self._transport.send(shadows.list_shadows(closed=False))
        return results.Status(**vars(info), shadows=found, warnings=warnings)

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
        info, warnings = await self._transport.send(
            shadows.open_shadow(workspace, name, idle_timeout, group, buffers=buffers)
        )
        return AsyncShadow(self._transport, info, warnings)

    async def shadow(self, id: str) -> AsyncShadow:
        """Finds a shadow by its id, a unique prefix of that, or its name."""
        return AsyncShadow(self._transport, await self._transport.send(shadows.get_shadow(id)), [])

    async def restorable(self) -> list[results.ShadowInfo]:
        """The closed and expired shadows that are still kept."""
        found, _ = await self._transport.send(shadows.list_shadows(closed=True))
        return found

    async def restore(self, id: str) -> AsyncShadow:
        """Reopens a closed or expired shadow."""
        found = await self._transport.send(shadows.get_shadow(id))
        return AsyncShadow(
            self._transport, await self._transport.send(shadows.restore(found.id)), []
        )

    async def close_shadows(self, *ids: str, purge: bool = False) -> list[results.ShadowInfo]:
        """Closes them all, or none if one is unknown."""
        found = [await self._transport.send(shadows.get_shadow(id)) for id in ids]
        return await self._transport.send(shadows.close([shadow.id for shadow in found], purge))

    async def close_all(
        self, workspace: PathLike | None = None, *, purge: bool = False
    ) -> list[results.ShadowInfo]:
        """Closes every shadow, or those of one workspace."""
        return await self._transport.send(shadows.close_all(workspace, purge))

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
        run: Words | None = None,
        keep_base: Iterable[str] = (),
        **options: Unpack[RunOptions],
    ) -> results.Trial:
        """Opens a shadow, applies, lints, promotes if asked and clean, and closes unless `keep`."""
        opening = shadows.open_request(workspace, name, None, group)
        edit = files.edit_message(text, path, format, repair, model)
        tests = running.tests(run, keep_base, options)
        call = checking.try_edit(opening, edit, promote, keep, quick, allow_unchecked, tests)
        return await self._transport.send(call)

    async def compare(
        self,
        group: str,
        run: Words | None = None,
        *,
        quick: bool = False,
        allow_unchecked: bool = False,
        keep_base: Iterable[str] = (),
        jobs: int = 0,
        **options: Unpack[RunOptions],
    ) -> results.Comparison:
        """Lints the open shadows of a group, runs a command in each if given, and ranks them."""
        tests = running.tests(run, keep_base, options)
        return await self._transport.send(
            checking.compare(group, quick, allow_unchecked, tests, jobs)
        )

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
        call = promoting.undo(
            id,
            on_conflict,
            dry_run=dry_run,
            require_clean=require_clean,
            allow_unchecked=allow_unchecked,
            if_revision=if_revision,
        )
        return await self._transport.send(call)

    async def hold_unsaved(self, *paths: PathLike) -> AsyncHold:
        """For editors: until the hold is closed, no promote or undo writes these files."""
        return await AsyncHold(self._transport).start(paths)

    async def history(self, workspace: PathLike | None = None) -> list[results.PastPromotion]:
        """The promotions that are kept, newest first."""
        return await self._transport.send(promoting.history(workspace))

    async def events(
        self, workspace: PathLike | None = None, *, after: int | None = None, saves: bool = True
    ) -> AsyncStream[results.Event]:
        """Everything from this call on, or after a sequence number. Close it when done."""
        return await self._transport.follow(daemon.events(workspace, after, saves))

    async def stats(self) -> results.Stats:
        """Figures on edits, memory and disk."""
        return await self._transport.send(daemon.stats())

    async def gc(self, *, dry_run: bool = False) -> results.Collected:
        """Reclaims what is past keeping."""
        return await self._transport.send(daemon.gc(dry_run))

    async def doctor(self, workspace: PathLike | None = None) -> list[results.Check]:
        """Checks what the daemon depends on, and a workspace's set-up."""
        return await self._transport.send(daemon.doctor(workspace))

    async def trust(self, workspace: PathLike, *, revoke: bool = False) -> results.Trust:
        """Lets a workspace's own programs serve as linters where there is no sandbox."""
        return await self._transport.send(running.trust(workspace, revoke))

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

    async def _change(self, call: Call[results.Revision]) -> results.Revision:
        result = await self._transport.send(call)
        self.revision = result.revision
        return result

    async def info(self) -> results.ShadowInfo:
        info = await self._transport.send(shadows.get_shadow(self.id))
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
        edit = files.edit_message(text, path, format, repair, model)
        return await self._change(files.apply(self.id, edit, if_revision))

    async def write(
        self,
        path: PathLike,
        data: bytes | str | BinaryIO,
        *,
        executable: bool | None = None,
        if_revision: int | None = None,
    ) -> results.Revision:
        """Creates or replaces a file. It keeps its run bit unless `executable` is given."""
        return await self._change(files.write(self.id, path, data, executable, if_revision))

    async def rm(self, path: PathLike, *, if_revision: int | None = None) -> results.Revision:
        """Removes a file, or a folder with its files."""
        return await self._change(files.remove(self.id, path, if_revision))

    async def mv(
        self, old: PathLike, new: PathLike, *, if_revision: int | None = None
    ) -> results.Revision:
        """Moves a file or a folder to a path that is free."""
        return await self._change(files.move(self.id, old, new, if_revision))

    async def read(
        self,
        path: PathLike,
        *,
        view: str | None = None,
        revision: int | None = None,
        base: bool = False,
    ) -> bytes:
        """A file's bytes, or a symlink's target. A notebook has the views xml, text and json."""
        return await self._transport.send(files.read(self.id, path, view, revision, base))

    async def prompt(
        self,
        *paths: PathLike,
        model: str | None = None,
        tools: bool = False,
        format: str | None = None,
    ) -> results.Prompt:
        """The files as Markdown, with the edit instructions that suit the model."""
        return await self._transport.send(files.prompt(self.id, paths, model, tools, format))

    async def ls(self, path: PathLike = "") -> results.Listing:
        """The files under a folder, at any depth."""
        return await self._transport.send(files.list_files(self.id, path))

    async def diff(self, *, stat: bool = False) -> results.Diff:
        """The changes against the base. `stat` leaves the patch out."""
        return await self._transport.send(files.diff(self.id, stat))

    async def lint(
        self,
        quick: bool = False,
        *,
        all: bool = False,
        allow_unchecked: bool = False,
        fixes: bool = False,
        ranges: checking.Ranges = (),
    ) -> results.Report:
        """What the changes break and fix, in the whole project unless `quick`."""
        options = checking.options(quick, all, allow_unchecked, fixes, ranges)
        return await self._transport.send(checking.lint(self.id, options))

    async def fix(
        self,
        quick: bool = False,
        *,
        all: bool = False,
        allow_unchecked: bool = False,
        fixes: bool = False,
        ranges: checking.Ranges = (),
        if_revision: int | None = None,
    ) -> results.Fixed:
        """Applies the safe fixes for what it introduces, as a revision, and lints that."""
        options = checking.options(quick, all, allow_unchecked, fixes, ranges)
        done = await self._transport.send(checking.fix(self.id, options, if_revision))
        self.revision = done.result.revision
        return done

    async def nav(
        self,
        question: navigating.Question,
        path: PathLike = "",
        line: int = 1,
        column: int = 1,
        *,
        query: str = "",
    ) -> results.Locations:
        """Asks a language server. Symbols are a file's, or those that match `query`."""
        at = navigating.position(path, line, column)
        return await self._transport.send(navigating.navigate(self.id, question, at, query))

    async def rename_symbol(
        self, path: PathLike, line: int, column: int, name: str, *, if_revision: int | None = None
    ) -> results.Revision:
        """Renames it wherever its language server finds it."""
        at = navigating.position(path, line, column)
        return await self._change(navigating.rename(self.id, at, name, if_revision))

    async def grep(
        self,
        pattern: str,
        *paths: PathLike,
        ignore_case: bool = False,
        fixed: bool = False,
        limit: int = 0,
    ) -> results.Locations:
        """The lines that match a regular expression, or plain text if `fixed`."""
        return await self._transport.send(
            navigating.grep(self.id, pattern, paths, ignore_case, fixed, limit)
        )

    async def run(
        self,
        command: Words,
        *,
        stdin: bytes | str = b"",
        on_output: Callable[[results.Output], None] | None = None,
        max_output: int = running.MAX_OUTPUT,
        if_revision: int | None = None,
        **options: Unpack[RunOptions],
    ) -> results.Completed:
        """Runs a command to its end. What it changes becomes a revision."""
        first = running.start(self.id, command, options, if_revision)
        done = await self._transport.send(running.Run(first, stdin, on_output, max_output))
        self.revision = done.revision
        return done

    async def spawn(
        self,
        command: Words,
        *,
        terminal: tuple[int, int] | None = None,
        if_revision: int | None = None,
        **options: Unpack[RunOptions],
    ) -> AsyncProcess:
        """Starts a command to talk to. `terminal` asks for one of so many rows and columns."""
        first = running.start(self.id, command, options, if_revision, terminal)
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
        found = await self._transport.send(
            files.review(self.id, accept, reject, reset, if_revision)
        )
        self.revision = found.revision
        return found

    async def log(self) -> results.Log:
        """Its revisions, oldest first."""
        return await self._transport.send(shadows.log(self.id))

    async def rewind(self, revision: int, *, if_revision: int | None = None) -> results.Revision:
        """Makes a new revision with the files of an earlier one."""
        return await self._change(shadows.rewind(self.id, revision, if_revision))

    async def sync(self, *, if_revision: int | None = None) -> results.Revision:
        """Moves it onto the workspace as it is now. Conflicts raise `Refused`, which lists them."""
        return await self._change(shadows.sync(self.id, if_revision))

    async def fork(
        self,
        *,
        name: str | None = None,
        idle_timeout: float | None = None,
        group: str | None = None,
    ) -> AsyncShadow:
        """Opens a shadow with the same base and changes."""
        call = shadows.open_shadow("", name, idle_timeout, group, self.id)
        info, warnings = await self._transport.send(call)
        return AsyncShadow(self._transport, info, warnings)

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
    ) -> results.Promotion:
        """Merges what is new into the workspace. Conflicts raise `Refused`, which lists them."""
        call = promoting.promote(
            self.id,
            on_conflict,
            dry_run=dry_run,
            accepted_only=accepted_only,
            undo_rivals=undo_rivals,
            require_clean=require_clean,
            ignore_branch=ignore_branch,
            allow_unchecked=allow_unchecked,
            if_revision=if_revision,
        )
        return await self._transport.send(call)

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
        call = promoting.export(self.id, branch, dir, message, plain, if_revision)
        return await self._transport.send(call)

    async def close(self, *, purge: bool = False) -> None:
        """It can be restored afterwards, unless purged."""
        await self._transport.send(shadows.close([self.id], purge))
