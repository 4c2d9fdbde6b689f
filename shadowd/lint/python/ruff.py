"""ruff, which sees one file at a time."""

from collections.abc import Sequence

from shadowd.entries import Change
from shadowd.lint.python.bundled import BundledLinter
from shadowd.lint.python.config import config_changed, ruff_config

# ruff's own defaults fault correct code for its style. Syntax too new for the project is left to
# ty, which knows its Python version.
DEFAULT_RULES = 'target-version = "py314"\nlint.select = ["F"]\n'


class Ruff(BundledLinter):
    name = "ruff"
    crosses_files = False

    @staticmethod
    def command() -> Sequence[str]:
        from ruff import find_ruff_bin

        return find_ruff_bin(), "server"

    def changes_config(self, change: Change) -> bool:
        return config_changed(self.store, change, ruff_config)
