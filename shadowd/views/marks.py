"""What overlayfs reads in a layer besides its files. There are overlays on Linux only."""

import contextlib
import os
import stat
import sys

_OPAQUE = "user.overlay.opaque"


def is_opaque(folder: str) -> bool:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return os.getxattr(folder, _OPAQUE) == b"y"
    return False


def set_opaque(folder: str, opaque: bool) -> None:
    if sys.platform == "linux" and is_opaque(folder) != opaque:
        if opaque:
            os.setxattr(folder, _OPAQUE, b"y")
        else:
            os.removexattr(folder, _OPAQUE)


def white_out(path: str) -> None:
    if sys.platform == "linux":
        os.mknod(path, stat.S_IFCHR, 0)
