"""Replies that are read item by item, for as long as they last."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

import grpc

from shadowd_client.decode import error_of
from shadowd_client.errors import Unavailable

T = TypeVar("T")


class Closing(ABC):
    """Leaving its `with` or `async with` block closes it."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class _Items(Closing, Generic[T]):
    def __init__(self, reply: Any, read: Callable[[Any], T]) -> None:
        self._reply = reply
        self._read = read
        self._ahead: list[T] = []

    def close(self) -> None:
        """Ends the iteration, also from another thread or task."""
        self._reply.cancel()

    def _begin_with(self, first: T | None) -> Self:
        if first is None:
            raise Unavailable("no_answer", "The daemon is stopping.", "Try again.")
        self._ahead.append(first)
        return self


class Stream(_Items[T]):
    def start(self) -> Self:
        """Waits for the first item, which shows that the daemon is listening."""
        return self._begin_with(next(self, None))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        try:
            return self._ahead.pop() if self._ahead else self._read(next(self._reply))
        except grpc.RpcError as failure:
            raise StopIteration if self._reply.cancelled() else error_of(failure) from None


class AsyncStream(_Items[T]):
    async def start(self) -> Self:
        return self._begin_with(await anext(self, None))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if self._ahead:
            return self._ahead.pop()
        try:
            part = grpc.aio.EOF if self._reply.cancelled() else await self._reply.read()
        except grpc.RpcError as failure:
            raise error_of(failure) from None
        if part is grpc.aio.EOF:
            raise StopAsyncIteration
        return self._read(part)
