"""What a linter last said of a whole base, kept on disk for when it starts again."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.lint.linter import Findings, Linter
from shadowd.lint.report import Finding, Severity
from shadowd.store.blobs import digest_of
from shadowd.system import PRIVATE


@dataclass(frozen=True, slots=True)
class SavedFindings:
    """It blocks. It is a cache: a file that cannot be written or read is no error."""

    folder: Path

    def save(self, linter: Linter, installed: object, tree: Digest, findings: Findings) -> None:
        rows = {
            path: [(*f[1:5], f.severity.name, *f[6:-1], ()) for f in found]
            for path, found in findings.items()
            if found
        }
        with contextlib.suppress(OSError):
            self.folder.mkdir(PRIVATE, parents=True, exist_ok=True)
            self._file(linter).write_text(f"{_key(linter, installed, tree)}\n{json.dumps(rows)}")
            self.folder.touch()

    def load(self, linter: Linter, installed: object, tree: Digest) -> Findings | None:
        with contextlib.suppress(OSError, ValueError), self._file(linter).open() as file:
            if file.readline().strip() == _key(linter, installed, tree):
                return {
                    path: tuple(Finding._make((path, *r[:4], Severity[r[4]], *r[5:])) for r in rows)
                    for path, rows in json.load(file).items()
                }
        return None

    def _file(self, linter: Linter) -> Path:
        return self.folder / _hashed(linter.name, linter.root, linter.is_supplement)


def _key(linter: Linter, installed: object, tree: Digest) -> str:
    return _hashed(Finding._fields, linter.definition, linter.tool, installed, tree)


def _hashed(*values: object) -> str:
    return digest_of(ascii(values).encode()).hex()
