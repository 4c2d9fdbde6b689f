"""Calls that lint."""

import asyncio
import contextlib
import functools
from collections.abc import Iterator

from google.protobuf.message import Message

from shadowd.lint.report import Severity
from shadowd.server import wire, wire_commands, wire_reports
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.calls.promoting import promotion
from shadowd.server.streams import with_progress
from shadowd.shadows.comparing import Candidate, compare
from shadowd.shadows.fixing import fix
from shadowd.shadows.linting import lint
from shadowd.shadows.trying import Trial, try_edit
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class CheckingCalls(Calls):
    @rpc
    async def Lint(self, request: pb.LintRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, request.python_prefix)
        if request.fix:
            fixing = functools.partial(
                fix, self.core, request.shadow_id, options, wire.if_revision(request)
            )
            revised, linted = await with_progress(self.core, context, pb.LintResponse, fixing)
            return pb.LintResponse(
                report=wire_reports.report(linted), result=wire.revision(revised)
            )
        work = functools.partial(lint, self.core, request.shadow_id, options)
        linted = await with_progress(self.core, context, pb.LintResponse, work)
        return pb.LintResponse(report=wire_reports.report(linted))

    @rpc
    async def TryEdit(self, request: pb.TryEditRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, "")
        opening, edit = wire.open_options(request.open), wire.edit(request.edit)
        tests, umask = wire_commands.tests(request), wire.umask(request)
        trial = Trial(opening, edit, options, request.promote, request.keep, tests, umask)
        with _until_the_client_leaves() as left:
            work = functools.partial(try_edit, self.core, trial, left)
            tried = await with_progress(self.core, context, pb.TryEditResponse, work)
        reply = pb.TryEditResponse(
            result=wire.applied(tried.applied),
            report=wire_reports.report(tried.linted),
            promotion=promotion(tried.promoted) if tried.promoted else None,
            run=wire_commands.tested(tried.tested),
        )
        reply.result.warnings.extend(wire.texts(tried.warnings))
        if tried.held_back:
            reply.promotion.shadow_id = reply.report.shadow_id
            reply.promotion.MergeFrom(pb.Promotion(refusal=wire.refusal(tried.held_back)))
        return reply

    @rpc
    async def Compare(self, request: pb.CompareRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, request.python_prefix)
        group, tests = (request.group, from_wire(request.cwd)), wire_commands.tests(request)
        with _until_the_client_leaves() as left:
            work = functools.partial(compare, self.core, *group, options, tests, request.jobs, left)
            ranking = await with_progress(self.core, context, pb.CompareResponse, work)
        return pb.CompareResponse(group=request.group, ranking=map(_candidate, ranking))


@contextlib.contextmanager
def _until_the_client_leaves() -> Iterator[asyncio.Event]:
    """A call runs to its end without its client, but its commands do not."""
    left = asyncio.Event()
    try:
        yield left
    finally:
        left.set()


def _candidate(candidate: Candidate) -> pb.Candidate:
    report = candidate.linted.report
    return pb.Candidate(
        id=candidate.shadow.id,
        name=candidate.shadow.name,
        revision=candidate.shadow.revision,
        clean=report.clean,
        complete=report.complete,
        errors=candidate.count(Severity.ERROR),
        warnings=candidate.count(Severity.WARNING),
        suppressions=len(report.suppressions),
        changed_files=candidate.linted.changed_files,
        added=candidate.added,
        removed=candidate.removed,
        run=wire_commands.tested(candidate.tested),
    )
