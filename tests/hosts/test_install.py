"""`install` and `uninstall`, on settings as people have them."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shadowctl.hosts import NAMES, catalog, health, installing, json_text
from tests.support import Link, contents, refused, state, write

PROGRAM = "/my tools/shadowctl"
OWN_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier"}]}
OWN = {"hooks": {"Stop": [OWN_HOOK], "AfterTool": []}, "mcpServers": {"a": {}}, "mcp": {}, "é": 1}
JSON_FILES = (
    b"{}",
    b"{\n}\n",
    json.dumps(OWN).encode(),
    json.dumps(OWN, indent="\t", ensure_ascii=False).encode(),
    b"\xef\xbb\xbf" + json.dumps(OWN, indent=4).encode().replace(b"\n", b"\r\n"),
    b'{"history": "half an emoji \\ud83d"}',
    b'// mine\n{\n  "theme": "caf\xe9" // dark\n}\n// the end',
    b'{\n  "hooks": {\n    // none yet\n  },\n  "theme": 1, /* a } */\n}\n',
)
TOML_FILES = (
    b'model = "m"',
    b'model = "m"\r\n\r\n[mcp_servers.a]\r\ncommand = "a" # mine\r\n',
    b'[mcp_servers.shadowd]\ncommand = "shadowctl"\nargs = ["mcp", "--allow-promote"]\n',
)


def install(host, root, program=PROGRAM):
    installing.write(changed := installing.with_ours(host, host.files(root), program))
    return changed


def uninstall(host, root):
    installing.write(installing.without_ours(host, host.files(root)), root)


@pytest.mark.parametrize("name", NAMES)
def test_install_keeps_the_rest_can_be_repeated_and_is_undone_byte_for_byte(name, tmp_path):
    host = catalog.load(name)
    for number, data in enumerate((None, *JSON_FILES)):
        files = host.files(root := tmp_path / str(number))
        own = {file: data for file in files if data and file.suffix == ".json"}
        own |= {f: TOML_FILES[number % 3] for f in files if data and f.suffix == ".toml"}
        before = state(write(root, {"README": "", **own}))

        install(host, root, "/old/shadowctl")
        assert install(host, root)
        assert installing.installed_programs(host, files.hooks) == [PROGRAM] * len(host.events)
        assert not install(host, root)
        if name == "codex":
            assert "shadowd" in tomllib.loads(files.mcp.read_text())["mcp_servers"]
        else:
            assert PROGRAM in str(json_text.read(files.mcp.read_bytes()))
        uninstall(host, root)
        assert state(root) == before, data


VALUES = st.recursive(
    st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.dictionaries(st.sampled_from("ab"), VALUES), st.sampled_from([None, 1, "\t"]))
def test_what_is_added_to_any_json_comes_out_again(value, indent):
    data = json.dumps(value, indent=indent).encode()
    inner = value.get("a", {})
    if not isinstance(inner, dict) or not isinstance(old := inner.get("b", []), list):
        with pytest.raises(ValueError, match=r"no object|not a list"):
            json_text.add(data, "ab", {"x": 1}, append=True)
        return
    added = json_text.add(data, "ab", {"x": 1}, append=True)
    assert json.loads(added) == value | {"a": inner | {"b": [*old, {"x": 1}]}}
    assert json_text.remove(added, "ab", lambda each: each == {"x": 1}) == data


def test_uninstall_keeps_what_was_added_since(ws):
    host = catalog.load("codex")
    install(host, ws)
    hooks, config = host.files(ws)
    since = json.loads(hooks.read_text())
    since["hooks"]["Stop"].append(OWN_HOOK)
    hooks.write_text(json.dumps(since, indent=1))
    approval = '\n[mcp_servers.shadowd.tools.run]\napproval_mode = "approve"\n'
    config.write_text(f'{config.read_text()}{approval}\n[projects."/a"]\ntrust_level = "trusted"\n')
    uninstall(host, ws)
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [OWN_HOOK]}}
    assert list(tomllib.loads(config.read_text())) == ["projects"]


@pytest.mark.parametrize("name", NAMES)
def test_uninstall_leaves_an_empty_project_in_its_place(name, tmp_path):
    (root := tmp_path / "new/project").mkdir(parents=True)
    install(catalog.load(name), root)
    uninstall(catalog.load(name), root)
    assert list(root.iterdir()) == []


@pytest.mark.parametrize("data", ["{", "[]", '{"mcpServers": 3}', "{}".encode("utf-16")])
def test_settings_that_cannot_be_used_are_named_and_nothing_is_written(ws, data):
    before = contents(write(ws, {".mcp.json": data}))
    assert ".mcp.json" in refused(install, catalog.load("claude"), ws).message
    assert contents(ws) == before


def test_the_users_settings_stay_a_private_file_behind_their_link(shared, ws, tmp_path):
    home = write(tmp_path / "home", {"dotfiles/claude.json": '{"key": "secret"}'})
    write(home, {".claude/settings.json": Link("../dotfiles/claude.json")})
    (home / "dotfiles/claude.json").chmod(0o600)
    before, options = state(home), {"cwd": ws, "env": {"HOME": str(home), "CLAUDE_CONFIG_DIR": ""}}

    shown = shared.run("install", "claude", "--user", "--dry-run", **options).stdout
    assert (b"hook claude" in shown, state(home)) == (True, before)
    done = shared.json("install", "claude", "--user", **options)
    assert done["files"] == [str(home / ".claude/settings.json"), str(home / ".claude.json")]
    assert "trust the folder" in done["notes"][0]
    shared.json("uninstall", "claude", "--user", **options)
    assert (state(home), contents(ws)) == (before, {})


def test_doctor_notices_a_missing_program_and_hooks_that_are_off(ws, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "none"))

    def claude():
        return next(check for check in health.checks(ws) if check.name == "claude")

    install(host := catalog.load("claude"), ws)
    assert (claude().ok, "which is missing" in claude().detail) == (False, True)
    install(host, ws, installing.program(shared=False))
    assert claude().ok
    write(ws, {".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert (claude().ok, "switched off" in claude().detail) == (False, True)


@pytest.mark.parametrize(
    ("data", "readers"),
    [
        (b'{"url": "http://a/*b*/\\"//"}', "claude codex gemini"),
        (b"\xef\xbb\xbf{}", "claude"),
        (b'{ // "mine\n /* a\n b */ }', "gemini"),
        (b'{"a": [1,]}', ""),
    ],
)
def test_doctor_notices_settings_that_the_host_cannot_read(ws, data, readers, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for host in map(catalog.load, ("claude", "codex", "gemini")):
        write(ws, {host.files(ws).hooks: data})
        install(host, ws)
    hints = {check.name: check.hint for check in health.checks(ws) if check.name != "opencode"}
    assert [name for name, hint in hints.items() if "cannot read" not in hint] == readers.split()
