"""What the client raises."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shadowd_client.results import Conflict, Promotion

__all__ = ["NeedsAttention", "OldDaemon", "Refused", "ShadowdError", "Unavailable"]


class ShadowdError(Exception):
    """`code` is stable and fit to match on; `message` gives the cause and `hint` the remedy."""

    def __init__(
        self, code: str, message: str, hint: str = "", details: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = dict(details or {})
        """`path` and `hunk`, where they apply."""

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class Refused(ShadowdError):
    """The daemon said no, and nothing changed."""

    promotion: "Promotion | None" = None
    """Set where a promote or an undo was refused for its conflicts or its report."""
    conflicts: "Sequence[Conflict]" = ()
    """Of a promote, an undo or a sync."""


class Unavailable(ShadowdError):
    """No answer came. If the daemon went away during a call, the call may or may not be done."""


class OldDaemon(UserWarning):
    """The running daemon is older than this client, as after an upgrade."""


class NeedsAttention(ShadowdError):
    """A promotion failed and could not be wholly rolled back: some files need a person."""
