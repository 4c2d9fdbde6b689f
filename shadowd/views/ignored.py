"""What an ignored folder is for, and what is in it."""

import contextlib
import itertools
import os
import stat
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from shadowd.paths import RelPath, basename, join
from shadowd.system import at, lstat

CACHES = frozenset({"__pycache__", ".cache", ".vite", ".vite-temp", ".tmp"})

_DEPENDENCIES = frozenset({"node_modules", "vendor", "bower_components", "Pods", "__pypackages__"})
_OUTPUTS = frozenset({"target", "build", "_build", "dist", "out", "obj", "coverage", "htmlcov"})
_OUTPUTS |= {".next", ".nuxt", ".turbo", ".gradle", ".tox", ".nox", *CACHES}
_INSTALL_RECORDS = ("", ".package-lock.json", ".modules.yaml", ".yarn-state.yml", "modules.txt")
_MAX_LOOKED_AT = 20_000


def is_link(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return stat.S_ISLNK(lstat(path).st_mode)
    return False


def is_python_environment(folder: Path) -> bool:
    return any(os.access(folder / marker, os.F_OK) for marker in ("pyvenv.cfg", "conda-meta"))


def holds_dependencies(folder: Path) -> bool:
    return folder.name in _DEPENDENCIES or is_python_environment(folder)


def install_stamp(folder: Path) -> list[int]:
    """Of a folder of dependencies. It changes with what is installed."""
    stamps = []
    for name in _INSTALL_RECORDS:
        with contextlib.suppress(OSError):
            stamps.append(lstat(os.path.realpath(folder / name)).st_ctime_ns)
    return stamps


def is_cache(path: Path) -> bool:
    """Whether its tool can tell by itself when it is out of date."""
    tagged = os.access(path / "CACHEDIR.TAG", os.F_OK) and not holds_dependencies(path)
    return tagged or path.name in CACHES or path.name in (".hypothesis", ".coverage")


def holds_outputs(folder: Path) -> bool:
    return folder.name in _OUTPUTS or os.access(folder / "CACHEDIR.TAG", os.F_OK)


def walk(
    root: Path, top: RelPath, skip: Container[str] = ()
) -> Iterator[tuple[RelPath, os.stat_result]]:
    """A path and all below it, each folder before what it holds. It follows no link."""
    waiting = [top]
    while waiting:
        path = waiting.pop()
        with contextlib.suppress(OSError):
            yield path, (status := lstat(at(root, path)))
            if stat.S_ISDIR(status.st_mode):
                names = os.listdir(at(root, path))
                waiting += (join(path, name) for name in names if name not in skip)


def changed_since(root: Path, paths: Iterable[RelPath], since: int) -> bool:
    """Whether the user may have built since then. If there is too much to look at, yes."""
    outputs = (p for p in paths if basename(p) not in CACHES and not holds_dependencies(root / p))
    found = (status for path in outputs for _, status in walk(root, path, CACHES))
    if any(status.st_ctime_ns >= since for status in itertools.islice(found, _MAX_LOOKED_AT)):
        return True
    return next(found, None) is not None


def written_since(root: Path, folder: RelPath, since: int) -> bool:
    """Whether a file, or one below a folder, was written since then. Caches do not count."""
    files = (s for _, s in walk(root, folder, CACHES) if not stat.S_ISDIR(s.st_mode))
    return any(status.st_ctime_ns >= since for status in files)
