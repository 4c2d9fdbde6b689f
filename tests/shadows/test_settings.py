import pytest

from shadowd.errors import ShadowError
from shadowd.settings import LinterSettings, Settings
from shadowd.settings_files import load_settings, workspace_settings
from tests.support import write

TEXT = 'idle_timeout = "90s"\nmax_disk = "2GB"\npython = "é"\n[linters.ty]\ntimeout = "2m"\n'


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_are_read_however_they_were_saved(ws, codec):
    write(ws, {"config.toml": TEXT.replace("\n", "\r\n").encode(codec)})
    assert load_settings(ws / "config.toml", {}) == Settings(
        idle_timeout=90, max_disk=2 * 10**9, python="é", linters={"ty": LinterSettings(timeout=120)}
    )


def test_a_workspace_overrides_key_by_key(ws):
    write(ws, {".shadowd.toml": '[linters.ty]\nignore = ["x"]\n'})
    settings = workspace_settings(Settings(linters={"ty": LinterSettings(timeout=5)}), ws)
    assert settings.linter("ty") == LinterSettings(timeout=5, ignore=("x",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("python = ", "line 1"),
        ("python = 3", "python must be a string"),
        ('pyton = "x"', "nearest setting is python"),
        ('idle_timeout = "1m"', "daemon's config.toml"),
        ("[linters.ty]\ntimeout = 30", "linters.ty.timeout must be a number with a unit"),
        ("[linters.other]\nenabled = true", "linters.other is unknown"),
        ("\0\1", "not a text file"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(ws, text, cause):
    write(ws, {".shadowd.toml": text + "\n"})
    with pytest.raises(ShadowError) as error:
        workspace_settings(Settings(), ws)
    assert str(ws / ".shadowd.toml") in error.value.message
    assert cause in error.value.message
