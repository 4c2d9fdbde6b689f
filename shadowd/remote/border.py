"""What leaves this machine for a command, and what may come back. It all blocks."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from shadowd.entries import Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Captured
from shadowd.executor.remote import stays_at_home
from shadowd.paths import RelPath, basename, is_within_any, parse_path
from shadowd.project.markers import Markers
from shadowd.remote.messages import Changed, Job, Setup
from shadowd.sandbox.policy import Policy
from shadowd.settings import RemoteSettings
from shadowd.store.blobs import digest_of
from shadowd.store.store import Store
from shadowd.text import some
from shadowd.views.ignored import walk
from shadowd.views.rules import Rules
from shadowd.workspace.files import capture

_LOCK_FILES: tuple[str, ...] = ("*.lock", "*-lock.json", "*-lock.yaml", "pylock*.toml", "go.sum")
_LOCK_FILES += ("*requirements*.txt", "constraints*.txt", "npm-shrinkwrap.json", "go.mod")
_LOCK_FILES += ("pyproject.toml", "setup.py", "setup.cfg", "package.json", "Cargo.toml")
_MAX_HINTS = 500


@dataclass(slots=True)
class Border:
    store: Store
    markers: Markers
    action: Action
    settings: RemoteSettings
    _withheld: set[RelPath] = field(default_factory=set)

    def job(self) -> Job:
        action, workspace, remote = self.action, self.action.workspace, self.action.command.remote
        assert remote
        cwd = parse_path(action.command.cwd, workspace.root, root_ok=True)
        workspace.hidden().refuse(cwd, is_folder=True)
        old, self._withheld = self._private(action.origin.base, action.tree)
        named = dict(self._named())
        base = self._as_sent(action.origin.base, old, named)
        tree = self._as_sent(action.tree, self._withheld, named)
        setup = self._setup(base, tree)
        new = tuple(itertools.islice(self._differing(base, tree), _MAX_HINTS))
        command = replace(action.command, cwd=cwd, remote=None)
        about = command, action.policy, setup, workspace.limits, self.settings.max_disk
        return Job(str(workspace.root), base, tree, new, *about)

    def _rules(self) -> Rules:
        return Rules(self.action.workspace, self.action.origin.base, self.store)

    def unseen(self) -> list[RelPath]:
        """The changed files that stay at home."""
        return self._changed(set().union(*self._private(self.action.origin.base, self.action.tree)))

    def _changed(self, paths: Iterable[RelPath]) -> list[RelPath]:
        action, file = self.action, self.store.trees.file
        return sorted(p for p in paths if file(action.origin.base, p) != file(action.tree, p))

    def _private(self, *roots: Digest) -> Iterator[set[RelPath]]:
        """Of each tree. It holds an ignored file once that has been edited, or built anew."""
        workspace, rules = self.action.workspace, self._rules()
        live, sent = workspace.snapshot().tree, set(map(parse_path, self.settings.send))
        for tree in roots:
            added = (change.path for change in self.store.trees.diff(live, tree) if not change.old)
            new = [path for path in added if not is_within_any(path, sent)]
            public = workspace.not_ignored([path for path in new if not rules.covers(path)])
            yield {*set(new).difference(public), *workspace.hidden().files(tree)}

    def _named(self) -> Iterator[tuple[RelPath, Entry]]:
        """From the disk, except those that the base holds or that a new build replaces."""
        action = self.action
        root, hidden = action.workspace.root, action.workspace.hidden()
        for top in self.settings.send:
            for path, _ in walk(root, parse_path(top), [".git"]):
                is_known = self.store.trees.file(action.origin.base, path)
                if is_known or hidden.covers(path) or is_within_any(path, action.without):
                    continue
                if found := capture(root, path, self.store.blobs):
                    yield path, found[0]

    def _as_sent(
        self, tree: Digest, private: set[RelPath], named: Mapping[RelPath, Entry]
    ) -> Digest:
        trees, rules = self.store.trees, self._rules()
        tree = trees.update(tree, dict.fromkeys(private))
        free = {p: e for p, e in named.items() if trees.is_free(p, tree) and rules.covers(p)}
        return trees.update(tree, free)

    def _setup(self, base: Digest, tree: Digest) -> Setup:
        """It runs on the base where it can, as what it installs serves other shadows too."""
        action, remote, trees = self.action, self.action.command.remote, self.store.trees
        assert remote
        words, named = remote.project.setup, remote.project.lock_files

        def locks(tree: Digest) -> list[object]:
            found = self.markers.named(tree, _LOCK_FILES, _LOCK_FILES) if words else ()
            given = (path.removeprefix("./") for path in (*words, *named) if path != ".")
            return [(p, entry) for p in (*sorted(found), *given) if (entry := at(tree, p))]

        def at(tree: Digest, path: str) -> Entry | None:
            return (trees.find if path in named else trees.file)(tree, path) if path else None

        wanted = locks(tree)
        key = digest_of(ascii((action.workspace.root, words, wanted)).encode()).hex()[:16]
        policy = remote.setup_policy or Policy()
        variables = {n: v for n, v in action.command.environment.items() if n in self.settings.env}
        return Setup(key, words, base if wanted == locks(base) else tree, policy, variables)

    def _differing(self, old: Digest, new: Digest) -> Iterator[Entry]:
        listing = self.store.trees.listing
        for name, entry in listing(new).items() - listing(old).items():
            yield entry
            before = listing(old).get(name)
            if before and before.kind is entry.kind is Kind.FOLDER:
                yield from self._differing(before.digest, entry.digest)

    def admit(self, changed: Changed) -> Captured:
        """Its contents are stored. The paths are checked as an edit's, and by the rules at home."""
        action, trees, rules = self.action, self.store.trees, self._rules()
        updates, warnings = dict[RelPath, Entry | None](), list(changed.captured.warnings)
        for text, entry in changed.updates.items():
            try:
                if (path := parse_path(text)) != text or (entry and entry.kind is Kind.FOLDER):
                    raise ShadowError(Code.BAD_PATH, f"{text[:200]!r} is no plain path of a file.")
                if path in self._withheld:
                    raise ShadowError(Code.HIDDEN, f"It has not seen the shadow's {path}.")
                if entry:
                    self.store.blobs.size(entry.digest)
            except ShadowError as error:
                warnings.append(f"One of its files was left out. {error.message}")
                continue
            is_known = trees.file(action.tree, path) and not action.workspace.hidden().covers(path)
            if is_known or not rules.covers(path):
                updates[path] = entry
        for path, other in list(trees.clashes(action.tree, updates)):
            updates.pop(path, None)
            warnings.append(f"{path} was left out, as {other} is in its way.")
        if left := [basename(path) for path in changed.captured.left_behind]:
            warnings.append(f"What it put in {some(left)} is not kept. [remote] setup installs.")
        if unseen := self._changed(self._withheld):
            warnings.append(stays_at_home(unseen))
        tree = trees.update(action.tree, updates)
        return Captured(tree, tuple(warnings[:20]), files=changed.captured.files)
