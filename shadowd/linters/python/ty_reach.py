"""When ty's reach can be bounded, and which old findings its new ones are weighed against."""

import functools
import re
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from shadowd.entries import Digest, Entry, Kind
from shadowd.lint.job import Job
from shadowd.lint.place import Place
from shadowd.lint.reach import Scope
from shadowd.lint.report import Finding
from shadowd.linters.python.imports import import_name, names_of
from shadowd.linters.python.layout import Layout
from shadowd.linters.python.reach import MOST_FILES, Interfaces, TooWide, Walk
from shadowd.linters.python.severity import subject_of
from shadowd.linters.python.users import Users, Way
from shadowd.paths import RelPath, join
from shadowd.project.python import TY_TABLES
from shadowd.project.search import searcher
from shadowd.tasks import in_thread

if TYPE_CHECKING:
    from shadowd.linters.python.ty import Ty

# In bytes. Parsing as much takes a fraction of what ty needs for the whole of Django.
_WORTH_PARSING = {True: 700_000, False: 3_000_000}
_ALWAYS_IMPORTED = sys.stdlib_module_names | {"typing_extensions", "__builtins__", "_typeshed"}
_SEARCHED = ("", "src", "python")


def _is_importable_link(name: str, entry: Entry) -> bool:
    return entry.kind is Kind.SYMLINK and re.fullmatch(r"\w+(\.py[iw]?)?", name) is not None


def _imported_from_outside(layout: Layout) -> frozenset[str] | None:
    """The names that installed packages ask for. None if other code may import any module."""
    pythons = filter(None, map(layout.python_for, layout.roots))
    sites = [each for python in pythons for each in python.editables]
    folders = [f for site in sites for f in (*site.search_path, *dict(site.modules).values())]
    renamed = any(
        name.rpartition(".")[2] != (path.parent if path.stem == "__init__" else path).stem
        for site in sites
        for name, path in site.modules
    )
    foreign = any(not folder.resolve().is_relative_to(layout.workspace) for folder in folders)
    required = frozenset(name for site in sites for name in site.required)
    is_required = any(not required.isdisjoint(site.local) for site in sites)
    is_open = renamed or foreign or is_required or layout.import_root != layout.workspace
    return None if is_open else required | _ALWAYS_IMPORTED


class TyReach:
    def __init__(self, ty: "Ty") -> None:
        self._ty, self._store = ty, ty.store
        self._users = Users(ty.store, lambda path: ty.is_source(path) or ty.checks(path))
        self._interfaces = Interfaces(ty.store)
        self._links_in = searcher(ty.store.trees, _is_importable_link)
        self._is_sound: dict[object, bool] = {}

    @functools.cached_property
    def _public(self) -> frozenset[str] | None:
        return _imported_from_outside(self._ty.layout)

    def trees_in_use(self) -> list[Digest]:
        return [self._users.tree]

    async def serves(self, tree: Digest, staged: Callable[[], Awaitable[Place]]) -> bool:
        """Its server tells of a fault in its config only with the whole project's findings."""
        ty = self._ty
        config = tuple(self._store.trees.file(tree, join(ty.root, name)) for name, _ in TY_TABLES)
        if config not in self._is_sound:
            is_sound = not await in_thread(ty.is_configured, tree)
            if not is_sound:
                words = [ty.tool.program, "check", "--output-format=concise", "--exclude=*"]
                words += ["--python", str(ty.layout.python_folder(ty.root))]
                completed = await ty.run(await staged(), words)
                is_sound = not completed.status and ".toml:" not in completed.out
            self._is_sound[config] = is_sound
        return self._is_sound[config]

    def between(self, old: Digest, new: Digest, *, is_warm: bool) -> Scope:
        def is_private(module: RelPath) -> bool:
            top = import_name(self._store, old, RelPath(f"{module}.py"))[1].partition(".")[0]
            return self._public is not None and top.lower() not in self._public

        changes = list(self._store.trees.diff(old, new))
        if self._links_in(old) or any(map(self._ty.needs_restart, changes)):
            return None
        self._interfaces.allowance = _WORTH_PARSING[is_warm]
        walk = Walk(self._store, self._users, self._interfaces, is_private, (old, new))
        try:
            return frozenset(walk.reached_by(changes))
        except TooWide:
            return None

    def witnesses(self, job: Job, tree: Digest, news: Iterable[Finding]) -> Scope:
        changed = {change.path for change in job.changes}
        weighed = (f for f in news if f.path in changed or self._ty.is_supplement)
        words, modules = set(filter(None, map(subject_of, weighed))), set(self._doubtful(job))
        found: set[RelPath] = set()
        if words or modules:
            self._users.move_to(tree)
            found.update(*(self._users.with_word(word, self._users.files) for word in words))
            found.update(*(self._users.naming(name, way) for name in modules for way in Way))
        return frozenset(found) if len(found) <= MOST_FILES else None

    def _doubtful(self, job: Job) -> Iterator[str]:
        """The names by which a changed module may be imported without ty finding it."""
        ty = self._ty
        is_plain = not ty.is_configured(job.base) and ty.layout.import_root == ty.layout.workspace
        searched = {join(ty.root, folder).rstrip("/") for folder in _SEARCHED if is_plain}
        for path in (c.old_path for c in job.changes if c.old and ty.is_source(c.old_path)):
            if import_name(self._store, job.base, path)[0] not in searched:
                yield from (".".join(name.parts[: name.length]) for name in names_of(job, path))
