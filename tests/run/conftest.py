"""Daemons without privileges: one that has bubblewrap, and one that has no user namespaces."""

import functools
from dataclasses import dataclass

import pytest

from tests.support import Home, as_ordinary_user, require

# The one namespace that this allows is the daemon's own.
NO_NAMESPACES = "echo 1 > /proc/sys/user/max_user_namespaces"


def ordinary_home(**options):
    require("bwrap")
    home = Home(as_ordinary_user(**options)).start()
    yield home
    home.remove()


@pytest.fixture(scope="session")
def able():
    yield from ordinary_home()


@pytest.fixture
def own():
    """For this test alone."""
    yield from ordinary_home()


@pytest.fixture(scope="session")
def unable():
    yield from ordinary_home(setup=NO_NAMESPACES)


@dataclass
class Place:
    """A daemon, and the options that choose one kind of view on it."""

    home: Home
    options: dict

    def open(self, workspace, **options):
        return self.equip(self.home.daemon.open(workspace, **options))

    def equip(self, shadow):
        shadow.run = functools.partial(shadow.run, **self.options)
        shadow.spawn = functools.partial(shadow.spawn, **self.options)
        shadow.sh = functools.partial(succeed, shadow)
        return shadow


def succeed(shadow, script, **options):
    done = shadow.run(script, **options)
    assert done.exit_code == 0, (done.stdout, done.stderr)
    return done.stdout.decode(errors="surrogateescape")


@pytest.fixture(params=["overlay", "copy", "no namespaces"])
def place(request):
    if request.param == "no namespaces":
        return Place(request.getfixturevalue("unable"), {"sandbox": "none"})
    return Place(request.getfixturevalue("able"), {"view": request.param})


@pytest.fixture(params=["overlay", "copy"])
def sandboxed(request, able):
    return Place(able, {"view": request.param})
