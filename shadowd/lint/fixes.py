"""Asks the linters for their findings' quick fixes."""

import contextlib
from collections import defaultdict
from dataclasses import replace

from shadowd.lint.report import Finding, Fix, LinterFailed, Outcome, Report
from shadowd.lint.stage import Stage
from shadowd.lint.turn import Turn
from shadowd.paths import RelPath
from shadowd.workspace.scanner import Progress

_MAX_FILES = 200


async def with_fixes(stage: Stage, turns: list[Turn], report: Report, progress: Progress) -> Report:
    """A linter that fails at this leaves its findings without any."""
    fixes: dict[Finding, tuple[Fix, ...]] = {}
    turns = [
        turn
        for turn in turns
        if turn.outcome is Outcome.OK and not turn.session.linter.is_supplement
    ]
    await stage.show(((turn.session, turn.trees[1]) for turn in turns), progress)
    for turn in turns:
        session, by_path = turn.session, defaultdict[RelPath, list[Finding]](list)
        for finding in (*report.introduced, *report.existing):
            if finding.source == session.linter.name and finding.path in turn.findings[1]:
                by_path[finding.path].append(finding)
        with contextlib.suppress(LinterFailed):
            async with session.guarded(turn.timeout):
                for findings in list(by_path.values())[:_MAX_FILES]:
                    fixes.update(
                        zip(findings, await session.fixes(turn.trees[1], findings), strict=True)
                    )

    def equipped(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(f._replace(fixes=fixes.get(f, f.fixes)) for f in findings)

    return replace(
        report, introduced=equipped(report.introduced), existing=equipped(report.existing)
    )
