"""Members that die, freeze or do not fit."""

import importlib.metadata
import random

import pytest

from shadowd.store.disk_use import disk_use
from shadowd_client import Unavailable
from tests.remote.support import ON, Cluster, sh
from tests.run.support import free_port, until
from tests.support import eventually, gone, refused, write

pytestmark = pytest.mark.remote


@pytest.fixture
def fresh():
    with Cluster() as cluster:
        yield cluster


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_lost_worker_costs_a_retry_and_no_output_is_doubled(fresh, ws, fault):
    shadow = fresh.start().home.daemon.open(ws)
    process = shadow.spawn("read a; echo $a $$; echo x >> log; cat > rest; echo end", on=ON)
    process.write("given\n")
    first = next(iter(process)).stdout
    ((command, worker),) = eventually(lambda: fresh.commands("cat")).items()
    getattr(fresh, fault)(worker)
    process.write("more")
    process.end_input()
    assert (first[:6], b"".join(part.stdout for part in process)) == (b"given ", b"end\n")
    assert (process.wait().exit_code, process.wait().worker != worker) == (0, True)
    assert (shadow.read("log"), shadow.read("rest")) == (b"x\n", b"more")
    if fault == "kill":
        eventually(lambda: gone(command))


def test_a_lost_scheduler_is_named_and_a_new_one_is_found(fresh, ws):
    shadow = fresh.start(1).home.daemon.open(ws)
    shadow.write("a", b"kept")
    process = shadow.spawn("echo lost > a; echo ready; sleep 1000", on=ON)
    until(process, b"ready")
    (command,) = eventually(fresh.commands)
    fresh.kill("scheduler")
    for error in (refused(process.wait), refused(shadow.run, "true", on=ON)):
        assert (error.code, "dask scheduler" in error.hint) == ("no_worker", True)
    eventually(lambda: gone(command))
    assert not fresh.diagnosis().ok
    fresh.start_scheduler()
    eventually(lambda: "has no worker" in fresh.diagnosis().detail)
    assert "dask worker" in refused(shadow.run, "true", on=ON).hint
    fresh.start_worker("w9")
    fresh.wait_for("w9")
    assert sh(shadow, "cat a") == "kept"


def test_a_command_ends_with_its_daemon(fresh, ws):
    shadow = fresh.start(1).home.daemon.open(ws)
    shadow.write("a", b"kept")
    process = shadow.spawn("echo lost > a; echo ready; sleep 1000", on=ON)
    until(process, b"ready")
    (command,) = eventually(fresh.commands)
    fresh.home.kill()
    with pytest.raises(Unavailable):
        process.wait()
    eventually(lambda: gone(command))
    fresh.home.start()
    assert sh(shadow, "cat a") == "kept"


def test_a_worker_with_another_version_is_not_used(fresh, ws, tmp_path):
    version = importlib.metadata.version("shadow-workspace")
    record = "Metadata-Version: 2.1\nName: shadow-workspace\nVersion: 0.0.1\n"
    other = write(tmp_path / "other", {"shadow_workspace-0.0.1.dist-info/METADATA": record})
    without = write(tmp_path / "without", {"shadowd/__init__.py": ""})
    fresh.start(0)
    fresh.start_worker("older", PYTHONPATH=str(other))
    fresh.start_worker("bare", PYTHONPATH=str(without))
    fresh.wait_for("older", "bare")
    shadow = fresh.home.daemon.open(ws)
    error = refused(shadow.run, "true", on=ON)
    assert "0.0.1" in error.message and version in error.message and "same version" in error.hint
    assert "bare lacks shadowd" in error.message
    fresh.start_worker("right")
    fresh.wait_for("right")
    assert {shadow.run("true", on=ON).worker for _ in range(3)} == {"right"}


def test_a_worker_that_the_scheduler_cannot_reach_does_not_stop_the_others(fresh, ws):
    shadow = fresh.start(1).home.daemon.open(ws)
    listen, contact = (f"tls://127.0.0.1:{free_port()}" for _ in range(2))
    fresh.start_worker("walled", f"--listen-address {listen} --contact-address {contact}")
    fresh.wait_for("walled is not used, as it cannot be reached")
    assert shadow.run("true", on=ON).worker == "w1"


def test_the_certificate_of_another_cluster_is_refused(cluster, ws):
    with Cluster() as stranger:
        config = stranger.told["settings"].replace(str(stranger.port), str(cluster.port))
        theirs = config.replace(f"clusters/{ON}/ca.pem", str(cluster.folder / "ca.pem"))
        for settings in (config, theirs):
            stranger.home.configure(settings)
            error = refused(stranger.home.start().daemon.open(ws).run, "true", on=ON)
            assert (error.code, "certificate" in error.hint) == ("no_worker", True)
            stranger.home.daemon.stop()


def test_a_worker_keeps_to_its_disk_limit(ws):
    with Cluster('max_disk = "10MB"') as cluster:
        shadow, data = cluster.start(1).home.daemon.open(ws), random.Random(1)
        for _ in range(12):
            shadow.write("big", data.randbytes(1_000_000))
            assert sh(shadow, "wc -c < big") == "1000000\n"
        eventually(lambda: disk_use(cluster.folder_of("w1")) <= 10_000_000)
        assert sh(shadow, "wc -c < big") == "1000000\n"
