"""What every sandbox does, as far as its abilities go."""

import asyncio
import shlex
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from shadowd.errors import ShadowError
from shadowd.sandbox.base import Access, Mount, Sandbox
from shadowd.sandbox.bubblewrap import Bubblewrap
from shadowd.sandbox.landlock import Landlock
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement
from tests.support import contents, require, require_landlock, write

NONE = Policy(Confinement.NONE)


@pytest.fixture(
    params=[Sandbox(), Bubblewrap(), Landlock(), Landlock(abi=3)],
    ids=["none", "bubblewrap", "landlock", "landlock 3"],
)
def sandbox(request, tmp_path):
    require("bwrap")
    require_landlock()
    return asyncio.run(request.param.probe(tmp_path))


@pytest.fixture
def access(tmp_path):
    write(tmp_path, {"real/a": "real", "view/a": "view", "view/m/b": "", "other/b": "mounted"})
    mounts = [Mount(tmp_path / "real/m", tmp_path / "other")]
    return Access(tmp_path / "real", tmp_path / "view", mounts, [tmp_path / "other"])


def fails(sandbox, script, policy, access):
    return asyncio.run(sandbox.attempt(script, policy, access))


def test_it_says_what_it_cannot_do(sandbox):
    assert sandbox.abilities.confines == (sandbox.name != "none")
    assert bool(sandbox.abilities.problem) != sandbox.abilities.mounts


def test_a_command_runs_and_its_failure_comes_back(sandbox, access):
    assert fails(sandbox, "true", NONE, access) == ""
    assert fails(sandbox, "exit 7", NONE, access) == "exit status 7"


def test_the_view_is_at_the_workspaces_path_if_it_mounts(sandbox, access):
    seen = fails(sandbox, "cat a m/b 2>/dev/null; false", NONE, access)
    assert seen == ("viewmounted" if sandbox.abilities.mounts else "view")


@pytest.mark.parametrize(
    ("level", "path", "allowed"),
    [
        (Confinement.SHADOW_WRITE, "a", True),
        (Confinement.SHADOW_WRITE, "../real/m/b", False),
        (Confinement.SHADOW_WRITE, "../other/b", False),
        (Confinement.READ_ONLY, "a", False),
    ],
)
def test_a_policy_is_enforced_or_refused(sandbox, access, level, path, allowed):
    before, policy = (
        [contents(each) for each in (access.workspace, *access.protected)],
        Policy(level),
    )
    if not sandbox.abilities.confines:
        with pytest.raises(ShadowError, match="cannot be enforced"):
            fails(sandbox, f"echo > {path}", policy, access)
    else:
        assert (fails(sandbox, f"echo > {path}", policy, access) == "") == allowed
    assert [contents(each) for each in (access.workspace, *access.protected)] == before


@pytest.mark.parametrize("abi", [3, 8])
@pytest.mark.parametrize(
    "code",
    [
        "s.socket(s.AF_UNIX).connect(path)",
        "s.socketpair(type=s.SOCK_DGRAM)[0].sendto(b'', path)",
    ],
)
def test_an_older_landlock_reaches_no_unix_socket(access, tmp_path, abi, code):
    require_landlock(abi)
    sandbox = asyncio.run(Landlock(abi=abi).probe(tmp_path))
    script = shlex.join([sys.executable, "-c", f"import socket as s; path = '../s'; {code}"])
    script += " 2>&1 | tail -1; false"
    access = replace(access, needed=[Path(sys.prefix), Path(sys.base_prefix)])
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "s"))
        assert "Network is down" in fails(sandbox, script, Policy(network=True), access)
    assert any("Unix sockets" in gap for gap in sandbox.gaps())


def test_holes_are_refused_where_landlock_knows_no_ports(tmp_path):
    require_landlock()
    with pytest.raises(ShadowError, match="cannot open single hosts or ports"):
        asyncio.run(Landlock(abi=3).probe(tmp_path)).require(Policy(connect=(5432,)))
