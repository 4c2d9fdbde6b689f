"""The daemons that tests use, on every platform."""

import pytest

from tests.support import Home


@pytest.fixture(scope="session")
def shared():
    """One daemon for the tests that neither stop it nor count its shadows."""
    home = Home()
    yield home
    home.remove()


@pytest.fixture
def daemon(shared):
    return shared.daemon


@pytest.fixture
def home():
    """A daemon for this test alone, started on first use."""
    home = Home()
    yield home
    home.remove()
