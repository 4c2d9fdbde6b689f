"""How paths are spelt."""

import ntpath
import re
from pathlib import Path
from urllib.parse import unquote

_LITERAL = "\\\\?\\"
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\..*)?", re.I)
_FORBIDDEN = re.compile(r'[<>"|?*\x00-\x1f]')


def literal(path: Path | str) -> str:
    """Windows then applies neither its limit of 260 characters nor its rules for names."""
    if (text := str(path)).startswith(_LITERAL):
        return text
    text = ntpath.normpath(text)
    return f"{_LITERAL}UNC{text[1:]}" if text.startswith("\\\\") else _LITERAL + text


def ordinary(text: str) -> str:
    if text.startswith(f"{_LITERAL}UNC\\"):
        return text.replace(f"{_LITERAL}UNC", "\\", 1)
    return text.removeprefix(_LITERAL)


def at(root: Path | str, path: str) -> str:
    top = literal(root)
    return top.rstrip("\\") + "\\" + path.replace("/", "\\") if path else top


def path_pattern(path: Path) -> str:
    return "(?i:" + r"[\\/]+".join(map(re.escape, path.as_posix().split("/"))) + ")"


def with_slashes(text: str) -> str:
    return ordinary(text).replace("\\", "/")


def name_fault(name: str) -> str:
    if ":" in name:
        return "holds a colon, which on Windows names a drive or an alternate stream"
    if found := _FORBIDDEN.search(name):
        return f"holds {found[0]!r}, which Windows allows in no name"
    if name.endswith((".", " ")):
        return "has a name that ends in a dot or a space, which Windows would drop"
    return f"holds {name}, which on Windows is a device" if _DEVICE.fullmatch(name) else ""


def path_of_uri(uri: str) -> str:
    path = unquote(uri.removeprefix("file:"))
    if drive := re.match(r"/*([a-zA-Z]:)", path):
        path = drive[1].upper() + path[drive.end() :]
    return ntpath.normpath(path)
