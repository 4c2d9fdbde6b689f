"""The hosts, as their TOML files describe them. A hook reads one at every call, so it is light."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent


class Home(NamedTuple):
    """A folder of the host's own. Patterns are matched against paths within it."""

    variable: str
    """Moves it."""
    default: str
    """What the variable stands for if it is not set, within the user's home."""
    below: str = ""
    beside: Sequence[str] = ()
    """Files that lie in the user's home instead, unless the variable is set."""
    linked: Sequence[str] = ()
    """Too large to copy for `agent`, which shows them read-only."""
    left_out: Sequence[str] = ()
    transcripts: Sequence[str] = ()
    logins: Sequence[str] = ()

    def top(self, environment: Mapping[str, str]) -> Path:
        return Path(os.path.abspath(environment.get(self.variable) or Path.home() / self.default))

    def path(self, name: str, environment: Mapping[str, str]) -> Path:
        if name in self.beside and not environment.get(self.variable):
            return Path.home() / name
        return self.top(environment) / self.below / name


class Files(NamedTuple):
    hooks: Path
    mcp: Path


class Host(NamedTuple):
    name: str
    title: str
    events: Mapping[str, str]
    """Those that `install` asks for, by the host's names."""
    project: Mapping[str, str]
    user: Mapping[str, str]
    """Within the first of its homes."""
    homes: Sequence[Home]
    model_hosts: Sequence[str]
    url_variables: Sequence[str]
    """Each may name another server of its model."""
    trust: str = ""
    root_variable: str = ""
    """Tells a hook the project's folder."""
    reading_tools: Sequence[str] = ()
    tolerates: Sequence[str] = ()
    """Which of `json_text.liberties` the file with its hooks may have."""
    timeout_scale: int = 1
    command_suffix: str = ""
    plugin: str = ""
    """If it has no hooks, the file that stands for them."""
    flags: Sequence[str] = ()
    """For `agent`."""
    caches: Sequence[str] = ()
    """Folders in the user's cache without which it does not start. A sandbox cannot make them."""
    advice: Mapping[str, str] = {}
    """By sandbox backend: why it may have changed nothing."""

    def files(self, project: Path | None, environment: Mapping[str, str] = os.environ) -> Files:
        """The project's settings, or else the user's."""
        names = (self.project if project else self.user).values()
        paths = (project / n if project else self.homes[0].path(n, environment) for n in names)
        # opencode reads either.
        return Files(*(p if not (c := p.with_suffix(".jsonc")).exists() else c for p in paths))


def load(name: str) -> Host:
    data = tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))
    data["homes"] = [Home(**home) for home in data["homes"]]
    return Host(name, **data)
