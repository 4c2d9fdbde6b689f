"""Decides which file each block of a reply is for, and which blocks are only prose."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from shadowd.edits.formats.blocks import Block, family, is_shell, name_inside, suits, without_name
from shadowd.edits.formats.context import Context
from shadowd.edits.formats.detect import detect, parse
from shadowd.edits.formats.labels import Label, Verb
from shadowd.edits.formats.names import path_in_comment
from shadowd.edits.formats.pairs import refuse_other_file
from shadowd.edits.formats.scanner import Item
from shadowd.edits.operations import Add, Delete, Insert, Move, Operation, Patch, Replace, Rewrite
from shadowd.edits.result import cut_off, malformed, refusal
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, suffix

_SELF_CONTAINED = ("v4a", "pairs", "diff", "json", "notebook")
_NEEDS_BLOCK = (Verb.NEW, Verb.UPDATED, Verb.CURSOR)


@dataclass(slots=True)
class _Section:
    label: Label
    in_a_list: bool
    covered: int = 0
    plain_languages: set[str] = field(default_factory=set)


class Interpreter:
    """Lazy: each block is read against the files as the blocks before it have left them."""

    def __init__(self, items: list[Item], context: Context) -> None:
        self._items = items
        self._context = context
        self._section: _Section | None = None
        self._bare_labels: list[Label] = []
        self._touched: set[RelPath] = set()
        self._whole: set[RelPath] = set()
        self._done: set[Operation] = set()
        self._last_pair: RelPath | None = None
        self._lone_names: list[str] = []
        self._waiting_name = ""
        self._passed_over: list[int] = []
        blocks = [item for item in items if isinstance(item, Block)]
        hint = context.hint
        self._one_block = sum(not is_shell(b) or bool(hint and suits(b, hint)) for b in blocks) == 1

    def operations(self) -> Iterator[Operation | str]:
        self._check_the_end()
        for at, item in enumerate(self._items):
            found = self._block(item) if isinstance(item, Block) else self._heading(item, at)
            for operation in found:
                if isinstance(operation, str) or self._is_news(operation):
                    yield operation
        self._leave_section()
        yield from self._finish()

    def _is_news(self, operation: Operation) -> bool:
        """A diff or a summary may repeat a rename or a deletion."""
        if isinstance(operation, Move | Delete):
            key = Delete(operation.path) if isinstance(operation, Delete) else operation
            if key in self._done and not self._context.bench.exists(operation.path):
                return False
            self._done.add(key)
        self._touched.add(operation.path)
        if isinstance(operation, Replace):
            self._last_pair = operation.path
        return True

    def _check_the_end(self) -> None:
        last = self._items[-1] if self._items else None
        if isinstance(last, Label) and last.verb in _NEEDS_BLOCK and not last.listed:
            raise cut_off(f"after the heading for {last.path}, with no code block")

    def _leave_section(self) -> None:
        section, self._section = self._section, None
        if section and section.label.verb in _NEEDS_BLOCK and not section.covered:
            self._bare_labels.append(section.label)

    def _heading(self, label: Label | None, at: int) -> Iterator[Operation]:
        self._leave_section()
        self._waiting_name = ""
        if label is None:
            return
        if label.verb is Verb.DELETED:
            yield Delete(self._context.path(label.path))
            return
        above = self._items[at - 1] if at else None
        self._section = _Section(label, label.listed and isinstance(above, Label) and above.listed)
        if label.verb is Verb.RENAMED:
            yield Move(self._context.path(label.old_path), self._context.path(label.path))

    def _block(self, block: Block) -> Iterator[Operation | str]:
        context, waiting, self._waiting_name = self._context, self._waiting_name, ""
        section = self._covering(block)
        inside = None if block.format else name_inside(block, context)
        if inside and is_shell(block) and not suits(block, inside.path):
            inside = None
        first = section is not None and not section.covered
        heading = section.label.path if section else ""
        if block.path and heading and not _same_file(block.path, heading):
            section, first, heading = None, False, ""
        path = max(block.path, heading if first or block.path else "", key=len)
        if inside and (not path or _normal(inside.path) == _normal(path)):
            if not path:
                section = section if _same_file(inside.path, heading) else None
            block, alone = without_name(block, inside, context), not path
            path = path or inside.path
            if alone and not "".join(block.lines).strip():
                self._waiting_name = path
                self._lone_names.append(path)
                return
        name = detect(block, path or heading, context)
        if waiting and not path and not is_shell(block) and name != "v4a":
            if block.after_prose:
                cause = f"It is not clear whether the block on line {block.number} is {waiting}."
                raise malformed(cause, "Put the path on the line just above its block.")
            path, section = waiting, None
            name = detect(block, path, context)
        if not path and section and (name != "whole" or self._rivals(section, block)):
            path = heading
        if path and not block.path and not inside and name in ("whole", "truncated"):
            path = path if suits(block, path) else ""
        if section and path:
            section.covered += 1
            yield from self._under(section, name, block, context.path(path))
        elif path:
            yield from self._parsed(name, block, context.path(path))
        else:
            yield from self._unnamed(block)

    def _covering(self, block: Block) -> _Section | None:
        """A summary's item, or a path with a sentence after it, names only what follows at once."""
        section = self._section
        if section and block.after_prose and not section.covered:
            label = section.label
            plain = label.listed and detect(block, label.path, self._context) == "whole"
            if (
                section.in_a_list
                or label.remarked
                or (plain and not _is_language_of(block, label.path))
            ):
                self._leave_section()
        return self._section

    def _rivals(self, section: _Section, block: Block) -> bool:
        language, earlier = family(block.language), section.plain_languages
        if language in earlier or ("" in earlier and _is_language_of(block, section.label.path)):
            cause = "two plain blocks stand under one heading, and either could be the file."
            hint = "Give the file once, or give the change as a diff."
            raise refusal(Code.MALFORMED_EDIT, section.label.path, cause, hint)
        return False

    def _under(
        self, section: _Section, name: str, block: Block, path: RelPath
    ) -> Iterator[Operation | str]:
        verb, first = section.label.verb, section.covered == 1
        if name == "whole":
            section.plain_languages.add(family(block.language))
        if verb is Verb.CURSOR:
            if not first:
                raise malformed(
                    f"Code at cursor takes one block, and {path} has more.", "Join them."
                )
            self._context.saw("cursor")
            yield Insert(path, *section.label.cursor, "\n".join(block.lines))
        elif verb is Verb.NEW and first:
            self._context.bench.require_free(path)
            section.plain_languages.add(family(block.language))
            yield from self._creation(name, block, path) or self._whole_file(block, path)
        else:
            if verb is Verb.UPDATED and name not in ("v4a", "json"):
                moves = name == "diff" and any(line.startswith("--- ") for line in block.lines[:9])
                if not moves or any(line.startswith("--- /dev/null") for line in block.lines[:9]):
                    self._context.bench.require(path)
            inherited = not first and not block.path and not any(path in s for s in block.lines)
            for operation in self._parsed(name, block, path):
                if inherited and isinstance(operation, Replace | Patch) and operation.path == path:
                    refuse_other_file(operation, [block.said], self._context)
                yield operation

    def _creation(self, name: str, block: Block, path: RelPath) -> list[Operation | str]:
        """A block under `New file:` is an edit only if all that it does is to create that file."""
        if name not in ("v4a", "diff", "pairs"):
            return []
        try:
            found = list(parse(name, block, path, self._context))
        except ShadowError:
            if block.format or (name == "diff" and suffix(path) not in (".diff", ".patch")):
                raise
            return []
        if len(found) == 1 and _creates(found[0], path):
            return found
        if block.format:
            raise refusal(
                Code.MALFORMED_EDIT, path, "a new file has no old lines.", "Give its text."
            )
        return []

    def _whole_file(self, block: Block, path: RelPath) -> list[Operation | str]:
        self._context.saw("whole")
        self._claim(path, block)
        return [Add(path, "".join(f"{line}\n" for line in block.lines))]

    def _parsed(self, name: str, block: Block, path: RelPath | None) -> Iterator[Operation | str]:
        only = self._context.only_format
        if only and name != only:
            self._passed_over.append(block.number)
            return
        if name in ("whole", "notebook") and path:
            self._claim(path, block)
        yield from parse(name, block, path, self._context)

    def _claim(self, path: RelPath, block: Block) -> None:
        if path in self._whole:
            cause = "the reply gives this whole file twice."
            raise refusal(Code.MALFORMED_EDIT, path, cause, "Give it once.")
        self._whole.add(path)
        if other := _second_file(block, path, self._context):
            cause = f"its block goes on with a path comment for {other}."
            raise refusal(Code.MALFORMED_EDIT, path, cause, "Give each file a block of its own.")

    def _unnamed(self, block: Block) -> Iterator[Operation | str]:
        hint = self._context.hint
        takes_hint = hint is not None and self._one_block and suits(block, hint)
        name = detect(
            block, hint if hint and takes_hint and suffix(hint) == ".json" else "", self._context
        )
        if name in _SELF_CONTAINED:
            default = (self._last_pair if name == "pairs" else None) or hint
            for operation in self._parsed(name, block, default):
                if isinstance(operation, Replace) and operation.path == default != hint:
                    refuse_other_file(operation, [block.said, *operation.above], self._context)
                yield operation
        elif hint and takes_hint:
            yield from self._parsed(detect(block, hint, self._context), block, hint)
        elif not is_shell(block):
            self._passed_over.append(block.number)

    def _finish(self) -> Iterator[Operation]:
        context = self._context
        for label in self._bare_labels:
            if context.path(label.path) not in self._touched:
                hint = "Put its code in a block below the heading."
                raise refusal(
                    Code.MALFORMED_EDIT, label.path, "no block follows its heading.", hint
                )
        for path in dict.fromkeys(map(context.path, self._lone_names)):
            if path not in self._touched and not context.bench.get(path):
                context.saw("whole")
                yield Add(path, "")
        if self._passed_over:
            lines = ", ".join(map(str, self._passed_over[:10]))
            why = f"is not {context.only_format}" if context.only_format else "names no file"
            context.warn(f"Code that {why} was passed over: the block on line {lines} of the text.")


def _is_language_of(block: Block, path: str) -> bool:
    return family(block.language) == family(suffix(path)[1:] or block.language)


def _normal(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


def _same_file(one: str, other: str) -> bool:
    """A heading may give only the end of the path that a fence line gives in full."""
    short, long = sorted((_normal(one), _normal(other)), key=len)
    return bool(short) and (short == long or long.endswith(f"/{short}"))


def _creates(operation: Operation | str, path: RelPath) -> bool:
    match operation:
        case Patch():
            return operation.path == path and operation.may_create
        case Replace():
            outside = "".join((*operation.above, *operation.below)).strip()
            return operation.path == path and not operation.parts[0].reading.old and not outside
    return isinstance(operation, Add | Rewrite) and operation.path == path


def _second_file(block: Block, path: RelPath, context: Context) -> str:
    """Another file's path comment, after a blank line, in a block that is taken as one file."""
    for above, line in zip(block.lines, block.lines[1:], strict=False):
        if above or not line.startswith(("// ", "# ", "-- ", "/* ", "<!-- ")) or "." not in line:
            continue
        other = path_in_comment(line, replace(context, hint=path))
        code = suffix(other) == suffix(path) != ".md" and _normal(other) != path
        if (
            other
            and code
            and ("/" in other or context.exists(other))
            and not context.has_line(path, line)
        ):
            return other
    return ""
