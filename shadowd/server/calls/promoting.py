"""Calls that write outside the store: promote, undo and export."""

import asyncio
import functools
import os
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.promote.merge import OnConflict
from shadowd.promote.unsaved import real_paths
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.tasks import in_thread
from shadowd.usecases.promote.history import Past, history
from shadowd.usecases.promote.promote import PromoteOptions
from shadowd.usecases.promote.writing import WriteOptions
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class PromotingCalls(Calls):
    @rpc
    async def Promote(self, request: pb.PromoteRequest, context: Context) -> Message:
        options = PromoteOptions(
            replace(_write_options(request), check=requests.check(request)),
            requests.if_revision(request),
            accepted_only=request.accepted_only,
            undo_rivals=request.undo_rivals,
            ignore_branch=request.ignore_branch,
        )
        work = functools.partial(self.app.promote, request.shadow_id, options)
        if options.write.check and not (request.require_clean or request.dry_run):
            message = "Nothing would be checked, as no clean result is required."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Add --require-clean or --dry-run.")
        # No test outlives its client. The write itself still runs to its end.
        writes = not (request.dry_run or options.write.check)
        outcome = await self.perform(context, pb.PromoteResponse, work, writes=writes, gated=False)
        return pb.PromoteResponse(promotion=replies.promotion(outcome))

    @rpc
    async def Undo(self, request: pb.UndoRequest, context: Context) -> Message:
        names = from_wire(request.id), from_wire(request.cwd)
        options = _write_options(request), requests.if_revision(request)
        work = functools.partial(self.app.undo, *names, *options)
        outcome = await self.perform(context, pb.UndoResponse, work, writes=not request.dry_run)
        return pb.UndoResponse(promotion=replies.promotion(outcome))

    @rpc
    async def HoldUnsaved(
        self, incoming: AsyncIterator[pb.HoldUnsavedRequest], context: Context
    ) -> None:
        async def follow() -> None:
            with self.app.unsaved.editor() as hold:
                async for request in incoming:
                    hold(await in_thread(real_paths, list(map(from_wire, request.paths))))
                    await context.write(pb.HoldUnsavedResponse())

        following, stopping = asyncio.create_task(follow()), asyncio.create_task(self.stop.wait())
        try:
            await asyncio.wait([following, stopping], return_when=asyncio.FIRST_COMPLETED)
            if following.done():
                following.result()
        finally:
            following.cancel()
            stopping.cancel()

    @rpc
    async def History(self, request: pb.HistoryRequest, context: Context) -> Message:
        folder = from_wire(request.workspace).replace("\0", "")
        found = await self.call(
            history, self.app.store, Path(os.path.realpath(folder)) if folder else None
        )
        return pb.HistoryResponse(promotions=map(_past, found))

    @rpc
    async def Export(self, request: pb.ExportRequest, context: Context) -> Message:
        shadow_id, revision = request.shadow_id, requests.if_revision(request)
        if request.HasField("dir"):
            folder, umask = from_wire(request.dir), requests.umask(request)
            found = await self.call(self.app.export.to_folder, shadow_id, folder, umask, revision)
        elif request.HasField("branch"):
            texts = from_wire(request.branch), request.message
            work = self.app.export.to_branch(shadow_id, *texts, request.plain, revision)
            found = await self.app.gate.finish(work)
        else:
            raise ShadowError(Code.BAD_ARGUMENT, "No target is given.", "Set `branch` or `dir`.")
        given = replies.about(found.shadow) | {"warnings": found.warnings[:100]}
        return encode(pb.ExportResponse, found, request, file_count=found.files, **given)


def _write_options(request: pb.PromoteRequest | pb.UndoRequest) -> WriteOptions:
    choices = {pb.OnConflict.Value(f"ON_CONFLICT_{choice.name}"): choice for choice in OnConflict}
    lint = pb.LintOptions(allow_unchecked=request.allow_unchecked)
    return WriteOptions(
        choices.get(request.on_conflict, OnConflict.CANCEL),
        dry_run=request.dry_run,
        require_clean=request.require_clean,
        lint=requests.lint_options(lint, request.python_prefix),
        umask=requests.umask(request),
    )


def _past(past: Past) -> pb.PastPromotion:
    record, changes = past.promotion, replies.some_changes(past.changes)
    return encode(pb.PastPromotion, record, group=record.group_name, **changes)
