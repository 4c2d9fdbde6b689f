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

class Shadow(_message.Message):
    __slots__ = ("id", "name", "workspace", "state", "revision", "changed_files", "branch", "idle_timeout_seconds", "opened_at", "active_at", "closed_at")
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
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., workspace: _Optional[str] = ..., state: _Optional[_Union[ShadowState, str]] = ..., revision: _Optional[int] = ..., changed_files: _Optional[int] = ..., branch: _Optional[str] = ..., idle_timeout_seconds: _Optional[float] = ..., opened_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., active_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., closed_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("activity", "done", "total")
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    activity: str
    done: int
    total: int
    def __init__(self, activity: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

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
    __slots__ = ("version", "capabilities", "pid", "log_path", "socket_path", "idle_timeout_seconds")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    CAPABILITIES_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    LOG_PATH_FIELD_NUMBER: _ClassVar[int]
    SOCKET_PATH_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    version: str
    capabilities: _containers.RepeatedScalarFieldContainer[str]
    pid: int
    log_path: str
    socket_path: str
    idle_timeout_seconds: float
    def __init__(self, version: _Optional[str] = ..., capabilities: _Optional[_Iterable[str]] = ..., pid: _Optional[int] = ..., log_path: _Optional[str] = ..., socket_path: _Optional[str] = ..., idle_timeout_seconds: _Optional[float] = ...) -> None: ...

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
    __slots__ = ("workspace", "name", "idle_timeout_seconds", "python_prefix")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    name: str
    idle_timeout_seconds: float
    python_prefix: str
    def __init__(self, workspace: _Optional[str] = ..., name: _Optional[str] = ..., idle_timeout_seconds: _Optional[float] = ..., python_prefix: _Optional[str] = ...) -> None: ...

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
    __slots__ = ("text", "data", "path", "format", "repair")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    REPAIR_FIELD_NUMBER: _ClassVar[int]
    text: str
    data: bytes
    path: str
    format: str
    repair: bool
    def __init__(self, text: _Optional[str] = ..., data: _Optional[bytes] = ..., path: _Optional[str] = ..., format: _Optional[str] = ..., repair: _Optional[bool] = ...) -> None: ...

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
    __slots__ = ("shadow_id", "path", "view")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    path: str
    view: str
    def __init__(self, shadow_id: _Optional[str] = ..., path: _Optional[str] = ..., view: _Optional[str] = ...) -> None: ...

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
    __slots__ = ("shadow_id", "paths", "model", "tools", "format")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    model: str
    tools: bool
    format: str
    def __init__(self, shadow_id: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., model: _Optional[str] = ..., tools: _Optional[bool] = ..., format: _Optional[str] = ...) -> None: ...

class PromptResponse(_message.Message):
    __slots__ = ("shadow_id", "revision", "text", "format", "paths", "warnings")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    revision: int
    text: str
    format: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., text: _Optional[str] = ..., format: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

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
    __slots__ = ("shadow_id", "stat_only")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    STAT_ONLY_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    stat_only: bool
    def __init__(self, shadow_id: _Optional[str] = ..., stat_only: _Optional[bool] = ...) -> None: ...

class FileDiff(_message.Message):
    __slots__ = ("path", "change", "old_path", "added", "removed", "binary", "cells")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    OLD_PATH_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    BINARY_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    path: str
    change: ChangeKind
    old_path: str
    added: int
    removed: int
    binary: bool
    cells: _containers.RepeatedCompositeFieldContainer[CellDiff]
    def __init__(self, path: _Optional[str] = ..., change: _Optional[_Union[ChangeKind, str]] = ..., old_path: _Optional[str] = ..., added: _Optional[int] = ..., removed: _Optional[int] = ..., binary: _Optional[bool] = ..., cells: _Optional[_Iterable[_Union[CellDiff, _Mapping]]] = ...) -> None: ...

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
    __slots__ = ("quick", "all", "allow_unchecked")
    QUICK_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    ALLOW_UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    quick: bool
    all: bool
    allow_unchecked: bool
    def __init__(self, quick: _Optional[bool] = ..., all: _Optional[bool] = ..., allow_unchecked: _Optional[bool] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("path", "line", "column", "end_line", "end_column", "severity", "source", "code", "message", "line_text", "cell")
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
    def __init__(self, path: _Optional[str] = ..., line: _Optional[int] = ..., column: _Optional[int] = ..., end_line: _Optional[int] = ..., end_column: _Optional[int] = ..., severity: _Optional[_Union[Severity, str]] = ..., source: _Optional[str] = ..., code: _Optional[str] = ..., message: _Optional[str] = ..., line_text: _Optional[str] = ..., cell: _Optional[int] = ...) -> None: ...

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
    __slots__ = ("name", "version", "outcome", "time", "detail")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    outcome: LinterOutcome
    time: float
    detail: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., outcome: _Optional[_Union[LinterOutcome, str]] = ..., time: _Optional[float] = ..., detail: _Optional[str] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("shadow_id", "revision", "clean", "complete", "introduced", "fixed", "existing", "unchecked", "suppressions", "linters", "notices", "python", "changed_files", "time", "quick")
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
    def __init__(self, shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., clean: _Optional[bool] = ..., complete: _Optional[bool] = ..., introduced: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., fixed: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., existing: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., unchecked: _Optional[_Iterable[_Union[Unchecked, _Mapping]]] = ..., suppressions: _Optional[_Iterable[_Union[Suppression, _Mapping]]] = ..., linters: _Optional[_Iterable[_Union[LinterRun, _Mapping]]] = ..., notices: _Optional[_Iterable[str]] = ..., python: _Optional[str] = ..., changed_files: _Optional[int] = ..., time: _Optional[float] = ..., quick: _Optional[bool] = ...) -> None: ...

class LintRequest(_message.Message):
    __slots__ = ("shadow_id", "options", "python_prefix")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PYTHON_PREFIX_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    options: LintOptions
    python_prefix: str
    def __init__(self, shadow_id: _Optional[str] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., python_prefix: _Optional[str] = ...) -> None: ...

class LintResponse(_message.Message):
    __slots__ = ("progress", "report")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    report: Report
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class TryEditRequest(_message.Message):
    __slots__ = ("open", "edit", "options", "promote", "keep")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PROMOTE_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    open: OpenRequest
    edit: Edit
    options: LintOptions
    promote: bool
    keep: bool
    def __init__(self, open: _Optional[_Union[OpenRequest, _Mapping]] = ..., edit: _Optional[_Union[Edit, _Mapping]] = ..., options: _Optional[_Union[LintOptions, _Mapping]] = ..., promote: _Optional[bool] = ..., keep: _Optional[bool] = ...) -> None: ...

class TryEditResponse(_message.Message):
    __slots__ = ("progress", "result", "report", "promotion")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: Revision
    report: Report
    promotion: Promotion
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[Revision, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ...) -> None: ...

class Conflict(_message.Message):
    __slots__ = ("path", "kind")
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    path: str
    kind: str
    def __init__(self, path: _Optional[str] = ..., kind: _Optional[str] = ...) -> None: ...

class Promotion(_message.Message):
    __slots__ = ("promotion_id", "shadow_id", "revision", "files", "conflicts", "dry_run", "refusal")
    PROMOTION_ID_FIELD_NUMBER: _ClassVar[int]
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    promotion_id: str
    shadow_id: str
    revision: int
    files: _containers.RepeatedCompositeFieldContainer[FileChange]
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    dry_run: bool
    refusal: Refusal
    def __init__(self, promotion_id: _Optional[str] = ..., shadow_id: _Optional[str] = ..., revision: _Optional[int] = ..., files: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ..., dry_run: _Optional[bool] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ...) -> None: ...

class PromoteRequest(_message.Message):
    __slots__ = ("shadow_id", "dry_run", "if_revision")
    SHADOW_ID_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    shadow_id: str
    dry_run: bool
    if_revision: int
    def __init__(self, shadow_id: _Optional[str] = ..., dry_run: _Optional[bool] = ..., if_revision: _Optional[int] = ...) -> None: ...

class PromoteResponse(_message.Message):
    __slots__ = ("progress", "promotion")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    promotion: Promotion
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ...) -> None: ...

class UndoRequest(_message.Message):
    __slots__ = ("id", "cwd", "dry_run", "if_revision")
    ID_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    id: str
    cwd: str
    dry_run: bool
    if_revision: int
    def __init__(self, id: _Optional[str] = ..., cwd: _Optional[str] = ..., dry_run: _Optional[bool] = ..., if_revision: _Optional[int] = ...) -> None: ...

class UndoResponse(_message.Message):
    __slots__ = ("progress", "promotion")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROMOTION_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    promotion: Promotion
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., promotion: _Optional[_Union[Promotion, _Mapping]] = ...) -> None: ...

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
