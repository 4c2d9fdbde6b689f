import textwrap

import pytest

from shadowd.edits.apply import apply_edit
from shadowd.entries import Content, Kind
from shadowd.errors import ShadowError
from tests.support import Executable


def _bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def apply(files, edit, path=None, format=""):
    """The edit's result. An edit that starts with a line break is dedented."""

    def read(name):
        if name in files:
            kind = Kind.EXECUTABLE if isinstance(files[name], Executable) else Kind.FILE
            return Content(kind, bytes(_bytes(files[name])))
        return Content(Kind.FOLDER, b"") if any(f.startswith(f"{name}/") for f in files) else None

    text = textwrap.dedent(edit[1:]) if edit.startswith("\n") else edit
    return apply_edit(text, read, None, path, format)


def check(files, edit, expect, **options):
    """`expect` maps each changed path to its content or None, or is the code of a refusal."""
    if isinstance(expect, str):
        with pytest.raises(ShadowError) as refusal:
            apply(files, edit, **options)
        assert refusal.value.code == expect, refusal.value.message
        assert refusal.value.hint
        return refusal.value
    result = apply(files, edit, **options)
    found = {path: content and content.data for path, content in result.files.items()}
    assert found == {path: None if text is None else _bytes(text) for path, text in expect.items()}
    return result


def v4a(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def update(path, *lines):
    return v4a(f"*** Update File: {path}", *lines)
