"""The kinds of view, on daemons without privileges."""

import functools
from dataclasses import dataclass

import pytest

from tests.support import Home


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
def mounted(request, able):
    return Place(able, {"view": request.param})


@pytest.fixture(params=["overlay", "copy", "landlock"])
def sandboxed(request):
    if request.param == "landlock":
        return Place(request.getfixturevalue("landlocked"), {})
    return Place(request.getfixturevalue("able"), {"view": request.param})


@pytest.fixture(params=["bubblewrap", "landlock"])
def backend(request):
    home = request.getfixturevalue("able" if request.param == "bubblewrap" else "landlocked")
    return Place(home, {})
