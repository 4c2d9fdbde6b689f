"""Makes each commit in a shadow of its parent, and asks `check` about it."""

import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field

from benchmarks.check.clones import Clone
from benchmarks.merged.projects import Installer
from shadowd_client import Daemon, Report, Shadow, ShadowdError

_SOUND = ("ok", "skipped", "disabled")
_SYMLINK, _EXECUTABLE, _ABSENT = "120000", "100755", "000000"


@dataclass
class Result:
    project: str
    commit: str
    subject: str
    clean: bool = False
    complete: bool = False
    time: float = 0
    problems: dict[str, list[str]] = field(default_factory=dict)

    def summary(self) -> str:
        verdict = "clean" if self.clean else "FINDINGS" if self.complete else "INCOMPLETE"
        counts = "".join(f" [{kind}: {len(each)}]" for kind, each in self.problems.items() if each)
        return f"{self.project} {self.commit} {verdict} {self.time:.1f} s{counts} {self.subject}"


def replay(daemon: Daemon, clone: Clone, installer: Installer, commit: str) -> Result:
    subject = clone.git("log", "-1", "--format=%s", commit).decode().strip()
    result = Result(clone.project.name, commit[:8], subject)
    clone.move(f"{commit}^")
    # Some merged lock files cannot be installed. Such a commit is judged and counted all the same.
    result.problems["parent_install"] = install(clone, installer)
    shadow = daemon.open(clone.root)
    try:
        if installer.lock in _write(shadow, clone, commit):
            result.problems["install"] = _install_in(shadow, installer)
        started = time.perf_counter()
        report = shadow.check()
        result.time = round(time.perf_counter() - started, 2)
        result.clean, result.complete = report.clean, report.complete
        result.problems |= _problems(report)
    except ShadowdError as error:
        result.problems["error"] = [repr(error)]
    finally:
        shadow.close(purge=True)
    return result


def install(clone: Clone, installer: Installer) -> list[str]:
    """Brings the workspace's dependencies up to date, and returns the end of a failure's output."""
    if not shutil.which(installer.command[0]):
        sys.exit(f"{clone.project.name} is installed with {installer.command[0]}: put it on PATH.")
    stamp = clone.root / ".git/installed"
    wanted = clone.git("ls-tree", "HEAD", installer.lock, installer.manifest)
    if stamp.exists() and stamp.read_bytes() == wanted:
        return []
    stamp.unlink(missing_ok=True)
    done = subprocess.run(installer.command, cwd=clone.root, capture_output=True)
    if done.returncode:
        return [_end(done.stdout + done.stderr)]
    stamp.write_bytes(wanted)
    return []


def _install_in(shadow: Shadow, installer: Installer) -> list[str]:
    done = shadow.run(list(installer.command), network=True, writable=[installer.home()])
    return [_end(done.stdout + done.stderr)] if done.exit_code else []


def _end(output: bytes) -> str:
    return output[-1000:].decode(errors="replace")


def _write(shadow: Shadow, clone: Clone, commit: str) -> list[str]:
    """Returns the paths that the commit changes."""
    raw = clone.git("diff", "--raw", "-z", "--no-renames", f"{commit}^", commit).decode()
    fields = raw.split("\0")[:-1]
    modes = {path: line[1:].split() for line, path in zip(fields[::2], fields[1::2], strict=True)}
    for path, (old, new, *_) in modes.items():
        if old != _ABSENT and (new in (_ABSENT, _SYMLINK) or old == _SYMLINK):
            shadow.rm(path)
    for path, (_, new, *_) in modes.items():
        content = clone.read(commit, path) if new != _ABSENT else None
        if content is not None and new == _SYMLINK:
            # Only a diff can make a symlink.
            header = f"diff --git a/{path} b/{path}\nnew file mode {_SYMLINK}\n"
            hunk = f"@@ -0,0 +1 @@\n+{content.decode()}\n\\ No newline at end of file\n"
            shadow.apply(f"{header}--- /dev/null\n+++ b/{path}\n{hunk}")
        elif content is not None:
            shadow.write(path, content, executable=new == _EXECUTABLE)
    return list(modes)


def _problems(report: Report) -> dict[str, list[str]]:
    tests, runners = (report.tests.introduced, report.tests.runners) if report.tests else ([], [])
    return {
        "introduced": [
            f"{each.path}:{each.line} {each.severity} {each.source} {each.code} {each.message}"
            for each in report.introduced
        ],
        "broken_tests": [f"{each.id}: {each.message}" for each in tests],
        "unchecked": [f"{each.path}: {each.reason}" for each in report.unchecked if each.is_source],
        "failed_tools": [
            f"{each.name} {each.outcome}: {each.detail}"
            for each in (*report.linters, *runners)
            if each.outcome not in _SOUND
        ],
    }
