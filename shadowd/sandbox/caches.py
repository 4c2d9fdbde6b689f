"""Gives tools caches that they can write: the user's under an overlay, or else empty ones."""

import contextlib
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.sandbox.base import Mount
from shadowd.sandbox.policy import Policy
from shadowd.system import remove_tree

CACHE = Path("/run/shadowd-cache")
"""Where a command finds a cache folder of its shadow's, if that can be mounted."""

# By the variable that moves each, with its usual place. `%` is the folder for all caches.
_MOVABLE = {
    "npm_config_cache": "~/.npm",
    "GOCACHE": "%/go-build",
    "UV_CACHE_DIR": "%/uv",
    "PIP_CACHE_DIR": "%/pip",
    "CCACHE_DIR": "%/ccache",
    "SCCACHE_DIR": "%/sccache",
    "GOLANGCI_LINT_CACHE": "%/golangci-lint",
    "STATICCHECK_CACHE": "%/staticcheck",
}
# Projects run from these, so one that is read-only serves better than an empty one.
_FIXED = {
    "YARN_CACHE_FOLDER": "%/yarn",
    "YARN_GLOBAL_FOLDER": "~/.yarn/berry",
    "COREPACK_HOME": "%/node/corepack",
    "GOMODCACHE": "~/go/pkg/mod",
}
_PNPM_STORE = re.compile(r'(?m)^\s*"?storeDir"?: "?(/.*?)/v\d+"?,?$')


@dataclass(slots=True)
class Caches:
    policy: Policy
    workspace: Path
    cold: Path
    """The folder for empty ones, as the command sees it."""
    layers: Path | None = None
    """The folder for overlays, if there can be any. One command at a time may use it."""
    barred: Sequence[Path] = ()
    """What no overlay may show."""
    overlays: list[list[Path]] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)

    def provide(self, given: Mapping[str, str]) -> dict[str, str]:
        """Returns the variables to run with."""
        env, home = dict(given), given.get("HOME", "")
        common = given.get("XDG_CACHE_HOME") or f"{home}/.cache"

        def place(variable: str, usual: str) -> Path:
            return Path(given.get(variable) or (home if usual[0] == "~" else common) + usual[1:])

        for name, usual in _MOVABLE.items():
            if not self._serves(name, place(name, usual)):
                env[name] = str(self.cold / name.lower())
        for name, usual in _FIXED.items():
            self._serves(name, place(name, usual))
        for part in ("registry", "git"):
            self._serves(f"cargo-{part}", place("CARGO_HOME", "~/.cargo") / part)
        if (self.workspace / "pnpm-lock.yaml").exists():
            own_home = place("PNPM_HOME", "~/.local/share/pnpm")  # with the versions it fetches
            store = self._pnpm_store() or own_home / "store"
            if not (is_warm := self._serves("pnpm-home", own_home)) and not own_home.exists():
                env["PNPM_HOME"] = str(self.cold / "pnpm-home")
            if not (is_warm and store.is_relative_to(own_home)):
                is_warm = self._serves("pnpm-store", store)
            # It picks a store by the project's file system, and refuses one that it did not use.
            own = {"store_dir": store if is_warm else self.cold / "pnpm-store"}
            if not self._serves("pnpm", place("", "%/pnpm")):
                own["cache_dir"] = self.cold / "pnpm"
            env = {f"{p}_config_{k}": str(v) for p in ("npm", "pnpm") for k, v in own.items()} | env
        if env.get("UV_CACHE_DIR", "").startswith(str(self.cold)) and self.policy.offline:
            env.setdefault("UV_NO_SYNC", "1")  # it would rebuild the project, from downloads
        env.setdefault("UV_LINK_MODE", "copy")
        return env

    def _pnpm_store(self) -> Path | None:
        with contextlib.suppress(OSError):
            text = (self.workspace / "node_modules/.modules.yaml").read_text(errors="replace")
            found = Path("".join(_PNPM_STORE.findall(text)[:1]))
            return found if "pnpm" in str(found) and "store" in found.name else None
        return None

    def _serves(self, name: str, place: Path) -> bool:
        """Whether the command can write it where it is."""
        if any(map(place.is_relative_to, (self.workspace, *self.policy.writable))):
            return True
        if not self.layers or not place.is_absolute() or not _is_own_folder(place):
            return False
        place, folder = place.resolve(), self.layers / name.lower()
        others = (self.workspace, *self.barred, *self.policy.writable)
        if any(other.is_relative_to(place) or place.is_relative_to(other) for other in others):
            return False
        remove_tree(folder / "work")  # a volatile mount leaves a mark there
        layers = [folder / part for part in ("mount", "work", "upper")]
        for layer in layers:
            layer.mkdir(parents=True, exist_ok=True)
        self.overlays.append([*layers, place])
        self.mounts.append(Mount(place, layers[0], True))
        return True


def _is_own_folder(place: Path) -> bool:
    """An overlay could not copy up another owner's files."""
    if sys.platform == "win32" or not os.path.isdir(place):
        return False
    status = place.stat()
    return (status.st_uid, status.st_gid) == (os.getuid(), os.getgid())
