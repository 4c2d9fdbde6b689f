"""What a bundler would refuse: a file or an export that is imported and missing, and bad syntax."""

import functools
import os
import posixpath
import re
from collections.abc import Iterator

from shadowd.entries import Change, Digest
from shadowd.lint.examiner import SYNTAX, Examined, Examiner
from shadowd.lint.report import Finding
from shadowd.paths import ROOT, RelPath, ancestors, basename, parent, suffix
from shadowd.project.file_types import may_be_faulty_on_purpose
from shadowd.project.sources import MAX_SOURCE_BYTES
from shadowd.project.web_modules import (
    CODE,
    IMPORTING,
    JAVASCRIPT,
    TYPESCRIPT,
    Import,
    Mention,
    WebModule,
    read_module,
)
from shadowd.text import readable

_ENDINGS = (*JAVASCRIPT, *TYPESCRIPT, ".json", ".vue", ".d.ts", ".node")
_ALIAS = re.compile(r"[@~#]/|\$(?=lib/)")
_NEVER_IMPORTED = (".py", ".pyi", ".go", ".rs", ".java", ".rb", ".c", ".h", ".cc", ".cpp")
_MADE_BY_A_BUILD = re.compile(r"(^|/)(dist|build|out|lib|pkg|node_modules|[$+.][^/.][^/]*)(/|$)")
_IS_CONFIG = re.compile(r".*\.(config|setup|workspace)\.\w+|\..*")
_COMMON_JS = re.compile(r"\bexports\.([\w$]+)|\bmodule\.exports\s*=\s*\{([^}]*)")


class Imports(Examiner):
    def examine(self) -> Examined:
        job, found = self.job, Examined(self.name)
        self._text = functools.cache(lambda tree, path: readable(job.read(tree, path)).encode())
        self._read = functools.cache(read_module)
        written = {c.path: c.old_path for c in job.changes if c.new and c.path.endswith(IMPORTING)}
        lessened = [] if job.options.quick else [c.old_path for c in job.changes if self._lost(c)]
        users = self.project.markers.importers.of(
            job.head, lessened, lambda path: path.endswith(IMPORTING)
        )
        for path in sorted(users | written.keys()):
            if may_be_faulty_on_purpose(path) and path in written:
                continue
            old = {(f.code, f.message) for f in self._faults(job.base, written.get(path, path))}
            was_faulty = any(code == SYNTAX for code, _ in old)
            new = (f for f in self._faults(job.head, path) if (f.code, f.message) not in old)
            found.introduced += (f for f in new if not (was_faulty and f.code == SYNTAX))
        found.covered = {change.path for change in job.changes if self._covers(change)}
        return found

    def _module(self, tree: Digest, path: RelPath) -> WebModule:
        return self._read(path, self._text(tree, path))

    def _lost(self, change: Change) -> bool:
        """Whether its importers may now lack something."""
        if not change.old or suffix(change.old_path) in _NEVER_IMPORTED:
            return False
        if not change.new or change.renamed_from or not change.path.endswith(CODE):
            return not change.new or bool(change.renamed_from)
        old, new = (self._module(t, change.path).exports for t in (self.job.base, self.job.head))
        return new is not None and (old is None or not old <= new)

    def _covers(self, change: Change) -> bool:
        """TypeScript needs its types checked, but for a tool's config, which no build checks."""
        path, base, head = change.path, self.job.base, self.job.head
        is_config = path.endswith(TYPESCRIPT) and _IS_CONFIG.fullmatch(basename(path))
        if not (path.endswith(JAVASCRIPT) or is_config):
            return False
        if change.new and self.store.blobs.size(change.new.digest) > MAX_SOURCE_BYTES:
            return False
        if change.old and self._module(base, change.old_path).fault:
            return not change.new or not self._module(head, path).fault

        def assigned(tree: Digest) -> set[str]:
            found = _COMMON_JS.findall(self._text(tree, path).decode())
            return set(re.findall(r"(?:^|,)\s*([\w$]+)", ",".join(map("".join, found))))

        is_required = change.new and not _IS_CONFIG.fullmatch(basename(path))
        return not is_required or assigned(base) <= assigned(head)

    def _faults(self, tree: Digest, path: RelPath) -> Iterator[Finding]:
        def error(at: Mention, code: str, message: str) -> Finding:
            before = self._text(tree, path)[: at.offset].decode(errors="replace")
            return self.error_at(path, before, code, message)

        module = self._module(tree, path)
        if module.fault and (path.endswith(JAVASCRIPT) or _IS_CONFIG.fullmatch(basename(path))):
            yield error(module.fault, SYNTAX, f"Syntax error: {module.fault.text}")
        for each in module.imports:
            name = each.source.text
            if target := self._resolve(tree, path, name):
                plain = target.endswith(CODE) and "?" not in name and each.names
                exports = self._module(tree, target).exports if plain else None
                for wanted in each.names if exports is not None else ():
                    if wanted.text not in (exports or ()):
                        message = f"`{name}` has no export `{wanted.text}`"
                        yield error(wanted, "missing-export", message)
            elif gone := self._resolve(self.job.base, path, name):
                yield error(each.source, "missing-file", f"`{name}` is {gone}, which is gone")
            elif self._must_exist(path, each):
                yield error(each.source, "missing-file", f"There is no file `{name}`")

    def _resolve(self, tree: Digest, path: RelPath, name: str) -> RelPath | None:
        found = (each for each in _candidates(path, name) if self.store.trees.file(tree, each))
        return next(found, None)

    def _must_exist(self, path: RelPath, wanted: Import) -> bool:
        """It may be generated, or be a name that only the TypeScript config explains."""
        name = wanted.source.text
        is_asset = suffix(name) not in ("", *CODE) and len(suffix(name)) <= len(".woff2")
        if not (wanted.is_static and name.startswith(("./", "../"))):
            return False
        if _MADE_BY_A_BUILD.search(name.removeprefix("./lib/")):
            return False
        places = (self.project.on_disk(each) for each in _candidates(path, name))
        return (is_asset or not path.endswith(TYPESCRIPT)) and not any(map(os.path.exists, places))


def _candidates(path: RelPath, name: str) -> Iterator[RelPath]:
    """The files that a name may mean, the likeliest first."""
    name, above = re.split(r"(?<=.)[?#]", name)[0], (*ancestors(path), ROOT)
    if alias := _ALIAS.match(name):
        starts = [f"{up}/{top}/{name[alias.end() :]}" for up in above for top in ("src", ".")]
    elif name.startswith("/"):
        starts = [f"{up}/{top}/{name}" for up in above for top in (".", "public", "static")]
    elif name.startswith(".") or not path.endswith(CODE):
        starts = [f"{parent(path)}/{name}"]
    else:
        return
    for start in (posixpath.normpath(start.lstrip("/")) for start in starts):
        yield RelPath(start)
        if path.endswith(CODE):
            for stem in (re.sub(r"\.[cm]?jsx?$", "", start), posixpath.normpath(f"{start}/index")):
                yield from (RelPath(stem + ending) for ending in _ENDINGS)
            yield RelPath(f"{start}/package.json")
