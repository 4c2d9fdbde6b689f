"""Calls that lint."""

import functools

from google.protobuf.message import Message

from shadowd.lint.report import Severity
from shadowd.server import wire, wire_commands, wire_reports
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.calls.promoting import promotion
from shadowd.usecases.check.fix import fix
from shadowd.usecases.compare import Candidate
from shadowd.usecases.trial import Trial
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class CheckingCalls(Calls):
    @rpc
    async def Lint(self, request: pb.LintRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, request.python_prefix)
        reference, fixed = request.shadow_id, None
        if request.fix:
            work = functools.partial(
                fix, self.app.drafts, self.app.lint, reference, options, wire.if_revision(request)
            )
            fixed = await self.perform(context, pb.LintResponse, work, writes=True)
        linting = (
            functools.partial(self.app.lint.revision, fixed.shadow, options)
            if fixed
            else functools.partial(self.app.lint, reference, options)
        )
        linted = await self.perform(context, pb.LintResponse, linting, writes=False)
        return pb.LintResponse(
            report=wire_reports.report(linted), result=wire.revision(fixed) if fixed else None
        )

    @rpc
    async def TryEdit(self, request: pb.TryEditRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, "")
        opening, edit = wire.open_options(request.open), wire.edit(request.edit)
        tests, umask = wire_commands.tests(request), wire.umask(request)
        trial = Trial(opening, edit, options, request.promote, request.keep, tests, umask)
        # No command outlives its client, and without it nothing would be promoted.
        work, writes = functools.partial(self.app.try_edit, trial), trial.promote and not tests
        tried = await self.perform(context, pb.TryEditResponse, work, writes=writes, gated=False)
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
        work = functools.partial(self.app.compare, *group, options, tests, request.jobs)
        ranking = await self.perform(context, pb.CompareResponse, work, writes=False, gated=False)
        return pb.CompareResponse(group=request.group, ranking=map(_candidate, ranking))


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
