"""Unified and git diffs, tidy or not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.diff_hunks import RawHunk, build_hunk, counts_met, literal_bytes
from shadowd.edits.formats.diff_paths import (
    NO_FILE,
    git_line_paths,
    header_path,
    one_file,
    strip_prefixes,
)
from shadowd.edits.formats.marked import Header, parse_header
from shadowd.edits.operations import (
    ADDED,
    REMOVED,
    Add,
    CrlfLine,
    Delete,
    Hunk,
    Literal,
    Move,
    Operation,
    Patch,
    SetMode,
)
from shadowd.edits.result import cut_off, malformed, refusal
from shadowd.entries import Kind, git_id
from shadowd.errors import Code
from shadowd.paths import RelPath

_EXTENDED = re.compile(
    r"(old mode|new mode|new file mode|deleted file mode|rename from|rename to|copy from|copy to"
    r"|similarity index|dissimilarity index|index) (.*)"
)
_PREAMBLE = re.compile(r"Index: \S|={60,}$|diff -[a-zA-Z]+ ")
_ONLY_IN = re.compile(r"Only in \S+: \S")
_BINARY = re.compile(r"GIT binary patch$|Binary files .* differ$")
_KINDS = {
    "100644": Kind.FILE,
    "100664": Kind.FILE,
    "100755": Kind.EXECUTABLE,
    "120000": Kind.SYMLINK,
}


@dataclass(slots=True)
class _FileDiff:
    paths: tuple[str, str] | None = None
    git_paths: tuple[str, str] | None = None
    facts: dict[str, str] = field(default_factory=dict)
    hunks: list[RawHunk] = field(default_factory=list)
    ends_text: bool = False

    @property
    def ids(self) -> tuple[str, str] | None:
        found = re.match(r"([0-9a-f]{7,})\.\.([0-9a-f]{7,})", self.facts.get("index", ""))
        return (found[1], found[2]) if found else None

    def literal(self, context: Context) -> Literal | None:
        found = replace(literal_bytes(self.hunks), ids=self.ids)
        if self.ends_text and self.hunks:
            last = self.hunks[-1]
            in_line = context.ends_in_line and "".join(last.lines[-1:]).startswith(ADDED)
            found = replace(found, ends_text=True, ends_in_line=in_line, uncounted=last.uncounted())
        return found if found.hunks or found.ids else None


def _next_solid(lines: Sequence[str], at: int) -> int:
    """Steps over the one blank line that double-spaced text has after every line."""
    return at + 2 if at + 2 < len(lines) and not lines[at + 1] else at + 1


def _line(lines: Sequence[str], at: int) -> str:
    return lines[at] if at < len(lines) else ""


def starts_diff(lines: Sequence[str], at: int) -> bool:
    line = lines[at]
    if line.startswith("--- "):
        return _line(lines, _next_solid(lines, at)).startswith("+++ ")
    return line.startswith("diff --git ") or (
        line.startswith("@@")
        and (line.strip() == "@@" or re.match(r"@@ .*@@|@@ ?-\d", line) is not None)
    )


def _is_header(lines: Sequence[str], at: int, hunk: RawHunk | None) -> bool:
    """`--- x` may also be the removal of `-- x`."""
    plus = _next_solid(lines, at)
    if not lines[at].startswith("--- ") or not _line(lines, plus).startswith("+++ "):
        return False
    if hunk is None or not hunk.lines:
        return hunk is None or _looks_paired(lines[at], lines[plus])
    if _looks_paired(lines[at], lines[plus]) and not _completes(hunk, lines[at : plus + 1]):
        return True
    follows = _line(lines, _next_solid(lines, plus)).startswith(("@@", "--- ", "diff --git "))
    return follows and not _completes(hunk, lines[at : plus + 1])


def _completes(hunk: RawHunk, lines: Sequence[str]) -> bool:
    return counts_met(hunk.header, [*hunk.lines, *lines])


def _looks_paired(minus: str, plus: str) -> bool:
    old, new = header_path(minus[4:]), header_path(plus[4:])
    return NO_FILE in (old, new) or old.removeprefix("a/") == new.removeprefix("b/")


def parse_diff(
    lines: Sequence[str], context: Context, default: RelPath | None, *, fenced: bool
) -> Iterator[Operation]:
    """`default` is the file for hunks that have no header."""
    context.saw("diff")
    for line in filter(_ONLY_IN.match, lines):
        context.warn(f"The diff gives no content for this, so it was passed over: {line}")
    files = _split([line for line in lines if not _ONLY_IN.match(line)], fenced=fenced)
    if not fenced and files:
        files[-1].ends_text = True
        _refuse_cut_off(files, context)
    for file in files:
        yield from _operations(file, context, default, fenced=fenced)


def _refuse_cut_off(files: list[_FileDiff], context: Context) -> None:
    file, short = files[-1], "short of the lines that its hunk header counts"
    if not file.hunks:
        # Half of a `+++` line seems to start another file.
        new_ids = (each.ids[1] for each in files[-2:] if each.ids and not each.hunks)
        if any(new.strip("0") and not git_id(b"").startswith(new) for new in new_ids):
            raise cut_off("before the first hunk of a file")
    elif (last := file.hunks[-1]).stops_short(REMOVED):
        raise cut_off(f"on a removed line, {short}")
    elif "index" in file.facts and not "".join(last.lines).strip():
        raise cut_off("on a hunk header")
    elif last.stops_short(ADDED):
        if "index" in file.facts:  # git counts right; a model often does not
            raise cut_off(f"on an added line, {short}")
        context.warn("The diff may be cut off: it ends short of the lines its header counts.")


def _split(lines: Sequence[str], *, fenced: bool) -> list[_FileDiff]:
    files: list[_FileDiff] = []
    hunk: RawHunk | None = None
    has_markers = any(line.startswith("@@") for line in lines)
    at = 0
    while at < len(lines):
        line = lines[at]
        if line.startswith("diff --git "):
            files.append(_FileDiff(git_paths=git_line_paths(line[11:])))
            hunk = None
        elif _is_header(lines, at, hunk):
            at = _next_solid(lines, at)
            paths = header_path(line[4:]), header_path(lines[at][4:])
            if not files or files[-1].hunks or not _same_file(files[-1], paths):
                files.append(_FileDiff())
            files[-1].paths, hunk = paths, None
        elif line.startswith("@@"):
            files = files or [_FileDiff()]
            files[-1].hunks.append(
                hunk := RawHunk(parse_header(line), [], not isinstance(line, CrlfLine))
            )
        elif _PREAMBLE.match(line) and any(l.startswith("--- ") for l in lines[at + 1 : at + 3]):  # noqa: E741
            hunk = None
        elif _BINARY.match(line):
            raise malformed("The diff has a binary patch.", "Put that file in with `write`.")
        elif hunk is not None:
            hunk.lines.append(line)
        elif files and (fact := _EXTENDED.fullmatch(line)):
            files[-1].facts[fact[1]] = fact[2].strip()
        elif line[:1] in ("+", "-", " ") and (files or fenced) and line.strip():
            if fenced or files[-1].paths:
                files = files or [_FileDiff()]
                files[-1].hunks.append(hunk := RawHunk(Header(), [line]))
        elif line.strip() and fenced and not has_markers and (not files or files[-1].paths):
            files = files or [_FileDiff()]
            files[-1].hunks.append(hunk := RawHunk(Header(), [line]))
        at += 1
    return files


def _same_file(file: _FileDiff, paths: tuple[str, str]) -> bool:
    """Whether a `---` header repeats the header above it, rather than start another file."""
    if file.paths or not file.git_paths:
        return file.paths == paths
    named = {*file.git_paths, *(path[2:] for path in file.git_paths), *file.facts.values()}
    return any(path in named or path[2:] in named for path in paths)


def _paths(file: _FileDiff, context: Context, default: RelPath | None) -> tuple[str, str]:
    facts = file.facts
    for verb in ("rename", "copy"):
        if f"{verb} from" in facts and f"{verb} to" in facts:
            return header_path(facts[f"{verb} from"]), header_path(facts[f"{verb} to"])
    if not (given := file.paths or file.git_paths):
        if default is None:
            hint = "Start it with `--- a/PATH` and `+++ b/PATH`, or give the path with --path."
            raise malformed("The diff does not say which file it changes.", hint)
        return default, default
    unprefixed = file.git_paths is not None and file.git_paths[0] == file.git_paths[1]
    old, new = given if unprefixed else strip_prefixes(*given, context)
    if old != new and NO_FILE not in (old, new) and (meant := one_file(old, new, context)):
        old = new = meant
    return (
        NO_FILE if "new file mode" in facts else old,
        NO_FILE if "deleted file mode" in facts else new,
    )


def _operations(
    file: _FileDiff, context: Context, default: RelPath | None, *, fenced: bool
) -> Iterator[Operation]:
    old, new = _paths(file, context, default)
    path = context.path(new if old == NO_FILE else old)
    hunks = [hunk for raw in file.hunks if (hunk := build_hunk(raw, fenced=fenced))]
    mode = file.facts.get("new mode") or file.facts.get("new file mode")
    if (mode and mode not in _KINDS) or (mode == "120000" and old != NO_FILE):
        cause = f"mode {mode} cannot be set."
        raise refusal(Code.MALFORMED_EDIT, path, cause, "Use 100644, or 100755 for a program.")
    if old == NO_FILE:
        yield Add(path, _new_text(path, hunks), _KINDS[mode or "100644"], file.literal(context))
        return
    if new == NO_FILE:
        yield Delete(path, [line for hunk in hunks for line in hunk.tiers[-1][0].old])
        return
    target = context.path(new)
    if not hunks and not mode and target == path:
        hint = "Put a hunk below its header: `@@`, then lines marked with a space, `-` or `+`."
        raise refusal(Code.MALFORMED_EDIT, path, "the diff has no hunk for this file.", hint)
    if target != path:
        yield Move(path, target, keep_source="copy to" in file.facts)
    if hunks:
        yield Patch(target, hunks, may_create=_only_adds(hunks), literal=file.literal(context))
    if mode:
        yield SetMode(target, _KINDS[mode])


def _only_adds(hunks: list[Hunk]) -> bool:
    return all(not hunk.reading.old and not hunk.line for hunk in hunks)


def _new_text(path: RelPath, hunks: list[Hunk]) -> str:
    lines = []
    for hunk in hunks:
        reading = next((r for tier in hunk.tiers for r in tier if not "".join(r.old).strip()), None)
        if reading is None:
            cause = "the diff creates this file, but has lines that are not marked with `+`."
            raise refusal(Code.MALFORMED_EDIT, path, cause, "Mark every line with `+`.")
        lines += reading.new
    text = "".join(line + "\n" for line in lines)
    return text.removesuffix("\n") if hunks and hunks[-1].final_newline is False else text
