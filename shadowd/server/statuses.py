"""The one place where an error becomes a gRPC status."""

import logging
from typing import Any, NoReturn

import grpc
from google.protobuf import any_pb2
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from shadowd.errors import Code, ShadowError, from_os_error
from shadowd_client.decode import DOMAIN
from shadowd_client.escapes import to_wire

log = logging.getLogger(__name__)

_Status = grpc.StatusCode
_STATUSES = {
    **dict.fromkeys((Code.UNKNOWN_ID, Code.FILE_NOT_FOUND), _Status.NOT_FOUND),
    **dict.fromkeys((Code.NAME_TAKEN, Code.FILE_EXISTS), _Status.ALREADY_EXISTS),
    **dict.fromkeys((Code.TOO_LARGE, Code.DISK_FULL), _Status.RESOURCE_EXHAUSTED),
    **dict.fromkeys((Code.DAMAGED, Code.PARTIAL_ROLLBACK), _Status.DATA_LOSS),
    **dict.fromkeys(
        (Code.BAD_PATH, Code.BAD_ARGUMENT, Code.BAD_WORKSPACE, Code.AMBIGUOUS_ID, Code.NO_EDIT),
        _Status.INVALID_ARGUMENT,
    ),
    **dict.fromkeys((Code.MALFORMED_EDIT, Code.CUT_OFF), _Status.INVALID_ARGUMENT),
    Code.STALE_REVISION: _Status.ABORTED,
}

# Past 8 kB of trailers a client sees only RESOURCE_EXHAUSTED. The message is sent twice, once
# percent-encoded, and the rest in base 64.
_MESSAGE_BYTES, _HINT_BYTES, _DETAIL_BYTES = 700, 2800, 300


async def abort(context: Any, error: Exception, log_path: str) -> NoReturn:
    if isinstance(error, OSError):
        log.warning("a call failed", exc_info=error)
        error = from_os_error(error, f"use {error.filename or 'the disk'}")
    if isinstance(error, ShadowError):
        status = _STATUSES.get(error.code, _Status.FAILED_PRECONDITION)
        reason, message, hint, details = error.code.value, error.message, error.hint, error.details
    else:
        log.error("a call failed", exc_info=error)
        status, reason, details = _Status.INTERNAL, "internal", {}
        message = f"shadowd met an internal error ({type(error).__name__}: {error})."
        hint = f"Please report it, with the end of {log_path}."
    metadata = {key: _cut(value, _DETAIL_BYTES) for key, value in details.items()}
    metadata["hint"] = _cut(hint, _HINT_BYTES)
    detail = any_pb2.Any()
    detail.Pack(error_details_pb2.ErrorInfo(reason=reason, domain=DOMAIN, metadata=metadata))
    rich = status_pb2.Status(
        code=status.value[0], message=_cut(message, _MESSAGE_BYTES), details=[detail]
    )
    await context.abort_with_status(rpc_status.to_status(rich))
    raise AssertionError("abort returned")


def _cut(text: str, limit: int) -> str:
    """Cuts the middle, as a cause tends to come last."""
    data = to_wire(text).encode()
    if len(data) > limit:
        data = data[: limit // 2] + b" [...] " + data[7 - limit // 2 :]
    return data.decode(errors="ignore")
