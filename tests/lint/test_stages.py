"""What every stage does."""

import pytest

from shadowd.lint.job import LintOptions, Proposal
from shadowd.workspace.scanner import no_progress
from tests.shadows.support import with_app
from tests.support import contents, require, write

OWN = '[linters.own]\nfiles = ["*.py"]\ncommand = ["true"]'


@pytest.mark.parametrize("name", ["ty", "own"])
def test_the_contract(tmp_path, ws, name):
    require("bwrap")
    files = {
        ".shadowd.toml": OWN,
        ".gitignore": "made.py",
        "made.py": "1",
        "a.py": "a",
        "d/b.py": "b",
    }

    async def scenario(app, _):
        workspace = app.workspaces.get(write(ws, files))
        base = workspace.snapshot().tree
        write(ws, {"a.py": "A", "d/b.py": None, "c.py": "c"})
        head = workspace.snapshot().tree

        async def seen(side, script="find . -name '*.py' | sort | xargs cat"):
            async with app.engine.survey(
                Proposal(workspace, base, head, LintOptions())
            ) as surveyed:
                (linter,) = (each for each in surveyed.linters if each.name == name)
                async with surveyed.lease(linter, no_progress) as run:
                    await run.warm.show(run.trees[side], no_progress)
                    stage = run.warm.stage
                    assert stage.trees_in_use()
                    place = stage.place(linter)
                    done = await place.run(
                        ["sh", "-c", script], "", place.environment(), writes=True
                    )
                    return stage, done.out

        assert [(await seen(side))[1] for side in (0, 1, 0)] == ["ab1", "Ac1", "ab1"]
        before = contents(write(ws, {"made.py": "22"}))
        stage, out = await seen(1, "cat made.py; echo x > cache.txt")
        assert (out, contents(ws), stage.is_stale()) == ("22", before, False)
        await app.stages.evict(lambda _: True)
        assert not stage.folder.exists()

    with_app(tmp_path, scenario)
