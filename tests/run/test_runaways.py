"""Limits on memory, processes and disk."""

import sys

import pytest

from tests.check.support import ids, shadow_of
from tests.run.support import until

pytestmark = pytest.mark.faults

MB = 10**6
HOG = "import time\nheld = []\nfor _ in range(100): held += [b'x' * 10**7]\ntime.sleep(100)"
OPEN_AND_REMOVE = 'eval "exec $n> x.log"; rm x.log; head -c 9M /dev/zero >&$n'
RUNAWAYS = {
    "one hog": ("memory", 100 * MB, f'{sys.executable} -c "{HOG}"'),
    "many small ones": (
        "memory",
        150 * MB,
        f"""for n in 1 2 3 4 5 6; do {sys.executable} -c "{HOG.replace("100", "4", 1)}" & done""",
    ),
    "a fork loop": ("processes", 30, "for n in $(seq 600); do sleep 100 & done"),
    "one file": ("disk", 20 * MB, "head -c 500M /dev/zero > big.log || exit"),
    "many files": ("disk", 20 * MB, "for n in $(seq 99); do head -c 1M /dev/zero > $n.log; done"),
    "removed": ("disk", 20 * MB, "for n in 3 4 5; do " + OPEN_AND_REMOVE + "; done"),
    "temporary": ("disk", 20 * MB, "for n in $(seq 99); do head -c 1M /dev/zero > `mktemp`; done"),
}


@pytest.mark.parametrize("kind", RUNAWAYS)
def test_a_runaway_ends_at_its_limit_and_the_rest_goes_on(backend, ws, kind):
    name, most, script = RUNAWAYS[kind]
    (ws / ".gitignore").write_text("*.log")
    shadow, other = backend.open(ws), backend.open(ws)
    script = f"echo kept > a; echo begun; {script}\nsleep 100"
    with shadow.spawn(script, timeout=60, **{name: most}) as process:
        until(process, b"begun")
        other.write("b", "1")
        done = process.wait()
    assert (done.limit, done.timed_out, done.cancelled, done.passed) == (name, False, False, False)
    assert f"--{name} raises it" in done.warnings[0]
    assert (shadow.read("a"), other.sh("cat b")) == (b"kept\n", "1")


def test_within_its_limits_a_command_is_left_alone(backend, ws):
    code = (
        "import mmap, os, time\nheld = b'x' * 6 * 10**7, mmap.mmap(-1, 4 << 30, prot=0)\n"
        "os.fork(), os.fork(), time.sleep(0.5)"
    )
    done = backend.open(ws).run([sys.executable, "-c", code], memory=120 * MB, processes=4, disk=MB)
    assert (done.passed, done.limit, done.warnings) == (True, "", [])


def test_a_runaway_test_is_named_with_the_limit(backend, ws):
    tests = "import lib\ndef test_a(): lib.f()\ndef test_b(): pass\n"
    files = {"lib.py": "def f(): pass\n", "test_a.py": tests}
    shadow = shadow_of(backend.home, ws, files, {"lib.py": ("pass", f"exec({HOG!r})")})
    report = shadow.check(memory=200 * MB)
    assert ids(report.tests.introduced) == ["test_a.py::test_a"]
    assert "limit of 200 MB of memory" in report.tests.introduced[0].message
    assert report.tests.policy.processes and report.tests.policy.disk
