"""Applies hunks to a file on the workbench."""

import itertools

from shadowd.edits.document import Document, Splice
from shadowd.edits.match.ladder import LOOSENESS
from shadowd.edits.match.placement import place_hunks
from shadowd.edits.match.search import Placed
from shadowd.edits.operations import Patch
from shadowd.edits.placeholders import is_dots, placeholder_refusal, refuse_placeholders
from shadowd.edits.result import HunkResult, refusal
from shadowd.edits.workbench import Workbench
from shadowd.errors import Code
from shadowd.paths import RelPath


def apply_patch(bench: Workbench, patch: Patch) -> None:
    path = patch.path
    if patch.may_create and not bench.exists(path):
        bench.create(path, "")
    first = bench.hunk_counts[path] + 1
    commit(bench, path, place_hunks(bench.document(path), path, patch.hunks, first))
    bench.hunk_counts[path] += len(patch.hunks)


def commit(bench: Workbench, path: RelPath, placements: list[Placed]) -> None:
    """Checks the new lines, writes them, and notes how each hunk matched."""
    document = bench.document(path)
    for placed in placements:
        for splice in placed.splices:
            _check_new_lines(document, path, splice, placed.number)
        bench.result.hunks.append(HunkResult(path, placed.number, placed.start + 1, placed.level))
        loose = placed.level > 1 and f"matched only by {LOOSENESS[placed.level]}"
        for warning in filter(None, (loose, placed.warning)):
            bench.result.warnings.append(f"{path}, hunk {placed.number}: {warning}.")
    splices = _in_order(path, placements)
    document.splice(splices)
    for placed in placements:
        if placed.final_newline is not None:
            document.final_newline = placed.final_newline


def _check_new_lines(document: Document, path: RelPath, splice: Splice, number: int) -> None:
    refuse_placeholders(splice.lines, path, document, number)
    if any(map(is_dots, splice.lines)):
        # A hunk may turn `pass` into `...`, but not make lines vanish behind it.
        old = [line for line in document.lines[splice.start : splice.end] if line.strip()]
        new = [line for line in splice.lines if line.strip()]
        if len(old) > len(new) and not any(map(is_dots, old)):
            raise placeholder_refusal(path, "...", number)


def _in_order(path: RelPath, placements: list[Placed]) -> list[Splice]:
    numbered = [(splice, placed.number) for placed in placements for splice in placed.splices]
    numbered.sort(key=lambda item: item[0][:2])
    for (first, one), (second, other) in itertools.pairwise(numbered):
        if second.start < first.end or first == second:
            cause = f"it changes line {second.start + 1}, and so does hunk {min(one, other)}."
            hint = "Join the two into one hunk."
            raise refusal(Code.MALFORMED_EDIT, path, cause, hint, max(one, other))
    return [splice for splice, _ in numbered]
