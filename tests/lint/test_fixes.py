"""Quick fixes, line ranges and SARIF."""

import json

import jsonschema
import pytest

from tests.lint.languages import LANGUAGES, eslint_rules
from tests.lint.support import TOOLS, brief, node_modules
from tests.support import change, write


def opened(daemon, ws, files, edits):
    change(shadow := daemon.open(write(ws, files)), edits)
    return shadow


def test_only_safe_fixes_of_new_findings_are_applied_and_every_other_byte_stays(shared, ws):
    old = "\ufeffimport re\r\n"
    new = "import os, sys\r\nprint('😀', f'x')\r\ndef f():\r\n    spare = 1\r\n"
    shadow = opened(shared.daemon, ws, {"a.py": old.encode()}, {"a.py": (old + new).encode()})
    assert not any(finding.fixes for finding in shadow.lint().introduced)
    found = shadow.lint(fixes=True).introduced
    assert {f.code: f.fixes[0].safe for f in found} == {"F401": True, "F541": True, "F841": False}
    said = shared.json("lint", shadow.id, "--fix", status=1)
    assert (said["revision"], [f["code"] for f in said["introduced"]]) == (2, ["F841"])
    assert shadow.read("a.py").decode() == old + "print('😀', 'x')\r\ndef f():\r\n    spare = 1\r\n"
    assert shadow.fix().result.revision == 2


@pytest.mark.tools
@pytest.mark.parametrize(
    ("name", "files", "path", "text", "fixed"),
    [
        (
            "eslint",
            {"eslint.config.mjs": eslint_rules("semi")},
            "a.js",
            '"😀";\n["😀"]\n',
            '"😀";\n["😀"];\n',
        ),
        (
            "cargo",
            {},
            "src/app.rs",
            'pub fn a() { let _ = "😀"; let mut b = 1; _ = b; }\n',
            'pub fn a() { let _ = "😀"; let b = 1; _ = b; }\n',
        ),
    ],
)
def test_other_linters_safe_fixes(daemon, ws, name, files, path, text, fixed):
    LANGUAGES[name].set_up(ws)
    shadow = opened(daemon, ws, LANGUAGES[name].files | files, {path: text})
    assert (shadow.fix().report.clean, shadow.read(path).decode()) == (True, fixed)


@pytest.mark.tools
def test_a_safe_fix_that_breaks_the_tests_build_is_dropped(daemon, ws):
    (language := LANGUAGES["cargo"]).set_up(ws)
    text = "use std::mem::drop as d;\n#[test]\nfn t() { d(String::new()) }\n"
    assert opened(daemon, ws, language.files, {"src/app.rs": text}).fix().result.files == []


@pytest.mark.tools
def test_a_servers_code_actions_are_offered_but_not_applied(daemon, ws):
    (language := LANGUAGES["typescript 7"]).set_up(ws)
    shadow = opened(daemon, ws, language.files, {"new.ts": "export const a = total()\n"})
    (found,) = shadow.lint(fixes=True).introduced
    assert 'import { total } from "./lib"' in found.fixes[0].edits[0].text
    assert shadow.fix().result.files == []


@pytest.mark.parametrize("quick", [False, True])
def test_old_findings_in_given_lines(daemon, ws, quick):
    shadow = opened(daemon, ws, {"a.py": "import os\nimport re\nimport sys\n"}, {"b.txt": ""})
    report = shadow.lint(quick, ranges=[("./a.py", 2, 3)])
    assert (brief(report.existing), report.clean) == (["a.py:2 F401", "a.py:3 F401"], True)


@pytest.mark.tools
def test_sarif_is_valid(shared, ws, tmp_path):
    node_modules(tmp_path, schemas="@microsoft/jest-sarif")
    schema = json.loads(
        (TOOLS / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json").read_text()
    )
    edits = {"a b.py": "import os\nprint(x)  # noqa\n", "c.rb": "puts 1\n"}
    shadow = opened(shared.daemon, ws, {"old.py": "import re\n"}, edits)
    done = shared.run("lint", shadow.id, "--sarif", "--all", "--fixes")
    jsonschema.validate(log := json.loads(done.stdout), schema)
    (run,) = log["runs"]
    places = [
        (
            r["ruleId"],
            r["baselineState"],
            r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        )
        for r in run["results"]
    ]
    assert ("ruff/F401", "new", "a%20b.py") in places and (
        "ruff/F401",
        "unchanged",
        "old.py",
    ) in places
    assert (done.returncode, run["invocations"][0]["executionSuccessful"]) == (1, False)
