"""How much each of ty's findings counts. Correct code must come out clean."""

import functools
import re
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings
from shadowd.lint.report import Finding, Severity
from shadowd.linters.python.imports import (
    UNRESOLVED,
    is_own_module,
    is_standard,
    module_of,
    optional_lines,
)

_IMPORT = ("import", "import-not-found", "import-untyped")
# What breaks a program whether or not its authors type-check it: syntax, names, imports, members
# and call arguments. Beside each rule stand mypy's codes for the same fault.
BREAKING: dict[str, tuple[str, ...]] = {
    "invalid-syntax": (),
    "unresolved-reference": ("name-defined", "used-before-def"),
    UNRESOLVED: _IMPORT,
    "unresolved-import": (*_IMPORT, "attr-defined"),  # before 1.0
    "unresolved-attribute": ("attr-defined", "union-attr"),
    "missing-module-member": ("attr-defined",),
    "missing-attribute": ("attr-defined", "union-attr"),
    "missing-argument": ("call-arg",),
    "unknown-argument": ("call-arg",),
    "too-many-positional-arguments": ("call-arg", "misc"),
    "parameter-already-assigned": ("call-arg", "misc"),
    "positional-only-parameter-as-kwarg": ("call-arg",),
    "invalid-argument-type": ("arg-type", "type-var", "index"),
    "no-matching-overload": ("call-overload", "arg-type"),
}
_BY_TYPE = ("invalid-argument-type", "no-matching-overload")
_TYPE_IGNORE = re.compile(r"#\s*type:\s*ignore\b(?:\[([^\]]*)\])?")
_FILE_IGNORE = re.compile(rb"\A(?:[ \t]*(?:#.*)?\r?\n){0,5}#\s*type:\s*ignore\s*$", re.MULTILINE)
# The argument is a union: ty could not tell which member arrives, which is no proof of a fault.
_UNION_ARGUMENT = re.compile(r"(?:found|Argument type) `[^`]* \| ")
# `object`, and a `Callable[[...]]` with its numbered parameters, can both hide what is there.
_LOOSE_TYPE = re.compile(r"type `object`|required parameters? \d")
_TEST_FILE = re.compile(r"(^|/)test_\w*\.py$|_test\.py$")
_SCRIPT_METADATA = re.compile(rb"^# /// script\r?$", re.MULTILINE)
_ATTRIBUTE = re.compile(r"attribute `(\w+)`")
_MEMBER = re.compile(r"(?:attribute|member) `(\w+)`")


def subject_of(finding: Finding) -> str:
    """If it counts for less where the base has its like: a word that any such file holds."""
    if finding.code == UNRESOLVED:
        return module_of(finding).rpartition(".")[2]
    found = finding.code.startswith("missing-") and _MEMBER.search(finding.summary)
    return found[1] if found else ""


@dataclass
class TyJudge:
    _job: Job
    _tree: Digest
    _before: Findings | None
    _configured: bool
    _has_environment: bool

    def __post_init__(self) -> None:
        self._changes = {change.path: change for change in self._job.changes}
        self._source = functools.lru_cache(8)(functools.partial(self._job.read, self._tree))
        self._optional = functools.cache(lambda path: optional_lines(self._source(path)))
        self._holds = functools.cache(
            lambda path, pattern: bool(re.search(pattern, self._source(path), re.MULTILINE))
        )

    def severity(self, finding: Finding) -> Severity:
        if finding.code == UNRESOLVED and self._excusable_import(finding):
            return Severity.INFORMATION
        if self._configured:
            return finding.severity
        return Severity.ERROR if self._breaks(finding) else Severity.INFORMATION

    def is_certain(self, finding: Finding) -> bool:
        """Whether it counts even in code that its authors do not want type-checked."""
        if finding.code in _BY_TYPE:
            return False
        if finding.code == UNRESOLVED:
            return is_own_module(self._job, finding)
        if finding.code == "missing-attribute":  # or ty has merely learnt an object's type
            return finding.summary.rstrip("`").rpartition("`")[2] in self._removed_words
        missing = (
            finding.code == "missing-module-member" and finding.summary not in self._old_summaries
        )
        return missing or self._broken_from_elsewhere(finding)

    @functools.cached_property
    def _removed_words(self) -> set[str]:
        job, changes = self._job, self._job.changes
        spans = ((job.lines(job.base, c.old_path), span) for c in changes for span in job.spans(c))
        lines = (line for text, span in spans for line in text[span.old_start : span.old_end])
        return {word for line in lines for word in re.findall(r"\w+", line)}

    @functools.cached_property
    def _old_summaries(self) -> set[str]:
        return {finding.summary for found in (self._before or {}).values() for finding in found}

    def _excusable_import(self, finding: Finding) -> bool:
        if is_own_module(self._job, finding):
            return False
        if not self._configured and finding.line in self._optional(finding.path):
            return True
        if is_standard(finding):
            return False
        # The project already imports it without having it installed.
        known = not self._configured and finding.summary in self._old_summaries
        if known or not self._has_environment:
            return True
        return bool(_SCRIPT_METADATA.search(self._source(finding.path)))  # it brings its own

    def _breaks(self, finding: Finding) -> bool:
        if finding.code not in BREAKING:
            return False
        if finding.code == "invalid-argument-type" and _UNION_ARGUMENT.search(finding.summary):
            return False
        # A line that the change left alone was sound before, whatever it is excused from.
        if finding.code == "invalid-syntax" or self._broken_from_elsewhere(finding):
            return True
        is_call = not {"call-arg", "arg-type"}.isdisjoint(BREAKING[finding.code])
        if is_call and self._job.options.tests_run and _TEST_FILE.search(finding.path):
            return False  # the test is run, which tells for certain
        is_loose = _LOOSE_TYPE.search(finding.summary)
        return not (is_loose or self._ignored(finding) or self._set_at_run_time(finding))

    def _broken_from_elsewhere(self, finding: Finding) -> bool:
        if self._before is None:
            return False
        spans = self._job.spans(change) if (change := self._changes.get(finding.path)) else []
        return not any(span.new_start < finding.line <= span.new_end for span in spans)

    def _ignored(self, finding: Finding) -> bool:
        if not (comment := _TYPE_IGNORE.search(finding.line_text)):
            return bool(_FILE_IGNORE.match(self._source(finding.path)))
        codes = {code.strip().removeprefix("ty:") for code in (comment[1] or "").split(",")}
        return not comment[1] or not codes.isdisjoint((finding.code, *BREAKING[finding.code]))

    def _set_at_run_time(self, finding: Finding) -> bool:
        """Whether there is evidence that an object gets this attribute out of ty's sight."""
        found = _ATTRIBUTE.search(finding.summary)
        if finding.code != "missing-attribute" or not found:
            return False
        name = found[1].encode()
        given = rb"\.%b\s*=[^=]" % name
        if "`Self@" in finding.summary:  # a mixin, whose other half defines it
            given += rb"|^[ \t]+(?:(?:async )?def %b\b|%b\s*[:=])" % (name, name)
        return finding.summary in self._old_summaries or self._holds(finding.path, given)
