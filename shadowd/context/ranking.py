"""Scores files for a task. The weights were tuned on real commits: see docs/benchmarks.md."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from shadowd.context import words
from shadowd.context.history import Commit
from shadowd.context.links import Links, module_of
from shadowd.paths import RelPath, basename
from shadowd.project.file_types import is_prose, is_test, is_written_in_code

# What the best file by each sign gains. The best by its words gains 1.
_PATH, _DEFINITIONS, _HISTORY, _ACTIVITY, _MENTION = 0.6, 0.5, 0.2, 0.5, 2.0
# The share of a leading file's score that passes to a linked file.
_SUBJECT, _TEST_IMPORT, _IMPORT, _IMPORTER = 0.4, 0.25, 0.15, 0.1
_TEST_WORTH, _OTHER_WORTH = 0.4, 0.3  # beside source code
_LARGEST = 500_000
_GENERATED = re.compile(r"[.-](?:lock|min\.\w+|map|svg|po|pot|snap|sum)$|-lock\.(?:json|yaml)$")
_DEFINED = re.compile(
    r"\b(?:def|class|function|fn|func(?: \([^)\n]{0,80}\))?|interface|type|enum|struct|trait"
    r"|const) (\w+)|\n(?:  (?:\w+ )*)?(\w+)(?: = |[<(].{0,200}\{\n)"
)
_CANDIDATES, _LEADS = 300, 20

Scores = dict[RelPath, float]


@dataclass(frozen=True, slots=True)
class Ranking:
    scores: Scores
    """Best first."""
    terms: dict[str, float]
    """Weighted by how rare they are."""


def rank(
    files: Mapping[RelPath, str],
    task: str,
    at_hand: Collection[RelPath] = (),
    commits: Sequence[Commit] = (),
) -> Ranking:
    """`at_hand` are the files that the user has changed or has open."""
    paths = [path for path in files if not _GENERATED.search(path)]
    task = words.plain(task)
    terms = words.terms(task)
    for path in list(at_hand)[:10]:  # this finds the files that import them
        terms = dict.fromkeys(words.terms(basename(module_of(path))), 0.2) | terms
    by_words, terms = _by_words(files, paths, terms)
    scores: Scores = dict.fromkeys(by_words, 0.01)
    for weight, found in (
        (1.0, by_words),
        (_PATH, _by_path(by_words, terms)),
        (_HISTORY, _by_history(commits, terms)),
        (_ACTIVITY, _by_activity(commits)),
    ):
        _add(scores, found, weight)
    best = sorted(scores, key=lambda path: -scores[path] * _worth(path))[:_CANDIDATES]
    texts = {path: files[path] for path in best}
    _add(scores, *_by_definitions(texts, words.names(task)))
    for path in scores.keys() & at_hand:
        scores[path] += 1 / math.sqrt(len(at_hand))
    _add(scores, *_by_links(texts, scores))
    scores = {path: score * _worth(path) for path, score in scores.items()}
    _add(scores, _mentioned(task, scores), _MENTION)
    return Ranking(dict(sorted(scores.items(), key=lambda item: -item[1])), terms)


def _worth(path: RelPath) -> float:
    if is_prose(path) or not is_written_in_code(path):
        return _OTHER_WORTH
    return _TEST_WORTH if is_test(path) else 1.0


def _add(scores: Scores, more: Mapping[RelPath, float], weight: float) -> None:
    """The best of `more` gains `weight`."""
    known = {path: score for path, score in more.items() if path in scores and score}
    top = max(known.values(), default=1)
    for path, score in known.items():
        scores[path] += weight * score / top


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _by_words(
    files: Mapping[RelPath, str], paths: list[RelPath], terms: dict[str, float]
) -> tuple[Scores, dict[str, float]]:
    """BM25, and the terms' new weights. Counting on demand is quicker than making an index."""
    counts, sizes = {}, {}
    for path in paths:
        if 0 < len(text := files[path]) <= _LARGEST:
            text = words.folded(f"{path} {text}")
            counts[path], sizes[path] = {t: n for t in terms if (n := text.count(t))}, len(text)
    holders = Counter(term for found in counts.values() for term in found)
    terms = {term: terms[term] * _rarity(n, len(counts)) for term, n in holders.items()}
    mean, scores = sum(sizes.values()) / max(len(sizes), 1), {}
    for path, found in counts.items():
        half = 0.75 * (1 + sizes[path] / mean)  # k1 is 1.5, and b is 0.5
        scores[path] = sum(terms[term] * n / (n + half) for term, n in found.items())
    return scores, terms


def _by_path(paths: Collection[RelPath], terms: Collection[str]) -> Scores:
    scores: Scores = defaultdict(float)
    modules = {path: words.folded(module_of(path)) for path in paths}
    for term in terms:
        holders = [path for path, module in modules.items() if term in module]
        for path in holders:
            name = basename(modules[path])
            share = 0.5 + 0.5 * len(term) / len(name) if term in name else 0.5
            scores[path] += share * _rarity(len(holders), len(modules))
    return scores


def _by_history(commits: Sequence[Commit], terms: Mapping[str, float]) -> Scores:
    """The files of the commits whose subjects are most like the task."""
    subjects, likeness = [words.folded(commit.subject) for commit in commits], Counter[int]()
    for term in terms:
        holders = [number for number, subject in enumerate(subjects) if term in subject]
        likeness.update(dict.fromkeys(holders, _rarity(len(holders), len(subjects))))
    scores: Scores = defaultdict(float)
    for number, like in likeness.most_common(30):
        for path in commits[number].paths:
            scores[path] += like**2 / math.sqrt(len(commits[number].paths))
    return {path: math.sqrt(score) for path, score in scores.items()}


def _by_activity(commits: Sequence[Commit]) -> Scores:
    scores: Scores = defaultdict(float)
    for age, commit in enumerate(commits):
        for path in commit.paths:
            scores[path] += 1 / (age + 20)
    return {path: math.sqrt(score) for path, score in scores.items() if _worth(path) == 1}


def _by_definitions(texts: Mapping[RelPath, str], names: dict[str, float]) -> tuple[Scores, float]:
    homes = defaultdict(set)
    for path, text in texts.items():
        if _worth(path) == 1:
            for name in names.keys() & map("".join, _DEFINED.findall(text)):
                homes[name].add(path)
    scores: Scores = defaultdict(float)
    for name, paths in homes.items():
        for path in paths:
            scores[path] += names[name] / len(paths)
    return scores, _DEFINITIONS * min(max(scores.values(), default=0), 1)


def _by_links(texts: Mapping[RelPath, str], scores: Scores) -> tuple[Scores, float]:
    """The leading files pass some of their score to what they import, their users and tests."""
    code = [path for path in scores if is_written_in_code(path)]
    links = Links(path for path in code if not is_test(path))
    leads = set(sorted(code, key=lambda path: -scores[path])[:_LEADS])
    passed: dict[RelPath, list[float]] = defaultdict(list)
    for path in filter(is_written_in_code, texts):
        imported = links.imports(path, texts[path])
        share = _TEST_IMPORT if is_test(path) else _IMPORT
        shares = dict.fromkeys(imported, share)
        shares |= dict.fromkeys(links.subjects(path) if is_test(path) else (), _SUBJECT)
        for other, share in shares.items():
            if path in leads:
                passed[other].append(share * scores[path])
            if other in leads:
                passed[path].append((share if is_test(path) else _IMPORTER) * scores[other])
    gains = {path: max(shares) for path, shares in passed.items()}
    return gains, max(gains.values(), default=0)


def _mentioned(task: str, paths: Collection[RelPath]) -> Scores:
    """The files that the task names, by a path or the end of one."""
    scores: Scores = {}
    for name in set(re.findall(r"[\w./-]+\.[a-zA-Z]\w*", task.replace("\\", "/"))):
        end = f"/{name.removeprefix('./').lstrip('/')}"
        meant = [path for path in paths if f"/{path}".endswith(end) or end.endswith(f"/{path}")]
        scores |= dict.fromkeys(meant if len(meant) <= 3 else (), 1.0)
    return scores
