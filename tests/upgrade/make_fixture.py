"""Has the real program make a store, which every later version must open. See `make baseline`."""

import json
import shutil
import tarfile
from pathlib import Path

from shadowd.store.database import MIGRATIONS
from tests.support import Executable, Home, Link, change, repository, write
from tests.upgrade.facts import KEEP, facts

FIXTURE = Path(__file__).parent / f"store-{len(MIGRATIONS)}.tar.xz"
LINES = "".join(f"{n}\n" for n in range(20))


def fill(daemon, ws):
    files = {
        "a.txt": LINES,
        "old/b.txt": "b\n",
        "run": Executable(b"#!/bin/sh\n"),
        "link": Link("run"),
    }
    repository(ws, files | {".gitignore": ".env\n", ".env": "key\n", "odd\udcff": b"\0\1"})
    daemon.trust(ws)

    reviewed = daemon.open(ws, name="reviewed", group="task")
    rival = reviewed.fork(name="rival", group="task")
    reviewed.write("a.txt", LINES.replace("1\n2", "one\n2").replace("9\n10", "nine\n10") + "end\n")
    first, second, _ = reviewed.review().hunks
    reviewed.review(accept=[first.id], reject=[second.id])
    change(rival, {".env": "other\n", "odd\udcff": b"\2", "run": None})
    rival.rewind(2)
    rival.close()

    promoted = daemon.open(ws, name="promoted")
    promoted.mv("old", "new")
    daemon.undo(promoted.promote().id)
    promoted.write("c.txt", "c\n")
    promoted.promote()
    write(ws, {"d.txt": "d\n"})
    promoted.sync()

    purged = daemon.open(ws, name="purged")
    purged.write("d.txt", "changed\n")
    purged.promote()
    purged.close(purge=True)

    committed = daemon.open(ws, name="committed")
    commit = "git -c user.name=Agent -c user.email=agent@example.invalid commit -qm Kept e.txt"
    committed.run(f"echo e >e.txt; git add e.txt; {commit}", git_writes=True)

    daemon.hook(ws, "claude", "session", "prompt", prompt="Add a file")
    write(ws, {"by the agent.txt": "1\n"})
    daemon.hook(ws, "claude", "session", "tool")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__" and not FIXTURE.exists():
    home = Home()
    home.configure(KEEP)
    fill(home.daemon, home.path / "ws")
    (home.path / "facts.json").write_text(json.dumps(facts(home.daemon)))
    home.daemon.stop()
    shutil.rmtree(home.path / "ws/.git")
    (home.path / "state/shadowd.log").unlink()
    with tarfile.open(FIXTURE, "w:xz") as archive:
        for name in ("state", "ws", "facts.json"):
            archive.add(home.path / name, name, filter=anonymous)
    home.close()
