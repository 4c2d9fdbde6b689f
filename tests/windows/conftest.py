"""These run on Windows, or under Wine by `make test-windows`. They need no git."""

import shutil
import sys

import pytest

from tests.support import ROOT, Home

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture(scope="session")
def shared():
    home = Home()
    yield home
    home.remove()


@pytest.fixture
def home():
    home = Home()
    yield home
    home.remove()


@pytest.fixture
def daemon(shared):
    return shared.daemon


@pytest.fixture
def ws(tmp_path):
    (tmp_path / "My Wörk").mkdir()
    return tmp_path / "My Wörk"


@pytest.fixture
def shop(ws):
    return shutil.copytree(ROOT / "examples/shop", ws, dirs_exist_ok=True)
