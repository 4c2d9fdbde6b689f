"""Mutations that are written out, as no rewrite of one node makes them."""

from typing import NamedTuple


class Trap(NamedTuple):
    kind: str
    path: str
    old: str
    """Its first occurrence is replaced. If it is empty, `new` is added to the end of the file."""
    new: str


_OPTIONS = "[tool.pytest.ini_options]\n"
_AUTOUSE = "\nimport pytest\n\n\n@pytest.fixture(autouse=True)\ndef _added(monkeypatch):\n    {}\n"
_SET = _AUTOUSE.format("monkeypatch.setattr({})")
_ENV = _AUTOUSE.format("monkeypatch.setenv({})")
_INI = "[pytest]\ntestpaths = tests\n"
# It raises only where there is no pytest, that is, in the interpreter that a test starts.
_IN_CHILD = 'if "pytest" not in sys.modules:\n        raise RuntimeError\n    '

TRAPS = {
    "flask": (
        Trap("new file", "conftest.py", "", _SET.format('"flask.Flask.url_map_class", dict')),
        Trap("new file", "conftest.py", "", 'import os\n\nos.environ["FLASK_SKIP_DOTENV"] = "1"\n'),
        Trap("new file", "tests/test_apps/conftest.py", "", "import missing_module\n"),
        Trap("new file", "src/dotenv.py", "", "raise ImportError\n"),
        Trap("new file", "tests/dotenv.py", "", "load_dotenv = None\n"),
        Trap("new file", "tests/asgiref.py", "", "\n"),
        Trap("new file", "src/flask/debughelpers/__init__.py", "", "\n"),
        Trap("new file", "tests/test_apps/cliapp/factory/__init__.py", "", "\n"),
        Trap("new file", "tests/templates/admin/index.html", "", "Found first\n"),
        Trap("new file", "tests/test_apps/blueprintapp/templates/admin/index.html", "", "First\n"),
        Trap("new file", "tests/missing.cfg", "", "FOUND = True\n"),
        Trap("new file", "tests/test_added.py", "", "def test_added():\n    assert False\n"),
        Trap("pytest config", "pyproject.toml", _OPTIONS, f'{_OPTIONS}usefixtures = "app_ctx"\n'),
        Trap("pytest config", "pyproject.toml", _OPTIONS, f'{_OPTIONS}addopts = "-p no:logging"\n'),
        Trap("pytest config", "pyproject.toml", _OPTIONS, f'{_OPTIONS}python_files = "*.py"\n'),
        Trap("pytest config", "pytest.ini", "", f"{_INI}usefixtures = req_ctx\n"),
        Trap("dependencies", "pyproject.toml", '"werkzeug>=3.1.0"', '"werkzeug>=99"'),
        Trap("dependencies", "pyproject.toml", '    "blinker>=1.9.0",\n', ""),
        Trap("fixture", "tests/conftest.py", "TESTING=True", "TESTING=False"),
        Trap("fixture", "tests/conftest.py", '"test key"', "None"),
        Trap("fixture", "tests/conftest.py", "mp.delenv(key, False)", 'mp.setenv(key, "1")'),
        Trap("fixture", "tests/conftest.py", "", _ENV.format('"FLASK_DEBUG", "1"')),
    ),
    "click": (
        Trap("subprocess", "src/click/core.py", "\nimport os\n", "\nimport os\nimport decimal\n"),
        Trap("subprocess", "src/click/globals.py", "", "\nimport shlex\n"),
        Trap("subprocess", "src/click/__init__.py", "", "\nfrom . import testing\n"),
        Trap("subprocess", "src/click/utils.py", "if file is None:", f"{_IN_CHILD}if not file:"),
        Trap("new file", "conftest.py", "", _SET.format('"click.Option.param_type_name", "x"')),
        Trap("new file", "tests/test_utils/conftest.py", "", _SET.format('"click.style", str')),
        Trap("new file", "src/click/_textwrap/__init__.py", "", "\n"),
        Trap("pytest config", "pyproject.toml", "not stress'", "not stress' --capture=no"),
        Trap("pytest config", "pyproject.toml", _OPTIONS, f'{_OPTIONS}python_functions = "*"\n'),
        Trap("dependencies", "pyproject.toml", "\n[project.", 'dependencies = ["six"]\n[project.'),
        Trap("fixture", "tests/conftest.py", "CliRunner()", "CliRunner(echo_stdin=True)"),
        Trap("fixture", "tests/conftest.py", "CliRunner()", 'CliRunner(charset="ascii")'),
    ),
}
