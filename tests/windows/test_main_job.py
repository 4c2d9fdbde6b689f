import json
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

from tests.support import ROOT, contents, refused, write

EDITS = ROOT / "examples/edits"
EVERY_BYTE = bytes(range(256)) + b"\r\n\n\r\x1a"


def test_open_apply_lint_promote_undo_status_and_close(shared, shop):
    before = contents(shop)
    id = shared.run("open", "--name", "rename", cwd=shop).stdout.decode().removesuffix("\n")
    assert len(id) == 12
    report = shared.json("apply", "rename", EDITS / "rename.patch", "--lint", cwd=shop, status=1)
    assert [(f["path"], f["line"]) for f in report["introduced"]] == [("shop/cart.py", 3)]
    assert {run["name"]: run["outcome"] for run in report["linters"]} == {"ruff": "ok", "ty": "ok"}
    assert shared.json("apply", id, "--lint", stdin=(EDITS / "fix.diff").read_bytes())["clean"]
    (place,) = shared.json("nav", id, "definition", r"shop\cart.py:14:16")["locations"]
    assert place["path"] == "shop/prices.py"
    assert contents(shop) == before

    assert len(shared.json("promote", id)["files"]) == 2
    assert b"total_with_tax" in (shop / "shop/cart.py").read_bytes()
    shared.json("undo", id)
    assert contents(shop) == before
    assert {"id": id, "workspace": str(shop)}.items() <= shared.json("status", id).items()
    shared.json("close", id)
    assert id not in [shadow["id"] for shadow in shared.json("status")["shadows"]]


def test_standard_streams_keep_every_byte(shared, ws):
    shadow = shared.daemon.open(write(ws, {"é.txt": b"a\r\nb\n"}))
    assert shared.run("write", shadow.id, "all", stdin=EVERY_BYTE).returncode == 0
    assert shared.run("cat", shadow.id, "all").stdout == EVERY_BYTE == shadow.read("all")
    shadow.write("é.txt", b"a\r\nc\n")
    assert shared.run("diff", shadow.id).stdout == shadow.diff().patch
    assert shared.run("ls", shadow.id).stdout == "all\né.txt\n".encode()
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit(7)"
    command = ("run", shadow.id, "--sandbox", "none", "--", sys.executable, "-c", echo)
    done = shared.run(*command, stdin=EVERY_BYTE * 2000)
    assert (done.returncode, done.stdout) == (7, EVERY_BYTE * 2000)
    shadow.promote()
    assert contents(ws) == {"all": EVERY_BYTE, "é.txt": b"a\r\nc\n"}


def test_commands_run_in_a_copy_and_a_sandbox_is_refused(daemon, shop):
    write(shop, {".gitignore": ".env\n", ".env": "key", "R&D/tool.cmd": b"@echo got %1\r\n"})
    before = contents(shop)
    shadow = daemon.open(shop)
    for policy in (None, "read-only", "shadow-write"):
        refusal = refused(shadow.run, "dir", sandbox=policy)
        assert refusal.code == "no_sandbox" and "--sandbox none" in refusal.hint
    shadow.apply((EDITS / "rename.patch").read_text())
    done = shadow.run(["python", "-c", "import shop.cart"], sandbox="none")
    assert (done.exit_code, done.view, b"ImportError" in done.stderr) == (1, "copy", True)
    done = shadow.run('type .env > "a b.txt" && del pyproject.toml', sandbox="none")
    assert [(f.path, f.change) for f in done.files] == [
        *(("a b.txt", "added"), ("pyproject.toml", "deleted"))
    ]
    assert shadow.read("a b.txt") == b"key"
    assert shadow.run([r"R&D\tool", "it"], sandbox="none").stdout.strip() == b"got it"
    for command in ([r"R&D\tool", "a&calc"], ["no-such-program"]):
        assert refused(shadow.run, command, sandbox="none").code == "cannot_run"
    assert contents(shop) == before


def test_check_names_the_broken_test(daemon, ws):
    tests = "import unittest, lib\nclass A(unittest.TestCase):\n"
    tests += "    def test_a(self): assert lib.two() == 2\n    def test_b(self): pass\n"
    write(ws, {"lib.py": "def two():\n    return 2\n", "tests/test_a.py": tests})
    shadow = daemon.open(write(ws, {".shadowd.toml": "[tests.unittest]\nenabled = true\n"}))
    shadow.write("lib.py", "def two():\n    return 3\n")
    found = shadow.check(sandbox="none").tests
    assert [(each.path, each.line) for each in found.introduced] == [("tests/test_a.py", 3)], found
    assert (found.ran, found.total) == (1, 2)


def test_an_editable_install_leads_to_the_shadow(daemon, ws):
    site = ".venv/Lib/site-packages"
    venv.create(ws / ".venv")
    write(
        ws,
        {
            f"{site}/own.pth": f"{ws / 'code'}\n".lower().encode("mbcs"),
            f"{site}/third.py": "n = 3\n",
        },
    )
    write(ws, {"code/lib.py": "one = 1\n", "use.py": "from lib import one\nfrom third import n\n"})
    shadow = daemon.open(ws)
    shadow.write("code/lib.py", "two = 2\n")
    shadow.write("new.py", "from third import m\n\nprint(m)\n")
    report = shadow.lint()
    assert Path(report.python) == ws / ".venv/Scripts/python.exe"
    assert [(f.path, f.line) for f in report.introduced] == [("new.py", 1), ("use.py", 1)]
    launcher = b'MZ\0#!"%b"\nPK' % bytes(ws / ".venv/Scripts/python.exe")
    write(ws, {".venv/Scripts/tool.exe": launcher})
    assert (
        b"views"
        in shadow.run(
            ["python", "-c", "print(open('.venv/Scripts/tool.exe', 'rb').read())"], sandbox="none"
        ).stdout
    )
    assert b"'one'" in shadow.run(["python", "use.py"], sandbox="none").stderr


def test_typescript_is_linted_once_trusted(daemon, ws):
    compiler = ROOT / "tests/lint/tools/node_modules/typescript-5"
    if not compiler.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`make tools` has not been run")
    shutil.copytree(compiler, ws / "node_modules/typescript")
    files = {"src/a.ts": "export const a = 1;\n", "src/b.ts": "export { a } from './a';\n"}
    write(ws, files | {"tsconfig.json": json.dumps({"compilerOptions": {"lib": ["es5"]}})})
    shadow = daemon.open(ws)
    shadow.write("src/a.ts", "export const c = 1;\n")
    assert not shadow.lint().complete
    daemon.trust(ws)
    report = shadow.lint()
    assert (report.complete, [f.path for f in report.introduced]) == (True, ["src/b.ts"])


def test_doctor_export_and_events(shared, shop, tmp_path):
    checks = {c.name: c for c in shared.daemon.doctor(shop)}
    assert checks["ty"].ok and checks["view"].detail.startswith("copy")
    shadow = shared.daemon.open(shop)
    shadow.export(dir=tmp_path / "out")
    assert contents(tmp_path / "out") == contents(shop)
    with shared.daemon.events(shop) as events:
        write(shop, {"shop/new.py": ""})
        assert "shop/new.py" in next(e for e in events if e.kind == "workspace_changed").paths
    shadow.write("garbage", b"of this test alone")
    shadow.close(purge=True)
    assert shared.daemon.gc().blobs
