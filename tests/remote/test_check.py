"""`check --on` and `compare --on`."""

import concurrent.futures
import json

import pytest

from tests.check.support import ids, shadow_of
from tests.remote.support import ON, Cluster
from tests.support import BIN, eventually, refused

pytestmark = pytest.mark.remote

TEST = """
    import subprocess

    import lib

    def test_slow():
        subprocess.run(["sleep", "1.5"], check=True)
        assert lib.one() > 0

    def test_one():
        assert lib.one() == 1
    """
PROJECT = {
    "pytest.ini": "",
    "lib.py": "def one():\n    return 1\n\n\ndef two():\n    return 2\n",
    "test_a.py": TEST,
    "test_b.py": TEST,
    "test_c.py": """
    import lib

    def test_two():
        assert lib.two() == 2

    def test_old():
        assert lib.one() == 0
    """,
}
BREAK = {"lib.py": ("return 1", "return 3")}
BROKEN = ["test_a.py::test_one", "test_b.py::test_one"]


@pytest.fixture(autouse=True)
def project_pytest(monkeypatch):
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def verdict(report):
    tests = report.tests
    failures = [
        (case.id, case.path, case.line, case.message.partition("\n")[0])
        for case in tests.introduced
    ]
    return report.clean, report.complete, failures, ids(tests.already_failing)


def test_the_report_is_a_local_ones_and_says_where_each_part_ran(cluster, ws):
    shadow = shadow_of(cluster.home, ws, PROJECT, BREAK)
    local, remote = shadow.check(), shadow.check(on=ON)
    assert verdict(remote) == verdict(local) and ids(remote.tests.introduced) == BROKEN
    assert local.tests.runners[0].parts == []
    assert sum(part.base_tests for part in remote.tests.runners[0].parts), "it used local results"

    shadow = shadow_of(cluster.home, ws, PROJECT, {"lib.py": ("return 1", "return 0 + 1")})
    report = shadow.check(on=ON)
    (run,) = report.tests.runners
    assert (report.clean, report.complete, run.ran, run.total) == (True, True, 5, 6)
    assert sorted((part.worker, part.tests >= 2) for part in run.parts) == [
        ("w1", True),
        ("w2", True),
    ]
    assert shadow.check(on=ON).tests.runners[0].parts == []


def test_rivals_are_spread_and_ranked(cluster, ws):
    edits = BREAK, {"lib.py": ("return 2", "return 1 + 1")}
    bad, good = (shadow_of(cluster.home, ws, PROJECT, each, group=ws.parent.name) for each in edits)
    for options in (["--check"], ["--", "pytest", "test_a.py"]):
        done = cluster.home.run("compare", ws.parent.name, "--json", "--on", ON, *options, cwd=ws)
        ranking = json.loads(done.stdout)["ranking"]
        assert [each["id"] for each in ranking] == [good.id, bad.id]
    assert {each["run"]["worker"] for each in ranking} == {"w1", "w2"}


def test_a_change_that_stays_at_home_is_never_clean(cluster, ws):
    shadow = shadow_of(cluster.home, ws, PROJECT | {".gitignore": "local.py", "local.py": ""}, {})
    shadow.write("local.py", b"DEBUG = 0\n")
    report = shadow.check(on=ON)
    assert not report.complete and any("local.py" in notice for notice in report.notices)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_worker_that_is_lost_in_a_test_breaks_no_test(ws, fault):
    files = {name: PROJECT[name] for name in ("pytest.ini", "lib.py")}
    files["test_a.py"] = TEST.replace('"1.5"', "str(lib.one() - 1)")
    with Cluster() as cluster, concurrent.futures.ThreadPoolExecutor() as pool:
        assert shadow_of(cluster.start().home, ws, files, {}).check(on=ON).clean
        checking = pool.submit(shadow_of(cluster.home, ws, files, BREAK).check, on=ON)
        getattr(cluster, fault)(min(eventually(cluster.commands, 60).values()))
        tests = checking.result().tests
    assert (ids(tests.introduced), checking.result().complete, tests.flaky) == (
        BROKEN[:1],
        True,
        [],
    )


def test_results_are_forgotten_when_a_new_worker_installs_other_versions(ws):
    script = "mkdir node_modules; echo $VERSION > node_modules/.package-lock.json"
    files = {name: PROJECT[name] for name in ("pytest.ini", "lib.py", "test_c.py")}
    files |= {".shadowd.toml": f'remote.setup = ["sh", "-c", "{script}"]'}
    with Cluster() as cluster:
        assert shadow_of(cluster.start(1).home, ws, files, {}).check(on=ON).clean
        cluster.kill("w1")
        cluster.start_worker("w2", VERSION="2")
        cluster.wait_for("w2")
        shadow = shadow_of(cluster.home, ws, files, {"lib.py": ("return 2", "return 1 + 1")})
        assert refused(shadow.check, on=ON).code == "setup_failed"
        (part,) = shadow.check(on=ON).tests.runners[0].parts
        assert (part.worker, part.base_tests >= 2) == ("w2", True)
