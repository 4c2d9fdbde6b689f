"""Calls that judge a change."""

import functools

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.usecases.check.fix import fix
from shadowd.usecases.trial import Trial
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb


class CheckingCalls(Calls):
    @rpc
    async def Lint(self, request: pb.LintRequest, context: Context) -> Message:
        options = requests.lint_options(request.options, request.python_prefix)
        reference, fixed = request.shadow_id, None
        if request.fix:
            asked = reference, options, None, requests.if_revision(request)
            work = functools.partial(fix, self.app.drafts, self.app.lint, *asked)
            fixed = await self.perform(context, pb.LintResponse, work, writes=True)
        linting = functools.partial(self.app.lint, reference, options)
        if fixed:
            linting = functools.partial(self.app.lint.revision, fixed.shadow, options)
        linted = await self.perform(context, pb.LintResponse, linting, writes=False)
        return pb.LintResponse(
            report=replies.report(linted), result=replies.revision(fixed) if fixed else None
        )

    @rpc
    async def Check(self, request: pb.CheckRequest, context: Context) -> Message:
        lint = requests.lint_options(request.options, request.python_prefix)
        options = lint, requests.check_options(request.check)
        if request.shadow_id and (request.workspace or request.since):
            message = "A shadow is compared with its own base, so it takes no workspace or commit."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Leave out one or the other.")
        work, fixed = functools.partial(self.app.check, request.shadow_id, *options), None
        if request.fix and not request.shadow_id:
            message = "Only a shadow can be fixed, as a check never writes the workspace."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Name a shadow, or leave out --fix.")
        if request.fix:
            asked = request.shadow_id, *options, requests.if_revision(request)
            fixing = functools.partial(fix, self.app.drafts, self.app.lint, *asked)
            fixed = await self.perform(context, pb.CheckResponse, fixing, writes=True)
            work = functools.partial(self.app.check.revision, fixed.shadow, *options)
        if not request.shadow_id:
            place = from_wire(request.workspace), from_wire(request.since)
            work = functools.partial(self.app.check.workspace, *place, *options)
        linted = await self.perform(context, pb.CheckResponse, work, writes=False, gated=False)
        result = replies.revision(fixed) if fixed else None
        return pb.CheckResponse(report=replies.report(linted), result=result)

    @rpc
    async def TryEdit(self, request: pb.TryEditRequest, context: Context) -> Message:
        options = requests.lint_options(request.options, "")
        opening, edit = requests.open_options(request.open), requests.edit(request.edit)
        tests, umask = requests.tests(request), requests.umask(request)
        check = requests.check(request)
        trial = Trial(opening, edit, options, request.promote, request.keep, tests, umask, check)
        # No command outlives its client, and without it nothing would be promoted.
        work, writes = (
            functools.partial(self.app.try_edit, trial),
            trial.promote and not (tests or check),
        )
        tried = await self.perform(context, pb.TryEditResponse, work, writes=writes, gated=False)
        reply = pb.TryEditResponse(
            result=replies.applied(tried.applied),
            report=replies.report(tried.linted),
            promotion=replies.promotion(tried.promoted) if tried.promoted else None,
            run=replies.tested(tried.tested),
        )
        reply.result.warnings.extend(map(to_wire, tried.warnings))
        if tried.held_back:
            reply.promotion.shadow_id = reply.report.shadow_id
            reply.promotion.MergeFrom(encode(pb.Promotion, refusal=tried.held_back))
        return reply

    @rpc
    async def Compare(self, request: pb.CompareRequest, context: Context) -> Message:
        options = requests.lint_options(request.options, request.python_prefix)
        group, tests = (request.group, from_wire(request.cwd)), requests.tests(request)
        work = functools.partial(
            self.app.compare, *group, options, requests.check(request), tests, request.jobs
        )
        ranking = await self.perform(context, pb.CompareResponse, work, writes=False, gated=False)
        return pb.CompareResponse(group=request.group, ranking=map(replies.candidate, ranking))
