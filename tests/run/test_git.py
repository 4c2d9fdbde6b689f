import pytest

from tests.support import change, git, repository, state, write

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
