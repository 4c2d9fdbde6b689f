"""Runs the benchmarks named, or all of them, and prints a Markdown table."""

import os
import platform
import sys

from benchmarks import (
    checkers,
    commands,
    context,
    edits,
    fleet,
    footprint,
    hooks,
    main_job,
    reach,
    remote,
    rivals,
    sandboxes,
    scale,
    typescript,
    waiting,
)
from benchmarks.harness import HEADER, bench
from benchmarks.merged import suite as merged

SUITES = {
    "main_job": main_job.run,
    "reach": reach.run,
    "rivals": rivals.run,
    "scale": scale.run,
    "waiting": waiting.run,
    "footprint": footprint.run,
    "fleet": fleet.run,
    "edits": edits.run,
    "hooks": hooks.run,
    "commands": commands.run,
    "sandboxes": sandboxes.run,
    "remote": remote.run,
    "typescript": typescript.run,
    "checkers": checkers.run,
    "context": context.run,
    "merged": merged.run,
}


def main() -> None:
    if unknown := set(sys.argv[1:]) - SUITES.keys():
        sys.exit(f"Unknown benchmark {unknown.pop()}. The choices are {', '.join(SUITES)}.")
    system = f"{platform.system()} {platform.machine()}"
    print(f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(HEADER)
    for name in sys.argv[1:] or SUITES:
        with bench() as fresh:
            for row in SUITES[name](fresh):
                print(row, flush=True)


main()
