"""The one error type. The server maps its code to a gRPC status; nothing else interprets it."""

import errno
from collections.abc import Mapping
from enum import StrEnum, auto

FREE_SPACE = "Free some space, then try again."


class Code(StrEnum):
    """Public: programs match on these values, so none is ever renamed."""

    BAD_PATH = auto()
    BAD_ARGUMENT = auto()
    BAD_CONFIG = auto()
    BAD_WORKSPACE = auto()
    WORKSPACE_GONE = auto()
    UNKNOWN_ID = auto()
    AMBIGUOUS_ID = auto()
    NAME_TAKEN = auto()
    SHADOW_CLOSED = auto()
    STALE_REVISION = auto()
    FILE_NOT_FOUND = auto()
    FILE_EXISTS = auto()
    NOT_A_FILE = auto()
    NOT_TEXT = auto()
    NO_EDIT = auto()
    MALFORMED_EDIT = auto()
    CUT_OFF = auto()
    PLACEHOLDER = auto()
    FRAGMENT = auto()
    NO_MATCH = auto()
    AMBIGUOUS_MATCH = auto()
    ALREADY_APPLIED = auto()
    CONFLICT = auto()
    SUPPRESSED = auto()
    REPAIRED = auto()
    NOT_CLEAN = auto()
    BRANCH_CHANGED = auto()
    RIVAL_PROMOTED = auto()
    NOTHING_TO_UNDO = auto()
    GIT_FAILED = auto()
    HIDDEN = auto()
    NO_SANDBOX = auto()
    NO_SERVER = auto()
    FORBIDDEN = auto()
    CANNOT_RUN = auto()
    TOO_LARGE = auto()
    DISK_FULL = auto()
    IO_ERROR = auto()
    DAMAGED = auto()
    NEWER_STORE = auto()
    PARTIAL_ROLLBACK = auto()
    NO_WORKER = auto()
    SETUP_FAILED = auto()
    NO_MODEL = auto()
    MODEL_FAILED = auto()


class ShadowError(Exception):
    """Something was refused. `message` gives the cause and `hint` the remedy."""

    def __init__(
        self, code: Code, message: str, hint: str = "", details: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = dict(details or {})


def is_disk_full(error: Exception) -> bool:
    if isinstance(error, ShadowError):
        return error.code is Code.DISK_FULL
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def from_os_error(error: OSError, doing: str) -> ShadowError:
    """Words an operating system failure; `doing` completes "Could not ..."."""
    message = f"Could not {doing}: {error.strerror or error}."
    if is_disk_full(error):
        return ShadowError(Code.DISK_FULL, message, FREE_SPACE)
    if error.errno == errno.EBUSY:
        return ShadowError(Code.IO_ERROR, message, "Close it there, then try again.")
    return ShadowError(Code.IO_ERROR, message, "Check the permissions, then try again.")
