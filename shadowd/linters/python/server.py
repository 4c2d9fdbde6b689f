"""What ruff and ty have in common. The project's own is used if it has one, else ours."""

import functools
import importlib
import importlib.metadata
import re
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter, ServerLinter
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding
from shadowd.linters.python.layout import layout_of
from shadowd.linters.python.stage import PythonStage
from shadowd.paths import RelPath
from shadowd.project.notebooks import SCRIPT
from shadowd.project.python_source import decode_source
from shadowd.project.tools import Tool, from_python
from shadowd.system import basic_environment

sysconfig.get_config_vars()  # finding a program uses these, and their first use is not thread-safe

# Rules for modules, which ruff itself relaxes in notebooks or which our script would trip.
_NOT_FOR_CELLS = re.compile(
    r"B01[58]|D100|E3\d\d|E402|E70[23]|F404|F704|PLE1142|I00\d|N999|INP001|W391|S307|PIE790|CPY001"
)
_GIVEN_BY_IPYTHON = re.compile(
    r"`(display|get_ipython|In|Out)`|`await` outside|`async \w+` outside|outside of an async"
)


@functools.cache
def bundled(name: str) -> Tool:
    install = "reinstall shadow-workspace"
    try:
        program = getattr(importlib.import_module(name), f"find_{name}_bin")()
        return Tool(str(program), importlib.metadata.version(name), False, install)
    except (OSError, ImportError):
        return Tool(install=install)


class PythonServer(ServerLinter):
    """It works in the stage that `layout.py` describes."""

    stage_type = PythonStage
    never_valid = ")\n"
    oldest: tuple[int, ...]
    """The first version whose server does what the stage needs."""

    def __init__(self, project: Project, name: str, root: RelPath) -> None:
        self.layout = layout_of(project)
        self.python = self.layout.python_for(root)
        ours, own = bundled(name), from_python(self.python, name)
        differs = bool(own.program) and own.version != ours.version
        usable = differs and own.numbers >= self.oldest and not project.host.obstacle(own)
        super().__init__(project, name, own if usable else ours, root)
        self._passed_over = own if differs and not usable else None
        self.variant = self.layout, self._passed_over

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        return (cls(project, name, root) for root in layout_of(project).roots)

    def words(self, place: Place, files: Sequence[str] = ()) -> list[str]:
        """The stage holds no copy of the project's environment."""
        return [self.tool.program, *self.definition.server[1:]]

    def helper_files(self, tree: Digest) -> Mapping[RelPath, bytes]:
        """Files to stage beside the tree's own."""
        return {}

    def environment(self, place: Place) -> dict[str, str]:
        """Nothing of the daemon's environment, nor the user's own config, shapes a report."""
        return basic_environment(self.layout.folder)

    def owns(self, path: RelPath) -> bool:
        """A package below its root may have another environment."""
        return self.layout.root_of(path) == self.root

    def counts(self, finding: Finding) -> bool:
        out_of_place = _NOT_FOR_CELLS.fullmatch(finding.code) or _GIVEN_BY_IPYTHON.search(
            finding.summary
        )
        return not (finding.path.endswith(SCRIPT) and out_of_place)

    def notices(self) -> Iterable[str]:
        if own := self._passed_over:
            why = (
                f"{'.'.join(map(str, self.oldest))} or newer is needed"
                if own.numbers < self.oldest
                else "that needs a sandbox or `shadowctl trust`"
            )
            yield f"The project's own {self.name} {own.version} was not used, as {why}."

    def unreadable(self, job: Job, change: Change) -> str:
        if decode_source(job.read(job.head, change.path)) is not None:
            return ""
        return "Python cannot read it: save it as UTF-8, or name its encoding in a coding comment"
