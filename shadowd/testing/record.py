"""What is known of one runner's tests on one tree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

Key = tuple[str, str]
"""A group and an id. A group is what a runner can run by itself: a file, a package or a crate."""


class Status(StrEnum):
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()
    TIMED_OUT = auto()
    FLAKY = auto()


class Result(NamedTuple):
    group: str
    id: str
    """Empty for the group itself, where it does not load."""
    status: Status
    path: str = ""
    line: int = 0
    message: str = ""
    seconds: float = 0.0
    uses: tuple[str, ...] = ()
    """What it ran and read, in the runner's own terms."""

    @property
    def key(self) -> Key:
        return self.group, self.id

    @property
    def failed(self) -> bool:
        return self.status in (Status.FAILED, Status.TIMED_OUT)


@dataclass(slots=True)
class Record:
    results: dict[Key, Result] = field(default_factory=dict)
    listed: set[str] = field(default_factory=set)
    """The groups that have no test but those in `results`."""
    whole: bool = False
    """Whether there is no other group."""
    shared: dict[str, set[str]] = field(default_factory=dict)
    """What ran outside any one test, by where."""
    inputs: dict[str, list[int]] = field(default_factory=dict)
    """The status of the ignored files that were read."""
    slowest: float = 0.0
    """The seconds of the slowest step. Whichever test runs first may have to wait for it."""
    repeated: dict[Key, Status] = field(default_factory=dict)
    """What came of running a test again on this very tree."""
    hung: set[Key] = field(default_factory=set)
    """The tests that gave no result on this very tree."""
    answers: dict[str, str] = field(default_factory=dict)
    """What the runner printed when it was asked about this very tree, by question."""
    sound: bool = True
    """Not after the runner has failed. It is then not kept."""

    def tests(self) -> Iterator[Result]:
        return (result for result in self.results.values() if result.id)

    def broken(self) -> set[str]:
        """The groups that failed as a whole."""
        return {each.group for each in self.results.values() if each.failed and not each.id}

    def without(self, tests: Collection[Key], groups: Collection[str]) -> "Record":
        """For another tree, on which these may behave differently."""
        kept = {k: r for k, r in self.results.items() if k not in tests and k[0] not in groups}
        listed = self.listed.difference(groups, (group for group, _ in tests))
        whole = self.whole and not tests and not groups
        shared = {where: set(uses) for where, uses in self.shared.items()}
        return Record(kept, listed, whole, shared, dict(self.inputs), self.slowest)

    def add(self, other: "Record") -> None:
        """Takes what it lacks from another that holds for the same tree."""
        new = {key: found for key, found in other.results.items() if key[0] not in self.listed}
        self.results = new | self.results
        self.listed |= other.listed
        self.whole |= other.whole
        self.inputs |= other.inputs
        self.slowest = max(self.slowest, other.slowest)
        for where, uses in other.shared.items():
            self.shared.setdefault(where, set()).update(uses)
