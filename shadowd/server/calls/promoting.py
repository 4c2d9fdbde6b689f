"""Calls that write outside the store: promote, undo and export."""

import asyncio
import functools
import os
from collections.abc import AsyncIterator
from pathlib import Path

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.promote.merge import OnConflict
from shadowd.promote.unsaved import real_paths
from shadowd.server import wire, wire_reports
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.tasks import in_thread
from shadowd.usecases.promote.history import Past, history
from shadowd.usecases.promote.promote import PromoteOptions
from shadowd.usecases.promote.writing import WriteOptions, Written
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb


class PromotingCalls(Calls):
    @rpc
    async def Promote(self, request: pb.PromoteRequest, context: Context) -> Message:
        options = PromoteOptions(
            _write_options(request),
            wire.if_revision(request),
            accepted_only=request.accepted_only,
            undo_rivals=request.undo_rivals,
            ignore_branch=request.ignore_branch,
        )
        work = functools.partial(self.app.promote, request.shadow_id, options)
        outcome = await self.perform(context, pb.PromoteResponse, work, writes=not request.dry_run)
        return pb.PromoteResponse(promotion=promotion(outcome))

    @rpc
    async def Undo(self, request: pb.UndoRequest, context: Context) -> Message:
        names = from_wire(request.id), from_wire(request.cwd)
        options = _write_options(request), wire.if_revision(request)
        work = functools.partial(self.app.undo, *names, *options)
        outcome = await self.perform(context, pb.UndoResponse, work, writes=not request.dry_run)
        return pb.UndoResponse(promotion=promotion(outcome))

    @rpc
    async def HoldUnsaved(
        self, requests: AsyncIterator[pb.HoldUnsavedRequest], context: Context
    ) -> None:
        async def follow() -> None:
            with self.app.unsaved.editor() as hold:
                async for request in requests:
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
        shadow_id, revision = request.shadow_id, wire.if_revision(request)
        if request.HasField("dir"):
            folder, umask = from_wire(request.dir), wire.umask(request)
            found = await self.call(self.app.export.to_folder, shadow_id, folder, umask, revision)
        elif request.HasField("branch"):
            texts = from_wire(request.branch), request.message
            found = await self.outliving(
                lambda: self.app.export.to_branch(
                    shadow_id, *texts, plain=request.plain, if_revision=revision
                )
            )
        else:
            raise ShadowError(Code.BAD_ARGUMENT, "No target is given.", "Set `branch` or `dir`.")
        return pb.ExportResponse(
            shadow_id=found.shadow.id,
            revision=found.shadow.revision,
            file_count=found.files,
            dir=request.dir,
            branch=request.branch,
            commit=found.commit,
            message=to_wire(found.message),
            warnings=wire.texts(found.warnings[:100]),
            damaged=wire.texts(found.damaged),
        )


def _write_options(request: pb.PromoteRequest | pb.UndoRequest) -> WriteOptions:
    choices = {pb.OnConflict.Value(f"ON_CONFLICT_{choice.name}"): choice for choice in OnConflict}
    lint = pb.LintOptions(allow_unchecked=request.allow_unchecked)
    return WriteOptions(
        choices.get(request.on_conflict, OnConflict.CANCEL),
        dry_run=request.dry_run,
        require_clean=request.require_clean,
        lint=wire.lint_options(lint, request.python_prefix),
        umask=wire.umask(request),
    )


def promotion(outcome: Written) -> pb.Promotion:
    return pb.Promotion(
        promotion_id=outcome.promotion_id,
        shadow_id=outcome.shadow_id,
        revision=outcome.revision,
        files=wire.changes(outcome.changes),
        conflicts=map(wire.conflict, outcome.conflicts),
        dry_run=outcome.dry_run,
        refusal=wire.refusal(outcome.refusal),
        report=wire_reports.report(outcome.linted) if outcome.linted else None,
        undone=outcome.undone,
        backup_id=outcome.backup_id,
        warnings=wire.texts(outcome.warnings),
    )


def _past(past: Past) -> pb.PastPromotion:
    record = past.promotion
    return pb.PastPromotion(
        id=record.id,
        shadow_id=record.shadow_id,
        name=record.name,
        group=record.group_name,
        workspace=to_wire(str(record.workspace)),
        revision=record.revision,
        made_at=wire.time(record.made_at),
        undone_at=wire.time(record.undone_at),
        **wire.some_changes(past.changes),
    )
