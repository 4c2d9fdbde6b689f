"""The blocking client. `aio.py` is generated from this file by `make stubs`."""

from typing import BinaryIO, Self

from shadowd_client import calls, results
from shadowd_client.calls import Call, OnProgress, PathLike
from shadowd_client.places import Places
from shadowd_client.transport import Transport


def connect(
    home: PathLike | None = None, *, start: bool = True, on_progress: OnProgress | None = None
) -> "Daemon":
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
        return self._transport.send(calls.info())

    def status(self) -> results.Status:
        """As `info`, with the open shadows. It keeps none of them from expiring."""
        info = self._transport.send(calls.info())
        shadows, warnings = self._transport.send(calls.list_shadows(closed=False))
        return results.Status(**vars(info), shadows=shadows, warnings=warnings)

    def open(
        self, workspace: PathLike, *, name: str | None = None, idle_timeout: float | None = None
    ) -> "Shadow":
        """Opens a shadow of a folder as it is now. `idle_timeout` is in seconds."""
        info, warnings = self._transport.send(calls.open_shadow(workspace, name, idle_timeout))
        return Shadow(self._transport, info, warnings)

    def shadow(self, id: str) -> "Shadow":
        """Finds a shadow by its id, a unique prefix of that, or its name."""
        return Shadow(self._transport, self._transport.send(calls.get_shadow(id)), [])

    def restorable(self) -> list[results.ShadowInfo]:
        """The closed and expired shadows that are still kept."""
        shadows, _ = self._transport.send(calls.list_shadows(closed=True))
        return shadows

    def restore(self, id: str) -> "Shadow":
        """Reopens a closed or expired shadow."""
        found = self._transport.send(calls.get_shadow(id))
        return Shadow(self._transport, self._transport.send(calls.restore(found.id)), [])

    def close_shadows(self, *ids: str, purge: bool = False) -> list[results.ShadowInfo]:
        """Closes them all, or none if one is unknown."""
        found = [self._transport.send(calls.get_shadow(id)) for id in ids]
        return self._transport.send(calls.close([shadow.id for shadow in found], purge))

    def close_all(
        self, workspace: PathLike | None = None, *, purge: bool = False
    ) -> list[results.ShadowInfo]:
        """Closes every shadow, or those of one workspace."""
        return self._transport.send(calls.close_all(workspace, purge))

    def try_edit(
        self,
        workspace: PathLike,
        text: str | bytes,
        *,
        path: PathLike | None = None,
        format: str | None = None,
        repair: bool = False,
        name: str | None = None,
        promote: bool = False,
        keep: bool = False,
        quick: bool = False,
        allow_unchecked: bool = False,
    ) -> results.Trial:
        """Opens a shadow, applies, lints, promotes if asked and clean, and closes unless `keep`."""
        return self._transport.send(
            calls.try_edit(
                workspace, text, path, format, repair, name, promote, keep, quick, allow_unchecked
            )
        )

    def undo(
        self, id: str, *, dry_run: bool = False, if_revision: int | None = None
    ) -> results.Promotion:
        """Takes back a promotion, or a shadow's last one. Later edits are kept."""
        return self._transport.send(calls.undo(id, dry_run, if_revision))

    def gc(self, *, dry_run: bool = False) -> results.Collected:
        """Reclaims what is past keeping."""
        return self._transport.send(calls.gc(dry_run))

    def doctor(self, workspace: PathLike | None = None) -> list[results.Check]:
        """Checks what the daemon depends on, and a workspace's set-up."""
        return self._transport.send(calls.doctor(workspace))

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
        info = self._transport.send(calls.get_shadow(self.id))
        self.revision = info.revision
        return info

    def apply(
        self,
        text: str | bytes,
        path: PathLike | None = None,
        *,
        format: str | None = None,
        repair: bool = False,
        if_revision: int | None = None,
    ) -> results.Revision:
        """Applies edit text, all or nothing. `path` is for text that names no file."""
        return self._change(calls.apply(self.id, text, path, format, repair, if_revision))

    def write(
        self,
        path: PathLike,
        data: bytes | str | BinaryIO,
        *,
        executable: bool | None = None,
        if_revision: int | None = None,
    ) -> results.Revision:
        """Creates or replaces a file. It keeps its run bit unless `executable` is given."""
        return self._change(calls.write(self.id, path, data, executable, if_revision))

    def rm(self, path: PathLike, *, if_revision: int | None = None) -> results.Revision:
        """Removes a file, or a folder with its files."""
        return self._change(calls.remove(self.id, path, if_revision))

    def mv(
        self, old: PathLike, new: PathLike, *, if_revision: int | None = None
    ) -> results.Revision:
        """Moves a file or a folder to a path that is free."""
        return self._change(calls.move(self.id, old, new, if_revision))

    def read(self, path: PathLike, *, view: str | None = None) -> bytes:
        """A file's bytes, or a symlink's target. A notebook has the views xml, text and json."""
        return self._transport.send(calls.read(self.id, path, view))

    def prompt(
        self,
        *paths: PathLike,
        model: str | None = None,
        tools: bool = False,
        format: str | None = None,
    ) -> results.Prompt:
        """The files as Markdown, with the edit instructions that suit the model."""
        return self._transport.send(calls.prompt(self.id, paths, model, tools, format))

    def ls(self, path: PathLike = "") -> results.Listing:
        """The files under a folder, at any depth."""
        return self._transport.send(calls.list_files(self.id, path))

    def diff(self, *, stat: bool = False) -> results.Diff:
        """The changes against the base. `stat` leaves the patch out."""
        return self._transport.send(calls.diff(self.id, stat))

    def lint(
        self, quick: bool = False, *, all: bool = False, allow_unchecked: bool = False
    ) -> results.Report:
        """What the changes break and fix, in the whole project unless `quick`."""
        return self._transport.send(calls.lint(self.id, quick, all, allow_unchecked))

    def promote(
        self, *, dry_run: bool = False, if_revision: int | None = None
    ) -> results.Promotion:
        """Merges what is new into the workspace. Conflicts raise `Refused`, which lists them."""
        return self._transport.send(calls.promote(self.id, dry_run, if_revision))

    def close(self, *, purge: bool = False) -> None:
        """It can be restored afterwards, unless purged."""
        self._transport.send(calls.close([self.id], purge))
