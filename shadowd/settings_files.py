"""Reads the daemon's `config.toml` and a workspace's `.shadowd.toml`."""

import difflib
import functools
import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from shadowd.addresses import PORTS, HostRule, Published
from shadowd.errors import Code, ShadowError
from shadowd.settings import (
    BUILT_IN_LINTERS,
    BUILT_IN_RUNNERS,
    DAY,
    FOUND_CHECKS,
    JUNIT,
    WORKSPACE_FILE,
    CheckSettings,
    Confinement,
    Limits,
    LinterSettings,
    ModelSettings,
    RemoteProject,
    RemoteSettings,
    RunnerSettings,
    SandboxSettings,
    Settings,
)
from shadowd.text import readable

_SECONDS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "d": DAY}
_BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12}


def load_settings(file: Path, environment: Mapping[str, str]) -> Settings:
    return _overlay(Settings(), file, _DAEMON_KEYS | _SHARED_KEYS, environment)


def load_models(file: Path, environment: Mapping[str, str]) -> Mapping[str, ModelSettings]:
    """As they are now. [repair] stands in where there is no other."""
    settings = load_settings(file, environment)
    if not settings.models and not settings.repair:
        hint = f'Add one to {file}:\n  [models.NAME]\n  base_url = "http://localhost:11434/v1"\n'
        hint += "For a chat window, there is `shadowctl prompt --task TEXT`."
        raise ShadowError(Code.NO_MODEL, "No model is set up.", hint)
    spare = {"repair": settings.repair} if settings.repair else {}
    return {**settings.models, **spare, **settings.models}


@functools.cache
def built_in_linter(name: str) -> LinterSettings:
    table = tomllib.loads(BUILT_IN_LINTERS[name].read_text("utf-8"))["linters"][name]
    return LinterSettings(**_convert(table, _LINTER_KEYS), is_built_in=True)


@functools.cache
def built_in_runner(name: str) -> RunnerSettings:
    table = tomllib.loads(BUILT_IN_RUNNERS[name].read_text("utf-8"))["tests"][name]
    return RunnerSettings(**_convert(table, _RUNNER_KEYS | _BUILT_IN_RUNNER_KEYS))


def workspace_settings(settings: Settings, workspace: Path) -> Settings:
    """Adds the real workspace's settings. A shadow's copy of that file is never read."""
    own = _overlay(
        replace(settings, sandbox=SandboxSettings()), workspace / WORKSPACE_FILE, _SHARED_KEYS, {}
    )
    if own.sandbox.backend:
        message = f"sandbox.backend in {workspace / WORKSPACE_FILE} belongs in config.toml."
        raise ShadowError(Code.BAD_CONFIG, message, "Move it there, or remove it.")
    return replace(own, sandbox=settings.sandbox, sandbox_limits=own.sandbox)


def _quantity(value: object, units: Mapping[str, float], example: str) -> float:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([a-z]+)", str(value).strip().lower())
    if not found or found[2] not in units:
        raise ValueError(f'must be a number with a unit, such as "{example}"')
    return float(found[1]) * units[found[2]]


def _duration(value: object) -> float:
    return _quantity(value, _SECONDS, "15m")


def _time_limit(value: object) -> float:
    if (seconds := _duration(value)) == 0:
        raise ValueError("must be longer than zero")
    return seconds


def _size(value: object) -> int:
    return int(_quantity(value, _BYTES, "10GB"))


def _size_limit(value: object) -> int:
    if (size := _size(value)) == 0:
        raise ValueError("must be larger than zero")
    return size


def _such_that(test: Callable[[Any], bool], must_be: str) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not test(value):
            raise ValueError(f"must be {must_be}")
        return tuple(value) if isinstance(value, list) else value

    return check


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


_count = _such_that(lambda value: type(value) is int and value >= 1, "a whole number from 1")
_text = _such_that(_is_text, "a string")
_flag = _such_that(lambda value: isinstance(value, bool), "true or false")
_table = _such_that(lambda value: isinstance(value, dict), "a table")
_texts = _such_that(lambda v: isinstance(v, list) and all(map(_is_text, v)), "a list of strings")
_exit_codes = _such_that(
    lambda value: isinstance(value, list) and all(type(v) is int and 0 <= v < 126 for v in value),
    "a list of numbers from 0 to 125",
)
_ports = _such_that(
    lambda value: isinstance(value, list) and all(type(v) is int and v in PORTS for v in value),
    "a list of ports, such as [5432]",
)


def _one_of(*choices: str) -> Callable[[object], str]:
    def choose(value: object) -> str:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return choices[choices.index(value)]

    return choose


def _patterns(value: object) -> object:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines(patterns := _texts(value))
    except ValueError:
        raise ValueError("must be a list of patterns, as in .gitignore") from None
    return patterns


def _expressions(value: object) -> object:
    try:
        re.compile("|".join(f"(?:{each})" for each in _texts(value)))
    except re.error:
        raise ValueError("must be a list of regular expressions") from None
    return _texts(value)


_OUTPUTS = ("gcc", "tsc", "github", "sarif")
_Keys = dict[str, Callable[[object], object]]
_DAEMON_KEYS: _Keys = {
    "idle_timeout": _time_limit,
    "keep_closed": _duration,
    "keep_promotions": _duration,
    "max_disk": _size,
    "max_warm_workspaces": _count,
    "limits": _table,
    "repair": _table,
    "models": _table,
    "remotes": _table,
}
_LIMIT_KEYS: _Keys = dict.fromkeys(("files", "shadows", "commands"), _count)
_LIMIT_KEYS |= dict.fromkeys(("file_size", "workspace_size"), _size)
_SHARED_KEYS: _Keys = {"python": _text}
_SHARED_KEYS |= dict.fromkeys(("linters", "tests", "checks", "sandbox", "remote"), _table)
_SANDBOX_KEYS: _Keys = dict.fromkeys(("network", "git_writes", "private_tmp"), _flag)
_SANDBOX_KEYS |= {"policy": _one_of(*Confinement), "writable": _texts, "readable": _texts}
_SANDBOX_KEYS |= {"memory": _size_limit, "disk": _size_limit, "processes": _count}
_SANDBOX_KEYS |= {"backend": _text, "connect": _ports}
_SANDBOX_KEYS["allow_hosts"] = lambda value: tuple(map(HostRule.parse, _texts(value)))
_SANDBOX_KEYS["publish"] = lambda value: tuple(map(Published, _ports(value)))
_REPAIR_KEYS: _Keys = dict.fromkeys(("base_url", "model", "api_key", "api_key_env"), _text)
_REPAIR_KEYS["timeout"] = _time_limit
_MODEL_KEYS: _Keys = _REPAIR_KEYS | {"context": _count, "max_tokens": _count}
_MODEL_KEYS["format"] = _one_of("v4a", "pairs", "json", "diff", "whole")
_REMOTE_KEYS: _Keys = dict.fromkeys(("address", "ca", "certificate", "key"), _text)
_REMOTE_KEYS |= {"send": _texts, "env": _texts, "max_disk": _size_limit}
_REMOTE_PROJECT_KEYS: _Keys = {"setup": _texts, "lock_files": _texts}
_LINTER_KEYS: _Keys = {"enabled": _flag, "ignore": _texts, "timeout": _time_limit}
_LINTER_KEYS |= {"files": _patterns, "config_files": _patterns, "whole_project": _flag}
_LINTER_KEYS |= {"command": _texts, "output": _one_of(*_OUTPUTS), "server": _texts}
_LINTER_KEYS |= {"columns": _one_of("characters", "utf-16", "bytes"), "language": _text}
_LINTER_KEYS |= {"exit_codes": _exit_codes, "markers": _texts, "manifests": _patterns}
_LINTER_KEYS |= {"suppressions": _expressions, "install": _text, "optional": _flag, "stage": _text}
_LINTER_KEYS["same_as"] = _expressions
_RUNNER_KEYS: _Keys = {key: _LINTER_KEYS[key] for key in ("enabled", "command", "timeout", "files")}
_BUILT_IN_RUNNER_KEYS: _Keys = {"markers": _texts, "manifests": _patterns, "test_files": _patterns}
_BUILT_IN_RUNNER_KEYS |= {"counted": _text, "exit_codes": _exit_codes, "install": _text}


def _overlay(
    settings: Settings, file: Path, keys: _Keys, environment: Mapping[str, str]
) -> Settings:
    try:
        if not file.exists():
            return settings
        if not file.is_file():
            raise ValueError("it is not a regular file")
        data = file.read_bytes()
        if data and not readable(data) and b"\0" in data:
            raise ValueError("it is not a text file")
        values = _convert(tomllib.loads(readable(data)), keys)
        if "limits" in values:
            values["limits"] = Limits(**_convert(values["limits"], _LIMIT_KEYS, "limits."))
        if "repair" in values:
            chosen = {"timeout": 60.0} | _convert(values["repair"], _REPAIR_KEYS, "repair.")
            values["repair"] = _model("repair", chosen, environment)
        named = values.get("models", {})
        for name, table in _convert(named, dict.fromkeys(named, _table), "models.").items():
            chosen = {"model": name} | _convert(table, _MODEL_KEYS, f"models.{name}.")
            named[name] = _model(f"models.{name}", chosen, environment)
        if "remotes" in values:
            tables = _convert(named := values["remotes"], dict.fromkeys(named, _table), "remotes.")
            values["remotes"] = {name: _remote(name, t, file.parent) for name, t in tables.items()}
        if "remote" in values:
            chosen = _convert(values["remote"], _REMOTE_PROJECT_KEYS, "remote.")
            values["remote"] = RemoteProject(**chosen)
        if "sandbox" in values:
            chosen = _convert(values["sandbox"], _SANDBOX_KEYS, "sandbox.")
            values["sandbox"] = SandboxSettings(**chosen)
        linters = dict(settings.linters)
        tables = values.pop("linters", {})
        for name, table in _convert(tables, dict.fromkeys(tables, _table), "linters.").items():
            linters[name] = _linter(settings, name, table, file.name == WORKSPACE_FILE)
        for key, read in (("tests", _runner), ("checks", _check)):
            tables = _convert(
                tables := values.get(key, {}), dict.fromkeys(tables, _table), f"{key}."
            )
            own = {name: read(settings, name, table) for name, table in tables.items()}
            values[key] = {**getattr(settings, key), **own}
    except (OSError, ValueError) as error:
        message = f"The settings in {file} cannot be used: {error}."
        raise ShadowError(Code.BAD_CONFIG, message, "Correct that file, or remove it.") from None
    return replace(settings, linters=linters, **values)


def _linter(
    settings: Settings, name: str, table: Mapping[str, object], from_workspace: bool
) -> LinterSettings:
    changes = _convert(table, _LINTER_KEYS, f"linters.{name}.")
    if changes.keys() & {"command", "server"}:
        changes = {"command": (), "server": (), "from_workspace": from_workspace} | changes
    linter = replace(settings.linter(name), **changes)
    if linter.command or linter.server:
        if not linter.files or (linter.command and linter.server):
            raise ValueError(f"linters.{name} needs files, and either a command or a server")
    elif name not in BUILT_IN_LINTERS:
        raise ValueError(
            f"linters.{name} {_why_unknown(name, BUILT_IN_LINTERS)}, and has no command or server"
        )
    elif extra := changes.keys() - {"enabled", "ignore", "timeout"}:
        raise ValueError(f"linters.{name}.{min(extra)} goes with a command or a server")
    return linter


def _runner(settings: Settings, name: str, table: Mapping[str, object]) -> RunnerSettings:
    changes = _convert(table, _RUNNER_KEYS, f"tests.{name}.")
    runner = replace(settings.tests.get(name, RunnerSettings()), **changes)
    if not runner.writes_junit and name not in BUILT_IN_RUNNERS:
        raise ValueError(
            f"tests.{name} {_why_unknown(name, BUILT_IN_RUNNERS)}, and has no command with "
            f"{JUNIT}, which stands for the JUnit XML file that it is to write"
        )
    if runner.files and not runner.writes_junit:
        raise ValueError(f"tests.{name}.files goes with a command that has {JUNIT}")
    return runner


def _check(settings: Settings, name: str, table: Mapping[str, object]) -> CheckSettings:
    changes = _convert(table, _RUNNER_KEYS, f"checks.{name}.")
    check = replace(settings.checks.get(name, CheckSettings()), **changes)
    if not check.command and name not in FOUND_CHECKS:
        raise ValueError(f"checks.{name} {_why_unknown(name, FOUND_CHECKS)}, and has no command")
    return check


def _model(title: str, values: dict[str, Any], environment: Mapping[str, str]) -> ModelSettings:
    address, model = values.get("base_url", ""), values.get("model")
    if not address.startswith(("http://", "https://")) or not model:
        raise ValueError(f"[{title}] needs a base_url that starts with http, and a model")
    key = values.get("api_key", environment.get(values.get("api_key_env", ""), ""))
    found = ModelSettings(**values | {"api_key": key.strip()})
    if found.question_tokens < 1000:
        raise ValueError(f"{title}.context leaves under 1,000 tokens for the question")
    return found


def _remote(name: str, table: Mapping[str, object], folder: Path) -> RemoteSettings:
    values, files = _convert(table, _REMOTE_KEYS, f"remotes.{name}."), ("ca", "certificate", "key")
    if not re.fullmatch(r"tls://\S+:\d+", values.get("address", "")):
        raise ValueError(
            f"remotes.{name}.address must be like tls://HOST:8786, since without mutual TLS anyone "
            "could run code on the cluster"
        )
    if not all(map(values.get, files)):
        raise ValueError(f"[remotes.{name}] needs a ca, a certificate and a key")
    return RemoteSettings(**values | {k: folder / os.path.expanduser(values[k]) for k in files})


def _convert(table: Mapping[str, object], keys: _Keys, prefix: str = "") -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in keys:
            raise ValueError(f"{prefix}{key} {_why_unknown(key, keys)}")
        try:
            values[key] = keys[key](value)
        except ValueError as error:
            given = "" if "api_key" in f"{key} {value}" else f", not {value!r}"
            raise ValueError(f"{prefix}{key} {error}{given}") from None
    return values


def _why_unknown(key: str, known: Collection[str]) -> str:
    if key in _DAEMON_KEYS:
        return "belongs at the top of the daemon's config.toml"
    if close := difflib.get_close_matches(key, known, n=1):
        return f"is unknown (the nearest setting is {close[0]})"
    return f"is unknown (the choices are {', '.join(known)})"
