"""These run on Windows, or under Wine by `make test-windows`. They need no git."""

import shutil
import sys

import pytest

from tests.fixtures import daemon, home, shared  # noqa: F401
from tests.support import ROOT

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture
def ws(tmp_path):
    (tmp_path / "My Wörk").mkdir()
    return tmp_path / "My Wörk"


@pytest.fixture
def shop(ws):
    return shutil.copytree(ROOT / "examples/shop", ws, dirs_exist_ok=True)
