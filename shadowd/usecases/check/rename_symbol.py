"""`rename-symbol`."""

import keyword
import re

from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import LintEngine
from shadowd.lint.navigation import Position, asking, navigators
from shadowd.lint.report import TextEdit
from shadowd.paths import ROOT
from shadowd.shadows.draft import Drafts, Revised
from shadowd.shadows.lookup import check_revision
from shadowd.tasks import in_thread
from shadowd.usecases.check.nav import locate, surveying
from shadowd.usecases.check.rewriting import commit_tree, rewritten
from shadowd.workspace.scanner import Progress


async def rename_symbol(
    drafts: Drafts,
    engine: LintEngine,
    reference: str,
    at: Position,
    name: str,
    if_revision: int | None,
    progress: Progress,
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
    draft, at = await in_thread(locate, drafts, reference, at)
    check_revision(draft.shadow, if_revision)
    edits: list[TextEdit] = []
    async with surveying(drafts, engine, draft) as surveyed:
        for server in navigators(surveyed, at.path):
            try:
                async with asking(surveyed, server, at, progress) as asker:
                    edits += await (asker.rename_uses if edits else asker.rename)(name)
            except ShadowError as error:  # another project need not know the file
                if not edits or error.code is not Code.BAD_ARGUMENT:
                    raise
    if not edits:
        message = f"Nothing at {at.path}:{at.line}:{at.column} can be renamed."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Point at a name that the project defines.")
    tree = await in_thread(rewritten, draft, draft.shadow.head, edits)
    return await in_thread(commit_tree, drafts, draft.shadow, tree, f"rename to {name}")
