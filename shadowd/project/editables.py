"""Where the editable and local installs in a site-packages folder point."""

import functools
import locale
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shadowd.system import path_of_uri

_FINDER = re.compile(r"(__editable__|_editable_impl_|_).*\.py")
# setuptools writes MAPPING = {'name': '/path'}; `editables` writes map_module('name', '/path').
_MAPPING = re.compile(r"""['"]([\w.]+)['"]\s*[:,]\s*['"]((?:/|[A-Za-z]:)[^'"]+)['"]""")
_REQUIRED = re.compile(r"\nRequires-Dist: *([\w.-]+)")
_MAX_FINDER_BYTES = 1 << 16


@dataclass(frozen=True, slots=True)
class Editables:
    search_path: tuple[Path, ...]
    """From `.pth` files."""
    modules: tuple[tuple[str, Path], ...]
    """From import hooks, which ty cannot follow."""
    copies: tuple[tuple[str, Path], ...]
    """What a plain `pip install FOLDER` put here, each name with that folder."""
    local: frozenset[str]
    """The packages that were installed from a folder."""
    required: frozenset[str]
    """What the others depend on, if only for an extra. Both are spelled like modules."""


@functools.lru_cache(32)
def read_editables(site: Path, stamp: int) -> Editables:
    """`stamp` is the folder's modification time."""
    files = [site / name for name in sorted(os.listdir(site))]
    infos = [file for file in files if file.suffix == ".dist-info"]
    local = [info for info in infos if '"dir_info"' in _text(info / "direct_url.json")]
    others = (_text(info / "METADATA", 1 << 20) for info in infos if info not in local)
    return Editables(
        tuple(path for file in files if file.suffix == ".pth" for path in _pth_paths(file)),
        tuple(
            item for f in files if _FINDER.fullmatch(f.name) for item in _finder_mapping(f).items()
        ),
        tuple(item for info in infos for item in _copies(info)),
        frozenset(_as_module(info.name.partition("-")[0]) for info in local),
        frozenset(_as_module(name) for text in others for name in _REQUIRED.findall(text)),
    )


def _as_module(package: str) -> str:
    return re.sub(r"[-_.]+", "_", package).lower()


def _copies(info: Path) -> list[tuple[str, Path]]:
    origin = re.search(r'"url":\s*"(file://[^"]+)"', text := _text(info / "direct_url.json"))
    if not origin or re.search(r'"editable":\s*true', text):
        return []
    record = _text(info / "RECORD", limit=16 << 20).splitlines()
    names = {re.split("[/,]", line.strip('"'))[0] for line in record}
    return [(name, Path(path_of_uri(origin[1]))) for name in sorted(names)]


def _text(file: Path, limit: int = _MAX_FINDER_BYTES) -> str:
    try:
        small = file.is_file() and file.stat().st_size <= limit
        data = file.read_bytes() if small else b""
    except OSError:
        return ""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:  # up to Python 3.12, a .pth file is in the locale's encoding
        return data.decode(locale.getencoding(), "surrogateescape")


def _pth_paths(file: Path) -> Iterator[Path]:
    for line in _text(file).splitlines():
        if line.strip() and not line.startswith(("#", "import ", "import\t")):
            yield file.parent / line.rstrip()


def _finder_mapping(file: Path) -> dict[str, Path]:
    lines = _text(file).splitlines()
    wanted = (line for line in lines if line.startswith("MAPPING") or ".map_module(" in line)
    return {module: Path(path) for line in wanted for module, path in _MAPPING.findall(line)}
