"""The pre-commit hooks that are installed. pre-commit would download any other."""

import contextlib
import functools
import json
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shadowd.checks.step import CheckStep, StepSearch
from shadowd.executor import base
from shadowd.lint.linter import FILES
from shadowd.paths import ROOT
from shadowd.project.toml import lookup
from shadowd.project.tools import from_python
from shadowd.text import readable, some

CONFIG = ".pre-commit-config.yaml"

_NEED_NOTHING = ("system", "script", "pygrep", "fail", "unsupported", "unsupported_script")
_NOT_OF_THE_CHANGE = re.compile(r"no-commit-to-branch|(python -m )?(pytest|vitest|jest)\b.*")
_WRAPPER = re.compile(r"^((uv|poetry|pdm|pipenv) run( --[\w-]+)*|npx|python3? -m) ")


@dataclass(frozen=True, slots=True)
class Hook:
    config: Any
    repository: dict[str, Any]
    own: dict[str, Any]

    @property
    def id(self) -> str:
        return str(self.own.get("id"))

    @property
    def arguments(self) -> list[str]:
        return [str(word) for word in _listed(self.own.get("args"))]

    @property
    def runs_at_commits(self) -> bool:
        stages = self.own.get("stages") or self.config.get("default_stages") or ["commit"]
        return any(stage in ("commit", "pre-commit") for stage in _listed(stages))

    def takes(self, path: str) -> bool:
        return all(
            matches(str(each.get("files", "")), path)
            and not matches(str(each.get("exclude", "^$")), path)
            for each in (self.config, self.own)
        )


def matches(expression: str, text: str) -> bool:
    """A project's regular expression may be none."""
    with contextlib.suppress(re.error):
        return re.search(expression, text) is not None
    return False


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


@functools.lru_cache(32)
def _parse(data: bytes) -> Any:
    import yaml

    with contextlib.suppress(yaml.YAMLError, ValueError, RecursionError):
        return yaml.load(readable(data), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return None


def hooks_of(search: StepSearch) -> list[Hook]:
    config = _parse(data) if (data := search.read(CONFIG)) else None
    repositories = _listed(lookup(config, "repos"))
    pairs = ((each, hook) for each in repositories for hook in _listed(lookup(each, "hooks")))
    found = (Hook(config, each, hook) for each, hook in pairs if isinstance(hook, dict))
    return [hook for hook in found if hook.runs_at_commits]


def find_hooks(search: StepSearch) -> Iterator[CheckStep]:
    project = search.project
    hooks = [hook for hook in hooks_of(search) if not _is_needless(search, hook)]
    if not hooks:
        return
    tool = from_python(project.python, "pre-commit")
    tool = tool if tool.program else project.on_path("pre-commit", tool.install, "")
    given = project.host.environment
    cache = Path(given.get("XDG_CACHE_HOME") or Path(given.get("HOME") or Path.home(), ".cache"))
    home = Path(given.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    ready = [hook for hook in hooks if _is_installed(home, hook)]
    left_out = some([hook.id for hook in hooks if hook not in ready])
    config = hooks[0].config | {"repos": [h.repository | {"hooks": [h.own]} for h in ready]}
    options = "--color=never", "--config", f"{base.FILES}/config.yaml", "--files", FILES
    words = project.in_the_workspace(Path(tool.program)), "run", *options
    store = str(home) if (home / "db.db").exists() else f"{base.FILES}/store"  # it makes one
    yield CheckStep(
        "pre-commit",
        ROOT,
        words if ready or not tool.program else (),
        replace(tool, supplied=True),
        lambda path: any(hook.takes(path) for hook in hooks),
        rewrites=True,
        is_optional=True,
        stops_early=False,
        variables={"PRE_COMMIT_HOME": store, "UV_NO_SYNC": "1", "UV_OFFLINE": "1"},
        files={"config.yaml": json.dumps(config | {"fail_fast": False}, default=str).encode()},
        left_out=left_out
        and f"these hooks are not installed: {left_out} (pre-commit install-hooks)",
    )


def _is_needless(search: StepSearch, hook: Hook) -> bool:
    entry = _WRAPPER.sub("", " ".join([str(hook.own.get("entry", hook.id)), *hook.arguments]))
    is_other = _NOT_OF_THE_CHANGE.fullmatch(entry) or hook.repository.get("repo") == "meta"
    return bool(is_other) or any(search.is_done(ROOT, each) for each in (hook.id, entry))


def _is_installed(home: Path, hook: Hook) -> bool:
    """pre-commit keeps a clone for each set of further dependencies, with its environment."""
    name, about = str(hook.repository.get("repo")), hook.own
    version = "1" if name == "local" else str(hook.repository.get("rev"))
    if name != "local":
        if not (clone := _clone(home, name, version)):
            return False
        with contextlib.suppress(OSError):
            offered = _listed(_parse((clone / ".pre-commit-hooks.yaml").read_bytes()))
            about = next((each for each in offered if lookup(each, "id") == hook.id), {}) | about
    if about.get("language") in _NEED_NOTHING:
        return True
    more = ",".join(map(str, _listed(about.get("additional_dependencies"))))
    clone = _clone(home, f"{name}:{more}" if more else name, version)
    return clone is not None and any(clone.glob("*/.install_state_v*"))


def _clone(home: Path, name: str, version: str) -> Path | None:
    with contextlib.suppress(sqlite3.Error, ValueError):
        address = f"{(home / 'db.db').as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            query = "SELECT path FROM repos WHERE repo = ? AND ref = ?"
            for (path,) in database.execute(query, (name, version)):
                return Path(path)
    return None
