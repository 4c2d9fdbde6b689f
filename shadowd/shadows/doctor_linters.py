"""What `doctor` says of a workspace's projects and linters."""

import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from shadowd.entries import Change
from shadowd.errors import ShadowError
from shadowd.lint.job import LintOptions
from shadowd.lint.place import Host
from shadowd.lint.stage import survey
from shadowd.linters.catalog import find_linters
from shadowd.paths import ROOT, basename, suffix
from shadowd.project.file_types import is_source
from shadowd.shadows.core import Core
from shadowd.shadows.doctor import Check
from shadowd.shadows.lifecycle import workspace_root
from shadowd.shadows.linting import Subject, make_job
from shadowd.views.ignored import walk
from shadowd.workspace.ignore import TOOL_FOLDERS

_MAX_KINDS = 8
_MAX_FILES, _MAX_BYTES = 20_000, 200 << 20
_REMEDIES = {
    **dict.fromkeys((".ts", ".tsx", ".mts"), "Add a tsconfig.json, and install typescript."),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "Configure eslint, or add a jsconfig.json."),
    **dict.fromkeys(
        (".c", ".h", ".cc", ".cpp", ".hpp"), "Install clangd, and name it in [linters]."
    ),
    ".go": "Add a go.mod, and install Go and gopls.",
    ".rs": "Add a Cargo.toml, and install cargo.",
}


async def examine_linters(core: Core, folder: str, python_prefix: str) -> list[Check]:
    try:
        root = await core.thread(workspace_root, folder)
        host = await core.stages.services.host(root)
        return await core.thread(lambda _: list(_checks(core, root, host, python_prefix)))
    except ShadowError:  # the other checks say why
        return []


def _is_vast(root: Path) -> bool:
    """doctor may be run from anywhere, and must not take a snapshot of a folder of downloads."""
    found = itertools.islice(walk(root, ROOT, TOOL_FOLDERS), _MAX_FILES)
    sizes = [status.st_size for _, status in found]
    return len(sizes) == _MAX_FILES or sum(sizes) > _MAX_BYTES


def _checks(core: Core, root: Path, host: Host, python_prefix: str) -> Iterator[Check]:
    if not core.workspace(root).repositories() and _is_vast(root):
        yield Check("linter", True, "not listed, as this large folder is no repository")
        return
    tree = core.workspace(root).snapshot().tree
    job = make_job(core, Subject(root, "", 0, tree, tree), LintOptions(python_prefix=python_prefix))
    project = survey(core.stages.services, core.store.scratch, root, job, host)
    for folder, python in project.layout.packages:
        yield Check("python", True, f"{python.interpreter}, for {folder}")
    linters = find_linters(project)
    for linter in (each for each in linters if not each.is_supplement):
        tool, hint = linter.tool, ""
        state = f"{tool.version} at {tool.program}".strip()
        if job.settings.linter(linter.name).enabled is False:
            state = "disabled"
        elif not tool.program:
            state, hint = "not installed", f"To get it: {tool.install}"
        elif not host.allows(tool):
            state, hint = "not run", "It needs a sandbox, or `shadowctl trust`."
        ok = not hint or linter.optional or not linter.lints
        yield Check("linter", ok, f"{linter.name} in {linter.root or '.'}: {state}", hint)
    files = core.store.trees.walk(job.head)
    left = (Change(p, None, e) for p, e in files if not any(each.reads(p) for each in linters))
    kinds = Counter(suffix(c.path) or basename(c.path) for c in left if is_source(job, c))
    for kind, number in kinds.most_common(_MAX_KINDS):
        hint = _REMEDIES.get(kind, "Name a language server or a command for them in [linters].")
        yield Check("unchecked", True, f"{kind}: {number:,} file{'s' if number > 1 else ''}", hint)
