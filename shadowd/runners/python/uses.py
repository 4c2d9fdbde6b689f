"""The words in which the probe says what was used, and where outside any one test.

    path:Class.method   that function ran; before Python 3.11 it is `path:*.method`
    path:<import>       that module was imported, for the first time
    <path, <folder/     that file was read, or that folder listed

`Record.shared` has them by where they were used:

    path                during the import of that module
    [group              while that file's tests were collected
    <path               the functions that read that file
"""

SPAWNS = "!code"
"""It started a process, so it may run any code and read any data."""
SPAWNS_TOOL = "!text"
"""The same, and the program may mind comments."""
ANY_NAME = "!names"
"""It uses names that its source does not show, as a doctest does."""
VAGUE = frozenset({SPAWNS, SPAWNS_TOOL, ANY_NAME})
LIBRARY = "?"
"""In `shared`: installed code has read that file, or imported that module."""

SESSION = ""
"""In `shared`: the runner's start and end, and its hooks."""
FIXTURES = "fixtures"
"""In `shared`: the fixtures that outlive a test. Their tests have these uses too."""


def read(path: str) -> str:
    return f"<{path}"


def running(path: str, name: str) -> set[str]:
    return {f"{path}:{name}", f"{path}:*.{name.rpartition('.')[2]}"}


def imported(path: str) -> str:
    return f"{path}:<import>"


def function(word: str) -> tuple[str, str] | None:
    """Its path and its name."""
    path, colon, name = word.rpartition(":")
    return (path, name) if colon and not word.startswith("<") else None
