"""Telling whether a piece of text is a file's path. None is ever guessed."""

import re

from shadowd.edits.formats.context import DRIVE, Context
from shadowd.edits.placeholders import comment_text
from shadowd.paths import basename, suffix

_WELL_KNOWN = frozenset(
    """makefile gnumakefile dockerfile containerfile justfile rakefile gemfile procfile pipfile
    vagrantfile jenkinsfile caddyfile brewfile podfile snakefile codeowners""".split()  # noqa: SIM905
)
_WELL_KNOWN_IN_CAPITALS = frozenset(
    {"LICENSE", "README", "CHANGELOG", "NOTICE", "VERSION", "BUILD"}
)
_COMMON_SUFFIXES = frozenset(
    """astro bash bat c cc cfg cjs clj cmake conf cpp cs css csv cxx dart elm env erl ex exs fs go
    gradle graphql groovy h hcl hpp hs htm html ini ipynb java jl js json jsonc jsx kt kts less lock
    lua m md mdx mjs mk ml mod nim nix php pl prisma properties proto ps1 py pyi r rb rs rst sass
    scala scss sh sol sql svelte svg swift tex tf toml ts tsx txt vue xml yaml yml zig zsh
    gitignore dockerignore editorconfig""".split()  # noqa: SIM905
)
_PRODUCTS = re.compile(
    r"(?:Node|Next|Nuxt|Vue|React|Three|Express|Chart|D3|Nest)\.js|(?:ASP)?\.NET"
)
_CHARACTERS = re.compile(r"[\w.@+~$%&#=,\-/\\\[\]()]+")
_EXTENSION = re.compile(r"\.(?=\w*[A-Za-z])[\w-]{1,16}$")
_KEYWORD = re.compile(r"(?:@file\s+|(?:file ?(?:path|name)?|path)\s*:\s*)", re.IGNORECASE)
_REMARK = re.compile(r"\s+\([^()]*\)$")
_ATTRIBUTE = re.compile(
    r"""\b(?:name|title|file|filename|file_?path|path)=(?:"([^"]*)"|'([^']*)'|([^\s}]+))""", re.I
)
_LANGUAGE = re.compile(r"[\w+#-]*")
_DOCSTRING = re.compile(r'("""|\'\'\')(.*)\1')


def is_path(text: str, context: Context, *, spaces: bool = False, sure: bool = False) -> bool:
    """`spaces` is for text whose ends are marked. `sure` is for text that might well be code."""
    if not text or len(text) > 1000 or "://" in text or text.endswith(("/", "\\")):
        return False
    if context.exists(text.replace("\\", "/")):
        return True
    bare = text.replace(" ", "") if spaces and _EXTENSION.search(text) else text
    if not _CHARACTERS.fullmatch(DRIVE.sub("", bare)) or _PRODUCTS.fullmatch(text):
        return False
    if bare.count("(") != bare.count(")") or bare.count("[") != bare.count("]") or "()" in bare:
        return False
    name = basename(text.replace("\\", "/"))
    if name.lower().partition(".")[0] in _WELL_KNOWN or name in _WELL_KNOWN_IN_CAPITALS:
        return not text.endswith(".")
    if sure:
        known = name.rpartition(".")[2].lower() in _COMMON_SUFFIXES and "." in name
        return known and "=" not in text and "(" not in name
    # "/api/users" is a route, and "1/2" a number.
    return bool(_EXTENSION.search(name)) or (
        name != text and not text.startswith("/") and name[:1].isalpha() and name[-1].isalnum()
    )


def path_in_comment(line: str, context: Context) -> str:
    """The path in a line such as `// src/a.ts` or `<!-- file: a.html -->`, if that is all it is."""
    if len(line) > 1100 or re.match(r"\s*#[^\s#]|---", line):  # a directive, selector or header
        return ""
    quoted = _DOCSTRING.fullmatch(line.strip())
    text = quoted[2].strip() if quoted else comment_text(line)
    return path_in_text(text, context, sure=context.hint is not None) if text else ""


def path_in_text(text: str, context: Context, *, sure: bool) -> str:
    keyword = _KEYWORD.match(text)
    path = _REMARK.sub("", text[keyword.end() if keyword else 0 :]).strip()
    if len(path) > 2 and path[0] == path[-1] and path[0] in "`\"'":
        path = path[1:-1]
    found = is_path(path, context, spaces=bool(keyword), sure=sure and not keyword)
    return path if found or (keyword and _CHARACTERS.fullmatch(path)) else ""


def fence_info(info: str, context: Context) -> tuple[str, str]:
    """The language and the path in what follows an opening fence."""
    info = info.strip()[:1100]
    found = _LANGUAGE.match(info)
    assert found
    language, rest = found[0].lower(), info[found.end() :]
    for attribute in _ATTRIBUTE.finditer(info):
        if is_path(path := "".join(filter(None, attribute.groups())), context, spaces=True):
            return language, path
    if rest[:1] in (":", " ", "\t") or not language:
        rest = re.sub(r"^(?:\d+:\d+:|:)", "", rest.removeprefix(":").strip())
        path = path_in_comment(rest, context) or path_in_text(rest, context, sure=False)
        if path or (is_path(rest, context, spaces=True) and info[found.end() :][:1] == ":"):
            return language, path or rest
    # ```Dockerfile names a language.
    if rest and is_path(info, context):
        return suffix(info).lstrip("."), info
    return language, ""
