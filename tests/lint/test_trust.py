""" "Clean" is only said when it is known."""

import concurrent.futures
import queue

import pytest

from shadowd_client import Refused, connect
from tests.lint.support import BROKEN_CART, RENAME, SHOP, brief, check, lint
from tests.support import change, eventually, gone, repository, write


def outcomes(report):
    return {run.name: run.outcome for run in report.linters}


@pytest.mark.parametrize("in_shadow", [False, True])
@pytest.mark.parametrize(
    ("config", "linter", "cause"),
    [
        ({"ruff.toml": "[lint\n"}, "ruff", "ruff.toml"),
        ({"ruff.toml": 'required-version = "==0.0.1"\n'}, "ruff", "0.0.1"),
        ({"shop/ruff.toml": 'extend = "gone.toml"\n'}, "ruff", "gone.toml"),
        ({"ty.toml": "[src\n"}, "ty", "ty.toml"),
        ({"pyproject.toml": '[tool.ty.rules]\nnope = "error"\n'}, "ty", "nope"),
    ],
)
def test_a_broken_config_makes_the_report_incomplete(daemon, ws, config, linter, cause, in_shadow):
    edits = {"shop/new.py": "x = 1\n"} | (config if in_shadow else {})
    report = lint(daemon, ws, SHOP | ({} if in_shadow else config), edits)
    assert (report.complete, report.clean, outcomes(report)[linter]) == (False, False, "bad_config")
    (detail,) = (run.detail for run in report.linters if run.name == linter)
    assert cause in detail
    assert "stages" not in detail
    check(daemon, ws, {} if in_shadow else dict.fromkeys(config), RENAME, BROKEN_CART)


@pytest.mark.parametrize(
    ("path", "content", "complete"),
    [
        ("README.md", "Hi\n", True),
        ("data.csv", "a,b\n", True),
        *((name, "a\n", True) for name in (".nvmrc", ".env.example", "Dockerfile.dev")),
        ("logo.xyz", b"\0\1", True),
        ("LICENSE", "Mine\n", True),
        ("app.ts", "let x = ;\n", False),
        ("app.unheardof", "code\n", False),
        ("tool", "#!/usr/bin/perl\n", False),
        ("Makefile", "all:\n", False),
        ("_build/skipped.py", "nope\n", False),
        ("legacy.py", "x = 'é'\n".encode("latin-1"), False),
    ],
)
def test_a_file_that_no_linter_covers_is_listed(daemon, ws, path, content, complete):
    report = lint(daemon, ws, SHOP, {path: content})
    assert [file.path for file in report.unchecked] == [path]
    assert (report.complete, report.clean) == (complete, complete)
    assert daemon.shadow(report.shadow_id).lint(allow_unchecked=True).clean


def test_deleting_source_that_no_linter_covers_is_unchecked_too(daemon, ws):
    assert not lint(daemon, ws, {"a.go": "package a\n"}, {"a.go": None}).complete


def test_a_module_whose_importers_cannot_be_followed_is_unchecked(daemon, ws):
    files = {"lib/core/__init__.py": "X = 1\n", "tests/t.py": "from core import X\n\nprint(X)\n"}
    report = lint(daemon, ws, files, {"lib/core/__init__.py": "Y = 1\n"})
    assert not report.clean
    assert "tests/t.py" in report.unchecked[0].reason


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"a.py": "import os  # noqa: F401\nimport re  # NOQA\n"}, [("a.py", 2, "comment")]),
        ({"a.py": "import sys  # noqa: F401\n"}, []),
        ({"a.py": "import os  # noqa\n"}, [("a.py", 1, "comment")]),
        (
            {"b.py": "x = 1  # type: ignore\ny = 1  # ty: ignore[x]\n"},
            [("b.py", n, "comment") for n in (1, 2)],
        ),
        ({"pyproject.toml": '[project]\nname = "y"\n'}, []),
        (
            {"pyproject.toml": '[tool.ty.src]\nexclude = ["a.py"]\n'},
            [("pyproject.toml", 0, "config")],
        ),
        ({"sub/.ruff.toml": "lint.select = []\n"}, [("sub/.ruff.toml", 0, "config")]),
        ({".shadowd.toml": "linters.ty.enabled = false\n"}, [(".shadowd.toml", 0, "config")]),
        ({".gitignore": "a.py\n"}, [(".gitignore", 0, "ignore_file")]),
    ],
)
def test_what_could_hide_findings_is_listed(daemon, ws, edits, expected):
    files = {"a.py": "import os  # noqa: F401\n", "pyproject.toml": '[project]\nname = "x"\n'}
    report = lint(daemon, ws, files, edits)
    assert [(s.path, s.line, s.kind) for s in report.suppressions] == expected


@pytest.mark.parametrize(
    "hider",
    [{".ignore": "*\n"}, {".gitignore": "*\n"}, {".shadowd.toml": "linters.ty.enabled = false\n"}],
)
def test_a_shadow_cannot_switch_its_own_checks_off(daemon, ws, hider):
    check(daemon, ws, SHOP, RENAME | hider, BROKEN_CART)


def test_a_config_change_is_checked_in_untouched_files(daemon, ws):
    edits = {"ruff.toml": 'lint.select = ["T201"]\n'}
    check(daemon, ws, SHOP, edits, ["shop/cart.py:3 T201"])


def test_config_around_the_state_folder_has_no_say(home, ws):
    around = {
        ".gitignore": "*\n",
        "ruff.toml": 'exclude = ["*"]\n',
        "ty.toml": 'src.exclude = ["*"]\n',
    }
    repository(home.path, around)
    expected = ["a.py:1 F401", *BROKEN_CART]
    check(home.daemon, ws, SHOP, RENAME | {"a.py": "import os\n"}, expected)


def test_a_subfolder_keeps_its_parents_config_and_package(daemon, ws):
    config = '[tool.ruff.lint]\nselect = ["T201"]\nper-file-ignores = {"shop/ok.py" = ["T"]}\n'
    repository(ws, SHOP | {"pyproject.toml": config})
    edits = {"prices.py": "", "ok.py": "print()\n", "loud.py": "print()\n"}
    check(daemon, ws / "shop", {}, edits, ["cart.py:1 missing-module-member", "loud.py:1 T201"])


def test_settings_can_ignore_codes_and_disable_linters(daemon, ws):
    check(
        daemon, ws, {".shadowd.toml": 'linters.ruff.ignore = ["F401"]'}, {"a.py": "import os"}, []
    )
    off = {".shadowd.toml": "linters.ruff.enabled = false\nlinters.ty.enabled = false"}
    report = lint(daemon, ws, off, {"a.py": "import os"})
    assert (report.clean, report.unchecked[0].reason) == (False, "ruff is disabled, ty is disabled")


def test_a_broken_settings_file_is_refused(daemon, ws):
    shadow = daemon.open(ws)
    write(ws, {".shadowd.toml": "python ="})
    for call in (shadow.lint, lambda: daemon.open(ws)):
        with pytest.raises(Refused, match=r"\.shadowd\.toml"):
            call()


def test_a_linter_that_hangs_is_reported_and_replaced(home, ws):
    shadow = home.daemon.open(write(ws, SHOP))
    shadow.lint()
    stuck = home.linter("ty")
    stuck.suspend()
    write(ws, {".shadowd.toml": 'linters.ty.timeout = "300ms"'})
    change(shadow, RENAME)
    report = shadow.lint()
    assert (report.clean, outcomes(report)) == (False, {"ruff": "ok", "ty": "timed_out"})
    assert gone(stuck)
    write(ws, {".shadowd.toml": None})
    assert brief(shadow.lint().introduced) == BROKEN_CART


def lint_while_ty_is_stopped(home, shadow, meanwhile, call=None):
    """Calls `meanwhile` once the daemon reports that it is waiting for ty."""
    ty, heard = home.linter("ty"), queue.Queue()
    ty.suspend()
    with (
        connect(home.path, on_progress=heard.put) as listener,
        concurrent.futures.ThreadPoolExecutor() as threads,
    ):
        pending = threads.submit(call or (lambda _: listener.shadow(shadow.id).lint()), listener)
        while "ty" not in heard.get(timeout=30).activity:
            pass
        meanwhile(ty)
        return pending.result()


def test_a_linter_that_crashes_is_reported_and_replaced(home, ws):
    shadow = home.daemon.open(write(ws, SHOP))
    shadow.lint()
    change(shadow, RENAME)
    report = lint_while_ty_is_stopped(home, shadow, lambda ty: ty.kill())
    assert (report.clean, outcomes(report)["ty"]) == (False, "crashed")
    assert brief(shadow.lint().introduced) == BROKEN_CART


def test_a_late_answer_never_brings_an_old_error_back(home, ws):
    """NousResearch/hermes-agent#66471"""
    shadow = home.daemon.open(write(ws, SHOP))
    shadow.lint()
    change(shadow, RENAME)

    def fix_then_answer(ty):
        change(shadow, {"shop/cart.py": SHOP["shop/cart.py"].replace("total", "amount")})
        ty.resume()

    late = lint_while_ty_is_stopped(home, shadow, fix_then_answer)
    assert (late.revision, brief(late.introduced)) == (1, BROKEN_CART)
    now = shadow.lint()
    assert (now.revision, now.clean) == (2, True)


def test_only_so_many_workspaces_stay_warm(home, tmp_path):
    home.configure("max_warm_workspaces = 1")
    check(home.daemon, tmp_path / "one", SHOP, RENAME, BROKEN_CART)
    first = home.linter("ty")
    check(home.daemon, tmp_path / "two", SHOP, RENAME, BROKEN_CART)
    eventually(lambda: gone(first))
    assert len(list((home.path / "state/stages").iterdir())) == 1


def test_try_promotes_only_what_is_clean_in_the_workspace_as_it_is_by_then(home, ws):
    shadow = home.daemon.open(write(ws, {"a.py": "def old(): ...\n"}))
    shadow.lint()

    def save_a_caller(ty):
        write(ws, {"b.py": "from a import old\n\nold()\n"})
        ty.resume()

    edit = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-def old(): ...\n+def new(): ...\n"
    trial = lint_while_ty_is_stopped(
        home, shadow, save_a_caller, lambda daemon: daemon.try_edit(ws, edit, promote=True)
    )
    assert brief(trial.report.introduced) == ["b.py:1 missing-module-member"]
    assert (ws / "a.py").read_text() == "def old(): ...\n"


def test_a_slow_lint_and_a_waiting_gc_hold_up_nothing_else(home, ws):
    shadow = home.daemon.open(write(ws, SHOP))
    shadow.lint()
    change(shadow, RENAME)

    def use_the_daemon(ty):
        with concurrent.futures.ThreadPoolExecutor() as threads:
            collecting = threads.submit(home.daemon.gc)
            assert home.json("open", ws)["id"]
            assert not collecting.done()
            ty.resume()

    assert brief(lint_while_ty_is_stopped(home, shadow, use_the_daemon).introduced) == BROKEN_CART


@pytest.mark.parametrize("use", ["from app.util import f", "from app import util"])
def test_a_namespace_package_that_cannot_be_followed_is_unchecked(daemon, ws, use):
    files = {"backend/app/util.py": "def f(): ...\n", "tests/t.py": f"{use}\n"}
    report = lint(daemon, ws, files, {"backend/app/util.py": ""})
    assert '"backend"' in report.unchecked[0].reason


def test_an_absolute_path_in_the_config_leads_to_the_shadow(daemon, ws):
    files = {"ty.toml": f'environment.extra-paths = ["{ws}/lib"]\n', "lib/m.py": "X = 1\n"}
    files["a.py"] = "from m import X\n\nprint(X)\n"
    check(daemon, ws, files, {"lib/m.py": ""}, ["a.py:1 missing-module-member"])


def test_config_outside_the_workspace_is_followed(daemon, ws):
    files = {"ruff.toml": 'extend = "../shared.toml"\n', "../shared.toml": "lint.select = []\n"}
    check(daemon, ws, files, {"a.py": "import os\n"}, [])
    check(
        daemon,
        ws,
        {"../shared.toml": 'lint.select = ["F"]\n'},
        {"a.py": "import os\n"},
        ["a.py:1 F401"],
    )
