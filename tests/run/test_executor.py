"""What every executor does, on every kind of view and on a cluster."""

import asyncio

import pytest

from shadowd.executor.base import FILES, TIMED_OUT, Command
from shadowd.executor.remote import Remote
from shadowd.settings import Confinement, SandboxSettings
from shadowd.settings_files import load_settings
from shadowd.system import basic_environment
from shadowd.views.view import ViewKind
from tests.remote.support import ON
from tests.shadows.support import opened, with_app
from tests.support import contents, require, write

KINDS = {
    "overlay": {"view": ViewKind.OVERLAY},
    "copy": {"view": ViewKind.COPY},
    "no sandbox": {"wishes": SandboxSettings(Confinement.NONE)},
}


@pytest.fixture(params=[*KINDS, pytest.param("remote", marks=pytest.mark.remote)])
def check(request, tmp_path, ws):
    """Starts a script, and hands its execution to a scenario, with a way to read a tree."""
    require("bwrap")
    before = contents(write(ws, {"a": "1", "gone": "2", ".gitignore": "*.log"}))
    kind, settings = KINDS.get(request.param), None
    if not kind:
        config = request.getfixturevalue("cluster").home.path / "config.toml"
        kind, settings = {"remote": Remote(ON)}, load_settings(config, {})

    def check(script, scenario, **options):
        async def run(app, _):
            shadow, store = app.lookup.find(opened(app, ws)), app.store
            command = Command(("sh", "-c", script), basic_environment(), **kind, **options)
            execution = await app.executor.start(app.run.action(shadow, command))

            def changes(captured):
                found = store.trees.diff(shadow.head, captured.tree)
                return {c.path: c.new and store.blobs.read(c.new.digest) for c in found}

            try:
                await scenario(execution, changes)
            finally:
                execution.close()

        with_app(tmp_path, run, settings)
        assert contents(ws) == before

    return check


def test_it_streams_and_ends_with_a_status_and_a_tree(check):
    async def scenario(execution, changes):
        await execution.write(b"in", last=True)
        said = sorted([(part.is_error, part.data) async for part in execution.output()])
        ended, changed = await execution.finish(changes)
        assert said == [(False, b"1"), (True, b"err\n")]
        assert (ended.status, changed) == (3, {"b": b"in", "gone": None})

    check("cat a; echo err >&2; cat > b; rm gone; touch x.log; exit 3", scenario)


def test_its_changes_can_be_read_while_it_runs(check):
    async def scenario(execution, changes):
        await anext(output := execution.output())
        for _ in range(2):
            assert changes(await execution.capture()) == {"a": b"first", "gone": None}
        await execution.write(b"\n", last=True)
        assert [part.data async for part in output] == [b"first"]
        ended, changed = await execution.finish(changes)
        assert (ended.status, changed) == (0, {"b": b"first", "a": None, "gone": None})
        assert changes(await execution.capture()) == changed

    check("printf first > a; rm gone; echo ready; read _; mv a b; cat b", scenario)


def test_reading_them_puts_up_with_files_that_come_and_go(check):
    async def scenario(execution, changes):
        await anext(execution.output())
        for _ in range(30):
            assert changes(await execution.capture())["a"] == b"kept"
        execution.cancel()
        assert (await execution.finish(changes))[0].cancelled

    churn = "mkdir -p d/e; touch d/e/f d/g; rm -r d; touch d; rm d"
    check(f"printf kept > a; echo ready; while :; do {churn}; done", scenario)


def test_its_work_outlasts_a_time_out(check):
    async def scenario(execution, changes):
        ended, changed = await asyncio.wait_for(execution.finish(changes), 60)
        assert (ended.status, ended.timed_out, changed) == (TIMED_OUT, True, {"b": b""})

    check("touch b; sleep 100", scenario, timeout=1.0)


def test_files_pass_both_ways_beside_the_tree_and_no_link_is_followed(check):
    async def scenario(execution, changes):
        _, captured = await execution.finish(lambda captured: captured)
        assert (captured.files, changes(captured)) == ({"out": b"given"}, {})

    script = f"cd {FILES} && cp in/a out && ln -s /etc/passwd link && ln -s /etc folder"
    check(script, scenario, files={"in/a": b"given"})
