"""Paths inside a workspace. Text from a client becomes a `RelPath` once, in `parse_path`."""

import os
import posixpath
import re
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import NewType

from shadowd.errors import Code, ShadowError
from shadowd.system import name_fault, with_slashes

RelPath = NewType("RelPath", str)
"""Slash-separated and normalised. It cannot leave the workspace or name `.git`.

Bytes that are not UTF-8 are held as surrogates, as `os.fsdecode` gives them.
"""

ROOT = RelPath("")

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 2048
MAX_DEPTH = 128

# HFS+ skips these code points, and NTFS drops trailing dots and spaces and knows short names.
_INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_GIT = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE | re.DOTALL)


def is_git_name(name: str) -> bool:
    """Whether some file system would take this name for `.git`."""
    return _GIT.fullmatch(name if name.isascii() else _INVISIBLE.sub("", name)) is not None


def parse_path(text: str, workspace: Path | None = None, *, root_ok: bool = False) -> RelPath:
    """Takes a path relative to the workspace's root, or an absolute one inside it."""
    if "\0" in text:
        raise _bad(text, "holds a NUL character")
    parts: list[str] = []
    inner = with_slashes(text)
    rooted = inner.startswith("/") or os.path.isabs(inner)
    for part in (_strip_workspace(inner, workspace) if rooted else inner).split("/"):
        if part == "..":
            if not parts:
                raise _bad(text, "leaves the workspace")
            parts.pop()
        elif is_git_name(part):
            raise _bad(text, "names .git", "Shadows never read or write a repository's own files.")
        elif len(os.fsencode(part)) > MAX_NAME_BYTES:
            raise _bad(text, f"has a name longer than {MAX_NAME_BYTES} bytes", "Shorten it.")
        elif part not in ("", "."):
            if fault := name_fault(part):
                raise _bad(text, fault, "Choose another name.")
            parts.append(part)
    path = RelPath("/".join(parts))
    if is_too_long(path):
        limit = f"Paths end at {MAX_PATH_BYTES} bytes and {MAX_DEPTH} folders."
        raise _bad(text, "is too long", limit)
    if not path and not root_ok:
        raise _bad(text, "names no file")
    return path


def is_too_long(path: str) -> bool:
    return path.count("/") >= MAX_DEPTH or len(os.fsencode(path)) > MAX_PATH_BYTES


def _strip_workspace(text: str, workspace: Path | None) -> str:
    if workspace is not None:
        absolute = Path(os.path.normpath(text))
        if absolute.is_relative_to(workspace):
            return absolute.relative_to(workspace).as_posix()
        # The caller may reach the workspace through a link, as with /tmp on macOS.
        # Merely looking at a \\server\share or a device would connect to it.
        remote = absolute.drive.startswith("\\")
        for folder in () if remote else reversed(absolute.parents[-MAX_DEPTH:]):
            if Path(os.path.realpath(folder)) == workspace:
                return absolute.relative_to(folder).as_posix()
    raise _bad(text, "is outside the workspace")


def _bad(text: str, fault: str, hint: str = "") -> ShadowError:
    return ShadowError(
        Code.BAD_PATH,
        f"The path {text[:200]!r} {fault}.",
        hint or "Give a file's path relative to the workspace's root.",
    )


def join(folder: str, name: str) -> RelPath:
    return RelPath(f"{folder}/{name}" if folder else name)


def relative(path: Path | str, start: Path) -> str:
    """With slashes. It may lead upwards."""
    return with_slashes(os.path.relpath(path, start))


def parent(path: RelPath) -> RelPath:
    return RelPath(path.rpartition("/")[0])


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def suffix(path: str) -> str:
    """The extension in lower case, with its dot."""
    return os.path.splitext(path)[1].lower()


def ancestors(path: RelPath) -> Iterator[RelPath]:
    """The folders above a path, nearest first, without the root."""
    while path := parent(path):
        yield path


def folders_above(paths: Iterable[RelPath]) -> set[RelPath]:
    """The `ancestors` of them all."""
    return {above for path in paths for above in ancestors(path)}


def refuse_below_link(
    path: RelPath, read_link: Callable[[RelPath], bytes | None], code: Code = Code.FILE_NOT_FOUND
) -> None:
    """Nothing is read or written through a link. The error gives the path to use instead."""
    for above in ancestors(path):
        if (link := read_link(above)) is not None:
            target = with_slashes(os.fsdecode(link))
            real = posixpath.normpath(posixpath.join(parent(above), target) + path[len(above) :])
            hint = f"Name the real file: {real}"
            if real.startswith("../"):
                hint = "It leads out of the workspace. Open a shadow of the folder that it names."
            message = f"{path} lies below {above}, which is a symlink to {target}."
            raise ShadowError(code, message, hint, {"path": path})


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def path_within(path: str, folder: str) -> str:
    """From a folder that it `is_within`."""
    return path[len(folder) :].lstrip("/")


def is_within_any(path: RelPath, tops: Container[str]) -> bool:
    """Whether it, or one of its `ancestors`, is among them."""
    return any(each in tops for each in (path, *ancestors(path)))
