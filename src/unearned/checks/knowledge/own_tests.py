"""Finds a file's own tests, and the place in each where a line would make it fail.

A new test could be collected where the file's own are skipped, filtered out or of a form that the
runner ignores, and the other way round. So the map makes the file's own tests fail.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple


class Spot(NamedTuple):
    """The failing statement goes at this place in the text, with these around it."""

    at: int
    before: str
    after: str  # `\n` if the statement has a line to itself
    subject: str = ""  # what a Go test calls its `testing.T`


class OwnTests(NamedTuple):
    spots: Sequence[Spot] = ()
    has_others: bool = False  # some of its tests have no spot, such as those of a plain script

    @property
    def exist(self) -> bool:
        return bool(self.spots) or self.has_others


_Function = ast.FunctionDef | ast.AsyncFunctionDef
_TEST_LIBRARY = re.compile(
    r"(?m)^\s*(import|from) (pytest|unittest)\b"
    r"""|["'](node:test|vitest|mocha|ava|tape?|chai|@jest/globals)["']"""
)
_ASSERTS = re.compile(r"Assert\(|attr='(assert|raises|fail|warns)")  # in the dump of a function
_NAMED_AS_A_TEST = re.compile(r"(^|/)(tests?_[^/]*|[^/]*_tests?|tests?)\.py$")
_TYPE_TESTS = re.compile(r"[.-](test-d|tst|d)\.[cm]?tsx?$")  # a type checker reads these
_SHELL_TEST = re.compile(r"(^|/)(test[_-][^/]*|(?!run)[^/]*[_-]test(\.\w+)?)$")
_STRING = r'"(?>[^"\\\n]|\\.)*+"'
_NOT_CODE = {
    "javascript": rf"//.*|/\*(?s:.*?)\*/|{_STRING}|'(?>[^'\\\n]|\\.)*+'|`(?>[^`\\]|\\(?s:.))*+`",
    "bats": r"(?<!\S)#.*",
    "go": rf"//.*|/\*(?s:.*?)\*/|{_STRING}|'\\?.'|`[^`]*+`",
    "rust": r"""//.*|/\*(?s:.*?)\*/|r(#+)"(?s:.*?)"\1|"(?>[^"\\]|\\(?s:.))*+"|'\\?.'""",
    "c": rf"//.*|/\*(?s:.*?)\*/|{_STRING}|'\\?.'",
}
# Each ends with the bracket that opens a test's body, or in JavaScript its arguments.
_OPENING = {
    "javascript": r"(?<![\w.$])(?<!function )((t|tap|Deno|QUnit)\.test|[xf]?it|x?test|specify)"
    r"(\.(?!describe|step|use|extend|before|after|todo|set)\w+)*\(",
    "bats": r"(?m)^@test .*?\{(?=\s)",
    "go": r"(?m)^func Test(?!Main\b)\w*\((?P<subject>\w+) \*testing\.T\) *\{",
    "rust": r"#\[(\w+::)?(test|rstest)\b[^{;]*\{",
    "c": r"(?m)^(TEST(_[FP]|_CASE)?\(.*\)|int (\w+ )?main *\([^()]*\))\s*\{",
}
_CALLBACK = re.compile(r"=>\s*(?=\S)|\bfunction\b[^{]*(?=\{)|[(\[{]")
_SKIPS = re.compile(r"\b(this|t|ctx|context)\.[sS]kip\w*\(|(^|[\s;&|])skip\s|GTEST_SKIP")
_PARTNERS = {")": "(", "]": "[", "}": "{"}


def _asserts(function: _Function) -> bool:
    return bool(_ASSERTS.search(ast.dump(function)))


def _is_python_test(function: _Function) -> bool:
    """A fixture or a helper may be named like one, as `test_client` is."""
    if not function.name.startswith("test"):
        return False
    is_fixture = any("fixture" in ast.dump(each) for each in function.decorator_list)
    gives_a_value = any(isinstance(each, ast.Return) and each.value for each in function.body)
    return not is_fixture and (not gives_a_value or _asserts(function))


def _python_tests(nodes: Sequence[ast.stmt]) -> Iterator[_Function]:
    for node in nodes:
        if isinstance(node, _Function):
            if _is_python_test(node):
                yield node
        else:  # a class, or an `if` around some tests
            yield from _python_tests([*getattr(node, "body", ()), *getattr(node, "orelse", ())])


def _python_spot(test: _Function, text: str, starts: Sequence[int]) -> Spot:
    """At its end, which a test that skips by itself never comes to, unless it returns before."""
    first = test.body[0]
    start = starts[first.lineno - 1]
    indent = text[start : start + first.col_offset]
    if indent.strip():  # its body is on the line of its `def`
        return Spot(start + first.col_offset, "", "; ")
    if not any(isinstance(node, ast.Return) for node in ast.walk(test)):
        # A formatter wants a blank line after an import or a nested function.
        return Spot(starts[test.end_lineno or test.lineno], f"\n{indent}", "\n")
    above = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    return Spot(starts[above - 1], indent, "\n")


def _in_python(path: str, text: str) -> OwnTests:
    if "test" not in text and "assert" not in text:
        return OwnTests()
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text.encode("latin-1"))
    except (SyntaxError, ValueError, RecursionError):
        return OwnTests()
    starts = [0, *accumulate(map(len, text.encode("latin-1").splitlines(keepends=True)))]
    tests = list(_python_tests(module.body))
    if not _NAMED_AS_A_TEST.search(path) and not any(map(_asserts, tests)):
        tests = []
    spots = [_python_spot(test, text, starts) for test in tests]
    is_script = any(isinstance(node, ast.Assert) for node in module.body)
    return OwnTests(spots, has_others=is_script)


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


def _callback(code: str, opening: int, closings: dict[int, int]) -> int | None:
    """Where the body of the function begins that a JavaScript call is given."""
    while code.startswith("(", closings.get(opening, len(code)) + 1):  # `it.each(rows)("name", f)`
        opening = closings[opening] + 1
    at, end = opening + 1, closings.get(opening, opening)
    while found := _CALLBACK.search(code, at, end):
        if found[0] not in "([{":
            return found.end()
        at = closings.get(found.start(), end)
    return None


def _spot_in_braces(code: str, opening: int, closing: int) -> Spot:
    """At its start, or after the test's own choice to skip."""
    body = code[opening + 1 : closing]
    lines = re.match(r"[ \t\r]*\n(?=(?:[ \t\r]*\n)*([ \t]*))", body)
    if not lines:
        return Spot(opening + 1, " ", ";")
    skips = list(_SKIPS.finditer(body))
    if skips and "return" not in body[skips[-1].end() :] and not body.rpartition("\n")[2].strip():
        return Spot(code.rindex("\n", 0, closing) + 1, lines[1], "\n")
    return Spot(opening + 1 + lines.end(), lines[1], "\n")


def _in_braces(text: str, family: str) -> OwnTests:
    def blank(found: re.Match[str]) -> str:
        return "_" * len(found[0]) if found[0][0] not in "/#" else re.sub(".", " ", found[0])

    code = re.sub(_NOT_CODE[family], blank, text)
    closings = _closings(code)
    spots, has_others = [], False
    for found in re.finditer(_OPENING[family], code):
        opening: int | None = found.end() - 1
        if family == "javascript":
            opening = _callback(code, found.end() - 1, closings)
        if "should_panic" in found[0]:
            continue
        if opening is None:
            has_others = True
        elif code[opening] != "{":  # an arrow function that is one expression
            spots.append(Spot(opening, "", " || "))
        elif opening in closings:
            spot = _spot_in_braces(code, opening, closings[opening])
            spots.append(spot._replace(subject=found.groupdict().get("subject", "")))
    is_script = family == "javascript" and re.search(r"(?m)^(assert|expect|t(ap)?\.\w+\()", code)
    return OwnTests(spots, has_others or bool(is_script))


def own_tests(path: str, family: str, is_among_tests: bool, text: str) -> OwnTests:
    """Code that is not among the tests may have a `test_connection` or a `main` of its own."""
    says_so = family in ("go", "rust", "bats") or _TEST_LIBRARY.search(text)
    if not (is_among_tests or says_so) or _TYPE_TESTS.search(path):
        return OwnTests()
    if family == "shell":
        return OwnTests(has_others=bool(_SHELL_TEST.search(path)))
    found = _in_python(path, text) if family == "python" else _in_braces(text, family)
    return found if is_among_tests or found.spots else OwnTests()
