"""What every sandbox does, as far as its abilities go."""

import asyncio

import pytest

from shadowd.errors import ShadowError
from shadowd.sandbox.base import Access, Mount, Sandbox
from shadowd.sandbox.bubblewrap import Bubblewrap
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement
from tests.support import contents, require, write

NONE = Policy(Confinement.NONE)


@pytest.fixture(params=[Sandbox, Bubblewrap])
def sandbox(request, tmp_path):
    require("bwrap")
    return asyncio.run(request.param().probe(tmp_path))


@pytest.fixture
def access(tmp_path):
    write(tmp_path, {"real/a": "real", "view/a": "view", "view/m/b": "", "other/b": "mounted"})
    mounts = [Mount(tmp_path / "real/m", tmp_path / "other")]
    return Access(tmp_path / "real", tmp_path / "view", mounts, [tmp_path / "other"])


def fails(sandbox, script, policy, access):
    return asyncio.run(sandbox.attempt(script, policy, access))


def test_it_says_what_it_cannot_do(sandbox):
    assert bool(sandbox.abilities.problem) != sandbox.abilities.confines


def test_a_command_runs_and_its_failure_comes_back(sandbox, access):
    assert fails(sandbox, "true", NONE, access) == ""
    assert fails(sandbox, "exit 7", NONE, access) == "exit status 7"


def test_the_view_is_at_the_workspaces_path_if_it_mounts(sandbox, access):
    seen = fails(sandbox, "cat a m/b 2>/dev/null; false", NONE, access)
    assert seen == ("viewmounted" if sandbox.abilities.mounts else "real")


@pytest.mark.parametrize(
    ("level", "path", "allowed"),
    [
        (Confinement.SHADOW_WRITE, "a", True),
        (Confinement.SHADOW_WRITE, "m/b", False),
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
        words = fails(sandbox, f"echo > {path}", policy, access)
        assert (words == "", sandbox.explain(words.encode(), policy) == "") == (allowed, allowed)
    assert [contents(each) for each in (access.workspace, *access.protected)] == before
