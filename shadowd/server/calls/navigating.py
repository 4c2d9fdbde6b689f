"""Calls that find their way in a shadow's code."""

from functools import partial

from google.protobuf.message import Message

from shadowd.lint.navigation import Position, Question
from shadowd.paths import RelPath
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.usecases.check.grep import Search, grep
from shadowd.usecases.check.nav import Located, navigate
from shadowd.usecases.check.rename_symbol import rename_symbol
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class NavigatingCalls(Calls):
    @rpc
    async def Navigate(self, request: pb.NavigateRequest, context: Context) -> Message:
        question = requests.choice(Question, request.question or "?", "question")
        assert question
        at = _position(request.position)
        asked = question, Position(at.path) if question is Question.SYMBOLS else at, request.query
        work = partial(navigate, self.app.drafts, self.app.engine, request.shadow_id, *asked)
        found = await self.perform(context, pb.NavigateResponse, work, writes=False)
        return pb.NavigateResponse(found=_found(found))

    @rpc
    async def RenameSymbol(self, request: pb.RenameSymbolRequest, context: Context) -> Message:
        asked = _position(request.position), request.name, requests.if_revision(request)
        work = partial(rename_symbol, self.app.drafts, self.app.engine, request.shadow_id, *asked)
        revised = await self.perform(context, pb.RenameSymbolResponse, work, writes=True)
        return pb.RenameSymbolResponse(result=replies.revision(revised))

    @rpc
    async def Grep(self, request: pb.GrepRequest, context: Context) -> Message:
        pattern, paths = from_wire(request.pattern), list(map(from_wire, request.paths))
        search = Search(pattern, paths, request.ignore_case, request.fixed, request.limit)
        found = await self.call(grep, self.app.drafts, request.shadow_id, search)
        return pb.GrepResponse(found=_found(found))


def _position(message: pb.Position) -> Position:
    return Position(RelPath(from_wire(message.path)), message.line, message.column)


def _found(found: Located) -> pb.Locations:
    return encode(pb.Locations, found, text=found.text[:100_000], **replies.about(found.shadow))
