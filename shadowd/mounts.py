"""What is mounted where. Only Linux tells."""

import contextlib
import os
import re
from pathlib import Path


def mounts() -> dict[str, str]:
    """The type of file system at each mount point."""
    found = {}
    with contextlib.suppress(OSError), open("/proc/self/mounts", "rb") as lines:
        for line in lines:
            _, point, kind, *_ = line.split()
            point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point)
            found[os.fsdecode(point)] = os.fsdecode(kind)
    return found


def file_systems(folder: Path) -> list[str]:
    """The type of the one that holds a folder, then those of the ones mounted below it."""
    table = mounts()
    own = next((table[str(up)] for up in (folder, *folder.parents) if str(up) in table), "")
    return [own, *(kind for point, kind in table.items() if point.startswith(f"{folder}/"))]
