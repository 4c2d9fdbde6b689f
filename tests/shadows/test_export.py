import pytest

from tests.support import Executable, Link, change, contents, git, refused, repository, state, write


@pytest.fixture
def shadow(daemon, ws):
    repository(ws, {"a": "1", "b": "2", "gone": "3", "link": Link("a"), ".gitignore": ".env\n"})
    shadow = daemon.open(write(ws, {"b": "uncommitted"}))
    change(shadow, {"a": "4", "gone": None, "d/run": Executable(b"5")})
    return shadow


def test_a_branch_gets_the_changes_and_the_checkout_stays(shadow, ws):
    shadow.write(".env", b"secret")
    before = state(ws, times=True)
    done = shadow.export(branch="try/it", message="$(say) it")
    changed = {path for path, found in state(ws, times=True).items() if before.get(path) != found}
    assert all(path.startswith((".git/objects", ".git/refs", ".git/logs")) for path in changed)
    assert git(ws, "diff", "--name-status", "main", "try/it") == b"M\ta\nA\td/run\nD\tgone\n"
    assert git(ws, "ls-tree", "try/it", "d/run").startswith(b"100755")
    assert git(ws, "log", "-1", "--format=%s", "try/it") == b"$(say) it\n"
    assert done.warnings == [".env is ignored by git, and was left out."]
    assert shadow.export(branch="plain").message.startswith("Change 3 files")


@pytest.mark.parametrize("branch", ["main", "-x", "a..b", "HEAD", "main/below"])
def test_a_branch_must_be_new_and_valid(shadow, ws, branch):
    before = git(ws, "for-each-ref")
    assert refused(shadow.export, branch=branch).code == "git_failed"
    assert git(ws, "for-each-ref") == before


def test_a_folder_gets_every_file(shadow, ws, tmp_path):
    shadow.export(dir=tmp_path / "out")
    assert refused(shadow.export, dir=tmp_path / "out").code == "file_exists"
    shadow.promote()
    assert contents(tmp_path / "out") == contents(ws)


def test_a_run_bit_that_the_checkout_cannot_show_is_kept(daemon, ws):
    repository(ws, {"run.sh": Executable(b"one\n")})
    git(ws, "config", "core.fileMode", "false")
    (ws / "run.sh").chmod(0o644)
    shadow = daemon.open(ws)
    shadow.write("run.sh", b"two\n")
    assert shadow.export(branch="new").warnings == []
    assert git(ws, "ls-tree", "new").startswith(b"100755")
