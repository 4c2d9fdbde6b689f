"""What applying an edit gives back."""

from dataclasses import dataclass, field

from shadowd.entries import Content
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath


@dataclass(frozen=True, slots=True)
class HunkResult:
    path: RelPath
    number: int
    """From 1, within its file."""
    line: int
    match_pass: int


@dataclass(slots=True)
class EditResult:
    files: dict[RelPath, Content | None] = field(default_factory=dict)
    """Only what differs. None is a deletion."""
    formats: list[str] = field(default_factory=list)
    hunks: list[HunkResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def refusal(code: Code, path: str, cause: str, hint: str, hunk: int = 0) -> ShadowError:
    """Names the file and the hunk in the message, and again as details for programs."""
    place = f"{path}, hunk {hunk}" if hunk else path
    details = {"path": path, "hunk": str(hunk)} if hunk else {"path": path}
    return ShadowError(code, f"{place}: {cause}", hint, details)


def cut_off(where: str) -> ShadowError:
    hint = "Nothing was applied. Send the whole edit, or split it into smaller ones."
    return ShadowError(Code.CUT_OFF, f"The edit text is cut off: it ends {where}.", hint)


def malformed(cause: str, hint: str) -> ShadowError:
    return ShadowError(Code.MALFORMED_EDIT, cause, hint)
