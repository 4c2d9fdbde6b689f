"""Files as Markdown for a chat window, with the edit instructions that suit the model."""

import re
from collections.abc import Iterable

from shadowd.edits.notebook.editing import OpenView, is_notebook
from shadowd.edits.notebook.views import NotebookView
from shadowd.entries import Content, Kind
from shadowd.paths import RelPath, suffix
from shadowd.text import decode, readable

RULES = {
    "v4a": """\
Give your changes as one V4A patch:

```
*** Begin Patch
*** Update File: path/to/file.py
@@ def the_enclosing_function():
 an unchanged line
-a removed line
+an added line
 an unchanged line
*** Add File: path/to/new_file.py
+each line of the new file
*** Delete File: path/to/old_file.py
*** End Patch
```

Start each change with `@@`, and give three unchanged lines above and below it, copied exactly.
To rename a file, put `*** Move to: new/path` just below its `*** Update File:` line.""",
    "pairs": """\
Give each change as a SEARCH/REPLACE pair, below the path of its file:

path/to/file.py
```
<<<<<<< SEARCH
the lines as they are now
=======
the lines as they should be
>>>>>>> REPLACE
```

Copy the old lines exactly and whole, with enough of them to fit in only one place. Pairs apply in
order. For a new file, leave the old side empty. To delete or rename a file, write a heading:
"### Deleted file: `path`" or "### Renamed file: `old/path` (old) `new/path` (new)".""",
    "json": """\
Give your changes as one JSON list of calls:

```json
[
  {"path": "path/to/file.py", "old_string": "the text as it is", "new_string": "the new text"},
  {"path": "path/to/new_file.py", "file_text": "the whole new file\\n"}
]
```

Copy `old_string` exactly, and make it long enough to occur only once, or add
`"replace_all": true`. Calls apply in order.""",
    "diff": """\
Give your changes as a unified diff:

```diff
--- a/path/to/file.py
+++ b/path/to/file.py
@@ ... @@
 an unchanged line
-a removed line
+an added line
 an unchanged line
```

Line numbers are not needed. Give three unchanged lines above and below each change, copied
exactly. For a new or a deleted file, name `/dev/null` as the other side.""",
    "whole": """\
Give each file that you change in full, from its first line to its last, below a heading:

### Updated file: `path/to/file.py`

```
the whole file
```

For a new file write "New file:" in the heading, and for one to delete "Deleted file:" with no
block. Leave out the files that do not change.""",
}
_ALWAYS = "Use the paths as they are given here. Never put a comment in place of code that stays."
_NOTEBOOKS = "A notebook is shown as its cells. Edit that text, and keep the tags round each cell."

# The first that matches a model's name decides.
_FAMILIES = (
    (r"gpt-?4[-.]?turbo|gpt-4-(?:0125|1106)", "diff"),
    (r"gpt-?4\.1|gpt-?(?:[5-9]|[1-9]\d)(?!\d)(?<!35)|codex|\bo4-?mini", "v4a"),
    (r"\b(?:0\.\d+|\d(?:\.\d+)?|[12]\d)b\b|\b\d+m\b|\b(?:nano|tiny|small|4o-mini)\b", "whole"),
    (
        r"claude|opus|sonnet|haiku|gemini|grok|deepseek|kimi|\bglm|gpt-?4|\bo[13]\b|large|qwen.*max"
        r"|\b(?:[7-9]\d|\d{3,})b\b",
        "pairs",
    ),
)


def format_for(model: str, *, tools: bool) -> str:
    name = re.sub(r"[\s_]+", "-", model.strip().lower())[:200]
    chosen = next((form for pattern, form in _FAMILIES if re.search(pattern, name)), "whole")
    return "json" if tools and chosen == "pairs" else chosen


def as_text(path: RelPath, content: Content) -> str | None:
    """What a model is shown of a file; None for a link or a binary file."""
    if content.kind is Kind.SYMLINK or decode(content.data) is None:
        return None
    if is_notebook(path):
        return OpenView(path, content.data, NotebookView.XML).document.text()
    text = readable(content.data)
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def fenced(text: str, language: str = "") -> str:
    longest = max(map(len, re.findall(r"`{3,}", text)), default=2)
    fence = "`" * (longest + 1)
    return f"{fence}{language}\n{text.removesuffix(chr(10))}{chr(10) if text else ''}{fence}"


def files_markdown(files: Iterable[tuple[RelPath, str]]) -> str:
    def language(path: RelPath) -> str:
        return "xml" if is_notebook(path) else re.sub(r"\W", "", suffix(path))

    return "\n\n".join(f"### `{path}`\n\n{fenced(text, language(path))}" for path, text in files)


def instructions(format_name: str, paths: Iterable[RelPath]) -> str:
    notes = [_NOTEBOOKS] if any(map(is_notebook, paths)) else []
    return "\n\n".join([RULES[format_name], _ALWAYS, *notes])


def build_prompt(files: list[tuple[RelPath, str]], format_name: str) -> str:
    rules = instructions(format_name, (path for path, _ in files))
    return f"## Files\n\n{files_markdown(files)}\n\n## How to answer\n\n{rules}\n"
