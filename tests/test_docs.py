"""The examples in the README and the docs run as written."""

import re
import shlex
import shutil
import subprocess
import sys

import psutil
import pytest

from benchmarks.chart import CHART, chart
from shadowd.errors import Code
from shadowd.sandbox.policy import Policy, resolve_policy
from shadowd.settings import CheckSettings, LinterSettings, RunnerSettings, Settings
from shadowd.settings_files import load_settings
from tests.support import BIN, NO_NAMESPACES, ROOT, as_ordinary_user, require, state

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples") / "shop"


def steady(text):
    return re.sub(r"\b[0-9a-f]{12}\b|[\d.]+ m?s\b", "VARIES", text)


def test_the_readmes_transcripts(home, shop):
    steps = "".join(blocks(ROOT / "README.md", "console")).split("$ shadowctl ")[1:]
    assert len(steps) > 8
    require("bwrap")
    env = {"PATH": f"{BIN}:{home.env['PATH']}"}
    for step in steps:
        command, _, expected = step.partition("\n")
        done = home.run(*shlex.split(command), cwd=shop, env=env)
        pattern = re.escape(steady(expected)).replace(re.escape("...\n"), ".*")
        assert re.fullmatch(pattern, steady(done.stdout.decode()), re.S), (command, done)
    assert state(shop) == state(ROOT / "examples/shop")


def test_the_python_examples(home, shop):
    examples = [code for page in PAGES for code in blocks(page, "python")]
    assert examples
    for code in examples:
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=shop, env=home.env, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
        assert done.stdout


@pytest.mark.parametrize(
    "setup",
    ["", pytest.param(NO_NAMESPACES, marks=pytest.mark.tools)],
    ids=["as it is", "no namespaces"],
)
def test_the_demo_shows_the_main_job_and_leaves_no_daemon(home, setup):
    env = home.env | {"PATH": f"{BIN}:{home.env['PATH']}", "DEMO_MARK": home.path.name}
    command = [*(as_ordinary_user(setup=setup) if setup else ()), "sh", ROOT / "examples/demo.sh"]
    done = subprocess.run(command, env=env, capture_output=True, check=True)
    assert (b"by landlock" in done.stdout) == bool(setup)
    assert re.search(rb"1 broken test.*1 new error.*Clean.*Promoted 2 files", done.stdout, re.S)
    environments = (process.info["environ"] or {} for process in psutil.process_iter(["environ"]))
    assert not [found for found in environments if found.get("DEMO_MARK") == home.path.name]


def test_the_best_of_n_example(shared, shop):
    require("bwrap")
    edits = [shop.parent / "edits" / name for name in ("rename.patch", "rename-all.md")]
    env = shared.env | {"PATH": f"{BIN}:{shared.env['PATH']}"}
    command = [sys.executable, "../best_of_n.py", ".", "pytest -q", *edits, "pyproject.toml"]
    done = subprocess.run(command, cwd=shop, env=env, capture_output=True, check=True)
    assert re.search(rb"toml: refused.*patch: 1 new.*Promoted rename-all", done.stdout, re.S)
    assert "total_with_tax(" in (shop / "shop/cart.py").read_text()


@pytest.mark.tools
def test_the_grpcurl_example(shared, shop):
    for program in ("grpcurl", "jq"):
        require(program)
    env = shared.env | {"PATH": f"{BIN}:{shared.env['PATH']}"}
    command = ["sh", "../grpcurl.sh", ".", "../edits/rename.patch"]
    done = subprocess.run(command, cwd=shop, env=env, capture_output=True, check=True)
    assert re.search(rb"shadowd.v1.ShadowService.*shop/cart.py:3: Module", done.stdout, re.S)


def test_the_settings_page_shows_the_defaults(tmp_path):
    (tmp_path / "config.toml").write_text(blocks(ROOT / "docs/settings.md", "toml")[0])
    shown, default = load_settings(tmp_path / "config.toml", {}), Settings()
    assert shown == Settings(
        python=shown.python,
        sandbox=shown.sandbox,
        repair=shown.repair,
        remotes=shown.remotes,
        linters={"ty": LinterSettings(enabled=True)},
        tests={"pytest": RunnerSettings(enabled=True)},
        checks={"build": CheckSettings(enabled=True)},
    )
    assert resolve_policy(default.sandbox, shown, tmp_path, []) == Policy()


def test_the_chart_shows_the_benchmark_table():
    assert "git worktree add" in chart()
    assert CHART.read_text() == chart(), "run python -m benchmarks.chart"


def test_every_error_code_is_documented():
    page = (ROOT / "docs/api.md").read_text()
    assert [code for code in Code if f"`{code}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        text = (page.parent / target if target else page).read_text(errors="replace")
        headings = [h.lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in headings, target


def test_the_linters_page_shows_valid_settings(tmp_path):
    (tmp_path / "config.toml").write_text(blocks(ROOT / "docs/linters.md", "toml")[0])
    assert list(load_settings(tmp_path / "config.toml", {}).linters) == ["clangd", "rubocop"]


def test_the_check_page_shows_valid_settings(tmp_path):
    (tmp_path / "config.toml").write_text(blocks(ROOT / "docs/check.md", "toml")[0])
    assert list(load_settings(tmp_path / "config.toml", {}).tests) == ["pytest", "vitest", "rspec"]
