"""One agent, in a process of its own. It checks each answer against what it wrote.

It owns one folder in each workspace, and keeps a ledger of what it was told, which outlives it.
"""

import json
import random
import secrets
import sys
import time
from pathlib import Path

from shadowd_client import ShadowdError, connect

FAULT_CODES = {"no_answer", "no_daemon", "disk_full", "io_error", "damaged", "partial_rollback"}
FAULT_CODES |= {"workspace_gone", "bad_workspace", "cannot_run"}


def files(name, token):
    return {
        f"{name}/lib.py": f'token = "{token}"\n',
        f"{name}/use.py": f"from {name}.lib import token\n\nprint(token)\n",
        f"{name}/note.txt": f"{token}\n",
    }


def token_in(name, read):
    """All three files must be of one promotion."""
    token = read(f"{name}/note.txt").decode().strip()
    assert {path: read(path).decode() for path in files(name, token)} == files(name, token)
    return token


class Client:
    def __init__(self, top, home, name):
        self.top, self.name = Path(top), name
        self.daemon = connect(home)
        self.file = self.top / f"{name}.json"
        self.ledger = json.loads(self.file.read_text())

    def save(self):
        (new := self.file.with_suffix(".new")).write_text(json.dumps(self.ledger))
        new.replace(self.file)

    def count(self, what):
        self.ledger["counts"][what] = self.ledger["counts"].get(what, 0) + 1

    def work(self):
        while True:
            if (self.top / "pause").exists():
                (self.top / f"{self.name}.paused").touch()
                time.sleep(0.05)
                continue
            workspace = random.choice(list(self.ledger["disk"]))
            try:
                self.round(workspace)
                self.count("rounds")
                self.count(f"in {Path(workspace).name}")
            except ShadowdError as error:
                self.judge(error, workspace)
                self.count(error.code)
                time.sleep(0.2)
            self.save()

    def judge(self, error, workspace):
        allowed = FAULT_CODES if (self.top / "faults").exists() else set()
        if len(self.ledger["disk"][workspace]) > 1:  # a promotion may have landed late
            allowed = allowed | {"conflict"}
        if (self.top / "store-lost").exists():
            allowed = allowed | {"unknown_id"}
        if error.code not in allowed or not error.hint:
            raise AssertionError(f"an unclear or uncalled-for error: {error.code}") from error

    def round(self, workspace):
        name, new, broken = self.name, secrets.token_hex(4), random.random() < 0.3
        shadow = self.daemon.open(workspace)
        old = token_in(name, shadow.read)
        assert old in self.ledger["disk"][workspace], f"{old} was never promoted, or was replaced"
        first, second = shadow.read("user.txt").split()
        assert first == second, "half a save"

        line = f'{"renamed" if broken else "token"} = "{new}"'
        shadow.apply(
            f'{name}/lib.py\n<<<<<<< SEARCH\ntoken = "{old}"\n=======\n{line}\n>>>>>>> REPLACE\n'
        )
        report = shadow.lint()
        found = {finding.path for finding in report.introduced}
        assert found <= {f"{name}/use.py"} and (broken or not found), report
        if report.complete:
            assert (bool(found), report.clean) == (broken, not broken), report
        else:
            assert (self.top / "faults").exists() and not report.clean, report
            self.count("incomplete")

        script = f"cat {name}/lib.py && echo {new} > {name}/note.txt"
        done = shadow.run(script, view=random.choice([None, None, "copy"]))
        if not done.passed:  # the command said why
            assert (self.top / "faults").exists() and (done.stderr or done.cancelled), done
            self.count("failed commands")
        else:
            assert done.stdout.decode() == f"{line}\n", done
            changed = [file.path for file in shadow.diff(stat=True).files]
            assert changed == [f"{name}/lib.py", f"{name}/note.txt"], changed
            if not broken:
                self.promote(shadow, workspace, old, new)
        if done.passed and not broken and len(self.ledger["kept"]) < 3:
            self.ledger["kept"][shadow.id] = new
            self.save()
            shadow.close()
        else:
            shadow.close(purge=True)

    def promote(self, shadow, workspace, old, new):
        promotion = self.write(workspace, new, lambda: shadow.promote(ignore_branch=True))
        assert len(promotion.files) == 2, promotion
        if random.random() < 0.3:
            self.write(workspace, old, lambda: self.daemon.undo(promotion.id))

    def write(self, workspace, token, call):
        """Without an answer it may have landed or not. After a refusal it has not."""
        before = self.ledger["disk"][workspace]
        self.ledger["disk"][workspace] = [*before, token]
        self.save()
        try:
            result = call()
        except ShadowdError as error:
            if error.code not in ("no_answer", "partial_rollback"):
                self.ledger["disk"][workspace] = before
            raise
        self.ledger["disk"][workspace] = [token]
        self.save()
        return result


if __name__ == "__main__":
    Client(*sys.argv[1:]).work()
