"""One run of the program: its connection, and where its output goes."""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from shadowctl.terminal import Line, Screen, Styled
from shadowd_client.errors import Refused, ShadowdError

if TYPE_CHECKING:
    from shadowd_client import Daemon, Finding, Progress, Round, Shadow


class Invocation:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self.by_lines = False
        self.out = Screen(sys.stdout)
        self.err = Screen(sys.stderr)
        self._daemon: Daemon | None = None
        self.on_findings: Callable[[list[Finding]], None] | None = None
        self.before_progress: Callable[[], None] = lambda: None
        self.on_round: Callable[[Round], None] = lambda _: None

    def daemon(self, *, start: bool = True) -> "Daemon":
        from shadowd_client import connect

        if self._daemon is None:
            warnings.showwarning = self._show_warning
            self._daemon = connect(
                start=start, on_progress=self._progress, on_findings=self.on_findings
            )
        return self._daemon

    def shadow(self, arguments: argparse.Namespace) -> "Shadow":
        return self.daemon().shadow(arguments.id)

    def _show_warning(self, message: object, *_: object, **__: object) -> None:
        self.err.print([[Styled("warning: ", "yellow"), str(message)]])

    def _progress(self, progress: "Progress") -> None:
        if progress.round:
            self.on_round(progress.round)
            return
        self.before_progress()
        count = f" ({progress.done:,} of {progress.total:,})" if progress.total else ""
        self.err.show_progress(progress.activity + count)

    def result(
        self, data: Mapping[str, object], lines: Iterable[Line], *, spread: bool = True
    ) -> None:
        """Prints the data as JSON if that was asked for, and the lines otherwise."""
        self.err.end_progress()
        if self.as_json:
            import json

            indent = 2 if spread and not self.by_lines and sys.stdout.isatty() else None
            print(json.dumps(data, default=plain, indent=indent), flush=True)
        else:
            self.out.print(lines)

    def warn(self, warnings: Iterable[str]) -> None:
        if not self.as_json:
            self.err.print([Styled("warning: ", "yellow"), warning] for warning in warnings)

    def fail(self, error: ShadowdError, data: Mapping[str, object] | None = None) -> None:
        promotion = error.promotion if isinstance(error, Refused) else None
        data = dict(data or {})
        if promotion:
            data |= (fields(promotion.report) if promotion.report else {}) | fields(promotion)
        if isinstance(error, Refused) and error.conflicts:
            data["conflicts"] = error.conflicts
        described = {"code": error.code, "message": error.message, "hint": error.hint}
        self.result({**data, "error": described | error.details}, [])
        if not self.as_json:
            first, *rest = error.message.split("\n")
            lines: list[Line] = [[Styled("error: ", "bold red"), first], *rest]
            self.err.print([*lines, *filter(None, error.hint.split("\n"))])

    def close(self) -> None:
        self.err.end_progress()
        if self._daemon:
            self._daemon.disconnect()


def fields(result: object) -> dict[str, object]:
    """A result's attributes, as JSON has them. A refusal is `error`, and a lint has no `tests`."""
    found = {key: value for key, value in vars(result).items() if key != "refusal"}
    return {key: value for key, value in found.items() if key != "tests" or value}


def plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value.isoformat() if hasattr(value, "isoformat") else fields(value)
