"""What goes wrong while the clients work."""

import contextlib
import hashlib
import os
import random
import shutil
import time

import psutil

from shadowd_client import ShadowdError
from tests.soak.world import CLIENTS, PATIENCE
from tests.support import eventually


def _until_it_is_felt(world, *codes):
    before = world.counts()
    eventually(
        lambda: time.sleep(0.1) or sum((world.counts() - before)[c] for c in codes) > 3, PATIENCE
    )


def kill_the_daemon(world):
    world.process().kill()


def kill_the_language_servers(world):
    before = world.counts()

    def felt():
        for child in world.process().children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.name() in ("ty", "ruff"):
                    child.kill()
        time.sleep(0.2)
        return (world.counts() - before)["incomplete"]

    eventually(felt, PATIENCE)


def collect_garbage(world):
    for _ in range(3):
        world.daemon.gc()


def kill_clients(world):
    for name in random.sample(CLIENTS, 4):
        world.clients[name].kill()
        world.clients[name].wait()
        world.start_client(name)


def fill_the_disk(world):
    ballast, before = world.home.parent / "ballast", world.counts()

    def felt():
        with contextlib.suppress(OSError):
            while True:
                file.write(bytes(1 << 16))
        time.sleep(0.05)
        return (world.counts() - before)["disk_full"] > 8

    with open(ballast, "wb", buffering=0) as file:
        eventually(felt, PATIENCE)
    ballast.unlink()


def stop_the_daemon_and_fill_the_disk(world):
    world.daemon.stop()
    fill_the_disk(world)


@contextlib.contextmanager
def _away(world):
    root = random.choice(world.workspaces)
    with world.user:
        away = root.rename(world.top / "away")
        _until_it_is_felt(world, "workspace_gone", "bad_workspace")
        yield root, away


def move_a_workspace(world):
    with _away(world) as (root, away):
        away.rename(root)


def delete_a_workspace_and_restore_a_backup(world):
    with _away(world) as (root, away), world.paused():
        backup = shutil.copytree(away, world.top / "backup", symlinks=True)
        shutil.rmtree(away)
        backup.rename(root)


def damage_blobs(world):
    """Of files that are in the workspaces, so that a snapshot can mend them."""
    for name in random.sample(CLIENTS, 4):
        digest = hashlib.sha256((world.workspaces[0] / name / "use.py").read_bytes()).hexdigest()
        blob = world.home / "state/blobs" / digest[:2] / digest[2:]
        with contextlib.suppress(FileNotFoundError):
            blob.write_bytes(os.urandom(blob.stat().st_size))


def damage_the_database(world):
    """Its shadows are then lost, and every call must say so until the remedy is followed."""
    (world.top / "store-lost").touch()
    for file in (world.home / "state").glob("shadowd.db*"):
        if not file.name.endswith("-shm"):
            with open(file, "r+b") as opened:
                opened.write(os.urandom(file.stat().st_size))
    with world.paused():
        world.daemon.stop()
        try:
            world.daemon.status()
        except ShadowdError as error:
            assert "shadowd.db" in error.message and "move" in error.hint, error
        else:
            raise AssertionError("the damage went unnoticed")
        world.daemon.stop()
        for file in (world.home / "state").glob("shadowd.db*"):
            file.unlink()


RECOVERABLE = (
    kill_the_daemon,
    kill_the_language_servers,
    kill_clients,
    collect_garbage,
    fill_the_disk,
    stop_the_daemon_and_fill_the_disk,
    move_a_workspace,
    delete_a_workspace_and_restore_a_backup,
    damage_blobs,
)
