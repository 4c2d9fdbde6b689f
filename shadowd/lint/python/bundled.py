"""What ruff and ty have in common."""

import functools
import importlib.metadata

from shadowd.entries import Change
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.python.source import PYTHON_SUFFIXES, decode_source


@functools.cache
def _installed_version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


class BundledLinter(Linter):
    language = "python"
    suffixes = PYTHON_SUFFIXES
    never_valid = ")\n"

    @classmethod
    def version(cls) -> str:
        return _installed_version(cls.name)

    def unreadable(self, job: Job, change: Change) -> str:
        if decode_source(job.read(job.head, change.path)) is not None:
            return ""
        return "Python cannot read it: save it as UTF-8, or name its encoding in a coding comment"
