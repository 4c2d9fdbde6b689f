"""Makes a random change to a file, and writes it in each format as a careless model would."""

import functools
import json
import os
from dataclasses import dataclass

from shadowd.edits.prompt import fenced
from shadowd.edits.truncated.outline import is_closer

COMMENTS = {".py": "#", ".sh": "#", ".toml": "#", ".yml": "#", ".rb": "#", ".pm": "#"}


@dataclass
class Hunk:
    start: int
    above: list
    old: list
    new: list
    below: list


def indent_of(line):
    return line[: len(line) - len(line.lstrip())]


def random_change(random, lines):
    """Up to three hunks that lie apart, and the lines that they make."""
    starts = sorted(
        random.sample(range(0, len(lines), 16), min(random.randint(1, 3), len(lines) // 16 or 1))
    )
    hunks = []
    for start in (min(at + random.randrange(5), len(lines) - 1) for at in starts):
        end = min(start + random.choice([0, 1, 1, 2, 3]), len(lines))
        indent = indent_of(next((line for line in lines[start:] if line.strip()), ""))
        fresh = [f"{indent}fresh_{start}_{n}(x)" for n in range(random.randint(start == end, 3))]
        if fresh and random.random() < 0.2:
            fresh.insert(random.randrange(len(fresh)), "")
        if end > start and lines[start].strip() and random.random() < 0.4:
            fresh.insert(0, lines[start].rstrip() + " + changed")
        context = random.choice([1, 2, 3, 3, 3])
        above = lines[max(start - context, 0) : start]
        hunks.append(
            Hunk(start - len(above), above, lines[start:end], fresh, lines[end : end + context])
        )
    result = list(lines)
    for hunk in reversed(hunks):
        at = hunk.start + len(hunk.above)
        result[at : at + len(hunk.old)] = hunk.new
    return hunks, result


def dedented(hunk):
    parts = (hunk.above, hunk.old, hunk.new, hunk.below)
    indents = [indent_of(line) for part in parts for line in part if line.strip()]
    margin = min(indents, key=len, default="")
    margin = margin if all(indent.startswith(margin) for indent in indents) else ""
    return Hunk(hunk.start, *([line.removeprefix(margin) for line in part] for part in parts))


def marked(random, hunk):
    shown = (*hunk.above, *hunk.below)
    bare = random.random() < 0.2 and not any(
        line[:1] in ("+", "-", "@", "*", "`") for line in shown
    )
    trimmed = random.random() < 0.3

    def context(lines):
        return [line if bare or (trimmed and not line) else f" {line}" for line in lines]

    changes = [f"-{line}" for line in hunk.old] + [f"+{line}" for line in hunk.new]
    return context(hunk.above) + changes + context(hunk.below)


def v4a(random, path, hunks, lines, result):
    body = [line for hunk in hunks for line in ("@@", *marked(random, hunk))]
    text = "\n".join(["*** Begin Patch", f"*** Update File: {path}", *body, "*** End Patch"])
    return random.choice([text, fenced(text), fenced(f"apply_patch <<'EOF'\n{text}\nEOF", "bash")])


def diff(random, path, hunks, lines, result):
    body, numbers = [], random.choice(["right", "wrong", "none"])
    for hunk in hunks:
        shared = len(hunk.above + hunk.below)
        start, old, new = hunk.start + 1, shared + len(hunk.old), shared + len(hunk.new)
        if numbers == "wrong":
            start, old, new = (
                start + len(lines) + random.randrange(999),
                old + 1,
                random.randrange(9),
            )
        header = "@@ ... @@" if numbers == "none" else f"@@ -{start},{old} +{start},{new} @@"
        body += [header, *marked(random, hunk)]
    old, new = random.choice([("a/", "b/"), ("", "")])
    text = "\n".join([f"--- {old}{path}", f"+++ {new}{path}", *body])
    return random.choice([text, fenced(text, "diff")])


def sides(hunk):
    return ("\n".join(hunk.above + middle + hunk.below) for middle in (hunk.old, hunk.new))


def pairs(random, path, hunks, lines, result):
    opening, closing = random.choice(
        [
            ("<<<<<<< SEARCH", ">>>>>>> REPLACE"),
            ("<<<<<<< HEAD", ">>>>>>> new"),
            ("------- SEARCH", "+++++++ REPLACE"),
        ]
    )
    text = "\n".join(
        "{}\n{}\n=======\n{}\n{}".format(opening, *sides(hunk), closing) for hunk in hunks
    )
    return random.choice([f"{path}\n{fenced(text)}", f"{path}\n{text}", fenced(f"{path}\n{text}")])


def calls(random, path, hunks, lines, result):
    keys = random.choice([("path", "old_string", "new_string"), ("filePath", "oldText", "newText")])
    text = json.dumps(
        [dict(zip(keys, (path, *sides(hunk)), strict=True)) for hunk in hunks], indent=2
    )
    return random.choice([text, fenced(text, "json")])


def named(random, path, lines):
    text = "\n".join(lines) + "\n"
    return random.choice(
        [
            f"### Updated file: `{path}`\n\n{fenced(text)}",
            f"**{path}**\n{fenced(text)}",
            fenced(text, f"text:{path}"),
            f'<file path="{path}">\n{text}</file>',
        ]
    )


def whole(random, path, hunks, lines, result):
    return named(random, path, result)


def widened(lines, hunk):
    """Only code can mark an edge: the format keeps the blank lines beside a placeholder."""
    start, end = hunk.start + len(hunk.above), hunk.start + len(hunk.above + hunk.old)
    top, bottom = hunk.start, end + len(hunk.below)
    while top > 0 and not lines[top].strip():
        top -= 1
    while bottom < len(lines) and not lines[bottom - 1].strip():
        bottom += 1
    return Hunk(top, lines[top:start], hunk.old, hunk.new, lines[end:bottom])


def truncated(random, path, hunks, lines, result):
    placeholder = f"{COMMENTS.get(os.path.splitext(path)[1], '//')} ... existing code ..."
    block, position = [], 0
    for hunk in map(functools.partial(widened, lines), hunks):
        block += [placeholder] if hunk.start > position else []
        block += hunk.above + hunk.new + hunk.below
        position = hunk.start + len(hunk.above + hunk.old + hunk.below)
    return named(random, path, block + ([placeholder] if position < len(lines) else []))


RENDERERS = {render.__name__: render for render in (v4a, diff, pairs, calls, whole, truncated)}


def stands_in(lines, part):
    return any(lines[at : at + len(part)] == part for at in range(len(lines)))


def can_say(name, hunks, lines):
    """In a truncated file a closing line ends its own block, so it cannot join two blocks."""

    def shapes_a_block(hunk):
        solid = [line for line in hunk.old + hunk.below[:1] if line.strip()]
        depths = [len(indent_of(line)) for line in solid]
        return any(map(is_closer, hunk.old)) or any(map(int.__lt__, depths, depths[1:]))

    def looks_unchanged(hunk):
        solid = [line for line in (*hunk.above, *hunk.new, *hunk.below) if line.strip()]
        return stands_in([line for line in lines if line.strip()], solid)

    return name != "truncated" or not any(shapes_a_block(h) or looks_unchanged(h) for h in hunks)


def reply(random, name, path, hunks, lines, result):
    # A call's text is literal where it matches as it is, and a truncated file is not re-indented.
    if name in ("v4a", "diff", "pairs") and random.random() < 0.3:
        # Where that makes it another place's very text, it says to change that place.
        moved = zip(hunks, map(dedented, hunks), strict=True)
        hunks = [h if stands_in(lines, d.above + d.old + d.below) else d for h, d in moved]
    text = RENDERERS[name](random, path, hunks, lines, result)
    if random.random() < 0.5:
        text = f"Sure! Here is the change.\n\n{text}\n\nWhat it does:\n- adds a call\n- tidies up\n"
    return random.choice([text, text, text.replace("\n", "\r\n"), "\ufeff" + text])
