"""What can be set, and the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from shadowd.addresses import HostRule, Published

WORKSPACE_FILE = ".shadowd.toml"
BUILT_IN_LINTERS, BUILT_IN_RUNNERS = (
    {file.name.partition(".")[0]: file for file in sorted(Path(__file__).parent.glob(pattern))}
    for pattern in ("linters/*.linter.toml", "runners/*.runner.toml")
)
FOUND_CHECKS: tuple[str, ...] = (
    "build",
    "lint",
    "typecheck",
    "cmake",
    "pre-commit",
    "ruff-format",
    "black",
)
FOUND_CHECKS += ("prettier", "biome-format", "gofmt", "rustfmt")
JUNIT = "{junit}"

DAY = 24 * 3600.0


@dataclass(frozen=True, slots=True)
class LinterSettings:
    enabled: bool | None = None
    """None runs it where the project calls for it."""
    ignore: tuple[str, ...] = ()
    timeout: float = 120.0
    files: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    config_files: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    suppressions: tuple[str, ...] = ()
    same_as: tuple[str, ...] = ()
    """Regular expressions for the script steps and hooks that it makes needless."""
    install: str = ""
    optional: bool = False
    stage: str = ""
    command: tuple[str, ...] = ()
    output: str = "gcc"
    exit_codes: tuple[int, ...] = ()
    """Those of a command that has run to its end. Empty is the usual ones."""
    columns: str = ""
    server: tuple[str, ...] = ()
    language: str = ""
    whole_project: bool | None = None
    is_built_in: bool = False
    from_workspace: bool = False
    """Whether the workspace's own settings name the program."""


@dataclass(frozen=True, slots=True)
class RunnerSettings:
    enabled: bool | None = None
    """None runs it where the project calls for it."""
    command: tuple[str, ...] = ()
    timeout: float = 0.0
    """0 leaves it to what is known of each test."""
    files: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    """A change to these can affect any test."""
    test_files: tuple[str, ...] = ()
    counted: str = ""
    """A regular expression that matches once for each test in such a file."""
    exit_codes: tuple[int, ...] = (0,)
    """Those of a run in which no test failed."""
    install: str = ""

    @property
    def writes_junit(self) -> bool:
        return any(JUNIT in word for word in self.command)


@dataclass(frozen=True, slots=True)
class CheckSettings:
    enabled: bool | None = None
    """None runs it where the project calls for it."""
    command: tuple[str, ...] = ()
    timeout: float = 600.0
    files: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ModelSettings:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 600.0
    api_key_env: str = ""
    format: str = ""
    """Empty goes by the model's name."""
    context: int = 128_000
    """In tokens, for the question and the answer together."""
    max_tokens: int = 0
    """Of the answer. 0 leaves it to the endpoint."""

    @property
    def question_tokens(self) -> int:
        """The most that leaves room for the answer."""
        return self.context - (self.max_tokens or self.context // 3)


@dataclass(frozen=True, slots=True)
class RemoteSettings:
    address: str
    ca: Path
    certificate: Path
    key: Path
    send: tuple[str, ...] = ()
    """Ignored files and folders that travel all the same."""
    env: tuple[str, ...] = ()
    """The caller's variables that do."""
    max_disk: int = 10 * 10**9
    """Of each worker."""

    @property
    def files(self) -> tuple[Path, Path, Path]:
        return self.ca, self.certificate, self.key


@dataclass(frozen=True, slots=True)
class RemoteProject:
    setup: tuple[str, ...] = ()
    lock_files: tuple[str, ...] = ()
    """Files and folders whose change calls for a new set-up, besides the usual ones."""


class Confinement(StrEnum):
    """From the tightest."""

    READ_ONLY = "read-only"
    SHADOW_WRITE = "shadow-write"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class SandboxSettings:
    """None leaves a choice open."""

    policy: Confinement | None = None
    network: bool | None = None
    git_writes: bool | None = None
    private_tmp: bool | None = None
    writable: tuple[str, ...] | None = None
    readable: tuple[str, ...] | None = None
    allow_hosts: tuple[HostRule, ...] | None = None
    connect: tuple[int, ...] | None = None
    publish: tuple[Published, ...] | None = None
    memory: int | None = None
    processes: int | None = None
    disk: int | None = None
    backend: str | None = None


@dataclass(frozen=True, slots=True)
class Limits:
    files: int = 300_000
    file_size: int = 256 * 10**6
    workspace_size: int = 20 * 10**9
    shadows: int = 20_000
    commands: int = 64


@dataclass(frozen=True, slots=True)
class Settings:
    """Durations are in seconds and sizes in bytes."""

    idle_timeout: float = 15 * 60.0
    keep_closed: float = 7 * DAY
    keep_promotions: float = 30 * DAY
    max_disk: int = 10 * 10**9
    max_warm_workspaces: int = 4
    limits: Limits = Limits()
    repair: ModelSettings | None = None
    models: Mapping[str, ModelSettings] = field(default_factory=dict)
    sandbox: SandboxSettings = SandboxSettings()
    """The user's defaults."""
    sandbox_limits: SandboxSettings = SandboxSettings()
    """The most that the workspace allows."""
    python: str = ""
    linters: Mapping[str, LinterSettings] = field(default_factory=dict)
    tests: Mapping[str, RunnerSettings] = field(default_factory=dict)
    checks: Mapping[str, CheckSettings] = field(default_factory=dict)
    remotes: Mapping[str, RemoteSettings] = field(default_factory=dict)
    remote: RemoteProject = RemoteProject()

    def linter(self, name: str) -> LinterSettings:
        return self.linters.get(name, LinterSettings())
