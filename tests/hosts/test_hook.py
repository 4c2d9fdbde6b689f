"""`shadowctl hook`, fed as the hosts feed it."""

import json
import secrets
import signal

import pytest

from shadowctl.hosts import catalog
from tests.support import contents, repository, state, write

PROJECT = {
    ".gitignore": "__pycache__/\n.env\n",
    "prices.py": "def total():\n    return 1\n\n\n\n\nRATE = 1\n",
    "cart.py": "from prices import total\n\nprint(total())\n",
}
RENAMED = {"prices.py": PROJECT["prices.py"].replace("total", "gross")}


class Session:
    def __init__(self, home, workspace, host="claude"):
        self.home, self.workspace, self.host, self.id = home, workspace, host, secrets.token_hex(8)
        self.names = {event: name for name, event in catalog.load(host).events.items()}

    def send(self, event, *flags, **more):
        payload = {"hook_event_name": self.names[event], "session_id": self.id}
        payload |= {"cwd": str(self.workspace), **more}
        return answer(self.home, json.dumps(payload), self.host, *flags)

    def edit(self, files, **more):
        write(self.workspace, files)
        return self.send("tool", **more).get("hookSpecificOutput", {}).get("additionalContext", "")

    def call(self, event, **options):
        """Without the cost of a process."""
        return self.home.daemon.hook(self.workspace, self.host, self.id, event, **options)

    def errors(self, files):
        write(self.workspace, files)
        report = self.call("tool").report
        return [found.path for found in report.introduced] if report else []


def answer(home, payload, *words):
    done = home.run("hook", *words, stdin=payload, env={"CLAUDE_PROJECT_DIR": ""})
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


@pytest.fixture
def session(able, ws):
    made = Session(able, repository(ws, PROJECT) or ws)
    write(ws, {"old.py": "import missing_all_along\nundefined_all_along\n"})
    made.call("prompt", prompt="Rename\n  total")
    return made


def test_a_new_error_is_told_once_and_an_old_one_never(session):
    assert session.edit({"new.py": "X = 1\n"}) == ""
    told = session.edit(RENAMED)
    assert told.startswith("shadowd: your changes have caused 1 new error.\ncart.py:1:")
    assert "old.py" not in told
    assert session.errors({"cart.py": "# moved down\n" + PROJECT["cart.py"]}) == []
    assert session.errors({"till.py": PROJECT["cart.py"]}) == ["till.py"]
    assert session.errors(PROJECT) == []
    assert session.errors(RENAMED) == ["cart.py", "till.py"]


def test_warnings_wait_for_the_stop_which_sends_back_once(session):
    assert session.errors({"new.py": "import os\n"}) == []
    first = session.send("stop")
    assert (first["decision"], "new.py:1:8" in first["reason"]) == ("block", True)
    assert session.send("stop") == {}  # the same hook, from the user's settings
    last = session.send("stop", stop_hook_active=True)
    assert list(last) == ["systemMessage"]
    assert session.home.daemon.history(session.workspace)[0].id in last["systemMessage"]
    session.call("prompt")
    assert session.call("stop").report is None


def test_what_the_user_breaks_between_turns_is_not_the_agents(session):
    session.errors({"new.py": "X = 1\n"})
    session.call("stop")
    write(session.workspace, {"mine.py": "from new import X\n\nprint(X, undefined)\n"})
    session.call("prompt")
    assert session.errors({"other.py": ""}) == []
    write(session.workspace, {"new.py": ""})
    (found,) = session.call("tool").report.introduced
    assert (found.path, found.line) == ("mine.py", 1)


def test_a_turn_is_a_checkpoint_whose_undo_keeps_later_edits(session):
    home, ws = session.home, session.workspace
    before, repository_before = contents(ws), state(ws / ".git", times=True)
    session.errors(RENAMED)
    session.errors({"cart.py": None, "deep/er/new.py": "X = 1\n"})
    first = session.call("stop").checkpoint_id
    write(ws, {"prices.py": RENAMED["prices.py"].replace("RATE = 1", "RATE = 2")})
    session.call("prompt")
    session.errors({"second.py": ""})
    assert state(ws / ".git", times=True) == repository_before

    listed = [(p.name, p.changed_files) for p in home.daemon.history(ws)]
    assert listed == [("claude", 1), ("claude: Rename total", 3)]
    patch = home.run("diff", first[:8]).stdout
    assert (b"+def gross():" in patch, b"RATE = 2" in patch) == (True, False)
    after = contents(ws)
    backup = home.daemon.undo(first).backup_id
    mine = before["prices.py"].replace(b"RATE = 1", b"RATE = 2")
    assert contents(ws) == before | {"prices.py": mine, "second.py": b""}
    assert not (ws / "deep").exists()
    home.daemon.undo(backup)
    assert contents(ws) == after


def test_undo_spares_a_file_that_was_only_no_longer_ignored(able, ws):
    repository(ws, PROJECT)
    write(ws, {".env": "KEY=1\n"})
    session = Session(able, ws)
    session.call("start")
    session.errors({".gitignore": "__pycache__/\n"})
    able.daemon.undo(session.call("stop").checkpoint_id)
    assert (ws / ".env").read_text() == "KEY=1\n"
    assert (ws / ".gitignore").read_text() == PROJECT[".gitignore"]


def test_a_killed_daemon_and_gc_lose_neither_the_base_nor_the_checkpoint(home, ws):
    session = Session(home, write(ws, PROJECT), "codex")
    session.call("start")
    assert session.errors({"new.py": "undefined\n"}) == ["new.py"]
    home.kill()
    home.daemon.gc()
    (ws / "below").mkdir()
    told = session.edit(RENAMED, cwd=str(ws / "below"))
    assert ("cart.py:1" in told, "new.py" in told) == (True, False)
    assert [past.changed_files for past in home.daemon.history(ws)] == [2]

    (process := home.process()).send_signal(signal.SIGSTOP)
    try:
        assert "could not check" in session.edit({})
    finally:
        process.send_signal(signal.SIGCONT)


def test_it_says_when_it_could_not_check(session):
    assert "Unchecked: a.rb" in session.edit({"a.rb": "puts 1\n"})
    assert session.edit({"a.rb": "puts 2\n"}) == ""
    assert "ran out of time" in session.send("tool", "--timeout", "0.001s")["systemMessage"]
    late = Session(session.home, session.workspace)
    assert "No hook ran when this session began" in late.edit({})
    assert late.errors(RENAMED) == ["cart.py"]


def test_many_errors_fit_the_hosts_limit(session):
    names = (f"{'ü' * 100}{number}.py" for number in range(120))
    told = session.edit(dict.fromkeys(names, f"{'é' * 400}\n"))
    assert told.startswith("shadowd: your changes have caused 120 new errors.")
    assert len(told.encode()) < 9000


@pytest.mark.parametrize(
    ("payload", "host", "complains"),
    [
        (b"\xff{", "claude", True),
        ("{}", "cursor", True),
        ("[1]", "gemini", False),
        ('{"hook_event_name": "Notification", "cwd": 3}', "codex", False),
        ('{"hook_event_name": "Stop", "cwd": "/no/\\u0000such"}', "claude", True),
    ],
)
def test_any_input_gets_json_and_status_0(able, payload, host, complains):
    assert list(answer(able, payload, host)) == (["systemMessage"] if complains else [])


def test_an_unknown_tool_is_checked_and_a_reading_one_is_not(session):
    assert session.edit(RENAMED, tool_calls=[{"tool_name": "Read"}]) == ""
    assert "cart.py:1" in session.edit({}, tool_calls=[{"tool_name": "Read"}, 7, {"tool_name": []}])


def test_opencodes_own_arguments_do_as_a_payload(able, ws):
    def send(**given):
        payload = json.dumps({"input": {"sessionID": "s", "tool": "edit", **given}, "output": {}})
        return json.loads(able.run("hook", "opencode", stdin=payload, cwd=ws).stdout)

    write(ws, PROJECT)
    assert send() == {}
    write(ws, RENAMED)
    assert "cart.py:1" in send(args={})["hookSpecificOutput"]["additionalContext"]
