"""Four workspaces, a user who saves and switches branches, and sixteen clients."""

import contextlib
import itertools
import json
import subprocess
import sys
import threading
import time
from collections import Counter

import psutil

from shadowd_client import connect
from tests.soak.client import files, token_in
from tests.support import eventually, git, repository, write

CLIENTS = [f"client{n}" for n in range(16)]
PATIENCE = 180


class World:
    def __init__(self, top):
        self.top, self.home = top, top / "disk/home"
        write(self.home, {"config.toml": 'keep_promotions = "60s"\nmax_warm_workspaces = 8\n'})
        self.daemon = connect(self.home)
        self.workspaces = [self._workspace(top / f"ws{n}") for n in range(4)]
        self.user = threading.Lock()
        """Held while the user is at work in a workspace."""
        self.clients = {}
        for name in CLIENTS:
            disk = {str(workspace): ["start"] for workspace in self.workspaces}
            write(top, {f"{name}.json": json.dumps({"disk": disk, "kept": {}, "counts": {}})})
            self.start_client(name)
        self._over = threading.Event()
        self._saver = threading.Thread(target=self._save_and_switch)
        self._saver.start()

    def _workspace(self, root):
        repository(root, {f"pkg/m{n}.py": f"value = {n}\n" for n in range(100)})
        git(root, "checkout", "-qb", "other")
        repository(root, {"pkg/m0.py": "value = 'other'\n", "more/new.py": ""})
        for name in CLIENTS:
            write(root, files(name, "start"))
        return write(root, {"user.txt": "0 0"})

    def _save_and_switch(self):
        for number in itertools.count():
            if self._over.wait(0.05):
                return
            root = self.workspaces[number % 4]
            with self.user:
                (self.top / "saving").write_text(f"{number} {number}")
                (self.top / "saving").replace(root / "user.txt")
                if number % 21 == 0:
                    git(root, "checkout", "-q", "-")

    def start_client(self, name):
        command = [sys.executable, "-m", "tests.soak.client", self.top, self.home, name]
        self.clients[name] = subprocess.Popen(command)

    def ledgers(self):
        for name, process in self.clients.items():
            assert process.poll() is None, f"{name} got a wrong answer"
        return {name: json.loads((self.top / f"{name}.json").read_text()) for name in CLIENTS}

    def counts(self):
        return sum((Counter(ledger["counts"]) for ledger in self.ledgers().values()), Counter())

    def go_on(self, rounds=1):
        """Returns when each client has finished so many more rounds, and each workspace one."""
        before, totals = self.ledgers(), self.counts()

        def done():
            time.sleep(0.1)
            now, news = self.ledgers(), self.counts() - totals
            made = (Counter(now[n]["counts"]) - Counter(before[n]["counts"]) for n in CLIENTS)
            everywhere = all(news[f"in {root.name}"] for root in self.workspaces)
            return everywhere and all(each["rounds"] >= rounds for each in made)

        eventually(done, PATIENCE + 10 * rounds)

    @contextlib.contextmanager
    def paused(self):
        (self.top / "pause").touch()
        for flag in self.top.glob("*.paused"):
            flag.unlink()
        eventually(lambda: self.ledgers() and len([*self.top.glob("*.paused")]) == 16, PATIENCE)
        yield
        (self.top / "pause").unlink()

    def process(self):
        return psutil.Process(self.daemon.info().pid)

    def audit(self, *, shadows=True):
        """While paused: every promotion is on disk, whole, and every kept shadow is as it was."""
        for root in self.workspaces:
            self.daemon.open(root).close(purge=True)  # rolls back what a fault has left
            with self.user:  # who would switch branches meanwhile
                assert not list(root.rglob(".shadowd-*"))
        for name, ledger in self.ledgers().items():
            for root in self.workspaces:
                found = token_in(name, lambda path, root=root: (root / path).read_bytes())
                assert found in ledger["disk"][str(root)], (name, root)
            for shadow_id, token in ledger["kept"].items() if shadows else ():
                assert token_in(name, self.daemon.restore(shadow_id).read) == token
                self.daemon.close_shadows(shadow_id)

    def close(self):
        self._over.set()
        self._saver.join()
        for process in self.clients.values():
            process.kill()
            process.wait()
        self.daemon.stop()
