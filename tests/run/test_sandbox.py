import os
import socket
import sys
import venv

import pytest

from tests.support import Home, as_ordinary_user, contents, refused, repository, require, write

CONNECT = "import socket, sys; socket.socket(int(sys.argv[1])).connect(eval(sys.argv[2]))"


@pytest.fixture
def shadow(sandboxed, ws):
    return sandboxed.open(write(ws, {"a": "1"}))


def test_it_runs_at_the_workspaces_path(mounted, ws):
    shadow = mounted.open(write(ws, {"a": "1"}))
    assert shadow.sh(f"pwd -P; echo 2 > {ws}/a") == f"{ws}\n"
    assert (shadow.read("a"), contents(ws)) == (b"2\n", {"a": b"1"})


def test_it_has_no_privileges_and_names_its_backend(shadow):
    done = shadow.run("echo 2 > a; grep CapEff /proc/self/status")
    assert (done.stdout.split(), shadow.read("a")) == ([b"CapEff:", b"0" * 16], b"2\n")
    assert (done.policy.sandbox, done.policy.network) == ("shadow-write", False)
    assert (done.sandbox.backend, bool(done.sandbox.gaps)) in {
        ("bubblewrap", False),
        ("landlock", True),
    }
    assert shadow.run("true", sandbox="none").sandbox.backend == "none"


def test_only_what_is_named_can_be_written_or_read(shadow, tmp_path):
    out = write(tmp_path / "out", {"in": "1"})
    assert shadow.run(f"cat {out}/in").exit_code
    assert shadow.sh(f"cat {out}/in; ! touch {out}/new", readable=[out]) == "1"
    shadow.sh(f"touch {out}/new", writable=[out])
    assert sorted(contents(out)) == ["in", "new"]


def test_no_link_leads_a_write_outside(sandboxed, ws, tmp_path):
    out = write(tmp_path / "out", {"in": "1"})
    files = {".gitignore": "big\n", **{f"big/{n}": "1" for n in range(2001)}}
    shadow, before = sandboxed.open(write(ws, files)), contents(ws)
    shadow.run(
        f"""exec 2>/dev/null; ln -s {out}/in soft; ln -s {out} folder; ln {out}/in hard
        for path in soft hard folder/in folder/new ../out/in big/0 big/new {ws}/big/1; do
            (echo 2 >> $path); truncate -s 0 $path
        done; mv {out}/in moved; rm {ws}/big/2 big/3; rm -f soft folder""",
        readable=[out],
    )
    assert (contents(out), contents(ws)) == ({"in": b"1"}, before)


def test_a_writable_parent_opens_neither_the_workspace_nor_the_daemon(sandboxed, shadow, ws):
    home = sandboxed.home.path
    script = f"echo 2 > {ws}/a; cat {home}/state/shadowd.pid; touch {home}/state/new; true"
    assert shadow.sh(script, writable=["/tmp"]) == ""
    assert (contents(ws), (home / "state/new").exists()) == ({"a": b"1"}, False)
    for path in (ws, home / "state", ws / "../nothing", "/"):
        assert refused(shadow.run, "true", writable=[path]).code == "bad_path"


@pytest.mark.parametrize("options", [{}, {"network": True, "writable": ["/tmp"]}])
def test_the_daemons_socket_is_out_of_reach(sandboxed, shadow, options):
    address = repr(sandboxed.home.daemon.info().socket_path)
    command = [sys.executable, "-c", CONNECT, str(int(socket.AF_UNIX)), address]
    assert shadow.run(command, sandbox="none").passed
    assert b"Error" in shadow.run(command, **options).stderr


def test_a_hidden_file_cannot_be_read_at_its_real_path(sandboxed, ws):
    files = {".shadowignore": "*.key\n", ".gitignore": "b.key\n", "c": "3"}
    shadow = sandboxed.open(write(ws, files | {"d/a.key": "1", "b.key": "2"}))
    assert shadow.sh(f"cat {ws}/d/a.key {ws}/b.key b.key {ws}/c; true") == "3"


def test_read_only(shadow):
    done = shadow.run("cat a; mktemp >&2 || exit 9; echo 2 > a", sandbox="read-only")
    assert (done.stdout, done.exit_code, done.revision) == (b"1", 2, 0)
    assert "--sandbox shadow-write" in done.warnings[0]


def test_the_temporary_folder_is_private_unless_switched_off(shadow, tmp_path):
    out = write(tmp_path / "out", {"keep": ""})
    made = shadow.sh(f"touch {out}/private; mktemp").strip()
    assert shadow.run(["test", "-e", made]).exit_code and not os.path.exists(made)
    shadow.sh(f"touch {out}/shared", private_tmp=False)
    assert sorted(os.listdir(out)) == ["keep", "shared"]


def test_the_network_is_off_unless_asked_for(shadow):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = repr(server.getsockname())
        command = [sys.executable, "-c", CONNECT, str(int(socket.AF_INET)), address]
        assert b"Error" in shadow.run(command).stderr
        assert shadow.run(command, network=True).passed


def test_a_missing_program_and_a_terminal(shadow):
    assert "No such file" in refused(shadow.run, ["no-such-program"]).message
    with shadow.spawn("stty size < /dev/tty", terminal=(11, 22)) as process:
        assert b"".join(part.stdout for part in process) == b"11 22\r\n"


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


def test_a_backend_that_does_not_work_is_refused_with_the_remedy(unable, ws):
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


def test_without_user_namespaces_doctor_names_landlock_and_its_gaps(landlocked, ws):
    (check,) = (check for check in landlocked.daemon.doctor(ws) if check.name == "sandbox")
    assert check.detail.startswith("landlock, as bubblewrap does not work")
    assert "loopback" in check.hint and "max_user_namespaces" in check.hint


def test_git_says_which_flag_allows_a_commit(sandboxed, ws):
    shadow = sandboxed.open(repository(ws, {"a": "1"}))
    script = "git -c user.name=n -c user.email=n@example.com commit --allow-empty -m m"
    assert "--git-writes" in shadow.run(script).warnings[0]
    assert shadow.run(script, git_writes=True).passed


def test_git_moves_a_folder(sandboxed, ws):
    shadow = sandboxed.open(repository(ws, {"d/e/a": "1", "d/b": "2", "f/c": "3"}))
    script = "git -C d -c a.b=c --no-pager mv e/ g && git mv d f/d && git status --short"
    said = shadow.sh(script, git_writes=True).splitlines()
    assert said == ["R  d/b -> f/d/b", "R  d/e/a -> f/d/g/a"]
    assert (shadow.read("f/d/g/a"), refused(shadow.read, "d/b").code) == (b"1", "file_not_found")


def test_a_refusal_is_told_while_the_command_runs(backend, ws, tmp_path):
    folder, told = write(tmp_path / "cache", {"keep": ""}), []
    with backend.open(ws).spawn(f"touch {folder}/a; cat", readable=[folder]) as process:
        process.on_notice = lambda notice: (told.append(notice), process.end_input())
        assert process.wait().passed
    assert told == [
        f"The sandbox (shadow-write) refused {folder}/a. --writable {folder} allows it."
    ]


def test_a_failure_of_its_own_is_not_put_down_to_the_sandbox(backend, ws):
    script = f"{sys.executable} -c 'import missing'; touch a; ./a"
    done = backend.open(ws).run(script)
    assert (done.exit_code, done.warnings) == (126, [])
