"""Calls that run commands."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

from shadowd_client import results
from shadowd_client.calls.base import Call, PathLike
from shadowd_client.calls.messages import encoded, python, wire_folder, wire_text, wire_texts
from shadowd_client.decode import decode
from shadowd_client.system import shell, umask
from shadowd_client.v1 import shadow_pb2 as pb

Words = str | Sequence[PathLike]
"""A program and its arguments. One string is a script for `sh -c`, or on Windows for cmd.exe."""

MAX_OUTPUT = 32 << 20
INPUT_CHUNK = 1 << 16


class RunOptions(TypedDict, total=False):
    """What is left out, or None, comes from the settings. `env` is this process's by default."""

    cwd: PathLike | None
    env: Mapping[str, str] | None
    timeout: float | None
    sandbox: results.Sandbox | None
    network: bool | None
    git_writes: bool | None
    private_tmp: bool | None
    writable: Iterable[PathLike]
    readable: Iterable[PathLike]
    view: results.View | None
    allow_hosts: Iterable[str]
    connect: Iterable[int]
    publish: Iterable[int | tuple[int, int]]
    """Each is a port, or the outer port and the command's."""
    memory: int | None
    processes: int | None
    disk: int | None
    default_limits: bool
    on: str | None
    """The name of a remote."""


def _paths(given: Iterable[PathLike]) -> list[str]:
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return [wire_folder(os.path.expanduser(path)) for path in paths]


def command(words: Words, options: RunOptions) -> pb.Command:
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    given = options.get("env")
    # An empty environment would stand for the daemon's.
    variables = os.environ if given is None else given or {"PATH": os.defpath}
    plain = ("sandbox", "network", "git_writes", "private_tmp", "memory", "processes", "disk")
    policy = {key: options.get(key) for key in (*plain, "connect")}
    policy["allow_hosts"] = wire_texts(options.get("allow_hosts", ()))
    pairs = (pair if isinstance(pair, tuple) else (0, pair) for pair in options.get("publish", ()))
    policy["publish"] = [pb.Published(outer=outer, port=port) for outer, port in pairs]
    policy["writable"] = _paths(options.get("writable", ()))
    policy["readable"] = _paths(options.get("readable", ()))
    return pb.Command(
        arguments=map(wire_text, shell(words) if isinstance(words, str) else words),
        environment=[{"name": wire_text(k), "value": wire_text(v)} for k, v in variables.items()],
        cwd=wire_text(options.get("cwd")),
        timeout_seconds=options.get("timeout"),
        view=options.get("view"),
        umask=umask(),
        policy=policy,
        default_limits=options.get("default_limits"),
        remote=wire_text(options.get("on")),
    )


def tests(words: Words | None, keep_base: Iterable[str], options: RunOptions) -> pb.Tests | None:
    made = pb.Tests(command=command(words or (), options), keep_base=wire_texts(keep_base))
    return None if words is None else made


def checking(all_tests: bool, fail_fast: bool, options: RunOptions) -> pb.CheckOptions:
    return pb.CheckOptions(all_tests=all_tests, fail_fast=fail_fast, command=command((), options))


def check(
    all_tests: bool, fail_fast: bool, allow_unchecked: bool, options: RunOptions, **subject: Any
) -> pb.CheckRequest:
    return pb.CheckRequest(
        options=pb.LintOptions(allow_unchecked=allow_unchecked),
        check=checking(all_tests, fail_fast, options),
        python_prefix=python(),
        **subject,
    )


def start(
    shadow_id: str,
    words: Words,
    options: RunOptions,
    if_revision: int | None,
    live: bool,
    terminal: tuple[int, int] | None = None,
) -> pb.RunRequest:
    return pb.RunRequest(
        shadow_id=shadow_id,
        command=command(words, options),
        if_revision=if_revision,
        notices=True,
        live=live,
        terminal=pb.TerminalSize(rows=terminal[0], columns=terminal[1]) if terminal else None,
    )


def inputs(data: bytes | str) -> Iterator[pb.RunRequest]:
    data = encoded(data) if isinstance(data, str) else data
    for at in range(0, len(data), INPUT_CHUNK):
        yield pb.RunRequest(input=data[at : at + INPUT_CHUNK])


class _Kept:
    """The start and the end of a stream."""

    def __init__(self, limit: int) -> None:
        self.cut = False
        self._limit = limit
        self._start, self._end = bytearray(), bytearray()

    def add(self, data: bytes) -> None:
        room = self._limit // 2 - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        if (excess := len(self._start) + len(self._end) - self._limit) > 0:
            self.cut = True
            del self._end[:excess]

    def __bytes__(self) -> bytes:
        return b"".join((self._start, self._end))


class Run(Call["results.Completed"]):
    def __init__(
        self,
        first: pb.RunRequest,
        stdin: bytes | str,
        on_output: Callable[[results.Output], None] | None,
        max_output: int,
    ) -> None:
        super().__init__(iter([first, *inputs(stdin)]), self._completed, "Run")
        self._on_output = on_output
        self._stdout, self._stderr = _Kept(max_output), _Kept(max_output)

    def take(self, part: Any) -> None:
        if part.stdout or part.stderr:
            self._stdout.add(part.stdout)
            self._stderr.add(part.stderr)
            if self._on_output:
                self._on_output(decode(results.Output, part))
        else:
            super().take(part)

    def _completed(self, reply: Any) -> results.Completed:
        return results.Completed(
            **vars(decode(results.CommandResult, reply.result)),
            stdout=bytes(self._stdout),
            stderr=bytes(self._stderr),
            truncated=self._stdout.cut or self._stderr.cut,
        )
