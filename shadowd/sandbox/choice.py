"""Which sandbox this machine has."""

import sys
from dataclasses import replace
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.sandbox.base import Sandbox
from shadowd.sandbox.bubblewrap import Bubblewrap
from shadowd.sandbox.seatbelt import Seatbelt
from shadowd.tasks import to_the_end

_NAMES = ("auto", "bubblewrap", "landlock", "seatbelt")


def _candidates() -> list[Sandbox]:
    """The best first."""
    if sys.platform == "linux":
        from shadowd.sandbox.landlock import Landlock

        return [Bubblewrap(), Landlock()]
    return [Seatbelt()] if sys.platform == "darwin" else [Sandbox()]


class Sandboxes:
    def __init__(self, scratch: Path, backend: str | None) -> None:
        if backend and backend not in _NAMES:
            message = f"sandbox.backend must be one of {', '.join(_NAMES)}, not {backend!r}."
            raise ShadowError(Code.BAD_CONFIG, message, "Correct config.toml.")
        self._scratch = scratch
        self._backend = backend or "auto"
        self._tried: list[Sandbox] = []

    async def choose(self, *, again: bool = True, confined: bool = True) -> Sandbox:
        """If none can confine, they are probed again, so that the remedy needs no restart."""
        if not self._tried or (again and not self._tried[-1].abilities.confines):
            self._tried = await to_the_end(self._probe())
        best, last = self._tried[0], self._tried[-1]
        if best is last or (best.abilities.mounts and not confined):
            return best
        problem, remedy = best.abilities.problem, best.abilities.remedy
        if last.abilities.confines:
            return replace(last, abilities=replace(last.abilities, problem=problem, remedy=remedy))
        problem += f", and {last.abilities.problem}"
        remedy += f" {last.abilities.remedy}".rstrip()
        return replace(best, abilities=replace(best.abilities, problem=problem, remedy=remedy))

    async def _probe(self) -> list[Sandbox]:
        tried = []
        for sandbox in (each for each in _candidates() if self._backend in ("auto", each.name)):
            tried.append(await sandbox.probe(self._scratch))
            if tried[-1].abilities.confines:
                break
        problem = f"config.toml asks for {self._backend}, which this system does not have"
        return tried or [Sandbox(abilities=replace(Sandbox().abilities, problem=problem))]

    def forget(self) -> None:
        self._tried = []
