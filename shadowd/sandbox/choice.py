"""Which sandbox this machine has."""

import sys
from pathlib import Path

from shadowd.sandbox.base import Sandbox
from shadowd.sandbox.bubblewrap import Bubblewrap
from shadowd.tasks import to_the_end


class Sandboxes:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._chosen: Sandbox | None = None

    async def choose(self, *, again: bool = True) -> Sandbox:
        """One that cannot confine is probed again, so that the remedy needs no restart."""
        if not self._chosen or (again and not self._chosen.abilities.confines):
            kind = Bubblewrap if sys.platform == "linux" else Sandbox
            self._chosen = await to_the_end(kind().probe(self._scratch))
        return self._chosen

    def forget(self) -> None:
        self._chosen = None
