import os
import shutil
import subprocess
import time

import pytest

from tests.support import change, contents, git, repository, require, state, write

OLD = "git-crypt shows no diff of a file under 23 bytes\n"
COMMIT = "git -c user.name=a -c user.email=a@example.invalid commit -qam private"


@pytest.fixture(params=["plain", "linked", "subfolder", "linked subfolder", "submodule"])
def root(request, tmp_path):
    folder = "d" if "subfolder" in request.param else "."
    top = repository(tmp_path / "real", {f"{folder}/a": "1\n", f"{folder}/b": "2\n", "c": "3\n"})
    if "linked" in request.param:
        git(top, "worktree", "add", top := tmp_path / "linked")
    if request.param == "submodule":
        git(repository(tmp_path / "outer", {}), "submodule", "add", top, "inner")
        top = tmp_path / "outer/inner"
    return top / folder


def test_git_describes_the_shadow_and_commits_stay_private(place, root, tmp_path):
    shadow = place.open(root)
    change(shadow, {"a": "x\n", "b": None, "new": ""})
    write(root, {"a": "later\n"})
    git(root, "commit", "-am", "later")
    before = state(tmp_path)
    assert shadow.sh("git status --short") == " M a\n D b\n?? new\n"
    assert shadow.sh("git diff a; git log --format=%s").endswith("-1\n+x\nstart\n")
    if "view" in place.options:
        assert b"Read-only" in shadow.run(COMMIT).stderr
    shadow.sh(f"{COMMIT} && git branch other && git config a.b c", git_writes=True)
    assert shadow.sh("git log --format=%s; git status --short") == "private\nstart\n?? new\n"
    assert state(tmp_path) == before


def test_a_submodule_in_the_workspace(place, ws, tmp_path):
    git(repository(ws, {}), "submodule", "add", repository(tmp_path / "lib", {"a": "1\n"}), "lib")
    git(ws, "commit", "-m", "with lib")
    before, shadow = state(tmp_path), place.open(ws)
    change(shadow, {"lib/a": "2\n"})
    assert shadow.sh("git status --short; git -C lib status --short") == " m lib\n M a\n"
    shadow.sh(f"cd lib; {COMMIT}", git_writes=True)
    assert state(tmp_path) == before


def test_a_repository_without_a_commit_and_a_folder_without_git(place, ws, tmp_path):
    assert b"not a git repository" in place.open(write(ws, {"a": "1"})).run("git status").stderr
    git(ws, "init")
    assert place.open(ws).sh("git status --short") == "?? a\n"


def test_a_submodule_beside_the_workspace(place, ws, tmp_path):
    git(repository(ws, {"d/a": "1"}), "submodule", "add", repository(tmp_path / "lib", {}), "lib")
    git(ws, "commit", "-m", "with lib")
    assert place.open(ws / "d").sh("git status --short") == ""


def test_commits_that_will_not_be_promoted_are_spoken_of(place, ws):
    shadow = place.open(repository(ws, {"a": "1"}))
    assert shadow.run("echo 2 > a; git add a", git_writes=True).warnings == []
    assert "private copy" in shadow.run(COMMIT, git_writes=True).warnings[0]
    assert "commits made in the shadow" in shadow.promote().warnings[0]
    git(ws, "commit", "-am", "The user's")
    assert "commits made in the shadow" in shadow.sync().warnings[0]


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_an_operation_under_way_shows_with_its_conflict(place, ws, operation):
    repository(ws, {"a": "1\n", "b": "1\n", "c": "1\n"})
    for branch in ("side", "other"):
        git(ws, "switch", "-c", branch, "main")
        git(write(ws, {"a": branch}), "commit", "-am", branch)
    with pytest.raises(subprocess.CalledProcessError):
        git(ws, operation, "side")
    git(write(ws, {"b": "staged"}), "add", "b")
    expected, shadow = git(ws, "status").decode(), place.open(ws)
    git(write(ws, {"c": "staged later"}), "add", "c")
    assert shadow.sh("git status") == expected


def test_a_merge_that_began_later_does_not_show(place, ws):
    git(repository(ws, {"a": "1"}), "switch", "-c", "side")
    git(write(ws, {"a": "2"}), "commit", "-am", "side")
    git(ws, "switch", "main")
    expected, shadow = git(ws, "status").decode(), place.open(ws)
    git(ws, "merge", "--no-ff", "--no-commit", "side")
    os.utime(ws / ".git/MERGE_HEAD", (time.time() + 1,) * 2)
    assert shadow.sh("git status") == expected


def test_a_sparse_checkout_stays_one(place, ws):
    git(repository(ws, {"in/a": "1", "out/a": "2"}), "sparse-checkout", "set", "in")
    assert place.open(ws).sh("git status --short; git sparse-checkout list") == "in\n"


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("tool", ["lfs", "crypt"])
def test_a_filter_finds_its_state(place, ws, tmp_path, tool, linked):
    require(f"git-{tool}")
    repository(ws, {})
    git(ws, *{"lfs": ["lfs", "install", "--local"], "crypt": ["crypt", "init"]}[tool])
    name = {"lfs": "lfs", "crypt": "git-crypt"}[tool]
    repository(ws, {".gitattributes": f"a filter={name} diff={name}", "a": OLD})
    if linked:
        git(ws, "worktree", "add", "--no-checkout", task := tmp_path / "task")
        if tool == "crypt":
            shutil.copytree(ws / ".git/git-crypt", ws / ".git/worktrees/task/git-crypt")
        git(ws := task, "reset", "--hard")
    before, shadow = contents(tmp_path), place.open(ws)
    shadow.write("a", OLD.upper())
    assert shadow.sh("git status --short") == " M a\n"
    assert {"lfs": "+oid sha256:", "crypt": f"+{OLD.upper()}"}[tool] in shadow.sh("git diff")
    assert shadow.sh("git checkout -q a && cat a", git_writes=True) == OLD
    assert contents(tmp_path) == before
