"""The hosts and ports that a policy names."""

import re
from typing import NamedTuple

_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|((?:\*\.)?[\w-]+(?:\.[\w-]+)*)\.?)(?::(\d{1,5}))?", re.A)
PORTS = range(1, 1 << 16)


class HostRule(NamedTuple):
    name: str
    """`*.` in front stands for every name below the rest."""
    port: int = 0
    """0 is any."""

    @classmethod
    def parse(cls, text: str) -> "HostRule":
        found = _HOST.fullmatch(text.lower())
        if not found or int(found[3] or 1) not in PORTS:
            raise ValueError("must be a host, such as pypi.org, *.github.com or localhost:8080")
        return cls(found[1] or found[2], int(found[3] or 0))

    def covers(self, other: "HostRule") -> bool:
        below = self.name.startswith("*.") and other.name.endswith(self.name[1:])
        return (below or self.name == other.name) and self.port in (0, other.port)

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name


class Published(NamedTuple):
    port: int
    outer: int = 0
    """This machine's. 0 is any that is free."""
