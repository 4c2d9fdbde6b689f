"""Calls that find their way in a shadow's code."""

import functools

from google.protobuf.message import Message

from shadowd.lint.navigation import Position, Question
from shadowd.paths import RelPath
from shadowd.server import wire
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.streams import with_progress
from shadowd.shadows.navigating import Located, navigate, rename_symbol
from shadowd.shadows.searching import Search, grep
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb


class NavigatingCalls(Calls):
    @rpc
    async def Navigate(self, request: pb.NavigateRequest, context: Context) -> Message:
        question = wire.choice(Question, request.question or "?", "question")
        assert question
        at = (
            _position(request.position)
            if question is not Question.SYMBOLS
            else Position(_position(request.position).path)
        )
        work = functools.partial(
            navigate, self.core, request.shadow_id, question, at, request.query
        )
        return pb.NavigateResponse(
            found=_found(await with_progress(self.core, context, pb.NavigateResponse, work))
        )

    @rpc
    async def RenameSymbol(self, request: pb.RenameSymbolRequest, context: Context) -> Message:
        at, revision = _position(request.position), wire.if_revision(request)
        work = functools.partial(
            rename_symbol, self.core, request.shadow_id, at, request.name, revision
        )
        revised = await with_progress(self.core, context, pb.RenameSymbolResponse, work)
        return pb.RenameSymbolResponse(result=wire.revision(revised))

    @rpc
    async def Grep(self, request: pb.GrepRequest, context: Context) -> Message:
        paths = list(map(from_wire, request.paths))
        search = Search(
            from_wire(request.pattern), paths, request.ignore_case, request.fixed, request.limit
        )
        return pb.GrepResponse(found=_found(await self.core.call(grep, request.shadow_id, search)))


def _position(message: pb.Position) -> Position:
    return Position(RelPath(from_wire(message.path)), message.line, message.column)


def _found(found: Located) -> pb.Locations:
    return pb.Locations(
        shadow_id=found.shadow.id,
        revision=found.shadow.revision,
        locations=[
            pb.Location(**each._replace(path=to_wire(each.path))._asdict())
            for each in found.locations
        ],
        text=to_wire(found.text[:100_000]),
        truncated=found.truncated,
    )
