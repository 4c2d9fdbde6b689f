"""A working clone of a project, with its environment: made once, and moved between commits."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check.projects import Project
from benchmarks.twins import Change


@dataclass(frozen=True)
class Clone:
    project: Project
    root: Path

    def git(self, *arguments: str) -> bytes:
        command = ["git", "-c", "gc.auto=0", *arguments]
        return subprocess.run(command, cwd=self.root, check=True, stdout=subprocess.PIPE).stdout

    def paths(self, command: str, *arguments: str) -> list[str]:
        return self.git(command, "-z", "--name-only", *arguments).decode().split("\0")[:-1]

    def read(self, commit: str, path: str) -> bytes | None:
        exists = self.git("ls-tree", commit, "--", path)
        return self.git("cat-file", "blob", f"{commit}:{path}") if exists else None

    def move(self, commit: str, change: Change | None = None) -> None:
        """Makes the files those of the commit, with the change."""
        differing = self.paths("diff", "--no-renames", commit)
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "--quiet", "--force", "-d")
        for path, content in (change or {}).items():
            file = self.root / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
        # Python takes bytecode for current if the size and the second of writing are the same.
        for file in (self.root / path for path in (*differing, *(change or ()))):
            for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
                compiled.unlink()

    def digest(self) -> str:
        """Covers every name and byte, with `.git` and the environment."""
        digest = hashlib.sha256()
        for path in sorted(self.root.rglob("*")):
            digest.update(bytes(path) + (path.read_bytes() if path.is_file() else b""))
        return digest.hexdigest()


def prepare(project: Project, origin: str, root: Path, extras: tuple[str, ...] = ()) -> Clone:
    clone, packages = Clone(project, root), (*project.packages, *extras)
    stamp, wanted = root / ".git/prepared", " ".join((project.commit, *packages))
    if not stamp.exists() or stamp.read_text() != wanted:
        shutil.rmtree(root, ignore_errors=True)
        subprocess.run(["git", "clone", "--quiet", origin, root], check=True)
        (root / ".git/info/exclude").write_text(".venv/\nnode_modules/\n.testmondata*\n")
        clone.move(project.commit)
        (_pip if project.runner == "pytest" else _npm)(root, packages)
        stamp.write_text(wanted)
    return clone


def _pip(root: Path, packages: tuple[str, ...]) -> None:
    venv.create(root / ".venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", root / ".venv/bin/python"]
    subprocess.run([*pip, "install", "--editable", root, *packages], check=True)


def _npm(root: Path, packages: tuple[str, ...]) -> None:
    # In the project itself, npm would install all of its tools as well.
    with tempfile.TemporaryDirectory() as empty:
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", empty, *packages]
        subprocess.run(command, check=True)
        shutil.move(Path(empty, "node_modules"), root)
