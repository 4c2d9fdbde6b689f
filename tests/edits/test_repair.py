"""Repair, against a local server that speaks the chat completions protocol."""

import pytest

from shadowd_client import Refused
from tests.edits.support import update, v4a
from tests.stand_in import StandIn, Status
from tests.support import Home, repository, write

FILES = {"a.py": "def f():\n    return 1\n", "b.py": "x = 1\nx = 1\n", ".gitignore": ".env\n"}
STALE = update("a.py", "-    return 0", "+    return 2")
MENDED = update("a.py", "-    return 1", "+    return 2")
OPENAI = ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY")


@pytest.fixture(scope="module")
def served():
    with StandIn() as server:
        home, url = Home(), server.url
        home.configure(f'[repair]\nbase_url = "{url}"\nmodel = "mender"\napi_key_env = "MY_KEY"')
        home.run("start", env={"MY_KEY": "secret", **dict.fromkeys(OPENAI, "another")})
        yield home, server
        home.remove()


@pytest.fixture
def setup(served, ws):
    home, server = served
    server.say()
    return home, server, home.daemon.open(write(ws, FILES | {".env": "A=1\n"}))


@pytest.mark.parametrize(
    "edit",
    [
        STALE,
        "*** Begin Patch\n*** Change File: a.py\n-    return 1\n+    return 2\n*** End Patch",
        "a.py\n<<<<<<< SEARCH\n    return 0\n=======\n    return 2\n>>>>>>> REPLACE\n",
    ],
)
def test_a_refused_edit_gets_one_attempt_and_is_labelled(setup, edit):
    _, server, shadow = setup
    server.say(answer := f"Here it is:\n{MENDED}")
    result = shadow.apply(edit, repair=True)
    assert (result.repaired, result.repaired_text) == (True, answer)
    assert shadow.read("a.py") == b"def f():\n    return 2\n"
    (request,) = server.requests
    path, key, body = request.path, request.headers["Authorization"], request.body
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer secret", "mender")
    question = body["messages"][1]["content"]
    assert edit.strip() in question and FILES["a.py"] in question and "x = 1" not in question


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (STALE, "refused too"),
        ("I cannot help.", "refused too"),
        (update("a.py", "-    return 1", "+    return 3"), "same lines"),
        (update("a.py", "-    return 1", "+    return 2", "+import os"), "same lines"),
        (MENDED + v4a("*** Delete File: b.py"), "also changes b.py"),
        (v4a("*** Delete File: a.py"), "deletes a.py"),
        (Status(500, {"error": "secret"}), "status 500"),
        (Status(200, {"choices": []}), "not a chat completion"),
        (
            Status(200, {"choices": [{"message": {"content": MENDED}, "finish_reason": "length"}]}),
            "cut off",
        ),
    ],
)
def test_if_the_attempt_fails_the_first_refusal_is_reported(setup, answer, why):
    _, server, shadow = setup
    server.say(answer)
    with pytest.raises(Refused) as refusal:
        shadow.apply(STALE, repair=True)
    assert (refusal.value.code, refusal.value.details["path"]) == ("no_match", "a.py")
    assert "'return 0'" in refusal.value.message
    assert why in refusal.value.hint
    assert "secret" not in refusal.value.hint
    assert (shadow.info().revision, len(server.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("edit", "repair"),
    [
        (STALE, False),
        (STALE.removesuffix("*** End Patch\n"), True),
        (update("b.py", "-x = 1", "+x = 2"), True),
        (update("missing.py", "-x", "+y"), True),
        (v4a("*** Add File: a.py", "+x"), True),
        (update(".env", "-B=1", "+B=2"), True),
    ],
)
def test_the_model_is_not_asked(setup, edit, repair):
    _, server, shadow = setup
    with pytest.raises(Refused):
        shadow.apply(edit, repair=repair)
    assert not shadow.apply(MENDED, repair=True).repaired
    assert server.requests == []


def test_a_repaired_edit_is_never_promoted_automatically(setup, ws):
    home, server, _ = setup
    server.say(MENDED)
    reply = home.json("try", "--repair", "--promote", stdin=STALE, cwd=ws, status=3)
    assert (reply["clean"], reply["repaired"], reply["error"]["code"]) == (True, True, "repaired")
    assert (ws / "a.py").read_text() == FILES["a.py"]


def test_it_is_off_without_a_model(daemon, ws):
    with pytest.raises(Refused, match=r"no model is set up under \[repair\]") as refusal:
        daemon.open(write(ws, FILES)).apply(STALE, repair=True)
    assert refusal.value.code == "no_match"


def test_the_model_words_a_commit_and_a_summary_stands_in_when_it_fails(served, ws):
    home, server = served
    shadow = home.daemon.open(repository(ws, FILES))
    shadow.apply(MENDED)
    server.say("Return two")
    assert shadow.export(branch="one").message == "Return two"
    assert "+    return 2" in server.questions[0]
    server.say(Status(400))
    done = shadow.export(branch="two")
    assert (done.message.split("\n")[0], len(done.warnings)) == ("Change a.py", 1)


@pytest.mark.parametrize("reason", ["content_filter", "length", "tool_calls", "error"])
def test_an_answer_that_did_not_finish_is_not_taken(setup, reason):
    _, server, shadow = setup
    server.say(
        Status(200, {"choices": [{"message": {"content": MENDED}, "finish_reason": reason}]})
    )
    with pytest.raises(Refused) as refusal:
        shadow.apply(STALE, repair=True)
    assert "cut off" in refusal.value.hint


def test_another_endpoint_gets_nothing_of_the_users_openai_account(setup):
    _, server, shadow = setup
    server.say(MENDED)
    assert shadow.apply(STALE, repair=True).repaired
    assert "another" not in server.requests[0].headers.values()
