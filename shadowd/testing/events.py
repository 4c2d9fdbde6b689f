"""What a runner tells while it runs, and the reader for those that tell it in JSON."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from shadowd.testing.record import Result, Status

MARK = "@@shadowd "

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_MAX_LINES, _MAX_CHARACTERS = 8, 600


class Began(NamedTuple):
    group: str
    id: str = ""
    """Empty while the group loads."""
    path: str = ""
    line: int = 0
    resumes: bool = False
    """The group's process has died of a test that has its result. The others are yet to run."""


class Idle(NamedTuple):
    """The group has loaded, or a test in it waits for others."""

    group: str
    id: str = ""


class Listed(NamedTuple):
    """Each of the group's tests has a result now."""

    group: str
    left_out: tuple[str, ...] = ()
    """Those that were not run, as asked."""


class Shared(NamedTuple):
    where: str
    uses: tuple[str, ...]


class Counted(NamedTuple):
    tests: int


class Finished(NamedTuple):
    """The runner has reached its end."""


Event = Began | Idle | Result | Listed | Shared | Counted | Finished


def brief(message: str) -> str:
    lines = [line.rstrip() for line in _COLOURS.sub("", message).splitlines() if line.strip()]
    text = "\n".join(lines[:_MAX_LINES])[:_MAX_CHARACTERS]
    return text if text == "\n".join(lines) else f"{text} ..."


class OutputReader:
    """Reads one command's output. This one takes lines of `MARK` and a JSON object."""

    separator: ClassVar[re.Pattern[bytes]] = re.compile(rb"\r?\n")

    def __init__(self, root: str) -> None:
        self.root = root
        self._names: list[str] = []

    def place(self, path: str) -> str:
        """From the runner's folder to the workspace's root."""
        return path and posixpath.normpath(posixpath.join(self.root, path.replace("\\", "/")))

    def line(self, text: str, *, is_error: bool) -> Iterator[Event]:
        _, marked, rest = text.partition(MARK)
        try:
            yield from [self._event(**json.loads(rest))] if marked else []
        except (ValueError, TypeError, LookupError):  # a test has printed into it
            return

    def end(self, files: Mapping[str, bytes]) -> Iterator[Event]:
        """With the files that the command wrote."""
        return iter(())

    def cause_of_death(self, tail: str) -> str:
        """From the last lines of a process that ended in the middle of a test."""
        found = re.findall(r"(?im)^.*\b(?:fatal|panic|overflow|process\.exit).*", tail)
        return brief(found[0]) if found else ""

    def _event(self, event: str, group: str = "", id: str = "", **rest: Any) -> Event:
        self._names += rest.get("names", ())  # each is spelt once, and goes by its number after
        uses = tuple(map(self._names.__getitem__, rest.get("uses", ())))
        place = self.place(rest.get("path", group)), int(rest.get("line", 0))
        if event in list(Status):
            about = brief(rest.get("message", "")), float(rest.get("seconds", 0))
            return Result(group, id, Status(event), *place, *about, uses)
        events: dict[str, Event] = {
            "started": Began(group, id, *place),
            "idle": Idle(group, id),
            "listed": Listed(group, tuple(rest.get("left_out", ()))),
            "shared": Shared(rest.get("where", ""), uses),
            "planned": Counted(rest.get("tests", 0)),
            "finished": Finished(),
        }
        return events[event]
