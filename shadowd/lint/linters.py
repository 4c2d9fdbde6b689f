"""The table of linters."""

from shadowd.lint.linter import Linter
from shadowd.lint.python.ruff import Ruff
from shadowd.lint.python.ty import Ty

# Cheapest first: that is the order in which they are asked whether they cover a file.
LINTERS: tuple[type[Linter], ...] = (Ruff, Ty)
