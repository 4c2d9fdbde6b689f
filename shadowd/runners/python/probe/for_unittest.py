"""Hooks into unittest's own runner, whatever program starts it."""

from __future__ import annotations

import inspect
import os
import sys
import time
import traceback
import unittest
from typing import Any, Iterator

from . import tracing
from .reporting import Groups, emit, from_start, rank, wants_group, wants_test

_run = unittest.TextTestRunner.run


def _flat(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for test in suite:
            yield from _flat(test)
    else:
        yield suite


def _is_stand_in(test: Any) -> bool:
    """For a module that failed to load, or skipped itself."""
    return type(test).__module__ == "unittest.loader"


def _group(test: Any) -> str:
    if _is_stand_in(test):
        name = test._testMethodName.replace(".", "/") + ".py"
        found = (from_start(f"{folder or '.'}/{name}") for folder in sys.path)
        return next(filter(os.path.exists, found), name)
    return from_start(getattr(sys.modules.get(type(test).__module__), "__file__", "."))


def _describe(error: Any, group: str, case: str = "") -> dict[str, Any]:
    frames = traceback.walk_tb(error[2])
    lines = [line for frame, line in frames if from_start(frame.f_code.co_filename) == group]
    message = "".join(traceback.format_exception_only(error[0], error[1])).strip()
    if message.startswith("ImportError: Failed to import test module"):
        message = message.splitlines()[-1]
    return {"message": message + case, **({"line": lines[-1]} if lines else {})}


class _Listener:
    """Mixed into the runner's own result class."""

    tests: list[Any]
    groups: Groups
    _now: dict[str, Any] | None = None
    _around: dict[object, set[str]]
    """What the set-up of each class and module has used."""

    def startTest(self, test: Any) -> None:
        self._set_up = self._around.setdefault(_group(test), set())
        self._set_up.update(between := tracing.take())
        emit("shared", between, where="fixtures")
        self._begin(test)
        super().startTest(test)  # type: ignore[misc]

    def _begin(self, test: Any) -> None:
        method: Any = getattr(type(test), getattr(test, "_testMethodName", ""), None)
        line = 0
        if code := getattr(inspect.unwrap(method), "__code__", None):
            line = code.co_firstlineno
            tracing.note(tracing.word(code))  # even if it is skipped
        place = {"group": _group(test), "id": "" if _is_stand_in(test) else test.id()}
        self._now, self._since = {**place, "line": line, "event": "passed"}, time.monotonic()
        emit("started", **place, line=line)

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)  # type: ignore[misc]
        if self._now:
            uses = tracing.take() | self._around.get(_group(test), set())
            uses |= {"!names"} if type(test).__module__ == "doctest" else set()
            emit(uses=uses, seconds=round(time.monotonic() - self._since, 4), **self._now)
            self.groups.ended(self._now["group"])
        self._now = None

    def note(self, test: Any, event: str, error: Any = None, case: str = "") -> None:
        if self._now is None and isinstance(test, unittest.TestCase):  # skipped without a start
            self._begin(test)
        if self._now is not None:
            if self._now["event"] == "passed":
                self._now.update(
                    _describe(error, self._now["group"], case) if error else {}, event=event
                )
            return
        # "setUpClass (module.Class)" stands for each test of that class or module.
        step, _, owner = test.id().rstrip(")").partition(" (")
        uses = tracing.take()
        for each in (each for each in self.tests if each.id().startswith(f"{owner}.")):
            facts = _describe(error, _group(each)) if error else {}
            emit(
                event,
                uses | self._around.get(_group(each), set()),
                group=_group(each),
                id=each.id(),
                **facts,
            )
            if step.startswith("setUp"):
                self.groups.ended(_group(each))

    def addError(self, test: Any, error: Any) -> None:
        self.note(test, "failed", error)
        super().addError(test, error)  # type: ignore[misc]

    def addFailure(self, test: Any, error: Any) -> None:
        self.note(test, "failed", error)
        super().addFailure(test, error)  # type: ignore[misc]

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error:
            self.note(test, "failed", error, subtest.id()[len(test.id()) :])
        super().addSubTest(test, subtest, error)  # type: ignore[misc]

    def addSkip(self, test: Any, reason: str) -> None:
        if not hasattr(test, "test_case"):  # or only a subtest is skipped
            self.note(test, "skipped")
        super().addSkip(test, reason)  # type: ignore[misc]

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        self.note(test, "skipped")
        super().addExpectedFailure(test, error)  # type: ignore[misc]

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.note(test, "failed", (AssertionError, AssertionError("unexpected success"), None))
        super().addUnexpectedSuccess(test)  # type: ignore[misc]


def _run_listened(runner: Any, suite: Any) -> Any:
    unittest.TextTestRunner.run = _run  # type: ignore[method-assign]
    emit("shared", tracing.take(), where="")
    emit("idle")
    found = [test for test in _flat(suite) if wants_group(_group(test))]
    groups = Groups((), [(_group(test), test.id()) for test in found])
    tests = sorted((test for test in found if wants_test(test.id())), key=lambda t: rank(_group(t)))
    facts = {"tests": tests, "groups": groups, "_around": {}}
    runner.resultclass = type("Result", (_Listener, runner.resultclass), facts)
    runner.failfast = False
    result = _run(runner, unittest.TestSuite(tests))
    emit("shared", tracing.take(), where="")
    emit("finished")
    return result


unittest.TextTestRunner.run = _run_listened  # type: ignore[method-assign,assignment]
emit("started", path="")
tracing.start()
