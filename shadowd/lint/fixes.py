"""Asks the linters for their findings' quick fixes."""

import contextlib
from collections import defaultdict
from dataclasses import replace

from shadowd.lint.report import Finding, Fix, LinterFailed, Outcome, Report
from shadowd.lint.stage import Stage
from shadowd.lint.task import LinterTask
from shadowd.paths import RelPath
from shadowd.workspace.scanner import Progress

_MAX_FILES = 200


async def with_fixes(
    stage: Stage, tasks: list[LinterTask], report: Report, progress: Progress
) -> Report:
    """A linter that fails at this leaves its findings without any."""
    fixes: dict[Finding, tuple[Fix, ...]] = {}
    tasks = [
        task
        for task in tasks
        if task.outcome is Outcome.OK and not task.driver.linter.is_supplement
    ]
    await stage.show(((task.driver, task.trees[1]) for task in tasks), progress)
    for task in tasks:
        driver, by_path = task.driver, defaultdict[RelPath, list[Finding]](list)
        for finding in (*report.introduced, *report.existing):
            if finding.source == driver.linter.name and finding.path in task.findings[1]:
                by_path[finding.path].append(finding)
        with contextlib.suppress(LinterFailed):
            async with driver.guarded(task.timeout):
                for findings in list(by_path.values())[:_MAX_FILES]:
                    fixes.update(
                        zip(findings, await driver.fixes(task.trees[1], findings), strict=True)
                    )

    def equipped(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(f._replace(fixes=fixes.get(f, f.fixes)) for f in findings)

    return replace(
        report, introduced=equipped(report.introduced), existing=equipped(report.existing)
    )
