"""Tells source code, which must be checked, from prose, data and assets, which need not be."""

import functools
import re

from shadowd.entries import Change, Kind
from shadowd.paths import basename, suffix
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import decode

# Any other type counts as source, and so does an unknown extension: unknown is never called clean.
_NOT_SOURCE_TYPES = frozenset(
    """asciidoc bib binary css csv diff dockerfile dotenv go-sum html icalendar image ini json json5
    java-properties manifest map markdown myst pem plain-text plist pofile rst tex toml tsv xml
    yaml""".split()  # noqa: SIM905
)
_NOT_SOURCE = frozenset(
    """.1 .bin .cff .conf .crt .dat .data .db .dist .example .in .jsonc .jsonl .lock .log .mdc .npy
    .ndjson .org .parquet .pub .rtf .sample .snap .sqlite .sum .text .typed
    .webmanifest""".split()  # noqa: SIM905
)
_PROSE = frozenset({".adoc", ".markdown", ".md", ".mdc", ".org", ".rst"})
_PROSE_NAMES = re.compile(
    r"(?i)(readme|licen[cs]e|copying|notice|authors|contribut\w+|change\w+|news|history|codeowners)"
    r"(-\w+)?(\.txt)?|\.(gitignore|mailmap|editorconfig|pre-commit-config\.yaml)"
)
_SOURCE_NAMES = frozenset({"justfile", "vagrantfile", "snakefile", "cmakelists.txt"})
_TEST_DATA = re.compile(
    r"(?i)(^|/)(testdata|_*fixtures?_*|__snapshots__)/"
    r"|(^|/)_*tests?_*/.*(invalid|broken|malformed|corrupt|bad|error|conflict)"
)
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing|testdata|__snapshots__)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|[^/]*[._](test|spec)s?\.\w+|[^/]*Tests?\.\w+)$"
)


@functools.lru_cache(4096)
def types_of(name: str) -> frozenset[str]:
    """Of a file by its name, as pre-commit names them."""
    from identify import identify

    return frozenset(identify.tags_from_filename(name) - {"text"})


def is_about_the_project(path: str) -> bool:
    """Whether a file is one like README, which no build or test reads."""
    return bool(_PROSE_NAMES.fullmatch(basename(path))) or path.startswith(".github/")


def is_prose(path: str) -> bool:
    """Whether a file is for people, or for tools that run no tests."""
    return is_about_the_project(path) or suffix(path) in _PROSE


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_written_in_code(path: str) -> bool:
    """By its name alone."""
    return bool(types := types_of(basename(path))) and not types & _NOT_SOURCE_TYPES


def may_be_faulty_on_purpose(path: str) -> bool:
    return _TEST_DATA.search(path) is not None


def is_source(store: Store, change: Change) -> bool:
    return any(_is_source(store, change, path) for path in {change.path, change.old_path})


def _is_source(store: Store, change: Change, path: str) -> bool:
    name, types = basename(path).lower(), types_of(basename(path))
    if name in _SOURCE_NAMES or "jupyter" in types:
        return True
    is_setting = name.startswith(".") and not types & {"shell", "javascript", "ts", "python"}
    if is_setting or types & _NOT_SOURCE_TYPES or (not types and suffix(path) in _NOT_SOURCE):
        return False
    entry = change.new or change.old
    assert entry
    if entry.kind is Kind.SYMLINK:
        return False
    data = source_bytes(store, entry)
    if not suffix(path) and not types & {"makefile", "bazel", "ruby", "groovy", "scons", "shell"}:
        return data.startswith(b"#!")
    return decode(data) is not None
