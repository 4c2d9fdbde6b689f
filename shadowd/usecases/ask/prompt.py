"""`prompt`: a question to paste into a chat, and the follow-up to a `try` that failed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.context.files import Files
from shadowd.context.packing import Shown, pack, tokens
from shadowd.context.ranking import Ranking
from shadowd.context.withholding import withheld
from shadowd.edits.apply import MAX_EDIT_BYTES
from shadowd.edits.prompt import RULES, as_text, build_prompt, fenced, files_markdown, format_for
from shadowd.entries import Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.promote.unsaved import Unsaved
from shadowd.shadows.draft import Draft, Drafts
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.shadows import Shadow
from shadowd.usecases.ask import feedback
from shadowd.usecases.ask.question import DEFAULT_TOKENS, Task, brief, check_budget, question
from shadowd.usecases.open import Open, OpenOptions
from shadowd.usecases.trial import Failure
from shadowd.workspace.scanner import no_progress

_AGAIN = "Nothing of it was kept. Give the whole change again, against the files as they were."


@dataclass(frozen=True, slots=True)
class PromptOptions:
    """The proto explains it."""

    task: Task
    model: str = ""
    tools: bool = False
    format: str = ""
    tokens: int = 0
    follow_up: bool = False


@dataclass(frozen=True, slots=True)
class Prompted:
    text: str
    format: str
    files: list[Shown]
    warnings: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[RelPath]:
        return [file.path for file in self.files]

    @property
    def tokens(self) -> int:
        return tokens(self.text)


@dataclass(frozen=True, slots=True)
class Prompt:
    """It blocks."""

    open: Open
    drafts: Drafts
    lifecycle: Lifecycle
    unsaved: Unsaved
    failures: Mapping[Path, Failure]

    def of_shadow(self, reference: str, options: PromptOptions) -> tuple[Shadow, Prompted]:
        if options.follow_up:
            message = "A follow-up is to the workspace's last `try`, so it takes no shadow."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Leave it out.")
        with self.drafts.reading(reference) as draft:
            return draft.shadow, self._make(draft, options)

    def of_workspace(self, folder: str, options: PromptOptions) -> Prompted:
        shadow = self.open(OpenOptions(folder), no_progress).shadow
        try:
            return self._make(self.drafts.of(shadow), options)
        finally:
            self.lifecycle.close([shadow], purge=True)

    def _make(self, draft: Draft, options: PromptOptions) -> Prompted:
        task, budget = options.task, options.tokens or DEFAULT_TOKENS
        check_budget(budget)
        if options.format not in ("", *RULES):
            message = f"There are no instructions for {options.format[:40]!r}."
            raise ShadowError(Code.BAD_ARGUMENT, message, f"The formats are {', '.join(RULES)}.")
        chosen = options.format or format_for(options.model, tools=options.tools)
        if not (options.follow_up or task.text.strip() or options.tokens):
            return _as_named(draft, list(task.paths), chosen)
        files = Files(draft.store, draft.workspace, draft.shadow.head)
        if options.follow_up:
            return self._follow_up(draft, files, budget)
        found = brief(draft, files, task, self.unsaved.within(draft.shadow.workspace))
        asked = question(found, files, chosen, budget)
        return Prompted(asked.text, chosen, asked.files)

    def _follow_up(self, draft: Draft, files: Files, budget: int) -> Prompted:
        if not (failure := self.failures.get(draft.shadow.workspace)):
            message = "The last `try` here did not fail, or the daemon has restarted since."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Run `shadowctl try --check` first.")
        if isinstance(found := failure.found, ShadowError):
            reply = failure.reply if found.code is Code.NO_EDIT else ""  # the chat has it
            said = feedback.of_refusal(found, reply, files)
            texts = [said.text]
        else:
            said = feedback.of_report(found, files, failure.variables)
            texts = [said.text and f"Your change breaks this:\n\n{said.text}"]
            texts += [feedback.of_suppressions(found.suppressions)] if found.suppressions else []
        if failure.output is not None:
            output = fenced(withheld(failure.output, files, failure.variables))
            texts.append(f"With your change, the test command fails:\n\n{output}")
        text = "\n\n".join(filter(None, (*texts, "" if said.is_request else _AGAIN)))
        shown = pack(files, said.wanted, Ranking({}, {}), budget - tokens(text))
        quoted = files_markdown((file.path, file.text) for file in shown)
        parts = text, quoted and f"## Files, without your change\n\n{quoted}"
        return Prompted("\n\n".join(filter(None, parts)) + "\n", "", shown)


def _as_named(draft: Draft, names: list[str], format_name: str) -> Prompted:
    """Whole, whatever their size. A folder stands for its text files; a file must be one."""
    if not names:
        raise ShadowError(Code.BAD_ARGUMENT, "No file is named.", "Name files, or give a task.")
    blobs, named = draft.store.blobs, [draft.path(name, root_ok=True) for name in names]
    entries = dict(file for path in named for file in draft.files_under(path))
    if sum(blobs.size(entry.digest) for entry in entries.values()) > MAX_EDIT_BYTES:
        message = f"Those files hold more than {MAX_EDIT_BYTES >> 20} MB."
        raise ShadowError(Code.TOO_LARGE, message, "Name fewer.")
    files, warnings = [], []
    for path, entry in entries.items():
        if (text := as_text(path, blobs.load(entry))) is not None:
            files.append(Shown(path, text))
            continue
        what = "a symlink" if entry.kind is Kind.SYMLINK else "a binary file"
        if path in named:
            raise ShadowError(Code.NOT_TEXT, f"{path} is {what}.", "Name text files only.")
        warnings.append(f"{path} is {what}, and was left out.")
    text = build_prompt([(file.path, file.text) for file in files], format_name)
    return Prompted(text, format_name, files, warnings)
