"""How paths are spelt."""

import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes


def at(root: Path, path: str) -> str:
    """A path below a folder, in the form that the system takes however long it is."""
    return f"{root}/{path}"


def path_pattern(path: Path) -> str:
    """A regular expression for each way in which a text may spell it."""
    return re.escape(str(path))


def with_slashes(text: str) -> str:
    return text


def name_fault(name: str) -> str:
    """Why no file can have this name here; empty if one can."""
    return ""


def path_of_uri(uri: str) -> str:
    return os.fsdecode(unquote_to_bytes(uri.removeprefix("file://")))
