"""Installing, help and health."""

import shutil

import pytest

from tests.neovim.editor import PLUGIN

pytestmark = pytest.mark.neovim


def test_it_works_as_a_package_with_its_help_and_health(launch, shared, tmp_path):
    package = shutil.copytree(PLUGIN, tmp_path / "site/pack/any/start/shadowd")
    options = f"set runtimepath-={PLUGIN} packpath^={tmp_path}/site"
    nvim = launch(shared, "--cmd", options)
    nvim.press(":Shadow<CR>").sees("g\\? help").press("g?").sees("Accept the hunk")
    assert nvim.cursor()[0] == str(package / "doc/shadowd.txt")
    nvim.press(":checkhealth shadowd<CR>").sees("OK Unsaved files are protected").sees("OK daemon")
    nvim.call("nvim_command", f"helptags {package}/doc")
    assert (package / "doc/tags").read_text() == (PLUGIN / "doc/tags").read_text(), "run :helptags"


def test_a_missing_shadowctl_is_said(launch, shared):
    nvim = launch(shared, "--cmd", "let g:shadowd_path = '/nowhere/shadowctl'", "a.txt")
    nvim.press("ityped<Esc>").sees("Unsaved files are not protected")
    nvim.press(":Shadow<CR>").sees("shadowctl was not found.\n.*g:shadowd_path")
    nvim.press(":checkhealth shadowd<CR>").sees("ERROR shadowctl was not found")
