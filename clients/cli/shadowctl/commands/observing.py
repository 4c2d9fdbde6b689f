"""events, stats."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line, Styled
from shadowctl.wording import size, span, table
from shadowd_client.errors import Unavailable

if TYPE_CHECKING:
    from shadowd_client import Event, Stats


def register(commands: shared.Commands) -> None:
    parser = shared.command(commands, "events", _events, "print what happens, one event a line")
    parser.add_argument("--workspace", metavar="DIR", help="only this workspace's")
    text = "start after the event with this sequence number; 0 gives all that are remembered"
    parser.add_argument("--after", type=shared.revision, metavar="N", help=text)

    shared.command(commands, "stats", _stats, "show figures on edits, memory and disk")


def _events(arguments: argparse.Namespace, invocation: Invocation) -> None:
    with invocation.daemon().events(arguments.workspace, after=arguments.after) as events:
        for event in events:
            invocation.result(fields(event), [_event_line(event)], spread=False)
    raise Unavailable("no_daemon", "shadowd has stopped.", "Run the command again to start it.")


def _event_line(event: "Event") -> Line:
    about = f"{event.shadow_id} revision {event.revision}" if event.shadow_id else event.workspace
    paths = ", ".join(event.paths[:3]) + (", ..." if event.paths[3:] else "")
    return [
        Styled(f"{event.time.astimezone():%H:%M:%S}  ", "dim"),
        Styled(event.kind.replace("_", " "), "bold"),
        *(f"  {part}" for part in (about, event.detail, paths) if part),
    ]


def _stats(arguments: argparse.Namespace, invocation: Invocation) -> None:
    stats = invocation.daemon().stats()
    lines: list[Line] = [f"Memory {size(stats.memory_bytes)}, disk {size(stats.disk_bytes)}"]
    for rows in (_edits(stats), _survival(stats), _usage(stats)):
        if len(listed := list(rows)) > 1:
            lines += ["", *table(listed)]
    if tried := sum(tally.count for tally in stats.repairs):
        lines += ["", f"Repaired: {stats.repair_rate:.0%} of {tried:,} tried"]
    invocation.result(fields(stats), lines)


def _edits(stats: "Stats") -> Iterator[tuple[str, ...]]:
    yield "FORMAT", "MODEL", "APPLIED", "HUNKS BY PASS", "REFUSED"
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for tally in stats.outcomes:
        outcomes[tally.format, tally.model][tally.value] = tally.count
    for key, counts in outcomes.items():
        total, applied = counts.total(), counts.pop("applied", 0)
        passes = [f"{t.value}: {t.count}" for t in stats.passes if (t.format, t.model) == key]
        refused = [f"{code}: {number}" for code, number in counts.most_common()]
        cells = (*key, f"{applied} of {total}", ", ".join(passes), ", ".join(refused))
        yield tuple(cell or "-" for cell in cells)


def _survival(stats: "Stats") -> Iterator[tuple[str, ...]]:
    yield "AFTER PROMOTION", "SAMPLES", "FOUR-GRAM", "NO-REVERT", "ON ANOTHER BRANCH"
    for s in stats.survival:
        scores = f"{s.four_gram:.2f}", f"{s.no_revert:.2f}"
        after = span(s.seconds) if s.seconds else "0 s"
        yield after, str(s.samples), *scores, str(s.branch_changes)


def _usage(stats: "Stats") -> Iterator[tuple[str, ...]]:
    yield "WORKSPACE", "SHADOWS", "STORED", "STAGE", "VIEWS", "LINTER MEMORY"
    for u in stats.workspaces:
        sizes = u.store_bytes, u.stage_bytes, u.view_bytes, u.linter_memory_bytes
        yield u.workspace, str(u.open_shadows), *map(size, sizes)
