"""The projects that are measured, each pinned to a commit and to its test dependencies."""

from dataclasses import dataclass
from typing import Literal

_PYTEST = "pytest==9.0.2"


@dataclass(frozen=True)
class Project:
    name: str
    url: str
    commit: str
    runner: Literal["pytest", "vitest"]
    packages: tuple[str, ...]
    source: str
    """The folder of the source. What is in a `tests` folder below it is not source."""
    core: str
    """A file that most tests depend on."""
    regressions: int
    mutations: int = 0
    lazy: tuple[str, ...] = ()
    """Patterns of the modules that are imported by name, or on first use."""
    data: tuple[str, ...] = ()
    """Patterns of the other files that tests read."""
    slow: bool = False

    def is_test(self, path: str) -> bool:
        return not {"test", "tests"}.isdisjoint(path.split("/")[:-1])

    def is_source(self, path: str) -> bool:
        return path.startswith(f"{self.source}/") and not self.is_test(path)


_FLASK = Project(
    "flask",
    "https://github.com/pallets/flask",
    "2ac89889f4cc330eabd50f295dcef02828522c69",
    "pytest",
    (
        _PYTEST,
        "asgiref==3.11.1",
        "blinker==1.9.0",
        "click==8.3.2",
        "greenlet==3.3.2",
        "itsdangerous==2.2.0",
        "jinja2==3.1.6",
        "python-dotenv==1.2.2",
        "werkzeug==3.1.8",
    ),
    source="src",
    core="src/flask/app.py",
    regressions=14,
    mutations=140,
    lazy=("src/flask/debughelpers.py", "src/flask/testing.py", "tests/test_apps/*.py"),
    data=("tests/*templates/*", "tests/*static/*", "tests/test_apps/.*env"),
)
_UFO = Project(
    "ufo",
    "https://github.com/unjs/ufo",
    "11308c0bb5cb4a4bc3bfcbdc5c03177b097423e6",
    "vitest",
    ("vitest@4.0.17", "typescript@5.9.3"),
    source="src",
    core="src/utils.ts",
    regressions=10,
)
_CLICK = Project(
    "click",
    "https://github.com/pallets/click",
    "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
    "pytest",
    (_PYTEST,),
    source="src",
    core="src/click/core.py",
    regressions=14,
    mutations=60,
    lazy=("src/click/_termui_impl.py", "src/click/_textwrap.py", "src/click/shell_completion.py"),
)
_NETWORKX = Project(
    "networkx",
    "https://github.com/networkx/networkx",
    "0080011d83a3808ab2b3d206591e15d8f3ddb7b0",  # It supports Python 3.11.
    "pytest",
    (_PYTEST,),
    source="networkx",
    core="networkx/classes/graph.py",
    regressions=4,
    slow=True,
)
PROJECTS = {project.name: project for project in (_FLASK, _UFO, _CLICK, _NETWORKX)}
