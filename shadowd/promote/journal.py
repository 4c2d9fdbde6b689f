"""Makes writing a plan all or nothing, across errors and crashes."""

import contextlib
import logging
import secrets
from collections.abc import Callable
from pathlib import Path

from shadowd.errors import Code, ShadowError, from_os_error
from shadowd.promote.writer import Writer
from shadowd.store.plans import Plan
from shadowd.store.promotions import Journal, JournalState
from shadowd.store.store import Store
from shadowd.system import open_folder

log = logging.getLogger(__name__)


def write_plan(
    store: Store, root: Path, plan: Plan, now: float, record: Callable[[], None]
) -> None:
    """Writes the plan, and calls `record` within the transaction that commits it.

    Whatever this raises, `Raced` included, the workspace is as it was, unless the error's code
    is PARTIAL_ROLLBACK. The caller holds the workspace's lock.
    """
    journal_id = secrets.token_hex(4)
    with open_folder(root, "") as top:
        store.promotions.begin_journal(journal_id, root, plan, now)
        writer = Writer(top, plan, journal_id, store.blobs)
        try:
            writer.write()
            with store.database.transaction():
                record()
                store.promotions.mark_journal(journal_id, JournalState.COMMITTED)
        except BaseException as error:
            failed_at = root / writer.at
            if problem := _roll_back(store, journal_id, root, writer):
                raise ShadowError(Code.PARTIAL_ROLLBACK, problem, _PARTIAL_HINT) from error
            if isinstance(error, OSError):
                raise from_os_error(error, f"write {failed_at}, so nothing was changed") from error
            raise
        _finish(store, journal_id, writer)


def recover(store: Store, root: Path | None = None) -> None:
    """Deals with the journals that a crash left, for one workspace or for all."""
    for journal in store.promotions.journals():
        if journal.state is JournalState.PARTIAL or root not in (None, journal.workspace):
            continue
        if not journal.workspace.is_dir():  # its disk may be back later
            continue
        try:
            plan = store.promotions.journal_plan(journal.id)
        except ShadowError:
            log.exception("the journal %s cannot be read", journal.id)
            continue
        with contextlib.suppress(OSError), open_folder(journal.workspace, "") as top:
            writer = Writer(top, plan, journal.id, store.blobs)
            if journal.state is JournalState.COMMITTED:
                _finish(store, journal.id, writer)
            else:
                problem = _roll_back(store, journal.id, journal.workspace, writer)
                log.warning(
                    problem or f"rolled back an unfinished promotion in {journal.workspace}"
                )


def require_settled(store: Store, root: Path) -> None:
    """A rollback that is still owed would later take back whatever was written on top of it."""
    recover(store, root)
    for journal in store.promotions.journals():
        if journal.workspace == root and journal.state is JournalState.WRITING:
            raise ShadowError(Code.PARTIAL_ROLLBACK, _unfinished(root), _UNFINISHED_HINT)


def _unfinished(root: Path) -> str:
    return f"An unfinished promotion in {root} could not be rolled back yet."


_UNFINISHED_HINT = "The log says why. Once that is mended, the next call on it rolls it back."
_PARTIAL_HINT = "Look at those files: a name that ends in -saved holds the other version."


def open_problems(store: Store, busy: Callable[[Path], bool]) -> list[str]:
    """What `status` shows. A partial rollback is settled once its saved files are gone.

    `busy` tells the journal of a promotion under way from one that is stuck.
    """
    problems = []
    for journal in store.promotions.journals():
        if journal.state is JournalState.PARTIAL and not _settled(journal):
            problems.append(f"{_describe(journal.workspace, journal.leftovers)} {_PARTIAL_HINT}")
        elif journal.state is JournalState.WRITING and not busy(journal.workspace):
            problems.append(f"{_unfinished(journal.workspace)} {_UNFINISHED_HINT}")
    return problems


def _settled(journal: Journal) -> bool:
    saved = [path for path in journal.leftovers if path.endswith(f"-{journal.id}-saved")]
    return not any((journal.workspace / path).exists() for path in saved or journal.leftovers)


def _describe(root: Path, leftovers: tuple[str, ...]) -> str:
    return (
        f"A promotion in {root} was rolled back, except for what had been changed again "
        f"by then: {', '.join(leftovers)}."
    )


def _roll_back(store: Store, journal_id: str, root: Path, writer: Writer) -> str:
    """Returns what kept the workspace from going wholly back, if anything did."""
    try:
        leftovers = tuple(writer.roll_back())
    except OSError as error:  # the journal stays, for the next promotion or start to try again
        log.exception("rolling back %s failed", journal_id)
        return f"A promotion in {root} failed, and so did rolling it back: {error}."
    try:
        if leftovers:
            store.promotions.mark_journal(journal_id, JournalState.PARTIAL, leftovers)
        else:
            store.promotions.end_journal(journal_id)
    except ShadowError:  # rolling back once more will find nothing to do
        log.exception("the journal %s could not be closed", journal_id)
    return _describe(root, leftovers) if leftovers else ""


def _finish(store: Store, journal_id: str, writer: Writer) -> None:
    try:
        writer.finish()
        store.promotions.end_journal(journal_id)
    except (OSError, ShadowError):  # the promotion stands; `recover` tidies up later
        log.exception("tidying up after %s failed", journal_id)
