"""Results as lines for a person: the verdict first, then the details, then what to do next."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from shadowctl.terminal import Line, Styled

if TYPE_CHECKING:
    from datetime import datetime

    from shadowd_client import results

_SEVERITY_STYLES = {"error": "bold red", "warning": "yellow", "information": "blue"}
_CHANGE_STYLES = {"added": "green", "modified": "yellow", "deleted": "red", "renamed": "cyan"}
_PATCH_STYLES = (("diff ", "bold"), ("+++ ", "bold"), ("--- ", "bold"), ("@@", "cyan"))
_RUNNER_OUTCOMES = {"missing": "did not run", "no_tests": "has no tests"}
MAX_FINDINGS, _MAX_TESTS = 50, 10


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    units = (1, 0.001, "ms"), (120, 1, "s"), (7200, 60, "min"), (172800, 3600, "h")
    for limit, unit, name in units:
        if seconds < limit:
            return f"{seconds / unit:.{1 if name == 's' and seconds < 10 else 0}f} {name}"
    return f"{seconds / 86400:.0f} days"


def table(rows: Sequence[Sequence[str]]) -> Iterator[Line]:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        text = "  ".join(map(str.ljust, row, widths)).rstrip()
        yield text if number else [Styled(text, "bold")]


def age(time: "datetime") -> str:
    from datetime import UTC, datetime

    seconds = max((datetime.now(UTC) - time).total_seconds(), 0) // 1
    return f"{seconds:.0f} s" if seconds < 120 else span(seconds)


def size(number: int) -> str:
    return f"{number / 1e6:,.1f} MB"


def shadow_table(shadows: Sequence["results.ShadowInfo"]) -> Iterator[Line]:
    rows = [["ID", "NAME", "GROUP", "STATE", "REVISION", "CHANGED", "IDLE", "WORKSPACE"]]
    for s in shadows:
        facts = (s.state, str(s.revision), count(s.changed_files, "file"), age(s.active_at))
        rows.append([s.id, s.name or "-", s.group or "-", *facts, s.workspace])
    grouped = any(shadow.group for shadow in shadows)
    return table(rows if grouped else [row[:2] + row[3:] for row in rows])


def some_files(files: Sequence["results.FileChange"], total: int) -> str:
    named = ", ".join(file.path for file in files[:3]) or "-"
    return f"{named} and {total - 3:,} more" if total > 3 else named


def file_name(file: "results.FileChange") -> str:
    return f"{file.old_path} -> {file.path}" if file.old_path else file.path


def file_lines(files: Iterable["results.FileChange"]) -> Iterator[Line]:
    for file in files:
        change = Styled(f"{file.change:<9}", _CHANGE_STYLES.get(file.change, ""))
        yield ["  ", change, file_name(file)]


def stat_lines(diff: "results.Diff") -> Iterator[Line]:
    width = max((len(file_name(file)) for file in diff.files), default=0)
    for file in diff.files:
        counts: list[str | Styled] = [Styled(f"+{file.added}", "green"), " "]
        counts.append(Styled(f"-{file.removed}", "red"))
        yield [
            f"{file_name(file):<{width}}  {file.change:<8}  ",
            *(["left out"] if file.omitted else ["binary"] if file.binary else counts),
        ]
        yield from (f"  cell {cell.number}  {_cell_change(cell)}" for cell in file.cells)
    added, removed = (sum(getattr(f, key) for f in diff.files) for key in ("added", "removed"))
    yield f"{count(len(diff.files), 'file')} changed, +{added} -{removed}"


def diff_lines(diff: "results.Diff") -> Iterator[Line]:
    """For a reader, a notebook's cells stand in for the patch of its JSON."""
    sections = re.split(r"(?m)^(?=diff --git )", diff.patch.decode(errors="surrogateescape"))[1:]
    if len(sections) != len(diff.files):  # a file that became a link has two
        yield from patch_lines("".join(sections))
        return
    for file, section in zip(diff.files, sections, strict=True):
        yield from cell_lines(file) if file.cells else patch_lines(section)


def _cell_change(cell: "results.CellDiff") -> str:
    return "moved" if cell.change == "renamed" else cell.change


def cell_lines(file: "results.FileDiff") -> Iterator[Line]:
    for cell in file.cells:
        title = f"{file_name(file)}, cell {cell.number} ({cell.language}): {_cell_change(cell)}"
        yield [Styled(title, "bold")]
        yield from patch_lines(cell.patch)


def patch_lines(patch: str) -> Iterator[Line]:
    for line in re.split(r"\r?\n", patch)[:-1]:
        styles = (*_PATCH_STYLES, ("+", "green"), ("-", "red"))
        yield [Styled(line, next((style for start, style in styles if line.startswith(start)), ""))]


def policy_text(policy: "results.Policy", sandbox: "results.SandboxInfo | None") -> str:
    """The backend is named if it has gaps. An older daemon names none."""
    backend = f" by {sandbox.backend}" if sandbox and sandbox.gaps else ""
    holes = ", ".join([*policy.allow_hosts, *(f"port {port}" for port in policy.connect)])
    network = "network" if policy.network else f"no network{holes and f' but {holes}'}"
    return f"sandbox {policy.sandbox}{backend}, {network}"


def outcome(run: "results.CommandResult") -> str:
    if run.limit:
        return f"was ended at its limit on {run.limit}"
    if run.timed_out or run.cancelled:
        return "timed out" if run.timed_out else "was cancelled"
    return f"failed with status {run.exit_code}" if run.exit_code else "passed"


def location_lines(found: "results.Locations") -> Iterator[Line]:
    yield from found.text.splitlines()
    for each in found.locations:
        name = f"{each.container}.{each.name}" if each.container else each.name
        about = f"{each.kind} {name}" if name else each.line_text.strip()
        yield [Styled(f"{each.path}:{each.line}:{each.column}", "bold"), about and f"  {about}"]
    if found.truncated:
        yield f"There are more than these {len(found.locations):,}."
    if not found.text and not found.locations:
        yield "Nothing found."


def report_lines(
    report: "results.Report", *, everything: bool = False, shown: Sequence["results.Finding"] = ()
) -> Iterator[Line]:
    """`shown` are the findings that stand above it already."""
    yield from [""] if shown else ()
    yield verdict_line(report)
    serious = [f for f in report.introduced if f.severity != "information" and f not in shown]
    notes = [finding for finding in report.introduced if finding.severity == "information"]
    yield from finding_lines([*serious, *notes], None if everything else MAX_FINDINGS)
    if report.tests:
        yield from test_report_lines(report.tests, _MAX_TESTS)
    if report.existing:
        yield ""
        yield [Styled(f"There before: {count(len(report.existing), 'finding')}", "bold")]
        yield from finding_lines(report.existing, None)
    remarks = list(remark_lines(report, "--allow-unchecked accepts that."))
    if remarks:
        yield ""
        yield from remarks


def verdict_line(report: "results.Report") -> Line:
    new = Counter(finding.severity for finding in report.introduced)
    parts = [count(new[kind], f"new {kind}") for kind in ("error", "warning") if new[kind]]
    tests = report.tests
    broken = [count(len(tests.introduced), "broken test")] if tests and tests.introduced else []
    parts, style = [*broken, *parts], "bold red" if new["error"] or broken else "bold yellow"
    if report.clean:
        parts, style = ["Clean in the changed files" if report.quick else "Clean"], "bold green"
    elif not report.complete:
        parts.append(
            "incomplete" if parts else "Incomplete: nothing found, but not all was checked"
        )
    rest = [count(new["information"], "note")] if new["information"] else []
    if fixed := sum(finding.severity != "information" for finding in report.fixed):
        rest.append(f"{fixed:,} fixed")
    if tests and tests.fixed:
        rest.append(f"{count(len(tests.fixed), 'test')} fixed")
    facts = f" ({count(report.changed_files, 'file')} changed, {span(report.time)})"
    return [Styled(", ".join(parts), style), *(f", {part}" for part in rest), Styled(facts, "dim")]


def test_report_lines(tests: "results.TestReport", limit: int) -> Iterator[Line]:
    for test in tests.introduced[:limit]:
        place = f"{test.path}:{test.line}" if test.line else test.path
        yield ""
        yield [Styled(place and f"{place}  ", "bold"), Styled("broken", "bold red"), f"  {test.id}"]
        yield from (f"    {line}" for line in test.message.split("\n"))
    if rest := tests.introduced[limit:]:
        yield ""
        yield f"... and {len(rest):,} more, in:"
        files = Counter(test.path or test.runner for test in rest)
        yield from (f"  {path}  {number}" for path, number in files.most_common(limit))
    yield from [""] if tests.runners else []
    for run in tests.runners:
        name, (first, *more) = f"{run.name}{run.root and f' in {run.root}'}", run.detail.split("\n")
        if run.failed and run.outcome != "stopped":
            outcome = _RUNNER_OUTCOMES.get(run.outcome, run.outcome.replace("_", " "))
            yield [Styled(f"{name} {outcome}: ", "yellow"), first]
        elif run.outcome != "disabled":
            end = ", and stopped at the first broken one" if run.outcome == "stopped" else ""
            why = run.reason and f": {run.reason}"
            yield f"{name} ran {run.ran:,} of {count(run.total, 'test')}{end}{why}"
            more = [first, *more] if first else []
        yield from (f"  {line}" for line in more)
        yield from (
            f"  on {part.worker}: {count(part.tests, 'test')}, and {part.base_tests:,} on the base"
            for part in run.parts
        )
    for title, found in (("Flaky", tests.flaky), ("Already failing", tests.already_failing)):
        if found:
            named = ", ".join(test.id for test in found[:3])
            rest_of = f" and {len(found) - 3:,} more" if found[3:] else ""
            yield [Styled(f"{title}: ", "yellow"), named, rest_of]
            yield from (
                [Styled(f"    {line}", "dim")] for line in found[0].message.splitlines()[:1]
            )
    if (policy := policy_text(tests.policy, tests.sandbox)) != "sandbox shadow-write, no network":
        yield [Styled(f"The tests ran with {policy}.", "dim")]


def _file(path: str, cell: int) -> str:
    return f"{path}:cell {cell}" if cell else path


def _line_of(finding: "results.Finding") -> tuple[str, int, int]:
    return finding.path, finding.cell, finding.line


def finding_lines(
    findings: Sequence["results.Finding"],
    limit: int | None,
    rest: str = ", which --json gives in full:",
) -> Iterator[Line]:
    if findings:
        yield ""
    shown = findings[:limit]
    for finding, following in zip(shown, [*shown[1:], None], strict=False):
        summary, *notes = finding.message.split("\n")
        severity = "note" if finding.severity == "information" else finding.severity
        yield [
            Styled(f"{_file(finding.path, finding.cell)}:{finding.line}:{finding.column}", "bold"),
            "  ",
            Styled(severity, _SEVERITY_STYLES.get(finding.severity, "")),
            "  ",
            Styled(f"{finding.source} {finding.code}", "dim"),
            f"  {summary}",
        ]
        yield from ([Styled(f"    {note}", "dim")] for note in notes)
        for fix in finding.fixes:
            yield [Styled(f"    {'safe fix' if fix.safe else 'fix'}: ", "green"), fix.title]
        same_line = following and _line_of(following) == _line_of(finding)
        if finding.line_text.strip() and not same_line:
            yield [Styled(f"{finding.line:>3} | ", "dim"), finding.line_text[:200]]
    if more := findings[len(shown) :]:
        files = Counter(finding.path for finding in more)
        yield f"... and {len(more):,} more{rest}"
        yield from (f"  {path}  {number}" for path, number in files.items())


def remark_lines(report: "results.Report", way_out: str = "") -> Iterator[Line]:
    for run in report.linters:
        if run.failed:
            first, *rest = run.detail.split("\n")
            outcome = {
                "bad_config": "cannot use its config",
                "missing": "is missing",
                "untrusted": "did not run",
            }.get(run.outcome, run.outcome.replace("_", " "))
            yield [
                Styled(f"{run.name}{run.root and f' in {run.root}'} {outcome}: ", "yellow"),
                first,
            ]
            yield from (f"  {line}" for line in rest)
    for file in sorted(report.unchecked, key=lambda file: not file.is_source)[:MAX_FINDINGS]:
        style = "yellow" if file.is_source else "dim"
        yield [Styled("Unchecked: ", style), f"{file.path} ({file.reason})"]
    if (unlisted := len(report.unchecked) - MAX_FINDINGS) > 0:
        yield f"... and {count(unlisted, 'more unchecked file')}, which --json lists."
    runners = report.tests.runners if report.tests else []
    failed = [run for run in runners if run.failed and run.outcome != "no_tests"]
    if way_out and not report.complete and not failed and not any(r.failed for r in report.linters):
        yield way_out
    for found in report.suppressions[:MAX_FINDINGS]:
        place = f"{_file(found.path, found.cell)}:{found.line}" if found.line else found.path
        yield [Styled("Could hide findings: ", "yellow"), f"{place}  {found.text}"]
    if more := report.suppressions[MAX_FINDINGS:]:
        yield f"... and {len(more):,} more, which --json gives in full."
    yield from ([Styled(notice, "dim")] for notice in report.notices)
