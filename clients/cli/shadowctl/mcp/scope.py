"""The one workspace that an agent is held to, and its shadows."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

import anyio

from shadowd_client import AsyncDaemon, AsyncShadow, Refused

_START_AFRESH = "Leave shadow_id out to start from the workspace as it is now."


@dataclass(frozen=True)
class Scope:
    daemon: AsyncDaemon
    workspace: str
    """Its real path, which is also this process's folder: names are sought there first."""

    async def shadow(self, reference: str) -> AsyncShadow:
        """An expired one is restored. A closed one stays so: a person may have closed it."""
        try:
            shadow = await self.daemon.shadow(reference)
        except Refused as refusal:
            if refusal.code not in ("unknown_id", "ambiguous_id"):
                raise
            shadow = None
        if shadow is None or shadow.workspace != self.workspace:
            message = f"This workspace has no shadow {reference[:100]!r}."
            raise Refused("unknown_id", message, f"Give the whole id. {_START_AFRESH}")
        state = (await shadow.info()).state
        if state == "closed":
            raise Refused("shadow_closed", f"The shadow {shadow.id} was closed.", _START_AFRESH)
        return await self.daemon.restore(shadow.id) if state == "expired" else shadow

    async def shadow_or_new(self, reference: str) -> AsyncShadow:
        if reference:
            return await self.shadow(reference)
        with anyio.CancelScope(shield=True):  # the daemon opens it even if we leave
            shadow = await self.daemon.open(self.workspace)
        return shadow  # noqa: RET504 (to mypy, a cancel scope may swallow what is raised)

    async def drop(self, shadow: AsyncShadow) -> None:
        """For a new one whose id the agent will never learn, as when it cancels the call."""
        with anyio.CancelScope(shield=True):
            await shadow.close(purge=True)

    @contextlib.asynccontextmanager
    async def changing(self, reference: str) -> AsyncIterator[AsyncShadow]:
        """With no reference, a new one, which is kept unless the change is refused or cancelled."""
        shadow = await self.shadow_or_new(reference)
        try:
            yield shadow
        except (Refused, asyncio.CancelledError):
            if not reference:
                await self.drop(shadow)
            raise

    @contextlib.asynccontextmanager
    async def looking(self, reference: str) -> AsyncIterator[AsyncShadow]:
        """With no reference, the workspace as it is now."""
        shadow = await self.shadow_or_new(reference)
        try:
            yield shadow
        finally:
            if not reference:
                await self.drop(shadow)
