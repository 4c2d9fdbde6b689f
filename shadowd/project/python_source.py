"""Python source as the interpreter reads it."""

import ast
import io
import threading
import tokenize
import warnings

from shadowd.text import readable

PYTHON_SUFFIXES = frozenset({".py", ".pyi", ".pyw"})

_PARSING = threading.Lock()


def syntax_tree(source: str | bytes) -> ast.Module:
    """The filter of warnings is not safe between threads, nor before Python 3.11.5 the parser."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def decode_source(data: bytes) -> str | None:
    """The text by its byte-order mark or coding comment; None if Python could not read it."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        text = data.decode(encoding)
        text.encode()
    except (SyntaxError, ValueError, LookupError):
        return None
    return None if "\0" in text else text


def as_utf8(data: bytes) -> bytes:
    """ruff and ty read only UTF-8, and ty counts a byte-order mark as a column."""
    if data.isascii():
        return data
    text = decode_source(data)
    return (readable(data) if text is None else text).encode()
