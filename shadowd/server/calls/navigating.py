"""Calls that find their way in a shadow's code."""

import functools

from google.protobuf.message import Message

from shadowd.lint.navigation import Position, Question
from shadowd.paths import RelPath
from shadowd.server import wire
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.usecases.check.grep import Search, grep
from shadowd.usecases.check.nav import Located, navigate
from shadowd.usecases.check.rename_symbol import rename_symbol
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
            navigate,
            self.app.drafts,
            self.app.engine,
            request.shadow_id,
            question,
            at,
            request.query,
        )
        return pb.NavigateResponse(
            found=_found(await self.perform(context, pb.NavigateResponse, work, writes=False))
        )

    @rpc
    async def RenameSymbol(self, request: pb.RenameSymbolRequest, context: Context) -> Message:
        at, revision = _position(request.position), wire.if_revision(request)
        work = functools.partial(
            rename_symbol,
            self.app.drafts,
            self.app.engine,
            request.shadow_id,
            at,
            request.name,
            revision,
        )
        revised = await self.perform(context, pb.RenameSymbolResponse, work, writes=True)
        return pb.RenameSymbolResponse(result=wire.revision(revised))

    @rpc
    async def Grep(self, request: pb.GrepRequest, context: Context) -> Message:
        paths = list(map(from_wire, request.paths))
        search = Search(
            from_wire(request.pattern), paths, request.ignore_case, request.fixed, request.limit
        )
        return pb.GrepResponse(
            found=_found(await self.call(grep, self.app.drafts, request.shadow_id, search))
        )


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
