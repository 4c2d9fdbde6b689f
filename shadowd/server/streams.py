"""How replies travel: progress while the work goes on, then the result in parts of bounded size."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.tasks import forget
from shadowd.workspace.scanner import Progress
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
) -> T:
    """Sends only the latest state, so a slow reader holds up nothing."""
    latest: list[tuple[str, int, int]] = []

    def progress(activity: str, done: int, total: int) -> None:
        if stopping():  # ends a long scan, which no cancellation reaches in its thread
            raise ShadowError(Code.IO_ERROR, "shadowd is stopping.", "Try again.")
        latest[:] = [(activity, done, total)]

    task = asyncio.ensure_future(work(progress))
    task.add_done_callback(forget)
    try:
        while not (await asyncio.wait([task], timeout=_QUIET))[0]:
            if latest:
                activity, done, total = latest.pop()
                report = pb.Progress(activity=activity, done=done, total=total)
                await context.write(reply_type(progress=report))
        return task.result()
    finally:
        task.cancel()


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
