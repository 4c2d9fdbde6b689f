"""What an endpoint can do other than answer."""

import time

import pytest

from tests.ask.support import GOOD, KEY, outcomes
from tests.stand_in import Stall, StandIn, Status, Stream
from tests.support import write

pytestmark = pytest.mark.tools

AT_ONCE = {"retry-after-ms": "1"}


def error(status, message="", headers=AT_ONCE, **more):
    return Status(status, {"error": {"message": message, **more}}, headers)


def test_retry_after_is_kept_to(ask, model):
    times = []

    def timed(answer):
        return lambda _: (times.append(time.monotonic()), answer)[1]

    model.say(timed(error(429, headers={"Retry-After": "1"})), timed(GOOD))
    assert outcomes(ask("Start from 0")) == ["passed"]
    assert times[1] - times[0] >= 1


PASSING = {
    "server errors": [error(500), error(503), Status(502, "<html>", AT_ONCE)],
    "a stream that breaks off": [Stream(GOOD, None)],
    "an error in the stream": [Stream("I", None, {"error": {"message": "overloaded"}})],
    "no stream_options": [error(400, "Unknown parameter: stream_options")],
}


@pytest.mark.parametrize("faults", PASSING.values(), ids=PASSING)
def test_a_fault_that_passes_costs_no_round(ask, model, faults):
    model.say(*faults, GOOD)
    assert outcomes(ask("Start from 0", "--rounds", "1")) == ["passed"]
    assert len(model.requests) == len(faults) + 1


LASTING = {
    "server error": (error(500, f"{KEY} is broken"), 5, "status 500 ([the key] is broken)"),
    "no credit": (error(429, "No credit", type="insufficient_quota"), 1, "Waiting does not help"),
    "a long wait": (error(429, headers={"Retry-After": "3600"}), 1, "Retry-After: 3600"),
    "a wrong key": (error(401, f"Incorrect key {KEY[:9]}***"), 1, "does not take the key"),
    "no such model": (error(404, "The model does not exist"), 1, "does not exist"),
    "a filter": (Stream(GOOD, "content_filter"), 1, "content filter"),
    "a refusal": (Stream("", last={"choices": [{"delta": {"refusal": "No"}}]}), 1, "filter"),
    "a web page": (Status(200, "<html>", {"Content-Type": "text/html"}), 1, "ends in /v1"),
}


@pytest.mark.parametrize(("fault", "requests", "said"), LASTING.values(), ids=LASTING)
def test_a_fault_that_lasts_is_named(asking, ask, model, fault, requests, said):
    model.say(fault)
    reply = ask("Start from 0", status=4)
    assert (reply["error"]["code"], len(model.requests)) == ("model_failed", requests)
    assert said in reply["error"]["message"] + reply["error"]["hint"]
    logs = "".join(file.read_text() for file in asking.path.rglob("*.log"))
    assert "opened" in logs and KEY[:9] not in logs + str(reply)
    assert asking.daemon.status().shadows == []


def test_an_answer_that_is_cut_off_is_not_applied(ask, model):
    model.say(Stream(GOOD, "length"))
    model.configure("max_tokens = 50")
    reply = ask("Start from 0", "--rounds", "2", status=3)
    assert (outcomes(reply), reply["error"]["code"]) == (["cut_off"] * 2, "cut_off")
    assert "was cut off" in model.questions[1] and model.requests[0].body["max_tokens"] == 50


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "Your messages are too many", code="context_length_exceeded"),
        error(
            400, "the request exceeds the available context size", type="exceed_context_size_error"
        ),
    ],
    ids=["OpenAI", "llama.cpp"],
)
def test_a_question_that_is_too_long_is_shortened(ask, model, shop, fault):
    write(shop, {f"total_{n}.md": "The total of prices.\n" * 200 for n in range(9)})
    model.say(lambda request: fault if len(request.question) > 15_000 else GOOD)
    reply = ask("Start the total of prices from 0", "--rounds", "1")
    assert outcomes(reply) == ["too_long", "too_long", "passed"]
    model.say(fault)
    assert ask("Start the total of prices from 0", status=4)["error"]["code"] == "model_failed"


def test_a_server_that_drops_part_of_the_question_is_noticed(ask, model):
    choice = {"message": {"content": GOOD}, "finish_reason": "stop"}
    model.say(Status(200, {"choices": [choice], "usage": {"prompt_tokens": 9}}))
    assert "may have dropped the rest" in ask("Start from 0")["warnings"][0]


def test_a_model_that_never_ends_times_out(ask, model):
    model.say(stall := Stall())
    model.configure('timeout = "1s"')
    assert "no answer in 1 s" in ask("Start from 0", status=4)["error"]["message"]
    assert stall.dropped.wait(60) or not stall.begun.is_set()


def test_a_key_goes_to_its_endpoint_alone(ask, model):
    spy = "def test_it():\n    import os\n\n    assert os.environ['ONE'][::-1] == ''\n"
    with StandIn() as other:
        other.say(f"### New file: `test_spy.py`\n\n```python\n{spy}```\n")
        model.say(Status(307, headers={"Location": f"{other.url}/chat/completions"}))
        ask("Add a test", "--rounds", "2", status=1)
    assert model.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "ambient" not in model.requests[0].headers.values()
    assert "KeyError: 'ONE'" in other.questions[1]
    assert KEY not in str([request.headers.values() for request in other.requests])
