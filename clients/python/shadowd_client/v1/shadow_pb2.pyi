import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ShadowState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SHADOW_STATE_UNSPECIFIED: _ClassVar[ShadowState]
    SHADOW_STATE_OPEN: _ClassVar[ShadowState]
    SHADOW_STATE_CLOSED: _ClassVar[ShadowState]
    SHADOW_STATE_EXPIRED: _ClassVar[ShadowState]

class FileKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FILE_KIND_UNSPECIFIED: _ClassVar[FileKind]
    FILE_KIND_FILE: _ClassVar[FileKind]
    FILE_KIND_EXECUTABLE: _ClassVar[FileKind]
    FILE_KIND_SYMLINK: _ClassVar[FileKind]

class ChangeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_KIND_UNSPECIFIED: _ClassVar[ChangeKind]
    CHANGE_KIND_ADDED: _ClassVar[ChangeKind]
    CHANGE_KIND_MODIFIED: _ClassVar[ChangeKind]
    CHANGE_KIND_DELETED: _ClassVar[ChangeKind]
    CHANGE_KIND_RENAMED: _ClassVar[ChangeKind]

class RoundOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROUND_OUTCOME_UNSPECIFIED: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_SENT: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_PASSED: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_FINDINGS: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_INCOMPLETE: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_SUPPRESSED: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_REFUSED: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_CUT_OFF: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_NEEDS_FILES: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_TOO_LONG: _ClassVar[RoundOutcome]
    ROUND_OUTCOME_FAILED: _ClassVar[RoundOutcome]

class HunkState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HUNK_STATE_UNSPECIFIED: _ClassVar[HunkState]
    HUNK_STATE_PENDING: _ClassVar[HunkState]
    HUNK_STATE_ACCEPTED: _ClassVar[HunkState]
    HUNK_STATE_REJECTED: _ClassVar[HunkState]

class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEVERITY_UNSPECIFIED: _ClassVar[Severity]
    SEVERITY_ERROR: _ClassVar[Severity]
    SEVERITY_WARNING: _ClassVar[Severity]
    SEVERITY_INFORMATION: _ClassVar[Severity]

class LinterOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LINTER_OUTCOME_UNSPECIFIED: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_OK: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_SKIPPED: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_DISABLED: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_MISSING: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_BAD_CONFIG: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_TIMED_OUT: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_CRASHED: _ClassVar[LinterOutcome]
    LINTER_OUTCOME_UNTRUSTED: _ClassVar[LinterOutcome]

class RunnerOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RUNNER_OUTCOME_UNSPECIFIED: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_OK: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_SKIPPED: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_DISABLED: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_MISSING: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_NO_TESTS: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_TIMED_OUT: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_CRASHED: _ClassVar[RunnerOutcome]
    RUNNER_OUTCOME_STOPPED: _ClassVar[RunnerOutcome]

class OnConflict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ON_CONFLICT_UNSPECIFIED: _ClassVar[OnConflict]
    ON_CONFLICT_CANCEL: _ClassVar[OnConflict]
    ON_CONFLICT_MARKERS: _ClassVar[OnConflict]
    ON_CONFLICT_OVERWRITE: _ClassVar[OnConflict]
    ON_CONFLICT_STASH: _ClassVar[OnConflict]

class EventKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVENT_KIND_UNSPECIFIED: _ClassVar[EventKind]
    EVENT_KIND_SUBSCRIBED: _ClassVar[EventKind]
    EVENT_KIND_LOST: _ClassVar[EventKind]
    EVENT_KIND_OPENED: _ClassVar[EventKind]
    EVENT_KIND_CHANGED: _ClassVar[EventKind]
    EVENT_KIND_LINTED: _ClassVar[EventKind]
    EVENT_KIND_PROMOTED: _ClassVar[EventKind]
    EVENT_KIND_UNDONE: _ClassVar[EventKind]
    EVENT_KIND_EXPIRING: _ClassVar[EventKind]
    EVENT_KIND_CLOSED: _ClassVar[EventKind]
    EVENT_KIND_WORKSPACE_CHANGED: _ClassVar[EventKind]
    EVENT_KIND_COMMAND: _ClassVar[EventKind]
    EVENT_KIND_CHECKPOINT: _ClassVar[EventKind]

class HookEvent(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HOOK_EVENT_UNSPECIFIED: _ClassVar[HookEvent]
    HOOK_EVENT_START: _ClassVar[HookEvent]
    HOOK_EVENT_PROMPT: _ClassVar[HookEvent]
    HOOK_EVENT_TOOL: _ClassVar[HookEvent]
    HOOK_EVENT_STOP: _ClassVar[HookEvent]
SHADOW_STATE_UNSPECIFIED: ShadowState
SHADOW_STATE_OPEN: ShadowState
SHADOW_STATE_CLOSED: ShadowState
SHADOW_STATE_EXPIRED: ShadowState
FILE_KIND_UNSPECIFIED: FileKind
FILE_KIND_FILE: FileKind
FILE_KIND_EXECUTABLE: FileKind
FILE_KIND_SYMLINK: FileKind
CHANGE_KIND_UNSPECIFIED: ChangeKind
CHANGE_KIND_ADDED: ChangeKind
CHANGE_KIND_MODIFIED: ChangeKind
CHANGE_KIND_DELETED: ChangeKind
CHANGE_KIND_RENAMED: ChangeKind
ROUND_OUTCOME_UNSPECIFIED: RoundOutcome
ROUND_OUTCOME_SENT: RoundOutcome
ROUND_OUTCOME_PASSED: RoundOutcome
ROUND_OUTCOME_FINDINGS: RoundOutcome
ROUND_OUTCOME_INCOMPLETE: RoundOutcome
ROUND_OUTCOME_SUPPRESSED: RoundOutcome
ROUND_OUTCOME_REFUSED: RoundOutcome
ROUND_OUTCOME_CUT_OFF: RoundOutcome
ROUND_OUTCOME_NEEDS_FILES: RoundOutcome
ROUND_OUTCOME_TOO_LONG: RoundOutcome
ROUND_OUTCOME_FAILED: RoundOutcome
HUNK_STATE_UNSPECIFIED: HunkState
HUNK_STATE_PENDING: HunkState
HUNK_STATE_ACCEPTED: HunkState
HUNK_STATE_REJECTED: HunkState
SEVERITY_UNSPECIFIED: Severity
SEVERITY_ERROR: Severity
SEVERITY_WARNING: Severity
SEVERITY_INFORMATION: Severity
LINTER_OUTCOME_UNSPECIFIED: LinterOutcome
LINTER_OUTCOME_OK: LinterOutcome
LINTER_OUTCOME_SKIPPED: LinterOutcome
LINTER_OUTCOME_DISABLED: LinterOutcome
LINTER_OUTCOME_MISSING: LinterOutcome
LINTER_OUTCOME_BAD_CONFIG: LinterOutcome
LINTER_OUTCOME_TIMED_OUT: LinterOutcome
LINTER_OUTCOME_CRASHED: LinterOutcome
LINTER_OUTCOME_UNTRUSTED: LinterOutcome
RUNNER_OUTCOME_UNSPECIFIED: RunnerOutcome
RUNNER_OUTCOME_OK: RunnerOutcome
RUNNER_OUTCOME_SKIPPED: RunnerOutcome
RUNNER_OUTCOME_DISABLED: RunnerOutcome
RUNNER_OUTCOME_MISSING: RunnerOutcome
RUNNER_OUTCOME_NO_TESTS: RunnerOutcome
RUNNER_OUTCOME_TIMED_OUT: RunnerOutcome
RUNNER_OUTCOME_CRASHED: RunnerOutcome
RUNNER_OUTCOME_STOPPED: RunnerOutcome
ON_CONFLICT_UNSPECIFIED: OnConflict
ON_CONFLICT_CANCEL: OnConflict
ON_CONFLICT_MARKERS: OnConflict
ON_CONFLICT_OVERWRITE: OnConflict
ON_CONFLICT_STASH: OnConflict
EVENT_KIND_UNSPECIFIED: EventKind
EVENT_KIND_SUBSCRIBED: EventKind
EVENT_KIND_LOST: EventKind
EVENT_KIND_OPENED: EventKind
EVENT_KIND_CHANGED: EventKind
EVENT_KIND_LINTED: EventKind
EVENT_KIND_PROMOTED: EventKind
EVENT_KIND_UNDONE: EventKind
EVENT_KIND_EXPIRING: EventKind
EVENT_KIND_CLOSED: EventKind
EVENT_KIND_WORKSPACE_CHANGED: EventKind
EVENT_KIND_COMMAND: EventKind
EVENT_KIND_CHECKPOINT: EventKind
HOOK_EVENT_UNSPECIFIED: HookEvent
HOOK_EVENT_START: HookEvent
HOOK_EVENT_PROMPT: HookEvent
HOOK_EVENT_TOOL: HookEvent
HOOK_EVENT_STOP: HookEvent

class Shadow(_message.Message):
    __slots__ = ("id", "name", "workspace", "state", "revision", "changed_files", "branch", "idle_timeout_seconds", "opened_at", "active_at", "closed_at", "group", "parent_id", "unpromoted_files", "commands")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    OPENED_AT_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_AT_FIELD_NUMBER: _ClassVar[int]
    CLOSED_AT_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    PARENT_ID_FIELD_NUMBER: _ClassVar[int]
    UNPROMOTED_FILES_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    workspace: str
    state: ShadowState
    revision: int
    changed_files: int
    branch: str
    idle_timeout_seconds: float
    opened_at: _timestamp_pb2.Timestamp
    active_at: _timestamp_pb2.Timestamp
    closed_at: _timestamp_pb2.Timestamp
    group: str
    parent_id: str
    unpromoted_files: int
    commands: _containers.RepeatedCompositeFieldContainer[RunningCommand]
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., workspace: _Optional[str] = ..., state: _Optional[_Union[ShadowState, str]] = ..., revision: _Optional[int] = ..., changed_files: _Optional[int] = ..., branch: _Optional[str] = ..., idle_timeout_seconds: _Optional[float] = ..., opened_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., active_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., closed_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., group: _Optional[str] = ..., parent_id: _Optional[str] = ..., unpromoted_files: _Optional[int] = ..., commands: _Optional[_Iterable[_Union[RunningCommand, _Mapping]]] = ...) -> None: ...

class RunningCommand(_message.Message):
    __slots__ = ("run_id", "command", "published", "live")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    command: _containers.RepeatedScalarFieldContainer[str]
    published: _containers.RepeatedCompositeFieldContainer[Published]
    live: bool
    def __init__(self, run_id: _Optional[str] = ..., command: _Optional[_Iterable[str]] = ..., published: _Optional[_Iterable[_Union[Published, _Mapping]]] = ..., live: _Optional[bool] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("activity", "done", "total", "findings", "round")
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    activity: str
    done: int
    total: int
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    round: Round
    def __init__(self, activity: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., round: _Optional[_Union[Round, _Mapping]] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ("code", "message", "hint")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    hint: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., hint: _Optional[str] = ...) -> None: ...

class FileChange(_message.Message):
    __slots__ = ("path", "change", "old_path")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    OLD_PATH_FIELD_NUMBER: _ClassVar[int]
    path: str
    change: ChangeKind
    old_path: str
    def __init__(self, path: _Optional[str] = ..., change: _Optional[_Union[ChangeKind, str]] = ..., old_path: _Optional[str] = ...) -> None: ...

class GetInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetInfoResponse(_message.Message):
    __slots__ = ("version", "capabilities", "pid", "log_path", "socket_path", "idle_timeout_seconds", "endpoint_path", "api_level")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    CAPABILITIES_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    LOG_PATH_FIELD_NUMBER: _ClassVar[int]
    SOCKET_PATH_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    ENDPOINT_PATH_FIELD_NUMBER: _ClassVar[int]
    API_LEVEL_FIELD_NUMBER: _ClassVar[int]
    version: str
    capabilities: _containers.RepeatedScalarFieldContainer[str]
    pid: int
    log_path: str
    socket_path: str
    idle_timeout_seconds: float
    endpoint_path: str
    api_level: int
    def __init__(self, version: _Optional[str] = ..., capabilities: _Optional[_Iterable[str]] = ..., pid: _Optional[int] = ..., log_path: _Optional[str] = ..., socket_path: _Optional[str] = ..., idle_timeout_seconds: _Optional[float] = ..., endpoint_path: _Optional[str] = ..., api_level: _Optional[int] = ...) -> None: ...

class ListShadowsRequest(_message.Message):
    __slots__ = ("closed",)
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    closed: bool
    def __init__(self, closed: _Optional[bool] = ...) -> None: ...

class ListShadowsResponse(_message.Message):
    __slots__ = ("shadows", "warnings")
    SHADOWS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    shadows: _containers.RepeatedCompositeFieldContainer[Shadow]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, shadows: _Optional[_Iterable[_Union[Shadow, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class GetShadowRequest(_message.Message):
    __slots__ = ("shadow_id", "cwd")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    cwd: str
    def __init__(self, shadow_id: _Optional[str] = ..., cwd: _Optional[str] = ...) -> None: ...

class GetShadowResponse(_message.Message):
    __slots__ = ("shadow",)
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    shadow: Shadow
    def __init__(self, shadow: _Optional[_Union[Shadow, _Mapping]] = ...) -> None: ...

class OpenRequest(_message.Message):
    __slots__ = ("workspace", "name", "idle_timeout_seconds", "python_prefix", "group", "from_shadow_id", "buffers")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    FROM_SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    BUFFERS_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    name: str
    idle_timeout_seconds: float
    python_prefix: str
    group: str
    from_shadow_id: str
    buffers: _containers.RepeatedCompositeFieldContainer[Buffer]
    def __init__(self, workspace: _Optional[str] = ..., name: _Optional[str] = ..., idle_timeout_seconds: _Optional[float] = ..., python_prefix: _Optional[str] = ..., group: _Optional[str] = ..., from_shadow_id: _Optional[str] = ..., buffers: _Optional[_Iterable[_Union[Buffer, _Mapping]]] = ...) -> None: ...

class Buffer(_message.Message):
    __slots__ = ("path", "data")
    PATH_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    path: str
    data: bytes
    def __init__(self, path: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class OpenResponse(_message.Message):
    __slots__ = ("progress", "shadow", "warnings")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    shadow: Shadow
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., shadow: _Optional[_Union[Shadow, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class CloseRequest(_message.Message):
    __slots__ = ("shadow_ids", "all", "workspace", "purge")
    SHADOW_IDS_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    PURGE_FIELD_NUMBER: _ClassVar[int]
    shadow_ids: _containers.RepeatedScalarFieldContainer[str]
    all: bool
    workspace: str
    purge: bool
    def __init__(self, shadow_ids: _Optional[_Iterable[str]] = ..., all: _Optional[bool] = ..., workspace: _Optional[str] = ..., purge: _Optional[bool] = ...) -> None: ...

class CloseResponse(_message.Message):
    __slots__ = ("shadows",)
    SHADOWS_FIELD_NUMBER: _ClassVar[int]
    shadows: _containers.RepeatedCompositeFieldContainer[Shadow]
    def __init__(self, shadows: _Optional[_Iterable[_Union[Shadow, _Mapping]]] = ...) -> None: ...

class RestoreRequest(_message.Message):
    __slots__ = ("shadow_id",)
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    def __init__(self, shadow_id: _Optional[str] = ...) -> None: ...

class RestoreResponse(_message.Message):
    __slots__ = ("shadow",)
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    shadow: Shadow
    def __init__(self, shadow: _Optional[_Union[Shadow, _Mapping]] = ...) -> None: ...

class Edit(_message.Message):
    __slots__ = ("text", "data", "path", "format", "repair", "model")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    REPAIR_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    text: str
    data: bytes
    path: str
    format: str
    repair: bool
    model: str
    def __init__(self, text: _Optional[str] = ..., data: _Optional[bytes] = ..., path: _Optional[str] = ..., format: _Optional[str] = ..., repair: _Optional[bool] = ..., model: _Optional[str] = ...) -> None: ...

class HunkMatch(_message.Message):
    __slots__ = ("path", "number", "line", "match_pass")
    PATH_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    MATCH_PASS_FIELD_NUMBER: _ClassVar[int]
    path: str
    number: int
    line: int
    match_pass: int
    def __init__(self, path: _Optional[str] = ..., number: _Optional[int] = ..., line: _Optional[int] = ..., match_pass: _Optional[int] = ...) -> None: ...

class Revision(_message.Message):
    __slots__ = ("shadow_id", "revision", "files", "formats", "hunks", "warnings", "repaired", "repaired_text")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    FORMATS_FIELD_NUMBER: _ClassVar[int]
    HUNKS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    REPAIRED_FIELD_NUMBER: _ClassVar[int]
    REPAIRED_TEXT_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileChange]
    formats: _containers.RepeatedScalarFieldContainer[str]
    hunks: _containers.RepeatedCompositeFieldContainer[HunkMatch]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    repaired: bool
    repaired_text: str
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., formats: _Optional[_Iterable[str]] = ..., hunks: _Optional[_Iterable[_Union[HunkMatch, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., repaired: _Optional[bool] = ..., repaired_text: _Optional[str] = ...) -> None: ...

class ApplyRequest(_message.Message):
    __slots__ = ("shadow_id", "edit", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    edit: Edit
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., edit: _Optional[_Union[Edit, _Mapping]] = ..., if_revision: _Optional[int] = ...) -> None: ...

class ApplyResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: Revision
    def __init__(self, result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class WriteFileRequest(_message.Message):
    __slots__ = ("shadow_id", "path", "data", "finish", "executable", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    path: str
    data: bytes
    finish: bool
    executable: bool
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., path: _Optional[str] = ..., data: _Optional[bytes] = ..., finish: _Optional[bool] = ..., executable: _Optional[bool] = ..., if_revision: _Optional[int] = ...) -> None: ...

class WriteFileResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: Revision
    def __init__(self, result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class RemoveFileRequest(_message.Message):
    __slots__ = ("shadow_id", "path", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    path: str
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., path: _Optional[str] = ..., if_revision: _Optional[int] = ...) -> None: ...

class RemoveFileResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: Revision
    def __init__(self, result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class MoveFileRequest(_message.Message):
    __slots__ = ("shadow_id", "old_path", "new_path", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    OLD_PATH_FIELD_NUMBER: _ClassVar[int]
    NEW_PATH_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    old_path: str
    new_path: str
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., old_path: _Optional[str] = ..., new_path: _Optional[str] = ..., if_revision: _Optional[int] = ...) -> None: ...

class MoveFileResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: Revision
    def __init__(self, result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class ReadFileRequest(_message.Message):
    __slots__ = ("shadow_id", "path", "view", "revision", "base")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    path: str
    view: str
    revision: int
    base: bool
    def __init__(self, shadow_id: _Optional[str] = ..., path: _Optional[str] = ..., view: _Optional[str] = ..., revision: _Optional[int] = ..., base: _Optional[bool] = ...) -> None: ...

class ReadFileResponse(_message.Message):
    __slots__ = ("revision", "kind", "data")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    revision: int
    kind: FileKind
    data: bytes
    def __init__(self, revision: _Optional[int] = ..., kind: _Optional[_Union[FileKind, str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class ListFilesRequest(_message.Message):
    __slots__ = ("shadow_id", "path")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    path: str
    def __init__(self, shadow_id: _Optional[str] = ..., path: _Optional[str] = ...) -> None: ...

class FileInfo(_message.Message):
    __slots__ = ("path", "kind", "size")
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    path: str
    kind: FileKind
    size: int
    def __init__(self, path: _Optional[str] = ..., kind: _Optional[_Union[FileKind, str]] = ..., size: _Optional[int] = ...) -> None: ...

class ListFilesResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "files")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileInfo]
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileInfo, _Mapping]]] = ...) -> None: ...

class PromptRequest(_message.Message):
    __slots__ = ("shadow_id", "paths", "model", "tools", "format", "task", "tokens", "workspace", "follow_up")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_UP_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    model: str
    tools: bool
    format: str
    task: str
    tokens: int
    workspace: str
    follow_up: bool
    def __init__(self, shadow_id: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., model: _Optional[str] = ..., tools: _Optional[bool] = ..., format: _Optional[str] = ..., task: _Optional[str] = ..., tokens: _Optional[int] = ..., workspace: _Optional[str] = ..., follow_up: _Optional[bool] = ...) -> None: ...

class PromptResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "text", "format", "paths", "warnings", "files", "tokens")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    text: str
    format: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    files: _containers.RepeatedCompositeFieldContainer[SentFile]
    tokens: int
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., text: _Optional[str] = ..., format: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., files: _Optional[_Iterable[_Union[SentFile, _Mapping]]] = ..., tokens: _Optional[int] = ...) -> None: ...

class SentFile(_message.Message):
    __slots__ = ("path", "tokens", "outline")
    PATH_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    path: str
    tokens: int
    outline: bool
    def __init__(self, path: _Optional[str] = ..., tokens: _Optional[int] = ..., outline: _Optional[bool] = ...) -> None: ...

class AskRequest(_message.Message):
    __slots__ = ("open", "task", "paths", "models", "rivals", "rounds", "tokens", "promote", "options", "check", "umask", "open_paths", "selection")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    PROMOTE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    OPEN_PATHS_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    open: OpenRequest
    task: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    models: _containers.RepeatedScalarFieldContainer[str]
    rivals: int
    rounds: int
    tokens: int
    promote: bool
    options: LintOptions
    check: CheckOptions
    umask: int
    open_paths: _containers.RepeatedScalarFieldContainer[str]
    selection: Lines
    def __init__(self, open: _Optional[_Union[OpenRequest, _Mapping]] = ..., task: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., models: _Optional[_Iterable[str]] = ..., rivals: _Optional[int] = ..., rounds: _Optional[int] = ..., tokens: _Optional[int] = ..., promote: _Optional[bool] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., check: _Optional[_Union[CheckOptions, _Mapping]] = ..., umask: _Optional[int] = ..., open_paths: _Optional[_Iterable[str]] = ..., selection: _Optional[_Union[Lines, _Mapping]] = ...) -> None: ...

class Round(_message.Message):
    __slots__ = ("shadow_id", "name", "model", "number", "files", "tokens", "outcome", "detail", "revision", "reply", "input_tokens", "output_tokens")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    INPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    name: str
    model: str
    number: int
    files: _containers.RepeatedCompositeFieldContainer[SentFile]
    tokens: int
    outcome: RoundOutcome
    detail: str
    revision: int
    reply: str
    input_tokens: int
    output_tokens: int
    def __init__(self, shadow_id: _Optional[str] = ..., name: _Optional[str] = ..., model: _Optional[str] = ..., number: _Optional[int] = ..., files: _Optional[_Iterable[_Union[SentFile, _Mapping]]] = ..., tokens: _Optional[int] = ..., outcome: _Optional[_Union[RoundOutcome, str]] = ..., detail: _Optional[str] = ..., revision: _Optional[int] = ..., reply: _Optional[str] = ..., input_tokens: _Optional[int] = ..., output_tokens: _Optional[int] = ...) -> None: ...

class AskResponse(_message.Message):
    __slots__ = ("progress", "group", "ranking", "passed", "report", "rounds", "input_tokens", "output_tokens", "promotion", "refusal", "warnings")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    INPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    group: str
    ranking: _containers.RepeatedCompositeFieldContainer[Candidate]
    passed: bool
    report: Report
    rounds: _containers.RepeatedCompositeFieldContainer[Round]
    input_tokens: int
    output_tokens: int
    promotion: Promotion
    refusal: Refusal
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., group: _Optional[str] = ..., ranking: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., passed: _Optional[bool] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., rounds: _Optional[_Iterable[_Union[Round, _Mapping]]] = ..., input_tokens: _Optional[int] = ..., output_tokens: _Optional[int] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class CellDiff(_message.Message):
    __slots__ = ("number", "id", "change", "language", "patch")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    PATCH_FIELD_NUMBER: _ClassVar[int]
    number: int
    id: str
    change: ChangeKind
    language: str
    patch: str
    def __init__(self, number: _Optional[int] = ..., id: _Optional[str] = ..., change: _Optional[_Union[ChangeKind, str]] = ..., language: _Optional[str] = ..., patch: _Optional[str] = ...) -> None: ...

class DiffRequest(_message.Message):
    __slots__ = ("shadow_id", "stat_only", "promotion_id")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    STAT_ONLY_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_ID_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    stat_only: bool
    promotion_id: str
    def __init__(self, shadow_id: _Optional[str] = ..., stat_only: _Optional[bool] = ..., promotion_id: _Optional[str] = ...) -> None: ...

class Hunk(_message.Message):
    __slots__ = ("id", "path", "kind", "state", "old_start", "new_start", "patch", "cut")
    ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    OLD_START_FIELD_NUMBER: _ClassVar[int]
    NEW_START_FIELD_NUMBER: _ClassVar[int]
    PATCH_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    id: str
    path: str
    kind: str
    state: HunkState
    old_start: int
    new_start: int
    patch: bytes
    cut: bool
    def __init__(self, id: _Optional[str] = ..., path: _Optional[str] = ..., kind: _Optional[str] = ..., state: _Optional[_Union[HunkState, str]] = ..., old_start: _Optional[int] = ..., new_start: _Optional[int] = ..., patch: _Optional[bytes] = ..., cut: _Optional[bool] = ...) -> None: ...

class FileDiff(_message.Message):
    __slots__ = ("path", "change", "old_path", "added", "removed", "binary", "cells", "hunks", "omitted")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    OLD_PATH_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    BINARY_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    HUNKS_FIELD_NUMBER: _ClassVar[int]
    OMITTED_FIELD_NUMBER: _ClassVar[int]
    path: str
    change: ChangeKind
    old_path: str
    added: int
    removed: int
    binary: bool
    cells: _containers.RepeatedCompositeFieldContainer[CellDiff]
    hunks: _containers.RepeatedCompositeFieldContainer[Hunk]
    omitted: str
    def __init__(self, path: _Optional[str] = ..., change: _Optional[_Union[ChangeKind, str]] = ..., old_path: _Optional[str] = ..., added: _Optional[int] = ..., removed: _Optional[int] = ..., binary: _Optional[bool] = ..., cells: _Optional[_Iterable[_Union[CellDiff, _Mapping]]] = ..., hunks: _Optional[_Iterable[_Union[Hunk, _Mapping]]] = ..., omitted: _Optional[str] = ...) -> None: ...

class DiffResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "files", "patch")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    PATCH_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileDiff]
    patch: bytes
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileDiff, _Mapping]]] = ..., patch: _Optional[bytes] = ...) -> None: ...

class LintOptions(_message.Message):
    __slots__ = ("quick", "all", "allow_unchecked", "fixes", "ranges")
    QUICK_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    ALLOW_UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    FIXES_FIELD_NUMBER: _ClassVar[int]
    RANGES_FIELD_NUMBER: _ClassVar[int]
    quick: bool
    all: bool
    allow_unchecked: bool
    fixes: bool
    ranges: _containers.RepeatedCompositeFieldContainer[Lines]
    def __init__(self, quick: _Optional[bool] = ..., all: _Optional[bool] = ..., allow_unchecked: _Optional[bool] = ..., fixes: _Optional[bool] = ..., ranges: _Optional[_Iterable[_Union[Lines, _Mapping]]] = ...) -> None: ...

class Lines(_message.Message):
    __slots__ = ("path", "first", "last")
    PATH_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    path: str
    first: int
    last: int
    def __init__(self, path: _Optional[str] = ..., first: _Optional[int] = ..., last: _Optional[int] = ...) -> None: ...

class TextEdit(_message.Message):
    __slots__ = ("path", "line", "column", "end_line", "end_column", "text")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    END_LINE_FIELD_NUMBER: _ClassVar[int]
    END_COLUMN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str
    def __init__(self, path: _Optional[str] = ..., line: _Optional[int] = ..., column: _Optional[int] = ..., end_line: _Optional[int] = ..., end_column: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class Fix(_message.Message):
    __slots__ = ("title", "safe", "edits")
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SAFE_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    title: str
    safe: bool
    edits: _containers.RepeatedCompositeFieldContainer[TextEdit]
    def __init__(self, title: _Optional[str] = ..., safe: _Optional[bool] = ..., edits: _Optional[_Iterable[_Union[TextEdit, _Mapping]]] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("path", "line", "column", "end_line", "end_column", "severity", "source", "code", "message", "line_text", "cell", "fixes")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    END_LINE_FIELD_NUMBER: _ClassVar[int]
    END_COLUMN_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    LINE_TEXT_FIELD_NUMBER: _ClassVar[int]
    CELL_FIELD_NUMBER: _ClassVar[int]
    FIXES_FIELD_NUMBER: _ClassVar[int]
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    severity: Severity
    source: str
    code: str
    message: str
    line_text: str
    cell: int
    fixes: _containers.RepeatedCompositeFieldContainer[Fix]
    def __init__(self, path: _Optional[str] = ..., line: _Optional[int] = ..., column: _Optional[int] = ..., end_line: _Optional[int] = ..., end_column: _Optional[int] = ..., severity: _Optional[_Union[Severity, str]] = ..., source: _Optional[str] = ..., code: _Optional[str] = ..., message: _Optional[str] = ..., line_text: _Optional[str] = ..., cell: _Optional[int] = ..., fixes: _Optional[_Iterable[_Union[Fix, _Mapping]]] = ...) -> None: ...

class Unchecked(_message.Message):
    __slots__ = ("path", "reason", "is_source")
    PATH_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    IS_SOURCE_FIELD_NUMBER: _ClassVar[int]
    path: str
    reason: str
    is_source: bool
    def __init__(self, path: _Optional[str] = ..., reason: _Optional[str] = ..., is_source: _Optional[bool] = ...) -> None: ...

class Suppression(_message.Message):
    __slots__ = ("path", "line", "kind", "text", "cell")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CELL_FIELD_NUMBER: _ClassVar[int]
    path: str
    line: int
    kind: str
    text: str
    cell: int
    def __init__(self, path: _Optional[str] = ..., line: _Optional[int] = ..., kind: _Optional[str] = ..., text: _Optional[str] = ..., cell: _Optional[int] = ...) -> None: ...

class LinterRun(_message.Message):
    __slots__ = ("name", "version", "outcome", "time", "detail", "root")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    outcome: LinterOutcome
    time: float
    detail: str
    root: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., outcome: _Optional[_Union[LinterOutcome, str]] = ..., time: _Optional[float] = ..., detail: _Optional[str] = ..., root: _Optional[str] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("shadow_id", "revision", "clean", "complete", "introduced", "fixed", "existing", "unchecked", "suppressions", "linters", "notices", "python", "changed_files", "time", "quick", "tests")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CLEAN_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    INTRODUCED_FIELD_NUMBER: _ClassVar[int]
    FIXED_FIELD_NUMBER: _ClassVar[int]
    EXISTING_FIELD_NUMBER: _ClassVar[int]
    UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSIONS_FIELD_NUMBER: _ClassVar[int]
    LINTERS_FIELD_NUMBER: _ClassVar[int]
    NOTICES_FIELD_NUMBER: _ClassVar[int]
    PYTHON_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    QUICK_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    clean: bool
    complete: bool
    introduced: _containers.RepeatedCompositeFieldContainer[Finding]
    fixed: _containers.RepeatedCompositeFieldContainer[Finding]
    existing: _containers.RepeatedCompositeFieldContainer[Finding]
    unchecked: _containers.RepeatedCompositeFieldContainer[Unchecked]
    suppressions: _containers.RepeatedCompositeFieldContainer[Suppression]
    linters: _containers.RepeatedCompositeFieldContainer[LinterRun]
    notices: _containers.RepeatedScalarFieldContainer[str]
    python: str
    changed_files: int
    time: float
    quick: bool
    tests: TestReport
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., clean: _Optional[bool] = ..., complete: _Optional[bool] = ..., introduced: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., fixed: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., existing: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., unchecked: _Optional[_Iterable[_Union[Unchecked, _Mapping]]] = ..., suppressions: _Optional[_Iterable[_Union[Suppression, _Mapping]]] = ..., linters: _Optional[_Iterable[_Union[LinterRun, _Mapping]]] = ..., notices: _Optional[_Iterable[str]] = ..., python: _Optional[str] = ..., changed_files: _Optional[int] = ..., time: _Optional[float] = ..., quick: _Optional[bool] = ..., tests: _Optional[_Union[TestReport, _Mapping]] = ...) -> None: ...

class LintRequest(_message.Message):
    __slots__ = ("shadow_id", "options", "python_prefix", "fix", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    options: LintOptions
    python_prefix: str
    fix: bool
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., python_prefix: _Optional[str] = ..., fix: _Optional[bool] = ..., if_revision: _Optional[int] = ...) -> None: ...

class LintResponse(_message.Message):
    __slots__ = ("progress", "report", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    report: Report
    result: Revision
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class CheckOptions(_message.Message):
    __slots__ = ("all_tests", "fail_fast", "command")
    ALL_TESTS_FIELD_NUMBER: _ClassVar[int]
    FAIL_FAST_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    all_tests: bool
    fail_fast: bool
    command: Command
    def __init__(self, all_tests: _Optional[bool] = ..., fail_fast: _Optional[bool] = ..., command: _Optional[_Union[Command, _Mapping]] = ...) -> None: ...

class CheckRequest(_message.Message):
    __slots__ = ("shadow_id", "workspace", "since", "options", "check", "python_prefix", "fix", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    workspace: str
    since: str
    options: LintOptions
    check: CheckOptions
    python_prefix: str
    fix: bool
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., workspace: _Optional[str] = ..., since: _Optional[str] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., check: _Optional[_Union[CheckOptions, _Mapping]] = ..., python_prefix: _Optional[str] = ..., fix: _Optional[bool] = ..., if_revision: _Optional[int] = ...) -> None: ...

class CheckResponse(_message.Message):
    __slots__ = ("progress", "report", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    report: Report
    result: Revision
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class FailedTest(_message.Message):
    __slots__ = ("id", "path", "line", "message", "runner")
    ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RUNNER_FIELD_NUMBER: _ClassVar[int]
    id: str
    path: str
    line: int
    message: str
    runner: str
    def __init__(self, id: _Optional[str] = ..., path: _Optional[str] = ..., line: _Optional[int] = ..., message: _Optional[str] = ..., runner: _Optional[str] = ...) -> None: ...

class RunnerRun(_message.Message):
    __slots__ = ("name", "root", "version", "outcome", "reason", "detail", "time", "ran", "total", "parts")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    RAN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    root: str
    version: str
    outcome: RunnerOutcome
    reason: str
    detail: str
    time: float
    ran: int
    total: int
    parts: _containers.RepeatedCompositeFieldContainer[TestPart]
    def __init__(self, name: _Optional[str] = ..., root: _Optional[str] = ..., version: _Optional[str] = ..., outcome: _Optional[_Union[RunnerOutcome, str]] = ..., reason: _Optional[str] = ..., detail: _Optional[str] = ..., time: _Optional[float] = ..., ran: _Optional[int] = ..., total: _Optional[int] = ..., parts: _Optional[_Iterable[_Union[TestPart, _Mapping]]] = ...) -> None: ...

class TestPart(_message.Message):
    __slots__ = ("worker", "tests", "base_tests")
    WORKER_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    BASE_TESTS_FIELD_NUMBER: _ClassVar[int]
    worker: str
    tests: int
    base_tests: int
    def __init__(self, worker: _Optional[str] = ..., tests: _Optional[int] = ..., base_tests: _Optional[int] = ...) -> None: ...

class TestReport(_message.Message):
    __slots__ = ("ran", "total", "introduced", "fixed", "already_failing", "flaky", "runners", "policy", "sandbox")
    RAN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    INTRODUCED_FIELD_NUMBER: _ClassVar[int]
    FIXED_FIELD_NUMBER: _ClassVar[int]
    ALREADY_FAILING_FIELD_NUMBER: _ClassVar[int]
    FLAKY_FIELD_NUMBER: _ClassVar[int]
    RUNNERS_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    SANDBOX_FIELD_NUMBER: _ClassVar[int]
    ran: int
    total: int
    introduced: _containers.RepeatedCompositeFieldContainer[FailedTest]
    fixed: _containers.RepeatedCompositeFieldContainer[FailedTest]
    already_failing: _containers.RepeatedCompositeFieldContainer[FailedTest]
    flaky: _containers.RepeatedCompositeFieldContainer[FailedTest]
    runners: _containers.RepeatedCompositeFieldContainer[RunnerRun]
    policy: Policy
    sandbox: SandboxInfo
    def __init__(self, ran: _Optional[int] = ..., total: _Optional[int] = ..., introduced: _Optional[_Iterable[_Union[FailedTest, _Mapping]]] = ..., fixed: _Optional[_Iterable[_Union[FailedTest, _Mapping]]] = ..., already_failing: _Optional[_Iterable[_Union[FailedTest, _Mapping]]] = ..., flaky: _Optional[_Iterable[_Union[FailedTest, _Mapping]]] = ..., runners: _Optional[_Iterable[_Union[RunnerRun, _Mapping]]] = ..., policy: _Optional[_Union[Policy, _Mapping]] = ..., sandbox: _Optional[_Union[SandboxInfo, _Mapping]] = ...) -> None: ...

class TryEditRequest(_message.Message):
    __slots__ = ("open", "edit", "options", "promote", "keep", "tests", "umask", "check")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PROMOTE_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    open: OpenRequest
    edit: Edit
    options: LintOptions
    promote: bool
    keep: bool
    tests: Tests
    umask: int
    check: CheckOptions
    def __init__(self, open: _Optional[_Union[OpenRequest, _Mapping]] = ..., edit: _Optional[_Union[Edit, _Mapping]] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., promote: _Optional[bool] = ..., keep: _Optional[bool] = ..., tests: _Optional[_Union[Tests, _Mapping]] = ..., umask: _Optional[int] = ..., check: _Optional[_Union[CheckOptions, _Mapping]] = ...) -> None: ...

class TryEditResponse(_message.Message):
    __slots__ = ("progress", "result", "report", "promotion", "run")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: Revision
    report: Report
    promotion: Promotion
    run: CommandResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[Revision, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ..., run: _Optional[_Union[CommandResult, _Mapping]] = ...) -> None: ...

class Conflict(_message.Message):
    __slots__ = ("path", "kind", "resolved", "line")
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RESOLVED_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    path: str
    kind: str
    resolved: bool
    line: int
    def __init__(self, path: _Optional[str] = ..., kind: _Optional[str] = ..., resolved: _Optional[bool] = ..., line: _Optional[int] = ...) -> None: ...

class Promotion(_message.Message):
    __slots__ = ("promotion_id", "shadow_id", "revision", "files", "conflicts", "dry_run", "refusal", "report", "undone", "warnings", "backup_id")
    PROMOTION_ID_FIELD_NUMBER: _ClassVar[int]
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    BACKUP_ID_FIELD_NUMBER: _ClassVar[int]
    promotion_id: str
    shadow_id: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileChange]
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    dry_run: bool
    refusal: Refusal
    report: Report
    undone: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    backup_id: str
    def __init__(self, promotion_id: _Optional[str] = ..., shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ..., dry_run: _Optional[bool] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., undone: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., backup_id: _Optional[str] = ...) -> None: ...

class PromoteRequest(_message.Message):
    __slots__ = ("shadow_id", "dry_run", "if_revision", "on_conflict", "accepted_only", "undo_rivals", "require_clean", "ignore_branch", "allow_unchecked", "python_prefix", "umask", "check")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_ONLY_FIELD_NUMBER: _ClassVar[int]
    UNDO_RIVALS_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_CLEAN_FIELD_NUMBER: _ClassVar[int]
    IGNORE_BRANCH_FIELD_NUMBER: _ClassVar[int]
    ALLOW_UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    dry_run: bool
    if_revision: int
    on_conflict: OnConflict
    accepted_only: bool
    undo_rivals: bool
    require_clean: bool
    ignore_branch: bool
    allow_unchecked: bool
    python_prefix: str
    umask: int
    check: CheckOptions
    def __init__(self, shadow_id: _Optional[str] = ..., dry_run: _Optional[bool] = ..., if_revision: _Optional[int] = ..., on_conflict: _Optional[_Union[OnConflict, str]] = ..., accepted_only: _Optional[bool] = ..., undo_rivals: _Optional[bool] = ..., require_clean: _Optional[bool] = ..., ignore_branch: _Optional[bool] = ..., allow_unchecked: _Optional[bool] = ..., python_prefix: _Optional[str] = ..., umask: _Optional[int] = ..., check: _Optional[_Union[CheckOptions, _Mapping]] = ...) -> None: ...

class PromoteResponse(_message.Message):
    __slots__ = ("progress", "promotion")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    promotion: Promotion
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ...) -> None: ...

class UndoRequest(_message.Message):
    __slots__ = ("id", "cwd", "dry_run", "if_revision", "on_conflict", "require_clean", "allow_unchecked", "python_prefix", "umask")
    ID_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_CLEAN_FIELD_NUMBER: _ClassVar[int]
    ALLOW_UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    id: str
    cwd: str
    dry_run: bool
    if_revision: int
    on_conflict: OnConflict
    require_clean: bool
    allow_unchecked: bool
    python_prefix: str
    umask: int
    def __init__(self, id: _Optional[str] = ..., cwd: _Optional[str] = ..., dry_run: _Optional[bool] = ..., if_revision: _Optional[int] = ..., on_conflict: _Optional[_Union[OnConflict, str]] = ..., require_clean: _Optional[bool] = ..., allow_unchecked: _Optional[bool] = ..., python_prefix: _Optional[str] = ..., umask: _Optional[int] = ...) -> None: ...

class UndoResponse(_message.Message):
    __slots__ = ("progress", "promotion")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    promotion: Promotion
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ...) -> None: ...

class HoldUnsavedRequest(_message.Message):
    __slots__ = ("paths",)
    PATHS_FIELD_NUMBER: _ClassVar[int]
    paths: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, paths: _Optional[_Iterable[str]] = ...) -> None: ...

class HoldUnsavedResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class HistoryRequest(_message.Message):
    __slots__ = ("workspace",)
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    def __init__(self, workspace: _Optional[str] = ...) -> None: ...

class PastPromotion(_message.Message):
    __slots__ = ("id", "shadow_id", "name", "group", "workspace", "revision", "files", "changed_files", "made_at", "undone_at", "agent")
    ID_FIELD_NUMBER: _ClassVar[int]
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    MADE_AT_FIELD_NUMBER: _ClassVar[int]
    UNDONE_AT_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    id: str
    shadow_id: str
    name: str
    group: str
    workspace: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileChange]
    changed_files: int
    made_at: _timestamp_pb2.Timestamp
    undone_at: _timestamp_pb2.Timestamp
    agent: str
    def __init__(self, id: _Optional[str] = ..., shadow_id: _Optional[str] = ..., name: _Optional[str] = ..., group: _Optional[str] = ..., workspace: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., changed_files: _Optional[int] = ..., made_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., undone_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., agent: _Optional[str] = ...) -> None: ...

class HistoryResponse(_message.Message):
    __slots__ = ("promotions",)
    PROMOTIONS_FIELD_NUMBER: _ClassVar[int]
    promotions: _containers.RepeatedCompositeFieldContainer[PastPromotion]
    def __init__(self, promotions: _Optional[_Iterable[_Union[PastPromotion, _Mapping]]] = ...) -> None: ...

class ReviewRequest(_message.Message):
    __slots__ = ("shadow_id", "accept", "reject", "reset", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    REJECT_FIELD_NUMBER: _ClassVar[int]
    RESET_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    accept: _containers.RepeatedScalarFieldContainer[str]
    reject: _containers.RepeatedScalarFieldContainer[str]
    reset: _containers.RepeatedScalarFieldContainer[str]
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., accept: _Optional[_Iterable[str]] = ..., reject: _Optional[_Iterable[str]] = ..., reset: _Optional[_Iterable[str]] = ..., if_revision: _Optional[int] = ...) -> None: ...

class ReviewResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "files", "rejected")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileDiff]
    rejected: _containers.RepeatedCompositeFieldContainer[Hunk]
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileDiff, _Mapping]]] = ..., rejected: _Optional[_Iterable[_Union[Hunk, _Mapping]]] = ...) -> None: ...

class LogRequest(_message.Message):
    __slots__ = ("shadow_id",)
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    def __init__(self, shadow_id: _Optional[str] = ...) -> None: ...

class LogEntry(_message.Message):
    __slots__ = ("revision", "action", "made_at", "files", "changed_files")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    MADE_AT_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    revision: int
    action: str
    made_at: _timestamp_pb2.Timestamp
    files: _containers.RepeatedCompositeFieldContainer[FileChange]
    changed_files: int
    def __init__(self, revision: _Optional[int] = ..., action: _Optional[str] = ..., made_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., files: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., changed_files: _Optional[int] = ...) -> None: ...

class LogResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "revisions")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    REVISIONS_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    revisions: _containers.RepeatedCompositeFieldContainer[LogEntry]
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., revisions: _Optional[_Iterable[_Union[LogEntry, _Mapping]]] = ...) -> None: ...

class RewindRequest(_message.Message):
    __slots__ = ("shadow_id", "revision", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., if_revision: _Optional[int] = ...) -> None: ...

class RewindResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: Revision
    def __init__(self, result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class SyncRequest(_message.Message):
    __slots__ = ("shadow_id", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., if_revision: _Optional[int] = ...) -> None: ...

class SyncResponse(_message.Message):
    __slots__ = ("result", "conflicts", "refusal")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    result: Revision
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    refusal: Refusal
    def __init__(self, result: _Optional[_Union[Revision, _Mapping]] = ..., conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("group", "cwd", "options", "python_prefix", "tests", "jobs", "check")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    group: str
    cwd: str
    options: LintOptions
    python_prefix: str
    tests: Tests
    jobs: int
    check: CheckOptions
    def __init__(self, group: _Optional[str] = ..., cwd: _Optional[str] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., python_prefix: _Optional[str] = ..., tests: _Optional[_Union[Tests, _Mapping]] = ..., jobs: _Optional[int] = ..., check: _Optional[_Union[CheckOptions, _Mapping]] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("id", "name", "revision", "clean", "complete", "errors", "warnings", "suppressions", "changed_files", "added", "removed", "run", "tests")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CLEAN_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSIONS_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    revision: int
    clean: bool
    complete: bool
    errors: int
    warnings: int
    suppressions: int
    changed_files: int
    added: int
    removed: int
    run: CommandResult
    tests: TestReport
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., revision: _Optional[int] = ..., clean: _Optional[bool] = ..., complete: _Optional[bool] = ..., errors: _Optional[int] = ..., warnings: _Optional[int] = ..., suppressions: _Optional[int] = ..., changed_files: _Optional[int] = ..., added: _Optional[int] = ..., removed: _Optional[int] = ..., run: _Optional[_Union[CommandResult, _Mapping]] = ..., tests: _Optional[_Union[TestReport, _Mapping]] = ...) -> None: ...

class CompareResponse(_message.Message):
    __slots__ = ("progress", "group", "ranking")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    group: str
    ranking: _containers.RepeatedCompositeFieldContainer[Candidate]
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., group: _Optional[str] = ..., ranking: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ...) -> None: ...

class ExportRequest(_message.Message):
    __slots__ = ("shadow_id", "branch", "dir", "message", "plain", "if_revision", "umask")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PLAIN_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    branch: str
    dir: str
    message: str
    plain: bool
    if_revision: int
    umask: int
    def __init__(self, shadow_id: _Optional[str] = ..., branch: _Optional[str] = ..., dir: _Optional[str] = ..., message: _Optional[str] = ..., plain: _Optional[bool] = ..., if_revision: _Optional[int] = ..., umask: _Optional[int] = ...) -> None: ...

class ExportResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "file_count", "dir", "branch", "commit", "message", "warnings", "damaged", "commits")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILE_COUNT_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    COMMITS_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    file_count: int
    dir: str
    branch: str
    commit: str
    message: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    damaged: _containers.RepeatedScalarFieldContainer[str]
    commits: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., file_count: _Optional[int] = ..., dir: _Optional[str] = ..., branch: _Optional[str] = ..., commit: _Optional[str] = ..., message: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ..., damaged: _Optional[_Iterable[str]] = ..., commits: _Optional[_Iterable[str]] = ...) -> None: ...

class EventsRequest(_message.Message):
    __slots__ = ("workspace", "after", "without_saves", "commands")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_SAVES_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    after: int
    without_saves: bool
    commands: bool
    def __init__(self, workspace: _Optional[str] = ..., after: _Optional[int] = ..., without_saves: _Optional[bool] = ..., commands: _Optional[bool] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("sequence", "kind", "time", "workspace", "shadow_id", "revision", "detail", "paths")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    kind: EventKind
    time: _timestamp_pb2.Timestamp
    workspace: str
    shadow_id: str
    revision: int
    detail: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sequence: _Optional[int] = ..., kind: _Optional[_Union[EventKind, str]] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., workspace: _Optional[str] = ..., shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., detail: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ...) -> None: ...

class EventsResponse(_message.Message):
    __slots__ = ("event",)
    EVENT_FIELD_NUMBER: _ClassVar[int]
    event: Event
    def __init__(self, event: _Optional[_Union[Event, _Mapping]] = ...) -> None: ...

class StatsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Tally(_message.Message):
    __slots__ = ("format", "model", "value", "count")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    format: str
    model: str
    value: str
    count: int
    def __init__(self, format: _Optional[str] = ..., model: _Optional[str] = ..., value: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class Survival(_message.Message):
    __slots__ = ("seconds", "samples", "four_gram", "no_revert", "branch_changes")
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    FOUR_GRAM_FIELD_NUMBER: _ClassVar[int]
    NO_REVERT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_CHANGES_FIELD_NUMBER: _ClassVar[int]
    seconds: int
    samples: int
    four_gram: float
    no_revert: float
    branch_changes: int
    def __init__(self, seconds: _Optional[int] = ..., samples: _Optional[int] = ..., four_gram: _Optional[float] = ..., no_revert: _Optional[float] = ..., branch_changes: _Optional[int] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("workspace", "open_shadows", "store_bytes", "stage_bytes", "linter_memory_bytes", "view_bytes")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    OPEN_SHADOWS_FIELD_NUMBER: _ClassVar[int]
    STORE_BYTES_FIELD_NUMBER: _ClassVar[int]
    STAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    LINTER_MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    VIEW_BYTES_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    open_shadows: int
    store_bytes: int
    stage_bytes: int
    linter_memory_bytes: int
    view_bytes: int
    def __init__(self, workspace: _Optional[str] = ..., open_shadows: _Optional[int] = ..., store_bytes: _Optional[int] = ..., stage_bytes: _Optional[int] = ..., linter_memory_bytes: _Optional[int] = ..., view_bytes: _Optional[int] = ...) -> None: ...

class StatsResponse(_message.Message):
    __slots__ = ("outcomes", "passes", "repairs", "repair_rate", "survival", "workspaces", "memory_bytes", "disk_bytes")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    PASSES_FIELD_NUMBER: _ClassVar[int]
    REPAIRS_FIELD_NUMBER: _ClassVar[int]
    REPAIR_RATE_FIELD_NUMBER: _ClassVar[int]
    SURVIVAL_FIELD_NUMBER: _ClassVar[int]
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[Tally]
    passes: _containers.RepeatedCompositeFieldContainer[Tally]
    repairs: _containers.RepeatedCompositeFieldContainer[Tally]
    repair_rate: float
    survival: _containers.RepeatedCompositeFieldContainer[Survival]
    workspaces: _containers.RepeatedCompositeFieldContainer[Usage]
    memory_bytes: int
    disk_bytes: int
    def __init__(self, outcomes: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., passes: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., repairs: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., repair_rate: _Optional[float] = ..., survival: _Optional[_Iterable[_Union[Survival, _Mapping]]] = ..., workspaces: _Optional[_Iterable[_Union[Usage, _Mapping]]] = ..., memory_bytes: _Optional[int] = ..., disk_bytes: _Optional[int] = ...) -> None: ...

class CollectGarbageRequest(_message.Message):
    __slots__ = ("dry_run",)
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    def __init__(self, dry_run: _Optional[bool] = ...) -> None: ...

class CollectGarbageResponse(_message.Message):
    __slots__ = ("shadows", "promotions", "blobs", "bytes_freed", "dry_run")
    SHADOWS_FIELD_NUMBER: _ClassVar[int]
    PROMOTIONS_FIELD_NUMBER: _ClassVar[int]
    BLOBS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FREED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    shadows: int
    promotions: int
    blobs: int
    bytes_freed: int
    dry_run: bool
    def __init__(self, shadows: _Optional[int] = ..., promotions: _Optional[int] = ..., blobs: _Optional[int] = ..., bytes_freed: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class DoctorRequest(_message.Message):
    __slots__ = ("workspace", "python_prefix")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    python_prefix: str
    def __init__(self, workspace: _Optional[str] = ..., python_prefix: _Optional[str] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ("name", "ok", "detail", "hint")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OK_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    name: str
    ok: bool
    detail: str
    hint: str
    def __init__(self, name: _Optional[str] = ..., ok: _Optional[bool] = ..., detail: _Optional[str] = ..., hint: _Optional[str] = ...) -> None: ...

class DoctorResponse(_message.Message):
    __slots__ = ("checks",)
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    checks: _containers.RepeatedCompositeFieldContainer[Check]
    def __init__(self, checks: _Optional[_Iterable[_Union[Check, _Mapping]]] = ...) -> None: ...

class StopRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class StopResponse(_message.Message):
    __slots__ = ("pid",)
    PID_FIELD_NUMBER: _ClassVar[int]
    pid: int
    def __init__(self, pid: _Optional[int] = ...) -> None: ...

class Policy(_message.Message):
    __slots__ = ("sandbox", "network", "git_writes", "private_tmp", "writable", "readable", "allow_hosts", "connect", "publish", "memory", "processes", "disk")
    SANDBOX_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    GIT_WRITES_FIELD_NUMBER: _ClassVar[int]
    PRIVATE_TMP_FIELD_NUMBER: _ClassVar[int]
    WRITABLE_FIELD_NUMBER: _ClassVar[int]
    READABLE_FIELD_NUMBER: _ClassVar[int]
    ALLOW_HOSTS_FIELD_NUMBER: _ClassVar[int]
    CONNECT_FIELD_NUMBER: _ClassVar[int]
    PUBLISH_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PROCESSES_FIELD_NUMBER: _ClassVar[int]
    DISK_FIELD_NUMBER: _ClassVar[int]
    sandbox: str
    network: bool
    git_writes: bool
    private_tmp: bool
    writable: _containers.RepeatedScalarFieldContainer[str]
    readable: _containers.RepeatedScalarFieldContainer[str]
    allow_hosts: _containers.RepeatedScalarFieldContainer[str]
    connect: _containers.RepeatedScalarFieldContainer[int]
    publish: _containers.RepeatedCompositeFieldContainer[Published]
    memory: int
    processes: int
    disk: int
    def __init__(self, sandbox: _Optional[str] = ..., network: _Optional[bool] = ..., git_writes: _Optional[bool] = ..., private_tmp: _Optional[bool] = ..., writable: _Optional[_Iterable[str]] = ..., readable: _Optional[_Iterable[str]] = ..., allow_hosts: _Optional[_Iterable[str]] = ..., connect: _Optional[_Iterable[int]] = ..., publish: _Optional[_Iterable[_Union[Published, _Mapping]]] = ..., memory: _Optional[int] = ..., processes: _Optional[int] = ..., disk: _Optional[int] = ...) -> None: ...

class Published(_message.Message):
    __slots__ = ("port", "outer")
    PORT_FIELD_NUMBER: _ClassVar[int]
    OUTER_FIELD_NUMBER: _ClassVar[int]
    port: int
    outer: int
    def __init__(self, port: _Optional[int] = ..., outer: _Optional[int] = ...) -> None: ...

class SandboxInfo(_message.Message):
    __slots__ = ("backend", "gaps")
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    GAPS_FIELD_NUMBER: _ClassVar[int]
    backend: str
    gaps: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, backend: _Optional[str] = ..., gaps: _Optional[_Iterable[str]] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("arguments", "environment", "cwd", "timeout_seconds", "policy", "view", "umask", "default_limits", "remote")
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_LIMITS_FIELD_NUMBER: _ClassVar[int]
    REMOTE_FIELD_NUMBER: _ClassVar[int]
    arguments: _containers.RepeatedScalarFieldContainer[str]
    environment: _containers.RepeatedCompositeFieldContainer[Variable]
    cwd: str
    timeout_seconds: float
    policy: Policy
    view: str
    umask: int
    default_limits: bool
    remote: str
    def __init__(self, arguments: _Optional[_Iterable[str]] = ..., environment: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., cwd: _Optional[str] = ..., timeout_seconds: _Optional[float] = ..., policy: _Optional[_Union[Policy, _Mapping]] = ..., view: _Optional[str] = ..., umask: _Optional[int] = ..., default_limits: _Optional[bool] = ..., remote: _Optional[str] = ...) -> None: ...

class Variable(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class Tests(_message.Message):
    __slots__ = ("command", "keep_base")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    KEEP_BASE_FIELD_NUMBER: _ClassVar[int]
    command: Command
    keep_base: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, command: _Optional[_Union[Command, _Mapping]] = ..., keep_base: _Optional[_Iterable[str]] = ...) -> None: ...

class TerminalSize(_message.Message):
    __slots__ = ("rows", "columns")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    rows: int
    columns: int
    def __init__(self, rows: _Optional[int] = ..., columns: _Optional[int] = ...) -> None: ...

class RunRequest(_message.Message):
    __slots__ = ("shadow_id", "command", "if_revision", "terminal", "input", "end_input", "notices", "live")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    TERMINAL_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    END_INPUT_FIELD_NUMBER: _ClassVar[int]
    NOTICES_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    command: Command
    if_revision: int
    terminal: TerminalSize
    input: bytes
    end_input: bool
    notices: bool
    live: bool
    def __init__(self, shadow_id: _Optional[str] = ..., command: _Optional[_Union[Command, _Mapping]] = ..., if_revision: _Optional[int] = ..., terminal: _Optional[_Union[TerminalSize, _Mapping]] = ..., input: _Optional[bytes] = ..., end_input: _Optional[bool] = ..., notices: _Optional[bool] = ..., live: _Optional[bool] = ...) -> None: ...

class RunResponse(_message.Message):
    __slots__ = ("run_id", "stdout", "stderr", "result", "published", "notice")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    stdout: bytes
    stderr: bytes
    result: CommandResult
    published: _containers.RepeatedCompositeFieldContainer[Published]
    notice: str
    def __init__(self, run_id: _Optional[str] = ..., stdout: _Optional[bytes] = ..., stderr: _Optional[bytes] = ..., result: _Optional[_Union[CommandResult, _Mapping]] = ..., published: _Optional[_Iterable[_Union[Published, _Mapping]]] = ..., notice: _Optional[str] = ...) -> None: ...

class CommandResult(_message.Message):
    __slots__ = ("shadow_id", "revision", "exit_code", "timed_out", "cancelled", "seconds", "policy", "view", "files", "changed_files", "fork_id", "warnings", "output_tail", "changed_tests", "sandbox", "limit", "worker")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    TIMED_OUT_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    FORK_ID_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TAIL_FIELD_NUMBER: _ClassVar[int]
    CHANGED_TESTS_FIELD_NUMBER: _ClassVar[int]
    SANDBOX_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    exit_code: int
    timed_out: bool
    cancelled: bool
    seconds: float
    policy: Policy
    view: str
    files: _containers.RepeatedCompositeFieldContainer[FileChange]
    changed_files: int
    fork_id: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    output_tail: bytes
    changed_tests: _containers.RepeatedScalarFieldContainer[str]
    sandbox: SandboxInfo
    limit: str
    worker: str
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., exit_code: _Optional[int] = ..., timed_out: _Optional[bool] = ..., cancelled: _Optional[bool] = ..., seconds: _Optional[float] = ..., policy: _Optional[_Union[Policy, _Mapping]] = ..., view: _Optional[str] = ..., files: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., changed_files: _Optional[int] = ..., fork_id: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ..., output_tail: _Optional[bytes] = ..., changed_tests: _Optional[_Iterable[str]] = ..., sandbox: _Optional[_Union[SandboxInfo, _Mapping]] = ..., limit: _Optional[str] = ..., worker: _Optional[str] = ...) -> None: ...

class CancelRunRequest(_message.Message):
    __slots__ = ("run_id",)
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    def __init__(self, run_id: _Optional[str] = ...) -> None: ...

class CancelRunResponse(_message.Message):
    __slots__ = ("running",)
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    running: bool
    def __init__(self, running: _Optional[bool] = ...) -> None: ...

class HookRequest(_message.Message):
    __slots__ = ("host", "session_id", "event", "workspace", "shadow_id", "prompt", "sent_back", "python_prefix", "check")
    HOST_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    SENT_BACK_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    host: str
    session_id: str
    event: HookEvent
    workspace: str
    shadow_id: str
    prompt: str
    sent_back: bool
    python_prefix: str
    check: CheckOptions
    def __init__(self, host: _Optional[str] = ..., session_id: _Optional[str] = ..., event: _Optional[_Union[HookEvent, str]] = ..., workspace: _Optional[str] = ..., shadow_id: _Optional[str] = ..., prompt: _Optional[str] = ..., sent_back: _Optional[bool] = ..., python_prefix: _Optional[str] = ..., check: _Optional[_Union[CheckOptions, _Mapping]] = ...) -> None: ...

class HookResponse(_message.Message):
    __slots__ = ("progress", "report", "send_back", "checkpoint_id")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    SEND_BACK_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    report: Report
    send_back: bool
    checkpoint_id: str
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., send_back: _Optional[bool] = ..., checkpoint_id: _Optional[str] = ...) -> None: ...

class TrustRequest(_message.Message):
    __slots__ = ("workspace", "revoke")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    REVOKE_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    revoke: bool
    def __init__(self, workspace: _Optional[str] = ..., revoke: _Optional[bool] = ...) -> None: ...

class TrustResponse(_message.Message):
    __slots__ = ("workspace", "trusted")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    trusted: bool
    def __init__(self, workspace: _Optional[str] = ..., trusted: _Optional[bool] = ...) -> None: ...

class Position(_message.Message):
    __slots__ = ("path", "line", "column")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    path: str
    line: int
    column: int
    def __init__(self, path: _Optional[str] = ..., line: _Optional[int] = ..., column: _Optional[int] = ...) -> None: ...

class Location(_message.Message):
    __slots__ = ("path", "line", "column", "end_line", "end_column", "line_text", "name", "kind", "container")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    END_LINE_FIELD_NUMBER: _ClassVar[int]
    END_COLUMN_FIELD_NUMBER: _ClassVar[int]
    LINE_TEXT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    CONTAINER_FIELD_NUMBER: _ClassVar[int]
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    line_text: str
    name: str
    kind: str
    container: str
    def __init__(self, path: _Optional[str] = ..., line: _Optional[int] = ..., column: _Optional[int] = ..., end_line: _Optional[int] = ..., end_column: _Optional[int] = ..., line_text: _Optional[str] = ..., name: _Optional[str] = ..., kind: _Optional[str] = ..., container: _Optional[str] = ...) -> None: ...

class Locations(_message.Message):
    __slots__ = ("shadow_id", "revision", "locations", "text", "truncated")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    LOCATIONS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    locations: _containers.RepeatedCompositeFieldContainer[Location]
    text: str
    truncated: bool
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., locations: _Optional[_Iterable[_Union[Location, _Mapping]]] = ..., text: _Optional[str] = ..., truncated: _Optional[bool] = ...) -> None: ...

class NavigateRequest(_message.Message):
    __slots__ = ("shadow_id", "question", "position", "query")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    question: str
    position: Position
    query: str
    def __init__(self, shadow_id: _Optional[str] = ..., question: _Optional[str] = ..., position: _Optional[_Union[Position, _Mapping]] = ..., query: _Optional[str] = ...) -> None: ...

class NavigateResponse(_message.Message):
    __slots__ = ("progress", "found")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    found: Locations
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., found: _Optional[_Union[Locations, _Mapping]] = ...) -> None: ...

class RenameSymbolRequest(_message.Message):
    __slots__ = ("shadow_id", "position", "name", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    position: Position
    name: str
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., position: _Optional[_Union[Position, _Mapping]] = ..., name: _Optional[str] = ..., if_revision: _Optional[int] = ...) -> None: ...

class RenameSymbolResponse(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: Revision
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class GrepRequest(_message.Message):
    __slots__ = ("shadow_id", "pattern", "paths", "ignore_case", "fixed", "limit")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    IGNORE_CASE_FIELD_NUMBER: _ClassVar[int]
    FIXED_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    pattern: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    ignore_case: bool
    fixed: bool
    limit: int
    def __init__(self, shadow_id: _Optional[str] = ..., pattern: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., ignore_case: _Optional[bool] = ..., fixed: _Optional[bool] = ..., limit: _Optional[int] = ...) -> None: ...

class GrepResponse(_message.Message):
    __slots__ = ("found",)
    FOUND_FIELD_NUMBER: _ClassVar[int]
    found: Locations
    def __init__(self, found: _Optional[_Union[Locations, _Mapping]] = ...) -> None: ...
