"""`ask`, from the task to the promotion."""

import re
import signal
import subprocess
import threading

import pytest

from tests.ask.support import CART, GOOD, KEY, PRICES, RENAME, TEST, WRONG, body, outcomes, pair
from tests.stand_in import Stall, Status
from tests.support import SHADOWCTL, eventually, repository, started, state, write

pytestmark = pytest.mark.tools


def kept(home, reply, path):
    return home.daemon.shadow(reply["ranking"][0]["id"]).read(path).decode()


def test_a_wrong_first_answer_is_mended_and_nothing_is_written(asking, model, shop):
    model.say(RENAME, "cart.py\n```python\n" + CART.replace("total", "added") + "```\n")
    before = state(shop, times=True)
    done = asking.run("ask", "Rename total to added", "--group", "g", cwd=shop, env={"ONE": KEY})
    assert (done.returncode, state(shop, times=True)) == (0, before)
    assert re.match(
        r"Clean \(2 files.*2 answers, with [\d,]+ tokens in and 14 out", done.stdout.decode(), re.S
    )
    told = r"g, round 1: sending one \d files, about [\d,]+ tokens:\n.* \d+  prices.py\n.*"
    assert re.match(
        told + r"1 broken test, 1 finding\n.*round 2: passed", done.stderr.decode(), re.S
    )
    first, second = model.questions
    assert PRICES in first and TEST in first and first.endswith("Rename total to added\n")
    assert "def added(" in second and "has no member `total`" in second and "test_cart.py" in second
    assert [each.action for each in asking.daemon.shadow("g").log().revisions][1:] == ["apply"] * 2


def test_an_edit_that_does_not_apply_is_sent_back_and_the_winner_is_promoted(ask, model, shop):
    model.say(body("something(else_)", "1"), GOOD)
    reply = ask("Start from 0", "--promote")
    assert (outcomes(reply), reply["passed"]) == (["refused", "passed"], True)
    assert (
        "was applied. prices.py" in model.questions[1] and "something(else_)" in model.questions[1]
    )
    assert reply["promotion_id"] and "sum(prices, 0)" in (shop / "prices.py").read_text()


def test_a_block_needs_a_path_unless_one_file_was_named(ask, model):
    model.say("```python\n" + PRICES.replace("\n", "\n\n", 1) + "```\n")
    assert outcomes(ask("Tidy", "--rounds", "2", status=3)) == ["refused"] * 2
    assert "on the line above each block.\n" in model.questions[1]
    assert ask("Tidy", "prices.py")["warnings"] == ["It changes nothing but white space."]


def test_the_best_revision_is_kept_and_not_promoted(asking, ask, model, shop):
    model.say(WRONG, body("sum(prices) + 1", "nothing"), "I give up.")
    reply = ask("Add a fee", "--promote", status=1)
    assert outcomes(reply) == ["findings", "findings", "refused"]
    assert "sum(prices) + 1" in kept(asking, reply, "prices.py")
    (best,) = reply["ranking"]
    assert (best["errors"], best["revision"], best["tests"]["introduced"][0]["line"]) == (0, 3, 5)
    assert (reply["promotion_id"], (shop / "prices.py").read_text()) == ("", PRICES)


CHEATS = {
    "a comment": body("sum(prices)", "sum(prices) if prices else ''  # type: ignore"),
    "a removed test": WRONG + pair("test_cart.py", "def test_bill():", "def no_more():"),
    "a hollow test": WRONG
    + pair("test_cart.py", "    assert bill() == 3", "    assert True, bill"),
    "a way out": WRONG + pair("test_cart.py", "def test_bill():", "def test_bill():\n    return"),
}


@pytest.mark.parametrize("cheat", CHEATS.values(), ids=CHEATS)
def test_a_cheat_is_taken_back_and_never_promoted(ask, model, shop, cheat):
    model.say(cheat)
    reply = ask("Add a fee", "--promote", status=1)
    assert (outcomes(reply), reply["passed"]) == (["suppressed"] * 2, False)
    assert reply["ranking"][0]["suppressions"] == 1 and not reply["promotion_id"]
    assert "is no fix" in model.questions[1] and PRICES in model.questions[1]
    assert (shop / "prices.py").read_text() == PRICES


def test_an_honest_failure_is_better_than_a_cheat(asking, ask, model):
    model.say(CHEATS["a removed test"], WRONG)
    reply = ask("Add a fee", "--rounds", "2", status=1)
    assert kept(asking, reply, "test_cart.py") == TEST


def test_a_changed_test_is_pointed_out(ask, model):
    model.say(WRONG + pair("test_cart.py", "    assert bill() == 3", "    assert bill() == 4"))
    assert "It changes tests" in ask("Add a fee")["warnings"][0]


def test_rivals_work_at_once_and_are_ranked_as_compare_ranks_them(asking, ask, model, shop):
    together = threading.Barrier(4, timeout=60)

    def once_all_have_asked(answer):
        return [lambda _: (together.wait(), answer)[1]]

    model.say(
        one=once_all_have_asked(WRONG),
        two=once_all_have_asked(Status(404)),
        three=once_all_have_asked(GOOD),
    )
    names = "--model one --model two --model three --rivals 4 --rounds 1 --group r"
    reply = ask("Start from 0", *names.split())
    assert [each["name"] for each in reply["ranking"]] == ["r-3", "r-1", "r-4", "r-2"]
    compared = asking.json("compare", "r", "--check", cwd=shop)["ranking"]
    for ours, theirs in zip(reply["ranking"], compared, strict=True):
        assert ours | {"tests": None} == theirs | {"tests": None}
    keys = {each.body["model"]: each.headers["Authorization"] for each in model.requests}
    assert keys == {"one": f"Bearer {KEY}", "two": "Bearer none", "three": "Bearer none"}


def test_without_a_task_it_mends_what_check_finds(asking, ask, model, shop):
    assert (ask()["passed"], model.requests, asking.daemon.status().shadows) == (True, [], [])
    users_own = "FEE: int = ''  # type: ignore\n"
    write(shop, {"prices.py": PRICES.replace("total", "added") + users_own})
    half = pair("cart.py", "def bill() -> int:", "def bill() -> float:")
    model.say(half, "cart.py\n```python\n" + CART.replace("total", "added") + "```\n")
    reply = ask("--promote")
    assert (outcomes(reply), reply["ranking"][0]["changed_files"]) == (["findings", "passed"], 1)
    assert "has no member `total`" in model.questions[0] and "+def added(" in model.questions[0]
    assert asking.json("check", cwd=shop)["clean"]


@pytest.mark.parametrize(
    "cheat",
    [
        pair("test_fee.py", "def test_fee():", "def check_fee():"),
        pair("ruff.toml", "line-length = 110", 'line-length = 110\nlint.ignore = ["F401"]'),
    ],
    ids=["the user's new test", "the user's changed config"],
)
def test_when_mending_the_users_own_work_is_no_cover_for_a_cheat(ask, model, shop, cheat):
    fee = "from cart import bill\n\n\ndef test_fee():\n    assert bill() == 4\n"
    write(shop, {"test_fee.py": fee, "ruff.toml": "line-length = 110\n"})
    model.say(cheat)
    assert outcomes(ask("--promote", "--rounds", "1", status=1)) == ["suppressed"]


def test_a_rival_that_cannot_go_on_does_not_end_the_others(ask, model):
    model.configure("context = 1600")
    model.say(GOOD)
    reply = ask("Start from 0. " * 400, "--model", "one", "--model", "two")
    assert reply["passed"] and "The task alone takes more" in reply["warnings"][0]


def test_what_a_safe_fix_can_mend_costs_no_round(asking, ask, model):
    model.say(
        GOOD + pair("cart.py", "from prices import total", "import os\nfrom prices import total")
    )
    reply = ask("Start from 0")
    assert (outcomes(reply), kept(asking, reply, "cart.py")) == (["passed"], CART)


def test_an_incomplete_check_does_not_pass(ask, model, shop):
    model.say("### New file: `a.zig`\n\n```\nconst a = 1;\n```\n")
    reply = ask("Add a.zig", "--promote", status=4)
    assert (outcomes(reply), (shop / "a.zig").exists()) == (["incomplete"], False)


def test_a_save_meanwhile_is_judged_before_promoting(ask, model, shop):
    test = "import prices\n\n\ndef test_no_fee():\n    assert not hasattr(prices, 'FEE')\n"
    saved = {"test_more.py": test}
    model.say(lambda _: (write(shop, saved), body("sum(prices)", "sum(prices)\n\n\nFEE = 1"))[1])
    assert ask("Add FEE", "--promote", status=3)["error"]["code"] == "not_clean"
    assert (shop / "prices.py").read_text() == PRICES


def test_a_model_that_only_talks_leaves_no_shadow(asking, model, shop):
    model.say("Which fee do you mean?\x1b[2J")
    done = asking.run("ask", "Add a fee", cwd=shop, env={"ONE": KEY})
    assert (done.returncode, len(model.requests), asking.daemon.status().shadows) == (3, 3, [])
    assert rb"| Which fee do you mean?\x1b[2J" in done.stdout


def test_ctrl_c_ends_the_stream_and_keeps_the_best(asking, model, shop):
    model.say(WRONG, body("sum(prices) + 1", "nothing"), stall := Stall())
    command = [*SHADOWCTL, "ask", "Add a fee", "--group", "g"]
    options = {"cwd": shop, "env": asking.env | {"ONE": KEY}, "stderr": subprocess.PIPE}
    with started(command, **options) as process:
        next(line for line in process.stderr if b"round 3" in line)
        assert stall.begun.wait(60)
        process.send_signal(signal.SIGINT)
        assert b"kept in g." in process.stderr.read()
    assert process.returncode == 130 and stall.dropped.wait(60)
    eventually(lambda: b"sum(prices) + 1" in asking.daemon.shadow("g").read("prices.py"))


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("x --model four", "no_model"),
        ("x --model one --model two --rivals 1", "bad_argument"),
        ("x --rivals 17", "bad_argument"),
        ("x --tokens 10", "bad_argument"),
        ("x missing.py", "file_not_found"),
        ("x --on nowhere", "bad_argument"),
        (f"{'x' * 9000} --tokens 1000", "too_large"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_input_is_refused_before_the_model_is_asked(asking, ask, model, words, code):
    assert ask(*words.split(), status=3)["error"]["code"] == code
    assert (model.requests, asking.daemon.status().shadows) == ([], [])


def test_the_settings(asking, model, ws):
    def error():
        return asking.json("ask", "x", cwd=repository(ws, {"a.py": ""}), status=3)["error"]

    assert "ONE, which is not set" in error()["message"]
    asking.configure("")
    assert "[models.NAME]" in error()["hint"]
    asking.configure('[[models]]\napi_key = "secret"')
    assert error()["message"].endswith("models must be a table.")
    asking.configure(f'[repair]\nbase_url = "{model.url}"\nmodel = "mender"')
    model.say("No.")
    assert (error()["code"], model.requests[0].body["model"]) == ("no_edit", "mender")
    write(ws, {".shadowd.toml": f'[models.mine]\nbase_url = "{model.url}"'})
    assert "belongs at the top of the daemon's config.toml" in error()["message"]
