import os

import pytest

from tests.support import BIN


@pytest.fixture(autouse=True)
def project_pytest(monkeypatch, able):
    """The projects here have no environment, and use this pytest without its plugins."""
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(able, "env", able.env | dict(os.environ))
