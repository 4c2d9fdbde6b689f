"""ty's own server, asked about the whole project with nothing in between."""

import contextlib
import itertools
import json
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks.cold import TY_DEFAULTS
from benchmarks.harness import BIN

_CAPABILITIES = {
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}},
    "textDocument": {"diagnostic": {"relatedInformation": True}},
}


class BareTy:
    def __init__(self, process: subprocess.Popen[bytes], root: Path) -> None:
        self._process, self._root = process, root
        self._ids = itertools.count(1)
        self._known = {(root / "none.py").as_uri(): "0"}  # a stale result makes it answer
        self._originals: dict[Path, bytes] = {}
        options = {"diagnosticMode": "workspace"}
        folders = [{"uri": root.as_uri(), "name": "bench"}]
        given = {"capabilities": _CAPABILITIES, "initializationOptions": options}
        self._request("initialize", given | {"workspaceFolders": folders})
        self._send(method="initialized", params={})
        self.pull()

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()

    def _request(self, method: str, params: object) -> Any:
        self._send(id=next(self._ids), method=method, params=params)
        while True:
            length = int(self._process.stdout.readline().split()[1])
            self._process.stdout.readline()
            message = json.loads(self._process.stdout.read(length))
            if "method" not in message:
                return message["result"]
            if "id" in message:
                self._send(id=message["id"], result=None)

    def pull(self) -> int:
        """Gives the number of files whose findings it sends anew."""
        known = [{"uri": uri, "value": value} for uri, value in self._known.items()]
        items = self._request("workspace/diagnostic", {"previousResultIds": known})["items"]
        for item in (item for item in items if not item["uri"].endswith("/none.py")):
            self._known.pop(item["uri"], None)
            self._known |= {item["uri"]: item["resultId"]} if item.get("resultId") else {}
        return sum(bool(item.get("items")) for item in items)

    def tell(self, files: Mapping[Any, bytes | None]) -> None:
        changes = []
        for file, data in ((self._root / path, data) for path, data in files.items()):
            kind = 3 if data is None else 2 if file.exists() else 1
            changes.append({"uri": file.as_uri(), "type": kind})
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if data is None else file.write_bytes(data)
        self._send(method="workspace/didChangeWatchedFiles", params={"changes": changes})

    def change(self, files: Mapping[Any, bytes | None]) -> int:
        self.tell(files)
        return self.pull()

    def rename(self, path: str, old: str, new: str) -> None:
        """It takes back the rename before, as a change of shadow does."""
        file = self._root / path
        texts, self._originals = self._originals, {file: file.read_bytes()}
        texts[file] = file.read_bytes().replace(f"\n{old}".encode(), f"\n{new}".encode())
        if not self.change(texts):
            raise RuntimeError(f"ty found nothing after the rename in {path}")


@contextlib.contextmanager
def bare_ty(root: Path) -> Iterator[BareTy]:
    (root / "ty.toml").write_text("\n".join(TY_DEFAULTS))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([BIN / "ty", "server"], cwd=root, env={}, **pipes) as process:
        try:
            yield BareTy(process, root)
        finally:
            process.kill()
