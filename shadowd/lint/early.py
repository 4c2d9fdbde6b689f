"""New findings as they become known, for a caller who has asked for them."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar

from shadowd.lint.report import Finding

Listener = Callable[[Sequence[Finding]], None]
"""It may hear of a finding more than once."""

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
"""That of the call which is being served."""
