"""What a snapshot refuses or leaves out, decided before any file is read."""

import contextlib
import stat
from collections.abc import Collection
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.paths import MAX_DEPTH, MAX_PATH_BYTES, RelPath, is_too_long
from shadowd.settings import Limits
from shadowd.system import at, lstat
from shadowd.text import size_text
from shadowd.workspace.files import MAX_FILE_BYTES

_REMEDY = (
    "Ignore its data and build folders, open a folder inside it, or raise limits.{} in config.toml."
)


def require_few(root: Path, files: int, limits: Limits) -> None:
    if files > limits.files:
        message = f"{root} has over {limits.files:,} files that are not ignored."
        raise ShadowError(Code.TOO_LARGE, message, _REMEDY.format("files"))


def left_out(
    root: Path, paths: Collection[RelPath], held: int, limits: Limits
) -> dict[RelPath, str]:
    """Each with why. `held` is the bytes of the snapshot's other files."""
    reasons, largest = {}, min(limits.file_size, MAX_FILE_BYTES)
    for path in paths:
        if is_too_long(path):
            reasons[path] = f"paths end at {MAX_PATH_BYTES} bytes and {MAX_DEPTH} folders"
            continue
        with contextlib.suppress(OSError):
            status = lstat(at(root, path))
            if stat.S_ISREG(status.st_mode) and status.st_size > largest:
                reasons[path] = f"it has over {size_text(largest)} (limits.file_size)"
            else:
                held += status.st_size
        if held > limits.workspace_size:
            message = f"{root} has over {size_text(limits.workspace_size)} that is not ignored."
            raise ShadowError(Code.TOO_LARGE, message, _REMEDY.format("workspace_size"))
    return reasons
