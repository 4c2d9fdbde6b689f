"""The examples in the README and the docs run as written."""

import os
import re
import shutil
import subprocess
import sys

import psutil
import pytest

from benchmarks.chart import CHART, chart
from shadowctl.main import JOBS, build_parser
from shadowd.errors import Code
from shadowd.sandbox.policy import Policy, resolve_policy
from shadowd.settings import CheckSettings, LinterSettings, RunnerSettings, Settings
from shadowd.settings_files import load_settings
from tests.stand_in import StandIn
from tests.support import BIN, NO_NAMESPACES, ROOT, as_ordinary_user, contents, require

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples") / "shop"


def steady(text):
    return re.sub(r"\b[0-9a-f]{12}\b|[\d.]+ m?s\b", "VARIES", text)


def test_the_readmes_transcripts(home, shop):
    """INSTALLED names the programs of another installation."""
    readme = ROOT / "README.md"
    steps = re.split(r"^\$ ", "".join(blocks(readme, "console")), flags=re.M)[1:]
    asks = re.findall(r"^shadowctl (?:ask|prompt|install) .*", readme.read_text(), re.M)
    assert len(steps) > 7 and len(asks) == 3
    require("bwrap")
    env = home.env | {"PATH": f"{os.environ.get('INSTALLED', BIN)}:{home.env['PATH']}"}
    env |= {
        f"GIT_{who}_{part}": "t" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }

    def run(command):
        return subprocess.run(
            command, shell=True, cwd=shop, env=env, capture_output=True, text=True
        )

    for step in steps:
        command, _, expected = step.partition("\n")
        done = run(command)
        pattern = re.escape(steady(expected)).replace(re.escape("...\n"), ".*")
        assert re.fullmatch(pattern, steady(done.stdout), re.S) and not done.stderr, done
    assert contents(shop) == contents(ROOT / "examples/shop")
    with StandIn() as model:
        model.say((ROOT / "examples/edits/rename-all.md").read_text())
        home.configure(f'[models.mine]\nbase_url = "{model.url}"')
        assert [done for done in map(run, asks) if done.returncode] == []


def test_the_help_lists_every_command_once():
    (commands,) = (action.choices for action in build_parser()._actions if action.choices)
    assert sorted(" ".join(JOBS.values()).split()) == sorted(commands)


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
        models=shown.models,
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


def test_the_ask_page_shows_valid_settings(tmp_path):
    (tmp_path / "config.toml").write_text(blocks(ROOT / "docs/ask.md", "toml")[0])
    assert list(load_settings(tmp_path / "config.toml", {}).models) == ["big", "local"]
