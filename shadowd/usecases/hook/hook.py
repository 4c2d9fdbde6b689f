"""`hook`: follows an agent's session, and judges its changes after each tool and each turn."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup
from shadowd.store.gate import Gate
from shadowd.store.sessions import Session
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.hook.checkpoint import save_with_checkpoint
from shadowd.usecases.hook.news import news
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.scanner import Progress

_PROMPT_KEPT = 50


class Event(Enum):
    START = auto()
    PROMPT = auto()
    TOOL = auto()
    STOP = auto()


@dataclass(frozen=True, slots=True)
class HookCall:
    host: str
    session: str
    event: Event
    folder: str
    shadow_id: str
    """If the agent works in a shadow. Its revisions then stand for the checkpoints."""
    prompt: str
    sent_back: bool
    """Whether the host says that some hook has sent the agent back in this turn."""
    lint: LintOptions
    check: CheckOptions


@dataclass(frozen=True, slots=True)
class Answer:
    linted: Linted | None = None
    send_back: bool = False
    checkpoint_id: str = ""


@dataclass(frozen=True, slots=True)
class Hook:
    store: Store
    workspaces: Workspaces
    lookup: Lookup
    check: Check
    gate: Gate
    events: Events

    async def __call__(self, call: HookCall, progress: Progress) -> Answer:
        key = " ".join((call.host, call.shadow_id, call.session))
        root = await self.gate.run(self._root, call, key)
        # Tools run side by side, and each error is to be told once.
        async with self.lookup.activity.queue(root, f"hook {key}"):
            session, shadow = await self.gate.run(self._advance, call, root, key)

            async def judge(options: CheckOptions | None) -> Linted:
                asked = call.lint, options, progress
                if shadow:
                    return await self.check.revision(shadow, *asked)
                return await self.check.trees(root, session.base, session.head, *asked)

            answer, after = Answer(), session
            if call.event is Event.TOOL and session.head != session.linted:
                linted = await judge(None)
                report, told = news(linted.report, session.told)
                answer = Answer(replace(linted, report=report) if report else None)
                after = replace(session, linted=session.head, told=told)
            elif call.event is Event.STOP and not _is_echo(call, session):
                worked = session.head != session.base and session.unchecked
                answer, after = _at_stop(call, session, await judge(call.check) if worked else None)
            if after != session:
                await self.gate.run(self.store.sessions.save, after)
            return answer

    def _root(self, call: HookCall, key: str) -> Path:
        """An agent that has gone into a folder below is still in its session's workspace."""
        if call.shadow_id:
            return self.lookup.find_open(call.shadow_id).workspace
        root = self.workspaces.root_of(call.folder)
        known = (session.workspace for session in self.store.sessions.with_key(key))
        return max((each for each in known if root.is_relative_to(each)), default=root)

    def _advance(self, call: HookCall, root: Path, key: str) -> tuple[Session, Shadow | None]:
        """Takes in the files as they are now."""
        records, workspace = self.store.sessions, self.workspaces.get(root)
        shadow = self.lookup.find_open(call.shadow_id) if call.shadow_id else None
        with self.lookup.activity.promotion_lock(root):
            if shadow:
                base, now, branch = shadow.base, shadow.head, shadow.branch
            else:
                snapshot = workspace.snapshot()
                base, now, branch = snapshot.tree, snapshot.tree, snapshot.branch
            known = next((each for each in records.with_key(key) if each.workspace == root), None)
            before = known or Session(root, key, base, base, base, base, self.events.clock())
            session = _after(call, before, now)
            session = replace(session, base=base) if shadow else session
            if session != known:
                session = replace(session, active_at=self.events.clock())
                if shadow or call.event is Event.PROMPT or session.head == before.head:
                    records.save(session)
                else:
                    session = save_with_checkpoint(
                        self.store, workspace, session, call.host, branch
                    )
                    self.events.publish(EventKind.CHECKPOINT, root, session.checkpoint)
        if not known and not shadow and call.event in (Event.TOOL, Event.STOP):
            message = "No hook ran when this session began, so what it has changed is not known."
            hint = "Its changes from now on are checked. `shadowctl check` compares with HEAD."
            raise ShadowError(Code.UNKNOWN_ID, message, hint)
        return session, shadow


def _after(call: HookCall, session: Session, now: Digest) -> Session:
    if call.event is Event.START:  # also in the middle of a turn, when the history is compacted
        return session
    if call.event is Event.PROMPT:
        # What changed since the last turn is the user's, and no fault of the agent's. Its own
        # work joins the base with that, so it waits until a check has seen that work.
        if now != session.head and not session.unchecked:
            session = replace(session, base=now, linted=now)
        prompt = " ".join(call.prompt[:1000].split())[:_PROMPT_KEPT]
        return replace(session, start=now, head=now, checkpoint="", prompt=prompt, sent_back=False)
    if now == session.head:
        return session
    return replace(session, head=now, unchecked=True)


def _is_echo(call: HookCall, session: Session) -> bool:
    """With the hook in both the project's and the user's settings, each stop comes twice."""
    return session.sent_back and not call.sent_back and session.head == session.linted


def _at_stop(call: HookCall, session: Session, linted: Linted | None) -> tuple[Answer, Session]:
    broken = bool(linted and linted.report.has_findings)
    send_back = broken and not call.sent_back and not session.sent_back
    answer = Answer(linted, send_back, session.checkpoint)
    if linted:
        session = replace(session, linted=session.head, told=news(linted.report, session.told)[1])
    if send_back:
        return answer, replace(session, sent_back=True)
    ended = replace(session, start=session.head, checkpoint="", unchecked=False, sent_back=False)
    return answer, ended
