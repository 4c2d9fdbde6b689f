"""The peer for lint: ruff's and ty's own command lines, started afresh."""

import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.harness import BIN
from shadowd_client import Finding

Place = tuple[str, int, int, str, str]
"""A path, line, column, linter and code."""

TY_DEFAULTS = 'environment.python-platform="all"', "analysis.respect-type-ignore-comments=false"
"""As shadowd sets it where a project does not."""

_LINE = re.compile(r"^(.+?):(\d+):(\d+): (?:(?:error|warning|info)\[([\w-]+)\]|([\w-]+))", re.M)


def cold_findings(
    folder: Path, python: Path, ruff_options: Sequence[str] = (), *, as_shadowd: bool = False
) -> list[Place]:
    commands = {
        "ruff": ["--no-cache", "--no-fix", *ruff_options],
        "ty": [
            "--python",
            str(python),
            *(f"--config={line}" for line in TY_DEFAULTS if as_shadowd),
        ],
    }
    found = []
    for name, options in commands.items():
        command = [str(BIN / name), "check", "--output-format", "concise", *options]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode > 1:
            raise RuntimeError(f"{name} failed: {done.stderr}")
        found += [
            (path, int(line), int(column), name, ty_code or ruff_code)
            for path, line, column, ty_code, ruff_code in _LINE.findall(done.stdout)
        ]
    return sorted(found)


def warm_findings(findings: Iterable[Finding]) -> list[Place]:
    return sorted((f.path, f.line, f.column, f.source, f.code) for f in findings)
