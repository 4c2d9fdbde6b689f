"""The real hosts, each set up in an empty home to talk to a scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.hosts.model import Use
from tests.support import BIN, as_ordinary_user, write

_PACKAGES = Path(__file__).with_name("tools") / "node_modules"
_FOLDERS = (
    *sorted(_PACKAGES.glob("@anthropic-ai/claude-code-*")),
    *sorted(_PACKAGES.glob("opencode-*-*/bin")),
    _PACKAGES / ".bin",
)


class Host:
    name = ""
    words = ()

    def __init__(self, daemon, home, workspace, model):
        if not shutil.which(self.name, path=os.pathsep.join(map(str, _FOLDERS))):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "`make tools` installs the hosts"
            )
        self.home, self.workspace, self.model = home, workspace, model
        home.mkdir()
        path = os.pathsep.join(map(str, (*_FOLDERS, BIN, os.environ["PATH"])))
        self.env = {"PATH": path, "HOME": str(home), "SHADOWD_HOME": str(daemon.path)}
        self.env |= {"LANG": "C.UTF-8", "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        self.set_up()

    def run(self, *words):
        command, nothing = [*as_ordinary_user(), *words], subprocess.DEVNULL
        options = {"cwd": self.workspace, "env": self.env, "stdin": nothing, "timeout": 150}
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def trust(self):
        pass

    def read(self, path):
        return self.shell(f"cat {path}")


class Claude(Host):
    name = "claude"
    words = ("claude", "-p", "go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")

    def set_up(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "none"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def read(self, path):
        return Use("Read", {"file_path": str(self.workspace / path)})

    def edit(self, path, old, new):
        file = str(self.workspace / path)
        return Use("Edit", {"file_path": file, "old_string": old, "new_string": new})

    def shell(self, script):
        return Use("Bash", {"command": script})


class Codex(Host):
    name = "codex"
    words = ("codex", "exec", "-m", "gpt-5.5", "-s", "workspace-write", "go")

    def set_up(self):
        self.env["SCRIPTED_KEY"] = "none"
        settings = f"""\
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ plugins = false, daemon_updates = false, apps = false }}
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects."{self.workspace}"]
            trust_level = "trusted"
            """
        write(self.home, {".codex/config.toml": settings})

    def trust(self):
        """What /hooks writes."""
        script = (
            "import json, pathlib; from shadowctl.hosts.health import codex_hooks;"
            "print(json.dumps(codex_hooks('codex', pathlib.Path.cwd())))"
        )
        with open(self.home / ".codex/config.toml", "a") as settings:
            for hook in json.loads(self.run(BIN / "python", "-c", script).stdout):
                key, digest = json.dumps(hook["key"]), json.dumps(hook["currentHash"])
                settings.write(f"[hooks.state.{key}]\ntrusted_hash = {digest}\n")

    def edit(self, path, old, new):
        lines = "*** Begin Patch", f"*** Update File: {path}", "@@", f"-{old}", f"+{new}"
        return Use("apply_patch", "\n".join((*lines, "*** End Patch\n")))

    def shell(self, script):
        return Use("exec_command", {"cmd": script, "login": False})


class Gemini(Host):
    name = "gemini"
    words = ("gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "go")

    def set_up(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "none"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write(self.home, {".gemini/settings.json": json.dumps(settings)})

    def trust(self):
        rules = {str(self.workspace): "TRUST_FOLDER"}
        write(self.home, {".gemini/trustedFolders.json": json.dumps(rules)})

    def edit(self, path, old, new):
        texts = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return Use("replace", {"file_path": path, **texts})

    def shell(self, script):
        return Use("run_shell_command", {"command": script})


class Opencode(Host):
    name = "opencode"
    words = ("opencode", "run", "-m", "scripted/model", "go")

    def set_up(self):
        off = "MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in off}
        self.env |= {"npm_config_registry": self.model.url, "npm_config_fetch_retries": "0"}
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"model": {}}}
        provider["options"] = {"baseURL": f"{self.model.url}/v1", "apiKey": "none"}
        settings = json.dumps({"provider": {"scripted": provider}})
        write(self.home, {".config/opencode/opencode.json": settings})

    def read(self, path):
        return Use("read", {"filePath": str(self.workspace / path)})

    def edit(self, path, old, new):
        file = str(self.workspace / path)
        return Use("edit", {"filePath": file, "oldString": old, "newString": new})

    def shell(self, script):
        return Use("bash", {"command": script, "description": "Run it"})


HOSTS = {host.name: host for host in (Claude, Codex, Gemini, Opencode)}
