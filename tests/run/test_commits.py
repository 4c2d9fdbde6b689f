"""The commits that a command makes in its shadow."""

from tests.support import git, repository, write

COMMIT = "git add -A; git -c user.name=Agent -c user.email=agent@example.invalid commit -qm"


def subjects(ws, branch):
    return git(ws, "log", "--format=%s", f"HEAD..{branch}").decode().splitlines()


def test_export_gives_them_and_then_the_rest(place, ws):
    repository(ws, {"a": "1\n", "b": "1\n"})
    shadow = place.open(ws)
    shadow.sh(f"echo 2 >a; {COMMIT} First; echo 2 >b; {COMMIT} 'Second\n\nWhy.'", git_writes=True)

    done = shadow.export(branch="whole")
    assert (subjects(ws, "whole"), done.message) == (["Second", "First"], "Second\n\nWhy.")
    assert git(ws, "log", "-1", "--format=%an", "whole").strip() == b"Agent"

    shadow.write("b", "1\n")
    shadow.write("c", "3\n")
    assert shadow.export(branch="more", message="Rest").commits[:2] == done.commits
    assert subjects(ws, "more") == ["Rest", "Second", "First"]
    assert git(ws, "diff", "--name-only", "HEAD", "more").split() == [b"a", b"c"]
    assert not git(ws, "status", "--short")
    git(ws, "fsck", "--strict")


def test_they_outlast_a_restart_and_a_sync_and_the_next_command_builds_on_them(own, ws):
    repository(ws, {"a": "1\n"})
    shadow = own.daemon.open(ws)
    shadow.run(f"git switch -qc work; echo 2 >a; {COMMIT} First", git_writes=True)
    own.kill()
    own.start().daemon.gc()
    write(ws, {"mine": "1\n"})
    assert not shadow.sync().warnings

    script = f"git status -sb; rm mine; echo 3 >a; {COMMIT} Second"
    assert shadow.run(script, git_writes=True).stdout == b"## work\n?? mine\n"
    shadow.export(branch="out")
    assert subjects(ws, "out") == ["Second", "First"]


def test_the_commands_git_settings_run_nothing_outside(able, ws, tmp_path):
    repository(ws, {"a": "1\n"})
    shadow = able.daemon.open(ws)
    trap = f"git config core.alternateRefsCommand 'touch {tmp_path}/ran'; echo '[' >>.git/config"
    shadow.run(f"echo 2 >a; {COMMIT} First; {trap}", git_writes=True)
    shadow.export(branch="out")
    assert (subjects(ws, "out"), (tmp_path / "ran").exists()) == (["First"], False)


def test_a_first_commit_in_an_empty_repository(able, ws):
    git(ws, "init", "-q")
    shadow = able.daemon.open(ws)
    shadow.run(f"echo 1 >a; {COMMIT} First", git_writes=True)
    shadow.export(branch="out")
    assert git(ws, "log", "--format=%s", "out").split() == [b"First"]
