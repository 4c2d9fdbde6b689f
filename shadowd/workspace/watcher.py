"""Hears of saves in a workspace. It only feeds events: no snapshot relies on it."""

import os
import threading
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from shadowd.paths import RelPath, is_git_name
from shadowd.system import with_slashes
from shadowd.workspace.ignore import TOOL_FOLDERS

_KINDS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent),
    *(events.FileMovedEvent, events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
    events.EventsLostEvent,
]
_MAX_PATHS = 200


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: Path) -> None:
        """Returns once every folder is watched, which takes seconds in a large workspace."""
        self._prefix = f"{with_slashes(str(root))}/"
        self._lock = threading.Lock()
        self._paths: set[RelPath] = set()
        self._more = False
        self._observer = Observer()
        self._observer.schedule(self, str(root), recursive=True, event_filter=_KINDS)
        self._observer.start()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            self._more |= isinstance(event, events.EventsLostEvent)
            for name in (with_slashes(os.fsdecode(p)) for p in (event.src_path, event.dest_path)):
                path = RelPath(name.removeprefix(self._prefix))
                if not name.startswith(self._prefix) or any(map(_is_noise, path.split("/"))):
                    continue
                if len(self._paths) < _MAX_PATHS:
                    self._paths.add(path)
                else:
                    self._more = True

    def take(self) -> tuple[list[RelPath], bool]:
        """The paths since the last call, and whether others changed too."""
        with self._lock:
            paths, more, self._paths, self._more = self._paths, self._more, set(), False
        return sorted(paths), more

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()


def _is_noise(name: str) -> bool:
    return name in TOOL_FOLDERS or is_git_name(name) or name.startswith(".shadowd-")
