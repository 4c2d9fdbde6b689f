"""Calls that show a shadow's hunks and take verdicts on them."""

from collections.abc import Iterator

from google.protobuf.message import Message

from shadowd.diff.cells import CellChange
from shadowd.diff.patch import FilePatch
from shadowd.server import wire
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.streams import PART_BYTES
from shadowd.store.reviews import Verdict
from shadowd.usecases.diff import diff
from shadowd.usecases.edit.review import review
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb

_MAX_CELL_PATCH = 100_000


class ReviewingCalls(Calls):
    @rpc
    async def Diff(self, request: pb.DiffRequest, context: Context) -> Message:
        found = await self.call(diff, self.app.lookup, self.app.reviews, request.shadow_id)
        room = 0 if request.stat_only else PART_BYTES
        return pb.DiffResponse(
            shadow_id=found.shadow.id,
            revision=found.shadow.revision,
            files=[_file(patch, found.accepted, room) for patch in found.patches],
            patch=b"" if request.stat_only else b"".join(patch.text for patch in found.patches),
        )

    @rpc
    async def Review(self, request: pb.ReviewRequest, context: Context) -> Message:
        wishes = {
            Verdict.ACCEPTED: list(map(from_wire, request.accept)),
            Verdict.REJECTED: list(map(from_wire, request.reject)),
            Verdict.PENDING: list(map(from_wire, request.reset)),
        }
        revision = wire.if_revision(request)
        found = await self.call(
            review, self.app.drafts, self.app.reviews, request.shadow_id, wishes, revision
        )
        return pb.ReviewResponse(
            shadow_id=found.shadow.id,
            revision=found.shadow.revision,
            files=[_file(patch, found.accepted, PART_BYTES) for patch in found.patches],
            rejected=[
                pb.Hunk(
                    id=decision.hunk_id,
                    path=to_wire(decision.path),
                    state=pb.HUNK_STATE_REJECTED,
                    patch=decision.patch[:PART_BYTES],
                    cut=len(decision.patch) > PART_BYTES,
                )
                for decision in found.rejected
            ],
        )


def _file(patch: FilePatch, accepted: set[str], room: int) -> pb.FileDiff:
    return pb.FileDiff(
        **wire.change_fields(patch.change),
        added=patch.added,
        removed=patch.removed,
        binary=patch.binary,
        omitted=patch.omitted,
        cells=map(_cell, patch.cells),
        hunks=_hunks(patch, accepted, room),
    )


def _hunks(patch: FilePatch, accepted: set[str], room: int) -> Iterator[pb.Hunk]:
    for hunk in patch.hunks:
        yield pb.Hunk(
            id=hunk.id,
            path=to_wire(patch.change.path),
            kind=hunk.kind,
            state=pb.HUNK_STATE_ACCEPTED if hunk.id in accepted else pb.HUNK_STATE_PENDING,
            old_start=hunk.old_start,
            new_start=hunk.new_start,
            patch=hunk.patch[:room],
            cut=len(hunk.patch) > room,
        )
        room = max(room - len(hunk.patch), 0)


def _cell(cell: CellChange) -> pb.CellDiff:
    return pb.CellDiff(
        number=cell.number,
        id=to_wire(cell.id),
        change=f"CHANGE_KIND_{cell.change.name}",
        language=to_wire(cell.language),
        patch=cell.patch[:_MAX_CELL_PATCH],
    )
