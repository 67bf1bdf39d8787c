"""Reads the part of YAML that CI files use, and refuses the rest by line.

It knows block and flow collections, the five styles of scalar, comments, anchors, aliases and the
five core tags. Every scalar stays text, so `on` and `3.10` are what they look like, and knows its
line.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import NoReturn

from unearned.errors import UnearnedError
from unearned.system import yaml_scalars as scalars
from unearned.system.config import MAX_DEPTH

MAX_CHARACTERS = 1_000_000

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SPACE = re.compile(r"(?>[ \t\n]+|(?<![^ \t\n])#.*)*+")
_BLANKS = re.compile(r"[ \t]*")
_TABBED_TEXT = re.compile(r" *\t[ \t]*[^ \t\n]")
_DIRECTIVE = re.compile(rf"(?m)^%YAML[ \t]+1\.[12](?=[ \t\n]){_SPACE.pattern}(?=^---[ \t\n])")
_DOCUMENT_MARK = re.compile(r"^(?:---|\.\.\.)(?=[ \t\n]|\Z)", re.MULTILINE)
_DOCUMENT_END = re.compile(rf"\.\.\.{_SPACE.pattern}\Z")
_ENTRY = re.compile(r"-(?=[ \t\n]|\Z)")
_COLON = re.compile(r"[ \t]*:(?=[ \t\n]|\Z)")
_NAME = re.compile(r"[&*]([^ \t\n,\[\]{}]+)(?![^ \t\n,\]}])")
_CORE_TAG = re.compile(r"!!(?:str|int|float|bool|null)(?=[ \t\n]|\Z)")
_TAB = "a tab stands where YAML needs spaces. Replace it"
_TEXT_FOLLOWS = "text follows a finished value. If it holds `: `, put it in quotes"
_NOT_READ = {
    "!": "tags such as `!name` are not read. If the `!` is part of the value, put it in quotes",
    "`": "a value cannot begin with a backtick. Put it in quotes, or remove the Markdown fence",
    "?": "keys that begin with `?` are not read. Write `key: value`",
    "%": "no directives are read but `%YAML 1.2` before `---`. Remove it, or put it in quotes",
}


class Invalid(UnearnedError):
    """A mistake for every reader of the file. Any other error may be a limit of ours."""

    def __init__(self, where: object, line: int, reason: str) -> None:
        super().__init__(f"{where}, line {line}: {reason}")
        self.line, self.reason = line, reason


class Text(str):
    """A scalar. A value that was left out is an empty one."""

    line: int = 1
    is_plain = False  # with no quotes and no `!!str`, it may be meant as a number, `true` or null
    is_block = False

    def line_at(self, position: int) -> int:
        """Exact in a block that keeps its line ends. Elsewhere it may be a few lines early."""
        return self.line + 1 + self.count("\n", 0, position) if self.is_block else self.line


class Mapping(dict[str, "Node"]):
    line: int = 1
    last_line: int = 1  # of its last value, without the comments that follow


Node = Text | Mapping | list["Node"]


class _Reader:
    def __init__(self, text: str, where: object) -> None:
        self._text, self._where = text, where
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._anchors: dict[str, Node] = {}
        self._at = 0
        self._last_line = 1  # of the value that was read last

    def _line(self) -> int:
        return bisect_right(self._line_starts, self._at)

    def _column(self) -> int:
        """-1 at the end of the text, which closes every block."""
        return self._at - self._line_starts[self._line() - 1] if self._next() else -1

    def _next(self) -> str:
        return self._text[self._at : self._at + 1]

    def _starts_its_line(self) -> bool:
        return not self._text[self._line_starts[self._line() - 1] : self._at].strip(" \t")

    def _require_no_tab_before(self) -> None:
        """Tabs may stand around a value, but must not place it."""
        before = self._text[self._line_starts[self._line() - 1] : self._at]
        if self._next() and "\t" in before:
            self._refuse(_TAB, is_invalid=before.startswith("\t") and self._sees_key())

    def _refuse(self, reason: str, line: int = 0, is_invalid: bool = False) -> NoReturn:
        line = line or self._line()
        # It looks like a space and is none, which often shows only on the next line.
        for number, text in enumerate(self._text.split("\n")[:line], 1):
            if number >= line - 1 and re.search("^[ -]*\xa0|:\xa0", text):
                line, reason = number, "a no-break space stands for a space. Replace it"
        error = Invalid(self._where, line, reason)
        raise error if is_invalid else UnearnedError(str(error))

    def _unexpected(self, otherwise: str, is_invalid: bool = False) -> NoReturn:
        self._refuse(_NOT_READ.get(self._next(), otherwise), is_invalid=is_invalid)

    def _sees(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.match(self._text, self._at))

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _text_at(self, line: int, value: str = "") -> Text:
        text = Text(value)
        text.line = line
        return text

    def _new_mapping(self) -> Mapping:
        mapping = Mapping()
        mapping.line = self._line()
        return mapping

    def _require_new_key(self, key: Text, mapping: Mapping) -> None:
        if key == "<<":
            self._refuse("merge keys (`<<`) are not read. Write the keys out", key.line)
        if key in mapping:
            self._refuse(f"the key {key!r} is there twice. Remove one", key.line, is_invalid=True)

    def _scalar(self, indent: int, in_flow: bool) -> Text:
        """A plain or a quoted one."""
        line, is_quoted = self._line(), self._next() in ("'", '"')
        if is_quoted:
            value, self._at = scalars.quoted(self._text, self._at)
        else:
            value, self._at = scalars.plain(self._text, self._at, indent, in_flow)
            if not value:
                self._unexpected("a value cannot begin like this. Put it in quotes")
        text, self._last_line = self._text_at(line, value), self._line()
        text.is_plain = not is_quoted
        return text

    def _name(self) -> str:
        match = self._take(_NAME)
        if not match:
            self._refuse("`*` and `&` begin an alias and an anchor. Put the value in quotes")
        return match[1]

    def _alias(self) -> Node:
        name = self._name()
        if name not in self._anchors:
            self._refuse(
                f"no anchor `&{name}` is complete before this alias. Define it first or, if this "
                "is text, put it in quotes",
                is_invalid=True,
            )
        self._last_line = self._line()
        return self._anchors[name]

    def _sees_properties(self) -> bool:
        return self._next() == "&" or self._sees(_CORE_TAG)

    def _with_properties(self, read: Callable[[], Node]) -> Node:
        """An anchor and a tag, in either order, and then the node that they belong to."""
        line, anchor, tag = self._line(), None, None
        while True:
            if self._next() == "&" and anchor is None:
                anchor = self._name()
            elif not tag and self._sees(_CORE_TAG):
                tag = self._take(_CORE_TAG)
            else:
                break
            self._take(_BLANKS)
        earlier = self._anchors.get(anchor or "")
        node = read()
        if tag:
            if not isinstance(node, Text):
                self._refuse("this tag is for one value, and not a list or keys. Remove it", line)
            node.is_plain = tag[0] != "!!str"
        # An anchor may be defined again, even within its own node. The last one holds.
        if anchor is not None and self._anchors.get(anchor) is earlier:
            self._anchors[anchor] = node
        return node

    def _require_own_value(self) -> None:
        if self._next() == "*" or self._sees_properties():
            self._refuse("an anchor or a tag needs a value of its own. Remove it")

    def _flow_node(self, depth: int, has_properties: bool = False) -> Node:
        self._require_shallow(depth)
        if has_properties:
            self._take(_SPACE)
            self._require_own_value()
        if self._sees_properties():
            return self._with_properties(lambda: self._flow_node(depth, has_properties=True))
        if self._next() in ("[", "{"):
            return self._flow_collection(depth)
        if self._next() == "*":
            return self._alias()
        return self._scalar(-1, in_flow=True)

    def _flow_entry(self, mapping: Mapping, depth: int) -> None:
        key = self._scalar(-1, in_flow=True)
        self._require_new_key(key, mapping)
        self._take(_SPACE)
        mapping[key] = self._text_at(key.line)
        if self._next() == ":" and self._line() == key.line:
            self._at += 1
            self._take(_SPACE)
            if self._next() not in (",", "]", "}"):
                mapping[key] = self._flow_node(depth + 1)

    def _flow_item(self, depth: int) -> Node:
        """`[cron: daily]` is short for `[{cron: daily}]`."""
        start, item = self._at, self._flow_node(depth + 1)
        if self._next() != ":" or not isinstance(item, Text):
            return item
        self._at = start
        pair = self._new_mapping()
        self._flow_entry(pair, depth + 1)
        return pair

    def _flow_collection(self, depth: int) -> Node:
        opener, line = self._next(), self._line()
        closer = "]" if opener == "[" else "}"
        node: Mapping | list[Node] = [] if opener == "[" else self._new_mapping()
        self._at += 1
        while self._take(_SPACE) and self._next() != closer:
            if not self._next():
                self._refuse(f"this `{opener}` is never closed. Add `{closer}`", line, True)
            if isinstance(node, list):
                node.append(self._flow_item(depth))
            else:
                self._flow_entry(node, depth)
            self._take(_SPACE)
            if self._next() == ",":
                self._at += 1
            elif self._next() not in (closer, ""):
                self._unexpected(f"expected `,` or `{closer}`. If it is text, put it in quotes")
        self._last_line = self._line()
        if isinstance(node, Mapping):
            node.last_line = self._last_line
        self._at += 1
        return node

    def _sees_key(self) -> bool:
        key = scalars.ONE_LINE.match(self._text, self._at)
        return bool(key and _COLON.match(self._text, key.end()))

    def _goes_on_at(self, column: int) -> bool:
        """After an entry of a block: whether the next line stands at the same column."""
        self._take(_SPACE)
        if self._next() and not self._starts_its_line():
            self._unexpected(_TEXT_FOLLOWS)
        self._require_no_tab_before()
        if self._column() > column:
            reason = "the indentation fits no line above. Line it up with its neighbours"
            self._unexpected(reason, is_invalid=True)
        return self._column() == column

    def _block_mapping(self, depth: int) -> Mapping:
        self._require_no_tab_before()
        mapping, column = self._new_mapping(), self._column()
        while True:
            if not self._sees_key():
                self._unexpected("expected `key: value`. Check the colon and the indentation")
            key = self._scalar(column, in_flow=False)
            self._require_new_key(key, mapping)
            self._take(_COLON)
            mapping[key] = self._block_node(column, depth + 1, after_key=True)
            mapping.last_line = self._last_line
            if not self._goes_on_at(column):
                return mapping

    def _block_list(self, depth: int) -> list[Node]:
        self._require_no_tab_before()
        items, column = [], self._column()
        while self._take(_ENTRY):
            items.append(self._block_node(column, depth + 1, after_key=False))
            if not self._goes_on_at(column):
                break
        return items

    def _require_shallow(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            self._refuse(f"nested more than {MAX_DEPTH} levels deep. Flatten it")

    def _block_node(
        self, indent: int, depth: int, after_key: bool, has_properties: bool = False
    ) -> Node:
        """What follows a key, dash, anchor or tag, in a block whose entries stand at `indent`."""
        self._require_shallow(depth)
        line = self._line()
        self._take(_SPACE)
        on_own_line = self._starts_its_line()
        if on_own_line:
            self._require_no_tab_before()
        if not self._next() or (on_own_line and self._column() <= indent):
            # A key's list may stand at the key's own column.
            if after_key and self._column() == indent and self._sees(_ENTRY):
                return self._block_list(depth)
            return self._text_at(line)
        if on_own_line or not (after_key or has_properties):
            if self._sees(_ENTRY):
                return self._block_list(depth)
            if self._sees_key():
                return self._block_mapping(depth)
        if has_properties:
            self._require_own_value()
        if self._sees_properties():
            return self._with_properties(lambda: self._block_node(indent, depth, after_key, True))
        if self._next() in ("|", ">"):
            return self._block_scalar(indent)
        if self._next() in ("[", "{", "*"):
            return self._flow_node(depth)
        if self._sees_key() and not has_properties:  # as in `run: echo a: b`
            self._refuse(_TEXT_FOLLOWS, is_invalid=True)
        return self._scalar(indent, in_flow=False)

    def _block_scalar(self, indent: int) -> Text:
        line, start = self._line(), self._at
        value, self._at = scalars.block(self._text, self._at, indent)
        if self._sees(_TABBED_TEXT):  # it was meant as a line of the text, even if it has a `#`
            self._refuse(_TAB)
        self._last_line = line + self._text[start : self._at].rstrip().count("\n")
        text = self._text_at(line, value)
        text.is_block = True
        return text

    def document(self) -> Node:
        if unprintable := _UNPRINTABLE.search(self._text):
            self._at = unprintable.start()
            self._refuse(f"the character U+{ord(unprintable[0]):04X} is not read. Remove it")
        self._take(_SPACE)
        if not self._take(_DIRECTIVE) and self._next() == "%":
            self._refuse(_NOT_READ["%"])
        if self._text.startswith("---", self._at):
            self._take(_DOCUMENT_MARK)
        if mark := _DOCUMENT_MARK.search(self._text, self._at):
            if not _DOCUMENT_END.match(self._text, mark.start()):
                self._at = mark.start()
                self._refuse(f"only one document is read. Remove this `{mark[0]}`")
            self._text = self._text[: mark.start()]
        try:
            node = self._block_node(-1, 0, after_key=True)
        except scalars.Malformed as error:  # the position is still that of the scalar
            self._refuse(str(error))
        self._goes_on_at(-1)
        return node


def parse_yaml(text: str, where: object) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise UnearnedError(f"{where} is over the limit of {MAX_CHARACTERS:,} characters. Split it")
    return _Reader(re.sub(r"\r\n?", "\n", text), where).document()
