"""How much each of ty's findings counts. Correct code must come out clean."""

import functools
import re

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.python.imports import UNRESOLVED, is_own_module, is_standard, optional_lines
from shadowd.lint.report import Finding, Severity
from shadowd.paths import RelPath

# What breaks a program whether or not its authors type-check it: syntax, names, imports, members
# and call arguments. Beside each rule stand mypy's codes for the same fault.
_BREAKING: dict[str, tuple[str, ...]] = {
    "invalid-syntax": (),
    "unresolved-reference": ("name-defined", "used-before-def"),
    UNRESOLVED: ("import", "import-not-found", "import-untyped"),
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
_MYPY_IGNORE = re.compile(r"#\s*type:\s*ignore\[([^\]]*)\]")
# The argument is a union: ty could not tell which member arrives, which is no proof of a fault.
_UNION_ARGUMENT = re.compile(r"(?:found|Argument type) `[^`]* \| ")
_SCRIPT_METADATA = re.compile(rb"^# /// script\r?$", re.MULTILINE)


def judge_ty(
    job: Job, tree: Digest, findings: list[Finding], *, configured: bool, has_environment: bool
) -> list[Finding]:
    @functools.cache
    def optional(path: RelPath) -> set[int]:
        return optional_lines(job.read(tree, path))

    def excusable_import(finding: Finding) -> bool:
        if is_own_module(job, finding):
            return False
        if not configured and finding.line in optional(finding.path):
            return True
        if is_standard(finding):
            return False
        # A script with inline metadata brings its own dependencies.
        return not has_environment or bool(_SCRIPT_METADATA.search(job.read(tree, finding.path)))

    def severity(finding: Finding) -> Severity:
        if finding.code == UNRESOLVED and excusable_import(finding):
            return Severity.INFORMATION
        if configured:
            return finding.severity
        return Severity.ERROR if _breaks(finding) else Severity.INFORMATION

    return [finding._replace(severity=severity(finding)) for finding in findings]


def _breaks(finding: Finding) -> bool:
    if finding.code not in _BREAKING:
        return False
    if finding.code == "invalid-argument-type" and _UNION_ARGUMENT.search(finding.summary):
        return False
    # ty passes over a `type: ignore` that names mypy's codes.
    ignored = _MYPY_IGNORE.search(finding.line_text)
    codes = {code.strip() for code in ignored[1].split(",")} if ignored else set()
    return codes.isdisjoint(_BREAKING[finding.code])
