"""Tells source code, which must be checked, from prose, data and assets, which need not be."""

import re

from shadowd.entries import Change, Kind
from shadowd.paths import basename, suffix
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import decode

# An extension that is not listed counts as source: unknown is never called clean.
_NOT_SOURCE = frozenset(
    """.adoc .markdown .md .mdc .org .rst .rtf .tex .text .txt .1 .bib .cff .po .pot .log
    .cfg .conf .csv .dat .data .env .example .geojson .in .ini .json .json5 .jsonc .jsonl .lock
    .ndjson .plist .properties .sample .snap .sum .toml .tsv .typed .xml .yaml .yml .diff .patch
    .bmp .css .eot .gif .htm .html .ico .jpeg .jpg .map .mp3 .mp4 .otf .pdf .png .svg .ttf .wav
    .webm .webp .woff .woff2 .bin .db .gz .npy .parquet .sqlite .tar .zip .crt .pem .pub""".split()  # noqa: SIM905
)
_PROSE = frozenset({".adoc", ".markdown", ".md", ".mdc", ".org", ".rst"})
_PROSE_NAMES = re.compile(
    r"(?i)(readme|licen[cs]e|copying|notice|authors|contribut\w+|change\w+|news|history|codeowners)"
    r"(-\w+)?(\.txt)?|\.(gitignore|mailmap|editorconfig|pre-commit-config\.yaml)"
)
_SOURCE_NAMES = frozenset(
    """makefile gnumakefile dockerfile containerfile justfile rakefile gemfile jenkinsfile
    vagrantfile snakefile sconstruct build workspace cmakelists.txt .bashrc .zshrc .envrc""".split()  # noqa: SIM905
)


def is_prose(path: str) -> bool:
    """Whether a file is for people, or for tools that run no tests."""
    named = _PROSE_NAMES.fullmatch(basename(path)) or path.startswith(".github/")
    return bool(named) or suffix(path) in _PROSE


def is_source(store: Store, change: Change) -> bool:
    return any(_is_source(store, change, path) for path in {change.path, change.old_path})


def _is_source(store: Store, change: Change, path: str) -> bool:
    name = basename(path).lower()
    if name in _SOURCE_NAMES:
        return True
    if suffix(path) in _NOT_SOURCE or name.startswith(".env"):
        return False
    entry = change.new or change.old
    assert entry
    if entry.kind is Kind.SYMLINK:
        return False
    data = source_bytes(store, entry)
    if not suffix(path):
        return data.startswith(b"#!")
    return decode(data) is not None
