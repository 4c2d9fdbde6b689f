"""Input, output, endings and terminals."""

import asyncio
import os
import secrets
import signal
import subprocess
import sys
import termios

import psutil
import pytest

from shadowd_client import Unavailable, connect_async
from tests.support import (
    BIN,
    Executable,
    eventually,
    refused,
    started,
    write,
)

# Its children leave its session and ignore polite requests.
STUBBORN = "trap '' TERM HUP; (setsid sleep {0} &); sleep {0} & echo ready; wait"


@pytest.fixture
def shadow(place, ws):
    return place.open(write(ws, {"d/a": "1"}))


@pytest.fixture
def mark():
    return str(10**6 + secrets.randbelow(10**8))


def sleepers(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]


def read_until(process, text):
    said = b""
    for output in process:
        if text in (said := said + output.stdout):
            break
    assert text in said
    return said


def test_streams_status_folder_and_environment(shadow):
    data = bytes(range(256)) * 2000
    done = shadow.run(
        "cat; echo $V $(ls) >&2; exit 7", stdin=data, cwd="d", env={**os.environ, "V": "\udcff"}
    )
    assert (done.stdout, done.stderr, done.exit_code) == (data, b"\xff a\n", 7)
    assert shadow.run("kill -9 $$").exit_code == 137
    assert shadow.run(["echo", "$(id)", "--json"]).stdout == b"$(id) --json\n"
    assert shadow.sh("yes | head -1") == "y\n"


@pytest.mark.parametrize("terminal", [None, (24, 80)])
def test_what_cannot_start_is_told_from_what_fails(shadow, terminal):
    def run(words, **options):
        with shadow.spawn(words, terminal=terminal, **options) as process:
            return process.wait()

    assert "No such file" in refused(run, ["no-such-program"]).message
    assert "Permission denied" in refused(run, ["d/a"]).message
    assert refused(run, ["true"], cwd="nowhere").code == "cannot_run"
    assert [run(f"exit {code}").exit_code for code in (1, 125, 127)] == [1, 125, 127]


def test_the_projects_programs_come_first(place, ws):
    program = Executable(b"#!/bin/sh\necho ours")
    shadow = place.open(write(ws, {".venv/bin/ls": program, "node_modules/.bin/cat": program}))
    assert (shadow.sh(["ls"]), shadow.sh("cat")) == ("ours\n", "ours\n")


@pytest.mark.parametrize("how", ["timeout", "cancel", "leave", "close", "exit"])
def test_every_ending_takes_the_whole_tree_and_keeps_the_work(shadow, mark, how):
    script = "echo 2 > b; " + STUBBORN.format(mark).replace("wait", "read _")
    with shadow.spawn(script, timeout=1 if how == "timeout" else None) as process:
        read_until(process, b"ready")
        eventually(lambda: len(sleepers(mark)) == 2)
        if how != "leave":
            {"cancel": process.cancel, "close": shadow.close, "exit": process.end_input}.get(
                how, int
            )()
            done = process.wait()
            assert (done.timed_out, done.cancelled) == (
                how == "timeout",
                how in ("cancel", "close"),
            )
            assert (done.exit_code == 124, sleepers(mark)) == (how == "timeout", [])
    eventually(lambda: shadow.info().revision == 1)
    assert sleepers(mark) == []


@pytest.mark.parametrize("options", [{"view": "overlay"}, {"view": "copy", "sandbox": "none"}])
def test_a_crash_ends_the_command_and_its_work_survives(own, ws, mark, options):
    shadow = own.daemon.open(write(ws, {"a": "1", ".gitignore": "*.log", "old.log": ""}))
    with shadow.spawn("rm a; echo 2 > b; " + STUBBORN.format(mark), **options) as process:
        read_until(process, b"ready")
        own.kill()
        with pytest.raises(Unavailable):
            process.wait()
    eventually(lambda: not sleepers(mark))
    own.start()
    assert [(f.path, f.change) for f in shadow.diff().files] == [("a", "deleted"), ("b", "added")]


def test_a_command_keeps_its_shadow_alive_and_then_the_view_goes(own, ws):
    """anthropics/claude-code#88255."""
    shadow = own.daemon.open(write(ws, {"a": "1"}), idle_timeout=0.5)
    shadow.run("sleep 2; touch x.tmp")
    assert shadow.info().state == "open"
    eventually(lambda: not list(own.path.glob("state/views/*/cache")))
    assert shadow.info().state == "expired"


def test_output_is_bounded_in_the_daemon_and_in_the_client(own, ws):
    shadow, peak = own.daemon.open(ws), []
    shadow.run(["true"])
    daemon, before = own.process(), own.process().memory_info().rss
    done = shadow.run(
        "echo start; head -c 300000000 /dev/zero; echo end",
        max_output=1000,
        on_output=lambda _: peak.append(daemon.memory_info().rss),
    )
    assert (done.stdout[:6], done.stdout[-4:], len(done.stdout), done.truncated) == (
        b"start\n",
        b"end\n",
        1000,
        True,
    )
    assert max(peak) < before + 50e6


def test_a_terminal_has_a_size_job_control_and_ctrl_c(shadow):
    with shadow.spawn(["bash", "--norc"], terminal=(30, 100)) as process:
        process.write("stty size\n")
        assert b"job control" not in read_until(process, b"30 100")
        process.resize(40, 120)
        process.write("stty size </dev/tty; sh -c 'echo $((6*7)); exec sleep 100'\n")
        assert b"40 120" in read_until(process, b"42\r")
        process.write("\x03")
        read_until(process, b"^C")
        process.write("exit $?\n")
        assert process.wait().exit_code == 130


def test_the_cli_passes_bytes_and_statuses_through(able, ws):
    name = able.daemon.open(ws).id
    done = able.run(
        "run",
        name,
        "--",
        "sh",
        "-c",
        'cat; echo "$@" >&2; exit 3',
        "-",
        "--json",
        "--",
        stdin=b"\xff",
    )
    assert (done.returncode, done.stdout, done.stderr) == (3, b"\xff", b"--json --\n")
    assert able.run("run", name, "--timeout", "100ms", "--", "sleep", "9").returncode == 124
    assert able.run("run", name, "--", "no-such-program").returncode == 125
    assert able.run("run", "nobody", "--", "true").returncode == 125
    assert able.run("run", name).returncode == 2


def test_ctrl_c_on_the_cli_cancels(able, ws, mark):
    command = [
        BIN / "shadowctl",
        "run",
        able.daemon.open(ws).id,
        "--",
        "sh",
        "-c",
        STUBBORN.format(mark),
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with started(command, env=able.env, **pipes) as cli:
        cli.stdout.readline()
        cli.send_signal(signal.SIGINT)
        assert (cli.wait(), sleepers(mark)) == (130, [])


def test_the_cli_lends_its_terminal_and_gives_it_back(able, ws):
    code = "import os, signal; signal.signal(28, lambda *_: print(os.get_terminal_size()))\n"
    code += "try: print('\\x1b[?1049;1000h\\x1b[?1000lready'); input()\n"
    code += "except KeyboardInterrupt: exit(9)"
    command = [BIN / "shadowctl", "run", able.daemon.open(ws).id, "--", sys.executable, "-c", code]
    ours, theirs = os.openpty()
    before = termios.tcgetattr(theirs)

    def expect(text, said=b""):
        while text not in said:
            said += os.read(ours, 1000)

    with started(command, env=able.env, stdin=theirs, stdout=theirs, stderr=theirs) as cli:
        expect(b"ready")
        termios.tcsetwinsize(theirs, (11, 22))
        cli.send_signal(signal.SIGWINCH)
        expect(b"columns=22, lines=11")
        os.write(ours, b"\x03")
        assert cli.wait() == 9
        expect(b"\x1b[?1049l")
    assert termios.tcgetattr(theirs) == before
    os.close(ours)
    os.close(theirs)


def test_a_program_that_suspends_itself_goes_on(able, ws):
    code = """if 1:
        import os, signal, termios, tty
        before = termios.tcgetattr(0); tty.setraw(0); print("ready"); os.read(0, 9)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
        termios.tcsetattr(0, termios.TCSANOW, before); os.kill(0, signal.SIGTSTP)
        exit(not signal.sigtimedwait([signal.SIGCONT], 20))
    """
    with able.daemon.open(ws).spawn([sys.executable, "-c", code], terminal=(24, 80)) as process:
        next(iter(process))
        process.write(b"\x1a")
        assert process.wait().exit_code == 0


def test_the_asyncio_client_runs_several_at_once(able, ws):
    async def job():
        async with connect_async(able.path) as daemon:
            shadow = await daemon.open(ws)
            async with await shadow.spawn(["cat"]) as process:
                await asyncio.gather(*(shadow.run(f"echo {n} > {n}") for n in range(6)))
                await process.write("hello")
                await process.end_input()
                assert [output.stdout async for output in process] == [b"hello"]
                assert (await process.wait()).passed
            assert (await shadow.run("cat *")).stdout.split() == [b"%d" % n for n in range(6)]

    asyncio.run(job())


def test_a_twin_in_another_unicode_form_is_spoken_of(place, ws):
    shadow = place.open(write(ws, {"caf\xe9": "1"}))
    assert "Unicode form" in shadow.run(["touch", "cafe\u0301"]).warnings[0]
