"""`shadowctl agent`, with a shell script in a host's place."""

import json
import os
import subprocess

import pytest

from tests.support import (
    SHADOWCTL,
    Executable,
    contents,
    eventually,
    git,
    repository,
    started,
    write,
)

LOGIN = {"oauth": {"token": "old"}}


@pytest.fixture
def user(ws, tmp_path):
    """The variables of someone whose `claude` runs its argument."""
    repository(ws, {"sub/a.py": "A = 1\n"})
    files = {
        "bin/claude": Executable(b'#!/bin/sh\nexec sh -ec "$1"\n'),
        ".claude/settings.json": '{"model": "mine"}',
        ".claude/.credentials.json": json.dumps(LOGIN),
        ".claude/plugins/one/run.sh": "true\n",
        ".claude/projects/p/old.jsonl": "{}\n",
        ".claude.json": "{}",
    }
    home = write(tmp_path / "home", files)
    path = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return {"HOME": str(home), "PATH": path, "CLAUDE_CONFIG_DIR": "", "ANTHROPIC_BASE_URL": ""}


def test_only_transcripts_and_a_renewed_login_reach_the_real_settings(able, ws, user, tmp_path):
    before = contents(home := tmp_path / "home")
    script = """
        cd "$CLAUDE_CONFIG_DIR"; grep -q mine settings.json; grep -q 'hook claude' settings.json
        echo '{"hooks": 1}' >settings.json; echo 1 >.claude.json; echo 1 >projects/p/MEMORY.md
        ! echo 1 >plugins/one/run.sh; ! echo 1 >~/.claude/settings.json
        echo '{"oauth": {"token": "new"}}' >.credentials.json; echo 2 >>projects/p/old.jsonl
        ln -s ~/.claude.json projects/p/link.jsonl
    """
    done = able.run("agent", "--", "claude", script, cwd=ws, env=user)
    assert (done.returncode, b"nothing was changed" in done.stderr) == (0, True), done
    kept = {".claude/.credentials.json": b'{"oauth": {"token": "new"}}\n'}
    kept[".claude/projects/p/old.jsonl"] = b"{}\n2\n"
    assert contents(home) == before | kept
    assert not list((able.path / "agents").iterdir())

    other = (
        """echo '{"oauth": {"token": 1}, "helper": "sh"}' >$CLAUDE_CONFIG_DIR/.credentials.json"""
    )
    able.run("agent", "--", "claude", other, cwd=ws, env=user)
    assert contents(home) == before | kept


def test_it_ends_with_the_verdict_and_the_agents_status(able, ws, user):
    script = "echo undefined >>a.py; echo {} >../.mcp.json; echo said; exit 7"
    words = "agent", "--name", "one", "--group", "fix", "--", "sh", "-c", script
    done = able.run(*words, cwd=ws / "sub", env=user)
    assert (done.returncode, done.stdout) == (7, b"said\n")
    for text in ("sub/a.py:2:1", "once promoted: .mcp.json", "compare fix --check", "diff one"):
        assert text in done.stderr.decode()
    assert able.daemon.shadow("one").info().group == "fix"
    again = able.run("agent", "--shadow", "one", "--", "cat", "a.py", cwd=ws / "sub", env=user)
    assert again.stdout.endswith(b"undefined\n")
    assert not git(ws, "status", "--short")


@pytest.mark.parametrize(
    ("name", "script", "expected"),
    [
        ("gemini", "echo trusted: $GEMINI_CLI_TRUST_WORKSPACE", b"trusted: true"),
        ("opencode", "mkdir -p ~/.cache/opencode/bin && echo started", b"started"),
        ("codex", "false", b"-s danger-full-access"),
    ],
)
def test_what_a_host_needs_under_landlock(landlocked, ws, user, tmp_path, name, script, expected):
    files = {".gemini/trustedFolders.json": json.dumps({str(ws): "TRUST_FOLDER"})}
    write(tmp_path / "home", files | {f"bin/{name}": Executable(f"#!/bin/sh\n{script}".encode())})
    done = landlocked.run("agent", "--", name, cwd=ws, env=user | {"XDG_CACHE_HOME": ""})
    assert expected in done.stdout + done.stderr


def test_a_command_that_cannot_start_leaves_no_shadow(able, ws, user):
    done = able.run("agent", "--", "no-such-agent", cwd=ws, env=user)
    assert (done.returncode, b"no-such-agent" in done.stderr) == (125, True)
    assert str(ws) not in [shadow.workspace for shadow in able.daemon.status().shadows]


@pytest.mark.parametrize("victim", ["agent", "client", "daemon"])
def test_a_kill_in_mid_turn_loses_no_edit(own, ws, user, victim):
    script = "echo 1 >first; read _; echo 2 >first; echo 2 >last; echo ready; exec sleep 987"
    command = [*SHADOWCTL, "agent", "--name", "busy", "--", "claude", script]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with started(command, cwd=ws, env=own.env | user, **pipes) as client:
        eventually(lambda: [s for s in own.daemon.status().shadows if s.changed_files])
        own.daemon.shadow("busy").write("outside", "3\n")
        client.stdin.write(b"\n")
        client.stdin.flush()
        assert client.stdout.readline() == b"ready\n"
        if victim == "agent":
            below = own.process().children
            eventually(lambda: [each for each in below(True) if each.name() == "sleep"])
            next(each for each in below(True) if each.name() == "sleep").kill()
        elif victim == "client":
            client.kill()
        else:
            own.kill()
            own.start()
        client.wait()
    shadow = own.daemon.shadow("busy")
    eventually(lambda: not shadow.info().commands)
    assert [shadow.read(name) for name in ("first", "last", "outside")] == [b"2\n", b"2\n", b"3\n"]
    assert len(own.daemon.status().shadows) == 1
