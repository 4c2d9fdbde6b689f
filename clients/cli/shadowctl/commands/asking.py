"""ask, prompt."""

import argparse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.commands.checking import ranking_table
from shadowctl.commands.files import pass_through
from shadowctl.commands.promoting import promotion_lines
from shadowctl.commands.running import add_check_options, add_run_options, run_options
from shadowctl.exits import Exit, UsageError, for_report
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line, Styled
from shadowctl.wording import count, report_lines
from shadowd_client.errors import Refused
from shadowd_client.places import find_workspace

if TYPE_CHECKING:
    from shadowd_client import Asked, Round, SentFile, Shadow

_PATHS = "files or folders to send, relative to the workspace's root; without any, they are chosen"
_OUTCOMES = {"suppressed": "taken back, as it hides problems", "refused": "not applied"}
_OUTCOMES |= {"passed": "passed", "incomplete": "nothing found, but not all was checked"}
_SAID = 12


def register(commands: shared.Commands) -> None:
    parser = shared.command(commands, "ask", _ask, "have a model make a change, until it passes")
    text = "what to do; without it, mend what `check` finds"
    parser.add_argument("task", metavar="TASK", nargs="?", default="", help=text)
    parser.add_argument("paths", metavar="PATH", nargs="*", help=_PATHS)
    text = "[models.NAME] of config.toml, by default the first; may repeat"
    parser.add_argument(
        "--model", dest="models", action="append", default=[], metavar="NAME", help=text
    )
    _add_number(parser, "--rivals", "how many try at once; by default one for each model")
    _add_number(parser, "--rounds", "how often each may try; by default 3")
    _add_number(parser, "--tokens", "the most for one question; by default 32000")
    shared.switch(parser, "--promote", "write the best change if it passes")
    parser.add_argument("--group", metavar="G", help="name the shadows after this group")
    shared.add_workspace(parser)
    add_check_options(parser, optional=False)
    shared.add_allow_unchecked(parser)
    add_run_options(parser, cwd=False)

    parser = shared.command(commands, "prompt", _prompt, "print a question to paste into a chat")
    text = "a shadow; without one, the workspace as it is now"
    parser.add_argument("id", metavar="ID", nargs="?", help=text)
    parser.add_argument("paths", metavar="PATH", nargs="*", help=_PATHS)
    parser.add_argument("--task", default="", metavar="TEXT", help="what the model is to do")
    shared.switch(parser, "--follow-up", "what to tell the model after a `try` that failed")
    _add_number(parser, "--tokens", "the most for the question; with a task, by default 32000")
    parser.add_argument("--model", metavar="NAME", help="ask for the format that suits this model")
    shared.switch(parser, "--tools", "the model can call tools")
    text = "ask for v4a, diff, pairs, json or whole instead"
    parser.add_argument("--format", metavar="F", help=text)
    shared.add_workspace(parser)


def _add_number(parser: argparse.ArgumentParser, flag: str, text: str) -> None:
    parser.add_argument(flag, type=shared.positive, default=0, metavar="N", help=text)


def _sent_lines(title: str, files: Sequence["SentFile"], tokens: int) -> Iterator[Line]:
    yield f"{title} about {count(tokens, 'token')}{':' if files else '.'}"
    for file in files:
        yield [
            Styled(f"{file.tokens:>8,}  {file.path}{'  (outline)' if file.outline else ''}", "dim")
        ]


def _ask(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    told: set[tuple[str, bool]] = set()
    names: dict[str, bool] = {}

    def show(each: "Round") -> None:
        """A file is listed the first time that it is sent."""
        title = f"{each.name}, round {each.number}:"
        if each.outcome == "sent":
            new = [file for file in each.files if (file.path, file.outline) not in told]
            told.update((file.path, file.outline) for file in new)
            what = f"{title} sending {each.model} {count(len(each.files), 'file')},"
            invocation.err.print(_sent_lines(what, new, each.tokens))
            return
        names[each.name] = each.revision > 0
        said = ": ".join(filter(None, (_OUTCOMES.get(each.outcome), each.detail)))
        invocation.err.print([f"{title} {' '.join(said.splitlines())}"])

    if not invocation.as_json:
        invocation.on_round = show
    options = shared.picked(arguments, "models", "rivals", "rounds", "tokens", "promote", "group")
    options |= shared.picked(arguments, "all_tests", "fail_fast", "allow_unchecked")
    options |= run_options(arguments)
    workspace = arguments.workspace or find_workspace()
    try:
        asked = invocation.daemon().ask(workspace, arguments.task, *arguments.paths, **options)
    except KeyboardInterrupt:
        kept = ", ".join(name for name, has_work in names.items() if has_work)
        invocation.err.print([f"Interrupted.{kept and f' The best so far is kept in {kept}.'}"])
        raise
    return _report(asked, invocation)


def _report(asked: "Asked", invocation: Invocation) -> Exit:
    promotion = asked.promotion
    data = fields(asked) | {"promotion_id": promotion.id if promotion else ""}
    invocation.warn([*asked.warnings, *(promotion.warnings if promotion else ())])
    if asked.refusal:
        if not invocation.as_json:
            invocation.out.print(_lines(asked))
        invocation.fail(Refused(**vars(asked.refusal)), data)
        return Exit.NO_ANSWER if asked.refusal.code == "model_failed" else Exit.REFUSED
    invocation.result(data, _lines(asked))
    if asked.ranking and asked.ranking[0].suppressions:
        return Exit.FINDINGS
    return for_report(asked.report) if asked.report else Exit.NO_ANSWER


def _lines(asked: "Asked") -> Iterator[Line]:
    report, promotion = asked.report, asked.promotion
    if report is None:
        said = asked.rounds[-1].reply.strip().splitlines() if asked.rounds else []
        yield from ["The model's last answer began:"] if said else ()
        yield from (f"  | {line[:200]}" for line in said[:_SAID])
    else:
        first, *rest = report_lines(report)
        hides = report.clean and not asked.passed
        yield [Styled("Not passed: the change could hide findings", "bold red")] if hides else first
        yield from (*rest, "")
    if asked.ranking[1:]:
        yield from (*ranking_table(asked.ranking), "")
    if answered := [each for each in asked.rounds if each.outcome not in ("failed", "too_long")]:
        used = f"{asked.input_tokens:,} tokens in and {asked.output_tokens:,} out"
        if not asked.input_tokens:
            used = (
                f"about {sum(r.tokens for r in answered):,} tokens in; the endpoint gave no count"
            )
        yield f"{count(len(answered), 'answer')}, with {used}."
    if promotion and not promotion.refusal:
        yield from promotion_lines(promotion)
    elif asked.ranking:
        name = asked.ranking[0].name
        yield f"Nothing was written. `shadowctl review {name}` shows it, and `promote` writes it."
    elif report:
        yield "There is nothing to mend. Give a task: shadowctl ask TASK"


def _shadow(arguments: argparse.Namespace, invocation: Invocation) -> "Shadow | None":
    """With a task, a first word that names no shadow is a path."""
    if arguments.id is None or arguments.workspace:
        return None
    try:
        return invocation.shadow(arguments)
    except Refused as refusal:
        if arguments.task and refusal.code == "unknown_id":
            return None
        raise


def _prompt(arguments: argparse.Namespace, invocation: Invocation) -> None:
    options = shared.picked(arguments, "model", "tools", "format", "task", "tokens")
    if arguments.follow_up and (arguments.id or arguments.task):
        raise UsageError("--follow-up takes no shadow and no task.")
    if not (arguments.follow_up or arguments.task.strip() or arguments.paths):
        raise UsageError("There is nothing to ask.", "Give --task TEXT, or a shadow and files.")
    if shadow := _shadow(arguments, invocation):
        prompt = shadow.prompt(*arguments.paths, **options)
    else:
        paths = filter(None, (arguments.id, *arguments.paths))
        workspace = arguments.workspace or find_workspace()
        options["follow_up"] = arguments.follow_up
        prompt = invocation.daemon().prompt(workspace, *paths, **options)
    invocation.warn(prompt.warnings)
    if invocation.as_json or invocation.out.is_terminal:
        invocation.result(fields(prompt), prompt.text.split("\n")[:-1])
    else:
        pass_through(prompt.text.encode(errors="surrogateescape"))
    if not invocation.as_json and (arguments.task or arguments.follow_up):
        invocation.err.print(_sent_lines("This holds", prompt.files, prompt.tokens))
    if not invocation.as_json and not shadow:
        text = (
            "Give the answer to `shadowctl try --check`. If that fails, use `prompt --follow-up`."
        )
        invocation.err.print([text])
