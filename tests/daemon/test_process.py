import concurrent.futures
import hashlib
import os
import shutil
import signal
import socket
import stat
import subprocess

import platformdirs
import psutil
import pytest

from shadowctl.service import unit_text
from shadowd_client import Unavailable, connect
from shadowd_client.places import Places
from tests.lint.support import SHOP
from tests.support import BIN, ROOT, SHADOWCTL, eventually, gone, require, started, write


def in_foreground(home, tmp_path):
    """Starts the daemon as systemd would, and waits for its word."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    listener.bind(str(home.path / "notify"))
    listener.settimeout(30)
    env = home.env | {"NOTIFY_SOCKET": str(home.path / "notify")}
    process = subprocess.Popen([BIN / "shadowd"], env=env, stderr=subprocess.DEVNULL)
    assert listener.recv(100) == b"READY=1"
    return process, listener


def test_it_says_when_it_is_ready_and_stops_cleanly_on_sigterm(home, ws, tmp_path):
    process, listener = in_foreground(home, tmp_path)
    with listener:
        assert home.daemon.info().pid == process.pid
        assert stat.S_IMODE((home.path / "run").stat().st_mode) == 0o700
        home.daemon.open(write(ws, SHOP)).lint()
        children = home.process().children(recursive=True)
        for child in children:
            assert not {"NOTIFY_SOCKET", "GRPC_ENABLE_FORK_SUPPORT"} & child.environ().keys()
        process.send_signal(signal.SIGTERM)
        assert listener.recv(100) == b"STOPPING=1"
    assert process.wait(30) == 0
    assert all(map(gone, children))
    assert not (home.path / "run/shadowd.sock").exists()
    assert (home.path / "state/shadowd.log").read_text().endswith("stopped\n")


def test_no_child_outlives_a_sigkill(home, ws):
    """oraios/serena#1490"""
    home.daemon.open(write(ws, SHOP)).lint()
    children = home.process().children(recursive=True)
    home.linter("ty").suspend()  # so that it cannot leave by itself when its input ends
    assert home.linter("ruff") in children
    home.kill()
    eventually(lambda: all(map(gone, children)))


def test_a_second_daemon_exits_and_leaves_the_first_alone(home):
    pid = home.daemon.info().pid
    second = subprocess.run([BIN / "shadowd"], env=home.env, capture_output=True, check=False)
    assert second.returncode == 3
    assert f"already running (pid {pid})" in second.stderr.decode()
    assert home.json("status")["pid"] == pid


def test_clients_that_start_it_at_once_share_one_daemon(home):
    with concurrent.futures.ThreadPoolExecutor(6) as threads:
        pids = set(threads.map(lambda _: home.json("start")["pid"], range(6)))
    assert pids == {home.daemon.info().pid}


def test_status_and_stop_start_nothing(home):
    assert home.json("status", status=4)["error"]["code"] == "no_daemon"
    assert home.json("stop")["stopped"] is False
    assert list(home.path.iterdir()) == []


def test_stop_returns_once_it_is_gone_and_restart_gives_another(home):
    first = home.process()
    second = psutil.Process(home.json("restart")["pid"])
    assert gone(first)
    assert home.json("stop") == {"stopped": True, "pid": second.pid}
    assert gone(second)


def test_a_broken_config_is_explained(home):
    home.configure('idle_timeout = "soon"')
    done = home.run("start")
    assert done.returncode == 4
    assert b"config.toml" in done.stderr and b"idle_timeout" in done.stderr
    assert b"Traceback" not in done.stderr


def test_a_home_with_odd_characters_works_and_an_overlong_one_is_explained(home):
    with connect(home.path / "a b%20#?é") as daemon:
        assert "a b%20#?é" in daemon.info().socket_path
        daemon.stop()
    with pytest.raises(Unavailable, match="shorter path"):
        connect(home.path / ("x" * 100)).info()


def test_a_socket_folder_of_someone_else_is_refused(home):
    (home.path / "run").symlink_to("/usr")
    if os.geteuid() == 0:
        (home.path / "run").unlink()
        (home.path / "run").mkdir()
        os.chown(home.path / "run", 65534, 65534)
    with pytest.raises(Unavailable, match="belongs to you"):
        home.daemon.info()
    (home.path / "run").rename(home.path / "theirs")


def test_the_log_rotates(home):
    log = write(home.path, {"state/shadowd.log": "x" * (2 << 20)}) / "state/shadowd.log"
    assert home.daemon.info().log_path == str(log)
    eventually(log.with_suffix(".log.1").exists)
    assert log.stat().st_size < 10_000


def test_service_install_writes_a_unit_that_systemd_accepts(home, tmp_path):
    require("systemd-analyze")
    env = {"XDG_CONFIG_HOME": str(tmp_path), "SHADOWD_HOME": "/tmp/a b%"}
    path = home.json("service", "install", env=env)["path"]
    text = (tmp_path / "systemd/user/shadowd.service").read_text()
    assert f"ExecStart={BIN / 'shadowd'}\n" in text
    assert 'Environment="SHADOWD_HOME=/tmp/a b%%"' in text
    command = ["systemd-analyze", "verify", "--recursive-errors=no", path]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_shipped_unit_is_the_installed_one():
    assert (ROOT / "systemd/shadowd.service").read_text() == unit_text("%h/.local/bin/shadowd")


def test_a_daemon_whose_socket_is_removed_makes_way(home, ws):
    shadow, first = home.daemon.open(ws), home.process()
    shutil.rmtree(home.path / "run")
    assert shadow.write("a", b"1").revision == 1
    eventually(lambda: gone(first))


def test_sessions_with_different_runtime_folders_share_the_daemon(home):
    default = {
        "SHADOWD_HOME": "",
        "XDG_STATE_HOME": str(home.path),
        "XDG_CONFIG_HOME": str(home.path),
    }
    first, second = (default | {"XDG_RUNTIME_DIR": str(home.path / name)} for name in "ab")
    (home.path / "a").mkdir(mode=0o700)
    pid = home.json("start", env=first)["pid"]
    assert home.json("stop", env=second)["pid"] == pid


def test_a_suspended_daemon_is_named_with_the_remedy(home):
    (process := home.process()).suspend()
    try:
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        for command in ("status", "stop", "doctor"):
            done = home.run(command)
            assert (
                done.returncode,
                b"kill -CONT %d" % process.pid in done.stdout + done.stderr,
            ) == (4, True)
    finally:
        process.resume()


def test_stop_does_not_wait_for_a_lint_that_is_stuck_in_a_thread(home, ws):
    shadow = home.daemon.open(write(ws, {"a.py": "x = 1\n", "slow.py": "slow"}))
    name = hashlib.sha256(b"slow").hexdigest()
    (blob := home.path / "state/blobs" / name[:2] / name[2:]).unlink()
    os.mkfifo(blob)  # staging it takes for ever, as on a slow disk
    linting = started([*SHADOWCTL, "lint", shadow.id], env=home.env, stderr=subprocess.DEVNULL)
    with linting, open(blob, "wb"):
        assert home.run("stop").returncode == 0
    assert shadow.read("a.py") == b"x = 1\n"


def test_a_runtime_folder_that_platformdirs_refuses(monkeypatch, tmp_path):
    def refuse(_):
        raise PermissionError("runtime directory is owned by another user")

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(platformdirs.PlatformDirs, "user_runtime_dir", property(refuse))
    assert Places.find().run == tmp_path / "shadowd/run"
