"""Whether the files chosen for a commit's message are those that the commit changed."""

import math
import os
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CACHE, Bench, Row, git, ms
from benchmarks.twins import checkout, output
from shadowd.context.packing import Shown, pack
from shadowd.context.ranking import Ranking
from shadowd.paths import RelPath
from shadowd.project.file_types import is_test
from shadowd.text import readable

# The last commit, and the source files. No weight was tuned on these commits.
_PROJECTS = {
    "django/django": ("85c154da2f07485a1cdc4d886eee4c1a1ef56137", r"django/.*\.py"),
    "honojs/hono": ("28a9c128912de19f3fb28b00ae289c9b93f6f392", r"src/.*\.tsx?"),
}
_COMMITS, _TOKENS, _TARGET = 50, 32_000, 0.85


def run(given: Bench) -> Iterator[Row]:
    for repository, (last, source) in _PROJECTS.items():
        name = repository.partition("/")[2]
        if not (clone := CACHE / f"{name}.git").exists():
            origin = os.environ.get(f"{name.upper()}_CLONE", f"https://github.com/{repository}")
            git(CACHE, "clone", "--bare", origin, clone)
        root, shares, times = checkout(clone, last, given.scratch / name), defaultdict(list), []
        for commit, changed in _commits(clone, last, source):
            git(root, "checkout", "--detach", f"{commit}^")
            message = output(clone, "log", "-1", "--format=%B", commit).decode()
            started = time.perf_counter()
            ours = given.daemon.prompt(root, task=message, tokens=_TOKENS).files
            times.append(time.perf_counter() - started)
            plain, outlined = _by_bm25(root, message)
            for key, paths in {
                "ours": [file.path for file in ours],
                "ours, whole": [file.path for file in ours if not file.outline],
                "plain": plain,
                "outlined": outlined,
            }.items():
                shares[key].append(len(changed.intersection(paths)) / len(changed))
        held, whole, plain_share, outlined_share = map(statistics.mean, shares.values())
        for what, share, peer, theirs in (
            ("whole or in outline", held, "BM25 with our outlines", outlined_share),
            ("whole", whole, "plain BM25", plain_share),
        ):
            result, met = (
                f"{(share - theirs) * 100:+.0f} points",
                share >= _TARGET and share > theirs,
            )
            what = f"{name}: changed files that are sent {what}"
            yield Row(what, f"{share:.0%}", f"{peer}: {theirs:.0%}", result, "85%, and ahead", met)
        yield Row(f"{name}: choosing them", ms(statistics.median(times)))


def _commits(clone: Path, last: str, source: str) -> list[tuple[str, set[str]]]:
    """The last ones that change source files which were there before, with those files."""
    found: list[tuple[str, set[str]]] = []
    for commit in output(clone, "rev-list", "--no-merges", "-1000", last).decode().split():
        options = "-z", "--name-only", "--no-renames", "--diff-filter=MD"
        paths = output(clone, "diff", *options, f"{commit}^", commit).decode().split("\0")
        if changed := {path for path in paths if re.fullmatch(source, path) and not is_test(path)}:
            found.append((commit, changed))
        if len(found) == _COMMITS:
            break
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def _by_bm25(root: Path, query: str) -> tuple[list[RelPath], list[RelPath]]:
    """The best whole files that fit, and what fits when they are packed as ours are."""
    names = output(root, "ls-files", "-z").decode().split("\0")[:-1]
    texts = {RelPath(n): readable((root / n).read_bytes()) for n in names if (root / n).is_file()}
    counts = {path: Counter(_words(f"{path} {text}")) for path, text in texts.items() if text}
    lengths = {path: found.total() for path, found in counts.items()}
    mean, scores = statistics.mean(lengths.values()), defaultdict[RelPath, float](float)
    for word in set(_words(query)):
        holders = {path: found[word] for path, found in counts.items() if word in found}
        rarity = math.log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for path, n in holders.items():
            scores[path] += rarity * n * 2.2 / (n + 1.2 * (0.25 + 0.75 * lengths[path] / mean))
    ranked = dict(sorted(scores.items(), key=lambda item: -item[1]))
    plain, left = [], _TOKENS
    for path in ranked:
        if (size := Shown(path, texts[path]).tokens) <= left:
            plain.append(path)
            left -= size
    return plain, [file.path for file in pack(texts, {}, Ranking(ranked, {}), _TOKENS)]
