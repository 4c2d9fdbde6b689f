"""Applies an edit, and if it is refused and the caller allows, lets a model try once to mend it."""

import logging

from shadowd.edits import repair
from shadowd.edits.apply import apply_edit, check_size, edit_text
from shadowd.errors import Code, ShadowError
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft
from shadowd.shadows.editing import Applied, Edit, apply, commit_result
from shadowd.shadows.lookup import changing, reading
from shadowd.shadows.model import NoAnswer, ask
from shadowd.store.figures import Count
from shadowd.store.shadows import Shadow

log = logging.getLogger(__name__)

_MAX_QUESTION = 1 << 20
_MAX_MODEL_NAME = 80
_NOT_THE_EDITS_FAULT = (
    *(Code.UNKNOWN_ID, Code.AMBIGUOUS_ID, Code.SHADOW_CLOSED, Code.STALE_REVISION),
    *(Code.BAD_ARGUMENT, Code.DISK_FULL, Code.IO_ERROR, Code.DAMAGED),
)


async def apply_or_repair(
    core: Core, reference: str, edit: Edit, if_revision: int | None = None
) -> Applied:
    def count(what: str, formats: str, value: object) -> None:
        core.store.figures.count(Count(what, formats, edit.model[:_MAX_MODEL_NAME], str(value)))

    try:
        applied = await core.thread(apply, reference, edit, if_revision)
    except ShadowError as first:
        formats = first.details.get("format", "")
        if first.code not in _NOT_THE_EDITS_FAULT:
            count("outcome", formats, first.code)
        if not edit.repair or first.code not in repair.REPAIRABLE:
            raise
        try:
            applied = await _repair(core, reference, edit, first, if_revision)
        except NoAnswer as failure:
            why = str(failure)
        except ShadowError as second:
            why = f"the model's answer was refused too ({second.code})"
        else:
            count("repair", formats, "repaired")
            return applied
        if core.settings.repair:
            count("repair", formats, "failed")
        log.info("a repair failed: %s", why)
        raise ShadowError(
            first.code, first.message, f"{first.hint}\nIt was not repaired: {why}.", first.details
        ) from None
    formats = "+".join(sorted(applied.result.formats))
    count("outcome", formats, "applied")
    for hunk in applied.result.hunks:
        count("pass", formats, hunk.match_pass)
    return applied


async def _repair(
    core: Core, reference: str, edit: Edit, refusal: ShadowError, if_revision: int | None
) -> Applied:
    settings = core.settings.repair
    if settings is None:
        raise NoAnswer("no model is set up under [repair] in the daemon's config.toml")
    shadow, intent, messages = await core.thread(_prepare, reference, edit, refusal)
    with core.activity.using(shadow):
        answer = await ask(settings, *messages)
    return await core.thread(_apply_answer, shadow.id, edit, intent, answer, if_revision)


def _prepare(
    core: Core, reference: str, edit: Edit, refusal: ShadowError
) -> tuple[Shadow, repair.Intent, tuple[str, str]]:
    with reading(core, reference) as shadow:
        draft = Draft(core, shadow)
        hint = draft.path(edit.path) if edit.path else None
        intent = repair.read_intent(edit.text, draft.read, shadow.workspace, hint)
        if not intent.paths:
            raise NoAnswer("it names no file")
        # Ignored files are where secrets live, and this text leaves the machine.
        if hidden := [path for path in intent.paths if draft.is_ignored(path)]:
            raise NoAnswer(f"{hidden[0]} is an ignored file, and those are not sent to a model")
        system, question = repair.request(intent, refusal, draft.read)
        if len(question) > _MAX_QUESTION:
            raise NoAnswer("the edit and its files are too large to send to a model")
        return shadow, intent, (system, question.encode(errors="replace").decode())


def _apply_answer(
    core: Core,
    shadow_id: str,
    edit: Edit,
    intent: repair.Intent,
    answer: str,
    if_revision: int | None,
) -> Applied:
    check_size(len(answer))
    answer = edit_text(answer.encode(errors="replace"))
    with changing(core, shadow_id, if_revision) as shadow:
        draft = Draft(core, shadow)
        hint = draft.path(edit.path) if edit.path else None
        result = apply_edit(answer, draft.read, shadow.workspace, hint, "", draft.spelt)
        second = repair.read_intent(answer, draft.read, shadow.workspace, hint)
        if why := repair.objection(intent, second, result, draft.read):
            raise NoAnswer(f"the model's answer is another change, as {why}")
        result.warnings.insert(0, "The edit was refused as written, and repaired by a model.")
        return Applied(commit_result(core, draft, result, "repair"), result, answer)
