"""The formatters that a project configures. Each rewrites the changed files, in a view."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shadowd.checks.hooks import hooks_of, matches
from shadowd.checks.step import CheckStep, Paths, StepSearch
from shadowd.entries import Digest
from shadowd.lint.linter import FILES
from shadowd.paths import ROOT, RelPath, basename, is_within, join, parent, path_within
from shadowd.project.node import PACKAGE, parse_package, table
from shadowd.project.recipes import recipes
from shadowd.project.sources import matcher
from shadowd.project.toml import lookup, parse_toml
from shadowd.project.tools import Tool, from_python

_WEB = "*.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts *.vue *.svelte *.css *.scss *.less"
_CHECKS = re.compile(r"--(check|list-different|diff)|-[cld]")
_MODE = re.compile(rf"{_CHECKS.pattern}|--(write|fix|cache|exit-non-zero\S*|log-?level=.*)|-w|--")
_HAS_A_VALUE = re.compile(
    r"--(config(-path)?|ignore-path|plugin|parser|log-?level|line-length|target-version"
    r"|(extend-|force-)?exclude|(print|tab)-width|trailing-comma|end-of-line|cache-\w+)|-t"
)
_SHARED_CONFIGS = ("pyproject.toml", "package.json")


@dataclass(frozen=True, slots=True)
class _Formatter:
    name: str
    called: str
    """A regular expression for the words that start it."""
    arguments: str
    files: str
    configs: str
    key: tuple[str, ...] = ()
    """Where a `pyproject.toml` or a `package.json` configures it."""


_PYTHON = (
    _Formatter(
        "ruff-format",
        "ruff format",
        "format --force-exclude --no-cache",
        "*.py *.pyi *.ipynb",
        "pyproject.toml ruff.toml .ruff.toml",
        ("tool", "ruff", "format"),
    ),
    _Formatter("black", "black", "--quiet", "*.py *.pyi", "pyproject.toml", ("tool", "black")),
)
_NODE = (
    _Formatter(
        "prettier",
        "prettier",
        "--write --ignore-unknown",
        _WEB,
        "package.json .prettierrc .prettierrc.* prettier.config.*",
        ("prettier",),
    ),
    _Formatter(
        "biome-format",
        "biome (?:format|check|ci)",
        "format --write --no-errors-on-unmatched --files-ignore-unknown=true",
        f"{_WEB} *.json *.jsonc",
        "biome.json biome.jsonc",
    ),
)
_GO = _Formatter("gofmt", "(?:gofmt|go fmt)", "-w", "*.go", "go.mod")
_RUST = _Formatter(
    "rustfmt",
    "(?:rustfmt|cargo(?: \\+\\S+)? fmt)",
    "",
    "*.rs",
    "Cargo.toml rustfmt.toml .rustfmt.toml",
)


@dataclass(frozen=True, slots=True)
class _Call:
    """How a project starts a formatter."""

    started: str = ""
    options: tuple[str, ...] = ()
    takes: Paths | None = None
    """None is the usual files."""
    checks: bool = False


def find_formatters(search: StepSearch) -> Iterator[CheckStep]:
    """Of two for one language, one that the project starts wins over one that it only sets up."""
    for rivals in (_PYTHON, _NODE, (_GO,), (_RUST,)):
        names = {name for each in rivals for name in each.configs.split()}
        chosen: dict[RelPath, list[tuple[_Formatter, _Call]]] = {}
        for root in dict.fromkeys((ROOT, *search.folders(*sorted(names)))):
            called = [(each, call) for each in rivals if (call := _call(search, each, root))]
            set_up = [(each, _Call()) for each in rivals if _is_set_up(search, each, root)]
            is_taken = rivals != (_GO,) and any(is_within(root, outer) for outer in chosen)
            if found := called or ([] if is_taken else set_up[:1]):
                chosen[root] = found
        for root, found in chosen.items():
            inner = [other for other in chosen if other != root and is_within(other, root)]
            yield from (_step(search, each, call, root, inner) for each, call in found)


def _settings(
    search: StepSearch, formatter: _Formatter, root: RelPath, tree: Digest
) -> dict[str, Any]:
    """By the name of each config file, what it says of the formatter's tool."""
    found = {}
    for path in search.project.named(tree, tuple(formatter.configs.split())):
        name, data = basename(path), search.project.job.read(tree, path)
        if parent(path) == root and name not in ("Cargo.toml", "go.mod"):
            parse = parse_package if name == PACKAGE else parse_toml
            found[name] = (
                lookup(parse(data), *formatter.key[:2]) if name in _SHARED_CONFIGS else data
            )
    return {name: said for name, said in found.items() if said is not None}


def _is_set_up(search: StepSearch, formatter: _Formatter, root: RelPath) -> bool:
    found = _settings(search, formatter, root, search.tree).values()
    if formatter is _GO:
        return bool(search.read(join(root, "go.mod")))
    if formatter.name == "ruff-format":
        tables = (parse_toml(each) if isinstance(each, bytes) else each for each in found)
        return any(lookup(each, "format") is not None for each in tables)
    is_off = re.compile(rb'"formatter"\s*:\s*\{[^{}]*"enabled"\s*:\s*false').search
    return any(not (isinstance(each, bytes) and is_off(each)) for each in found)


def _call(search: StepSearch, formatter: _Formatter, root: RelPath) -> _Call | None:
    """One that checks is what CI runs."""
    texts = [*recipes(search.project.job.store, search.tree, root)]
    texts += table(search.project.node_packages(search.tree).get(root), "scripts").values()
    start = re.compile(rf"(?<![\w.@\"'-])({formatter.called})((?: +[^\s&|;#>]+)*)(?=[\s&|;]|$)")
    lines = (line for text in texts for line in text.splitlines() if "install" not in line)
    found = (each for line in lines for each in start.findall(line))
    calls = list(filter(None, (_parse(search, root, *each) for each in found)))
    for hook in hooks_of(search) if not root else ():
        if re.fullmatch(formatter.called.replace(" ", "-"), hook.id):
            options = tuple(word for word in hook.arguments if not _MODE.fullmatch(word))
            calls.append(_Call(hook.id, options, hook.takes))
    return max(calls, key=lambda call: call.checks, default=None)


def _parse(search: StepSearch, root: RelPath, started: str, rest: str) -> _Call | None:
    try:
        words = shlex.split(rest)
    except ValueError:
        return None
    options, names = list[str](), list[str]()
    for before, word in zip(["", *words], words, strict=False):
        is_value = _HAS_A_VALUE.fullmatch(before) or (before == "-l" and word.isdigit())
        if is_value:
            options += before, word
        elif word.startswith("-"):
            options += [] if _MODE.fullmatch(word) or _HAS_A_VALUE.fullmatch(word) else [word]
        else:
            names.append(word)
    store, paths = search.project.job.store, [posixpath.normpath(name) for name in names]
    known = [
        p for p in paths if p == "." or "*" in p or store.trees.find(search.tree, join(root, p))
    ]
    has_mode = any(map(_MODE.fullmatch, words))
    if not (known or has_mode or (" " in started and not names)):
        return None  # only its name, as in a list of dependencies
    patterns = tuple(_pattern(each) for path in known or ["."] for each in _without_braces(path))
    checks = any(map(_CHECKS.fullmatch, words)) or started.endswith(("check", "ci"))
    wanted = matcher(patterns)
    return _Call(started, tuple(options), lambda path: wanted(path_within(path, root)), checks)


def _pattern(path: str) -> str:
    sign = "!" if path.startswith("!") else ""
    return "*" if path == "." else f"{sign}/{path.removeprefix('!')}"


def _without_braces(pattern: str) -> list[str]:
    if not (found := re.search(r"\{([^{}]*)\}", pattern)):
        return [pattern]
    start, end = pattern[: found.start()], pattern[found.end() :]
    return [each for part in found[1].split(",") for each in _without_braces(start + part + end)]


def _tool(search: StepSearch, name: str, root: RelPath) -> Tool:
    project = search.project
    python = project.packages.get(root, project.python)
    if name == "ruff-format":
        found = (each.tool for each in search.linters if each.name == "ruff")
        return next(found, None) or from_python(python, "ruff")
    if name == "black":
        own = from_python(python, name)
        return own if own.program else project.on_path(name, own.install)
    if name in ("prettier", "biome-format"):
        names = (name, name) if name == "prettier" else ("@biomejs/biome", "biome")
        return project.from_node(root, *names)
    return project.on_path(name, f"install {name}", "")


def _step(
    search: StepSearch, formatter: _Formatter, call: _Call, root: RelPath, inner: list[RelPath]
) -> CheckStep:
    project, name = search.project, formatter.name
    tool, arguments = _tool(search, name, root), formatter.arguments.split()
    before, after = (_settings(search, formatter, root, tree) for tree in project.job.originals)
    own, excluded = lookup(after, "pyproject.toml"), "(?!)"
    options = list(call.options)
    if name == "black":  # it takes each file that it is given
        patterns = (lookup(own, f"{how}exclude") for how in ("", "extend-"))
        excluded = (
            "|".join(re.sub(r"#.*|\s|\(\?x\)", "", str(p)) for p in patterns if p) or excluded
        )
    elif name == "biome-format" and call.started.endswith(("check", "ci")):  # it sorts imports too
        arguments[:1] = "check", "--linter-enabled=false"
    elif name == "rustfmt":
        editions = re.findall(rb'(?m)^edition *= *"(\d+)"', search.read(join(root, "Cargo.toml")))
        options = [f"--edition={edition.decode()}" for edition in editions[:1]]
    elif name == "gofmt":
        options, excluded = [word for word in options if word == "-s"], "/(vendor|testdata)/"
    is_usual = matcher(
        ("*",) if name == "prettier" and call.takes else tuple(formatter.files.split())
    )

    def reads(path: RelPath) -> bool:
        is_own = is_within(path, root) and not any(is_within(path, other) for other in inner)
        is_wanted = is_usual(path) and (not call.takes or call.takes(path))
        return is_own and is_wanted and not matches(excluded, f"/{path_within(path, root)}")

    program = [project.in_the_workspace(Path(tool.program))]
    words = *(["node"] if formatter in _NODE else []), *program, *arguments, *options, FILES
    same_as = rf"{formatter.called}( .*)?|{formatter.called.replace(' ', '-')}"
    is_reconfigured = call.checks and before != after
    return CheckStep(
        name,
        root,
        words,
        tool,
        reads,
        rewrites=True,
        same_as=same_as,
        is_optional=True,
        is_reconfigured=is_reconfigured,
        stops_early=False,
    )
