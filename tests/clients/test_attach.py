"""What shadowctl offers to editors that have no gRPC."""

import json
import subprocess

import pytest

from tests.support import SHADOWCTL, eventually, refused, started, write


def test_attach_holds_files_and_passes_events_on_through_a_restart(home, ws):
    shadow = home.daemon.open(ws)
    shadow.write("a", "1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started([*SHADOWCTL, "attach"], env=home.env, **pipes) as attach:

        def hear(kind):
            return next(found for found in map(json.loads, attach.stdout) if found["kind"] == kind)

        for number, paths in enumerate(([], [str(ws / "a")]), 1):
            print(json.dumps({"unsaved": paths, "reviewing": True}), file=attach.stdin, flush=True)
            assert hear("held")["request"] == number
        assert refused(shadow.promote).conflicts[0].kind == "unsaved"
        home.daemon.stop()
        hear("stopped")
        assert refused(shadow.promote).conflicts[0].kind == "unsaved"
        hear("subscribed")
        shadow.write("a", "2")
        assert hear("changed")["revision"] == 2
        assert [listed["revision"] for listed in hear("shadows")["shadows"]] == [2]
        attach.stdin.close()
        assert attach.wait() == 0
    eventually(lambda: home.run("promote", shadow.id).returncode == 0)


@pytest.mark.parametrize("line", ["nonsense", "[]", '{"unsaved": ["a"]}', '{"unsaved": [1]}'])
def test_attach_refuses_what_is_not_a_request(shared, line):
    done = shared.run("attach", stdin=f'{{"unsaved": []}}\n{line}\n')
    assert done.returncode == 2
    assert "Line 2" in json.loads(done.stdout.splitlines()[-1])["error"]["message"]


def test_open_takes_unsaved_text_into_the_base(shared, ws, tmp_path):
    write(tmp_path, {"ws/a": "saved", "copy": b"typed\xe9"})
    unsaved = "--unsaved", "a", tmp_path / "copy"
    shadow = shared.daemon.shadow(shared.json("open", ws, *unsaved)["id"])
    assert shadow.read("a", base=True) == b"typed\xe9"
    assert shared.json("open", "--from", shadow.id, *unsaved, status=2)["error"]["code"] == "usage"
