"""A seeded series of shadows on one warm stage must agree with the linters' own command lines."""

import random
import shutil
import venv
from collections import Counter

import pytest

from benchmarks.cold import cold_findings, warm_findings
from tests.support import change, git, repository

pytestmark = pytest.mark.faults

MODULES = 6
CONFIG = '[tool.ruff.lint]\nselect = ["F"]\n[tool.ty]\n'


def project():
    files = {"pyproject.toml": CONFIG, "app/__init__.py": "", ".gitignore": ".venv\n"}
    for n in range(MODULES):
        imports = "".join(f"from app.m{k} import f{k}\n" for k in range(n))
        calls = "".join(f" + f{k}(x)" for k in range(n))
        old = f"import os\nprint(old_fault_{n})\n" if n % 2 else ""
        files[f"app/m{n}.py"] = f"{imports}{old}\n\ndef f{n}(x: int) -> int:\n    return x{calls}\n"
    return files


def rename(shadow, path, n):
    change(shadow, {path: shadow.read(path).replace(b"def f", b"def renamed")})


def delete(shadow, path, n):
    shadow.rm(path)


def move(shadow, path, n):
    shadow.mv(path, f"app/moved/m{n}.py")


def new_package(shadow, path, n):
    change(shadow, {f"extra{n}/__init__.py": "", f"extra{n}/x.py": "def g(a, b): ...\n"})
    change(shadow, {path: shadow.read(path) + b"from extra%d.x import g\ng(1)\n" % n})


def config_change(shadow, path, n):
    rules = '[tool.ty.rules]\nunresolved-reference = "ignore"\n'
    change(shadow, {"pyproject.toml": CONFIG.replace('"F"', '"F", "T201"') + rules})


def syntax_error(shadow, path, n):
    change(shadow, {path: shadow.read(path) + b"def broken(:\n"})


KINDS = [rename, delete, move, new_package, config_change, syntax_error]


def tally(findings):
    return Counter(
        (path.replace("moved/", ""), source, code) for path, _, _, source, code in findings
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_reports_agree_with_cold_runs(daemon, ws, tmp_path, seed):
    generator = random.Random(seed)
    repository(ws, project())
    venv.create(ws / ".venv", symlinks=True)
    before = cold_findings(ws, ws / ".venv")
    for number, kind in enumerate(generator.sample(KINDS * 2, 12)):
        shadow = daemon.open(ws)
        kinds = [kind, generator.choice(KINDS)][: 1 + number % 2]
        for step, n in zip(kinds, generator.sample(range(MODULES - 1), 2), strict=False):
            step(shadow, f"app/m{n}.py", n)
        copy = shutil.copytree(ws, tmp_path / f"cold{number}", symlinks=True)
        git(copy, "apply", data=shadow.diff().patch)
        after = cold_findings(copy, ws / ".venv")

        report, everything = shadow.lint(), shadow.lint(all=True)
        assert report.complete
        assert warm_findings(everything.introduced + everything.existing) == after, kinds
        assert report.introduced == everything.introduced != []
        net = tally(before) + tally(warm_findings(report.introduced))
        assert net == tally(after) + tally(warm_findings(report.fixed)), kinds
        assert not any("old_fault" in f.message for f in report.introduced)
