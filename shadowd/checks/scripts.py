"""The `build`, `lint` and `typecheck` scripts of each `package.json`."""

import contextlib
import fnmatch
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from shadowd.checks.step import CheckStep, StepSearch, in_a_shell
from shadowd.paths import ROOT, RelPath, is_within, join, parent
from shadowd.project.file_types import is_about_the_project, is_prose
from shadowd.project.node import PACKAGE, dependants, dependencies, owner_of, requirements, table
from shadowd.project.toml import lookup
from shadowd.project.tools import Tool
from shadowd.project.web_modules import CODE

_SCRIPTS = {
    "typecheck": ("typecheck", "type-check", "test:types", "check-types"),
    "lint": ("lint",),
    "build": ("build",),
}
_OTHER_SCRIPT = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run| run-script)? ([\w:.-]+)"
)
_SEVERAL = re.compile(r"(?:run-[sp]|npm-run-all2?) (.*)")
_WRAPPER = re.compile(r"^(npx|bunx|(pnpm|yarn|npm) exec|pnpm|yarn) (?!run |-)")
_EACH_PACKAGE = re.compile(
    r"(turbo|lerna|nx) .*|(npm|pnpm|yarn|bun) (.* )?"
    r"(-r|--recursive|-F|--filter|-ws|-w|--workspaces?|workspaces?)([ =].*)?"
)
_NOT_A_CHAIN = re.compile(r"""[|;(`]|\b(cd|export|set) |(["'])[^"']*&&[^"']*\2""")
_WEB = (*CODE, ".astro", ".mdx", ".css", ".scss", ".sass", ".less", ".styl", ".html", ".graphql")
_NOT_WEB = (".py", ".pyi", ".go", ".java", ".rb")


def script_steps(
    scripts: Mapping[str, str], name: str, callers: tuple[str, ...] = ()
) -> Iterator[str]:
    """With its `pre` and `post` scripts, and with those that it starts written out."""
    for text in filter(None, (scripts.get(f"{when}{name}") for when in ("pre", "", "post"))):
        chain = [f"({text})"] if _NOT_A_CHAIN.search(text) else text.split("&&")
        for step in filter(None, map(str.strip, chain)):
            others = _started(scripts, step)
            if not others or not {name, *callers}.isdisjoint(others):
                yield step
            else:
                yield from (s for o in others for s in script_steps(scripts, o, (*callers, name)))


def _started(scripts: Mapping[str, str], step: str) -> list[str]:
    if (one := _OTHER_SCRIPT.fullmatch(step)) and one[1] in scripts:
        return [one[1]]
    with contextlib.suppress(ValueError):
        if several := _SEVERAL.fullmatch(step):
            words = (word.removesuffix(" {@}") for word in shlex.split(several[1]))
            found = [fnmatch.filter(scripts, word) for word in words if not word.startswith("-")]
            return [name for names in found for name in names] if all(found) else []
    return []


def find_scripts(search: StepSearch) -> Iterator[CheckStep]:
    packages = search.project.node_packages(search.tree)
    for folder, package in packages.items():
        scripts, seen = table(package, "scripts"), set[str]()
        is_top = any(other != folder and is_within(other, folder) for other in packages)
        for name, spellings in _SCRIPTS.items():
            if not (script := next(filter(scripts.__contains__, spellings), "")):
                continue
            # Each package's own script is found by itself.
            own = [
                s
                for s in script_steps(scripts, script)
                if not (is_top and _EACH_PACKAGE.fullmatch(s))
            ]
            plain = {step: _WRAPPER.sub("", step) for step in own if step not in seen}
            left = [s for s in own if s in plain and not search.is_done(folder, plain[s])]
            seen.update(own)
            yield script_step(search, folder, name, left)


def script_step(search: StepSearch, folder: RelPath, name: str, steps: list[str]) -> CheckStep:
    project, packages = search.project, search.project.node_packages(search.tree)
    package, graph = packages[folder], dependencies(packages)
    needs = requirements(package, ("dependencies", "devDependencies"))
    if needs and not any(project.node_package(folder, each) for each in needs):
        tool = Tool(install=f"install the dependencies of {join(folder, PACKAGE)}")
    else:
        tool = replace(project.on_path("node", "install Node.js", ""), supplied=True)

    def reads(path: RelPath) -> bool:
        if not tool.program:
            return is_within(path, folder) and path.endswith(CODE)
        if path.endswith(_NOT_WEB) or (name != "lint" and is_about_the_project(path)):
            return False
        owner = owner_of(packages, path)
        is_shared = is_within(folder, parent(path)) and not is_prose(path)
        is_needed = bool(owner) and folder in dependants([owner], graph)
        return is_within(path, folder) or is_shared or is_needed

    about = {f"npm_package_{key}": str(lookup(package, key) or "") for key in ("name", "version")}
    return CheckStep(
        name,
        folder,
        in_a_shell(" && ".join(steps)) if steps else (),
        tool,
        reads,
        covers=lambda path: path.endswith(_WEB) and is_within(path, folder),
        is_optional=bool(folder) and ROOT in packages,  # such as an example
        stops_early=name == "build" or len(steps) > 1,
        variables=about | {"npm_lifecycle_event": name},
    )
