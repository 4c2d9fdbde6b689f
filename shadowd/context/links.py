"""Which files a file imports, and which a test is about. It goes by names, in any language."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from shadowd.paths import RelPath, basename, parent
from shadowd.project.importers import QUOTED_IMPORT

_DOTTED_IMPORT = re.compile(
    r"^[ \t]*(?:from|import|(?:pub )?(?:use|mod))[ \t]+(?:crate::)?([\w.:]+)"
    r"(?:[ \t]+import[ \t]+(\([^)]*|.*))?",
    re.M,
)
_NOT_THE_MODULE = re.compile(r"(?:/(?:__init__|index|mod))?\.\w+$")
_NOT_THE_SUBJECT = re.compile(r"^test_|[._](?:test|spec)s?$|Tests?$")
_MOST_MEANINGS = 3


def module_of(path: str) -> str:
    return _NOT_THE_MODULE.sub("", path)


class Links:
    def __init__(self, paths: Iterable[RelPath]) -> None:
        """`paths` are the files that can be linked to."""
        self._by_end: dict[str, list[RelPath]] = defaultdict(list)
        for path in paths:
            steps = f"/{module_of(path)}".split("/")
            for start in range(len(steps)):
                self._by_end["/".join(steps[start:])].append(path)

    def _find(self, ends: Iterable[str]) -> set[RelPath]:
        meanings = (self._by_end.get(end, ()) for end in ends)
        return {path for paths in meanings if len(paths) <= _MOST_MEANINGS for path in paths}

    def imports(self, path: RelPath, text: str) -> set[RelPath]:
        return self._find(_modules(path, text)) - {path}

    def subjects(self, test: RelPath) -> set[RelPath]:
        name = _NOT_THE_SUBJECT.sub("", basename(test).rpartition(".")[0])
        beside = f"/{module_of(posixpath.join(parent(test), name + '.x'))}"
        return self._find([beside]) or self._find([name])


def _modules(path: RelPath, text: str) -> Iterator[str]:
    """Each is a whole path after a slash, or the end of one."""

    def near(name: str) -> str:
        return posixpath.normpath(posixpath.join("/", parent(path), name))

    for name in QUOTED_IMPORT.findall(text):
        for each in (name, module_of(name)):
            yield near(each).removesuffix("/index")
            yield each.lstrip("@~/")
    for name, members in _DOTTED_IMPORT.findall(text):
        rest = re.sub(r"\.|::", "/", name.lstrip("."))
        dots = len(name) - len(name.lstrip("."))
        module = near("../" * (dots - 1) + rest) if dots else rest
        yield from (module, posixpath.dirname(module))
        yield from (f"{module}/{member}" for member in re.findall(r"\w+", members))
