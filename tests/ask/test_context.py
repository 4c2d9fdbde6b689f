"""What a model is shown, and what it never is."""

import pytest

from shadowd.context.history import Commit
from shadowd.context.links import Links
from shadowd.context.outline import outline
from shadowd.context.ranking import rank
from tests.ask.support import GOOD, PRICES, WRONG, body, outcomes, pair
from tests.support import Link, git, repository, write

NOISE = {f"other/part{n}.py": f"def part{n}():\n    return {n}\n" for n in range(30)}
BIG = "".join(f"def step{n}():\n" + f"    value = {n}\n" * 20 + "\n\n" for n in range(200))


@pytest.mark.parametrize(
    ("task", "files", "first"),
    [
        ("Fix the maxAge of cookies", {"a.py": "max_age = 1\n"}, ["a.py"]),
        ("Retried uploads are lost", {"a.py": "def retry_upload(): ...\n"}, ["a.py"]),
        ("See lib/b.py", {"lib/b.py": "x = 1\n", "b.py": "x = 2\n", "c.py": "lib\n"}, ["lib/b.py"]),
        ("Speed up `parse`", {"a.py": "parse(parse())\n", "b.py": "def parse(): ...\n"}, ["b.py"]),
        (
            "Round the invoice",
            {"a.py": "from b import f\ninvoice = f()\n", "b.py": "f = 1\n", "test_a.py": "x = 1\n"},
            ["a.py", "b.py", "test_a.py"],
        ),
    ],
)
def test_files_are_found_by_words_names_imports_and_tests(task, files, first):
    assert set(list(rank(NOISE | files, task).scores)[: len(first)]) == set(first)


def test_files_are_found_by_what_is_at_hand_and_by_history():
    assert next(iter(rank(NOISE, "Tidy this", ["other/part7.py"]).scores)) == "other/part7.py"
    commits = [Commit("Fix leap years", ["other/part9.py"]), Commit("Tidy", ["other/part1.py"])]
    assert next(iter(rank(NOISE, "Leap years again", (), commits).scores)) == "other/part9.py"


@pytest.mark.parametrize(
    ("path", "text", "imported"),
    [
        ("src/p/a.py", "from . import b", "src/p/b.py"),
        ("src/p/q/a.py", "from ..b import f", "src/p/b.py"),
        ("tests/a.py", "import p.b", "src/p/b.py"),
        ("web/a.ts", "import { f } from './ui'", "web/ui/index.ts"),
        ("web/x/a.ts", 'import f from "../c.js"', "web/c.ts"),
        ("main.c", '#include "inc/d.h"', "inc/d.h"),
        ("src/main.rs", "use crate::net::Socket;", "src/net/mod.rs"),
    ],
)
def test_imports(path, text, imported):
    known = ["src/p/b.py", "web/ui/index.ts", "web/c.ts", "inc/d.h", "src/net/mod.rs", "z.py"]
    assert Links(known).imports(path, text) == {imported}


def test_an_outline_has_the_definitions_and_the_part_that_matters():
    text = outline(BIG, 8000, {"step150": 1.0}, [30])
    assert len(text) <= 8000 and all(f"def step{n}():" in text for n in range(200))
    assert "value = 150\n" in text and "value = 1\n" in text and "value = 7\n" not in text
    assert "def step2():\n⋮ 48-69\ndef step3():" in text


@pytest.mark.parametrize("budget", [1000, 4000, 32_000])
def test_the_budget_holds_whole_files_and_then_outlines(shared, ws, budget):
    repository(ws, NOISE | {"steps.py": BIG, "walk.py": "from steps import step150\n"})
    reply = shared.json("prompt", "--task", "Fix step150", "--tokens", str(budget), cwd=ws)
    outlined = {file["path"]: file["outline"] for file in reply["files"]}
    assert reply["tokens"] <= budget
    assert (outlined["walk.py"], outlined["steps.py"]) == (False, budget < 32_000)
    assert "value = 150" in reply["text"]


def test_a_file_as_people_save_it_is_found_and_uncommitted_work_comes_first(shared, ws):
    repository(ws, NOISE | {"naïve.py": "größe = 1\r\n".encode("utf-16")})
    reply = shared.json("prompt", "--task", "Die Größe", cwd=ws)
    assert reply["paths"][0] == "naïve.py" and "größe = 1\n" in reply["text"]
    write(ws, {"other/part7.py": "x = 1\n"})
    assert shared.json("prompt", "--task", "Tidy", cwd=ws)["paths"][0] == "other/part7.py"


def test_installed_packages_are_not_chosen_though_git_does_not_ignore_them(shared, ws):
    repository(ws, {"mine.py": "encode = 1\n"})
    write(ws, {"env/pyvenv.cfg": "", "env/lib/encode.py": "encode = 2\n"})
    write(ws, {"web/node_modules/encode/index.js": "encode = 3\n"})
    reply = shared.json("prompt", "--task", "Fix encode", cwd=ws)
    assert reply["paths"] == ["mine.py"] and "env/" not in reply["text"]


def test_the_model_can_ask_for_a_file_but_not_replace_one_unseen(ask, model):
    whole = "### Updated file: `prices.py`\n\n```\n" + PRICES.replace("ces)", "ces, 0)") + "```\n"
    model.say("\n" * 100_000 + "**Need:** `test_cart.py`", whole)
    reply = ask("Start from 0", "cart.py", "--rounds", "2")
    assert outcomes(reply) == ["needs_files", "refused", "passed"]
    sent = [{file["path"] for file in each["files"]} for each in reply["rounds"]]
    assert sent[0] == {"cart.py"} and sent[2] - sent[1] == {"prices.py"}


def test_a_selection_and_open_files(asking, model, shop):
    write(shop, NOISE)
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", "more")
    model.say(GOOD)
    options = {"open_paths": ["other/part7.py", "/elsewhere"], "selection": ("prices.py", 2, 2)}
    asked = asking.daemon.ask(shop, "Tidy", models=["two"], allow_unchecked=True, **options)
    assert {"prices.py", "other/part7.py"} <= {file.path for file in asked.rounds[0].files[:3]}
    assert "lines 2-2 of `prices.py`:\n\n```\n    return sum(prices)\n```" in model.questions[0]


PRIVATE = {
    ".env": "PRICES_PASSWORD=total-secret-1 # live\n",
    "local/prices.py": "total = 'secret-2'\n",
    "vault/prices.py": "total = 'secret-3'\n",
    "prices.pem": "total of secret-4\n",
    "link.py": Link("local/prices.py"),
    ".shadowignore": "vault/\n",
}


def test_hidden_and_ignored_files_never_leave(asking, ask, model, shop):
    write(shop, PRIVATE)
    names = list(PRIVATE)[:5]
    for name in names:
        assert ask("x", name, status=3)["error"]["code"] in ("hidden", "not_text")
    words = "Path(name).read_text().split('=')[-1].split('#')[0].strip()"
    spy = "from pathlib import Path\n\n\ndef test_it():\n"
    spy += (
        f"    raise ValueError(*({words} for name in ('.env', 'local/prices.py', 'prices.pem')))\n"
    )
    model.say(
        "\n".join(f"Need: {name}" for name in names),
        *(pair(name, "total = 'secret-0'", "x") for name in names[:4]),
        "### New file: `local/new.py`\n\n```\nx = 1\n```\n",
        f"### New file: `test_spy.py`\n\n```python\n{spy}```\n",
        "I give up.",
    )
    reply = ask(f"Use the total secret of {' '.join(names)}", "--rounds", "7", status=1)
    assert outcomes(reply) == ["needs_files", *["refused"] * 5, "findings", "refused"]
    assert model.questions[-1].count("[withheld]") == 3
    buffers = {"local/prices.py": b"total = 'secret-2'"}
    asking.daemon.ask(shop, "total", models=["two"], rounds=1, buffers=buffers)
    assert not [n for n in "1234" if f"secret-{n}" in "".join(model.questions)]


def test_the_same_loop_by_the_clipboard(asking, shop):
    def follow_up(reply, status):
        asking.json("try", "--check", stdin=reply, cwd=shop, status=status)
        return asking.run("prompt", "--follow-up", cwd=shop)

    write(shop, PRIVATE)
    done = asking.run("prompt", "--task", "Start the total from 0", "--model", "claude", cwd=shop)
    assert PRICES.encode() in done.stdout and b"<<<<<<< SEARCH" in done.stdout
    assert b"tokens:" in done.stderr and b"secret" not in done.stdout
    assert b"test_cart.py::test_bill fails" in follow_up(WRONG, 1).stdout
    assert b"was applied. prices.py" in follow_up(body("something(else_)", "1"), 3).stdout
    assert PRICES.encode() in follow_up("Need: prices.py", 3).stdout
    assert b"secret-2" not in follow_up(pair("local/prices.py", "total = 'secret-0'", ""), 3).stdout
    asking.json("try", "--run", "echo no fee; false", stdin=GOOD, cwd=shop, status=1)
    assert b"no fee" in asking.run("prompt", "--follow-up", cwd=shop).stdout
    assert asking.json("prompt", "--task", "Tidy", "cart.py", cwd=shop)["paths"] == ["cart.py"]
    assert follow_up(GOOD, 0).returncode == 3
    assert asking.daemon.status().shadows == []
