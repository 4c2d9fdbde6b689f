"""What starting a command costs on each backend, beside none."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Bench, Row, slower, timed
from shadowd_client import Refused, connect

_ROUNDS = 31
_BARE = "no sandbox"
_KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    _BARE: ("landlock", {"sandbox": "none"}),
    "bubblewrap": ("bubblewrap", {}),
    "bubblewrap, with a hole": ("bubblewrap", {"allow_hosts": ["example.test"]}),
    "Landlock": ("landlock", {}),
    "Landlock, with a hole": ("landlock", {"allow_hosts": ["example.test"]}),
    "Seatbelt": ("seatbelt", {}),
}


def run(bench: Bench) -> Iterator[Row]:
    (root := bench.scratch / "workspace").mkdir()
    (root / "a.txt").write_text("a\n")
    with contextlib.ExitStack() as stack:
        shadows, starts = {}, {}
        for backend in dict.fromkeys(backend for backend, _ in _KINDS.values()):
            (home := bench.scratch / backend).mkdir()
            (home / "config.toml").write_text(f'sandbox.backend = "{backend}"')
            daemon = stack.enter_context(connect(home))
            stack.callback(daemon.stop)
            shadows[backend] = daemon.open(root)
        for name, (backend, options) in _KINDS.items():
            with contextlib.suppress(Refused):  # this machine does not have it
                (start := functools.partial(shadows[backend].run, ["true"], **options))()
                starts[name] = start
        rounds = [{name: timed(start) for name, start in starts.items()} for _ in range(_ROUNDS)]
    times = {name: [each[name] for each in rounds] for name in starts}
    bare = times.pop(_BARE)
    for name, ours in times.items():
        yield slower(f"`true` under {name}", ours, _BARE, bare, 0)
