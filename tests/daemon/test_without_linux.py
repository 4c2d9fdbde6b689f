"""The daemon is told that it is on macOS, and denied what only Linux has. It is no real Mac."""

import subprocess
import sys

from tests.support import ROOT, contents, refused, repository, started

DISGUISE = """
import ctypes, fcntl, os, sys, sysconfig

for module, names in (
    (os, "getxattr setxattr listxattr removexattr O_PATH pidfd_open sched_getaffinity"),
    (fcntl, "F_SETSIG F_SETLEASE"),
):
    for name in names.split():
        delattr(module, name)
import grpc.aio, psutil, watchdog.observers  # they have code of their own for macOS

sysconfig.get_config_vars()
sys.platform = "darwin"
find = ctypes.CDLL.__getitem__

def portable(library, name):
    if name.startswith(("inotify", "renameat2", "syncfs")):
        raise AttributeError(name)
    return find(library, name)

def no_proc(event, arguments):
    if event in ("open", "os.listdir") and str(arguments[0]).startswith("/proc"):
        raise FileNotFoundError(arguments[0])

ctypes.CDLL.__getitem__ = portable
sys.addaudithook(no_proc)
from shadowd.server.main import main
main()
"""


def test_the_main_job_and_a_command(home, ws):
    files = {f"{n}.txt": f"{n}" for n in range(100)} | {
        "a.py": "x = 1\n",
        "b.py": "from a import x\n",
    }
    before = contents(repository(ws, files))
    command = [sys.executable, "-c", DISGUISE]
    with started(command, env=home.env, cwd=ROOT, stderr=subprocess.PIPE) as process:
        assert b"listens on" in process.stderr.readline()
        for _ in range(3):  # the second would post the watches
            shadow = home.daemon.open(ws)
        assert "Seatbelt does not work" in refused(shadow.run, "true").message
        assert shadow.run("echo 'y = 1' > a.py", sandbox="none").view == "copy"
        assert [finding.path for finding in shadow.lint().introduced] == ["b.py"]
        promotion = shadow.promote()
        assert contents(ws) == before | {"a.py": b"y = 1\n"}
        home.daemon.undo(promotion.id)
        assert contents(ws) == before
        assert home.daemon.stop() == process.pid
        assert b"Traceback" not in process.stderr.read()


def test_a_socket_path_that_only_linux_would_take(home):
    long = f"{home.path}/{'x' * (104 - len(f'{home.path}//run/shadowd.sock'))}"
    command = [sys.executable, "-c", DISGUISE]
    done = subprocess.run(command, env=home.env | {"SHADOWD_HOME": long}, capture_output=True)
    assert b"has 104 bytes; the limit is 103" in done.stderr
