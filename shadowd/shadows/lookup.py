"""Finds a shadow by what a client calls it, and holds it for the length of a call."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.shadows.activity import Activity
from shadowd.store.shadows import Shadow, ShadowRecords, State

_ID = re.compile(r"[0-9a-f]{4,12}")
_MAX_NAME = 100


def new_id() -> str:
    return secrets.token_hex(6)


def could_be_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def check_name(name: str) -> None:
    if could_be_id(name):
        message = f"The name {name!r} could be read as an id."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Put in a letter from g to z, or a dash.")
    if len(name) > _MAX_NAME or not name.isprintable() or name != name.strip() or name[:1] == "-":
        hint = f"Use up to {_MAX_NAME} printable characters, not starting with a dash or a space."
        raise ShadowError(Code.BAD_ARGUMENT, f"{name[:_MAX_NAME]!r} cannot be a name.", hint)


@dataclass(frozen=True, slots=True)
class Lookup:
    records: ShadowRecords
    activity: Activity

    def find(self, reference: str, cwd: str = "") -> Shadow:
        """Takes an id, a unique prefix of one, or a name. `cwd` tells equal names apart."""
        by_id = could_be_id(reference)
        found = self.records.with_prefix(reference) if by_id else self._named(reference, cwd)
        if not found:
            raise ShadowError(
                Code.UNKNOWN_ID,
                f"There is no shadow {reference[:_MAX_NAME]!r}.",
                "`shadowctl status` lists the open shadows, "
                "and `shadowctl restore` the closed ones.",
            )
        if len(found) > 1:
            choices = ", ".join(f"{shadow.id} in {shadow.workspace}" for shadow in found[:5])
            message = f"{reference!r} could mean {len(found)} shadows: {choices}."
            raise ShadowError(Code.AMBIGUOUS_ID, message, "Give the full id.")
        return found[0]

    def _named(self, name: str, cwd: str) -> list[Shadow]:
        named = nearest(self.records.named(name) if name.isprintable() else [], cwd)
        if still_open := [shadow for shadow in named if shadow.state is State.OPEN]:
            return still_open
        by_closing = sorted(named, key=lambda shadow: shadow.closed_at or 0)
        return list({shadow.workspace: shadow for shadow in by_closing}.values())

    def using(self, shadow: Shadow) -> contextlib.AbstractContextManager[None]:
        """It will not expire meanwhile."""
        return self.activity.using(shadow)

    def find_open(self, reference: str) -> Shadow:
        shadow = self.find(reference)
        if shadow.state is not State.OPEN:
            how = "was closed" if shadow.state is State.CLOSED else "expired while idle"
            hint = f"`shadowctl restore {shadow.id}` reopens it with its changes."
            raise ShadowError(Code.SHADOW_CLOSED, f"The shadow {shadow.id} {how}.", hint)
        return shadow

    @contextlib.contextmanager
    def reading(self, reference: str) -> Iterator[Shadow]:
        """One revision of an open shadow, which will not expire meanwhile."""
        shadow = self.find_open(reference)
        with self.activity.using(shadow):
            yield shadow

    @contextlib.contextmanager
    def changing(self, reference: str, if_revision: int | None) -> Iterator[Shadow]:
        """An open shadow that nothing else can change meanwhile."""
        with self.reading(reference) as found, self.activity.lock(found.id):
            shadow = self.find_open(found.id)
            check_revision(shadow, if_revision)
            yield shadow


def nearest(shadows: list[Shadow], cwd: str) -> list[Shadow]:
    """Those of the innermost workspace that holds a folder, or all if none holds it."""
    here = Path(os.path.realpath(cwd)) if os.path.isabs(cwd) and "\0" not in cwd else None
    if around := [s for s in shadows if here and here.is_relative_to(s.workspace)]:
        innermost = max((s.workspace for s in around), key=lambda root: len(root.parts))
        return [shadow for shadow in around if shadow.workspace == innermost]
    return shadows


def check_revision(shadow: Shadow, if_revision: int | None) -> None:
    if if_revision not in (None, shadow.revision):
        message = f"The shadow {shadow.id} is at revision {shadow.revision}, not {if_revision}."
        hint = "Look at what it holds now, then try again."
        raise ShadowError(Code.STALE_REVISION, message, hint)
