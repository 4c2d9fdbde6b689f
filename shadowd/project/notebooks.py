"""Notebooks are linted as scripts: `x.ipynb` is staged as `x.ipynb/__cells__.py`.

As a folder of that name, it is excluded by the same patterns as the notebook would be.
"""

import bisect
import json
import re
from dataclasses import dataclass

from shadowd.paths import RelPath
from shadowd.text import readable

SCRIPT = "/__cells__.py"

_MAGIC = re.compile(
    r"(\s*)(?:(\w+(?:\s*,\s*\w+)*\s*=\s*)(?:!|%\w)|[!?]|%(?=[A-Za-z%])|[\w.]+\?{1,2}\s*$)"
)
_TIMED = re.compile(r"(\s*)(%time(?:it)? +)(?!-)")
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%debug")


@dataclass(frozen=True, slots=True)
class Script:
    text: str
    starts: list[int]
    """The line above each cell's first."""
    numbers: list[int]
    """Each cell's number among all of the notebook's cells, from 1."""


def as_script(data: bytes) -> Script | None:
    """None unless it is a Python notebook."""
    try:
        notebook = json.loads(readable(data))
        metadata = notebook.get("metadata") or {}
        language = metadata.get("language_info", {}).get("name")
        language = language or metadata.get("kernelspec", {}).get("language")
        if (language or "python").lower() != "python":
            return None
        lines: list[str] = []
        starts, numbers = [], []
        for number, cell in enumerate(notebook["cells"], 1):
            own = cell.get("metadata", {}).get("vscode", {}).get("languageId", "python")
            if cell["cell_type"] == "code" and own == "python":
                starts.append(len(lines))
                numbers.append(number)
                lines += _without_magics(re.split(r"\r\n|\r|\n", "".join(cell["source"])))
        text = "".join(f"{line}\n" for line in lines)
        text.encode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return Script(text, starts, numbers)


def _without_magics(lines: list[str]) -> list[str]:
    first = next((line for line in lines if line.strip()), "")
    if first.startswith("%%") and not first.startswith(_PYTHON_CELL_MAGICS):
        return ["" for _ in lines]
    plain, continued, brackets = [], False, 0
    for line in lines:
        if continued:
            plain.append("")
        elif brackets <= 0 and (timed := _TIMED.match(line)):
            plain.append(timed[1] + "pass;".ljust(len(timed[2])) + line[timed.end() :])
        elif brackets <= 0 and '"""' not in line and (magic := _MAGIC.match(line)):
            plain.append(magic[1] + (f'{magic[2]}eval("")' if magic[2] else "pass"))
        else:
            plain.append(line)
            code = re.sub(r"""'[^']*'|"[^"]*"|#.*""", "", line)
            brackets += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
            continue
        continued = line.endswith("\\")
    return plain


def notebook_path(path: RelPath) -> RelPath:
    return RelPath(path.removesuffix(SCRIPT)) if path.endswith(f".ipynb{SCRIPT}") else path


def cell_of(script: Script, line: int) -> tuple[int, int]:
    """The cell that holds a line of the script, and the line above that cell's first."""
    at = max(bisect.bisect_left(script.starts, line) - 1, 0)
    return (script.numbers[at], script.starts[at]) if script.starts else (0, 0)
