"""Which files a command is writing. Only Linux tells."""

import contextlib
import os
import stat

import psutil

FileId = tuple[int, int]


def file_id(status: os.stat_result) -> FileId:
    return status.st_dev, status.st_ino


def open_for_writing(launcher: int) -> set[FileId]:
    found = set()
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(launcher).children(recursive=True):
            with contextlib.suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as links:
                for link in links:
                    with contextlib.suppress(OSError):
                        if link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:
                            found.add(file_id(link.stat()))
    return found
