"""Where the editable installs in a site-packages folder point."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_FINDER = re.compile(r"(__editable__|_editable_impl_|_).*\.py")
# setuptools writes MAPPING = {'name': '/path'}; `editables` writes map_module('name', '/path').
_MAPPING = re.compile(r"""['"]([\w.]+)['"]\s*[:,]\s*['"](/[^'"]+)['"]""")
_MAX_FINDER_BYTES = 1 << 16


@dataclass(frozen=True, slots=True)
class Editables:
    search_path: tuple[Path, ...]
    """From `.pth` files."""
    modules: tuple[tuple[str, Path], ...]
    """From import hooks, which ty cannot follow."""


@functools.lru_cache(32)
def read_editables(site: Path, stamp: int) -> Editables:
    """`stamp` is the folder's modification time."""
    files = [site / name for name in sorted(os.listdir(site))]
    return Editables(
        tuple(path for file in files if file.suffix == ".pth" for path in _pth_paths(file)),
        tuple(
            item for f in files if _FINDER.fullmatch(f.name) for item in _finder_mapping(f).items()
        ),
    )


def _text(file: Path) -> str:
    try:
        small = file.is_file() and file.stat().st_size <= _MAX_FINDER_BYTES
        return os.fsdecode(file.read_bytes()) if small else ""
    except OSError:
        return ""


def _pth_paths(file: Path) -> Iterator[Path]:
    for line in _text(file).splitlines():
        if line.strip() and not line.startswith(("#", "import ", "import\t")):
            yield file.parent / line.rstrip()


def _finder_mapping(file: Path) -> dict[str, Path]:
    lines = _text(file).splitlines()
    wanted = (line for line in lines if line.startswith("MAPPING") or ".map_module(" in line)
    return {module: Path(path) for line in wanted for module, path in _MAPPING.findall(line)}
