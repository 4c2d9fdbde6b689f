"""Never wrong, and never a crash. EDIT_ROUNDS, EDIT_SEED and EDIT_CORPUS make a long run."""

import os
import random
import sysconfig
from pathlib import Path

import pytest

from shadowd.errors import ShadowError
from tests.edits import renderers
from tests.edits.support import apply
from tests.edits.test_cases import CASES, encoded

ROUNDS = int(os.environ.get("EDIT_ROUNDS", "300"))
SEED = int(os.environ.get("EDIT_SEED", "0"))
MODULES = ("textwrap", "shlex", "json/decoder", "calendar", "heapq", "colorsys", "string", "token")


def corpus():
    """Some of Python's own library, or the files that EDIT_CORPUS lists, one a line."""
    if listing := os.environ.get("EDIT_CORPUS"):
        return [Path(line) for line in Path(listing).read_text().splitlines()]
    files = (Path(sysconfig.get_path("stdlib"), f"{module}.py") for module in MODULES)
    return [file for file in files if file.exists()]


@pytest.mark.parametrize("name", renderers.RENDERERS)
def test_a_damaged_edit_is_exact_or_refused(name):
    sources, refused = corpus(), 0
    for seed in range(SEED, SEED + ROUNDS):
        generator = random.Random(seed)
        source = generator.choice(sources)
        path, lines = f"src/file{source.suffix}", source.read_text().removesuffix("\n").split("\n")
        hunks, result = renderers.random_change(generator, lines)
        if not renderers.can_say(name, hunks, lines):
            continue
        edit = renderers.reply(generator, name, path, hunks, lines, result)
        ending, last = generator.choice([("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")])
        last = last if lines[-1] and result[-1] else ending
        before, after = (ending.join(side) + last for side in (lines, result))
        try:
            files = apply({path: before}, edit).files
        except ShadowError:
            refused += 1
        else:
            assert list(files) == [path], (seed, edit)
            assert files[path].data == after.encode(), (seed, edit)
    print(f"{name}: {refused} of {ROUNDS} refused")
    assert refused < ROUNDS * (0.6 if name == "truncated" else 0.25)


SPLINTERS = [
    *("```", "````", "~~~", "```diff", "<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "@@", "..."),
    *("*** End Patch", "*** Begin Patch", "*** End of File", "--- a/x", "+++ /dev/null", "# ..."),
    *("@@ -0,0 +1 @@", "@@ -99999999999,1 +1 @@", "\\ No newline at end of file", "diff --git "),
    *("<file path=x.py>", "</file>", "<content>", "<![CDATA[", "<think>", '{"path": ', "[", '"'),
    *(
        "### New file: `x.py`",
        "Renamed file: `a`",
        "Code at cursor: `x.py` (0:0)",
        "</VSCode.Cell>",
    ),
    *("#%% vscode.cell", '"""', "", " ", "\t", "\r", "\\", "\udce9", "\u2028", "\ufeff", "\\ud800"),
]


def mutated(generator, text, others):
    lines = text.split("\n")
    for _ in range(generator.randint(1, 4)):
        at = generator.randrange(len(lines))
        column = generator.randint(0, len(lines[at]))
        splinter = generator.choice(SPLINTERS)
        lines[at : at + 1] = generator.choice(
            [
                [],
                [lines[at]] * 2,
                [splinter, lines[at]],
                [lines[at][:column]],
                [lines[at][column:]],
                [lines[at][:column] + splinter + lines[at][column:]],
                generator.choice(others)["edit"].split("\n")[: generator.randint(1, 12)],
            ]
        )
        lines = lines or [""]
    text = "\n".join(lines)
    return text[: generator.randint(0, len(text))] if generator.random() < 0.1 else text


def test_mutated_text_is_applied_or_refused_and_nothing_else():
    cases = [case for case in CASES.values() if len(str(case)) < 6000]
    outcomes = set()
    for seed in range(SEED, SEED + 10 * ROUNDS):
        generator = random.Random(seed)
        case = generator.choice(cases)
        edit, files = mutated(generator, case["edit"], cases), encoded(case, case["files"])
        hint = generator.choice([case.get("path"), case.get("path"), next(iter(files), None)])
        only = generator.choice([""] * 9 + ["whole", "diff"])
        try:
            result = apply(files, f" {edit}" if edit[:1] == "\n" else edit, hint, only)
        except ShadowError as error:
            assert error.message and error.hint, (seed, edit)
            outcomes.add(error.code)
        except Exception as error:
            error.add_note(f"seed {seed}: {edit!r}")
            raise
        else:
            assert result.files or result.warnings, (seed, edit)
            outcomes.add("applied")
    assert outcomes > {"applied", "cut_off", "no_match", "malformed_edit", "no_edit"}


def test_a_reply_that_is_cut_off_inside_a_block_changes_nothing():
    """Cut at every line, the first block of two must not land while the second is open."""
    files = {"a.py": "a = 1\n", "b.py": "b = 1\nc = 1\n"}
    hunks = (
        [renderers.Hunk(0, [], ["a = 1"], ["a = 2"], [])],
        [renderers.Hunk(0, [], ["b = 1"], ["b = 2"], ["c = 1"])],
    )
    for name, render in renderers.RENDERERS.items():
        for seed in range(10):
            generator = random.Random(seed)
            first = render(generator, "a.py", hunks[0], ["a = 1"], ["a = 2"])
            second = render(generator, "b.py", hunks[1], ["b = 1", "c = 1"], ["b = 2", "c = 1"])
            assert len(apply(files, f"{first}\n\n{second}").files) == 2
            if second.startswith("---"):  # a bare diff has no end mark to miss
                continue
            for end in range(
                second.index("= 1" if "b = 1" in second else "= 2"), len(second.rstrip("`")) - 16
            ):
                with pytest.raises(ShadowError):
                    apply(files, f"{first}\n\n{second[:end]}")
                    pytest.fail(f"{name}: {second[:end]!r}")
