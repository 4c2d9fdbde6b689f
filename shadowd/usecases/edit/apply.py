"""`apply`. If an edit is refused and the caller allows, a model may try once to mend it."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

from shadowd.chat import NoAnswer, ask_once
from shadowd.context.files import Files
from shadowd.edits import repair
from shadowd.edits.apply import apply_edit, check_size, edit_text
from shadowd.edits.repair import Intent
from shadowd.edits.result import EditResult, refusal
from shadowd.entries import Content, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.settings import ModelSettings
from shadowd.shadows.draft import Draft, Drafts, Revised
from shadowd.shadows.lookup import Lookup
from shadowd.store.figures import Count, Figures
from shadowd.store.shadows import Shadow
from shadowd.tasks import in_thread

log = logging.getLogger(__name__)

_MAX_QUESTION = 1 << 20
_MAX_MODEL_NAME = 80
NOT_THE_EDITS_FAULT = (
    *(Code.UNKNOWN_ID, Code.AMBIGUOUS_ID, Code.SHADOW_CLOSED, Code.STALE_REVISION),
    *(Code.BAD_ARGUMENT, Code.DISK_FULL, Code.IO_ERROR, Code.DAMAGED),
)


@dataclass(frozen=True, slots=True)
class Edit:
    text: str
    path: str = ""
    """For text that names no file."""
    format: str = ""
    repair: bool = False
    model: str = ""
    """Who wrote it. Only `stats` looks at this."""
    seen_whole: Collection[RelPath] | None = None
    """If we asked a model for it: the files that it was shown in full."""


@dataclass(frozen=True, slots=True)
class Applied:
    revised: Revised
    result: EditResult
    repaired_text: str = ""
    """What was applied instead, if a model repaired the edit."""


@dataclass(frozen=True, slots=True)
class Apply:
    drafts: Drafts
    lookup: Lookup
    figures: Figures
    model: ModelSettings | None

    async def __call__(self, reference: str, edit: Edit, if_revision: int | None = None) -> Applied:
        def count(what: str, formats: str, value: object) -> None:
            self.figures.count(Count(what, formats, edit.model[:_MAX_MODEL_NAME], str(value)))

        try:
            applied = await in_thread(self._apply, reference, edit, if_revision)
        except ShadowError as first:
            formats = first.details.get("format", "")
            if first.code not in NOT_THE_EDITS_FAULT:
                count("outcome", formats, first.code)
            if not edit.repair or first.code not in repair.REPAIRABLE:
                raise
            try:
                applied = await self._repair(reference, edit, first, if_revision)
            except NoAnswer as failure:
                why = str(failure)
            except ShadowError as second:
                why = f"the model's answer was refused too ({second.code})"
            else:
                count("repair", formats, "repaired")
                return applied
            if self.model:
                count("repair", formats, "failed")
            log.info("a repair failed: %s", why)
            hint = f"{first.hint}\nIt was not repaired: {why}."
            raise ShadowError(first.code, first.message, hint, first.details) from None
        formats = "+".join(sorted(applied.result.formats))
        count("outcome", formats, "applied")
        for hunk in applied.result.hunks:
            count("pass", formats, hunk.match_pass)
        return applied

    def _apply(self, reference: str, edit: Edit, if_revision: int | None) -> Applied:
        with self.drafts.changing(reference, if_revision) as draft:
            if edit.seen_whole is None:
                result = _read(draft, edit.text, edit.path, edit.format)
            else:
                result = _read_answer(draft, edit.text, edit.path, edit.seen_whole)
            return Applied(_commit(draft, result, "apply"), result)

    async def _repair(
        self, reference: str, edit: Edit, first: ShadowError, if_revision: int | None
    ) -> Applied:
        settings = self.model
        if settings is None:
            raise NoAnswer("no model is set up under [repair] in the daemon's config.toml")
        shadow, intent, messages = await in_thread(self._prepare, reference, edit, first)
        with self.lookup.using(shadow):
            answer = await ask_once(settings, *messages)
        return await in_thread(self._apply_answer, shadow.id, edit, intent, answer, if_revision)

    def _prepare(
        self, reference: str, edit: Edit, first: ShadowError
    ) -> tuple[Shadow, Intent, tuple[str, str]]:
        with self.drafts.reading(reference) as draft:
            intent = _intent(draft, edit.text, edit.path)
            if not intent.paths:
                raise NoAnswer("it names no file")
            # Ignored files are where secrets live, and this text leaves the machine.
            if hidden := [path for path in intent.paths if draft.is_ignored(path)]:
                raise NoAnswer(f"{hidden[0]} is an ignored file, and those are not sent to a model")
            system, question = repair.request(intent, first, draft.read)
            if len(question) > _MAX_QUESTION:
                raise NoAnswer("the edit and its files are too large to send to a model")
            return draft.shadow, intent, (system, question)

    def _apply_answer(
        self, shadow_id: str, edit: Edit, intent: Intent, answer: str, if_revision: int | None
    ) -> Applied:
        check_size(len(answer))
        answer = edit_text(answer.encode(errors="replace"))
        with self.drafts.changing(shadow_id, if_revision) as draft:
            result = _read(draft, answer, edit.path, "")
            answered = _intent(draft, answer, edit.path)
            if why := repair.objection(intent, answered, result, draft.read):
                raise NoAnswer(f"the model's answer is another change, as {why}")
            result.warnings.insert(0, "The edit was refused as written, and repaired by a model.")
            return Applied(_commit(draft, result, "repair"), result, answer)


def _read(draft: Draft, text: str, path: str, only_format: str) -> EditResult:
    hint = draft.path(path) if path else None
    return apply_edit(text, draft.read, draft.shadow.workspace, hint, only_format, draft.spelt)


def _read_answer(
    draft: Draft, text: str, meant: str, seen_whole: Collection[RelPath]
) -> EditResult:
    """A file that may not be sent is not there, so no refusal can quote it."""
    files = Files(draft.store, draft.workspace, draft.shadow.head)

    def read(path: RelPath) -> Content | None:
        content = draft.read(path)
        return content if path in files or (content and content.kind is Kind.FOLDER) else None

    result = apply_edit(text, read, draft.shadow.workspace, RelPath(meant) or None, "", draft.spelt)
    edited = {hunk.path for hunk in result.hunks}
    for path, content in result.files.items():
        if path not in files and (files.withholds(path) or draft.find(path)):
            raise refusal(Code.HIDDEN, path, "it is ignored or secret, and stays as it is.", "")
        if content and path in files and path not in seen_whole and path not in edited:
            cause = "it would be replaced, though it was not shown in full."
            raise refusal(Code.FRAGMENT, path, cause, "Read it first.")
    return result


def _intent(draft: Draft, text: str, path: str) -> Intent:
    hint = draft.path(path) if path else None
    return repair.read_intent(text, draft.read, draft.shadow.workspace, hint)


def _commit(draft: Draft, result: EditResult, action: str) -> Revised:
    for path, content in result.files.items():
        draft.put(path, draft.store.blobs.store(content) if content else None)
    return draft.commit(action)
