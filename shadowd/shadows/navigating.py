"""Definitions, references, hovers, symbols and renames in a shadow's code."""

import keyword
import os
import re
from dataclasses import dataclass

from shadowd.errors import Code, ShadowError
from shadowd.lint.job import Job, LintOptions
from shadowd.lint.navigation import Location, Position, Question, asking, navigators
from shadowd.lint.positions import Texts
from shadowd.lint.report import TextEdit
from shadowd.paths import ROOT, RelPath
from shadowd.project.notebooks import notebook_path
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft, Revised
from shadowd.shadows.linting import Subject, make_job
from shadowd.shadows.lookup import check_revision, find_open
from shadowd.shadows.rewriting import commit_tree, rewritten
from shadowd.store.shadows import Shadow
from shadowd.workspace.scanner import Progress

MAX_LOCATIONS = 5000


@dataclass(frozen=True, slots=True)
class Located:
    shadow: Shadow
    locations: list[Location]
    text: str = ""
    truncated: bool = False


def _prepare(core: Core, reference: str, at: Position) -> tuple[Shadow, Job, Position]:
    shadow = find_open(core, reference)
    job = make_job(core, Subject.of(shadow), LintOptions(python_prefix=shadow.python_prefix))
    if not at.path:
        return shadow, job, at
    draft = Draft(core, shadow)
    draft.require(path := draft.path(at.path))
    if not core.store.trees.file(shadow.head, path):
        message = f"{path} is a folder, or is ignored."
        raise ShadowError(Code.NOT_A_FILE, message, "Name a source file of the shadow.")
    lines = Texts(core.store, shadow.head).lines(path)
    if not 1 <= at.line <= len(lines) or not 1 <= at.column <= len(lines[at.line - 1]) + 1:
        message = f"{path} has no line {at.line} with a column {at.column}."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Lines and columns count from 1.")
    return shadow, job, at._replace(path=path)


async def navigate(
    core: Core, reference: str, question: Question, at: Position, query: str, progress: Progress
) -> Located:
    """Without a path, symbols are sought by `query` in the whole workspace."""
    if not at.path and not (question is Question.SYMBOLS and query):
        raise ShadowError(Code.BAD_ARGUMENT, "No file is named.", "Give PATH:LINE:COLUMN.")
    shadow, job, at = await core.thread(_prepare, reference, at)
    workspace, locations, text = core.workspace(shadow.workspace), [], ""
    with core.activity.using(shadow):
        async with core.stages.turn(workspace, job, progress) as stage:
            drivers = navigators(stage, job, at.path or None)
            # Another project of the workspace may use what this one defines.
            for driver in (
                drivers if question is Question.REFERENCES or not at.path else drivers[:1]
            ):
                async with asking(stage, job, driver, at, progress) as asker:
                    if question is Question.HOVER:
                        text = await asker.hover()
                    else:
                        locations += await (
                            asker.places(question) if at.path else asker.search(query)
                        )
    hidden = await core.thread(lambda _: workspace.hidden())
    shown = [
        found._replace(path=notebook_path(RelPath(found.path)))
        for found in dict.fromkeys(locations)
        if os.path.isabs(found.path) or not hidden.covers(RelPath(found.path))
    ]
    return Located(shadow, shown[:MAX_LOCATIONS], text, len(shown) > MAX_LOCATIONS)


async def rename_symbol(
    core: Core, reference: str, at: Position, name: str, if_revision: int | None, progress: Progress
) -> Revised:
    python = at.path.endswith((".py", ".pyi"))
    valid = (
        name.isidentifier() and not keyword.iskeyword(name)
        if python
        else re.fullmatch(r"#?(?!\d)[\w$]+", name)
    )
    if not valid or at.path == ROOT:
        message = f"{name[:100]!r} cannot be the name of a symbol in {at.path or 'no file'}."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Give PATH:LINE:COLUMN and an identifier.")
    shadow, job, at = await core.thread(_prepare, reference, at)
    check_revision(shadow, if_revision)
    edits: list[TextEdit] = []
    with core.activity.using(shadow):
        async with core.stages.turn(core.workspace(shadow.workspace), job, progress) as stage:
            for driver in navigators(stage, job, at.path):
                try:
                    async with asking(stage, job, driver, at, progress) as asker:
                        edits += await (asker.rename_uses if edits else asker.rename)(name)
                except ShadowError as error:  # another project need not know the file
                    if not edits or error.code is not Code.BAD_ARGUMENT:
                        raise
        if not edits:
            message = f"Nothing at {at.path}:{at.line}:{at.column} can be renamed."
            raise ShadowError(
                Code.BAD_ARGUMENT, message, "Point at a name that the project defines."
            )
        tree = await core.thread(rewritten, shadow, shadow.head, edits)
        return await core.thread(commit_tree, shadow, tree, f"rename to {name}")
