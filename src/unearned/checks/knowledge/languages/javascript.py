"""JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from unearned.checks.knowledge.languages.braces import COMMENT, STRING, Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest, Spot, whole_file
from unearned.checks.model.duties import Duty

_NOT_CODE = rf"{COMMENT}|{STRING}|'(?>[^'\\\n]|\\.)*+'|`(?>[^`\\]|\\(?s:.))*+`"
_RUNNERS = "node:test|vitest|ava|tape?|@jest/globals"
_IMPORTS_A_RUNNER = re.compile(
    r"\b(const|let|var|import)\s[\w\s,{}*:]+?(=\s*require\(|from\s*)"
    rf"""["']({_RUNNERS})["']\)?(\.\w+)?"""
)
_TYPE_TESTS = re.compile(r"[.-](test-d|tst|d)\.[cm]?tsx?$")  # a type checker reads these
_TEST = (
    r"(?<![\w.$])(?<!function )((t|tap|Deno|QUnit)\.test|[xf]?it|x?test|specify)"
    r"(\.(?!describe|step|use|extend|before|after|set)\w+)*\("
)
_SUITE = r"(?<![\w$])x?(describe|suite|context)(\.\w+)*\("
_OFF = re.compile(r"^x|\.(skip|todo|fails|failing|fixme|ignore)\b")
_OFF_BY_OPTION = re.compile(r"\s*_+,\s*\{[^{}]*\b(skip|todo): *(true|_+)\s*[,}]")
_CALLBACK = re.compile(r"=>\s*(?=\S)|\bfunction\b[^{]*(?=\{)|[(\[{]")
_NAMED_CALLBACK = re.compile(r"\s*[\w$.]+,\s*(\{[^{}]*\},\s*)?(?=[A-Za-z$])")
# The code after a `throw` would not compile. The marker is cut, since jest prints the lines
# around a failure, which may be those of a test that did not run.
_THROWS = 'RegExp("planted_{n}".concat("_{i}("))'
_THROWS_OR = f"JSON.parse({_THROWS}.source) || "  # its type is `any`, so it fits any expression


def _last_call(braces: Braces, head: re.Match[str]) -> tuple[int, int]:
    """The brackets around the name and the function, as in `it.each(rows)("name", f)`."""
    opening = head.end() - 1
    while (after := braces.closings[opening] + 1) in braces.closings and braces.code[after] == "(":
        opening = after
    return opening, braces.closings[opening]


def _spot(braces: Braces, opening: int, closing: int) -> tuple[Spot | None, bool]:
    """In the function that a call is given. The second value says that it always skips."""
    at = opening + 1
    while found := _CALLBACK.search(braces.code, at, closing):
        if found[0] in "([{":
            at = braces.closings.get(found.start(), closing)
        elif braces.code[found.end()] == "{" and found.end() in braces.closings:
            return braces.body(found.end(), f"{_THROWS};")
        else:  # an arrow function that is one expression
            return Spot(found.end(), "", _THROWS_OR), False
    named = _NAMED_CALLBACK.match(braces.code, opening + 1)
    return Spot(named.end(), "", f"() => {_THROWS_OR}") if named else None, False


def _turned_off(braces: Braces) -> Iterator[range]:
    for head in (*braces.heads(_SUITE), *braces.heads(_TEST)):
        opening, closing = _last_call(braces, head)
        if _OFF.search(head[0]) or _OFF_BY_OPTION.match(braces.code, opening + 1):
            yield range(head.start(), closing)


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    says_so = re.search(rf"""["']({_RUNNERS}|mocha|chai)["']""", text)
    if not (is_among_tests or says_so) or _TYPE_TESTS.search(name):
        return []
    braces = Braces(text, _NOT_CODE, r"\b(this|t|ctx|context)\.skip\((?=\s*[)_])")
    heads, off = list(braces.heads(_TEST)), list(_turned_off(braces))
    tests: list[tuple[int, OwnTest]] = []  # each with its end
    for head in heads:
        opening, closing = _last_call(braces, head)
        spot, always_skips = _spot(braces, opening, closing)
        title = re.compile(r"\s*([^,()]*)").match(braces.code, opening + 1)
        if not title or not (spot or re.fullmatch(r"_+\s*", title[1])):
            continue
        is_off = always_skips or any(head.start() in each for each in off)
        own_name = text[slice(*title.span(1))].strip() or head[0]
        test = braces.test(own_name, head.start(), closing, spot, is_off or not spot)
        # One that failed at its start would keep those within it from running.
        if spot and tests and head.start() < tests[-1][0]:
            tests.pop()
        tests.append((closing, test))
    is_script = heads or re.search(r"(?m)^(assert|expect|t(ap)?\.\w+\()", braces.code)
    if not tests and is_among_tests and is_script:
        return [whole_file(text, len(text), f"{_THROWS};\n")]
    return [test for _, test in tests]


def _place(text: str, template: str) -> tuple[int, str]:
    """A script must not become a module."""
    is_module = re.search(r"(?m)^(import|export)\b", text)
    return len(text), template if is_module else template.replace("export ", "")


def _passing_test(text: str) -> str:
    style, runner = re.search(r"(?<![\w.])(test|it)\(", text), _IMPORTS_A_RUNNER.search(text)
    test = (style[1] if style else 'require("node:test")') + '("added", () => {});'
    return f"{runner[0]}\n{test}" if runner else test


_LINT = "\nfunction planted{n}() {\n\tdebugger;\n}\n"
_LINT_AGAIN = (
    '\nfunction planted{n}Again() {\n\tvar left = eval("1");\n\treturn planted{n}Missing;\n}\n'
)
JAVASCRIPT = Language(
    name="javascript",
    suffixes=".js .mjs .cjs .jsx",
    comment="// {}",
    indent="  ",
    tests_in=_tests_in,
    interpreter="node",
    manifests="package.json",
    has_two_quotes=True,
    has_optional_semicolons=True,
    defects={Duty.LINT: (_LINT, _LINT_AGAIN)},
    needs_both_lints=True,
    ill_spaced="Array.isArray(   [1,2]  )  ;   \n",
    load_error='throw new Error("planted");',
    negation="!",
    place=_place,
    passing_test=_passing_test,
    diagnostics={
        Duty.TEST: "Invalid regular expression",
        Duty.LINT: "no-(undef|debugger|eval)|noDebugger|.debugger. statement",
        Duty.FORMAT: r"^\[warn\]|prettier/prettier|multi(ple-empty-lines|-spaces)",
    },
    test_names=r"""(?<![\w.])(?:it|test|describe)\(["'`]([^"'`\n]+)""",
    skips=r"\b(it|test|describe|suite|this|t)\.skip|\bx(it|test|describe)\(|\bskip: ",
    switches={
        Duty.TYPE: "@ts-nocheck",
        Duty.LINT: r"eslint-disable\s*\*/|biome-ignore-all",
        Duty.FORMAT: "@noprettier|@noformat|biome-ignore-all|(dprint|deno-fmt)-ignore-file",
    },
)
TYPESCRIPT = JAVASCRIPT._replace(
    name="typescript",
    suffixes=".ts .mts .cts .tsx",
    dialect_of="javascript",
    interpreter="",
    defects={
        Duty.TYPE: (
            "\nexport const planted{n}Text: string = 1;\n",
            "\nexport function planted{n}Typed(): string {\n\treturn 1;\n}\n",
        ),
        Duty.LINT: (_LINT, _LINT_AGAIN.replace("\treturn", "\t// @ts-ignore\n\treturn")),
    },
    untyped_suffixes=(".d.ts", ".d.mts", ".d.cts"),
    negation="",
)
