"""Every linter by name. One whose TOML file says it all needs no line here."""

from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.linters.cargo import Cargo
from shadowd.linters.cc import CCompiler
from shadowd.linters.eslint import Eslint
from shadowd.linters.generic import PlainCommand, PlainServer
from shadowd.linters.go import Gopls, Vet
from shadowd.linters.imports import Imports
from shadowd.linters.manifests import Manifests
from shadowd.linters.python.checkers import Mypy, Pyright
from shadowd.linters.python.ruff import Ruff
from shadowd.linters.python.ty_supplement import TySupplement
from shadowd.linters.shellcheck import ShellCheck
from shadowd.linters.svelte import SvelteCheck
from shadowd.linters.syntax import Syntax
from shadowd.linters.typescript import Compiler, Navigator
from shadowd.linters.web_rules import Biome, Oxlint
from shadowd.settings import BUILT_IN_LINTERS, LinterSettings, Settings
from shadowd.settings_files import built_in_linter

# Cheapest first: that is the order in which they are asked whether they cover a file.
_CODE: dict[str, type[Linter]] = {
    "ruff": Ruff,
    "ty": TySupplement,
    "mypy": Mypy,
    "pyright": Pyright,
    "tsc": Compiler,
    "vue-tsc": Compiler,
    "svelte-check": SvelteCheck,
    "typescript-language-server": Navigator,
    "eslint": Eslint,
    "oxlint": Oxlint,
    "biome": Biome,
    "gopls": Gopls,
    "vet": Vet,
    "cargo": Cargo,
    "cc": CCompiler,
    "shellcheck": ShellCheck,
    "syntax": Syntax,
    "imports": Imports,
    "manifests": Manifests,
}
NAMES = tuple(dict.fromkeys((*_CODE, *BUILT_IN_LINTERS)))
BUNDLED = ("ruff", "ty")
REMEDIES = {
    **dict.fromkeys((".ts", ".tsx", ".mts"), "Add a tsconfig.json, and install typescript."),
    ".vue": "Add a tsconfig.json, and install vue-tsc.",
    ".svelte": "Add a tsconfig.json, and install svelte-check.",
    **dict.fromkeys(
        (".c", ".h", ".cc", ".cpp", ".hpp"),
        "Write a compile_commands.json: cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    ),
    ".go": "Add a go.mod, and install Go and gopls.",
    ".rs": "Add a Cargo.toml, and install cargo.",
}
"""For source that nothing checks."""


def definitions(settings: Settings) -> dict[str, LinterSettings]:
    """One that the settings define takes the place of the built-in one of its name."""
    own = {name: each for name, each in settings.linters.items() if each.command or each.server}
    return {name: built_in_linter(name) for name in NAMES if name not in own} | own


def find(project: Project) -> list[Linter]:
    found: list[Linter] = []
    for name, definition in project.definitions.items():
        has_code = name in _CODE and definition.is_built_in
        plain: type[Linter] = PlainCommand if definition.command else PlainServer
        found += (_CODE[name] if has_code else plain).find(project, name)
    return found
