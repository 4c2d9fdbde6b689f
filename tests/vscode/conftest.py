"""The packaged extension, installed in a real code-server and driven in Chromium.

SCREENSHOTS=DIR keeps a picture of each state.
"""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import BIN, ROOT, Home, Link, eventually, repository, require, write

PREFIX = ROOT / ".cache/editor/bin"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
}
FLAGS = ("--disable-quic", "--disable-background-networking", "--disable-component-update")
FLAGS += ("--disable-gpu",)  # emulating one takes most of a core

expect.set_options(timeout=60_000)


class Editor:
    def __init__(self, page, home, workspace, settings):
        self.page, self.home, self.workspace, self._settings = page, home, workspace, settings
        self.status = page.locator(".statusbar-item[id='shadowd.shadowd.status']")
        self.dialog = page.locator(".monaco-dialog-box")
        self.view = page.locator(".part.sidebar")
        self.text = page.locator(".part.editor")
        self._pressed = None
        picker = page.locator(".quick-input-box input[placeholder^='Which ']")
        page.add_locator_handler(picker, self._press_again, no_wait_after=True)

    def _press_again(self):
        """During a redraw the editor forgets whose button it was, and the extension asks."""
        if self._pressed:
            pressed, self._pressed = self._pressed, None  # or its own steps would call it again
            self.page.keyboard.press("Escape")
            self.press(*pressed)

    def configure(self, settings):
        self._settings.write_text(json.dumps(settings))

    def row(self, text):
        return self.view.get_by_role("treeitem").filter(has_text=text).first

    def checked(self, name, revision):
        """Until its verdict is in, the view is redrawn, and a click can be lost."""
        settled = re.compile(rf"^(?!.*(checking|testing)).*revision {revision}")
        expect(self.row(name)).to_contain_text(settled)

    def shadow(self, name, files, workspace=None, **options):
        shadow = self.home.daemon.open(workspace or self.workspace, name=name, **options)
        for path, text in files.items():
            shadow.write(path, text)
        return shadow

    def on_disk(self, files):
        def is_written():
            expect(self.status).to_be_visible()  # gives `_press_again` its turn
            wanted = ((self.workspace / path, text) for path, text in files.items())
            return all(file.exists() and file.read_text() == text for file, text in wanted)

        eventually(is_written)

    def look_at(self, name, text):
        def shows():
            self.row(name).click()
            with contextlib.suppress(AssertionError):
                expect(self.text).to_contain_text(text, timeout=10_000)
                return True

        eventually(shows, 60)

    def shows_after_a_line(self, text):
        spans = "[...document.querySelectorAll('.view-line span')]"
        has = "span => getComputedStyle(span, '::after').content.includes(text)"
        self.page.wait_for_function(f"text => {spans}.some({has})", arg=text)

    def show_view(self):
        """A click is lost if the status bar is redrawn under it."""
        self.status.click()
        with contextlib.suppress(AssertionError):
            expect(self.view.locator(".title-label")).to_contain_text("Shadows", timeout=10_000)
            return True

    def reload(self):
        """The editor's own command saves its tabs first, which the browser's does not wait for."""
        with self.page.expect_event("load"):
            self.command("Developer: Reload Window")

    def press(self, text, button):
        """Without the pointer, from under which a new verdict can move the row."""
        self._pressed = text, button
        self.row(text).get_by_role("button", name=button, include_hidden=True).dispatch_event(
            "click"
        )

    def lens(self, text):
        return self.text.locator(".codelens-decoration a:visible").filter(has_text=text)

    def toast(self, text):
        return self.page.locator(".notification-toast").filter(has_text=text).first

    def answer(self, button):
        self.dialog.get_by_role("button", name=button, exact=True).click()

    def _quick(self, typed, text):
        self._pressed = None
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(typed)
        self.page.locator(".quick-input-list .monaco-list-row", has_text=text).first.click()

    def command(self, title):
        self._quick(f">{title}", title)

    def go_to_line(self, number):
        self.text.locator(".modified .view-line").filter(has_text="=").nth(5).click()
        self._quick(f":{number}", f"line {number}")
        expect(self.page.locator(".statusbar")).to_contain_text(f"Ln {number},")

    def type_into(self, name, text):
        self._quick(name, name)
        expect(self.text.locator(".tab.active")).to_have_text(name)
        self.text.locator(".view-line").first.click()
        self.page.keyboard.press("Control+End")
        self.page.keyboard.insert_text(text)
        expect(self.text.locator(".tab.active.dirty")).to_be_visible()

    def shoot(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Its address, its daemon's home, and its machine settings."""
    require(PREFIX / "code-server")
    data, home = tmp_path_factory.mktemp("code-server"), Home()
    for level, settings in (("User", SETTINGS), ("Machine", {})):
        (data / level).mkdir()
        (data / level / "settings.json").write_text(json.dumps(settings))
    write(data, {".local/bin/shadowctl": Link(BIN / "shadowctl")})  # as pipx leaves it
    write(data, {".profile": f"PATH={BIN}:$PATH\n"})  # the editor asks a login shell
    env = home.env | {"PATH": f"{PREFIX}:{home.env['PATH']}", "EXTENSIONS_GALLERY": "{}"}
    env |= {"HOME": str(data), "SHELL": "/bin/bash"}
    command = [PREFIX / "code-server", "--config", data / "config.yaml", "--user-data-dir", data]
    command += ["--extensions-dir", data / "extensions"]
    subprocess.run(
        [*command, "--install-extension", ROOT / "dist/shadowd.vsix"], env=env, check=True
    )
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry"]
    command += ["--disable-update-check", "--disable-workspace-trust"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, process_group=0) as process:
        try:
            found = (re.search(rb"listening on (http://\S+)", line) for line in process.stdout)
            yield next(filter(None, found))[1].decode(), home, data / "Machine/settings.json"
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            home.remove()


@pytest.fixture(scope="session")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def launch(server, browser, tmp_path, request):
    """Opens a window on a fresh copy of the example project."""
    address, home, settings = server
    context = browser.new_context(viewport={"width": 1600, "height": 600})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.set_default_timeout(60_000)
    workspace = repository(shutil.copytree(ROOT / "examples/shop", tmp_path / "shop"), {})
    editor = Editor(context.new_page(), home, workspace, settings)

    def launch(machine_settings=None, others=()):
        editor.configure(machine_settings or {})
        folders = json.dumps({"folders": [{"path": str(path)} for path in (workspace, *others)]})
        file = write(tmp_path, {"all.code-workspace": folders}) / "all.code-workspace"
        editor.page.goto(
            f"{address}?workspace={file}" if others else f"{address}?folder={workspace}"
        )
        expect(editor.row("pyproject.toml")).to_be_visible()  # or the Explorer comes up over it
        expect(editor.status).to_be_visible()
        eventually(editor.show_view, 120)
        return editor

    yield launch
    editor.shoot(f"end-of-{request.node.name}")
    context.close()
    home.daemon.close_all()


@pytest.fixture
def editor(launch):
    editor = launch()
    expect(editor.status).to_contain_text("0 shadows")
    return editor
