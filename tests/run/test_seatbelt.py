"""The profile's text and the probe's logic. No Mac runs them."""

import asyncio
import re
import sys

import pytest

from shadowd.addresses import HostRule, Published
from shadowd.errors import ShadowError
from shadowd.process.launch import Launch
from shadowd.sandbox.base import Abilities, Access
from shadowd.sandbox.policy import Policy
from shadowd.sandbox.seatbelt import Seatbelt
from shadowd.settings import Confinement
from tests.support import Executable, require, write

REAL = 'real ") (allow default)'
UNSHARED = 'exec bwrap --unshare-user {net} --dev-bind / / {files} "$@"'
READ_ONLY = '--ro-bind "$PWD/../real" "$PWD/../real"'


def profile(tmp_path, policy, **more):
    """With each parameter replaced by its path from `tmp_path`."""
    write(tmp_path, {f"{REAL}/a": "", "state/view/a": "", "home/.ssh/id": ""})
    home = {"HOME": str(tmp_path / "home")}
    access = Access(
        tmp_path / REAL,
        tmp_path / "state/view",
        secret=[tmp_path / "state"],
        environment=home,
        **more,
    )
    launch = Seatbelt(abilities=Abilities(True)).wrap(Launch(["ls"], tmp_path, {}), policy, access)
    program, _, text, *values, end, command = launch.command
    assert (program, end, command) == ("/usr/bin/sandbox-exec", "--", "ls")
    assert text.startswith("(version 1)\n(deny default)\n") and str(tmp_path) not in text
    assert text.count("(") == text.count(")")
    paths = dict(value[2:].replace(str(tmp_path), ".").split("=", 1) for value in values)
    return re.sub(r'\(param "(\w+)"\)', lambda found: f"<{paths[found[1]]}>", text).splitlines()


def writable(lines):
    return [line for line in lines if line.startswith("(allow file-read* file-write*")]


def test_by_default_only_the_view_can_be_written_and_nothing_reached(tmp_path):
    lines = profile(tmp_path, Policy())
    (view,) = writable(lines)
    assert view.endswith("(require-all (subpath <./state/view>)))")
    (everything,) = (line for line in lines if "(subpath </>)" in line)
    assert all(f"(require-not (subpath <./{p}>))" in everything for p in ("state", "home/.ssh"))
    assert not any(" ip " in line for line in lines)
    assert not writable(profile(tmp_path, Policy(Confinement.READ_ONLY)))


def test_a_writable_parent_leaves_the_workspace_and_the_daemon_out(tmp_path):
    lines = profile(tmp_path, Policy(writable=(tmp_path,)))
    for path in (REAL, "state", "home/.ssh"):
        left_out = f"(require-not (literal <./{path}>)) (require-not (subpath <./{path}>))"
        assert left_out in writable(lines)[0]
    assert "(deny file-write-unlink (literal <./home>))" in lines


def test_holes_are_ports_of_localhost(tmp_path):
    policy = Policy(allow_hosts=(HostRule("a.test"),), connect=(5432,), publish=(Published(80),))
    assert [line for line in profile(tmp_path, policy, proxy=3000) if " ip " in line] == [
        '(allow network-bind network-inbound (local ip "localhost:80"))',
        *(f'(allow network-outbound (remote ip "localhost:{p}"))' for p in (3000, 5432, 80)),
    ]


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (UNSHARED.format(net="--unshare-net", files=READ_ONLY), ""),
        (UNSHARED.format(net="--unshare-net", files=""), "it let a write outside through"),
        (UNSHARED.format(net="", files=READ_ONLY), "it let a connection through"),
        ("echo no such profile >&2; exit 65", "no such profile"),
        ("exit 0", "it did not start the command"),
    ],
)
def test_it_is_used_only_once_it_has_proved_itself(tmp_path, body, fault):
    require("bwrap")
    script = f'#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift\n{body}\n'
    write(tmp_path, {"sandbox-exec": Executable(script.encode())})
    sandbox = asyncio.run(Seatbelt(str(tmp_path / "sandbox-exec")).probe(tmp_path))
    assert sandbox.abilities.confines == (not fault)
    if fault:
        with pytest.raises(ShadowError, match=fault):
            sandbox.require(Policy())


@pytest.mark.skipif(sys.platform == "darwin", reason="it is there")
def test_a_missing_program_is_named(tmp_path):
    assert "there is no /usr/bin" in asyncio.run(Seatbelt().probe(tmp_path)).abilities.problem
