"""Child processes, in job objects."""

import errno
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import win32api
import win32con
import win32job

from shadowd.system.windows.handles import os_errors

SCRIPTS = "Scripts"
SITE_PACKAGES = "Lib/site-packages"
PYTHON_PROGRAMS = ("Scripts/python.exe", "python.exe")

_NEEDED = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
_PROGRAMS = (".com", ".exe", ".bat", ".cmd")
_CMD_SYNTAX = re.compile(r'[&|<>^%!"\r\n]')


def basic_environment(config_folder: Path | None = None) -> dict[str, str]:
    names = _NEEDED if config_folder else (*_NEEDED, "PATH", "USERPROFILE")
    own = {"APPDATA": str(config_folder)} if config_folder else {}
    return {name: os.environ[name] for name in names if name in os.environ} | own


def variable_name(name: str) -> str:
    return name.upper()


def command_line(
    words: Sequence[str], cwd: Path, environment: Mapping[str, str]
) -> list[str] | str:
    """Windows would search our own PATH and folder, and knows no `#!`."""
    name, *arguments = words
    if Path(name).stem.lower() == "cmd" and len(arguments) == 2 and arguments[0].lower() == "/c":
        return arguments[1]  # cmd.exe would not undo the quoting that other programs need
    path = environment.get("PATH", "")
    folders = [""] if os.path.dirname(name) else [folder for folder in path.split(";") if folder]
    endings = [""] if name.lower().endswith(_PROGRAMS) else [*_PROGRAMS, ""]
    files = (cwd / folder / f"{name}{ending}" for folder in folders for ending in endings)
    if not (program := next(filter(os.path.isfile, files), None)):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    if program.suffix.lower() in (".bat", ".cmd"):
        if any(map(_CMD_SYNTAX.search, arguments)) or "%" in str(program):
            reason = "it is a batch file, and cmd.exe would read an argument as syntax"
            raise OSError(errno.EINVAL, reason, name)
        return f'"{program}" {subprocess.list2cmdline(arguments)}'
    if program.suffix.lower() not in _PROGRAMS:
        with open(program, "rb") as file:
            if script := re.match(rb"#!\s*\S*/(?:env +)?(node|python|bash|sh)", file.read(100)):
                return command_line(
                    [script[1].decode(), str(program), *arguments], cwd, environment
                )
    return [str(program), *arguments]


def new_job() -> Any:
    """What is in it dies when its handle closes, as that does however we end."""
    job: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]
    kind = win32job.JobObjectExtendedLimitInformation
    limits = win32job.QueryInformationJobObject(job, kind)
    limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    win32job.SetInformationJobObject(job, kind, limits)
    return job


class ProcessGroup:
    """A process starts suspended, so that it is in the job before it can start another."""

    def __init__(self) -> None:
        self._job = new_job()
        flags = win32con.CREATE_SUSPENDED | win32con.CREATE_NO_WINDOW
        self.options: dict[str, Any] = {"creationflags": flags}

    def adopt(self, pid: int) -> None:
        import psutil

        process = psutil.Process(pid)
        try:
            with os_errors():
                rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
                handle = win32api.OpenProcess(rights, False, pid)
                win32job.AssignProcessToJobObject(self._job, handle)
            process.resume()
        except BaseException:
            process.kill()
            raise

    def kill_all(self) -> None:
        win32job.TerminateJobObject(self._job, 137)


class SharedProcessGroup:
    """The daemon's own job holds these."""

    def options(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        pass
