"""What line coverage misses. Each change is judged by the whole suite too, run without shadowd."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.check.support import edited, ids, shadow_of
from tests.support import write

pytestmark = pytest.mark.tools

FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\n",
    "README.md": "Words.\n",
    "app/__init__.py": "from app.limits import LIMIT as MOST\n",
    "app/limits.py": "LIMIT = 3\nDOUBLE = LIMIT * 2\nOTHER = 1\n",
    "app/settings.py": "COLOUR = 'red'\n",
    "app/rate.txt": "20",
    "app/once.txt": "7",
    "app/maths.py": """
        def add(a, b=1):
            "Adds."
            return a + b

        def slow():
            return 5

        def seed():
            return 2

        def hand_made():
            return 6

        def lazily():
            return 8

        def for_fixture():
            return 4

        def wrapped():
            return 11

        def in_pool():
            return 12

        def in_child():
            return 9

        def in_thread():
            return 10

        def for_cases():
            return [1, 2]
    """,
    "app/table.py": "from app.maths import seed\n\nTABLE = [seed()]\n",
    "app/caches.py": """
        import functools
        from pathlib import Path

        from app import maths

        _known = {}
        fast = functools.cache(maths.wrapped)

        @functools.lru_cache
        def cached():
            return maths.slow()

        def remembered():
            if "it" not in _known:
                _known["it"] = maths.hand_made()
            return _known["it"]

        @functools.cache
        def once():
            return int(Path(__file__).with_name("once.txt").read_text())

        def rate():
            return int(Path(__file__).with_name("rate.txt").read_text())

        class Lazy:
            def __init__(self):
                self._value = None

            def value(self):
                if self._value is None:
                    self._value = maths.lazily()
                return self._value

        LAZY = Lazy()
    """,
    "app/shapes.py": """
        import enum
        from dataclasses import dataclass

        class Shape:
            sides = 0

            def name(self):
                return "shape"

        class Square(Shape):
            pass

        @dataclass
        class Point:
            x: int = 0

        class Colour(enum.Enum):
            RED = 1
    """,
    "app/registry.py": """
        HANDLERS = {}

        def register(function):
            HANDLERS[function.__name__] = function
            return function

        @register
        def first():
            return 1
    """,
    "app/loading.py": """
        import importlib
        import pkgutil

        def plugin(name, attribute):
            return getattr(importlib.import_module(f"app.plugins.{name}"), attribute)

        def plugins():
            return [each.name for each in pkgutil.iter_modules(["app/plugins"])]

        def setting(name):
            from app import settings

            return getattr(settings, name.upper())
    """,
    "app/plugins/__init__.py": "",
    "app/plugins/one.py": "VALUE = 1\n\ndef run():\n    return 1\n",
    "tests/conftest.py": """
        import pytest

        from app import maths, settings

        @pytest.fixture(scope="session")
        def wide():
            return maths.for_fixture()

        @pytest.fixture
        def narrow():
            return 1
    """,
    "tests/test_a.py": """
        import multiprocessing
        import subprocess
        import sys
        from concurrent.futures import ThreadPoolExecutor

        import app
        from app import caches, limits, loading, maths, registry, shapes, table

        def test_add(): assert maths.add(1, 2) == 3
        def test_default(): assert maths.add(1) == 2
        def test_doc(): assert maths.add.__doc__ == "Adds."
        def test_derived(): assert limits.DOUBLE == 6
        def test_exported(): assert app.MOST == 3
        def test_table(): assert table.TABLE == [2]
        def test_rate(): assert caches.rate() == 20
        def test_fills_caches(wide):
            caches.cached(), caches.remembered(), caches.once(), caches.LAZY.value()
            loading.plugin("one", "run"), caches.fast()
        def test_name(): assert shapes.Square().name() == "shape"
        def test_sides(): assert shapes.Square().sides == 0
        def test_point(): assert repr(shapes.Point()) == "Point(x=0)"
        def test_colours(): assert len(shapes.Colour) == 1
        def test_handlers(): assert list(registry.HANDLERS) == ["first"]
        def test_plugins(): assert loading.plugins() == ["one"]
        def test_setting(): assert loading.setting("colour") == "red"
        def test_narrow(narrow): assert narrow == 1
        def test_thread():
            with ThreadPoolExecutor() as pool:
                assert pool.submit(maths.in_thread).result() == 10
        def test_pool():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(maths.in_pool) == 12
        def test_child():
            code = "from app import maths; exit(maths.in_child())"
            assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    """,
    "tests/test_b.py": """
        import warnings

        from app import caches, loading

        def test_cached(): assert caches.cached() == 5
        def test_remembered(): assert caches.remembered() == 6
        def test_once(): assert caches.once() == 7
        def test_lazy(): assert caches.LAZY.value() == 8
        def test_fast(): assert caches.fast() == 11
        def test_wide(wide): assert wide == 4
        def test_plugin(): assert loading.plugin("one", "run")() == 1
        def test_plugin_value(): assert loading.plugin("one", "VAL" + "UE") == 1
        def test_warns(): warnings.warn("old", DeprecationWarning)
    """,
    "tests/test_c.py": """
        import pytest

        from app.maths import for_cases

        @pytest.mark.parametrize("case", for_cases())
        def test_cases(case): assert case < 3
    """,
    "tests/test_d.py": """
        import json
        import os
        from pathlib import Path

        def test_readme(): assert "TODO" not in Path("README.md").read_text()
        def test_source(): assert "FIXME" not in Path("app/table.py").read_text()
        def test_json(): assert json.loads("1") == 1
        def test_variable(): assert "MODE" not in os.environ
    """,
    "tests/test_e.py": "class Base:\n    pass\n\ndef test_e(): pass\n",
    "tests/test_f.py": "from test_e import Base\n\nclass TestZero(Base):\n    n = 0\n",
}
ALL = 36
SPAWNING = 2
MATHS, SHAPES = "app/maths.py", "app/shapes.py"

# The change, and the most tests that it may run besides those that start a process.
CHANGES = {
    "body": ({MATHS: ("a + b", "a - b")}, 4),
    "default": ({MATHS: ("b=1", "b=2")}, 9),
    "docstring": ({MATHS: ("Adds.", "Sums.")}, 9),
    "constant": ({"app/limits.py": ("LIMIT = 3", "LIMIT = 4")}, 9),
    "constant by computed name": ({"app/settings.py": ("red", "blue")}, ALL),
    "run at import": ({MATHS: ("return 2", "return 3")}, ALL),
    "run at collection": ({MATHS: ("[1, 2]", "[1, 3]")}, 3),
    "data file": ({"app/rate.txt": "21"}, 2),
    "cached data file": ({"app/once.txt": "8"}, 3),
    "prose that is read": ({"README.md": "TODO\n"}, 2),
    "comment that is read": ({"app/table.py": ("TABLE", "# FIXME\nTABLE")}, 1),
    "lru_cache": ({MATHS: ("return 5", "return 0")}, 3),
    "cache by hand": ({MATHS: ("return 6", "return 0")}, 3),
    "lazy attribute": ({MATHS: ("return 8", "return 0")}, 3),
    "session fixture": ({MATHS: ("return 4", "return 0")}, 3),
    "fixture": ({"tests/conftest.py": ("return 1", "return 2")}, 2),
    "cache by assignment": ({MATHS: ("return 11", "return 0")}, 3),
    "new interpreter": ({MATHS: ("return 12", "return 0")}, 1),
    "inherited test": (
        {"tests/test_e.py": ("    pass", "    def test_n(self): assert self.n")},
        ALL,
    ),
    "subprocess": ({MATHS: ("return 9", "return 0")}, 1),
    "thread": ({MATHS: ("return 10", "return 0")}, 2),
    "dynamic import": ({"app/plugins/one.py": ("return 1", "return 2")}, 2),
    "its constant": ({"app/plugins/one.py": ("VALUE = 1", "VALUE = 2")}, ALL),
    "new plugin": ({"app/plugins/two.py": ""}, ALL),
    "override": ({SHAPES: ("    pass", "    def name(self):\n        return 'square'")}, 9),
    "class attribute": ({SHAPES: ("sides = 0", "sides = 1")}, 9),
    "field": ({SHAPES: ("x: int = 0", "x: int = 0\n    y: int = 0")}, 9),
    "member": ({SHAPES: ("RED = 1", "RED = 1\n    BLUE = 2")}, 9),
    "decorator": ({"app/registry.py": ("@register\n", "")}, ALL),
    "effect at import": (
        {SHAPES: ("import enum", "import enum, os\nos.environ['MODE'] = '1'")},
        ALL,
    ),
    "leak": ({MATHS: ("return 10", "import os; os.environ['MODE'] = '1'; return 10")}, ALL),
    "config": ({"pyproject.toml": ("pythonpath", "filterwarnings = ['error']\npythonpath")}, ALL),
    "new conftest": ({"conftest.py": "import os\n\nos.environ['MODE'] = '1'\n"}, ALL),
    "new test": ({"tests/test_new.py": "def test_new(): assert 0\n"}, 4),
    "name is gone": ({MATHS: ("def for_cases", "def cases")}, ALL),
    "module is gone": ({"app/caches.py": None}, ALL),
    "import fails": ({"app/caches.py": ("_known = {}", "_known = {}[0]")}, ALL),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write(tmp_path_factory.mktemp("traps"), FILES)


def whole_suite(project, folder, edits):
    write(shutil.copytree(project, folder), edited(FILES, edits))
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return sorted(re.findall(r"(?m)^(?:FAILED|ERROR) (\S+)", output))


@pytest.mark.parametrize("name", CHANGES)
def test_it_finds_what_the_whole_suite_does(able, project, tmp_path, name):
    edits, most = CHANGES[name]
    truth = whole_suite(project, tmp_path / "plain", edits)
    tests = shadow_of(able, project, FILES, edits).check().tests
    assert truth and ids(tests.introduced) == truth, tests
    assert tests.ran <= most + SPAWNING, tests.runners


@pytest.mark.parametrize(
    "edits",
    [
        {MATHS: ("return a + b", "# the sum\n    return (a +\n        b)")},
        {"app/limits.py": "\ufeffLIMIT = 3\r\nDOUBLE = LIMIT * 2\r\nOTHER = 1\r\n"},
    ],
)
def test_what_changes_no_code_runs_no_test(able, project, edits):
    tests = shadow_of(able, project, FILES, edits).check().tests
    assert (tests.ran, tests.total) == (0, ALL - 1), tests.runners
