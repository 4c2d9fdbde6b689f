"""check, try, apply, lint, compare."""

import argparse
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.commands.files import revision_lines
from shadowctl.commands.promoting import promotion_lines
from shadowctl.commands.running import (
    add_check_options,
    add_run_options,
    add_test_options,
    run_options,
    test_lines,
    test_options,
)
from shadowctl.exits import Exit, UsageError, for_report
from shadowctl.invocation import Invocation, fields
from shadowctl.streaming import add_stream, follow
from shadowctl.terminal import Line
from shadowctl.wording import count, outcome, report_lines, table
from shadowd_client.errors import Refused, ShadowdError, Unavailable
from shadowd_client.places import find_workspace

if TYPE_CHECKING:
    from shadowd_client import results

_EDIT, _LINT = ("path", "format", "repair", "model"), ("quick", "allow_unchecked")


def register(commands: shared.Commands) -> None:
    summary = "lint a change, and run the project's commands and tests that it can affect"
    parser = shared.command(commands, "check", _check, summary)
    text = "a shadow; without one, the workspace's uncommitted changes are checked"
    parser.add_argument("id", metavar="ID", nargs="?", help=text)
    text = "check all that has changed since the merge base with this branch or commit"
    parser.add_argument("--since", metavar="REF", help=text)
    shared.add_workspace(parser)
    add_check_options(parser, optional=False)
    shared.add_allow_unchecked(parser)
    text = "first apply the safe fixes and the project's formatters to the shadow, as a revision"
    shared.switch(parser, "--fix", text)
    shared.add_if_revision(parser)
    add_run_options(parser, cwd=False)
    add_stream(parser)

    parser = shared.command(commands, "try", _try, "say what an edit would break; write nothing")
    shared.add_edit(parser)
    shared.add_workspace(parser)
    shared.switch(parser, "--promote", "write the change if it is clean")
    shared.switch(parser, "--keep", "leave the shadow open")
    shared.add_names(parser)
    shared.add_lint_options(parser)
    text = "also run this shell command, which must pass for --promote"
    parser.add_argument("--run", dest="script", metavar="CMD", help=text)
    add_stream(parser)
    add_test_options(parser)

    summary = "apply edit text to a shadow, all or nothing"
    parser = shared.on_shadow(commands, "apply", _apply, summary)
    shared.add_edit(parser)
    shared.switch(parser, "--lint", "lint afterwards")
    shared.add_lint_options(parser)
    shared.add_if_revision(parser)

    parser = shared.on_shadow(commands, "lint", _lint, "say what a shadow's changes break and fix")
    shared.add_lint_options(parser)
    shared.switch(parser, "--all", "show the old findings too")
    text = "show the old findings on these lines too; may repeat"
    parser.add_argument(
        "--lines", type=_lines, action="append", default=[], metavar="PATH:FIRST-LAST", help=text
    )
    shared.switch(parser, "--fixes", "show each finding's quick fixes")
    shared.switch(parser, "--fix", "first apply the safe fixes for what is new, as a revision")
    shared.switch(parser, "--sarif", "print a SARIF 2.1.0 log")
    add_stream(parser)
    shared.add_if_revision(parser)

    summary = "lint and test a group's shadows, and rank them"
    parser = shared.command(commands, "compare", _compare, summary)
    parser.add_argument("group", metavar="GROUP", help="as given to `open --group`")
    shared.add_lint_options(parser)
    shared.takes_command(parser, "GROUP", " [-- CMD...]")
    text = "how many run the command at once; by default one for each core"
    parser.add_argument("--jobs", type=shared.positive, default=0, metavar="N", help=text)
    add_test_options(parser)


def _check(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    shown = follow(arguments, invocation)
    options = shared.picked(arguments, "all_tests", "fail_fast", "allow_unchecked")
    options |= run_options(arguments)
    if arguments.since == "":
        raise UsageError("--since is empty.", "Name a branch or a commit, or leave it out.")
    if arguments.if_revision is not None and not arguments.fix:
        raise UsageError("--if-revision goes with --fix.")
    if arguments.id is None and arguments.fix:
        message = "--fix needs a shadow, as a check never writes the workspace."
        raise UsageError(message, "Name one, or run the formatter yourself.")
    if arguments.id is None:
        workspace = arguments.workspace or find_workspace()
        report = invocation.daemon().check(workspace, since=arguments.since, **options)
    elif arguments.since or arguments.workspace:
        raise UsageError("A shadow has its own base, so it takes no --since or --workspace.")
    elif arguments.fix:
        shadow = invocation.shadow(arguments)
        done = shadow.fix_and_check(**options, if_revision=arguments.if_revision)
        lines = [*report_lines(done.report), "", *_fix_lines(done.result)]
        invocation.result(fields(done.result) | fields(done.report), lines)
        return for_report(done.report)
    else:
        report = invocation.shadow(arguments).check(**options)
    invocation.result(fields(report), report_lines(report, shown=shown))
    return for_report(report)


def _fix_lines(changed: "results.Revision") -> Iterable[Line]:
    return revision_lines(changed) if changed.files else ["No safe fix applies."]


def _try(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    shown = follow(arguments, invocation)
    if arguments.promote and arguments.quick:
        message = "--quick does not see what a change breaks elsewhere, so it cannot --promote."
        raise UsageError(message, "Leave out one of the two.")
    options = test_options(arguments, arguments.script, "with --run")
    text = shared.read_edit(arguments, invocation)
    options |= shared.picked(arguments, *_EDIT, *_LINT, "name", "group", "promote", "keep")
    workspace = arguments.workspace or find_workspace()
    trial = invocation.daemon().try_edit(workspace, text, run=arguments.script, **options)
    report, promotion = trial.report, trial.promotion
    data = fields(trial.result) | fields(report)
    data["promotion_id"] = promotion.id if promotion else ""
    data["conflicts"] = promotion.conflicts if promotion else []
    data["run"] = trial.run
    invocation.warn([*trial.result.warnings, *(promotion.warnings if promotion else ())])
    failed = trial.run is not None and not trial.run.passed
    lines: list[Line] = [*report_lines(report, shown=shown), ""]
    if trial.run:
        ran = [*test_lines(trial.run, "The command"), ""]
        if failed and report.clean:  # the worse news comes first, and nothing says "Clean"
            lines = [*ran, "The linters found nothing new.", *lines[1:]]
        else:
            lines += ran
    if promotion and promotion.refusal:
        if not invocation.as_json:
            invocation.out.print(lines)
        invocation.fail(Refused(**vars(promotion.refusal)), data)
        return Exit.REFUSED
    if promotion:
        lines += promotion_lines(promotion)
    elif arguments.keep:
        lines.append(f"Nothing was written. The shadow is {report.shadow_id}.")
    elif report.clean and not failed:
        lines.append(
            "Nothing was written. Write it with --promote, or keep the shadow with --keep."
        )
    else:
        lines.append("Nothing was written. Keep the shadow with --keep.")
    invocation.result(data, lines)
    return Exit.FINDINGS if failed else for_report(report)


def _apply(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    if not arguments.lint and (arguments.quick or arguments.allow_unchecked):
        raise UsageError("--quick and --allow-unchecked go with --lint.")
    text = shared.read_edit(arguments, invocation)
    shadow = invocation.shadow(arguments)
    result = shadow.apply(text, **shared.picked(arguments, *_EDIT, "if_revision"))
    invocation.warn(result.warnings)
    if not arguments.lint:
        invocation.result(fields(result), revision_lines(result))
        return Exit.OK
    try:
        report = shadow.lint(arguments.quick, allow_unchecked=arguments.allow_unchecked)
    except ShadowdError as error:  # exit 3 would say that nothing changed
        message = f"The edit is revision {result.revision}, but was not linted. {error.message}"
        invocation.fail(Unavailable(error.code, message, error.hint), fields(result))
        return Exit.NO_ANSWER
    lines = [*report_lines(report), "", *revision_lines(result)]
    invocation.result(fields(result) | fields(report), lines)
    return for_report(report)


def _lines(text: str) -> tuple[str, int, int]:
    found = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
    if not found or int(found[3] or found[2]) < int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as shop/cart.py:10-20")
    return found[1], int(found[2]), int(found[3] or found[2])


def _lint(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    if arguments.if_revision is not None and not arguments.fix:
        raise UsageError("--if-revision goes with --fix.")
    shown = follow(arguments, invocation)
    shadow, changed = invocation.shadow(arguments), None
    options = shared.picked(arguments, "quick", "all", "allow_unchecked", "fixes")
    if arguments.fix:
        done = shadow.fix(**options, ranges=arguments.lines, if_revision=arguments.if_revision)
        report, changed = done.report, done.result
    else:
        report = shadow.lint(**options, ranges=arguments.lines)
    lines = list(report_lines(report, everything=arguments.all, shown=shown))
    if changed:
        lines += ["", *_fix_lines(changed)]
    invocation.as_json |= arguments.sarif
    data = (fields(changed) if changed else {}) | fields(report)
    invocation.result(report.sarif() if arguments.sarif else data, lines)
    return for_report(report)


def _compare(arguments: argparse.Namespace, invocation: Invocation) -> None:
    options = test_options(arguments, arguments.words, "after --")
    options |= shared.picked(arguments, *_LINT, "jobs")
    found = invocation.daemon().compare(arguments.group, arguments.words, **options)
    runs = [(c.name or c.id, c.run) for c in found.ranking if c.run]
    tails = [line for name, run in runs for line in ("", *test_lines(run, name))]
    best = found.ranking[0]
    name = best.name or best.id
    if not best.changed_files:
        verdict = "None of them changes anything."
    else:
        verdict = f"Best: {name}" + ("" if best.clean else ", though it is not clean")
        if best.run and not best.run.passed:
            verdict = f"Best: {name}, though its command {outcome(best.run)}"
    invocation.result(fields(found), [verdict, "", *ranking_table(found.ranking), *tails])


def ranking_table(ranking: Sequence["results.Candidate"]) -> Iterator[Line]:
    """A column that would be empty is left out."""
    rows = [["#", "ID", "NAME", "COMMAND", "BROKEN TESTS", "ERRORS", "COMPLETE", "SUPPRESSIONS"]]
    rows[0] += "WARNINGS", "CHANGE"
    for place, c in enumerate(ranking, 1):
        run = outcome(c.run) + (", tests changed" if c.run.changed_tests else "") if c.run else ""
        broken = len(c.tests.introduced) if c.tests else ""
        size = f"{count(c.changed_files, 'file')}, +{c.added} -{c.removed}"
        marks = c.errors, "yes" if c.complete else "no", c.suppressions, c.warnings
        cells = place, c.id, c.name or "-", run, broken, *marks, size if c.changed_files else "none"
        rows.append(list(map(str, cells)))
    columns = (column for column in zip(*rows, strict=True) if any(column[1:]))
    return table(list(zip(*columns, strict=True)))
