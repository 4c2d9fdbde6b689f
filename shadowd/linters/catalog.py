"""The table of linters."""

from collections.abc import Callable, Iterable, Iterator

from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.linters import cargo, eslint, go, shellcheck, typescript
from shadowd.linters import generic as configured
from shadowd.linters.python import checkers
from shadowd.linters.python.ruff import Ruff
from shadowd.linters.python.ty import Ty
from shadowd.linters.python.ty_supplement import TySupplement


def _python(project: Project) -> Iterator[Linter]:
    # Cheapest first: that is the order in which they are asked whether they cover a file.
    for root in project.layout.roots:
        yield from (Ruff(project, root), Ty(project, root))
        if (supplement := TySupplement(project, root)).has_work:
            yield supplement


FINDERS: tuple[Callable[[Project], Iterable[Linter]], ...] = (
    _python,
    checkers.find,
    typescript.find,
    eslint.find,
    go.find,
    cargo.find,
    shellcheck.find,
)


def find_linters(project: Project) -> list[Linter]:
    """One that the settings define takes the place of the built-in ones of its name."""
    own = list(configured.find(project))
    taken = {linter.name for linter in own}
    return [found for find in FINDERS for found in find(project) if found.name not in taken] + own
