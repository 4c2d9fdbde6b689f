"""A change to be judged, and the commit that it is made to."""

import difflib
from dataclasses import dataclass
from typing import Literal

from benchmarks.check.clones import Clone
from benchmarks.twins import Change


@dataclass(frozen=True)
class Case:
    name: str
    kind: Literal["regression", "merged", "mutation"]
    description: str
    base: str
    change: Change

    def diff(self, clone: Clone) -> str:
        return "".join(
            line
            for path, new in self.change.items()
            for line in difflib.unified_diff(
                _lines(clone.read(self.base, path)),
                _lines(new),
                f"a/{path}",
                "/dev/null" if new is None else f"b/{path}",
            )
        )


def _lines(content: bytes | None) -> list[str]:
    return [f"{line}\n" for line in (content or b"").decode(errors="replace").splitlines()]
