"""Which of this machine's files a command may read and write, under any sandbox."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from shadowd.sandbox.base import Access
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement

# Sockets live in these, and a read-only mount does not stop connect().
_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
_RUNTIME = Path("/run")
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials"),
    *(".pypirc", ".password-store", ".config/gh", ".config/gcloud", ".local/share/keyrings"),
)


def existing(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if os.path.exists(path)))


def _named_by(variable: str, access: Access) -> list[Path]:
    return [Path(value) for value in [access.environment.get(variable, "")] if value[:1] == "/"]


def replaced(policy: Policy, access: Access) -> list[Path]:
    """The folders of which a command sees only what it needs."""
    runtime = _RUNTIME, *_named_by("XDG_RUNTIME_DIR", access)
    return existing([*runtime, *(_TEMPORARY if policy.private_tmp else ())])


def shared_temporary(policy: Policy, access: Access) -> list[Path]:
    return [] if policy.private_tmp else existing([*_TEMPORARY, *_named_by("TMPDIR", access)])


def needed(policy: Policy, access: Access) -> list[Path]:
    resolver = [Path("/etc/resolv.conf").resolve()] if policy.network else []
    return [*access.needed, *access.protected, *resolver]


def credentials(policy: Policy, access: Access) -> list[Path]:
    found = existing(home / name for home in _named_by("HOME", access) for name in _CREDENTIALS)
    return [path for path in found if not any(map(path.is_relative_to, policy.readable))]


class Grant(NamedTuple):
    top: Path
    but: tuple[Path, ...] = ()


def grants(policy: Policy, access: Access) -> tuple[list[Grant], list[Grant]]:
    """What may be read, and what written too, where nothing can be mounted."""
    secret = [path.resolve() for path in access.secret]
    unseen = [*secret, *credentials(policy, access), *access.hidden]
    gone = replaced(policy, access)

    def outside(tops: Iterable[Path], barred: list[Path]) -> Iterator[Grant]:
        for top in existing(tops):
            if not any(map(top.is_relative_to, barred)):
                yield Grant(top, tuple(path for path in barred if path.is_relative_to(top)))

    lost = [p for p in existing(needed(policy, access)) if not set(gone).isdisjoint(p.parents)]
    writable = [*policy.writable, *shared_temporary(policy, access)]
    reads = [*outside([Path("/")], unseen + gone)]
    reads += outside([access.workspace, *lost, *policy.readable, *writable], unseen)
    writes = [*outside(writable, [*unseen, access.workspace, *existing(access.protected)])]
    own = [(access.view, policy.sandbox is not Confinement.READ_ONLY)]
    for path, is_writable in own + [mount[1:] for mount in access.mounts]:
        (writes if is_writable else reads).extend(map(Grant, existing([path])))
    return reads, writes
