"""review."""

import argparse
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line, Styled
from shadowctl.wording import cell_lines, file_name, patch_lines, table

if TYPE_CHECKING:
    from shadowd_client import FileDiff, Hunk, Review

_ANSWERS = {
    "y": "accept this hunk",
    "n": "reject it, which reverts it in the shadow",
    "s": "skip it, so that it stays pending",
    "a": "accept it and the rest of this file",
    "d": "reject it and the rest of this file",
    "A": "accept it and all the rest",
    "D": "reject it and all the rest",
    "k": "go back one hunk",
    "q": "save the answers so far, and stop",
}
_VERDICTS = {"y": "accept", "a": "accept", "n": "reject", "d": "reject", "s": "skip"}


def register(commands: shared.Commands) -> None:
    summary = "accept and reject hunks; without flags, one by one"
    parser = shared.on_shadow(commands, "review", _review, summary)
    for flag, text in (
        ("--accept", "hunks by id, by file or folder, or all"),
        ("--reject", "revert these in the shadow, as a revision"),
        ("--reset", "make these pending again"),
    ):
        parser.add_argument(flag, nargs="+", action="extend", default=[], metavar="HUNK", help=text)
    shared.switch(parser, "--list", "only list the hunks")
    shared.add_if_revision(parser)


def _review(arguments: argparse.Namespace, invocation: Invocation) -> None:
    shadow = invocation.shadow(arguments)
    wishes = shared.picked(arguments, "accept", "reject", "reset")
    review = shadow.review(**wishes, if_revision=arguments.if_revision)
    if not any(wishes.values()) and not arguments.list and not invocation.as_json:
        answers = _ask(review, invocation)
        # An id names the very text that was shown, so the agent may have gone on elsewhere.
        still_there = {hunk.id for hunk in shadow.review().hunks}
        if changed := answers.keys() - still_there:
            invocation.warn([f"Changed meanwhile, and pending again: {', '.join(sorted(changed))}"])
        accept, reject = (
            [hunk for hunk, answer in answers.items() if answer == verdict and hunk in still_there]
            for verdict in ("accept", "reject")
        )
        review = shadow.review(accept=accept, reject=reject, if_revision=arguments.if_revision)
    invocation.result(fields(review), _summary(review, arguments.id))


def _ask(review: "Review", invocation: Invocation) -> dict[str, str]:
    pending = [(f, hunk) for f in review.files for hunk in f.hunks if hunk.state == "pending"]
    answers: dict[str, str] = {}
    at = 0
    while at < len(pending):
        file, hunk = pending[at]
        invocation.out.print(_hunk_lines(file, hunk))
        answer = _answer(f"({at + 1}/{len(pending)})", invocation)
        if answer == "q":
            break
        if answer == "k":
            at = max(at - 1, 0)
            answers.pop(pending[at][1].id, None)
            continue
        same_file = [pair for pair in pending[at:] if pair[0] is file]
        chosen = pending[at:] if answer in "AD" else same_file if answer in "ad" else same_file[:1]
        answers |= {each.id: _VERDICTS[answer.lower()] for _, each in chosen}
        at += len(chosen)
    return answers


def _answer(place: str, invocation: Invocation) -> str:
    while True:
        question = f"{place} Accept this hunk [{','.join(_ANSWERS)},?]? "
        invocation.out.print([[Styled(question, "bold blue")]], end="")
        line = sys.stdin.buffer.readline().decode(errors="replace")
        invocation.out.print([""] if line and sys.stdin.isatty() else [line.strip(), ""])
        answer = {"yes": "y", "no": "n"}.get(line.strip(), line.strip()) if line else "q"
        if answer in _ANSWERS:
            return answer
        invocation.out.print(f"{key}  {meaning}" for key, meaning in _ANSWERS.items())


def _hunk_lines(file: "FileDiff", hunk: "Hunk") -> Iterator[Line]:
    yield [Styled(file_name(file), "bold"), Styled(f"  {file.change}, hunk {hunk.id}", "dim")]
    if file.omitted:
        yield [Styled(f"It cannot be shown: {file.omitted}.", "yellow")]
    elif hunk.kind == "file" and file.binary and not hunk.patch.startswith(b"@@"):
        yield "A binary file."
    elif hunk.kind == "file" and file.cells:
        yield from cell_lines(file)
    else:
        yield from patch_lines(hunk.patch.decode(errors="surrogateescape"))
    if hunk.cut and not file.binary:
        yield [Styled("The rest is too long to show here. `shadowctl diff` has it.", "yellow")]


def _summary(review: "Review", name: str) -> Iterator[Line]:
    hunks = [*review.hunks, *review.rejected]
    states: Counter[str] = Counter(hunk.state for hunk in hunks)
    counts = ", ".join(f"{states[state]} {state}" for state in ("accepted", "rejected", "pending"))
    yield f"Revision {review.revision}: {counts}"
    if hunks:
        yield ""
        yield from table([("HUNK", "STATE", "WHERE"), *((h.id, h.state, _where(h)) for h in hunks)])
    if states["accepted"]:
        options = f"--accepted-only --if-revision {review.revision}"
        yield from ("", f"Write them with: shadowctl promote {shlex.quote(name)} {options}")


def _where(hunk: "Hunk") -> str:
    if hunk.kind == "text":
        return f"{hunk.path}:{hunk.new_start}"
    return f"{hunk.path} ({hunk.kind})" if hunk.kind in ("rename", "mode") else hunk.path
