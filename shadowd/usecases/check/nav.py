"""`nav`: definitions, references, hovers and symbols in a shadow's code."""

import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass

from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import LintEngine, Surveyed
from shadowd.lint.job import LintOptions, Proposal
from shadowd.lint.navigation import Location, Position, Question, asking, navigators
from shadowd.lint.positions import Texts
from shadowd.paths import RelPath
from shadowd.project.notebooks import notebook_path
from shadowd.shadows.draft import Draft, Drafts
from shadowd.store.shadows import Shadow
from shadowd.tasks import in_thread
from shadowd.workspace.scanner import Progress

MAX_LOCATIONS = 5000


@dataclass(frozen=True, slots=True)
class Located:
    shadow: Shadow
    locations: list[Location]
    text: str = ""
    truncated: bool = False


def locate(drafts: Drafts, reference: str, at: Position) -> tuple[Draft, Position]:
    """Refuses a position that the shadow does not have."""
    draft = drafts.of(shadow := drafts.lookup.find_open(reference))
    if not at.path:
        return draft, at
    draft.require(path := draft.path(at.path))
    if not draft.store.trees.file(shadow.head, path):
        message = f"{path} is a folder, or is ignored."
        raise ShadowError(Code.NOT_A_FILE, message, "Name a source file of the shadow.")
    lines = Texts(draft.store, shadow.head).lines(path)
    if not 1 <= at.line <= len(lines) or not 1 <= at.column <= len(lines[at.line - 1]) + 1:
        message = f"{path} has no line {at.line} with a column {at.column}."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Lines and columns count from 1.")
    return draft, at._replace(path=path)


@contextlib.asynccontextmanager
async def surveying(drafts: Drafts, engine: LintEngine, draft: Draft) -> AsyncIterator[Surveyed]:
    shadow, options = draft.shadow, LintOptions(python_prefix=draft.shadow.python_prefix)
    with drafts.lookup.using(shadow):
        async with engine.survey(
            Proposal(draft.workspace, shadow.base, shadow.head, options)
        ) as surveyed:
            yield surveyed


async def navigate(
    drafts: Drafts,
    engine: LintEngine,
    reference: str,
    question: Question,
    at: Position,
    query: str,
    progress: Progress,
) -> Located:
    """Without a path, symbols are sought by `query` in the whole workspace."""
    if not at.path and not (question is Question.SYMBOLS and query):
        raise ShadowError(Code.BAD_ARGUMENT, "No file is named.", "Give PATH:LINE:COLUMN.")
    draft, at = await in_thread(locate, drafts, reference, at)
    locations, text = [], ""
    async with surveying(drafts, engine, draft) as surveyed:
        servers = navigators(surveyed, at.path or None)
        # Another project of the workspace may use what this one defines.
        for server in servers if question is Question.REFERENCES or not at.path else servers[:1]:
            async with asking(surveyed, server, at, progress) as asker:
                if question is Question.HOVER:
                    text = await asker.hover()
                else:
                    locations += await (asker.places(question) if at.path else asker.search(query))
    hidden = await in_thread(draft.workspace.hidden)
    shown = [
        found._replace(path=notebook_path(RelPath(found.path)))
        for found in dict.fromkeys(locations)
        if os.path.isabs(found.path) or not hidden.covers(RelPath(found.path))
    ]
    return Located(draft.shadow, shown[:MAX_LOCATIONS], text, len(shown) > MAX_LOCATIONS)
