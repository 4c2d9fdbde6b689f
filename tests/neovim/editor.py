"""A real Neovim, driven by its keys. Its screen is kept from the redraw events of its UI."""

import os
import re
import select
import signal
import subprocess
import time

import msgpack

from tests.support import BIN, ROOT

NEOVIM = os.environ.get("NEOVIM") or str(ROOT / ".cache/neovim/bin/nvim")
PLUGIN = ROOT / "clients/neovim"
COLUMNS, LINES = 200, 30
PROMOTE, DONE = r"\[y\] promote", "shadowd: Promoted"


class Editor:
    def __init__(self, home, folder, private, *arguments):
        places = ("CONFIG", "DATA", "STATE", "CACHE")
        env = home.env | {f"XDG_{place}_HOME": str(private / place) for place in places}
        env["PATH"] = f"{BIN}{os.pathsep}{env['PATH']}"
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of many calls compiles shadowctl
        # Neovim turns modelines off for root.
        options = f"set runtimepath^={PLUGIN} modeline noswapfile cmdheight=3"
        command = [NEOVIM, "--embed", "--clean", "--cmd", options, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen(command, cwd=folder, env=env, process_group=0, **pipes)
        self._unpacker = msgpack.Unpacker(unicode_errors="surrogateescape", strict_map_key=False)
        self._grid = [[" "] * COLUMNS for _ in range(LINES)]
        self._replies = []
        self.screen = ""
        self.call("nvim_ui_attach", COLUMNS, LINES, {"ext_linegrid": True})

    def quit(self):
        with self.process:
            # With its calls of shadowctl, which could start a daemon after the test has ended.
            os.killpg(self.process.pid, signal.SIGKILL)

    def _wait(self, condition, wanted):
        deadline = time.monotonic() + 30
        while not (result := condition()):
            left = max(deadline - time.monotonic(), 0)
            ready, _, _ = select.select([self.process.stdout], [], [], left)
            assert ready, f"{wanted} never came:\n{self.screen}"
            data = self.process.stdout.read(1 << 16)
            assert data, "Neovim has ended"
            self._unpacker.feed(data)
            for message in self._unpacker:
                if message[0] == 1:
                    self._replies.append(message[2:])
                elif message[1] == "redraw":
                    for name, *calls in message[2]:
                        for arguments in calls:
                            self._redraw(name, arguments)
        return result

    def _redraw(self, name, arguments):
        if name == "flush":
            self.screen = "\n".join("".join(row).rstrip() for row in self._grid)
            assert "stack traceback" not in self.screen, self.screen
        elif name == "grid_clear":
            self._grid = [[" "] * COLUMNS for _ in range(LINES)]
        elif name == "grid_line":
            _, row, column, cells, *_ = arguments
            drawn = [cell[0] for cell in cells for _ in range(cell[2] if cell[2:] else 1)]
            self._grid[row][column : column + len(drawn)] = drawn
        elif name == "grid_scroll":
            _, top, bottom, left, right, by, _ = arguments
            moved = {row - by: self._grid[row][left:right] for row in range(top, bottom)}
            for row in moved.keys() & range(top, bottom):
                self._grid[row][left:right] = moved[row]

    def call(self, method, *arguments):
        request = msgpack.packb([0, 0, method, arguments], unicode_errors="surrogateescape")
        self.process.stdin.write(request)
        self._wait(lambda: self._replies, f"A reply to {method}")
        error, result = self._replies.pop()
        assert not error, error
        return result

    def eval(self, expression):
        return self.call("nvim_eval", expression)

    def press(self, keys):
        self.call("nvim_input", keys)
        return self

    def sees(self, pattern):
        self._wait(lambda: re.search(pattern, self.screen), repr(pattern))
        return self

    def loses(self, pattern):
        self._wait(lambda: not re.search(pattern, self.screen), f"The end of {pattern!r}")
        return self

    def review(self, shadow):
        return self.press(f":Shadow diff {shadow.id}<CR>").sees(rf"{shadow.id[:6]}.*  revision \d")

    def at(self, text):
        """Puts the cursor on the first line with this text."""
        assert self.call("nvim_call_function", "search", [rf"\V{text}", "cw"]), self.screen
        return self

    def cursor(self):
        """The buffer's name, and its line from the cursor on."""
        return tuple(self.eval("[bufname(), getline('.')[col('.') - 1:]]"))

    def quickfix(self):
        return [f"{item['module']}:{item['text']}" for item in self.eval("getqflist()")]
