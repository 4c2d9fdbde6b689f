"""Calls that put a task to a model, or word it for a chat window."""

import asyncio
import functools

from google.protobuf.message import Message

from shadowd.lint.job import Lines
from shadowd.paths import RelPath
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.usecases.ask.ask import Order
from shadowd.usecases.ask.prompt import PromptOptions
from shadowd.usecases.ask.question import Task
from shadowd.usecases.ask.rival import Round
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class AskingCalls(Calls):
    @rpc
    async def Prompt(self, request: pb.PromptRequest, context: Context) -> Message:
        task = Task(from_wire(request.task), list(map(from_wire, request.paths)))
        choice = request.model, request.tools, request.format, request.tokens, request.follow_up
        options, prompt = PromptOptions(task, *choice), self.app.prompt
        if request.workspace and not request.shadow_id:
            found = await self.call(prompt.of_workspace, from_wire(request.workspace), options)
            return encode(pb.PromptResponse, found, shadow_id="", revision=0)
        shadow, found = await self.call(prompt.of_shadow, request.shadow_id, options)
        return encode(pb.PromptResponse, found, **replies.about(shadow))

    @rpc
    async def Ask(self, request: pb.AskRequest, context: Context) -> Message:
        news: asyncio.Queue[pb.Progress] = asyncio.Queue()

        def on_round(each: Round) -> None:
            news.put_nowait(pb.Progress(round=encode(pb.Round, each)))

        work = functools.partial(self.app.ask, _order(request), on_round)
        asked = await self.perform(
            context, pb.AskResponse, work, writes=False, gated=False, news=news
        )
        return encode(
            pb.AskResponse,
            asked,
            progress=None,
            ranking=map(replies.candidate, asked.ranking),
            report=asked.linted and replies.report(asked.linted),
            promotion=asked.promoted and replies.promotion(asked.promoted),
            input_tokens=sum(each.input_tokens for each in asked.rounds),
            output_tokens=sum(each.output_tokens for each in asked.rounds),
        )


def _order(request: pb.AskRequest) -> Order:
    lines = request.selection
    selection = Lines(RelPath(from_wire(lines.path)), lines.first, lines.last)
    paths, opened = (list(map(from_wire, each)) for each in (request.paths, request.open_paths))
    return Order(
        requests.open_options(request.open),
        Task(from_wire(request.task), paths, opened, selection if lines.path else None),
        list(map(from_wire, request.models)),
        request.rivals,
        request.rounds,
        request.tokens,
        request.promote,
        requests.lint_options(request.options, request.open.python_prefix),
        requests.check_options(request.check),
        requests.umask(request),
    )
