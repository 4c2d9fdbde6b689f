"""What every linter must do, each answer checked against that tool's own cold command line."""

import re
import subprocess

import pytest

from tests.lint.languages import LANGUAGES
from tests.support import change, repository, state

pytestmark = pytest.mark.tools


def cold(language, folder):
    done = subprocess.run(language.cold, shell=True, cwd=folder, capture_output=True, text=True)
    pattern = re.compile(language.pattern.replace("{ws}", str(folder)), re.MULTILINE)
    return {
        (found["path"], int(found["line"])) for found in pattern.finditer(done.stdout + done.stderr)
    }


@pytest.mark.parametrize("name", LANGUAGES)
def test_the_contract(daemon, ws, tmp_path, name):
    language = LANGUAGES[name]
    language.set_up(repository(ws, language.files | {".gitignore": "node_modules\n"}))
    before = state(ws)

    def lint(case, files):
        shadow = daemon.open(ws)
        change(shadow, files)
        report = shadow.lint(all=True, allow_unchecked=True)
        assert report.complete, (case, report.linters)
        assert not [u for u in report.unchecked if u.is_source], case
        new, old = (
            [f for f in side if f.source == language.name]
            for side in (report.introduced, report.existing)
        )
        shadow.export(dir=tmp_path / case)
        language.install(tmp_path / case)
        assert {(f.path, f.line) for f in new + old} == cold(language, tmp_path / case), case
        return report, new

    old = next(path for path in language.files if "old." in path)
    lines = language.files[old].split("\n")
    shifted = "\n".join([lines[0], "", *lines[1:]] if lines[0].startswith("#!") else ["", *lines])
    report, new = lint("shifted", {old: shifted})
    assert (new, report.clean, report.fixed) == ([], True, [])

    _, (found, *_) = lint("new", language.new | language.extra)
    assert (found.path, found.line_text[found.column - 1 :][:4]) == (*language.new, "nope")

    library = next(iter(language.rename or [p for p in language.files if p.startswith("lib.")]))
    _, new = lint("deleted", {library: None})
    assert bool(new) == bool(language.rename)

    if language.rename:
        _, new = lint("renamed", language.rename)
        assert new and all("app." in finding.path for finding in new)

    report, new = lint("config", language.config)
    assert new
    assert report.suppressions or "go.mod" in language.config
    assert state(ws) == before


@pytest.mark.parametrize("name", ["mypy", "eslint", "vue-tsc", "cargo", "clangd"])
def test_it_works_under_landlock(landlocked, ws, name):
    language = LANGUAGES[name]
    language.set_up(repository(ws, language.files | {".gitignore": "node_modules\n"}))
    before, shadow = state(ws), landlocked.daemon.open(ws)
    change(shadow, language.new | language.extra)
    report = shadow.lint(allow_unchecked=True)
    assert report.complete, report.linters
    assert (*language.new, language.name) in {(f.path, f.source) for f in report.introduced}
    assert state(ws) == before
