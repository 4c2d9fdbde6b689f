import os
import socket
import sys
import venv

import pytest

from tests.support import Home, as_ordinary_user, contents, refused, require, write

CONNECT = "import socket, sys; socket.socket(int(sys.argv[1])).connect(eval(sys.argv[2]))"


@pytest.fixture
def shadow(sandboxed, ws):
    return sandboxed.open(write(ws, {"a": "1"}))


def test_it_runs_at_the_workspaces_path_without_privileges(shadow, ws):
    done = shadow.run(f"pwd -P; echo 2 > {ws}/a; grep CapEff /proc/self/status")
    assert done.stdout.split() == [bytes(ws), b"CapEff:", b"0" * 16]
    assert (shadow.read("a"), contents(ws)) == (b"2\n", {"a": b"1"})
    assert (done.policy.sandbox, done.policy.network) == ("shadow-write", False)


def test_only_what_is_named_can_be_written_or_read(shadow, tmp_path):
    out = write(tmp_path / "out", {"in": "1"})
    assert shadow.run(f"cat {out}/in").exit_code
    assert shadow.sh(f"cat {out}/in; ! touch {out}/new", readable=[out]) == "1"
    shadow.sh(f"touch {out}/new", writable=[out])
    assert sorted(contents(out)) == ["in", "new"]
    assert shadow.sh(f"test -w {sys.prefix} || echo no") == "no\n"


def test_a_writable_parent_opens_neither_the_workspace_nor_the_daemon(sandboxed, shadow, ws):
    home = sandboxed.home.path
    assert (
        shadow.sh(f"echo 2 > {ws}/a; find {home} -size +0 -type f -o -type s", writable=["/tmp"])
        == ""
    )
    assert contents(ws) == {"a": b"1"}
    for path in (ws, home / "state", ws / "../nothing", "/"):
        assert refused(shadow.run, "true", writable=[path]).code == "bad_path"


def test_read_only(shadow):
    done = shadow.run("cat a; touch /tmp/x || exit 9; echo 2 > a", sandbox="read-only")
    assert (done.stdout, done.exit_code, done.revision) == (b"1", 2, 0)


def test_the_temporary_folder_is_private_unless_switched_off(sandboxed, shadow, tmp_path):
    shadow.sh(f"touch {tmp_path}/private")
    socket_path = sandboxed.home.daemon.info().socket_path
    shadow.sh(f"touch {tmp_path}/shared; test ! -e {socket_path}", private_tmp=False)
    assert sorted(os.listdir(tmp_path)) == ["shared", "ws"]


def test_the_network_is_off_unless_asked_for(shadow):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [
            sys.executable,
            "-c",
            CONNECT,
            str(int(socket.AF_INET)),
            repr(server.getsockname()),
        ]
        assert b"ConnectionRefused" in shadow.run(command).stderr
        assert shadow.run(command, network=True).passed


def test_well_known_credentials_are_hidden_unless_named(shadow, tmp_path):
    home = write(tmp_path / "home", {".ssh/id": "1", ".netrc": "2", "notes": "3"})
    options = {"env": {**os.environ, "HOME": str(home)}, "private_tmp": False}
    script = "cat ~/.ssh/id ~/.netrc ~/notes; true"
    assert shadow.sh(script, **options) == "3"
    assert shadow.sh(script, readable=[home / ".ssh"], **options) == "13"


def test_a_workspace_can_tighten_the_sandbox_but_not_loosen_it(shadow, ws, tmp_path):
    shadow.write(".shadowd.toml", '[sandbox]\npolicy = "read-only"')
    write(
        ws,
        {".shadowd.toml": f'[sandbox]\npolicy = "none"\nnetwork = true\nwritable = ["{tmp_path}"]'},
    )
    policy = shadow.run("true").policy
    assert (policy.sandbox, policy.network, policy.writable) == ("shadow-write", False, [])
    write(ws, {".shadowd.toml": "[sandbox]\nnetwork = false"})
    for wish in ({"network": True}, {"sandbox": "none"}):
        assert refused(shadow.run, "true", **wish).code == "forbidden"


def test_without_user_namespaces_a_sandbox_is_refused_with_the_remedy(unable, ws):
    """anthropic-experimental/sandbox-runtime#74."""
    shadow = unable.daemon.open(ws)
    refusal = refused(shadow.run, "true")
    assert (refusal.code, "max_user_namespaces" in refusal.hint) == ("no_sandbox", True)
    assert refused(shadow.run, "true", sandbox="none", view="overlay").code == "no_sandbox"
    assert refused(shadow.run, "true", sandbox="none", network=False).code == "no_sandbox"
    assert shadow.run("true", sandbox="none").policy.network
    checks = {check.name: check for check in unable.daemon.doctor(ws)}
    assert checks["view"].detail.startswith("copy") and "namespaces" in checks["sandbox"].hint


def test_without_bubblewrap_doctor_gives_the_install_line(home, ws):
    home.run("start", env={"PATH": "/nowhere"})
    assert "apt install bubblewrap" in home.run("doctor", cwd=ws).stdout.decode()


def test_a_mount_inside_the_workspace_gets_a_copy(ws):
    require("bwrap")
    write(ws, {"d/a": "1"})
    home = Home(as_ordinary_user(setup=f"mount -t tmpfs none {ws}/d; echo 2 > {ws}/d/a")).start()
    try:
        done = home.daemon.open(ws).run("cat d/a")
        assert (done.view, done.stdout) == ("copy", b"2\n")
    finally:
        home.remove()


def test_a_command_cannot_write_the_settings_that_bind_it(own, ws):
    script = f"echo x > {own.path}/config.toml; mv {own.path} {own.path}-moved"
    assert own.daemon.open(ws).run(script, private_tmp=False).exit_code
    assert (own.path / "config.toml").read_text() == ""


def test_an_environment_in_the_temporary_folder_stays_usable(shadow, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    environment = {**os.environ, "PATH": f"{tmp_path}/env/bin:{os.defpath}"}
    command = ["python", "-c", "import sys; print(sys.prefix)"]
    assert shadow.sh(command, env=environment) == f"{tmp_path}/env\n"


def test_a_proxy_is_passed_on_only_with_the_network(sandboxed, ws):
    env = {"PATH": os.defpath, **dict.fromkeys(("http_proxy", "ALL_PROXY"), "http://127.0.0.1:9")}
    shadow, script = sandboxed.open(ws), "env | grep -ci ^[a-z]*_proxy=; true"
    assert [shadow.sh(script, env=env, network=on) for on in (False, True)] == ["0\n", "2\n"]


def test_ccache_gets_a_cache_that_it_can_write(sandboxed, ws, tmp_path):
    require("ccache")
    user = write(tmp_path / "user", {".cache/ccache/keep": ""})
    shadow = sandboxed.open(write(ws, {"m.c": "int main(void) { return 0; }\n"}))
    env = {"PATH": os.environ["PATH"], "HOME": str(user)}
    assert [f.path for f in shadow.run("ccache cc -c m.c", env=env, readable=[user]).files] == [
        "m.o"
    ]


def test_a_refused_write_is_told_its_remedy(sandboxed, ws, tmp_path):
    folder, shadow = write(tmp_path / "cache", {"keep": ""}), sandboxed.open(ws)
    assert "--writable" in shadow.run(f"touch {folder}/a", readable=[folder]).warnings[0]
    assert shadow.run(f"touch {folder}/a; true", readable=[folder]).warnings == []
