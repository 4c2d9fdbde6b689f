"""The blocking client. `aio.py` is generated from this file by `make stubs`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import BinaryIO, Self, Unpack

from shadowd_client import results
from shadowd_client.calls import checking, daemon, files, navigating, promoting, running, shadows
from shadowd_client.calls.base import Call, OnProgress, PathLike
from shadowd_client.calls.running import RunOptions, Words
from shadowd_client.holds import Hold
from shadowd_client.places import Places
from shadowd_client.processes import Process
from shadowd_client.streams import Stream
from shadowd_client.transport import Transport


def connect(
    home: PathLike | None = None, *, start: bool = True, on_progress: OnProgress | None = None
) -> Daemon:
    """Connects on first use, and starts the daemon if need be, unless `start` is false.

    `home` stands in for SHADOWD_HOME. `on_progress` hears what a slow call is doing.
    """
    return Daemon(Transport(Places.find(home), start, on_progress))


class Daemon:
    """A connection. Shadows outlive it, and it outlives a restart of the daemon."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def __enter__(self) -> Self:
        self._transport.reach()
        return self

    def __exit__(self, *_: object) -> None:
        self.disconnect()

    def disconnect(self) -> None:
        self._transport.close()

    def info(self) -> results.Info:
        """The daemon's version and capabilities."""
        return self._transport.send(daemon.info())

    def status(self) -> results.Status:
        """As `info`, with the open shadows. It keeps none of them from expiring."""
        info = self._transport.send(daemon.info())
        found, warnings = self._transport.send(shadows.list_shadows(closed=False))
        return results.Status(**vars(info), shadows=found, warnings=warnings)

    def open(
        self,
        workspace: PathLike,
        *,
        name: str | None = None,
        idle_timeout: float | None = None,
        group: str | None = None,
        buffers: Mapping[str, bytes] | None = None,
    ) -> Shadow:
        """Opens a shadow of a folder as it is now, with an editor's unsaved `buffers` by path.

        `idle_timeout` is in seconds.
        """
        info, warnings = self._transport.send(
            shadows.open_shadow(workspace, name, idle_timeout, group, buffers=buffers)
        )
        return Shadow(self._transport, info, warnings)

    def shadow(self, id: str) -> Shadow:
        """Finds a shadow by its id, a unique prefix of that, or its name."""
        return Shadow(self._transport, self._transport.send(shadows.get_shadow(id)), [])

    def restorable(self) -> list[results.ShadowInfo]:
        """The closed and expired shadows that are still kept."""
        found, _ = self._transport.send(shadows.list_shadows(closed=True))
        return found

    def restore(self, id: str) -> Shadow:
        """Reopens a closed or expired shadow."""
        found = self._transport.send(shadows.get_shadow(id))
        return Shadow(self._transport, self._transport.send(shadows.restore(found.id)), [])

    def close_shadows(self, *ids: str, purge: bool = False) -> list[results.ShadowInfo]:
        """Closes them all, or none if one is unknown."""
        found = [self._transport.send(shadows.get_shadow(id)) for id in ids]
        return self._transport.send(shadows.close([shadow.id for shadow in found], purge))

    def close_all(
        self, workspace: PathLike | None = None, *, purge: bool = False
    ) -> list[results.ShadowInfo]:
        """Closes every shadow, or those of one workspace."""
        return self._transport.send(shadows.close_all(workspace, purge))

    def try_edit(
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
        return self._transport.send(call)

    def compare(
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
        return self._transport.send(checking.compare(group, quick, allow_unchecked, tests, jobs))

    def undo(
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
        return self._transport.send(call)

    def hold_unsaved(self, *paths: PathLike) -> Hold:
        """For editors: until the hold is closed, no promote or undo writes these files."""
        return Hold(self._transport).start(paths)

    def history(self, workspace: PathLike | None = None) -> list[results.PastPromotion]:
        """The promotions that are kept, newest first."""
        return self._transport.send(promoting.history(workspace))

    def events(
        self, workspace: PathLike | None = None, *, after: int | None = None, saves: bool = True
    ) -> Stream[results.Event]:
        """Everything from this call on, or after a sequence number. Close it when done."""
        return self._transport.follow(daemon.events(workspace, after, saves))

    def stats(self) -> results.Stats:
        """Figures on edits, memory and disk."""
        return self._transport.send(daemon.stats())

    def gc(self, *, dry_run: bool = False) -> results.Collected:
        """Reclaims what is past keeping."""
        return self._transport.send(daemon.gc(dry_run))

    def doctor(self, workspace: PathLike | None = None) -> list[results.Check]:
        """Checks what the daemon depends on, and a workspace's set-up."""
        return self._transport.send(daemon.doctor(workspace))

    def trust(self, workspace: PathLike, *, revoke: bool = False) -> results.Trust:
        """Lets a workspace's own programs serve as linters where there is no sandbox."""
        return self._transport.send(running.trust(workspace, revoke))

    def stop(self) -> int | None:
        """Returns once the daemon is gone, with its process id; None if none was running."""
        return self._transport.stop_daemon()


class Shadow:
    """Whatever changes a shadow takes `if_revision`, and is refused if it has moved on."""

    def __init__(self, transport: Transport, info: results.ShadowInfo, warnings: list[str]) -> None:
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

    def _change(self, call: Call[results.Revision]) -> results.Revision:
        result = self._transport.send(call)
        self.revision = result.revision
        return result

    def info(self) -> results.ShadowInfo:
        info = self._transport.send(shadows.get_shadow(self.id))
        self.revision = info.revision
        return info

    def apply(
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
        return self._change(files.apply(self.id, edit, if_revision))

    def write(
        self,
        path: PathLike,
        data: bytes | str | BinaryIO,
        *,
        executable: bool | None = None,
        if_revision: int | None = None,
    ) -> results.Revision:
        """Creates or replaces a file. It keeps its run bit unless `executable` is given."""
        return self._change(files.write(self.id, path, data, executable, if_revision))

    def rm(self, path: PathLike, *, if_revision: int | None = None) -> results.Revision:
        """Removes a file, or a folder with its files."""
        return self._change(files.remove(self.id, path, if_revision))

    def mv(
        self, old: PathLike, new: PathLike, *, if_revision: int | None = None
    ) -> results.Revision:
        """Moves a file or a folder to a path that is free."""
        return self._change(files.move(self.id, old, new, if_revision))

    def read(
        self,
        path: PathLike,
        *,
        view: str | None = None,
        revision: int | None = None,
        base: bool = False,
    ) -> bytes:
        """A file's bytes, or a symlink's target. A notebook has the views xml, text and json."""
        return self._transport.send(files.read(self.id, path, view, revision, base))

    def prompt(
        self,
        *paths: PathLike,
        model: str | None = None,
        tools: bool = False,
        format: str | None = None,
    ) -> results.Prompt:
        """The files as Markdown, with the edit instructions that suit the model."""
        return self._transport.send(files.prompt(self.id, paths, model, tools, format))

    def ls(self, path: PathLike = "") -> results.Listing:
        """The files under a folder, at any depth."""
        return self._transport.send(files.list_files(self.id, path))

    def diff(self, *, stat: bool = False) -> results.Diff:
        """The changes against the base. `stat` leaves the patch out."""
        return self._transport.send(files.diff(self.id, stat))

    def lint(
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
        return self._transport.send(checking.lint(self.id, options))

    def fix(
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
        done = self._transport.send(checking.fix(self.id, options, if_revision))
        self.revision = done.result.revision
        return done

    def nav(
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
        return self._transport.send(navigating.navigate(self.id, question, at, query))

    def rename_symbol(
        self, path: PathLike, line: int, column: int, name: str, *, if_revision: int | None = None
    ) -> results.Revision:
        """Renames it wherever its language server finds it."""
        at = navigating.position(path, line, column)
        return self._change(navigating.rename(self.id, at, name, if_revision))

    def grep(
        self,
        pattern: str,
        *paths: PathLike,
        ignore_case: bool = False,
        fixed: bool = False,
        limit: int = 0,
    ) -> results.Locations:
        """The lines that match a regular expression, or plain text if `fixed`."""
        return self._transport.send(
            navigating.grep(self.id, pattern, paths, ignore_case, fixed, limit)
        )

    def run(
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
        done = self._transport.send(running.Run(first, stdin, on_output, max_output))
        self.revision = done.revision
        return done

    def spawn(
        self,
        command: Words,
        *,
        terminal: tuple[int, int] | None = None,
        if_revision: int | None = None,
        **options: Unpack[RunOptions],
    ) -> Process:
        """Starts a command to talk to. `terminal` asks for one of so many rows and columns."""
        first = running.start(self.id, command, options, if_revision, terminal)
        return Process(self._transport, first).start()

    def review(
        self,
        *,
        accept: Iterable[str] = (),
        reject: Iterable[str] = (),
        reset: Iterable[str] = (),
        if_revision: int | None = None,
    ) -> results.Review:
        """Each entry is a hunk's id, a path or "all". With none, it only lists the hunks."""
        found = self._transport.send(files.review(self.id, accept, reject, reset, if_revision))
        self.revision = found.revision
        return found

    def log(self) -> results.Log:
        """Its revisions, oldest first."""
        return self._transport.send(shadows.log(self.id))

    def rewind(self, revision: int, *, if_revision: int | None = None) -> results.Revision:
        """Makes a new revision with the files of an earlier one."""
        return self._change(shadows.rewind(self.id, revision, if_revision))

    def sync(self, *, if_revision: int | None = None) -> results.Revision:
        """Moves it onto the workspace as it is now. Conflicts raise `Refused`, which lists them."""
        return self._change(shadows.sync(self.id, if_revision))

    def fork(
        self,
        *,
        name: str | None = None,
        idle_timeout: float | None = None,
        group: str | None = None,
    ) -> Shadow:
        """Opens a shadow with the same base and changes."""
        call = shadows.open_shadow("", name, idle_timeout, group, self.id)
        info, warnings = self._transport.send(call)
        return Shadow(self._transport, info, warnings)

    def promote(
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
        return self._transport.send(call)

    def export(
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
        return self._transport.send(call)

    def close(self, *, purge: bool = False) -> None:
        """It can be restored afterwards, unless purged."""
        self._transport.send(shadows.close([self.id], purge))
