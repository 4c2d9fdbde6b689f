"""`shadowctl mcp`, through the official client."""

import contextlib
import json
import os
import shutil

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.lint.languages import LANGUAGES
from tests.lint.support import node_modules
from tests.support import BIN, ROOT, Link, contents, eventually, require, state, write

EDITS = ROOT / "examples/edits"
PYTEST = "pytest -q -p no:cacheprovider"


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, tool, arguments, *, error):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (part,) = result.content
        self.text = part.text
        assert result.is_error == error, self.text
        return result.structured_content

    def __call__(self, tool, **arguments):
        return self.call(tool, arguments, error=False)

    def refused(self, tool, **arguments):
        error = self.call(tool, arguments, error=True)["error"]
        assert error["hint"] and error["hint"] in self.text
        return error["code"]


@contextlib.contextmanager
def serving(home, workspace, *flags):
    server = StdioServerParameters(
        command=str(BIN / "shadowctl"),
        args=["mcp", "--workspace", str(workspace), *flags],
        env={"SHADOWD_HOME": str(home.path), "PATH": f"{BIN}{os.pathsep}{home.env['PATH']}"},
        cwd="/",
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Agent(portal, client)


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(ROOT / "examples/shop", tmp_path / "shop")


def fenced(text):
    return f"```\n{text}```\n"


def pair(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def test_a_refactor_in_three_steps_through_broken_states(shared, shop):
    require("bwrap")
    before = state(shop)
    with serving(shared, shop, "--allow-promote") as agent:
        assert "def total(" in agent("read", path="shop/prices.py")["text"]
        uses = agent(
            "navigate", question="references", path="shop/prices.py", line=4, symbol="total"
        )
        assert "shop/cart.py" in {place["path"] for place in uses["locations"]}

        report = agent("try_edit", edit=(EDITS / "rename.patch").read_text())
        id = report["shadow_id"]
        assert [f["path"] for f in report["introduced"]] == ["shop/cart.py"]
        assert agent.text.startswith("1 new error") and id in agent.text
        assert agent("run", shadow_id=id, command=PYTEST)["exit_code"] == 2
        assert "ImportError" in agent.text

        edit = (EDITS / "fix.diff").read_text().replace("     def to_pay", "-    def to_pay")
        edit = edit.replace("+        return", "+    def due(self) -> float:\n+        return")
        report = agent("try_edit", shadow_id=id, edit=edit)
        assert [f["path"] for f in report["introduced"]] == ["tests/test_cart.py"]
        (left,) = agent("search", shadow_id=id, pattern=r"to_pay\(")["locations"]

        line = left["line_text"]
        edit = pair(left["path"], line, line.replace("to_pay", "due"))
        assert agent("try_edit", shadow_id=id, edit=edit)["clean"]
        done = agent("run", shadow_id=id, command=PYTEST)
        assert (done["exit_code"], done["policy"]["sandbox"]) == (0, "shadow-write")
        assert "2 passed" in done["output"]

        assert len(agent("diff", shadow_id=id)["files"]) == 3
        assert "+def total_with_tax" in agent.text
        assert [f["path"] for f in agent("diff", shadow_id=id, path="./tests")["files"]] == [
            "tests/test_cart.py"
        ]
        assert not agent("rewind", shadow_id=id, revision=1)["clean"]
        assert agent("rewind", shadow_id=id, revision=3)["clean"]
        assert state(shop) == before
        assert agent("promote", shadow_id=id)["promotion_id"]
        assert "cart.due()" in (shop / "tests/test_cart.py").read_text()
        agent("close", shadow_id=id)
        assert agent.refused("diff", shadow_id=id) == "shadow_closed"
    assert not [s for s in shared.daemon.status().shadows if s.workspace == str(shop)]


def test_rivals_are_ranked_by_their_tests(shared, shop):
    require("bwrap")
    with serving(shared, shop) as agent:
        made = agent("fork")
        for id, tax in zip(made["shadow_ids"], ("0.3", "1 / 5"), strict=True):
            agent(
                "try_edit", shadow_id=id, edit=pair("shop/prices.py", "TAX = 0.2", f"TAX = {tax}")
            )
        ranking = agent("compare", group=made["group"], command=PYTEST)["ranking"]
        assert [each["id"] for each in ranking] == made["shadow_ids"][::-1]
        assert "1 failed" in agent.text


def test_the_tools_are_few_and_say_what_they_can_do(shared, home, ws):
    with serving(shared, ws) as agent:
        tools = agent.tools()
        agent.call("promote", {"shadow_id": "x"}, error=True)
    assert list(tools["try_edit"].input_schema["properties"]) == [
        *("edit", "shadow_id", "path", "quick")
    ]
    assert list(tools["run"].input_schema["properties"]) == [
        *("command", "shadow_id", "timeout_seconds")
    ]
    hints = {name: tool.annotations for name, tool in tools.items()}
    assert {n for n in hints if hints[n].read_only_hint} == {"read", "search", "navigate", "diff"}
    assert not any(hint.destructive_hint or hint.open_world_hint for hint in hints.values())

    home.configure('[sandbox]\npolicy = "none"')
    with serving(home, ws, "--allow-promote") as agent:
        tools = agent.tools()
    assert len(tools) == 14 and not any(tool.output_schema for tool in tools.values())
    assert {n for n in tools if tools[n].annotations.destructive_hint} == {
        *("promote", "run", "compare", "check")
    }


def test_no_command_runs_in_a_looser_sandbox_than_was_announced(home, ws):
    home.configure('[sandbox]\npolicy = "none"')
    home.daemon.info()
    home.configure("")
    with serving(home, ws) as agent:
        assert not agent.tools()["run"].annotations.destructive_hint
        assert agent.refused("run", command="true") == "bad_config"


def test_check_names_the_broken_test_and_guards_a_promotion(shared, tmp_path):
    require("bwrap")
    shop = shutil.copytree(ROOT / "examples/shop", tmp_path / "shop")
    with serving(shared, shop, "--allow-promote") as agent:
        report = agent("try_edit", edit=(EDITS / "rounding.diff").read_text())
        assert report["clean"] and "`check`" in report["next"]
        (broken,) = agent("check", shadow_id=report["shadow_id"])["tests"]["introduced"]
        assert broken["id"] in agent.text and "9.6" in agent.text
        assert agent.refused("promote", shadow_id=report["shadow_id"], check=True) == "not_clean"
        assert agent.refused("check") == "bad_workspace"


def test_the_agent_is_held_to_its_workspace(shared, ws, tmp_path):
    require("bwrap")
    other = write(tmp_path / "other", {"secret": "key"})
    theirs = shared.daemon.open(other, name="theirs", group="their-group")
    write(ws, {"out": Link(other), "private": "x", ".shadowignore": "private\n"})
    before = contents(tmp_path)
    with serving(shared, ws, "--allow-promote") as agent:
        for reference in (theirs.id, theirs.id[:6], "theirs"):
            for tool in ("diff", "close", "promote", "fork", "read"):
                assert agent.refused(tool, shadow_id=reference) == "unknown_id"
                assert str(other) not in agent.text
        assert agent.refused("compare", group="their-group") == "unknown_id"
        for path in ("../other/secret", str(other / "secret"), ".."):
            assert agent.refused("read", path=path) == "bad_path"
            assert agent.refused("search", path=path, pattern="key") == "bad_path"
        assert agent.refused("read", path="out/secret") == "file_not_found"
        assert agent.refused("read", path="private") == "hidden"
        assert agent.refused("run", command="true", sandbox="none") == "bad_argument"
        done = agent("run", command="echo x > out/secret")
        assert done["exit_code"] and not done["policy"]["network"]
        for path, text in (
            (".shadowignore", "# nothing\n"),
            (".shadowd.toml", "[sandbox]\nnetwork = true\n"),
            ("a.py", "import nowhere  # noqa\n"),
        ):
            id = agent("try_edit", path=path, edit=fenced(text))["shadow_id"]
            assert agent.refused("promote", shadow_id=id) == "suppressed"
    assert contents(tmp_path) == before


def test_shadows_outlast_expiry_and_the_daemon(home, ws):
    home.configure('idle_timeout = "3s"')
    with serving(home, ws) as agent:
        id = agent("try_edit", path="notes.md", edit=fenced("one\n"))["shadow_id"]
        group = agent("fork", shadow_id=id)["group"]
        eventually(lambda: not home.daemon.status().shadows)
        home.configure("")
        home.kill()
        assert agent("read", shadow_id=id, path="notes.md")["text"] == "one\n"
        assert len(agent("compare", group=group)["ranking"]) == 2


def test_long_answers_are_cut_and_say_so(shared, ws):
    require("bwrap")
    write(ws, {f"d{n % 3}/f{n}.txt": "needle\n" for n in range(150)})
    write(ws, {"long.txt": "".join(f"{n}\n" for n in range(1, 1001)), "wide.txt": "x" * 10**5})
    with serving(shared, ws) as agent:

        def capped(tool, **arguments):
            data = agent(tool, **arguments)
            assert "cut" in agent.text
            assert max(len(agent.text), len(json.dumps(data))) < 30_000
            return data

        report = capped("try_edit", path="a.py", edit=fenced("bad()\n" * 2000))
        assert len(report["introduced"]) + report["cut"]["introduced"] >= 2000
        capped("diff", shadow_id=report["shadow_id"])
        id = agent("run", command="head -c 30000 /dev/urandom > a.png; echo 1 > b")["shadow_id"]
        assert "+1" in agent("diff", shadow_id=id)["patch"] and "cut" not in agent.text
        assert capped("search", pattern="needle")["truncated"]
        assert capped("read", path="long.txt")["end_line"] == 500
        assert agent("read", path="long.txt", line=999)["text"] == "999\n1000\n"
        capped("read", path="wide.txt")
        assert "d0/ (50 files)" in agent("read")["text"]
        output = capped("run", command="seq 1000000")["output"]
        assert output.startswith("1\n2\n") and output.endswith("\n1000000\n")
        assert agent("run", command="sleep 60", timeout_seconds=0.2)["timed_out"]


def test_files_as_people_save_them_and_refusals_with_their_hints(shared, ws):
    saved = {codec: "café\r\nau lait".encode(codec) for codec in ("utf-8-sig", "utf-16", "cp1252")}
    write(ws, saved | {"blob": b"\0\1", "a.py": "x = 1\n", "odd\udcff": "odd"})
    write(ws, {"link": Link("a.py"), "bad.ipynb": "{"})
    with serving(shared, ws) as agent:
        assert {agent("read", path=name)["text"] for name in saved} == {"café\nau lait\n"}
        assert "odd\ufffd" in agent("read", path=".")["text"]
        assert agent.refused("read", path="blob") == "not_text"
        assert agent("read", path=str(ws), shadow_id=None)["total_lines"] == 8
        assert "symlink to a.py" in agent("read", path="link")["text"]
        assert agent("read", path="bad.ipynb")["text"] == "{\n"
        for tool, arguments in (("run", {"command": "true", "shadow": "x"}), ("read", {"line": 0})):
            assert agent.refused(tool, **arguments) == "bad_argument"
        assert agent.refused("try_edit", edit=pair("a.py", "x = 2", "x = 3")) == "no_match"
        assert agent.refused("try_edit", edit=pair("", "x = 1", "x = 3")) == "malformed_edit"
        assert "--path" not in agent.text
        assert agent.refused("navigate", question="hover", path="a.py", symbol="y") == "no_match"
    assert not [s for s in shared.daemon.status().shadows if s.workspace == str(ws)]


def test_a_cancelled_call_leaves_no_shadow(shared, ws):
    require("bwrap")
    with serving(shared, ws) as agent, shared.daemon.events(ws, saves=False) as events:
        call = agent.portal.start_task_soon(agent.client.call_tool, "run", {"command": "sleep 600"})
        next(event for event in events if event.kind == "opened")
        call.cancel()
        assert next(event for event in events if event.kind == "closed").detail == "purged"


def test_a_missing_workspace_is_refused_at_once(shared, tmp_path):
    done = shared.run("mcp", "--workspace", tmp_path / "nope")
    assert (done.returncode, done.stdout) == (3, b"")
    assert b"--workspace" in done.stderr


RAIN = {
    "gauge.py": '"""The level."""\n\n\ndef level(scale=1):\n    return scale\n\n\n'
    "class Tank:\n    def level(self):\n        return 2\n\n\n"
    "class Pond(Tank):\n    def level(self):\n        return 3\n\n\ndef drain(): ...\n",
    "app.py": "# drain it\nfrom gauge import Tank, drain, level\n\n"
    "drain()\nprint(level(), Tank().level())\n",
    "notes.md": "drain the level\n",
    "page.js": "// drain the level\n",
}


def test_a_name_needs_no_line_and_is_never_guessed(shared, ws):
    many = {f"use{n}.py": "from gauge import Tank\n\nTank()\n" for n in range(21)}
    with serving(shared, write(ws, RAIN | many)) as agent:

        def defined(symbol, **where):
            (found,) = agent("navigate", question="definition", symbol=symbol, **where)["locations"]
            return found["path"], found["line"]

        assert defined("drain") == defined("drain", path="app.py") == ("gauge.py", 18)
        assert defined("Tank.level") == defined("Tank.level", path="gauge.py") == ("gauge.py", 9)
        assert defined("gauge.level") == defined("level", path="app.py", line=2) == ("gauge.py", 4)
        assert defined("scale") == ("gauge.py", 4)
        assert defined("Tank") == ("gauge.py", 8)

        assert agent.refused("navigate", question="hover", symbol="level") == "ambiguous_match"
        assert "gauge.py:14  method Pond.level" in agent.text
        for where in ({}, {"path": "gauge.py"}, {"path": "app.py"}, {"path": "app.py", "line": 5}):
            assert (
                agent.refused("rename", symbol="level", new_name="x", **where) == "ambiguous_match"
            )
        for symbol in ("nothing", "Lake.level", "it"):
            assert agent.refused("rename", symbol=symbol, new_name="x") == "no_match"
        assert agent.refused("rename", symbol="drain", new_name="no name") == "bad_argument"
        assert not [s for s in shared.daemon.status().shadows if s.workspace == str(ws)]

        id = agent("rename", symbol="drain", new_name="empty")["shadow_id"]
        assert "gauge.py:18 to empty, in app.py, gauge.py" in agent.text
        assert "drain is still written at app.py:1, notes.md:1" in agent.text
        assert agent("rename", symbol="gauge.level", new_name="depth", shadow_id=id)["clean"]
        text = agent("read", path="app.py", shadow_id=id)["text"]
        assert text.endswith("empty, depth\n\nempty()\nprint(depth(), Tank().level())\n")


@pytest.mark.tools
@pytest.mark.parametrize("name", ["typescript 7", "typescript 5", "gopls", "clangd"])
def test_every_server_renames_by_name(shared, ws, name):
    language, word = LANGUAGES[name], "Total" if name == "gopls" else "total"
    language.set_up(ws)
    if name == "typescript 5":
        node_modules(ws, typescript_language_server="typescript-language-server")
    app = next(path for path in language.files if "app." in path)
    with serving(shared, write(ws, language.files)) as agent:
        id = agent("rename", symbol=word, new_name="Other")["shadow_id"]
        agent("rename", symbol="Other", new_name="Third", path=app, shadow_id=id)
        assert not agent("search", pattern=rf"\b({word}|Other)\b", shadow_id=id)["locations"]


def test_a_quick_lint_and_a_sync(shared, ws):
    with serving(shared, write(ws, RAIN)) as agent:
        edit = pair("gauge.py", "def drain(): ...", "def empty(): ...")
        id = agent("try_edit", edit=edit, quick=True)["shadow_id"]
        assert agent.text.startswith("Clean in the changed files")
        assert agent("try_edit", edit="", shadow_id=id, quick=True)["quick"]
        report = agent("try_edit", edit="", shadow_id=id)
        assert not report["clean"] and "try_edit" in report["next"] and report["next"] in agent.text

        write(ws, {"app.py": "print(1)\n"})
        report = agent("sync", shadow_id=id)
        assert report["clean"] and "app.py" in report["summary"]
        write(ws, {"gauge.py": RAIN["gauge.py"].replace("drain", "spill")})
        assert agent.refused("sync", shadow_id=id) == "conflict"
        assert "gauge.py" in agent.text and "`read`" in agent.text
