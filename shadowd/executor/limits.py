"""Holds a command and all that it starts to its limits.

An ordinary user has no cgroup, so it is measured from outside. A limit on address space would stop
Java and WebAssembly from starting.
"""

import asyncio
import contextlib
import os
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from shadowd.paths import ROOT
from shadowd.process.launch import Launch
from shadowd.process.supervised import Process
from shadowd.sandbox.policy import Policy
from shadowd.text import size_text
from shadowd.views.ignored import walk

_PAUSES = 0.05, 0.5
# The pause is a twentieth of the time in which a runaway could reach a limit, at these rates.
_EACH_SECOND = {"memory": 2 * 10**9, "processes": 200, "disk": 2 * 10**9}
_IDLE_FOR_EACH_BUSY = 10
# Below this, what can be taken between two looks is out of all proportion.
_SMALL_DISK = 10**9
_THREADS_FOR_EACH = 32
_FILE_TOO_LARGE = 153  # SIGXFSZ


def backstops(policy: Policy) -> dict[str, int]:
    """The kernel's own limits, by their names in `resource`."""
    limits = {"RLIMIT_FSIZE": policy.disk + 4096} if 0 < policy.disk < _SMALL_DISK else {}
    if policy.processes and sys.platform == "linux":  # it counts all the user's threads
        threads = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        limits["RLIMIT_NPROC"] = threads + 500 + policy.processes * _THREADS_FOR_EACH
    return limits


def limit_text(policy: Policy, name: str) -> str:
    amount = getattr(policy, name)
    what = (
        f"{amount:,} process{'es' if amount > 1 else ''}"
        if name == "processes"
        else f"{size_text(amount)} of {name}"
    )
    return f"The command was ended at its limit of {what}. --{name} raises it."


@dataclass(slots=True)
class Meter:
    policy: Policy
    folders: Sequence[Path]
    """Where it can write."""
    launch: Launch
    since: int
    _walked: tuple[float, int] = (0.0, 0)
    _free: int = 0

    async def watch(self, process: Process) -> str:
        """Returns the name of the first limit that the process or its descendants pass."""
        times = [getattr(self.policy, name) / rate for name, rate in _EACH_SECOND.items()]
        if not any(times):
            await asyncio.Event().wait()
        pause = least = min(max(min(filter(None, times)) / 20, _PAUSES[0]), _PAUSES[1])
        pid, self._free = await process.pid(), self._free_now()
        self._walked = time.monotonic(), 0
        while True:
            await asyncio.sleep(pause)
            name, busy = await asyncio.to_thread(self._look, pid)
            if name:
                return name
            pause = max(least, busy * _IDLE_FOR_EACH_BUSY)

    async def at_the_end(self, status: int) -> str:
        """The kernel may have stopped it at a file that is too large."""
        if not 0 < self.policy.disk < _SMALL_DISK:
            return ""
        is_over = await asyncio.to_thread(self._written) > self.policy.disk
        return "disk" if is_over or status == _FILE_TOO_LARGE else ""

    def _look(self, pid: int) -> tuple[str, float]:
        started, policy, name = time.thread_time(), self.policy, ""
        # The sandbox has two of its own, and one more for what it publishes.
        ours = (3 if policy.publish else 2) if self.launch.wrapper else 0
        with contextlib.suppress(psutil.Error):
            top, own = psutil.Process(pid), self.launch.in_memory
            found = [*([top] if Process.IS_COMMAND else []), *top.children(recursive=True)]
            in_memory = sum(_used(each.pid, path) for each in found[-1:] for path in own)
            if policy.processes and len(found) > policy.processes + ours:
                name = "processes"
            elif policy.disk and self._disk(found, in_memory) > policy.disk:
                name = "disk"
            elif (
                policy.memory
                and in_memory + _memory(found, policy.memory - in_memory) > policy.memory
            ):
                name = "memory"
        return name, time.thread_time() - started

    def _free_now(self) -> int:
        return int(psutil.disk_usage(str(self.folders[0])).free)

    def _disk(self, processes: Sequence[psutil.Process], in_memory: int) -> int:
        """Listing files is slow, so it waits until the disk has filled by enough to matter."""
        (then, written), free = self._walked, self._free_now()
        is_near = in_memory + written + self._free - free > self.policy.disk
        if is_near or time.monotonic() - then > (1 if self.policy.disk < _SMALL_DISK else 30):
            self._walked, self._free = (time.monotonic(), self._written(processes)), free
        return in_memory + self._walked[1]

    def _written(self, processes: Sequence[psutil.Process] = ()) -> int:
        """The size of the files that it has made or changed. Outside, moving one is neither."""

        def below(folders: Sequence[Path]) -> Iterator[os.stat_result]:
            return (status for folder in folders for _, status in walk(folder, ROOT))

        files = [s for s in below(self.folders) if s.st_ctime_ns >= self.since]
        files += (s for s in below(self.policy.writable) if s.st_mtime_ns >= self.since)
        held = {(s.st_dev, s.st_ino): s for each in processes for s in _nameless(each.pid)}
        counted = {
            _device(each.pid, path) for each in processes[-1:] for path in self.launch.in_memory
        }
        files += (s for s in held.values() if s.st_dev not in counted)
        plain = (s for s in files if stat.S_ISREG(s.st_mode))
        return sum(min(s.st_size, getattr(s, "st_blocks", s.st_size) * 512) for s in plain)


def _nameless(pid: int) -> Iterator[os.stat_result]:
    """The files that a process holds open, though they are removed."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder := f"/proc/{pid}/fd"):
            if not (status := os.stat(f"{folder}/{name}")).st_nlink:
                yield status


def _memory(processes: Sequence[psutil.Process], limit: int) -> int:
    """Shared pages count once. That is slow to find out, and matters only above the limit."""
    total = 0
    for measure in (lambda p: p.memory_info().rss, _own_memory):
        total = 0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                total += measure(process)
        if total <= limit:
            break
    return total


def _own_memory(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.AccessDenied):
        found = process.memory_full_info()
        return int(getattr(found, "pss", found.uss))
    return int(process.memory_info().rss)


def _device(pid: int, path: Path) -> int | None:
    with contextlib.suppress(OSError):
        return os.stat(f"/proc/{pid}/root{path}").st_dev
    return None


def _used(pid: int, path: Path) -> int:
    with contextlib.suppress(OSError):
        if _device(pid, path) != os.stat(path).st_dev:
            return int(psutil.disk_usage(f"/proc/{pid}/root{path}").used)
    return 0
