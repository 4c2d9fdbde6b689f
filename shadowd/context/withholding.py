"""Takes out of a test's output what it has read in files that may not leave, or in variables.

It finds the text as it stands there, so a test that encodes it first gets it past.
"""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from shadowd.context.files import Files, is_secret
from shadowd.text import readable
from shadowd.views.ignored import holds_dependencies, is_cache

_MOST_FILES, _LARGEST, _SHORTEST = 500, 64_000, 8
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_VALUES = [re.compile(each) for each in (r".+", r"[=:]\s*([^\s,;]+)", r'"([^"\n]*)"', r"'(.*?)'")]


def withheld(text: str, files: Files, variables: Mapping[str, str]) -> str:
    """It blocks. What the project's other files hold as well is no secret."""
    found = {value for name, value in variables.items() if _SECRET_VARIABLE.search(name)}
    for file in itertools.islice(_private_files(files), _MOST_FILES):
        with contextlib.suppress(OSError):
            if file.is_file() and file.stat().st_size <= _LARGEST:
                private = readable(file.read_bytes())
                found.update(value.strip() for form in _VALUES for value in form.findall(private))
    present = {value for value in found if len(value) >= _SHORTEST and value in text}
    for public in files.values() if present else ():
        if not (present := {value for value in present if value not in public}):
            break
    for value in sorted(present, key=len, reverse=True):
        text = text.replace(value, "[withheld]")
    return text


def _private_files(files: Files) -> Iterator[Path]:
    """Single files first, and then a few of each folder."""
    paths = sorted((*files.left_out, *files.workspace.ignored()), key=is_secret, reverse=True)
    places = [files.workspace.root / path for path in paths]
    places = [place for place in places if not _is_installed(place)]
    yield from (place for place in places if not place.is_dir())
    for place in filter(Path.is_dir, places):
        yield from itertools.islice(_inside(place), _MOST_FILES // 10)


def _inside(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = (name for name in inner if not _is_installed(Path(folder, name)))
        yield from (Path(folder, name) for name in names)


def _is_installed(path: Path) -> bool:
    return holds_dependencies(path) or is_cache(path)
