"""attach: what an editor without gRPC needs, on one pair of pipes."""

import argparse
import contextlib
import os
import queue
import sys
import threading
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeAlias

from shadowctl import arguments as shared
from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation, fields
from shadowd_client.errors import Unavailable

if TYPE_CHECKING:
    from shadowd_client import Daemon, Event, Hold, Stream

# A restarted daemon waits 5 s for its editors.
_RETRY_SECONDS = 0.2

_Inbox: TypeAlias = "queue.SimpleQueue[bytes | tuple[Stream[Event], Event | None]]"
"""Lines of input and events. An empty line and None are their ends."""


class _Request(NamedTuple):
    number: int
    unsaved: list[str]
    reviewing: bool


def register(commands: shared.Commands) -> None:
    summary = "for editors: hold the unsaved files named on standard input, and print events"
    shared.command(commands, "attach", _attach, summary, json=False).set_defaults(json=True)


def _attach(arguments: argparse.Namespace, invocation: Invocation) -> None:
    from shadowd_client import connect

    inbox: _Inbox = queue.SimpleQueue()
    # Python aborts at exit if a thread is still reading sys.stdin itself.
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    # Before the first line, a hold would tell a restarted daemon that nothing is unsaved.
    if not (first := source.readline()):
        return
    request = _parse(first, 1)
    threading.Thread(target=_read_input, args=[source, inbox], daemon=True).start()
    invocation.daemon().info()
    # From here on, a daemon that was stopped stays so until something else needs it.
    link = _Link(connect(start=False), inbox, invocation)
    while True:
        link.bring_to(request)
        link.catch_up()
        with contextlib.suppress(queue.Empty):
            item = inbox.get(timeout=None if link.in_force else _RETRY_SECONDS)
            if not item:
                return
            if isinstance(item, bytes):
                request = _parse(item, request.number + 1)
            else:
                link.pass_on(*item)


def _parse(line: bytes, number: int) -> _Request:
    import json

    with contextlib.suppress(ValueError):
        match json.loads(os.fsdecode(line)):
            case {"unsaved": list(paths), **rest} if all(
                isinstance(path, str) and os.path.isabs(path) for path in paths
            ):
                return _Request(number, paths, rest.get("reviewing") is True)
    hint = 'Each line is like {"unsaved": ["/absolute/path"]}.'
    raise UsageError(f"Line {number} of the input is not a request.", hint)


def _read_input(source: BinaryIO, inbox: _Inbox) -> None:
    for line in source:
        inbox.put(line)
    inbox.put(b"")


def _read_events(events: "Stream[Event]", inbox: _Inbox) -> None:
    try:
        with contextlib.suppress(Unavailable):
            for event in events:
                inbox.put((events, event))
    finally:
        inbox.put((events, None))


class _Link:
    """The hold and the event stream. Both end with the daemon, and are made again for the next."""

    def __init__(self, daemon: "Daemon", inbox: _Inbox, invocation: Invocation) -> None:
        self._daemon, self._inbox, self._invocation = daemon, inbox, invocation
        self._hold: Hold | None = None
        self._events: Stream[Event] | None = None
        self._outdated = False
        self.in_force: _Request | None = None

    def bring_to(self, request: _Request) -> None:
        if request is self.in_force:
            return
        try:
            if self._hold:
                self._hold.update(*request.unsaved)
            else:
                self._hold = self._daemon.hold_unsaved(*request.unsaved)
            if not self.in_force or self.in_force.reviewing != request.reviewing:
                self._follow(saves=request.reviewing)
                self._list_shadows(request)
        except Unavailable:
            self._drop()
        else:
            self.in_force = request
            self._say({"kind": "held", "request": request.number})

    def pass_on(self, source: "Stream[Event]", event: "Event | None") -> None:
        if event:
            self._say(fields(event))
            self._outdated |= event.kind not in ("linted", "workspace_changed")
        elif source is self._events:
            self._drop()

    def catch_up(self) -> None:
        """Lists the shadows once for a whole burst of events."""
        if self.in_force and self._outdated and self._inbox.empty():
            with contextlib.suppress(Unavailable):  # the events end too
                self._list_shadows(self.in_force)

    def _list_shadows(self, request: _Request) -> None:
        self._outdated = False
        if request.reviewing:
            status = fields(self._daemon.status())
            self._say({"kind": "shadows"} | {key: status[key] for key in ("shadows", "warnings")})

    def _follow(self, *, saves: bool) -> None:
        earlier, self._events = self._events, self._daemon.events(saves=saves, commands=True)
        self._say(fields(next(self._events)))  # "subscribed", which must come before "held"
        threading.Thread(target=_read_events, args=[self._events, self._inbox], daemon=True).start()
        if earlier:
            earlier.close()

    def _drop(self) -> None:
        if self.in_force:
            self._say({"kind": "stopped"})
        for call in (self._events, self._hold):
            if call:
                call.close()
        self._events = self._hold = self.in_force = None

    def _say(self, data: dict[str, object]) -> None:
        self._invocation.result(data, [], spread=False)
