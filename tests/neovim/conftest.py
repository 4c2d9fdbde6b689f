import contextlib
import shutil

import pytest

from tests.neovim.editor import NEOVIM, Editor
from tests.support import ROOT, require


@pytest.fixture
def launch(ws, tmp_path):
    require(NEOVIM)
    with contextlib.ExitStack() as editors:

        def launch(home, *arguments):
            editor = Editor(home, ws, tmp_path, *arguments)
            editors.callback(editor.quit)
            return editor

        yield launch


@pytest.fixture
def nvim(shared, launch):
    yield launch(shared)
    shared.daemon.close_all(purge=True)


@pytest.fixture
def shop(ws):
    require("bwrap")
    return shutil.copytree(ROOT / "examples/shop", ws, dirs_exist_ok=True)
