"""Data files that no longer parse, and new conflict markers in any text."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

from shadowd.entries import Change, Kind
from shadowd.lint.examiner import CONFLICT, SYNTAX, Examined, Examiner
from shadowd.lint.report import Finding, Severity
from shadowd.paths import RelPath, ancestors, basename, join, suffix
from shadowd.project.file_types import may_be_faulty_on_purpose, types_of
from shadowd.project.sources import MAX_SOURCE_BYTES, source_bytes
from shadowd.text import readable, source_lines

_TYPES = {
    **dict.fromkeys((".jsonc", ".json5", ".code-workspace"), "json5"),
    **dict.fromkeys((".prettierrc", ".eslintrc", ".stylelintrc"), "json or yaml"),
    **dict.fromkeys((".webmanifest", ".swcrc"), "json"),
    ".cff": "yaml",
}
# The tools that read these take comments and trailing commas.
_LENIENT = re.compile(
    r"(^|/)(\.(vscode|devcontainer|zed)/.*|\.[^/]*|([tj]sconfig|appsettings|launchSettings)[^/]*"
    r"|(deno|turbo|nx|tslint|typedoc|jsdoc|rush|cspell|renovate|wrangler|api-extractor"
    r"|pyrightconfig|devcontainer|language-configuration)\.json)$"
)
_STRICT = re.compile(r"(^|/)(package(-lock)?|composer)\.json$")
_COMMENT = re.compile(r"""(?m)^\s*(//|/\*)|[,{\[]\s+(//|/\*)""")
# Helm, Jinja, ERB and their like. GitHub's ${{ }} is YAML as it stands, and so is a quoted one.
_TEMPLATE = re.compile(r"""(?m)^(?:[^"'\n#]|"[^"\n]*"|'[^'\n]*')*?(?:(?<!\$)\{\{.*\}\}|\{%|<%)""")
_MARKER = re.compile(r"(<{7}|>{7})( .*)?")
_FENCE = re.compile(r"\s*(```|~~~)")


class _Fault(NamedTuple):
    line: int
    column: int
    message: str


def _json(data: bytes) -> _Fault | None:
    try:
        json.loads(readable(data), parse_int=str)
    except json.JSONDecodeError as error:
        return _Fault(error.lineno, error.colno, error.msg)
    return None


def _json5(data: bytes) -> _Fault | None:
    import pyjson5

    try:
        pyjson5.decode(text := readable(data), maxdepth=500)
    except pyjson5.Json5DecoderException as error:
        if str(error.message).startswith("No JSON data"):  # only comments
            return None
        near = re.search(r"near (\d+)", str(error.message))
        lines = text[: int(near[1]) if near else 0].split("\n")
        message = re.sub(r" near \d+.*|\bb(?=')", "", str(error.message))
        message = re.sub(r"U\+(\w{4})", lambda code: f"'{chr(int(code[1], 16))}'", message)
        return _Fault(len(lines), max(len(lines[-1]), 1), message)
    return None


def _toml(data: bytes) -> _Fault | None:
    try:
        tomllib.loads(text := readable(data))
    except tomllib.TOMLDecodeError as error:
        message, _, where = str(error).rpartition(" (at ")
        line, column = re.findall(r"\d+", where) or (text.rstrip().count("\n") + 1, 1)
        return _Fault(int(line), int(column), message)
    return None


def _yaml(data: bytes) -> _Fault | None:
    """Events alone are read, so that any tag is sound and no alias is expanded."""
    import yaml

    anchors: set[str | None] = set()
    try:
        for event in yaml.parse(readable(data), getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                return _at(event.start_mark, f"no anchor is named {event.anchor}")
            anchors.add(getattr(event, "anchor", None))
    except yaml.MarkedYAMLError as error:
        return _at(error.problem_mark, ", ".join(filter(None, (error.context, error.problem))))
    except yaml.YAMLError as error:
        return _Fault(1, 1, str(error).partition("\n")[0])
    return None


def _at(mark: Any, message: str) -> _Fault:
    return _Fault(mark.line + 1, mark.column + 1, message)


def _xml(data: bytes) -> _Fault | None:
    parser = expat.ParserCreate()
    parser.UseForeignDTD(True)  # which may define any entity
    try:
        parser.Parse(readable(data), True)
    except expat.ExpatError as error:
        return _Fault(error.lineno, error.offset + 1, expat.ErrorString(error.code))
    return None


_PARSERS: dict[str, Callable[[bytes], _Fault | None]] = {
    "json5": _json5,
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "xml": _xml,
    "json or yaml": lambda data: _json5(data) and _yaml(data),
}


def _format_of(path: str) -> str:
    types = types_of(name := basename(path))
    known = (kind for kind in _PARSERS if kind in types and "jupyter" not in types)
    return _TYPES.get(suffix(path) or name) or next(known, "")


class Syntax(Examiner):
    def checks(self, path: RelPath) -> bool:
        return bool(_format_of(path))

    def examine(self) -> Examined:
        found = Examined(self.name)
        for change in self.job.changes:
            if not change.new or change.new.kind is Kind.SYMLINK:
                continue
            new = list(self._conflicts(change))
            if not new and self.store.blobs.size(change.new.digest) <= MAX_SOURCE_BYTES:
                new = self._parse(change, found)
            if may_be_faulty_on_purpose(change.path) and not change.old:
                new = [finding._replace(severity=Severity.INFORMATION) for finding in new]
            found.introduced += new
        return found

    def _parse(self, change: Change, found: Examined) -> list[Finding]:
        path, kind = change.path, _format_of(change.path)
        if not kind:
            return []
        old, new = (source_bytes(self.store, entry) for entry in (change.old, change.new))
        if kind == "json" and not _STRICT.search(path):
            # A file that has had comments is read by a tool that takes them.
            has_comments = _COMMENT.search(readable(old or new))
            kind = "json5" if has_comments or _LENIENT.search(path) else kind
        try:
            after = _PARSERS[kind](new) if new.strip() or old.strip() else None
            before = _PARSERS[kind](old) if old and _format_of(change.old_path) else None
        except RecursionError:
            return []
        if after and (before or self._is_template(path, readable(new))):
            return []
        found.covered.add(path)

        def finding(at: RelPath, fault: _Fault) -> Finding:
            message = f"Not valid {kind.upper().rstrip('5').replace(' OR ', ' or ')}"
            return self.error(at, *fault[:2], SYNTAX, f"{message}: {fault.message}")

        found.fixed += [finding(change.old_path, before)] if before else []
        return [finding(path, after)] if after else []

    def _is_template(self, path: RelPath, text: str) -> bool:
        trees, head = self.store.trees, self.job.head
        in_chart = (trees.file(head, join(up, "Chart.yaml")) for up in (*ancestors(path), ""))
        is_helm = "templates/" in path and "{{" in text and any(in_chart)
        return is_helm or bool(_TEMPLATE.search(text) and not _STRICT.search(path))

    def _conflicts(self, change: Change) -> Iterator[Finding]:
        """A line of = alone is also a heading, and prose may show markers in a code fence."""
        data = source_bytes(self.store, change.new)
        if not re.search(rb"<\0*<\0*<\0*<\0*<|>\0*>\0*>\0*>\0*>", data):
            return
        lines, is_fenced, last = source_lines(data), False, ""
        spans = self.job.spans(change)
        added = {at for span in spans for at in range(span.new_start, span.new_end)}
        for at, line in enumerate(lines):
            is_fenced ^= suffix(change.path) in (".md", ".mdx") and bool(_FENCE.match(line))
            if at in added and not is_fenced and _MARKER.fullmatch(line):
                if line[0] == "<" or last != "<":
                    yield self.error(change.path, at + 1, 1, CONFLICT, "A merge conflict is left")
                last = line[0]
