"""`check --on` and `compare --on`."""

import concurrent.futures
import json

import pytest

from tests.check.support import ids, shadow_of
from tests.remote.support import ON, Cluster
from tests.support import BIN, eventually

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


def test_a_worker_that_dies_in_a_test_breaks_no_test(ws):
    with Cluster() as cluster, concurrent.futures.ThreadPoolExecutor() as pool:
        checking = pool.submit(shadow_of(cluster.start().home, ws, PROJECT, BREAK).check, on=ON)
        cluster.kill(min(eventually(cluster.commands, 60).values()))
        report = checking.result()
    assert (ids(report.tests.introduced), report.complete, report.tests.flaky) == (BROKEN, True, [])
