"""What a model is asked when an edit is refused, and what its answer may and may not do."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.reply import parse_reply
from shadowd.edits.operations import (
    Add,
    Delete,
    EditCell,
    Insert,
    Move,
    Operation,
    Patch,
    Replace,
    Rewrite,
    Substitute,
)
from shadowd.edits.placeholders import looks_like_placeholder
from shadowd.edits.prompt import RULES, as_text, fenced, files_markdown
from shadowd.edits.result import EditResult
from shadowd.edits.workbench import Reader, Workbench
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath

REPAIRABLE = (Code.NO_MATCH, Code.MALFORMED_EDIT)
"""Not a cut-off reply, several candidates or a wrong file: there a model could only guess."""

_TASK = """\
An edit was refused, because it does not parse or does not match its files. Write it again so that
it applies. Make the same change: touch the same files, and add exactly the same lines. Correct only
its form, and the lines that it quotes from the files. Answer with the edit and nothing else."""
_WORD = re.compile(r"[\w@+~./\\-]*[./][\w@+~./\\-]*\w")


@dataclass(slots=True)
class Intent:
    """What an edit evidently sets out to do. Lines are compared without their whitespace."""

    text: str
    paths: set[RelPath] = field(default_factory=set)
    gone: set[RelPath] = field(default_factory=set)
    old: Counter[str] = field(default_factory=Counter)
    new: Counter[str] = field(default_factory=Counter)
    parsed: bool = True
    """If not, the rest holds only what could be read of it."""
    rewrites: bool = False
    formats: list[str] = field(default_factory=list)


def _squeezed(lines: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, ("".join(line.split()) for line in lines)))


def _sides(operation: Operation) -> Iterator[tuple[list[str], list[str]]]:
    match operation:
        case Patch() | Replace():
            hunks = operation.hunks if isinstance(operation, Patch) else operation.parts
            yield from ((hunk.reading.old, hunk.reading.new) for hunk in hunks)
        case Substitute():
            yield operation.old.split("\n"), operation.new.split("\n")
        case Add() | Rewrite() | Insert() | EditCell():
            lines = operation.text.split("\n")
            yield [], [line for line in lines if not looks_like_placeholder(line, operation.path)]


def read_intent(text: str, read: Reader, workspace: Path | None, hint: RelPath | None) -> Intent:
    context = Context(Workbench(read), workspace, hint)
    intent = Intent(text, formats=context.bench.result.formats)
    try:
        for operation in parse_reply(text, context):
            intent.paths.add(operation.path)
            if isinstance(operation, Move):
                intent.paths.add(operation.target)
            if isinstance(operation, Delete | Move):
                intent.gone.add(operation.path)
            intent.rewrites |= isinstance(operation, Rewrite)
            for old, new in _sides(operation):
                intent.old += _squeezed(old)
                intent.new += _squeezed(new)
    except ShadowError:
        intent.parsed = False
        words = dict.fromkeys(_WORD.findall(text[:200_000]))
        for name in (*words, *(re.sub("^[ab]/", "", word) for word in words)):
            if context.exists(name):
                intent.paths.add(context.path(name))
        intent.paths |= {hint} if hint else set()
    return intent


def _texts(paths: Iterable[RelPath], read: Reader) -> Iterator[tuple[RelPath, str]]:
    for path in sorted(paths):
        with contextlib.suppress(ShadowError):
            if (content := read(path)) and (text := as_text(path, content)) is not None:
                yield path, text


def request(intent: Intent, refusal: ShadowError, read: Reader) -> tuple[str, str]:
    """The system message and the user message."""
    rules = RULES[next((name for name in intent.formats if name in RULES), "pairs")]
    parts = ["## The edit", fenced(intent.text), "## Why it was refused"]
    parts += [f"{refusal.message}\n{refusal.hint}", "## The files"]
    return f"{_TASK}\n\n{rules}", "\n\n".join([*parts, files_markdown(_texts(intent.paths, read))])


def objection(intent: Intent, answer: Intent, result: EditResult, read: Reader) -> str:
    """Why an answer that applies is still not the edit that was meant; empty if it is."""
    touched = set(result.files)
    if strange := touched - intent.paths:
        return f"it also changes {min(strange)}"
    if not touched or (intent.parsed and intent.paths - touched):
        return f"it leaves {min(intent.paths - touched, default='every file')} unchanged"
    if deleted := {path for path, content in result.files.items() if not content} - intent.gone:
        return f"it deletes {min(deleted)}"
    before, after = (
        _squeezed(
            line for _, text in _texts(touched - intent.gone, side) for line in text.split("\n")
        )
        for side in (read, result.files.get)
    )
    moved = _squeezed(line for _, text in _texts(intent.gone, read) for line in text.split("\n"))
    added, removed = after - before - moved, before - after
    if not intent.parsed:
        return _unparsed_objection(intent, added, removed)
    meant = intent.new - intent.old
    if intent.rewrites:
        same = added <= meant and all(line in after for line in meant)
    else:
        same = added == meant or answer.new - answer.old == meant
    if not same:
        return "it does not add the same lines"
    if removed.total() > 2 * (intent.old.total() + intent.rewrites * intent.new.total()) + 2:
        return "it removes far more lines"
    return ""


def _unparsed_objection(intent: Intent, added: Counter[str], removed: Counter[str]) -> str:
    lines = intent.text.split("\n")
    marked = _squeezed(line[1:] for line in lines if line[:1] == "+" and line[:3] != "+++")
    unmarked = _squeezed(line[1:] for line in lines if line[:1] == "-" and line[:3] != "---")
    squeezed = "".join(intent.text.replace("\\n", "").replace("\\", "").split())
    if marked and added != marked - unmarked:
        return "it does not add the same lines"
    if any(line.replace("\\n", "").replace("\\", "") not in squeezed for line in added):
        return "it adds lines that the edit does not have"
    return "it removes far more lines" if removed.total() > len(lines) else ""
