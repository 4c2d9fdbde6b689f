"""Which of a workspace's files belong in a snapshot, and which are ignored."""

import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from shadowd import system
from shadowd.paths import ROOT, RelPath, ancestors, is_git_name, is_too_long, join, path_within
from shadowd.settings import Limits
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.ignore import IgnoreRules
from shadowd.workspace.limits import require_few


@dataclass(slots=True)
class FileList:
    paths: list[RelPath] = field(default_factory=list)
    """From git, these may also name files that are gone, submodules and nested repositories."""
    ignored: list[RelPath] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Lister:
    """Asks git inside a repository and walks the folders elsewhere."""

    def __init__(self, root: Path, git: Git, limits: Limits) -> None:
        self._limits = limits
        self._root = root
        self._git = git
        self.nested: list[RelPath] | None = None
        """From the last scan. A repository whose files the outer one tracks is not among them."""

    def in_git(self, folder: RelPath = ROOT) -> bool:
        if os.path.lexists(self._root / folder / ".git"):
            return True
        if folder or not any(os.path.lexists(above / ".git") for above in self._root.parents):
            return False
        try:  # a repository that ignores the whole workspace has nothing to say about it
            return not self._git.which_ignored(self._root.parent, [self._root.name])
        except GitFailed:
            return False

    def start(self, folder: RelPath = ROOT) -> Callable[[], FileList]:
        """Starts listing, so that git works while the caller does; the function finishes it."""
        if not self.in_git(folder):
            return lambda: self._walk(folder)
        try:
            output = self._git.start_listing(self._root / folder, self._limits.files + 1)
        except GitFailed:
            return lambda: self._walk(folder)

        def finish() -> FileList:
            try:
                listed = output()
            except GitFailed as error:
                found = self._walk(folder)
                where = self._root / folder
                found.warnings.append(f"{where} was read as a plain folder, as git said: {error}")
                return found
            require_few(self._root, listed.count(0), self._limits)
            names = os.fsdecode(listed).split("\0")[:-1]
            return FileList([join(folder, name.removesuffix("/")) for name in names])

        return finish

    def ignored(self, folder: RelPath = ROOT) -> list[RelPath]:
        """Ignored files and folders, leaving out those of nested repositories."""
        if self.in_git(folder):
            try:
                names = self._git.ignored(self._root / folder)
                return [join(folder, name.removesuffix("/")) for name in names]
            except GitFailed:
                pass
        return self._walk(folder).ignored

    def which_ignored(self, paths: Iterable[RelPath], *, strict: bool = False) -> set[RelPath]:
        """Where git fails, the `.gitignore` files alone decide, unless `strict`."""

        @functools.cache
        def in_git(folder: RelPath) -> bool:
            apart = not folder or self.nested is None or folder in self.nested
            return apart and self.in_git(folder)

        by_top: dict[RelPath | None, list[RelPath]] = defaultdict(list)
        for path in paths:
            by_top[next(filter(in_git, (*ancestors(path), ROOT)), None)].append(path)
        ignored: set[RelPath] = set()
        for top, inside in by_top.items():
            if top is not None:
                try:
                    names = (path_within(path, top) for path in inside)
                    found = self._git.which_ignored(self._root / top, names)
                    ignored.update(join(top, name) for name in found)
                    continue
                except GitFailed:
                    if strict:
                        raise
            ignored.update(path for path in inside if self._rules_ignore(top or ROOT, path))
        return ignored

    def _rules_ignore(self, top: RelPath, path: RelPath) -> bool:
        folders = [*ancestors(path), ROOT]
        folders = folders[: folders.index(top) + 1]
        rules = IgnoreRules(self._root).entering(folders.pop())
        for folder in reversed(folders):
            if rules.ignores(folder, is_folder=True):
                return True
            rules = rules.entering(folder)
        real = self._root / path
        return rules.ignores(path, is_folder=os.path.isdir(real) and not os.path.islink(real))

    def _walk(self, top: RelPath) -> FileList:
        found = FileList()
        waiting = [(top, IgnoreRules(self._root))]
        while waiting:
            folder, rules = waiting.pop()
            try:
                with os.scandir(system.at(self._root, folder)) as scan:
                    some = itertools.islice(scan, 2 * self._limits.files)
                    items = {item.name: system.is_folder(item) for item in some}
                    require_few(self._root, len(items) + 1 if next(scan, None) else 0, self._limits)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                found.warnings.append(f"{folder}/ was left out: {error.strerror}.")
                continue
            if ".git" in items and folder != top:
                found.paths.append(folder)
                continue
            if ".gitignore" in items:
                rules = rules.entering(folder)
            for name, is_folder in items.items():
                path = join(folder, name)
                if is_git_name(name):
                    continue
                if rules.ignores(path, is_folder=is_folder):
                    found.ignored.append(path)
                elif is_folder and not is_too_long(path):
                    waiting.append((path, rules))
                else:
                    found.paths.append(path)
            require_few(self._root, len(found.paths), self._limits)
        return found
