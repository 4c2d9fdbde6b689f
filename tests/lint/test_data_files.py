"""Files that are not code: they must still parse, and hold no conflict marker."""

import pytest

from tests.lint.support import brief, check, lint

CONFLICT = "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n"
FORMATS = {
    "a.json": ('{\n"é": 1,\n"b": 2\n}\n', '{\n"é": 1\n"b": 2\n}\n'),
    "a.toml": ('a = "é"\nb = 2\nc = 3\n', 'a = "é"\nb = 2\nc =\n'),
    "a.yml": ("a: é\nb: 2\nc: 3\n", "a: é\nb: 2\nc: d: e\n"),
    "a.xml": ("<a>\n<b>é</b>\n<c/></a>\n", "<a>\n<b>é</b>\n<c></a>\n"),
}
SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_file_that_no_longer_parses(daemon, ws, saved):
    sound, broken = ({p: saved(texts[at]) for p, texts in FORMATS.items()} for at in (0, 1))
    check(daemon, ws, sound, broken, sorted(f"{path}:3 invalid-syntax" for path in FORMATS))
    report = check(daemon, ws, broken, sound, [])
    assert len(report.fixed) == len(FORMATS)


def test_a_file_that_did_not_parse_before_is_not_blamed(daemon, ws):
    broken = {path: texts[1] for path, texts in FORMATS.items()}
    check(daemon, ws, broken, {path: f"\n{text}" for path, text in broken.items()}, [])


def test_the_dialects_that_people_use_are_sound(daemon, ws):
    files = {
        "tsconfig.base.json": '{"a": [1,], /* why */}',
        ".vscode/settings.json": "// nothing\n",
        "a.jsonc": '{"a": 1, // why\n}',
        ".prettierrc": "semi: false\n",
        "tags.yaml": "a: !Ref b\nc: !!python/name:os.exit\n---\nd: &d {e: 1}\nf:\n  <<: *d\n",
        "chart/Chart.yaml": "name: a\n",
        "chart/templates/a.yaml": "{{- if .Values.a }}\na: {{ .Values.b | quote }}\n{{- end }}\n",
        "play.yml": "{% for a in b %}\n- c: d: {{ a }}\n{% endfor %}\n",
        "page.xml": "<a>&nbsp;</a>",
        "tests/fixtures/invalid.json": "{",
    }
    check(daemon, ws, {"README": ""}, files, [])


def test_what_only_looks_like_a_dialect_is_not(daemon, ws):
    files = {
        "package.json": '{"a": 1, // why\n}',
        "ci.yml": "a: ${{ b }}\nc: d: e\n",
        "alias.yml": "a: *nothing\n",
    }
    expected = [f"{at} invalid-syntax" for at in ("alias.yml:1", "ci.yml:2", "package.json:1")]
    check(daemon, ws, {"README": ""}, files, expected)


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_new_conflict_markers(daemon, ws, saved):
    files = {"old.txt": saved(CONFLICT), "notes.txt": saved("a\n")}
    edits = {"old.txt": saved(f"{CONFLICT}more\n"), "notes.txt": saved(CONFLICT)}
    edits |= {"guide.md": saved(f"Title\n=======\n```\n{CONFLICT}```\n")}
    assert brief(lint(daemon, ws, files, edits).introduced) == ["notes.txt:2 conflict-marker"]
