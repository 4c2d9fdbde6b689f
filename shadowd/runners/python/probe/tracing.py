"""Notes which of the workspace's functions run and which of its files are read.

`runners/python/uses.py` explains the words that it notes. From Python 3.12 on, `sys.monitoring`
tells of each function's first call. Before that the main thread has the profiler, which is twice as
fast as a trace function, but cannot tell during which import a function ran.
"""

from __future__ import annotations

import cProfile
import importlib.util
import os
import re
import sys
import threading
from types import CodeType, FrameType, SimpleNamespace
from typing import Any

from .reporting import PLAN, WORKSPACE, emit

_LIBRARY = os.path.dirname(os.__file__) + os.sep
_PROBE = os.path.dirname(__file__) + os.sep
_INSTALLED = re.compile(r"(?:site|dist)-packages|__pycache__|\.pytest_cache|\.hypothesis")
_RUNNER = re.compile(r"[\\/](?:_pytest|pluggy|unittest)[\\/]")
_REPORTING = re.compile(r"importlib\._bootstrap|[\\/](?:traceback|warnings|_py_warnings)\.py")
_SPAWNS = {"subprocess.Popen": 1, "os.posix_spawn": 1, "os.exec": 1, "os.spawn": 2, "os.system": 0}
_READS = {"open", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen"}
_HEARD = {*_READS, *_SPAWNS, "os.fork", "os.forkpty", "exec"}
# Tests replace what `os` and `sys` hold, and count its calls. So this has copies.
_spec: Any = importlib.util.find_spec(os.path.__name__)
_paths: Any = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_paths)
_paths.os = SimpleNamespace(**vars(os))
_exists, _getframe, _getprofile = _paths.lexists, sys._getframe, sys.getprofile
_settrace, _thread, _MAIN = sys.settrace, threading.get_ident, threading.get_ident()
_IS_ON = PLAN["only"] is None  # failures are run again as they are without shadowd
_monitoring: Any = getattr(sys, "monitoring", None)
_TOOL = 4  # no debugger, profiler or coverage tool is meant to take it

_ours: dict[str, str] = {}
"""By a file's name in code objects, its path in the workspace, or nothing."""
_codes: dict[int, CodeType] = {}
_words: set[str] = set()
_shared: dict[str, set[str]] = {}
_importing = False
_profiler: Any = cProfile.Profile(subcalls=False, builtins=False)
_profiling = False


def _inside(name: str) -> str | None:
    path: str = _paths.realpath(name)
    if not (path + os.sep).startswith(WORKSPACE + os.sep) or _INSTALLED.search(path):
        return None
    return path[len(WORKSPACE) + 1 :].replace(os.sep, "/")


def _path_of(name: str) -> str:
    if name not in _ours:
        _ours[name] = ""  # the lookup is traced too
        _ours[name] = "" if name.startswith(("<", _PROBE)) else _inside(name) or ""
    return _ours[name]


def word(code: CodeType) -> str:
    name: str = getattr(code, "co_qualname", None) or f"*.{code.co_name}"
    return f"{_path_of(code.co_filename)}:{name.partition('.<locals>')[0]}"


def _module_under(frame: FrameType | None) -> str:
    """The workspace's module that is being imported there, if one is."""
    while frame:
        code = frame.f_code
        if code.co_name == "<module>" and _path_of(code.co_filename):
            module = sys.modules.get(name := frame.f_globals.get("__name__", ""))
            if name != "__main__" and getattr(module, "__dict__", None) is frame.f_globals:
                return _path_of(code.co_filename)
        frame = frame.f_back
    return ""


def _caller(frame: Any) -> CodeType:
    """The nearest code that is not the standard library's."""
    # pytest runs the modules whose asserts it rewrites.
    while frame.f_back and (
        _is_standard(frame.f_code.co_filename) or frame.f_code.co_name == "exec_module"
    ):
        frame = frame.f_back
    code: CodeType = frame.f_code
    return code


def _is_standard(file: str) -> bool:
    return file.startswith(("<", _LIBRARY)) and not _INSTALLED.search(file)


def _enter(frame: FrameType) -> bool:
    """Whether its code needs no other look for now."""
    global _importing
    code = frame.f_code
    if not _path_of(code.co_filename):
        return True
    if code.co_name == "<module>" and not _importing:
        _importing = True
        if _monitoring:
            _monitoring.restart_events()
    if module := _importing and _module_under(frame):
        _shared.setdefault(module, set()).add(word(code))
        _words.add(f"{module}:<import>")
        if code.co_name == "<module>" and not _path_of(file := _caller(frame.f_back).co_filename):
            # A runner imports a package only to reach the tests in it.
            on_the_way = module.endswith("__init__.py") and _RUNNER.search(file)
            _shared[module].update([] if on_the_way else ["?"])
        return False
    _importing = False
    _codes[id(code)] = code
    if not _monitoring and _thread() == _MAIN:
        _profile(True)
    return True


def _profile(on: bool) -> None:
    """Switches the main thread between the profiler and the trace function."""
    global _profiling
    if on:
        _profiler.enable()
    elif _getprofile() == _profiler:
        _profiler.disable()
    else:  # a test has put its own in its place
        _words.add("!code")
    _settrace(None if on else _trace)
    _profiling = on


def _trace(frame: FrameType, event: str, argument: object) -> None:
    if _ours.get(frame.f_code.co_filename, True):
        _safely_enter(frame)


def _monitor(code: CodeType, offset: int) -> object:
    return _monitoring.DISABLE if _safely_enter(_getframe(1)) else None


def _safely_enter(frame: FrameType) -> bool:
    try:
        return _enter(frame)
    except Exception:  # the test must not see it
        _words.add("!code")
        return False


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _HEARD:
        return
    if event == "exec":
        file = getattr(arguments[0], "co_filename", "<")
        if _profiling and _thread() == _MAIN and _path_of(file):
            _profile(False)
    else:
        try:
            frame = _getframe(1)
            if event in _READS:
                found = _read(event, arguments, frame)
            else:
                found = _spawned(arguments[_SPAWNS[event]] if event in _SPAWNS else None)
            module = found and _module_under(frame)
        except Exception:  # the test must not see it
            found, module = "!text", ""
        if found:
            (_shared.setdefault(module, set()) if module else _words).add(found)


def _read(event: str, arguments: tuple[Any, ...], frame: FrameType | None) -> str:
    name = "." if arguments[0] is None else arguments[0]
    if isinstance(name, int):  # how multiprocessing's new interpreters show
        return "!code" if frame and "multiprocessing" in frame.f_code.co_filename else ""
    if event == "open" and arguments[2] & os.O_WRONLY:
        return ""
    if (path := _inside(os.fsdecode(name))) is None:
        return ""
    is_folder = event in ("os.listdir", "os.scandir")
    found, is_data = f"<{path}{'/' if is_folder else ''}", not (is_folder or path.endswith(".py"))
    while frame:
        file = frame.f_code.co_filename
        if _REPORTING.search(file) and not is_data:
            return ""
        if _path_of(file):
            _shared.setdefault(found, set()).add(word(frame.f_code))
            return found
        if _RUNNER.search(file):
            return found if is_data else ""
        if not _is_standard(file):
            _shared.setdefault(found, set()).update(["?"] if is_data else [])
            return found
        frame = frame.f_back
    return found


def _spawned(command: Any) -> str:
    """Comments can matter to an installed tool, and to a program that is given one of our files."""
    if command is None:
        return "!code"
    is_script = isinstance(command, (str, bytes))
    words = [os.fsdecode(each) for each in ([command] if is_script else command)]
    if is_script or (words[1:2] == ["-c"] and words[0].endswith("sh")):
        words = words[-1].split()
    program, *rest = words
    if not os.path.basename(program).lower().startswith(("python", "pypy")):
        installed = _exists(
            os.path.join(os.path.dirname(sys.executable), os.path.basename(program))
        )
        given = any(_exists(each) and _inside(each) is not None for each in rest)
        return "!text" if given or (installed and sys.prefix != sys.base_prefix) else "!program"
    name = rest[rest.index("-m") + 1].partition(".")[0] if "-m" in rest[:-1] else ""
    own = any(name in path[:-3].split("/") for path in list(_ours.values()))
    return (
        "!text" if name and not own and not _exists(name) and not _exists(f"{name}.py") else "!code"
    )


def take() -> set[str]:
    """What was used since the last time. What ran during imports is told at once."""
    global _codes, _words
    if _IS_ON and not _monitoring:
        if _profiling:
            _profile(False)
            _settrace(None)
        ran = [entry.code for entry in _profiler.getstats()]
        _codes.update(
            (id(code), code) for code in ran if _path_of(getattr(code, "co_filename", "<"))
        )
        _profiler.clear()
    codes, words, _codes, _words = _codes, _words, {}, set()
    words.update(map(word, list(codes.values())))
    if _monitoring:
        _monitoring.restart_events()
    elif _IS_ON:
        _profile(True)
    while _shared:
        where, uses = _shared.popitem()
        emit("shared", uses, where=where)
    return words


def note(found: str) -> None:
    _words.add(found)


def note_file(name: str) -> None:
    if path := _inside(name):
        _words.add(f"<{path}")


def start() -> None:
    if not _IS_ON:
        return
    for module in list(sys.modules.values()):  # too early to be traced
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
            note_file(file)
    sys.addaudithook(_audit)
    if _monitoring:
        _monitoring.use_tool_id(_TOOL, "shadowd")
        _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, _monitor)
        _monitoring.set_events(_TOOL, _monitoring.events.PY_START)
    else:
        threading.settrace(_trace)
        _profile(True)
