"""The files in which a project writes down the commands that it is checked with."""

import re

from shadowd.entries import Digest, Entry, Kind
from shadowd.paths import RelPath, join
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import readable

_NAMES = re.compile(
    r"(?i)(gnu)?makefile|\.?justfile|tox\.(ini|toml)|noxfile\.py|pyproject\.toml|setup\.cfg"
    r"|package\.json|taskfile\.ya?ml|\.(pre-commit-config|gitlab-ci)\.ya?ml"
)
_FOLDERS = {"": _NAMES, ".github/workflows": re.compile(r".*\.ya?ml")}
_FOLDERS |= dict.fromkeys(("scripts", ".ci"), re.compile(r"(lint|check|test|run|ci)(\.sh)?"))


def recipes(store: Store, tree: Digest, root: RelPath) -> list[str]:
    """Their texts, without comment lines, and with plain variables filled in."""
    texts: list[str] = []
    for name, wanted in _FOLDERS.items():
        path = join(root, name).rstrip("/")
        folder = store.trees.find(tree, path) if path else Entry(Kind.FOLDER, tree)
        listing = (
            store.trees.listing(folder.digest) if folder and folder.kind is Kind.FOLDER else {}
        )
        found = (entry for file, entry in listing.items() if wanted.fullmatch(file))
        texts += (_filled(readable(source_bytes(store, entry))) for entry in found)
    return texts


def _filled(text: str) -> str:
    values = dict(
        re.findall(r"""(?m)^(?:export )?(\w+) *[:?]?= *["']?([\w ./-]+)["']?\r?$""", text)
    )
    text = re.sub(r"(?m)^\s*#.*", "", text)
    return re.sub(r"\$[({]?(\w+)[)}]?", lambda name: values.get(name[1], name[0]), text)
