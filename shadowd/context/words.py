"""What to look for, given a task. Terms are sought as parts of folded text, so one term finds
`max_age`, `maxAge` and `max-age`, and a stem finds its endings."""

import itertools
import re

_MOST_TERMS, _LONGEST_TASK = 48, 50_000
_TOKEN = re.compile(r"[^\W\d][\w-]*")
_PARTS = re.compile(r"[_-]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDING = re.compile(r"(?<=\w{4})(?:ies|ied|ation|ing|ed|es|ly|(?<!s)s|e|y)$|(?<=\w{3})(?<!s)s$")
_NOT_WORDS = re.compile(r"https?://\S+|\S+@\S+\.\w+|^[\w-]+-by:.*|\b[0-9a-f]{7,40}\b", re.M | re.I)
_STOP = frozenset(
    """about add added adds after all allow allowed also and any are avoid because been before being
    both bug but can cannot change changed chore could did does don't each feat fix fixed fixes for
    from had has have how instead into its just made make makes may more must new non not now off
    one only other our out please refs same should since some such than thanks that the their them
    then there these they this those too use used uses using via was were what when where which
    while why will with without would you your""".split()  # noqa: SIM905
)


def folded(text: str) -> str:
    return text.lower().replace("_", "").replace("-", "")


def plain(task: str) -> str:
    """Without addresses, hashes, trailers and pasted data."""
    return _NOT_WORDS.sub(" ", re.sub(r"\S{300,}", " ", task[:_LONGEST_TASK]))


def terms(task: str) -> dict[str, float]:
    """With their weights. The first line counts for more than the rest."""
    found: dict[str, float] = {}
    for number, line in enumerate(task.strip().split("\n")):
        weight, stems = 0.5 if number else 1.0, list[tuple[str, str]]()
        for token in _TOKEN.findall(line):
            parts = [part.lower() for part in _PARTS.split(token)]
            if parts[1:]:
                found.setdefault(folded(token), weight)
            stems += ((p, _ENDING.sub("", p)) for p in parts if len(p) > 2 and p not in _STOP)
        for _, stem in stems:
            found.setdefault(stem, weight)
        for (word, _), (_, stem) in itertools.pairwise(stems):
            found.setdefault(word + stem, weight / 2.5)
    kept = sorted((term for term in found if len(term) > 2), key=lambda term: -found[term])
    return {term: found[term] for term in kept[:_MOST_TERMS]}


def names(task: str) -> dict[str, float]:
    """The words that could be defined somewhere. Those written as code count for more."""
    marked = re.findall(r"`([^`\n]+)`|(\w+)\(|(\w+(?:\.\w+)+)|(?<=[a-z,] )([A-Z]\w+)", task)
    found = {word for groups in marked for word in re.findall(r"\w{3,}", "".join(groups))}
    found |= {word for word in re.findall(r"\w{3,}", task) if _PARTS.search(word)}
    plain = set(re.findall(r"\w{3,}", task.strip().partition("\n")[0])) - _STOP
    return dict.fromkeys(plain, 0.3) | dict.fromkeys(found, 1.0)
