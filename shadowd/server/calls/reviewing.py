"""Calls that show a shadow's hunks and take verdicts on them."""

from dataclasses import replace

from google.protobuf.message import Message

from shadowd.diff.patch import FilePatch
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.server.streams import PART_BYTES
from shadowd.store.reviews import Verdict
from shadowd.usecases.diff import diff, promotion_diff
from shadowd.usecases.edit.review import review
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb

_MAX_CELL_PATCH = 100_000


class ReviewingCalls(Calls):
    @rpc
    async def Diff(self, request: pb.DiffRequest, context: Context) -> Message:
        if request.promotion_id:
            made, patches = await self.call(promotion_diff, self.app.store, request.promotion_id)
            accepted, shadow_id, revision = set[str](), made.shadow_id, made.revision
        else:
            found = await self.call(diff, self.app.lookup, self.app.reviews, request.shadow_id)
            patches, accepted = found.patches, found.accepted
            shadow_id, revision = found.shadow.id, found.shadow.revision
        room = 0 if request.stat_only else PART_BYTES
        files = (_file(patch, accepted, room) for patch in patches)
        text = b"" if request.stat_only else b"".join(patch.text for patch in patches)
        return pb.DiffResponse(files=files, patch=text, shadow_id=shadow_id, revision=revision)

    @rpc
    async def Review(self, request: pb.ReviewRequest, context: Context) -> Message:
        wishes = {
            Verdict.ACCEPTED: list(map(from_wire, request.accept)),
            Verdict.REJECTED: list(map(from_wire, request.reject)),
            Verdict.PENDING: list(map(from_wire, request.reset)),
        }
        revision = requests.if_revision(request)
        found = await self.call(
            review, self.app.drafts, self.app.reviews, request.shadow_id, wishes, revision
        )
        files = (_file(patch, found.accepted, PART_BYTES) for patch in found.patches)
        rejected = (
            _hunk(d.path, d.patch, PART_BYTES, id=d.hunk_id, state=d.verdict)
            for d in found.rejected
        )
        return pb.ReviewResponse(files=files, rejected=rejected, **replies.about(found.shadow))


def _file(patch: FilePatch, accepted: set[str], room: int) -> pb.FileDiff:
    change, hunks = patch.change, []
    for hunk in patch.hunks:
        state = Verdict.ACCEPTED if hunk.id in accepted else Verdict.PENDING
        hunks.append(_hunk(change.path, hunk.patch, room, hunk, state=state))
        room = max(room - len(hunk.patch), 0)
    cells = (replace(cell, patch=cell.patch[:_MAX_CELL_PATCH]) for cell in patch.cells)
    given = {"change": change.kind, "old_path": change.renamed_from}
    return encode(pb.FileDiff, patch, change, cells=cells, hunks=hunks, **given)


def _hunk(path: str, patch: bytes, room: int, *sources: object, **given: object) -> pb.Hunk:
    return encode(pb.Hunk, *sources, path=path, patch=patch[:room], cut=len(patch) > room, **given)
