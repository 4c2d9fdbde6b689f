"""The words in which the probe says what was used, and where outside any one test.

    path:Class.method   that function ran; before Python 3.11 it is `path:*.method`
    path:<import>       that module was imported, for the first time
    <path, <folder/     that file was read, or that folder listed

`Record.shared` has them by where they were used:

    path                during the import of that module
    [group              while that file's tests were collected
    <path               the functions that read that file
"""

from shadowd.testing.record import Record

SPAWNS = "!code"
"""It started Python, or forked, so it may run any code and read any data."""
SPAWNS_PROGRAM = "!program"
"""It started some other program, which may do the same."""
SPAWNS_TOOL = "!text"
"""It started one that may mind comments too."""
SPAWNING = frozenset({SPAWNS, SPAWNS_PROGRAM, SPAWNS_TOOL})
ANY_NAME = "!names"
"""It uses names that its source does not show, as a doctest does."""
VAGUE = SPAWNING | {ANY_NAME}
LIBRARY = "?"
"""In `shared`: installed code has read that file, or imported that module."""

SESSION = ""
"""In `shared`: the runner's start and end, and its hooks."""
FIXTURES = "fixtures"
"""In `shared`: the fixtures that outlive a test. Their tests have these uses too."""


def of(record: Record) -> set[str]:
    return set().union(*(each.uses for each in record.results.values()), *record.shared.values())


def files_run(words: set[str]) -> set[str]:
    """Not templates, whose compiled code bears their name."""
    return {found[0] for found in map(function, words) if found and found[0].endswith(".py")}


def files_read(words: set[str]) -> set[str]:
    return {word[1:] for word in words if word.startswith("<") and not word.endswith("/")}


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
