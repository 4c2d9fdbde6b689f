"""Adding, closing, restoring and expiring shadows."""

import collections
import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup, new_id
from shadowd.store.shadows import Shadow, State
from shadowd.store.store import Store

log = logging.getLogger(__name__)

_NOTICE = 60.0
_BATCH = 100  # for one transaction, which all other calls wait for


@dataclass(frozen=True, slots=True)
class Lifecycle:
    store: Store
    lookup: Lookup
    events: Events
    most_open: int
    clock: Callable[[], float]

    def fork(self, parent: Shadow, name: str = "", group: str = "") -> Shadow:
        now = self.clock()
        fork = replace(
            parent,
            id=new_id(),
            name=name,
            state=State.OPEN,
            revision=int(parent.head != parent.base),
            group_name=group,
            parent=parent.id,
            opened_at=now,
            active_at=now,
            closed_at=None,
        )
        return self.add(fork)

    def add(self, shadow: Shadow) -> Shadow:
        with self.store.database.transaction():
            self.require_free(shadow.workspace, shadow.name)
            self.store.shadows.add(replace(shadow, revision=0, head=shadow.base))
            if shadow.revision:
                self.store.shadows.add_revision(
                    shadow, f"fork of {shadow.parent}", shadow.opened_at
                )
        log.info("opened %s of %r", shadow.id, str(shadow.workspace))
        self.events.publish(EventKind.OPENED, shadow)
        return shadow

    def require_room(self) -> None:
        if self.store.shadows.count_open() >= (limit := self.most_open):
            hint = "Close some, or raise limits.shadows in config.toml."
            message = f"{limit:,} shadows are open, which is the limit."
            raise ShadowError(Code.TOO_LARGE, message, hint)

    def _holder(self, root: Path, name: str) -> Shadow | None:
        named = self.store.shadows.named(name)
        return next((s for s in named if s.workspace == root and s.state is State.OPEN), None)

    def require_free(self, root: Path, name: str) -> None:
        if holder := self._holder(root, name):
            message = f"The shadow {holder.id} of this workspace is already named {name!r}."
            hint = "Choose another name, or close that shadow."
            raise ShadowError(Code.NAME_TAKEN, message, hint)

    def close(self, shadows: Iterable[Shadow], *, purge: bool) -> list[Shadow]:
        waiting, closed = collections.deque(shadows), []
        while waiting:
            with self._taking(waiting) as batch:
                closed += self._end(batch, State.CLOSED, purge=purge)
        return closed

    @contextlib.contextmanager
    def _taking(self, waiting: collections.deque[Shadow]) -> Iterator[list[Shadow]]:
        """The first few, locked and as they are now. It waits for a lock only while it has none."""
        activity, batch = self.lookup.activity, list[Shadow]()
        with contextlib.ExitStack() as locks:
            while waiting and len(batch) < _BATCH:
                if not (lock := activity.lock(waiting[0].id)).acquire(blocking=not batch):
                    break
                locks.callback(lock.release)
                shadow = waiting.popleft()
                shadow = self.store.shadows.get(shadow.id) or shadow
                batch.append(activity.current(shadow) if shadow.state is State.OPEN else shadow)
            yield batch

    def _end(self, shadows: list[Shadow], state: State, *, purge: bool) -> list[Shadow]:
        """Hold their locks."""
        records, now = self.store.shadows, self.clock()
        ended = [
            replace(shadow, state=state, closed_at=now) if shadow.state is State.OPEN else shadow
            for shadow in shadows
        ]
        room = self.store.reserve.lent() if purge else contextlib.nullcontext()
        with room, self.store.database.transaction():
            for shadow in ended:
                if purge:
                    records.remove(shadow.id)
                else:
                    records.save_state(shadow)
        for shadow in ended:
            log.info("%s %s", "purged" if purge else shadow.state, shadow.id)
            self.events.publish(EventKind.CLOSED, shadow, "purged" if purge else shadow.state)
        return ended

    def reopen(self, shadow_id: str) -> Shadow:
        """If another shadow has taken its name meanwhile, it comes back without one."""
        with self.lookup.activity.lock(shadow_id), self.store.database.transaction():
            shadow = self.lookup.find(shadow_id)
            holder = self._holder(shadow.workspace, shadow.name)
            name = shadow.name if holder is None or holder.id == shadow.id else ""
            shadow = replace(
                shadow, name=name, state=State.OPEN, active_at=self.clock(), closed_at=None
            )
            self.store.shadows.save_state(shadow)
        self.events.publish(EventKind.OPENED, shadow, "restored")
        return shadow

    def expire_idle(self) -> None:
        self.lookup.activity.save(self.store.shadows.save_activity)
        now = self.clock()
        nearly = self.store.shadows.idle(now + _NOTICE)

        def is_due(shadow: Shadow) -> bool:
            return shadow.state is State.OPEN and shadow.active_at + shadow.idle_timeout <= now

        waiting = collections.deque(filter(is_due, nearly))
        while waiting:
            with self._taking(waiting) as batch:
                self._end(list(filter(is_due, batch)), State.EXPIRED, purge=False)
        soon = [s for s in nearly if s.idle_timeout / 2 <= now - s.active_at < s.idle_timeout]
        for shadow in self.lookup.activity.newly_expiring(soon):
            left = shadow.active_at + shadow.idle_timeout - now
            self.events.publish(EventKind.EXPIRING, shadow, f"in {left:.0f} s")
