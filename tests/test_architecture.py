"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import re

from shadowd.settings import BUILT_IN_LINTERS
from tests.support import ROOT

SOURCES = {file.relative_to(ROOT / "shadowd"): file for file in (ROOT / "shadowd").rglob("*.py")}


def test_only_sandbox_names_bubblewrap():
    naming = {
        path.parts[0]
        for path, f in SOURCES.items()
        if re.search("(?i)bwrap|bubblewrap", f.read_text())
    }
    assert naming == {"sandbox"}


def test_the_engines_go_by_no_linters_name():
    for path, file in SOURCES.items():
        nodes = ast.walk(ast.parse(file.read_text()))
        names = {node.value for node in nodes if isinstance(node, ast.Constant)}
        if path.parts[0] in ("lint", "usecases", "shadows", "executor", "daemon"):
            assert not names & BUILT_IN_LINTERS.keys(), path


def test_the_map_names_only_what_exists_and_every_package():
    page = (ROOT / "docs/architecture.md").read_text()
    named = set(re.findall(r"`([\w/]+/|[\w/]+\.py)`", page))
    assert [
        n for n in named if not any((top / n).exists() for top in (ROOT, ROOT / "shadowd"))
    ] == []
    assert {f"{path.parts[0]}/" for path in SOURCES if len(path.parts) > 1} <= named
