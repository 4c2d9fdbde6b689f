"""Calls that lint."""

from __future__ import annotations

from collections.abc import Iterable

from shadowd_client import results
from shadowd_client.calls.base import (
    Call,
    PathLike,
    current_folder,
    wire_folder,
    wire_text,
)
from shadowd_client.decode import decode
from shadowd_client.places import active_python
from shadowd_client.system import umask
from shadowd_client.v1 import shadow_pb2 as pb

Ranges = Iterable[tuple[PathLike, int, int]]
"""Each is a path, a first line and a last line."""


def options(
    quick: bool, all: bool, allow_unchecked: bool, fixes: bool, ranges: Ranges
) -> pb.LintOptions:
    lines = [pb.Lines(path=wire_text(path), first=first, last=last) for path, first, last in ranges]
    return pb.LintOptions(
        quick=quick, all=all, allow_unchecked=allow_unchecked, fixes=fixes, ranges=lines
    )


def lint(shadow_id: str, options: pb.LintOptions) -> Call[results.Report]:
    python = wire_folder(active_python())
    request = pb.LintRequest(shadow_id=shadow_id, options=options, python_prefix=python)
    return Call("Lint", request, lambda reply: decode(results.Report, reply.report))


def fix(shadow_id: str, options: pb.LintOptions, if_revision: int | None) -> Call[results.Fixed]:
    request = pb.LintRequest(
        shadow_id=shadow_id,
        options=options,
        python_prefix=wire_folder(active_python()),
        fix=True,
        if_revision=if_revision,
    )
    return Call("Lint", request, lambda reply: decode(results.Fixed, reply))


def try_edit(
    opening: pb.OpenRequest,
    edit: pb.Edit,
    promote: bool,
    keep: bool,
    quick: bool,
    allow_unchecked: bool,
    tests: pb.Tests | None,
) -> Call[results.Trial]:
    options = pb.LintOptions(quick=quick, allow_unchecked=allow_unchecked)
    request = pb.TryEditRequest(
        open=opening,
        edit=edit,
        options=options,
        promote=promote,
        keep=keep,
        tests=tests,
        umask=umask(),
    )
    return Call("TryEdit", request, lambda reply: decode(results.Trial, reply))


def compare(
    group: str, quick: bool, allow_unchecked: bool, tests: pb.Tests | None, jobs: int
) -> Call[results.Comparison]:
    request = pb.CompareRequest(
        group=wire_text(group),
        cwd=wire_text(current_folder()),
        options=pb.LintOptions(quick=quick, allow_unchecked=allow_unchecked),
        python_prefix=wire_folder(active_python()),
        tests=tests,
        jobs=jobs,
    )
    return Call("Compare", request, lambda reply: decode(results.Comparison, reply))
