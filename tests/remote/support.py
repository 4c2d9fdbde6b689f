"""A real scheduler and workers on loopback, started as `shadowctl cluster` says."""

import contextlib
import os
import shlex
import signal
import subprocess
from pathlib import Path

import psutil

from shadowd.system import remove_tree
from tests.run.support import free_port
from tests.support import BIN, Home, as_ordinary_user, eventually, require

ON = "farm"
_TOOLS = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def sh(shadow, script, **options):
    done = shadow.run(script, on=ON, **options)
    assert done.exit_code == 0, (done.stdout, done.stderr)
    return done.stdout.decode(errors="surrogateescape")


class Cluster:
    """With a daemon that knows it. Nothing in it has privileges."""

    def __init__(self, settings="", slots=1, prefix=None):
        require("bwrap")
        self.home, self.processes = Home(as_ordinary_user() if prefix is None else prefix), {}
        self.home.env |= _TOOLS
        self.port = free_port()
        self.told = self.home.json("cluster", ON, f"--port={self.port}", f"--slots={slots}")
        self.folder = Path(self.told["folder"])
        self.home.configure(self.told["settings"] + settings)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in reversed(list(self.processes)):
            self.kill(name)
        remove_tree(self.home.path / "dask")  # a killed worker leaves overlays' closed folders
        self.home.remove()

    def _start(self, name, line, env):
        env = os.environ | _TOOLS | env
        with (self.home.path / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [*self.home.prefix, "env", *shlex.split(line)],
                cwd=self.folder,
                env=env | {"DASK_TEMPORARY_DIRECTORY": str(self.folder_of(name))},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def folder_of(self, name):
        return self.home.path / "dask" / name

    def start_scheduler(self):
        self._start("scheduler", self.told["scheduler"], {})

    def start_worker(self, name, flags="", **env):
        self._start(name, f"{self.told['worker']} --name {name} {flags}", env)

    def start(self, workers=2):
        self.start_scheduler()
        names = [f"w{number + 1}" for number in range(workers)]
        for name in names:
            self.start_worker(name)
        self.home.start()
        self.wait_for(*names)
        return self

    def wait_for(self, *words):
        """Until `doctor` says them."""
        eventually(lambda: all(word in str(self.diagnosis()) for word in words), 90)

    def diagnosis(self):
        (found,) = (c for c in self.home.daemon.doctor() if c.name == f"remote {ON}")
        return found

    def kill(self, name):
        with self.processes.pop(name) as process:
            process.kill()

    def freeze(self, name):
        self.processes[name].send_signal(signal.SIGSTOP)

    def commands(self, word="sleep"):
        """The worker of each process of that name."""
        found = {}
        for name, process in self.processes.items():
            with contextlib.suppress(psutil.NoSuchProcess):
                children = psutil.Process(process.pid).children(recursive=True)
                found |= {child: name for child in children if child.name() == word}
        return found

    def stored(self, name):
        """All that a worker has on its disk."""
        files = (Path(top, f) for top, _, names in os.walk(self.folder_of(name)) for f in names)
        return b"".join(f.read_bytes() for f in files if f.is_file() and not f.is_symlink())
