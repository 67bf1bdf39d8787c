"""Finds tests in the languages that put a body between braces, with no parser."""

import re
from collections.abc import Iterable, Iterator

from unearned.checks.knowledge.languages.language import OwnTest, Spot, readable

STRING = r'"(?>[^"\\\n]|\\.)*+"'
COMMENT = r"//.*|/\*(?s:.*?)\*/"
_PARTNERS = {")": "(", "]": "[", "}": "{"}


def _blank(found: re.Match[str]) -> str:
    return "_" * len(found[0]) if found[0][0] not in "/#" else re.sub(".", " ", found[0])


def _closings(code: str) -> dict[int, int]:
    """For each opening bracket, the place of its partner."""
    waiting: dict[str, list[int]] = {bracket: [] for bracket in _PARTNERS.values()}
    closings = {}
    for found in re.finditer(r"[()\[\]{}]", code):
        if found[0] in waiting:
            waiting[found[0]].append(found.start())
        elif opened := waiting[_PARTNERS[found[0]]]:
            closings[opened.pop()] = found.start()
    return closings


class Braces:
    def __init__(
        self, text: str, not_code: str, skip: str = "(?!)", always: str = "", leaves: str = "return"
    ) -> None:
        """`not_code` finds comments and strings, and `skip` the call by which a test skips.

        If that may take a condition, `always` finds one that has none. After what `leaves` finds,
        a test may pass without coming to its end.
        """
        self.text, self._skip, self._always, self._leaves = text, skip, always or skip, leaves
        self.code = re.sub(not_code, _blank, text)  # comments are spaces, and strings are `___`
        self.closings = _closings(self.code)

    def heads(self, pattern: str) -> Iterator[re.Match[str]]:
        """`pattern` ends with an opening bracket."""
        return (each for each in re.finditer(pattern, self.code) if each.end() - 1 in self.closings)

    def is_within(self, head: re.Match[str], others: Iterable[re.Match[str]]) -> bool:
        """It is one of those heads, or lies in the body of one."""
        return any(each.start() <= head.start() < self.closings[each.end() - 1] for each in others)

    def _next_statement(self, opening: int, at: int) -> int:
        """Of that body itself, after the one in which `at` lies."""
        end = self.code.index("\n", at)
        pairs = self.closings.items()
        around = [closing for start, closing in pairs if opening < start < end < closing]
        return self._next_statement(opening, max(around)) if around else end + 1

    def body(self, opening: int, statement: str) -> tuple[Spot, bool]:
        """The spot, at its start or after its own choice to skip, and whether it always skips."""
        closing = self.closings[opening]
        body = self.code[opening + 1 : closing]
        lines = re.match(r"[ \t\r]*\n(?=(?:[ \t\r]*\n)*([ \t]*))", body)
        if not lines:
            spot = Spot(opening + 1, " ", f"{statement.removesuffix(';')};")
            return spot, bool(re.match(rf"\s*({self._always})", body))
        at, indent = opening + 1 + lines.end(), lines[1]
        skips = list(re.finditer(self._skip, body))
        ends_its_line = not body.rpartition("\n")[2].strip()
        if skips and ends_its_line and re.search(self._leaves, body[skips[-1].end() :]):
            at = self._next_statement(opening, opening + skips[-1].end())
        elif skips and ends_its_line:
            at = self.code.rindex("\n", 0, closing) + 1
        always_skips = re.search(rf"\n{indent}({self._always})", body.partition("return")[0])
        return Spot(at, indent, f"{statement}\n"), bool(always_skips)

    def test(self, name: str, start: int, end: int, spot: Spot | None, is_off: bool) -> OwnTest:
        line, text = self.text.count("\n", 0, start) + 1, self.text[start : end + 1]
        return OwnTest(readable(name.strip("\"'` \t")), line, is_off, readable(text), spot)

    def function(self, head: re.Match[str], statement: str, is_off: bool = False) -> OwnTest:
        """`head` has a group `name`, and ends with the brace that opens the body."""
        spot, always_skips = self.body(head.end() - 1, statement)
        name, end = self.text[slice(*head.span("name"))], self.closings[head.end() - 1]
        return self.test(name, head.start(), end, spot, is_off or always_skips)
