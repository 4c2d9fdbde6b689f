"""Text that is nearly an edit. It must be neither written as a file nor passed over as prose."""

import re
from collections.abc import Sequence

from shadowd.edits.result import malformed

_MARKER = re.compile(r"<{3,}\s*SEARCH\s*$|>{3,}\s*REPLACE\s*$")
_TAGS = re.compile(r"\s*<(search|find|old_str\w*|old_text)>")
_CALL = re.compile(
    r"""\s*(?://.*\n\s*)*[\[{][^{}]{0,300}\{?[^{}]{0,300}['"]old(?:_string|String|_str|Text)['"]\s*:"""
)


def refuse_stray_marker(line: str) -> None:
    if _MARKER.match(line):
        hint = "The markers are `<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`."
        raise malformed("A SEARCH or REPLACE marker is misspelt, or stands alone.", hint)


def refuse_near_miss(lines: Sequence[str]) -> None:
    """Takes a block that is about to be a whole file."""
    top = [line for line in lines[:12] if line.strip()]
    for line in top[:2]:
        refuse_stray_marker(line)
    if top and (_TAGS.match(top[0]) or _CALL.match("\n".join(top)[:2000])):
        hint = "Use SEARCH/REPLACE pairs, or a call in strict JSON."
        raise malformed("A block gives old and new text in a form that is not known.", hint)
