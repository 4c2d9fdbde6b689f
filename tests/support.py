"""Shared by the tests: building workspaces, comparing them, and running the real programs."""

import contextlib
import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from shadowd_client import Refused, connect

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
SHADOWCTL = [BIN / "shadowctl"] if os.name == "posix" else [sys.executable, "-P", "-m", "shadowctl"]


class Link(str):
    """A symlink's target."""


class Executable(bytes):
    """The bytes of a file with the run bit."""


def write(root, files):
    """Text is dedented. None removes a file."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, Link):
            path.symlink_to(content)
        else:
            path.write_bytes(as_bytes(content))
            if isinstance(content, Executable):
                path.chmod(0o755)
    return Path(root)


def as_bytes(content):
    return content if isinstance(content, bytes) else textwrap.dedent(content).encode()


def change(shadow, files):
    for name, content in files.items():
        if content is None:
            shadow.rm(name)
        else:
            shadow.write(
                name, as_bytes(content), executable=isinstance(content, Executable) or None
            )


def state(root, *, times=False):
    """Every name under a folder, with its mode and bytes, and with `times` its status too."""
    found = {}
    for folder, names, files in os.walk(root):
        for name in names + files:
            path = Path(folder, name)
            status = path.lstat()
            if stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)
            else:
                content = path.read_bytes() if stat.S_ISREG(status.st_mode) else None
            stamps = (status.st_mtime_ns, status.st_ctime_ns) if times else ()
            found[str(path.relative_to(root))] = (oct(status.st_mode), content, *stamps)
    return found


def contents(root):
    """The bytes of every file outside .git, and the target of every link."""
    found = state(root).items()
    return {p: s[1] for p, s in found if s[1] is not None and ".git" not in p.split("/")}


def refused(call, *arguments, **options):
    with pytest.raises(Refused) as refusal:
        call(*arguments, **options)
    return refusal.value


def git(folder, *arguments, data=None):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    command += ["-c", "protocol.file.allow=always", "-c", "gc.auto=0", *arguments]
    return subprocess.run(command, cwd=folder, input=data, check=True, capture_output=True).stdout


def repository(root, files):
    Path(root).mkdir(parents=True, exist_ok=True)
    write(root, files)
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "start", "--allow-empty")
    return Path(root)


def require(program):
    """Skips where a system program is missing, except in CI."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


NO_NAMESPACES = "echo 1 > /proc/sys/user/max_user_namespaces"
"""The one that is allowed is the daemon's own."""


def require_landlock(abi=4):
    import landlockpy

    if landlockpy.abi_version() < abi:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no Landlock {abi}")


def as_ordinary_user(*, setup=""):
    """A command prefix under which no privilege is left, also where the tests run as root.

    `setup` is shell code that runs first, with privileges over mounts and namespaces of its own.
    """
    ordinary = ["unshare", "--map-user=1000", "--map-group=1000"]
    if not setup and os.geteuid() != 0:
        return []
    require("unshare")
    if subprocess.run([*ordinary, "true"], capture_output=True, check=False).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("user namespaces are forbidden")
    privileged = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{setup}; exec "$@"', "sh"]
    return [*privileged, *ordinary] if setup else ordinary


@contextlib.contextmanager
def started(command, **options):
    """A process that is killed if the test fails, where Popen alone would wait for it forever."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def eventually(condition, timeout=30):
    """For what sends no event, such as the exit of a process that is not our child."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def gone(process):
    try:
        return not process.is_running() or (
            process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        )
    except psutil.NoSuchProcess:
        return True


class Home:
    """A SHADOWD_HOME of its own. Its path is short, as a socket's must be."""

    def __init__(self, prefix=None):
        """With a command `prefix`, the daemon is started under that, and only by `start`."""
        self.prefix = prefix
        self.path = Path(tempfile.mkdtemp(prefix="sd-", dir="/tmp" if os.name == "posix" else None))
        self.env = {**os.environ, "SHADOWD_HOME": str(self.path)}
        self.daemon = connect(self.path, start=prefix is None)

    def start(self):
        command = [*self.prefix, BIN / "shadowctl", "start"]
        subprocess.run(command, env=self.env, check=True, capture_output=True)
        return self

    def configure(self, text):
        (self.path / "config.toml").write_text(textwrap.dedent(text))

    def run(self, *arguments, stdin=b"", cwd=None, env=None):
        return subprocess.run(
            [*SHADOWCTL, *arguments],
            input=as_bytes(stdin),
            cwd=cwd,
            env=self.env | (env or {}),
            capture_output=True,
            check=False,
        )

    def json(self, *arguments, status=0, **options):
        done = self.run(*arguments, "--json", **options)
        assert (done.returncode, done.stderr) == (status, b""), done
        return json.loads(done.stdout)

    def process(self):
        return psutil.Process(self.daemon.info().pid)

    def linter(self, name):
        (found,) = (child for child in self.process().children() if child.name() == name)
        return found

    def kill(self):
        process = self.process()
        process.kill()
        eventually(lambda: gone(process))

    def remove(self):
        with contextlib.closing(self):
            self.daemon.stop()

    def close(self):
        self.daemon.disconnect()
        shutil.rmtree(self.path)


def ordinary_home(config="", **options):
    """The body of a fixture: a daemon without privileges."""
    require("bwrap")
    home = Home(as_ordinary_user(**options))
    if config:
        home.configure(config)
    yield home.start()
    home.remove()
