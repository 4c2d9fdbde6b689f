"""The pytest plugin. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import inspect
import os
import re
import traceback
from typing import Any, Generator

import pytest

from . import tracing
from .reporting import WORKSPACE, Groups, emit, from_start, rank, wants_group, wants_test

Wrapper = Generator[None, Any, None]

_loaded: list[str] = []
_group_of: dict[str, str] = {}
_fixtures: dict[str, set[str]] = {}
"""What the fixtures that outlive a test have used, by name."""
_result: dict[str, Any] = {}
_uses: set[str] = set()
_groups: list[Groups] = []

tracing.start()


def _path(node: Any) -> str:
    return from_start(getattr(node, "path", None) or node.fspath)


def _share() -> None:
    if uses := tracing.take():
        emit("shared", uses, where="")


def _describe(error: BaseException, group: str) -> dict[str, Any]:
    """Its place in the test's own file, and in words where else it was raised."""
    if isinstance(error, pytest.Collector.CollectError) or type(error).__name__.startswith("Conft"):
        error = error.__cause__ or error.__context__ or error
    places = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    message = f"{type(error).__name__}: {getattr(error, 'msg', None) or error}"
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 0))
    ours = [(os.path.abspath(file), line) for file, line in places if not file.startswith("<")]
    ours = [(file, line) for file, line in ours if file.startswith(WORKSPACE + os.sep)]
    ours = [(file, line) for file, line in ours if not re.search("(site|dist)-packages", file)]
    own = [line for file, line in ours if from_start(file) == group]
    if ours and from_start(ours[-1][0]) != group:
        first, *rest = message.split("\n")
        place = os.path.relpath(ours[-1][0], WORKSPACE).replace(os.sep, "/")
        message = "\n".join([f"{first} (raised at {place}:{ours[-1][1]})", *rest])
    return {"message": message, **({"line": own[-1]} if own else {})}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Wrapper:
    early_config.known_args_namespace.cov_source = []  # a part of the tests would miss its limit
    emit("started", path="")
    outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    if path := getattr(error, "path", None):
        emit("failed", group=from_start(path), **_describe(error, from_start(path)))
        emit("finished")
    emit("idle")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    config.option.maxfail, config.option.continue_on_collection_errors = 0, True
    config.option.tbstyle = "no"
    for name, value in (("numprocesses", 0), ("dist", "no"), ("lf", False)):
        if hasattr(config.option, name):
            setattr(config.option, name, value)


if hasattr(pytest, "version_tuple"):  # before pytest 7, the hook has other arguments

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(collection_path: Any, config: Any) -> bool | None:
        """Spares the questions about a file with no wanted test. Folders may hold a conftest.py."""
        path, plugins = str(collection_path), config.pluginmanager
        if path.endswith("__init__.py") or not os.path.isfile(path) or not _is_plain(plugins.hook):
            return None
        session = plugins.get_plugin("session")
        found = config.hook.pytest_collect_file(file_path=collection_path, parent=session)
        return None if found and wants_group(from_start(path)) else True


def _is_plain(hooks: Any) -> bool:
    """Whether only pytest collects files. A plugin may give one file's tests to another."""
    makers = hooks.pytest_collect_file, hooks.pytest_pycollect_makemodule
    functions = (each.function for maker in makers for each in maker.get_hookimpls())
    return all(getattr(each, "__module__", "").startswith("_pytest.") for each in functions)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Wrapper:
    is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
    group = _path(collector)
    if is_file:
        if not wants_group(group):
            collector.collect = list
            yield
            return
        _loaded.append(group)
    _share()
    emit("started", group=group)
    report = (yield).get_result()
    uses = tracing.take()
    if os.path.isfile(group):
        emit("shared", uses, where=f"[{group}")
    else:
        emit("shared", uses, where="")
    if report.outcome == "passed":
        emit("idle", group=group)
    else:
        caught = getattr(getattr(report, "call", None), "excinfo", None)
        facts = _describe(caught.value, group) if caught else {"message": str(report.longrepr)}
        emit(report.outcome, group=group, **facts)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[Any]) -> Wrapper:
    yield
    _group_of.update((item.nodeid, _path(item)) for item in items)
    _groups.append(Groups(_loaded, [(_group_of[item.nodeid], item.nodeid) for item in items]))
    wanted = (item for item in items if wants_test(item.nodeid))
    items[:] = sorted(wanted, key=lambda item: rank(_group_of[item.nodeid]))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Wrapper:
    _share()
    group, line = _group_of[item.nodeid], (item.location[1] or 0) + 1
    _result.clear()
    _result.update(event="passed", group=group, id=item.nodeid, line=line, seconds=0.0)
    emit("started", group=group, id=item.nodeid, line=line)
    if not isinstance(item, pytest.Function):  # a doctest, or a plugin that reads the file
        tracing.note_file(group)
        tracing.note("!names")
    elif hasattr(function := inspect.unwrap(item.function), "__code__"):  # even if it is skipped
        tracing.note(tracing.word(function.__code__))
    names = getattr(item, "fixturenames", ())
    asked = getattr(getattr(item, "_request", None), "_fixture_defs", {})
    outcome = yield
    if not outcome.excinfo:
        _uses.update(tracing.take(), *(_fixtures.get(name, ()) for name in (*names, *asked)))
        emit(uses=_uses, **_result)
        _uses.clear()
        _groups[0].ended(group)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Wrapper:
    if fixturedef.scope == "function":
        yield
        return
    _uses.update(tracing.take())
    yield
    _uses.update(uses := tracing.take())
    _fixtures.setdefault(fixturedef.argname, set()).update(uses)
    emit("shared", uses, where="fixtures")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Wrapper:
    report = (yield).get_result()
    _result["seconds"] = round(_result["seconds"] + call.duration, 4)
    if report.failed:
        facts: dict[str, Any] = {"message": str(report.longrepr)}
        if call.excinfo and isinstance(item, pytest.Function):
            facts = _describe(call.excinfo.value, _result["group"])
        for place, lines in getattr(report.longrepr, "reprlocation_lines", ())[:1]:  # a doctest's
            example = max((at for at, line in enumerate(lines) if ">>> " in line), default=0)
            facts = {"message": "\n".join(lines[example:]), "line": place.lineno or 0}
        if call.when != "call":
            facts["message"] = f"In {call.when}: {facts['message']}"
        report.shadowd = facts


def pytest_runtest_logreport(report: Any) -> None:
    """It has the last word, as plugins retry tests, or run them elsewhere."""
    is_whole = not hasattr(report, "context")  # or it is a subtest's
    if report.failed and _result["event"] != "failed":
        _result.update(
            getattr(report, "shadowd", {"message": str(report.longrepr)}), event="failed"
        )
    elif report.skipped and is_whole and _result["event"] == "passed":
        _result["event"] = "skipped"


def pytest_sessionfinish(session: Any, exitstatus: int) -> None:
    _share()
    if exitstatus in (0, 1, 5) and not session.shouldstop:
        emit("finished")
