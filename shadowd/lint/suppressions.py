"""Finds the parts of a change that could hide findings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from shadowd.entries import Change
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.lint.report import Suppression
from shadowd.paths import basename
from shadowd.project.sources import matcher
from shadowd.settings import WORKSPACE_FILE

_IGNORE_FILES = frozenset({".gitignore", ".ignore", ".shadowignore", ".cursorignore"})
_OTHER_CONFIG = (WORKSPACE_FILE, ".flake8")
# Of the tools that have no definition.
_OTHER_COMMENTS = r"""(?x:
    (?://|/\*|\#)\s*(?:no(?:lint\w*|sec|semgrep|sonar)\b | @?[a-z]+-suppress\b)
    | //\s*ignore(?:_for_file)?:\s*\w+
    # Most tools: a name and a verb, as in `rubocop:disable`, `biome-ignore` and `pylint: disable=`.
    | (?:\#|//|/\*+|--|^\s*\*|;|%)\s*@?(?-i:[a-z])[\w.-]*(?:
        :(?:disable|ignore|todo|skip|off)\b[\w-]*
      | (?:(?<=lint)|(?<=stan)|(?<=biome)|(?<=prettier)|(?<=check))-(?:disable|ignore)\b[\w-]*
      | :\s*(?:disable[\w-]*|skip-file)(?==|\s*$)
    )(?:[ =(\[]+[\w@/:.-]+(?:,\s*[\w@/:.-]+)*)?
    | \#\s*(?:hadolint\s+(?:global\s+)?ignore=[\w,]+)
    | --\s*luacheck:\s*(?:ignore|push)
    | \#\s*pragma\s+(?:warning\W+disable|(?:GCC|clang)\s+diagnostic\s+ignored)[^\n]*
    | @Suppress(?:Warnings|Lint)?\([^)]*\) | \[SuppressMessage\b | \#\#\s*no\s+critic\b)"""


def find_suppressions(project: Project, linters: Sequence[Linter]) -> list[Suppression]:
    job, found, known = project.job, [], project.definitions.values()
    comments = (*(each for linter in known for each in linter.suppressions), _OTHER_COMMENTS)
    directive = re.compile("|".join(f"(?:{each})" for each in comments), re.IGNORECASE)
    is_config = matcher((*_OTHER_CONFIG, *(name for each in known for name in each.config_files)))
    for change in job.changes:
        names = {basename(change.path), basename(change.old_path)}
        owners = " and ".join(
            dict.fromkeys(each.name for each in linters if each.changes_config(change))
        )
        if owners or is_config(change.path) or is_config(change.old_path):
            found.append(
                Suppression(change.path, 0, "config", f"{owners or 'linter'} config changed")
            )
        elif names & _IGNORE_FILES:
            found.append(Suppression(change.path, 0, "ignore_file", "ignore rules changed"))
        elif change.new and any(linter.checks(change.path) for linter in linters):
            found += _new_comments(job, change, directive)
    return found


def _new_comments(job: Job, change: Change, pattern: re.Pattern[str]) -> Iterator[Suppression]:
    """A comment that was already there is not new, though its line was edited or moved."""
    old, new = job.lines(job.base, change.old_path), job.lines(job.head, change.path)
    spans = job.spans(change)
    moved = Counter(line.strip() for s in spans for line in old[s.old_start : s.old_end])
    for span in spans:
        replaced = old[span.old_start : span.old_end]
        kept = Counter(found[0] for line in replaced for found in pattern.finditer(line))
        for index in range(span.new_start, span.new_end):
            directives = [found[0] for found in pattern.finditer(new[index])]
            if directives and moved[new[index].strip()] > 0:
                moved[new[index].strip()] -= 1
                continue
            for directive in directives:
                if kept[directive] > 0:
                    kept[directive] -= 1
                else:
                    yield Suppression(change.path, index + 1, "comment", directive[:200])
