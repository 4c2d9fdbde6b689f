"""Calls that read and change a shadow's files."""

import tempfile
from collections.abc import AsyncIterator

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.server.streams import PART_BYTES
from shadowd.tasks import in_thread
from shadowd.usecases.cat import find_file, read_view
from shadowd.usecases.edit.mv import move
from shadowd.usecases.edit.rm import remove
from shadowd.usecases.edit.write import write
from shadowd.usecases.ls import list_files
from shadowd.workspace.files import MAX_FILE_BYTES
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class FileCalls(Calls):
    @rpc
    async def Apply(self, request: pb.ApplyRequest, context: Context) -> Message:
        edit, revision = requests.edit(request.edit), requests.if_revision(request)
        applied = await self.app.gate.finish(self.app.apply(request.shadow_id, edit, revision))
        return pb.ApplyResponse(result=replies.applied(applied))

    @rpc
    async def WriteFile(
        self, incoming: AsyncIterator[pb.WriteFileRequest], context: Context
    ) -> Message:
        first = last = None
        scratch = str(self.app.store.scratch)
        with tempfile.SpooledTemporaryFile(8 * PART_BYTES, dir=scratch) as spool:
            async for last in incoming:
                first = first or last
                await in_thread(spool.write, last.data)
                if spool.tell() > MAX_FILE_BYTES:
                    message = f"The file is larger than {MAX_FILE_BYTES >> 30} GB."
                    raise ShadowError(Code.TOO_LARGE, message, "Keep it out of the shadow.")
            if first is None or last is None or not last.finish:
                message = "The stream ended before the file did."
                raise ShadowError(Code.CUT_OFF, message, "Set `finish` on the last part.")
            spool.seek(0)
            file = from_wire(first.path), iter(lambda: spool.read(PART_BYTES), b"")
            options = requests.optional(first, "executable"), requests.if_revision(first)
            revised = await self.call(write, self.app.drafts, first.shadow_id, *file, *options)
        return pb.WriteFileResponse(result=replies.revision(revised))

    @rpc
    async def RemoveFile(self, request: pb.RemoveFileRequest, context: Context) -> Message:
        path, revision = from_wire(request.path), requests.if_revision(request)
        revised = await self.call(remove, self.app.drafts, request.shadow_id, path, revision)
        return pb.RemoveFileResponse(result=replies.revision(revised))

    @rpc
    async def MoveFile(self, request: pb.MoveFileRequest, context: Context) -> Message:
        old, new = from_wire(request.old_path), from_wire(request.new_path)
        revision = requests.if_revision(request)
        revised = await self.call(move, self.app.drafts, request.shadow_id, old, new, revision)
        return pb.MoveFileResponse(result=replies.revision(revised))

    @rpc
    async def ReadFile(self, request: pb.ReadFileRequest, context: Context) -> Message:
        file = self.app.drafts, self.app.standings, request.shadow_id, from_wire(request.path)
        revision = requests.optional(request, "revision")
        if request.view and (request.base or revision is not None):
            message = "A notebook's views show the latest revision only."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Leave the view out.")
        if request.view:
            shadow, data = await self.call(read_view, *file, request.view)
            return pb.ReadFileResponse(revision=shadow.revision, kind=pb.FILE_KIND_FILE, data=data)
        shadow, entry = await self.call(find_file, *file, revision, base=request.base)
        chunks = self.app.store.blobs.chunks(entry.digest)
        while chunk := await in_thread(next, chunks, b""):
            await context.write(pb.ReadFileResponse(data=chunk))
        return encode(pb.ReadFileResponse, revision=shadow.revision, kind=entry.kind)

    @rpc
    async def ListFiles(self, request: pb.ListFilesRequest, context: Context) -> Message:
        path = from_wire(request.path)
        shadow, listed = await self.call(list_files, self.app.drafts, request.shadow_id, path)
        about = replies.about(shadow)
        return await in_thread(lambda: encode(pb.ListFilesResponse, files=listed, **about))
