"""What a model is sent. Each question is complete in itself, so none outgrows the budget."""

import contextlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from shadowd.context import words
from shadowd.context.files import Files
from shadowd.context.history import history
from shadowd.context.packing import Shown, Wanted, pack, tokens
from shadowd.context.ranking import Ranking, rank
from shadowd.edits.prompt import fenced, files_markdown, instructions
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import Lines
from shadowd.paths import RelPath
from shadowd.shadows.draft import Draft
from shadowd.workspace.committed import committed

DEFAULT_TOKENS, FEWEST_TOKENS = 32_000, 1000
_ASKING = """\
If you must read a file first, answer with nothing but `Need: PATH`, one line for each file."""
_OUTLINES = """\
## Outlines

These files are shown in part: `⋮ 20-57` stands for those lines, and `Need: PATH:30` asks for them.
Never give one of these files in full."""


@dataclass(frozen=True, slots=True)
class Task:
    """As the user gives it."""

    text: str
    paths: Sequence[str] = ()
    """Only these are sent. Without any, files are chosen."""
    open_paths: Sequence[str] = ()
    selection: Lines | None = None


@dataclass(frozen=True, slots=True)
class Brief:
    """A task, with the files that were found for it."""

    task: str
    wanted: Wanted
    ranking: Ranking
    only_file: str = ""
    """If the user has named just one. An answer then need not name it."""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    files: list[Shown]

    @property
    def whole(self) -> set[RelPath]:
        return {file.path for file in self.files if not file.outline}


def check_budget(budget: int) -> None:
    if 0 < budget < FEWEST_TOKENS:
        message = f"{budget} tokens are too few for a question."
        raise ShadowError(Code.BAD_ARGUMENT, message, f"Allow {FEWEST_TOKENS:,} or more.")


def brief(draft: Draft, files: Files, task: Task, unsaved: Iterable[RelPath]) -> Brief:
    """It blocks."""
    text = task.text.strip()
    wanted: dict[RelPath, Sequence[int]] = {}
    if lines := task.selection:
        path = _named(draft, files, lines.path)[0]
        selected = "\n".join(files[path].split("\n")[max(lines.first, 1) - 1 : lines.last])
        text += f"\n\nThis is about lines {lines.first}-{lines.last} of `{path}`"
        text += f":\n\n{fenced(selected)}" if len(selected) < 4000 else "."
        wanted[path] = range(lines.first, lines.last + 1)
    wanted = {path: () for name in task.paths for path in _named(draft, files, name)} | wanted
    if task.paths:
        ranking = rank({path: files[path] for path in wanted}, text)
        wanted = dict(sorted(wanted.items(), key=lambda item: -ranking.scores.get(item[0], 0)))
        only = next(iter(wanted)) if len(wanted) == 1 else ""
        return Brief(text, wanted, Ranking({}, ranking.terms), only)
    at_hand = [*wanted, *unsaved, *_changed(draft)]
    for name in task.open_paths:
        with contextlib.suppress(ShadowError):  # an editor also has files from elsewhere
            at_hand.append(draft.path(name))
    own = files.own()
    at_hand = [path for path in dict.fromkeys(at_hand) if path in own]
    return Brief(text, wanted, rank(own, text, at_hand, history(draft.workspace)))


def _named(draft: Draft, files: Files, name: str) -> list[RelPath]:
    named = draft.path(name, root_ok=True)
    inside = [path for path, _ in draft.files_under(named) if path in files]
    if not inside:
        message = f"{named or 'Every file'} is ignored or named like a secret, so it is not sent."
        raise ShadowError(Code.HIDDEN, message, "Put what the model must know into the task.")
    if not (texts := list(filter(files.is_text, inside))):
        raise ShadowError(Code.NOT_TEXT, f"{named} holds no text.", "Name text files only.")
    return texts


def _changed(draft: Draft) -> list[RelPath]:
    """In the shadow, or before it and not committed."""
    start = draft.shadow.base
    with contextlib.suppress(ShadowError):  # there is no commit outside git
        start = committed(draft.workspace, draft.store, "").tree
    return [change.path for change in draft.store.trees.diff(start, draft.shadow.head)]


def question(brief: Brief, files: Files, format_name: str, budget: int, news: str = "") -> Question:
    """It blocks. `news` is what came of the last answer."""
    wanted = {path: lines for path, lines in brief.wanted.items() if path in files}
    if (length := tokens(news)) > budget // 3:
        news = news[: len(news) * (budget // 3) // length].rpartition("\n")[0] + "\n\n[cut short]"
    end = "\n\n".join(filter(None, (brief.task and f"## Task\n\n{brief.task}", news)))
    room = budget - tokens(end + _ASKING + _OUTLINES + instructions(format_name, wanted)) - 50
    if room < 0:
        message = f"The task alone takes more than the {budget:,} tokens that a question may have."
        raise ShadowError(Code.TOO_LARGE, message, "Shorten it, or raise --tokens or `context`.")
    shown = pack(files, wanted, brief.ranking, int(room * 0.97))
    paths = [file.path for file in shown]
    parts = ["## Files", files_markdown((f.path, f.text) for f in shown if not f.outline)]
    if outlines := [(file.path, file.text) for file in shown if file.outline]:
        parts += _OUTLINES, files_markdown(outlines)
    rest = (path for path in (*wanted, *brief.ranking.scores) if path not in paths)
    if others := _first(rest, min(room - sum(file.tokens for file in shown), room // 30)):
        parts += "## Some other files", "\n".join(others)
    parts += "## How to answer", instructions(format_name, paths), _ASKING, end
    return Question("\n\n".join(filter(None, parts)) + "\n", shown)


def _first(paths: Iterable[RelPath], room: int) -> list[RelPath]:
    some = list(dict.fromkeys(itertools.islice(paths, 200)))
    sums = itertools.accumulate(tokens(path) + 1 for path in some)
    return [path for path, total in zip(some, sums, strict=True) if total <= room]


def wanting(brief: Brief, more: Wanted) -> Brief:
    """What is wanted last comes first."""
    terms = dict.fromkeys(words.terms(words.plain(brief.task)), 1.0) | brief.ranking.terms
    wanted = {**more, **{path: lines for path, lines in brief.wanted.items() if path not in more}}
    return replace(brief, wanted=wanted, ranking=replace(brief.ranking, terms=terms))
