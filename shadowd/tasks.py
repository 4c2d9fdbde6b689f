"""How tasks wait. A cancellation ends a wait at once, and never a piece of work half-way."""

import asyncio
import contextlib
import itertools
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

client: ContextVar[str] = ContextVar("client", default="")
"""Whose call is being served."""


class Shares:
    """Gives each client a few places, so that its other tasks wait behind its own alone."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._shares = weakref.WeakValueDictionary[object, asyncio.Semaphore]()

    def of(self, what: object) -> asyncio.Semaphore:
        return self._shares.setdefault((client.get(), what), asyncio.Semaphore(self._places))


async def to_the_end(work: Awaitable[T]) -> T:
    """A cancellation takes effect only once the work is over, so its locks are held until then."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        while not task.done():
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([task])
        forget(task)
        raise


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await to_the_end(asyncio.to_thread(function, *args, **kwargs))


async def together(works: Iterable[Awaitable[T]]) -> list[T]:
    """Waits for them all, and then raises the first one's error, if any had one."""
    results: list[T] = []
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


async def side_by_side(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first error cancels the others, and is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


@contextlib.contextmanager
def counting_seconds(tell: Callable[[int], object]) -> Iterator[None]:
    """Tells each second how many have passed."""

    async def tick() -> None:
        for seconds in itertools.count(1):
            await asyncio.sleep(1)
            tell(seconds)

    (task := asyncio.create_task(tick())).add_done_callback(forget)
    try:
        yield
    finally:
        task.cancel()


def forget(task: "asyncio.Future[T]") -> None:
    """Marks its error as seen, where no client is left to hear of it."""
    if not task.cancelled():
        task.exception()


async def first_of(*works: Awaitable[T]) -> T:
    """The outcome of the one that ends first, or of the earliest of those. The rest are ended."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
            task.add_done_callback(forget)
        await to_the_end(asyncio.wait(tasks))
    return next(task for task in tasks if not task.cancelled()).result()
