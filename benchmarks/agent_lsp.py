"""The peer agent-lsp, from PyPI, over standard input and output, with the same ty."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.harness import BIN, CACHE

VERSION = "0.23.5"

Preview = Callable[[str, int, int, str], bool | None]
"""Takes a path, a line, how many of its characters to replace, and the new text.

Says whether that breaks anything, or None if it gives no verdict.
"""


def _install() -> Path:
    folder = CACHE / f"agent-lsp-{VERSION}"
    if not (program := folder / "agent_lsp/bin/agent-lsp").exists():
        options = ("--quiet", "--no-deps", "--target", folder, f"agent-lsp=={VERSION}")
        subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)
    program.chmod(0o755)
    return program


@contextlib.contextmanager
def agent_lsp(root: Path, home: Path) -> Iterator[Preview]:
    server = StdioServerParameters(
        command=str(_install()),
        args=[f"python:{BIN / 'ty'},server"],
        cwd=root,
        env={"HOME": str(home)},
    )
    with (
        open(os.devnull, "w") as nowhere,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(stdio_client(server, nowhere))) as client,
    ):
        portal.call(client.call_tool, "start_lsp", {"root_dir": str(root)})

        def preview(path: str, line: int, length: int, text: str) -> bool | None:
            place = {
                "start_line": line,
                "start_column": 1,
                "end_line": line,
                "end_column": length + 1,
            }
            project = {"workspace_root": str(root), "language": "python", "scope": "workspace"}
            edit = {"file_path": str(root / path), "new_text": text}
            result = portal.call(client.call_tool, "preview_edit", project | place | edit)
            delta = re.search(r"^NetDelta=(-?\d+)", result.content[0].text, re.M)
            return int(delta[1]) > 0 if delta else None

        yield preview
