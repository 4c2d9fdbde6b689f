"""`check` without a shadow, and `--check` wherever a change is judged."""

import json

import pytest

from tests.check.support import ids, shadow_of
from tests.check.test_verdicts import BREAK, FILES, THREE, TWO
from tests.support import git, refused, repository, require, state, write

pytestmark = pytest.mark.tools

EDIT = "*** Begin Patch\n*** Update File: lib.py\n-    return 2\n+    return {}\n*** End Patch"
BROKEN = FILES["lib.py"].replace("return 2", "return 0")


def test_uncommitted_work_and_a_branch(able, ws):
    write(repository(ws, FILES), {"lib.py": BROKEN})
    before = state(ws, times=True)
    done = able.run("check", cwd=ws)
    assert (done.returncode, done.stdout.splitlines()[0][:13]) == (1, b"1 broken test")
    assert (
        f"test_two.py:5  broken  {TWO}\n    AssertionError: assert 0 == 2".encode() in done.stdout
    )
    assert state(ws, times=True) == before

    git(ws, "checkout", "-qb", "topic")
    git(ws, "commit", "-qam", "break")
    tests = able.json("check", cwd=ws)["tests"]
    assert (tests["ran"], [case["id"] for case in tests["already_failing"]]) == (0, [TWO])
    write(ws, {"test_three.py": None, "test_new.py": "def test_new():\n    pass\n"})
    said = able.json("check", "--since", "main", "--workspace", ws, status=1)
    assert [case["id"] for case in said["tests"]["introduced"]] == [TWO]
    assert [(s["kind"], s["text"]) for s in said["suppressions"]] == [("test", f"{THREE}: removed")]
    assert (said["shadow_id"], said["changed_files"]) == ("", 3)


def test_what_it_cannot_compare_is_refused(able, ws):
    assert refused(able.daemon.check, ws).code == "bad_workspace"
    repository(ws, {})
    for name in ("absent", "--all"):
        assert refused(able.daemon.check, ws, since=name).code == "git_failed"
    for words in (
        ["check", "a", "--since", "b"],
        ["promote", "a", "--check"],
        ["try", "--all-tests"],
    ):
        assert able.run(*words, cwd=ws).returncode == 2


def test_before_the_first_commit_all_is_new(able, ws):
    git(write(ws, FILES | {"lib.py": BROKEN}), "init", "-q")
    assert ids(able.daemon.check(ws).tests.introduced) == [TWO]


def reading(name, content):
    return {"test_a.py": f"def test_a(): assert open({name!r}, 'rb').read() == {content!r}\n"}


@pytest.mark.parametrize("kind", ["autocrlf", "encoding", "filter", "lfs", "submodule"])
def test_the_commit_is_taken_as_a_checkout_would_have_it(able, ws, tmp_path, kind):
    content = {"autocrlf": b"a\r\n", "encoding": "a\n".encode("utf-16-le")}.get(kind, b"a\n")
    repository(ws, reading("d/a.dat", content))
    rules = {
        "encoding": "working-tree-encoding=UTF-16LE",
        "filter": "filter=up",
        "lfs": "filter=lfs",
    }
    if kind == "lfs":
        require("git-lfs")
        git(ws, "lfs", "install", "--local")
    git(ws, "config", "core.autocrlf", str(kind == "autocrlf"))
    git(ws, "config", "filter.up.clean", "touch cleaned; tr a A")
    git(ws, "config", "filter.up.smudge", "tr A a")
    if kind == "submodule":
        git(ws, "submodule", "add", repository(tmp_path / "d", {"a.dat": content}), "d")
    files = {"d/a.dat": content, "same.dat": content}
    write(ws, files | {".gitattributes": f"*.dat {rules.get(kind, '')}\n", ".gitignore": "cleaned"})
    git(ws, "add", "-A")
    git(ws, "commit", "-qm", "data")

    before = state(write(ws, files | {"d/a.dat": content * 2}), times=True)
    report = able.daemon.check(ws)
    assert (ids(report.tests.introduced), report.changed_files) == (["test_a.py::test_a"], 1)
    assert state(ws, times=True) == before


def test_a_workspace_inside_a_repository(able, ws):
    repository(ws, {f"part/{path}": text for path, text in FILES.items()} | {"beside.py": ""})
    write(ws, {"part/lib.py": BROKEN, "beside.py": "1", "new.py": ""})
    report = able.daemon.check(ws / "part")
    assert (ids(report.tests.introduced), report.changed_files) == ([TWO], 1)


def test_try_promotes_only_what_breaks_no_test(able, ws):
    said = able.json(
        "try", "--check", "--promote", stdin=EDIT.format(0), cwd=write(ws, FILES), status=1
    )
    assert (said["clean"], said["promotion_id"], said["tests"]["introduced"][0]["id"]) == (
        False,
        "",
        TWO,
    )
    assert able.json("try", "--check", "--promote", stdin=EDIT.format("1 + 1"), cwd=ws)[
        "promotion_id"
    ]
    assert "tests" not in able.json("try", stdin=EDIT.format(0).replace("2", "3"), cwd=ws)


def test_compare_ranks_by_tests_and_sees_through_a_removed_one(able, ws):
    rivals = {"wrong": BREAK, "cheat": BREAK | {"test_two.py": None}}
    for name, edits in (
        rivals | {"right": {"lib.py": ("return 2", "x = 2\n    return x")}}
    ).items():
        shadow_of(able, ws, FILES, edits, name=name, group="checked")
    ranking = json.loads(able.run("compare", "checked", "--check", "--json", cwd=ws).stdout)[
        "ranking"
    ]
    found = [(c["name"], len(c["tests"]["introduced"]), c["suppressions"]) for c in ranking]
    assert found == [("right", 0, 0), ("cheat", 0, 1), ("wrong", 1, 0)]


def test_promote_checks_what_would_be_written(able, ws):
    shadow = shadow_of(
        able,
        ws,
        FILES,
        {"test_sum.py": "import lib\n\n\ndef test_sum():\n    assert lib.two() > 0\n"},
    )
    assert shadow.check().clean
    write(ws, {"lib.py": BROKEN})
    refusal = refused(shadow.promote, require_clean=True, check=True)
    assert ids(refusal.promotion.report.tests.introduced) == ["test_sum.py::test_sum"]
    assert (refusal.code, (ws / "test_sum.py").exists()) == ("not_clean", False)
    write(ws, FILES)
    assert able.json("promote", shadow.id, "--require-clean", "--check")["tests"]["total"] == 3
    assert (ws / "test_sum.py").exists()
