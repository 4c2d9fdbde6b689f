import itertools

import pytest

from shadowd.daemon.survival import replacements, scores
from shadowd.shadows.events import HISTORY, EventKind
from shadowd.usecases.edit.write import write as write_file
from shadowd.usecases.promote.promote import PromoteOptions
from shadowd.workspace.scanner import no_progress
from tests.shadows.support import opened, with_app
from tests.support import refused, repository, write


def until(events, kind):
    return next(event for event in events if event.kind == kind)


def test_a_shadows_life_is_told_in_order(daemon, ws):
    with daemon.events(ws) as events:
        shadow = daemon.open(ws, idle_timeout=3)
        shadow.write("a.txt", b"1")
        shadow.lint()
        daemon.undo(shadow.promote().id)
        own = (event.kind for event in events if event.shadow_id == shadow.id)
        told = " ".join(itertools.islice(own, 7))
    assert told == "opened changed linted promoted undone expiring closed"


def test_saves_are_told_but_not_those_of_ignored_files(daemon, ws):
    with daemon.events(repository(ws, {".gitignore": "*.log\n"})) as events:
        write(ws, {"build.log": "1", "a": "2"})
        assert until(events, "workspace_changed").paths == ["a"]


def test_a_reader_resumes_and_hears_of_what_a_restart_lost(home, ws):
    with home.daemon.events() as events:
        shadow = home.daemon.open(ws)
        seen = until(events, "opened").sequence
    shadow.write("a", b"1")
    with home.daemon.events(after=seen) as events:
        assert [next(events).kind for _ in range(2)] == ["subscribed", "changed"]
    home.kill()
    with home.daemon.events(after=seen) as events:
        assert [next(events).kind for _ in range(2)] == ["subscribed", "lost"]


def test_a_reader_that_falls_behind_blocks_nothing_and_is_told(tmp_path, ws):
    async def scenario(app, _):
        reader = app.events.follow(None, app.events.last)
        await anext(reader)
        for number in range(HISTORY + 5):
            app.events.publish(EventKind.CHANGED, ws, str(number))
        assert (await anext(reader)).kind is EventKind.LOST
        assert (await anext(reader)).detail == "5"
        await reader.aclose()

    with_app(tmp_path, scenario)


def test_stats_count_outcomes_and_outlive_the_daemon(home, ws):
    shadow = home.daemon.open(write(ws, {"a": "one\n"}))
    edit = "*** Begin Patch\n*** Update File: a\n-one\n+two\n*** End Patch"
    shadow.apply(edit, model="m")
    code = refused(shadow.apply, edit, model="m").code
    home.daemon.stop()
    stats = home.daemon.stats()
    outcomes = {(t.format, t.model, t.value): t.count for t in stats.outcomes}
    assert outcomes == {("v4a", "m", "applied"): 1, ("v4a", "m", code): 1}
    assert [(t.value, t.count) for t in stats.passes] == [("1", 1)]
    assert [(u.workspace, u.open_shadows, u.store_bytes) for u in stats.workspaces] == [
        (str(ws), 1, 8)
    ]
    assert b"v4a" in home.run("stats").stdout


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("keep\nstay\nwxyz\n", (1, 1)),
        ("more\nkeep\nstay\nwxyz\n", (1, 1)),
        ("keep\nstay\nabcd\n", (0, 0)),
        ("keep\nstay\n1234\n", (0, 1)),
        ("keep\nstay\nwxyz!\n", (0.4, 1)),
    ],
)
def test_survival_scores(now, expected):
    assert scores(list(replacements("keep\nstay\nabcd\n", "keep\nstay\nwxyz\n", now))) == expected


def test_survival_is_sampled_as_time_passes(tmp_path, ws):
    async def scenario(app, clock):
        shadow = opened(app, write(ws, {"a": "before\n"}))
        write_file(app.drafts, shadow, "a", [b"written\n"], None, None)
        await app.promote(shadow, PromoteOptions(), no_progress)
        for seconds, text in ((0, "written\n"), (5, "written\n"), (25, "before\n")):
            clock.now += seconds
            write(ws, {"a": text})
            await app.housekeeping.tidy()
        found = [(s.seconds, s.four_gram, s.no_revert) for s in app.store.figures.survival()]
        assert found == [(0, 1, 1), (5, 1, 1), (30, 0, 0)]

    with_app(tmp_path, scenario)
