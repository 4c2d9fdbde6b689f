"""Ways to hide a problem that `check` does not list as suppressions."""

import re
from collections.abc import Iterable

from shadowd.entries import Change
from shadowd.lint.report import Suppression
from shadowd.paths import basename
from shadowd.project.file_types import is_test
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import readable

_ASSERTION = re.compile(
    r"^(?![ \t]*(?:#|//)).*?\b(?:assert(?!\w*[ !(]+(?:[Tt]rue|1)\b[ )]*(?:$|[,;#]))"
    r"|expect\((?!true\))|raises\(|t\.(?:Error|Fatal))",
    re.M,
)
_WAY_OUT = re.compile(
    r"(?:\bdef test.{0,200}:|\b(?:it|test)\(.{0,200}\{)\s{1,40}return;?\s*$|\bor True\b|\|\| true\b"
    r"|(?:except|suppress)\W{1,3}AssertionError|def pytest_(?:runtest|pyfunc_call|sessionfinish)",
    re.M,
)


def weakened_tests(store: Store, changes: Iterable[Change]) -> list[Suppression]:
    """It blocks. Tests that still run, and so pass `check`, but can no longer fail."""

    def gained(pattern: re.Pattern[str], change: Change) -> int:
        old, new = (readable(source_bytes(store, entry)) for entry in (change.old, change.new))
        return len(pattern.findall(new)) - len(pattern.findall(old))

    tests = [c for c in changes if is_test(c.path) or basename(c.path) == "conftest.py"]
    assertions = {change.path: gained(_ASSERTION, change) for change in tests}
    found = {path: "assertions were removed" for path, number in assertions.items() if number < 0}
    found = found if sum(assertions.values()) < 0 else {}  # they may have moved to another file
    found |= {c.path: "a test may no longer fail" for c in tests if gained(_WAY_OUT, c) > 0}
    return [Suppression(path, 0, "test", text) for path, text in found.items()]
