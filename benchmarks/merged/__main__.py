"""Replays the merged commits of the projects named, or of all, and prints a Markdown table."""

import argparse
from pathlib import Path

from benchmarks.harness import HEADER, bench
from benchmarks.merged import suite
from benchmarks.merged.projects import HISTORIES


def _source(text: str) -> tuple[str, str]:
    name, _, origin = text.partition("=")
    if name not in HISTORIES:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(HISTORIES)}")
    return name, origin


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.merged", description=__doc__)
    add = parser.add_argument
    add("sources", nargs="*", type=_source, metavar="NAME[=URL or clone]", help=" ".join(HISTORIES))
    add("--commit", action="append", default=[], metavar="SHA", help="only this; may be repeated")
    add("--cache", type=Path, default=suite.FOLDER, metavar="DIR", help="for the installed clones")
    add("--log", type=Path, metavar="FILE", help="a JSON line for each commit (DIR/commits.jsonl)")
    given = parser.parse_args()
    print(HEADER)
    with bench() as fresh:
        cache = given.cache.resolve()
        for row in suite.run(fresh, dict(given.sources), cache, given.log, given.commit):
            print(row, flush=True)


main()
