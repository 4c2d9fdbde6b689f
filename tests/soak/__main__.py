"""First load alone, in which no error is allowed and resources must level off. Then the faults."""

import argparse
import concurrent.futures
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.soak import faults
from tests.soak.world import World
from tests.support import as_ordinary_user, eventually, write

# How far each may grow between two pauses. Thread pools fill up to their bounds.
SLACK = {"memory": 25e6, "descriptors": 8, "threads": 64, "processes": 0, "disk": 10e6}
SLOW_LINTER = '[linters.slow]\nfiles = ["*.x"]\ncommand = ["sleep", "9999"]\ntimeout = "3h"\n'


def resources(world):
    with world.paused():
        world.audit()
        eventually(lambda: not list(world.home.glob("state/views/*/cache")))
        world.daemon.gc()
        process = world.process()
        return {
            "memory": process.memory_info().rss,
            "descriptors": process.num_fds(),
            "threads": process.num_threads(),
            "processes": len(process.children(recursive=True)),
            "disk": world.daemon.stats().disk_bytes,
        }


def load(world, rounds):
    samples = []
    for _ in range(3):
        world.go_on(rounds)
        samples.append(resources(world))
        print(f"after {world.counts()['rounds']} rounds: {samples[-1]}")
    for what, slack in SLACK.items():
        assert samples[2][what] <= samples[1][what] + slack, f"{what} does not level off"


def slow_calls(world):
    """Rounds go on during a lint that never ends, and calls during a first snapshot."""
    stuck = world.daemon.open(write(world.top / "stuck", {".shadowd.toml": SLOW_LINTER}))
    stuck.write("a.x", b"")
    large = write(world.top / "large", {f"{n // 100}/{n}": f"{n}" for n in range(10_000)})
    with concurrent.futures.ThreadPoolExecutor() as threads:
        lint, opening = threads.submit(stuck.lint), threads.submit(world.daemon.open, large)
        answered = 0
        while not opening.done():
            answered += bool(stuck.ls().files)
        world.go_on()
        assert answered > 3 and not lint.done()
        print(f"{answered} calls were answered during a first snapshot")
        opening.result().close(purge=True)
        (world.top / "faults").touch()
        world.daemon.stop()
    world.go_on()


def soak(top, short):
    world = World(top)
    order = random.Random(0 if short else None)
    try:
        load(world, 2 if short else 25)
        slow_calls(world)
        for _ in range(1 if short else 6):
            for fault in order.sample(faults.RECOVERABLE, len(faults.RECOVERABLE)):
                print(fault.__name__.replace("_", " "))
                fault(world)
                world.go_on()
        with world.paused():
            world.audit()
        print("damage the database")
        faults.damage_the_database(world)
        world.go_on()
        with world.paused():
            world.audit(shadows=False)
            print(dict(world.counts()))
    except BaseException:
        print((world.home / "state/shadowd.log").read_text()[-6000:])
        raise
    finally:
        world.close()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--short", action="store_true", help="each fault once, as in CI")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        return soak(arguments.inside, arguments.short)
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="sd-soak-", dir="/tmp") as top:
        os.mkdir(f"{top}/disk")
        prefix = as_ordinary_user(setup=f"mount -t tmpfs -o size=400m disk {top}/disk")
        command = [
            *prefix,
            sys.executable,
            "-u",
            "-m",
            "tests.soak",
            *sys.argv[1:],
            "--inside",
            top,
        ]
        env = os.environ | {"GRPC_ENABLE_FORK_SUPPORT": "0", "GRPC_VERBOSITY": "NONE"}
        status = subprocess.run(command, env=env, check=False).returncode
    print(f"{'FAILED' if status else 'passed'} in {time.monotonic() - started:.0f} s")
    return status


sys.exit(main())
