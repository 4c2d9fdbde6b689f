"""The real daemon, with a fault just before one of the steps that write a workspace.

The file `fault` in its home names the fault, the step and the workspace, and is removed when the
fault strikes.
"""

import contextlib
import functools
import importlib
import itertools
import json
import os
import signal
import sys
import threading
from pathlib import Path

from shadowd.server.main import main
from shadowd.store.promotions import PromotionRecords
from shadowd.system.posix import atomic
from shadowd.usecases.promote import writing

DISK_STEPS = [(os, name) for name in ("rename", "mkdir", "rmdir", "unlink", "fsync")]
DISK_STEPS += [(atomic, "exchange"), (atomic, "rename_if_free")]
STEPS = DISK_STEPS + [(PromotionRecords, f"{verb}_journal") for verb in ("begin", "mark", "end")]


def kill(_):
    os.kill(os.getpid(), signal.SIGKILL)


def fill(workspace):
    with open(workspace.parent / "ballast", "wb", buffering=0) as file:
        for size in (1 << 20, 4096):
            with contextlib.suppress(OSError):
                while True:
                    file.write(bytes(size))


def lock(workspace):
    for folder in (workspace, workspace / "old"):
        with contextlib.suppress(FileNotFoundError):
            folder.chmod(0o555)


def write_with_fault(real, order, *arguments):
    if not order.exists():
        return real(*arguments)
    name, number, workspace = json.loads(order.read_text())
    counter, thread, unlink = itertools.count(), threading.current_thread(), os.unlink

    def stepping(step):
        def call(*arguments, **options):
            if threading.current_thread() is thread and next(counter) == number:
                unlink(order)
                {"kill": kill, "fill": fill, "lock": lock}[name](Path(workspace))
            return step(*arguments, **options)

        return call

    with contextlib.ExitStack() as stack:
        for owner, step in STEPS:
            stack.callback(setattr, owner, step, getattr(owner, step))
            setattr(owner, step, stepping(getattr(owner, step)))
        return real(*arguments)


if __name__ == "__main__":
    order = Path(os.environ["SHADOWD_HOME"], "fault")
    writing.write_plan = functools.partial(write_with_fault, writing.write_plan, order)
    importlib.import_module("shadowd.server.serve")
    for _ in sys.stdin:  # a daemon for each line, forked, so that a restart skips the imports
        if not (pid := os.fork()):
            main()
            os._exit(0)
        os.waitpid(pid, 0)
