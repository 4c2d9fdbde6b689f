"""How to reach one run of the daemon."""

from typing import NamedTuple


class Address(NamedTuple):
    target: str
    metadata: tuple[tuple[str, str], ...]
    """For every call."""
    identity: object
    """Differs after a restart."""
