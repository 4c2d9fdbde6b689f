"""What needs no cluster: settings, certificates, and what is let in from a worker."""

import stat
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shadowd.entries import Entry, Kind
from shadowd.errors import ShadowError
from shadowd.executor.base import Captured, Command
from shadowd.project.markers import Markers
from shadowd.remote.border import Border
from shadowd.remote.execution import _Shown
from shadowd.remote.messages import Changed
from shadowd.settings_files import load_settings
from tests.shadows.support import opened, with_app
from tests.support import Link, write

FILES = 'ca = "a"\ncertificate = "b"\nkey = "c"\n'


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (f'address = "tcp://build1:8786"\n{FILES}', "mutual TLS"),
        (f'address = "build1:8786"\n{FILES}', "mutual TLS"),
        ('address = "tls://build1:8786"', "needs a ca"),
    ],
)
def test_only_mutual_tls_is_taken(tmp_path, table, cause):
    (config := tmp_path / "config.toml").write_text(f"[remotes.farm]\n{table}")
    with pytest.raises(ShadowError, match=cause):
        load_settings(config, {})


def test_certificates_are_private_and_made_once(home):
    told = home.json("cluster", "farm", "--host", "build1")
    folder = Path(told["folder"])
    key = (home.path / tomllib.loads(told["settings"])["remotes"]["farm"]["key"]).read_bytes()
    assert {stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (folder, *folder.iterdir())} == {0}
    assert "tls://build2:8786" in home.json("cluster", "farm", "--host", "build2")["worker"]
    assert (folder / "member.key").read_bytes() == key
    for words in (["../farm"], ["farm", "--host", "a;b"]):
        assert home.run("cluster", *words).returncode == 2


def test_paths_that_come_back_are_checked(tmp_path, ws):
    files = {"a": "1", "out": Link("/etc"), ".gitignore": "*.log", ".shadowignore": "keys"}
    write(ws, files | {"keys": "secret"})
    bad = ["../up", "/etc/passwd", ".git/config", "x/../y", "out/passwd", "a/b", "x.log", "keys"]

    async def scenario(app, _):
        shadow, store = app.lookup.find(opened(app, ws)), app.store
        action = app.run.action(shadow, Command(("true",), {}))
        file = store.trees.file(shadow.head, "a")
        updates = dict.fromkeys([*bad, "good"], file)
        updates |= {
            "folder": Entry(Kind.FOLDER, shadow.head),
            "unsent": Entry(file.kind, bytes(32)),
        }
        border = Border(store, Markers(store), action, None)
        captured = border.admit(Changed(updates, False, Captured(shadow.head)))
        assert [change.path for change in store.trees.diff(shadow.head, captured.tree)] == ["good"]
        assert len(captured.warnings) == 8

    with_app(tmp_path, scenario)


PIECES = st.lists(st.sampled_from([b"a", b"bc", b"\n", b"d\ne", b"\n\n"]))


@given(PIECES, st.integers(0, 40), st.integers(1, 5))
def test_a_second_attempt_adds_only_the_output_that_the_first_did_not_give(pieces, cut, size):
    whole, shown = b"".join(pieces), _Shown()
    for piece in pieces[:cut]:
        shown.add(piece)
    rest = [shown.skip(whole[at : at + size]) for at in range(0, len(whole), size)]
    assert b"".join([*pieces[:cut], *rest]) == whole
