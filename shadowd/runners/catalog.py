"""Every test runner by name."""

from shadowd.runners.cargo import CargoTest
from shadowd.runners.go import Go
from shadowd.runners.junit import JUnit
from shadowd.runners.node import Jest, Vitest
from shadowd.runners.python.runner import Pytest, Unittest
from shadowd.settings import RunnerSettings, Settings
from shadowd.settings_files import built_in_runner
from shadowd.testing.runner import Runner, Subject

_CODE: dict[str, type[Runner]] = {
    "pytest": Pytest,
    "unittest": Unittest,
    "vitest": Vitest,
    "jest": Jest,
    "go": Go,
    "cargo": CargoTest,
}


def definitions(settings: Settings) -> dict[str, RunnerSettings]:
    """Those built in, and those that the settings add."""
    added = {name: each for name, each in settings.tests.items() if name not in _CODE}
    return {name: built_in_runner(name) for name in _CODE} | added


def find(subject: Subject) -> list[Runner]:
    """A command that writes JUnit XML takes the place of the built-in runner of its name."""
    own = {name for name, each in subject.settings.tests.items() if each.writes_junit}
    kinds = {name: JUnit if name in own else _CODE[name] for name in subject.definitions}
    return [runner for name, kind in kinds.items() for runner in kind.find(subject, name)]
