"""Cuts a reply into labels and blocks. It finds every cut-off before anything is applied."""

import re
from collections.abc import Sequence
from dataclasses import replace

from shadowd.edits.formats.bare import BareEdits, edit_after_prose
from shadowd.edits.formats.blocks import Block, is_markdown, name_inside
from shadowd.edits.formats.context import Context
from shadowd.edits.formats.diff import starts_diff
from shadowd.edits.formats.fences import Fence, Fences, fence_after_prose, parse_fence
from shadowd.edits.formats.labels import Label, Verb, is_heading, parse_label
from shadowd.edits.formats.names import fence_info, is_path, path_in_comment
from shadowd.edits.formats.near_misses import refuse_stray_marker
from shadowd.edits.formats.tags import (
    OpenTags,
    Tag,
    holds_body,
    join_open_tag,
    only_tags,
    parse_tag,
    path_below,
    read_element,
    without_cdata,
)
from shadowd.edits.formats.v4a import starts_v4a
from shadowd.edits.placeholders import looks_like_placeholder
from shadowd.edits.result import cut_off

Item = Label | Block | None
"""None is a heading that names no file."""

_DELETING_TAG = re.compile(r"delete|remove", re.IGNORECASE)
_MAX_DEPTH = 2
_MAX_NAMELESS = 20  # each costs a search for its end


def scan(lines: Sequence[str], context: Context) -> list[Item]:
    return _Scanner(list(lines), context, 0).scan()


class _Scanner:
    def __init__(self, lines: list[str], context: Context, depth: int) -> None:
        self._lines = lines
        """What has been read of a line that holds two things is blanked out."""
        self._context = context
        self._depth = depth
        self._fences = Fences(lines, self._names_a_file)
        self._bare = BareEdits(lines, context)
        self._items: list[Item] = []
        self._prose = 0
        """How many lines of prose have passed since the last item."""
        self._paragraph = 0
        """Where the present run of plain lines began."""
        self._wrapped = False
        self._said: list[str] = []
        """The prose since the last block."""
        self._open_tags = OpenTags()
        self._nameless_bodies = 0

    def scan(self) -> list[Item]:
        at = 0
        while at < len(self._lines):
            count = len(self._items)
            at = self._step(at) if self._lines[at].strip() else self._blank(at)
            if len(self._items) > count:
                self._prose, self._paragraph = 0, at
        if self._open_tags.cut_off(self._lines):
            raise cut_off("inside an XML tag")
        return self._items

    def _blank(self, at: int) -> int:
        self._paragraph = at + 1
        return at + 1

    def _step(self, at: int) -> int:
        line = self._lines[at]
        if fence := parse_fence(line):
            return self._fenced(at, fence)
        if bare := self._bare.at(at):
            name, end = bare
            elided = (
                name == "notebook" and self._said and looks_like_placeholder(self._said[-1], "")
            )
            start = self._paragraph if name == "pairs" else 0 if elided else at
            self._add(Block(list(self._lines[start:end]), start + 1, format=name))
            return end
        if join_open_tag(self._lines, at):
            return at
        if (tag := parse_tag(line)) and (past := self._tagged(at, tag)) is not None:
            return past
        if start := edit_after_prose(line):
            self._lines[at] = " " * start + line[start:]
            tag = parse_tag(self._lines[at])
            if self._bare.at(at) or (tag and read_element(self._lines[at : at + 2000], 0, tag)):
                self._prose += 1
                return at
            self._lines[at] = line
        refuse_stray_marker(line)
        self._open_tags.see(line)
        self._said.append(line[:300])
        prose, fence = fence_after_prose(line) or (line, None)
        if label := parse_label(prose, self._context):
            self._items.append(label)
        elif is_heading(prose):
            self._items.append(None)
        elif not only_tags(prose):
            self._prose += 1
        return self._fenced(at, fence) if fence else at + 1

    def _add(self, block: Block) -> None:
        said, self._said = " ".join(self._said[-4:]), []
        self._items.append(replace(block, after_prose=self._prose > 0, said=said))
        self._open_tags.strict = False

    @property
    def _label(self) -> Label | None:
        """The label that is waiting for its block."""
        last = self._items[-1] if self._items else None
        return last if isinstance(last, Label) and last.verb is not Verb.DELETED else None

    def _solid_after(self, at: int) -> int | None:
        return next((n for n in range(at + 1, len(self._lines)) if self._lines[n].strip()), None)

    def _fenced(self, at: int, fence: Fence) -> int:
        following: Fence | None = fence
        while following:
            language, path = fence_info(following.info, self._context)
            if self._is_no_block(at, following, language, path):
                break
            top = Block(list(self._lines[at + 1 : at + 5]), 0, language)
            inside = name_inside(top, self._context)
            named = path or (self._label.path if self._label else inside.path if inside else "")
            markdown = is_markdown(language, named or self._context.hint or "")
            found = self._fences.read(at, following, language, markdown=markdown)
            block = Block(found.lines, at + 1, language, path)
            if named or not self._scan_inside(block):
                self._add(block)
            at, following, self._prose = found.end, found.reopens, 0
        return at + 1

    def _is_no_block(self, at: int, fence: Fence, language: str, path: str) -> bool:
        """A spare fence at the end, or one of a `markdown` fence round the real blocks."""
        below = self._solid_after(at)
        waiting = self._label is not None and self._label.verb is not Verb.RENAMED
        if not fence.info and not waiting:
            if below is None:
                return True
            if self._wrapped and not self._holds_named_edit(at):
                self._wrapped = False
                return True
        if is_markdown(language, "") and not path and not self._wrapped:
            named = self._label.path if self._label else ""
            self._wrapped = not is_markdown("", named) and self._wraps(at)
            return self._wrapped
        return False

    def _holds_named_edit(self, at: int) -> bool:
        """Whether the fence on a line opens a block that says which file it is for."""
        fence = parse_fence(self._lines[at])
        assert fence
        if fence_info(fence.info, self._context)[1]:
            return True
        if (below := at + 1) == len(self._lines):
            return False
        line = self._lines[below]
        if starts_diff(self._lines, below) or starts_v4a(line) or parse_tag(line):
            return True
        top = Block(list(self._lines[below : below + 4]), 0)
        return name_inside(top, self._context) is not None and not line.startswith("##")

    def _wraps(self, start: int) -> bool:
        page_wanted = is_markdown("", self._context.hint or "")
        previous = start
        while (at := self._solid_after(previous)) is not None:
            line = self._lines[at]
            if parse_fence(line):
                above = previous > start and parse_label(self._lines[previous], self._context)
                if page_wanted and previous > start:
                    return False
                return self._solid_after(at) is not None and (
                    bool(above and not is_markdown("", above.path)) or self._holds_named_edit(at)
                )
            label = parse_label(line, self._context)
            if (label and label.verb is not Verb.NONE and not label.listed) or parse_tag(line):
                return True
            if label and previous == start and is_markdown("", label.path):
                below = self._solid_after(at)
                inner = parse_fence(self._lines[below]) if below is not None else None
                return inner is not None and is_markdown(inner.info, "")
            previous = at
        return False

    def _scan_inside(self, block: Block) -> bool:
        """A fence round XML tags is only a wrapper."""
        first = next((line for line in block.lines if not only_tags(line)), "")
        tag = parse_tag(first)
        if self._depth >= _MAX_DEPTH or not tag or not self._tag_names_file(tag):
            return False
        self._items += _Scanner(list(block.lines), self._context, self._depth + 1).scan()
        return True

    def _tag_names_file(self, tag: Tag) -> bool:
        return is_path(tag.path, self._context, spaces=True) or (not tag.name and bool(tag.path))

    def _tagged(self, at: int, tag: Tag) -> int | None:
        """Returns the index past the element, or None if it is only prose."""
        body = tag.name.lower() in ("content", "diff") and not tag.path
        if body and not self._label and self._nameless_bodies < _MAX_NAMELESS:
            tag = replace(tag, path=path_below(self._lines, at, tag))
            self._nameless_bodies += not tag.path
        if not (self._tag_names_file(tag) or (body and self._label)):
            return None
        if _DELETING_TAG.search(tag.name):
            self._items.append(Label(tag.path, Verb.DELETED))
            return at + 1
        if tag.empty:
            return None
        below = self._solid_after(at)
        if not tag.name or (not body and holds_body(self._lines, at, tag)):
            self._items.append(Label(tag.path))
            self._open_tags.strict = True
            self._open_tags.see(
                f"<{tag.name}>" if tag.name else self._lines[at].partition("<path")[0]
            )
            return at + 1
        if (past := self._fence_in_tag(at, below, tag)) is not None:
            return past
        found = read_element(self._lines, at, tag)
        if found is None:
            raise cut_off(f"inside the <{tag.name}> tag that opens on line {at + 1}")
        lines = without_cdata(found[0])
        if (
            len(lines) > 1
            and parse_fence(lines[0])
            and parse_fence(lines[-1])
            and lines != found[0]
        ):
            lines = lines[1:-1]
        self._add(Block(lines, at + 1, "diff" if tag.name == "diff" else "", tag.path))
        self._open_tags.strict = True
        self._lines[found[1]] = " " * found[2] + self._lines[found[1]][found[2] :]
        return found[1]

    def _fence_in_tag(self, at: int, below: int | None, tag: Tag) -> int | None:
        """A fence just inside a tag is dropped, and then the tag need not be closed."""
        start = at if tag.rest.strip() or below is None else below
        if (fence := parse_fence(tag.rest if start == at else self._lines[start])) is None:
            return None
        language = fence_info(fence.info, self._context)[0]
        path = tag.path or (self._label.path if self._label else "")
        page = is_markdown("", path)
        if page and language and not is_markdown(language, "") and language != "diff":
            return None  # the page begins with a code sample
        found = self._fences.read(start, fence, language, markdown=page)
        after = self._solid_after(found.end)
        closed = after is not None and self._lines[after].lstrip().startswith(f"</{tag.name}>")
        if page and not closed and read_element(self._lines, at, tag):
            return None
        self._add(Block(without_cdata(found.lines), start + 1, language, tag.path))
        return found.end + 1

    def _names_a_file(self, at: int) -> bool:
        line = self._lines[at]
        if fence := parse_fence(line):
            return bool(fence_info(fence.info, self._context)[1])
        if parse_fence(self._lines[at - 1]) and path_in_comment(line, self._context):
            return True
        label = parse_label(line, self._context) if line.strip() else None
        if label is None or label.verb is not Verb.NONE:
            return label is not None or parse_tag(line) is not None
        # A bare name right below other text may be a line of a file listing, or a command.
        apart = not self._lines[at - 1].strip() or line.lstrip()[:1] in "#*`"
        below = self._solid_after(at)
        opener = parse_fence(self._lines[below]) if below is not None else None
        return apart and not label.remarked and (opener is not None or is_heading(line))
