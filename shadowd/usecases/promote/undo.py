"""`undo`."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.promote.planner import Planned
from shadowd.shadows.lookup import Lookup, check_revision, could_be_id, new_id
from shadowd.store.promotions import Promotion
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.usecases.promote.undoing import Undoings
from shadowd.usecases.promote.writing import (
    WorkspaceWriter,
    WriteOptions,
    WriteRequest,
    Written,
    needs_backup,
)
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Undo:
    lookup: Lookup
    store: Store
    workspaces: Workspaces
    writer: WorkspaceWriter
    undoing: Undoings
    clock: Callable[[], float]

    async def __call__(
        self,
        reference: str,
        cwd: str,
        options: WriteOptions,
        if_revision: int | None,
        progress: Progress,
    ) -> Written:
        root = (await in_thread(self._find_promotion, reference, cwd)).workspace
        return await self.writer.carry_out(
            root, lambda: self._request(reference, cwd, if_revision), options, progress
        )

    @contextlib.contextmanager
    def _request(self, reference: str, cwd: str, if_revision: int | None) -> Iterator[WriteRequest]:
        root = self._find_promotion(reference, cwd).workspace
        with self.lookup.activity.promotion_lock(root), contextlib.ExitStack() as locks:
            promotion = self._find_promotion(reference, cwd)
            undoing = self.undoing([promotion], locks)
            if shadow := self.store.shadows.get(promotion.shadow_id):
                check_revision(shadow, if_revision)
                locks.enter_context(self.lookup.using(shadow))
                promotion = replace(promotion, revision=shadow.revision)
            backup = replace(
                promotion,
                id=new_id(),
                shadow_id="",
                made_at=self.clock(),
                name=f"undo of {promotion.id}",
                group_name="",
            )

            def record(planned: Planned) -> None:
                if not planned.plan.steps:
                    self._require_same_branch(promotion)
                kept = needs_backup(promotion, planned)
                undoing.record(backup.id if kept else "")
                if kept:
                    self.store.promotions.add(backup, planned.plan)

            request = WriteRequest(
                promotion, undoing.transfers, record, lambda _: undoing.announce()
            )
            yield replace(request, backup_id=backup.id, warnings=undoing.warnings())

    def _require_same_branch(self, promotion: Promotion) -> None:
        """Otherwise it would count as undone, and still stand on its own branch."""
        if (branch := self.workspaces.get(promotion.workspace).checkout()[0]) != promotion.branch:
            message = (
                f"{promotion.id} was made on {promotion.branch}, and {branch} holds none of it."
            )
            raise ShadowError(Code.BRANCH_CHANGED, message, "Switch back, then undo it.")

    def _find_promotion(self, reference: str, cwd: str) -> Promotion:
        """Takes a promotion's id, or a shadow's for its last promotion that still stands."""
        records = self.store.promotions
        if could_be_id(reference):
            own, of_shadows = records.with_prefix(reference), records.of_shadow(reference)
            shadows = {shadow.id for shadow in self.store.shadows.with_prefix(reference)}
            meanings = len(own) + len(shadows | {promotion.shadow_id for promotion in of_shadows})
            if meanings > 1:
                message = f"{reference!r} could mean {meanings} promotions or shadows."
                raise ShadowError(Code.AMBIGUOUS_ID, message, "Give the full id.")
            if meanings == 0:
                message = f"There is no promotion or shadow {reference!r}."
                hint = (
                    "`promote` prints the id. A promotion is kept for the time in keep_promotions."
                )
                raise ShadowError(Code.UNKNOWN_ID, message, hint)
            candidates = own or of_shadows
        else:
            candidates = self._by_name(reference, cwd)
        if standing := [promotion for promotion in candidates if promotion.undone_at is None]:
            return standing[-1]
        if candidates:
            message = f"The promotion {candidates[-1].id} has already been undone."
            hint = "If its shadow is still kept, promoting that writes those changes again."
            raise ShadowError(Code.NOTHING_TO_UNDO, message, hint)
        message = f"The shadow {reference!r} has no promotion to undo."
        raise ShadowError(Code.NOTHING_TO_UNDO, message, "The workspace holds nothing from it.")

    def _by_name(self, name: str, cwd: str) -> list[Promotion]:
        """A purged shadow of the caller's workspace comes before another's of that name."""
        records, here = self.store.promotions, Path(os.path.realpath(cwd.replace("\0", "") or "/"))
        named = (promotion for promotion in records.with_prefix("") if promotion.name == name)
        own = [promotion for promotion in named if here.is_relative_to(promotion.workspace)]
        with contextlib.suppress(ShadowError) if own else contextlib.nullcontext():
            shadow = self.lookup.find(name, cwd)
            if not own or here.is_relative_to(shadow.workspace):
                return records.of_shadow(shadow.id)
        return own
