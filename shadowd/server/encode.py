"""From the daemon's values to protobuf messages, field by field. The client decodes likewise."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from shadowd_client.escapes import to_wire
from shadowd_client.v1 import shadow_pb2 as pb

M = TypeVar("M", bound=Message)


def encode(kind: type[M], /, *sources: object, **given: object) -> M:
    """A field that is not given is the attribute of its name in the first source that has one.

    If there are sources, no field may be left over. None leaves a field unset.
    """
    converters = _converters(kind.DESCRIPTOR)
    for source in sources:
        wanted = converters.keys() - given.keys()
        given |= {
            n: getattr(source, n) for n in wanted if source is sources[-1] or hasattr(source, n)
        }
    return kind(**{name: converters[name](v) for name, v in given.items() if v is not None})


@functools.cache
def _converters(descriptor: Any) -> dict[str, Callable[[Any], object]]:
    def of(field: Any) -> Callable[[Any], object]:
        convert = _converter(field)
        return (lambda values: list(map(convert, values))) if field.is_repeated else convert

    return {field.name: of(field) for field in descriptor.fields}


def _converter(field: Any) -> Callable[[Any], object]:
    if field.enum_type:
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        return lambda member: prefix + member.name
    if not field.message_type:
        return (lambda v: to_wire(str(v))) if field.type == field.TYPE_STRING else lambda v: v
    if field.message_type.name == "Timestamp":
        return lambda time: Timestamp(seconds=int(time), nanos=int(time % 1 * 1000) * 10**6)
    kind = getattr(pb, field.message_type.name)
    return lambda value: value if isinstance(value, Message) else encode(kind, value)
