"""The plan that comes in, and the events that go out."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, Iterable

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as _file:
    PLAN: dict[str, Any] = json.load(_file)

START = os.getcwd()
WORKSPACE = os.path.normpath(os.path.join(START, PLAN["up"]))

# Tests replace these, and anything else.
_dumps, _write, _getpid = json.JSONEncoder().encode, os.write, os.getpid
_pid = _getpid()
_numbers: dict[str, int] = {}

sys.stdout.flush()
_events = os.dup(1)
os.dup2(2, 1)

# The tests, and the programs that they start, see the variables as the caller had them.
_paths = [p for p in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if p and p != FOLDER]
os.environ.update({"PYTHONPATH": os.pathsep.join(_paths)} if _paths else {})


def emit(event: str, uses: Iterable[str] = (), **fields: object) -> None:
    if _getpid() == _pid:
        names = [name for name in uses if name not in _numbers]
        _numbers.update(zip(names, range(len(_numbers), len(_numbers) + len(names))))
        fields.update(event=event, names=names, uses=[_numbers[name] for name in uses])
        data = (PLAN["mark"] + _dumps(fields) + "\n").encode()
        while data:
            data = data[_write(_events, data) :]


def from_start(path: object) -> str:
    return os.path.relpath(os.path.join(START, str(path)), START).replace(os.sep, "/")


_GROUPS = None if PLAN["groups"] is None else set(PLAN["groups"])
_OTHER_GROUPS = set(PLAN["other_groups"])
_ONLY = None if PLAN["only"] is None else set(PLAN["only"])
_SKIP = set(PLAN["skip"])
_RANKS = {group: rank for rank, group in enumerate(PLAN["first"])}


def wants_group(group: str) -> bool:
    return group not in _OTHER_GROUPS if _GROUPS is None else group in _GROUPS


def wants_test(id: str) -> bool:
    return id not in _SKIP and (_ONLY is None or id in _ONLY)


def rank(group: str) -> int:
    return _RANKS.get(group, len(_RANKS))


class Groups:
    """Says when each group's last test has ended."""

    def __init__(self, loaded: Iterable[str], tests: Iterable[tuple[str, str]]) -> None:
        self._waiting = dict.fromkeys(loaded, 0)
        self._left_out: dict[str, list[str]] = {}
        for group, id in tests:
            self._waiting[group] = self._waiting.get(group, 0) + int(wants_test(id))
            if id in _SKIP:
                self._left_out.setdefault(group, []).append(id)
        emit("planned", tests=sum(self._waiting.values()))
        for group in self._waiting:
            self._list_if_done(group)

    def ended(self, group: str) -> None:
        self._waiting[group] -= 1
        self._list_if_done(group)

    def _list_if_done(self, group: str) -> None:
        if not self._waiting[group]:
            emit("listed", group=group, left_out=self._left_out.get(group, []))
