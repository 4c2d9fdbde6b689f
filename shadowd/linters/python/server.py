"""What ruff and ty have in common. The project's own is used if it has one, else ours."""

import functools
import importlib
import importlib.metadata
import sysconfig
from collections.abc import Iterable, Sequence

from shadowd.entries import Change
from shadowd.lint.job import Job
from shadowd.lint.linter import ServerLinter
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.linters.python.layout import Layout
from shadowd.paths import RelPath, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES, decode_source
from shadowd.project.tools import Tool, from_python
from shadowd.system import basic_environment

sysconfig.get_config_vars()  # finding a program uses these, and their first use is not thread-safe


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

    suffixes = PYTHON_SUFFIXES
    never_valid = ")\n"
    oldest: tuple[int, ...]
    """The first version whose server does what the stage needs."""

    def __init__(self, project: Project, root: RelPath) -> None:
        self.layout: Layout = project.layout
        self.python = self.layout.python_for(root)
        ours, own = bundled(self.name), from_python(self.python, self.name)
        differs = bool(own.program) and own.version != ours.version
        usable = differs and own.numbers >= self.oldest and project.host.allows(own)
        super().__init__(project.job.store, own if usable else ours, root)
        self._passed_over = own if differs and not usable else None

    @property
    def identity(self) -> object:
        return super().identity, self.layout, self._passed_over

    def command(self, place: Place) -> Sequence[str]:
        return self.tool.program, "server"

    def environment(self, place: Place) -> dict[str, str]:
        """Nothing of the daemon's environment, nor the user's own config, shapes a report."""
        return basic_environment(self.layout.folder)

    def checks(self, path: RelPath) -> bool:
        return suffix(path) in self.suffixes and self.layout.root_of(path) == self.root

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
