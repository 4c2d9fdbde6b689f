"""How replies travel: progress while the work goes on, then the result in parts of bounded size."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, TypeVar

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.lint import early
from shadowd.lint.report import Finding
from shadowd.server import replies
from shadowd.tasks import forget
from shadowd.workspace.scanner import Progress
from shadowd_client.calls.base import EARLY_FINDINGS
from shadowd_client.v1 import shadow_pb2 as pb

T = TypeVar("T")
M = TypeVar("M", bound=Message)

PART_BYTES = 1 << 20
_QUIET = 0.25  # a call that is done by then reports no progress


async def with_progress(
    context: Any,
    reply_type: Callable[..., Message],
    work: Callable[[Progress], Awaitable[T]],
    stopping: Callable[[], bool],
    news: "asyncio.Queue[pb.Progress]",
) -> T:
    """Sends all of `news`, but only the latest state, so a slow reader holds up nothing."""
    latest: list[tuple[str, int, int]] = []

    def progress(activity: str, done: int, total: int) -> None:
        if stopping():  # ends a long scan, which no cancellation reaches in its thread
            raise ShadowError(Code.IO_ERROR, "shadowd is stopping.", "Try again.")
        latest[:] = [(activity, done, total)]

    told: set[object] = set()

    def hear(findings: Sequence[Finding]) -> None:
        if fresh := [f for f in findings if f._replace(fixes=()) not in told]:
            told.update(f._replace(fixes=()) for f in fresh)
            news.put_nowait(pb.Progress(findings=map(replies.finding, fresh)))

    is_asked = EARLY_FINDINGS in map(tuple, context.invocation_metadata() or ())
    early.listener.set(hear if is_asked else None)
    task, waiting = asyncio.ensure_future(work(progress)), asyncio.ensure_future(news.get())
    task.add_done_callback(forget)
    try:
        while not task.done() or waiting.done() or not news.empty():
            either: list[asyncio.Future[Any]] = [waiting] if task.done() else [task, waiting]
            await asyncio.wait(either, timeout=_QUIET, return_when=asyncio.FIRST_COMPLETED)
            if waiting.done():
                for part in parts(waiting.result()):
                    await context.write(reply_type(progress=part))
                waiting = asyncio.ensure_future(news.get())
            elif latest and not task.done():
                activity, done, total = latest.pop()
                report = pb.Progress(activity=activity, done=done, total=total)
                await context.write(reply_type(progress=report))
        return task.result()
    finally:
        task.cancel()
        waiting.cancel()


def parts(message: M) -> Iterator[M]:
    """Splits a message into parts that merge back into it."""
    if message.ByteSize() <= PART_BYTES:
        yield message
        return
    rest = type(message)()
    for field, value in message.ListFields():
        if field.is_repeated:
            part, size = type(message)(), 0
            for item in value:
                getattr(part, field.name).append(item)
                size += item.ByteSize() if isinstance(item, Message) else len(item)
                if size > PART_BYTES:
                    yield part
                    part, size = type(message)(), 0
            yield part
        elif isinstance(value, Message):
            yield from (type(message)(**{field.name: inner}) for inner in parts(value))
        elif isinstance(value, bytes) or field.full_name == "shadowd.v1.PromptResponse.text":
            step = PART_BYTES if isinstance(value, bytes) else PART_BYTES // 4
            for start in range(0, len(value), step):
                yield type(message)(**{field.name: value[start : start + step]})
        else:
            setattr(rest, field.name, value)
    yield rest
