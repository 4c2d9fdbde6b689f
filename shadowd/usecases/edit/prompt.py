"""`prompt`: a shadow's files as a model reads them."""

from dataclasses import dataclass

from shadowd.edits.apply import MAX_EDIT_BYTES
from shadowd.edits.prompt import RULES, as_text, build_prompt, format_for
from shadowd.entries import Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.shadows.draft import Drafts
from shadowd.store.shadows import Shadow


@dataclass(frozen=True, slots=True)
class Prompt:
    shadow: Shadow
    text: str
    format: str
    paths: list[RelPath]
    warnings: list[str]


def prompt(
    drafts: Drafts, reference: str, names: list[str], model: str, tools: bool, format_name: str
) -> Prompt:
    """A folder stands for its text files. A file that is named must be one."""
    if format_name not in ("", *RULES) or not names:
        message = (
            f"There are no instructions for {format_name[:40]!r}." if names else "No file is named."
        )
        hint = f"Name files; the formats are {', '.join(RULES)}."
        raise ShadowError(Code.BAD_ARGUMENT, message, hint)
    with drafts.reading(reference) as draft:
        shadow, blobs = draft.shadow, draft.store.blobs
        named = [draft.path(name, root_ok=True) for name in names]
        entries = dict(file for path in named for file in draft.files_under(path))
        if sum(blobs.size(entry.digest) for entry in entries.values()) > MAX_EDIT_BYTES:
            message = f"Those files hold more than {MAX_EDIT_BYTES >> 20} MB."
            raise ShadowError(Code.TOO_LARGE, message, "Name fewer.")
        files, warnings = [], []
        for path, entry in entries.items():
            if (text := as_text(path, blobs.load(entry))) is not None:
                files.append((path, text))
                continue
            what = "a symlink" if entry.kind is Kind.SYMLINK else "a binary file"
            if path in named:
                raise ShadowError(Code.NOT_TEXT, f"{path} is {what}.", "Name text files only.")
            warnings.append(f"{path} is {what}, and was left out.")
        chosen = format_name or format_for(model, tools=tools)
        return Prompt(shadow, build_prompt(files, chosen), chosen, [p for p, _ in files], warnings)
