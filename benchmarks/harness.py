"""What the benchmarks share: a daemon of their own, Django's source, timing, and the table."""

import contextlib
import hashlib
import html
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.parse
import urllib.request
import venv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shadowd_client import Daemon, connect

DJANGO = "django-5.2.20"
_DJANGO_SHA256 = "37a2895b4039ad388ffc8fb62603aba497b0c2fe884eb40ead3e8ad7a3ccad57"
_INDEX = "https://pypi.org/simple/django/"
BIN = Path(sys.executable).parent
CACHE = Path(__file__).resolve().parent.parent / ".cache"
HEADER = "| What | shadowd | Beside | Result | Target |\n| --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        target = self.target + {True: ": met", False: ": MISSED", None: ""}[self.met]
        return f"| {self.what} | {self.ours} | {self.peer} | {self.result} | {target} |"


@dataclass(frozen=True)
class Bench:
    daemon: Daemon
    scratch: Path


@contextlib.contextmanager
def bench() -> Iterator[Bench]:
    with (
        tempfile.TemporaryDirectory(prefix="shadowd-bench-") as scratch,
        connect(Path(scratch, "home")) as daemon,
    ):
        try:
            yield Bench(daemon, Path(scratch))
        finally:
            daemon.stop()


def git(folder: Path, *arguments: str | Path) -> None:
    options = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")
    subprocess.run(["git", *options, *arguments], cwd=folder, check=True, capture_output=True)


def django(scratch: Path) -> Path:
    """Django's source distribution as a git repository, with an empty `.venv`."""
    with tarfile.open(_download()) as archive:
        archive.extractall(scratch, filter="data")
    root = scratch / DJANGO
    (root / ".gitignore").write_text(".venv/\n")
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "--message", DJANGO)
    venv.create(root / ".venv", symlinks=True)
    return root


def _download() -> Path:
    file = CACHE / f"{DJANGO}.tar.gz"
    if not file.exists() or hashlib.sha256(file.read_bytes()).hexdigest() != _DJANGO_SHA256:
        with urllib.request.urlopen(_INDEX) as page:
            links = re.findall(r'href="([^"]+)"', page.read().decode())
        link = next(link for link in links if file.name in link.lower())
        CACHE.mkdir(exist_ok=True)
        with (
            urllib.request.urlopen(urllib.parse.urljoin(_INDEX, html.unescape(link))) as source,
            file.open("wb") as target,
        ):
            shutil.copyfileobj(source, target)
        if hashlib.sha256(file.read_bytes()).hexdigest() != _DJANGO_SHA256:
            raise RuntimeError(f"{file} does not have the expected hash")
    return file


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def slower(what: str, ours: list[float], peer_name: str, peer: list[float], limit: float) -> Row:
    mine, theirs = statistics.median(ours), statistics.median(peer)
    goal, met = (f"{limit:g}x", mine <= limit * theirs) if limit else ("", None)
    return Row(
        what, ms(mine), f"{peer_name}: {ms(theirs)}", f"{mine / theirs:.2f}x as long", goal, met
    )


def faster(what: str, ours: list[float], peer_name: str, peer: list[float], target: float) -> Row:
    """Compares medians. A target of 0 is none."""
    mine, theirs = statistics.median(ours), statistics.median(peer)
    ratio = theirs / mine
    goal, met = (f"{target:g}x", ratio >= target) if target else ("", None)
    return Row(what, ms(mine), f"{peer_name}: {ms(theirs)}", f"{ratio:.1f}x faster", goal, met)
