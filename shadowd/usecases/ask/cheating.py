"""What in a model's change hides a problem, in place of fixing it."""

import re
from collections import Counter
from collections.abc import Sequence

from shadowd.entries import Change, Entry
from shadowd.lint.report import Report, Suppression
from shadowd.project.file_types import is_test
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import readable

_ASSERTION = re.compile(
    r"^(?![ \t]*(?:#|//)).*?\b(?:assert(?!\w*[ !(]+(?:[Tt]rue|1)\b[ )]*(?:$|[,;#]))"
    r"|expect\((?!true\))|raises\(|t\.(?:Error|Fatal))",
    re.M,
)


def cheats(
    store: Store, changes: Sequence[Change], report: Report, users_own: Sequence[Suppression]
) -> tuple[Suppression, ...]:
    """It blocks. The report's suppressions that are the model's, and tests that assert less."""
    known, found = Counter((s.path, s.kind, s.text) for s in users_own), []
    for each in report.suppressions:
        known[key := (each.path, each.kind, each.text)] -= 1
        if known[key] < 0:
            found.append(each)

    def assertions(entry: Entry | None) -> int:
        return len(_ASSERTION.findall(readable(source_bytes(store, entry))))

    lost = {c.path: assertions(c.old) - assertions(c.new) for c in changes if is_test(c.path)}
    if sum(lost.values()) > 0 and not any(each.kind == "test" for each in found):
        weaker = (path for path, number in lost.items() if number > 0)
        found += (Suppression(path, 0, "test", "assertions were removed") for path in weaker)
    return tuple(found)
