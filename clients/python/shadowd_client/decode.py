"""From the wire to the types in `results.py`, field by field, and from a status to an error."""

import dataclasses
import functools
from collections.abc import Callable
from datetime import UTC
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from shadowd_client import results
from shadowd_client.errors import NeedsAttention, Refused, ShadowdError, Unavailable
from shadowd_client.escapes import from_wire

T = TypeVar("T")

DOMAIN = "shadowd"

_RESULT_NAMES = {"Shadow": "ShadowInfo"}


def decode(kind: type[T], message: Message) -> T:
    return kind(*(read(message) for read in _readers(kind, message.DESCRIPTOR)))  # type: ignore[arg-type]


@functools.cache
def _readers(kind: Any, descriptor: Any) -> list[Callable[[Message], object]]:
    return [_reader(descriptor.fields_by_name[field.name]) for field in dataclasses.fields(kind)]


def _reader(field: Any) -> Callable[[Message], object]:
    name, convert = field.name, _converter(field)
    if field.is_repeated:
        return lambda message: [convert(item) for item in getattr(message, name)]
    if field.message_type:
        return lambda message: convert(getattr(message, name)) if message.HasField(name) else None
    return lambda message: convert(getattr(message, name))


def _converter(field: Any) -> Callable[[Any], object]:
    if field.enum_type:
        values = field.enum_type.values
        prefix = values[0].name.removesuffix("UNSPECIFIED")
        names = {value.number: value.name.removeprefix(prefix).lower() for value in values}
        return lambda number: names.get(number, "unknown")
    if not field.message_type:
        return from_wire if field.type == field.TYPE_STRING else lambda value: value
    if (name := field.message_type.name) == "Timestamp":
        return lambda stamp: stamp.ToDatetime(UTC)
    return lambda value: decode(getattr(results, _RESULT_NAMES.get(name, name)), value)


def error_of(failure: Any) -> ShadowdError:
    """Takes a failed call of either API."""
    from google.rpc import error_details_pb2, status_pb2

    for key, value in failure.trailing_metadata() or ():
        if key != "grpc-status-details-bin":
            continue
        status, info = status_pb2.Status.FromString(value), error_details_pb2.ErrorInfo()
        if any(detail.Unpack(info) for detail in status.details) and info.domain == DOMAIN:
            details = {key: from_wire(value) for key, value in info.metadata.items()}
            kind = {"partial_rollback": NeedsAttention, "internal": Unavailable}.get(
                info.reason, Refused
            )
            return kind(info.reason, from_wire(status.message), details.pop("hint", ""), details)
    if failure.code() is grpc.StatusCode.UNIMPLEMENTED:
        message = "The running shadowd is too old for this call."
        return Unavailable("old_daemon", message, "`shadowctl restart` keeps every shadow.")
    if failure.code() is grpc.StatusCode.RESOURCE_EXHAUSTED:
        return Refused("too_large", f"The message is too large: {failure.details()}.", "Split it.")
    message = f"shadowd did not answer: {failure.details()}."
    return Unavailable("no_answer", message, "Try again. Shadows survive a restart or a crash.")
