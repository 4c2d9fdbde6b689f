"""ShadowService: each method reads a request, runs one use case and words its result."""

import asyncio
import functools
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from shadowd.edits.formats.detect import FORMATS
from shadowd.errors import Code, ShadowError
from shadowd.lint.linters import LINTERS
from shadowd.server import wire
from shadowd.server.info import FEATURES, version
from shadowd.server.statuses import abort
from shadowd.server.streams import PART_BYTES, parts, with_progress
from shadowd.shadows import editing, inspecting, lifecycle, promoting, prompting
from shadowd.shadows.core import Core
from shadowd.shadows.doctor import examine
from shadowd.shadows.housekeeping import collect_garbage
from shadowd.shadows.linting import lint
from shadowd.shadows.repairing import apply_or_repair
from shadowd.shadows.trying import Trial, try_edit
from shadowd.store.shadows import Shadow
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.places import Places
from shadowd_client.v1 import shadow_pb2 as pb

Context = grpc.aio.ServicerContext[Any, Any]
R = TypeVar("R")
Handler = Callable[["Servicer", R, Context], Awaitable[Message]]

MAX_WRITE_BYTES = 2 << 30

_METHODS = pb.DESCRIPTOR.services_by_name["ShadowService"].methods_by_name


def rpc(handler: Handler[R]) -> Callable[["Servicer", R, Context], Awaitable[Message | None]]:
    """Turns errors into statuses, and splits the reply if the proto streams it."""
    streams = _METHODS[handler.__name__].server_streaming

    @functools.wraps(handler)
    async def handle(self: "Servicer", request: R, context: Context) -> Message | None:
        try:
            reply = await handler(self, request, context)
        except Exception as error:
            await abort(context, error, str(self.places.log))
        if not streams:
            return reply
        for part in parts(reply):
            await context.write(part)
        return None

    return handle


class Servicer:
    def __init__(self, core: Core, places: Places, stop: Callable[[], None]) -> None:
        self.core = core
        self.places = places
        self._stop = stop
        self._info = pb.GetInfoResponse(
            version=version(),
            capabilities=[
                *FEATURES,
                *(["repair"] if core.settings.repair else []),
                *(f"format.{name}" for name in FORMATS),
                *(f"lint.{linter.name}" for linter in LINTERS),
            ],
            pid=os.getpid(),
            log_path=to_wire(str(places.log)),
            socket_path=to_wire(str(places.socket)),
            idle_timeout_seconds=core.settings.idle_timeout,
        )

    async def _described(self, use_case: Callable[[Core], list[Shadow]]) -> list[pb.Shadow]:
        def run(core: Core) -> list[pb.Shadow]:
            return [wire.shadow(inspecting.describe(core, shadow)) for shadow in use_case(core)]

        return await self.core.call(run)

    @rpc
    async def GetInfo(self, request: pb.GetInfoRequest, context: Context) -> Message:
        return self._info

    @rpc
    async def ListShadows(self, request: pb.ListShadowsRequest, context: Context) -> Message:
        records = self.core.store.shadows
        shadows = await self._described(
            lambda _: records.closed() if request.closed else records.open()
        )
        problems = await self.core.call(inspecting.problems)
        return pb.ListShadowsResponse(shadows=shadows, warnings=wire.texts(problems))

    @rpc
    async def GetShadow(self, request: pb.GetShadowRequest, context: Context) -> Message:
        found = await self.core.call(
            inspecting.get_shadow, from_wire(request.shadow_id), from_wire(request.cwd)
        )
        return pb.GetShadowResponse(shadow=wire.shadow(found))

    @rpc
    async def Open(self, request: pb.OpenRequest, context: Context) -> Message:
        options = wire.open_options(request)
        opened = await with_progress(
            self.core,
            context,
            pb.OpenResponse,
            lambda progress: self.core.thread(lifecycle.open_shadow, options, progress),
        )
        shadow = wire.shadow(inspecting.Described(opened.shadow, 0))
        return pb.OpenResponse(shadow=shadow, warnings=wire.texts(opened.warnings))

    @rpc
    async def Close(self, request: pb.CloseRequest, context: Context) -> Message:
        def close(core: Core) -> list[Shadow]:
            if request.all:
                return lifecycle.close_all(core, from_wire(request.workspace), purge=request.purge)
            return lifecycle.close_shadows(core, request.shadow_ids, purge=request.purge)

        return pb.CloseResponse(shadows=await self._described(close))

    @rpc
    async def Restore(self, request: pb.RestoreRequest, context: Context) -> Message:
        found = await self._described(lambda c: [lifecycle.restore_shadow(c, request.shadow_id)])
        return pb.RestoreResponse(shadow=found[0])

    @rpc
    async def Apply(self, request: pb.ApplyRequest, context: Context) -> Message:
        edit, revision = wire.edit(request.edit), wire.if_revision(request)
        work = functools.partial(apply_or_repair, self.core, request.shadow_id, edit, revision)
        return pb.ApplyResponse(result=wire.applied(await self.core.perform(work)))

    @rpc
    async def WriteFile(
        self, requests: AsyncIterator[pb.WriteFileRequest], context: Context
    ) -> Message:
        first = last = None
        with tempfile.SpooledTemporaryFile(
            8 * PART_BYTES, dir=str(self.core.store.scratch)
        ) as spool:
            async for last in requests:
                first = first or last
                spool.write(last.data)
                if spool.tell() > MAX_WRITE_BYTES:
                    message = f"The file is larger than {MAX_WRITE_BYTES >> 30} GB."
                    raise ShadowError(Code.TOO_LARGE, message, "Keep it out of the shadow.")
            if first is None or last is None or not last.finish:
                message = "The stream ended before the file did."
                raise ShadowError(Code.CUT_OFF, message, "Set `finish` on the last part.")
            spool.seek(0)
            revised = await self.core.call(
                editing.write,
                first.shadow_id,
                from_wire(first.path),
                iter(lambda: spool.read(PART_BYTES), b""),
                first.executable if first.HasField("executable") else None,
                wire.if_revision(first),
            )
        return pb.WriteFileResponse(result=wire.revision(revised))

    @rpc
    async def RemoveFile(self, request: pb.RemoveFileRequest, context: Context) -> Message:
        path, revision = from_wire(request.path), wire.if_revision(request)
        revised = await self.core.call(editing.remove, request.shadow_id, path, revision)
        return pb.RemoveFileResponse(result=wire.revision(revised))

    @rpc
    async def MoveFile(self, request: pb.MoveFileRequest, context: Context) -> Message:
        old, new = from_wire(request.old_path), from_wire(request.new_path)
        revision = wire.if_revision(request)
        revised = await self.core.call(editing.move, request.shadow_id, old, new, revision)
        return pb.MoveFileResponse(result=wire.revision(revised))

    @rpc
    async def ReadFile(self, request: pb.ReadFileRequest, context: Context) -> Message:
        path = from_wire(request.path)
        if request.view:
            shadow, data = await self.core.call(
                prompting.read_view, request.shadow_id, path, request.view
            )
            return pb.ReadFileResponse(revision=shadow.revision, kind=pb.FILE_KIND_FILE, data=data)
        shadow, entry = await self.core.call(inspecting.find_file, request.shadow_id, path)
        chunks = self.core.store.blobs.chunks(entry.digest)
        while chunk := await asyncio.to_thread(next, chunks, b""):
            await context.write(pb.ReadFileResponse(data=chunk))
        return pb.ReadFileResponse(revision=shadow.revision, kind=wire.file_kind(entry.kind))

    @rpc
    async def ListFiles(self, request: pb.ListFilesRequest, context: Context) -> Message:
        path = from_wire(request.path)
        shadow, listed = await self.core.call(inspecting.list_files, request.shadow_id, path)
        files = [
            pb.FileInfo(path=to_wire(file.path), kind=wire.file_kind(file.kind), size=file.size)
            for file in listed
        ]
        return pb.ListFilesResponse(shadow_id=shadow.id, revision=shadow.revision, files=files)

    @rpc
    async def Prompt(self, request: pb.PromptRequest, context: Context) -> Message:
        paths, choice = (
            list(map(from_wire, request.paths)),
            (request.model, request.tools, request.format),
        )
        found = await self.core.call(prompting.prompt, request.shadow_id, paths, *choice)
        return pb.PromptResponse(
            shadow_id=found.shadow.id,
            revision=found.shadow.revision,
            text=to_wire(found.text),
            format=found.format,
            paths=wire.texts(found.paths),
            warnings=wire.texts(found.warnings),
        )

    @rpc
    async def Diff(self, request: pb.DiffRequest, context: Context) -> Message:
        shadow, patches = await self.core.call(inspecting.diff, request.shadow_id)
        return pb.DiffResponse(
            shadow_id=shadow.id,
            revision=shadow.revision,
            files=map(wire.file_diff, patches),
            patch=b"" if request.stat_only else b"".join(patch.text for patch in patches),
        )

    @rpc
    async def Lint(self, request: pb.LintRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, request.python_prefix)
        work = functools.partial(lint, self.core, request.shadow_id, options)
        linted = await with_progress(self.core, context, pb.LintResponse, work)
        return pb.LintResponse(report=wire.report(linted, quick=options.quick))

    @rpc
    async def TryEdit(self, request: pb.TryEditRequest, context: Context) -> Message:
        options = wire.lint_options(request.options, "")
        opening, edit = wire.open_options(request.open), wire.edit(request.edit)
        trial = Trial(opening, edit, options, request.promote, request.keep)
        work = functools.partial(try_edit, self.core, trial)
        tried = await with_progress(self.core, context, pb.TryEditResponse, work)
        reply = pb.TryEditResponse(
            result=wire.applied(tried.applied),
            report=wire.report(tried.linted, quick=options.quick),
            promotion=wire.promotion(tried.promoted) if tried.promoted else None,
        )
        reply.result.warnings.extend(wire.texts(tried.warnings))
        if tried.held_back:
            reply.promotion.shadow_id = reply.report.shadow_id
            reply.promotion.refusal.CopyFrom(wire.refusal(tried.held_back))
        return reply

    @rpc
    async def Promote(self, request: pb.PromoteRequest, context: Context) -> Message:
        outcome = await self.core.call(
            promoting.promote,
            request.shadow_id,
            dry_run=request.dry_run,
            if_revision=wire.if_revision(request),
        )
        return pb.PromoteResponse(promotion=wire.promotion(outcome))

    @rpc
    async def Undo(self, request: pb.UndoRequest, context: Context) -> Message:
        outcome = await self.core.call(
            promoting.undo,
            from_wire(request.id),
            from_wire(request.cwd),
            dry_run=request.dry_run,
            if_revision=wire.if_revision(request),
        )
        return pb.UndoResponse(promotion=wire.promotion(outcome))

    @rpc
    async def CollectGarbage(self, request: pb.CollectGarbageRequest, context: Context) -> Message:
        found = await collect_garbage(self.core, dry_run=request.dry_run)
        return pb.CollectGarbageResponse(
            shadows=found.shadows,
            promotions=found.promotions,
            blobs=found.blobs,
            bytes_freed=found.bytes_freed,
            dry_run=request.dry_run,
        )

    @rpc
    async def Doctor(self, request: pb.DoctorRequest, context: Context) -> Message:
        checks = await self.core.call(
            examine, from_wire(request.workspace), from_wire(request.python_prefix)
        )
        return pb.DoctorResponse(
            checks=[
                pb.Check(name=c.name, ok=c.ok, detail=to_wire(c.detail), hint=to_wire(c.hint))
                for c in checks
            ]
        )

    @rpc
    async def Stop(self, request: pb.StopRequest, context: Context) -> Message:
        self._stop()
        return pb.StopResponse(pid=os.getpid())
