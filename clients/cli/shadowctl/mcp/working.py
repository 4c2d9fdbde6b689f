"""The tools that change shadows or run commands. A docstring here is what the model reads."""

import secrets
from dataclasses import replace
from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from shadowctl.invocation import fields
from shadowctl.mcp.names import leftovers, locate, origin
from shadowctl.mcp.replies import brief_tests, listed, reply, report_reply
from shadowctl.mcp.scope import Scope
from shadowctl.wording import count, outcome, policy_text, some_files
from shadowd_client import (
    AsyncShadow,
    Candidate,
    CommandResult,
    Refused,
    Report,
    Revision,
    ShadowdError,
)

Seconds = Annotated[float, Field(gt=0, le=3600)]

_OUTPUT_START, _OUTPUT_END, _RIVAL_OUTPUT = 2000, 6000, 600
_OWN_RULES = (".shadowd.toml", ".shadowignore", ".cursorignore")


async def try_edit(
    scope: Scope, edit: str, shadow_id: str = "", path: str = "", quick: bool = False
) -> CallToolResult:
    """Apply an edit to a shadow (a private copy of the workspace) and learn what it breaks
    anywhere in the project. No real file changes. Without shadow_id it opens a new shadow; pass
    the returned shadow_id to go on there, broken steps included, until the report is clean, then
    `check` it. `edit` is a unified diff, a `*** Begin Patch`, SEARCH/REPLACE blocks or whole
    files in code fences with the path above each; `path` names the file if the text does not. An
    empty edit with a shadow_id only lints that shadow. `quick` lints just the changed files."""
    if not shadow_id:
        trial = await scope.daemon.try_edit(
            scope.workspace, edit, path=path, keep=True, quick=quick
        )
        return report_reply(trial.report, trial.result.warnings)
    shadow = await scope.shadow(shadow_id)
    if not edit and not path:
        return report_reply(await shadow.lint(quick))
    return await _checked(shadow, await shadow.apply(edit, path), quick=quick)


async def _checked(
    shadow: AsyncShadow, change: Revision, did: str = "", *, quick: bool = False
) -> CallToolResult:
    try:
        return report_reply(await shadow.lint(quick), change.warnings, did)
    except ShadowdError as error:
        message = f"That is revision {change.revision} of {shadow.id}, but it was not checked."
        raise ShadowdError(error.code, f"{message} {error.message}", error.hint) from None


async def check(scope: Scope, shadow_id: str = "", all_tests: bool = False) -> CallToolResult:
    """Lint a shadow, and run the project's build, formatters and the tests that its changes can
    affect, in a sandbox. It lists only what the changes break, not what failed before or is flaky.
    Without shadow_id it checks the workspace's uncommitted changes. For a quick lint with no
    tests, give try_edit an empty edit."""
    if not shadow_id:
        return report_reply(await scope.daemon.check(scope.workspace, all_tests=all_tests))
    return report_reply(await (await scope.shadow(shadow_id)).check(all_tests))


async def rename(
    scope: Scope,
    symbol: str,
    new_name: str,
    path: str = "",
    line: Annotated[int, Field(ge=0, le=1_000_000_000)] = 0,
    shadow_id: str = "",
) -> CallToolResult:
    """Rename `symbol`, such as total or Cart.total, and all its uses, with a language server, and
    lint. If several things have that name they are listed; `path`, and a `line` on which it is
    written, choose one. Without shadow_id it opens a new shadow."""
    async with scope.changing(shadow_id) as shadow:
        revision = shadow.revision
        at = await origin(shadow, await locate(shadow, symbol, path, line), symbol)
        done = await shadow.rename_symbol(
            at.path, at.line, at.column, new_name, if_revision=revision
        )
    files = some_files(done.files, len(done.files))
    did = f"Renamed {symbol} of {at.path}:{at.line} to {new_name}, in {files}."
    did += await leftovers(shadow, symbol)
    return await _checked(shadow, done, did if done.files else "Nothing changed.")


async def sync(scope: Scope, shadow_id: str) -> CallToolResult:
    """Bring what has changed in the real workspace since a shadow was opened into it, keeping the
    shadow's own changes, and lint. A conflict refuses it."""
    shadow = await scope.shadow(shadow_id)
    done = await shadow.sync()
    did = f"From the workspace came {some_files(done.files, len(done.files))}."
    return await _checked(shadow, done, did if done.files else "No file came in.")


async def rewind(
    scope: Scope, shadow_id: str, revision: Annotated[int, Field(ge=0, le=1_000_000_000)]
) -> CallToolResult:
    """Put a shadow's files back as they were at an earlier revision (0 is the base), and check
    it. This makes a new revision, so it can be rewound too."""
    shadow = await scope.shadow(shadow_id)
    return await _checked(shadow, await shadow.rewind(revision))


async def run(
    scope: Scope, command: str, shadow_id: str = "", timeout_seconds: Seconds = 120
) -> CallToolResult:
    """Run a shell command, such as the tests, in a shadow: at the workspace's root, with its
    dependencies, in the user's sandbox (no network by default). Files that it changes become a
    revision of the shadow. Without shadow_id it opens a new shadow."""
    start, end, total = bytearray(), bytearray(), 0
    async with (
        scope.changing(shadow_id) as shadow,
        await shadow.spawn(command, timeout=timeout_seconds, default_limits=True) as process,
    ):
        await process.end_input()
        async for part in process:
            data = part.stdout or part.stderr
            total, room = total + len(data), _OUTPUT_START - len(start)
            start += data[:room]
            end = (end + data[room:])[-_OUTPUT_END:]
        done = await process.wait()
    lost = total - len(start) - len(end)
    gap = f"\n[{lost:,} bytes were cut here.]\n".encode() if lost else b""
    output = (start + gap + end).decode(errors="replace")
    lines = [_ran(done), f"shadow_id {shadow.id}, revision {done.revision}"]
    if done.files:
        lines.append(f"It changed {some_files(done.files, done.changed_files)}.")
    lines += (f"Warning: {warning}" for warning in done.warnings[:20])
    facts = {k: v for k, v in fields(done).items() if k not in ("output_tail", "changed_tests")}
    return reply(facts | {"output": output, "cut_bytes": lost}, [*lines, output])


def _ran(done: CommandResult) -> str:
    policy = policy_text(done.policy, done.sandbox)
    return f"The command {outcome(done)} ({done.seconds:.1f} s, {policy})"


async def fork(
    scope: Scope, shadow_id: str = "", count: Annotated[int, Field(ge=1, le=16)] = 2
) -> CallToolResult:
    """Make `count` rival copies of a shadow, or of the workspace. Try another approach in each,
    then `compare` their group."""
    group = f"rivals-{secrets.token_hex(3)}"
    async with scope.looking(shadow_id) as parent:
        ids = [(await parent.fork(group=group)).id for _ in range(count)]
    return reply({"group": group, "shadow_ids": ids}, [f"group {group}: {', '.join(ids)}"])


async def compare(
    scope: Scope, group: str, command: str = "", timeout_seconds: Seconds = 120, check: bool = False
) -> CallToolResult:
    """Lint each shadow of a group from `fork`, and rank them, best first. With `check` it runs the
    affected tests in each, and it runs `command` if given."""
    known = [*(await scope.daemon.status()).shadows, *await scope.daemon.restorable()]
    members = [s for s in known if (s.workspace, s.group) == (scope.workspace, group) and group]
    if not [await scope.shadow(member.id) for member in members if member.state != "closed"]:
        message = f"This workspace has no open shadow in the group {group[:100]!r}."
        raise Refused("unknown_id", message, "`fork` makes a group.")
    found = await scope.daemon.compare(group, command or None, timeout=timeout_seconds, check=check)
    brief = (replace(c, tests=c.tests and brief_tests(c.tests, 3)) for c in found.ranking)
    ranking = [fields(c) | {"run": c.run and _brief(c.run)} for c in brief]
    lines = [f"{place}. {_standing(c)}" for place, c in enumerate(found.ranking, 1)]
    return reply({"group": group, "ranking": ranking}, listed(lines))


def _brief(done: CommandResult) -> dict[str, object]:
    keys = ("exit_code", "timed_out", "policy", "changed_tests")
    tail = done.output_tail[-_RIVAL_OUTPUT:].decode(errors="replace")
    return {key: getattr(done, key) for key in keys} | {"output_tail": tail}


def _standing(c: Candidate) -> str:
    verdict = f"{count(c.errors, 'new error')}, {count(c.warnings, 'new warning')}"
    if c.tests:
        verdict = f"{count(len(c.tests.introduced), 'broken test')}, {verdict}"
    facts = ["clean" if c.clean else verdict + ("" if c.complete else ", incomplete")]
    facts += [count(c.suppressions, "suppression")] if c.suppressions else []
    facts.append(f"{count(c.changed_files, 'file')} changed, +{c.added} -{c.removed}")
    text = f"{c.id}: {', '.join(facts)}"
    if c.run:
        text += f". {_ran(c.run)}" + (", with changed tests" if c.run.changed_tests else "")
        text += "" if c.run.passed else f". Its output ends:\n{_brief(c.run)['output_tail']}"
    return text


async def close(scope: Scope, shadow_id: str) -> CallToolResult:
    """Close a shadow that you no longer need. The user can restore it. Leave finished work that
    is not promoted open, for the user to review."""
    shadow = await scope.shadow(shadow_id)
    await shadow.close()
    return reply({"shadow_id": shadow.id}, [f"Closed {shadow.id}."])


async def promote(scope: Scope, shadow_id: str, check: bool = False) -> CallToolResult:
    """Write a shadow's changes to the user's real files, all or nothing. Do this last, once it is
    clean and the tests pass; with `check` it is refused otherwise. The user can undo it."""
    shadow = await scope.shadow(shadow_id)
    report = await (shadow.check() if check else shadow.lint())
    await _require_no_review(shadow, report)
    try:
        done = await shadow.promote(if_revision=report.revision, require_clean=check, check=check)
    except Refused as refusal:
        if refusal.conflicts and all(c.kind != "unsaved" for c in refusal.conflicts):
            refusal.hint = "Make the change again in a new shadow, or ask the user to settle it."
        raise
    lines = [f"{file.change} {file.path}" for file in done.files]
    title = f"Promoted {count(len(lines), 'file')} as {done.id}" if lines else "Nothing new"
    warnings = [*done.warnings, *([] if report.clean else ["Its report is not clean."])]
    data = {key: getattr(done, key) for key in ("promotion_id", "shadow_id", "revision", "files")}
    return reply(data | {"warnings": warnings}, [title, *listed(lines), *warnings])


async def _require_no_review(shadow: AsyncShadow, report: Report) -> None:
    """An agent may neither silence its checks nor loosen its own limits unseen."""
    changed = {p for f in (await shadow.diff(stat=True)).files for p in (f.path, f.old_path)}
    rules = sorted(path for path in changed if path.casefold() in _OWN_RULES)
    if rules or report.suppressions:
        path = rules[0] if rules else report.suppressions[0].path
        why = "sets your own limits" if rules else "could hide findings"
        message = f"Nothing was written: the change to {path} {why}."
        hint = f"Take that part out, or ask the user to review and promote {shadow.id}."
        raise Refused("suppressed", message, hint)
