"""How much a folder holds."""

import contextlib
import os
from pathlib import Path

from shadowd.system import is_folder


def disk_use(folder: Path) -> int:
    total, waiting = 0, [str(folder)]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as items:
            for item in items:
                with contextlib.suppress(OSError):
                    if is_folder(item):
                        waiting.append(item.path)
                    else:
                        total += item.stat(follow_symlinks=False).st_size
    return total
