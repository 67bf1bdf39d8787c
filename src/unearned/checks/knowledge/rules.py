"""Code that breaks one rule of a linter or a type checker, and as few others as it can."""

import re
from collections.abc import Collection
from typing import NamedTuple

from unearned.checks.model.duties import Duty


class Rule(NamedTuple):
    language: str  # a rule of JavaScript is one of TypeScript too
    duty: Duty
    names: str  # in settings, in lower case and with `-` for `_`. The first is for sentences
    template: str

    @property
    def name(self) -> str:
        first = self.names.split()[0]
        return first.upper() if first[-1].isdigit() else first

    def is_among(self, words: Collection[str]) -> bool:
        """Those of a tool's output."""
        return any(word.rpartition("/")[2] in self.names.split() for word in words)

    def is_named(self, word: str) -> bool:
        """`B` and `E7` stand for all the codes that begin so."""
        codes = (name for name in self.names.split() if re.fullmatch(r"[a-z]{1,3}\d+", name))
        is_a_prefix = any(re.fullmatch(rf"{re.escape(word)}\d+", code) for code in codes)
        return is_a_prefix or word.rpartition("/")[2] in self.names.split()


def _python(duty: Duty, names: str, body: str, head: str = "(value: int) -> object") -> Rule:
    lines = "".join(f"\t{line}\n" for line in body.split("\n"))
    return Rule(
        "python", duty, names, f'\n\ndef planted_{{n}}{head}:\n\t"""Give a value."""\n{lines}'
    )


def _script(language: str, duty: Duty, names: str, body: str, head: str = "") -> Rule:
    head = head or ("(value: number): unknown" if language == "typescript" else "(value)")
    lines = "".join(f"\t{line}\n" for line in body.split("\n"))
    use = "String(planted{n});\n"  # a script cannot export it
    return Rule(language, duty, names, f"\nexport function planted{{n}}{head} {{\n{lines}}}\n{use}")


def _of_eslint(names: str, body: str) -> list[Rule]:
    return [_script(each, Duty.LINT, names, body) for each in ("javascript", "typescript")]


def _shell(names: str, line: str) -> Rule:
    return Rule("shell", Duty.LINT, names, f"\nif [ $# -gt 999 ]; then\n\t{line}\nfi\n")


_LINT, _TYPE = Duty.LINT, Duty.TYPE
# fmt: off
RULES = (
    _python(_LINT, "f401 w0611 unused-import", "import os\n\nreturn value"),
    _python(_LINT, "f841 w0612 unused-variable", "left = 1\nreturn value"),
    _python(_LINT, "f821 e0602 undefined-name undefined-variable",
            "return value + planted_missing"),
    _python(_LINT, "f541 w1309 f-string-without-interpolation", 'return value, f"planted"'),
    _python(_LINT, "f632", "return value is 1"),
    _python(_LINT, "e501 c0301 line-too-long", "# Planted" + " and so on" * 25 + "\nreturn value"),
    _python(_LINT, "e711 c0121 singleton-comparison", "return value == None"),
    _python(_LINT, "e712", "return value == True"),
    _python(_LINT, "e721", "return type(value) == type(1)"),
    _python(_LINT, "e722 w0702 bare-except", "try:\n\treturn 1 / value\nexcept:\n\treturn 0"),
    _python(_LINT, "e731", "same = lambda: value\nreturn same, same()"),
    _python(_LINT, "e741", "l = value\nreturn l, l"),
    Rule("python", _LINT, "e402 c0413 wrong-import-position",
         "\n\nPLANTED_{n} = 1\nimport colorsys\n\nPLANTED_{n}_MODULE = colorsys\n"),
    _python(_LINT, "b006 w0102 dangerous-default-value", "return items",
            "(items: list[int] = []) -> object"),
    _python(_LINT, "b007", "for step in range(2):\n\tvalue += 1\nreturn value"),
    _python(_LINT, "b904 w0707 raise-missing-from",
            "try:\n\treturn 1 / value\nexcept ZeroDivisionError:\n\traise ValueError"),
    _python(_LINT, "ble001 w0718 broad-except broad-exception-caught",
            "try:\n\treturn 1 / value\nexcept Exception:\n\treturn 0"),
    _python(_LINT, "s101", "assert value\nreturn value"),
    _python(_LINT, "s307 w0123 eval-used", "return eval(str(value))"),
    _python(_LINT, "t201", "print(value)\nreturn value"),
    _python(_LINT, "t100", "breakpoint()\nreturn value"),
    _python(_LINT, "arg001 w0613 unused-argument", "return 1"),
    _python(_LINT, "c408", "return dict(value=value)"),
    _python(_LINT, "n806", "Other = value\nreturn Other, Other"),
    _python(_LINT, "up032", 'return "{}!".format(value)'),
    _python(_LINT, "sim210", "return True if value else False"),
    _python(_LINT, "ann001", "return value", "(value) -> object"),
    _python(_TYPE, "no-untyped-def strict disallow-untyped-defs allow-untyped-defs "
            "typecheckingmode reportmissingparametertype", "return value", "(value)"),
    _python(_TYPE, "disallow-incomplete-defs", "return value", "(value) -> object"),
    _python(_TYPE, "check-untyped-defs", 'return 1 + "1"', "()"),
    _python(_TYPE, "no-any-return warn-return-any", 'return globals()["planted"]', "() -> int"),
    _python(_TYPE, "type-arg disallow-any-generics", "return items", "(items: list) -> object"),
    _python(_TYPE, "unused-ignore warn-unused-ignores", "return value  # type: ignore[misc]"),
    _python(_TYPE, "return-value reportreturntype invalid-return-type", "return value",
            "(value: int) -> str"),
    _python(_TYPE, "assignment reportassignmenttype invalid-assignment",
            "text: str = value\nreturn text, text"),
    _python(_TYPE, "arg-type reportargumenttype invalid-argument-type", "return len(value)"),
    _python(_TYPE, "name-defined reportundefinedvariable", "return value + planted_missing"),
    _python(_TYPE, "call-arg reportcallissue", "return len([value], value)"),
    _python(_TYPE, "attr-defined reportattributeaccessissue unresolved-attribute",
            "return value.planted"),
    _python(_TYPE, "operator reportoperatorissue unsupported-operator", 'return value + "1"'),
    _python(_TYPE, "index reportindexissue", "return value[0]"),
    _python(_TYPE, "union-attr strict-optional no-strict-optional reportoptionalmemberaccess",
            'return {1: "a"}.get(value).upper()'),
    _python(_TYPE, "import-not-found ignore-missing-imports reportmissingimports",
            "import planted_missing\n\nreturn value, planted_missing"),
    Rule("python", Duty.TEST, "filterwarnings",
         '\n\n__import__("warnings").warn("planted_{n}", stacklevel=1)\n'),

    *_of_eslint("no-unused-vars nounusedvariables", "const left = 1;\nreturn value;"),
    *_of_eslint("no-undef noundeclaredvariables", "return value + plantedMissing;"),
    *_of_eslint("eqeqeq nodoubleequals", "return value == 1;"),
    *_of_eslint("no-console noconsole", "console.log(value);\nreturn value;"),
    *_of_eslint("no-debugger nodebugger", "debugger;\nreturn value;"),
    *_of_eslint("no-var novar", "var other = value;\nreturn [other, other];"),
    *_of_eslint("prefer-const useconst", "let other = value;\nreturn [other, other];"),
    *_of_eslint("no-eval noglobaleval", "return eval(String(value));"),
    *_of_eslint("no-empty noemptyblockstatements", "if (value) {\n}\nreturn value;"),
    *_of_eslint("no-unreachable nounreachable", "return value;\nreturn 1;"),
    _script("typescript", _LINT, "no-explicit-any noexplicitany", "return value as any;"),
    _script("typescript", _LINT, "no-non-null-assertion nononnullassertion",
            "return new Map([[1, 1]]).get(value)!;"),
    _script("typescript", _TYPE, "noimplicitany strict", "return value;", "(value): unknown"),
    _script("typescript", _TYPE, "strictnullchecks strict", "return null;", "(): number"),
    _script("typescript", _TYPE, "nounusedlocals", "const left = 1;\nreturn value;"),
    _script("typescript", _TYPE, "nounusedparameters", "return 1;"),
    _script("typescript", _TYPE, "nouncheckedindexedaccess", "return items[0];",
            "(items: number[]): number"),
    _script("typescript", _TYPE, "noimplicitreturns", "if (value) {\n\treturn 1;\n}",
            "(value: number)"),

    _shell("sc2086 severity", "ls $1"),
    _shell("sc2034 severity", "planted_left=1"),
    _shell("sc2046", "ls $(pwd)"),
    _shell("sc2164", "cd /planted"),
    _shell("sc2006", 'ls "`pwd`"'),

    Rule("rust", _LINT, "dead-code unused warnings", "\nfn planted_{n}() {}\n"),
    Rule("rust", _LINT, "needless-return style",
         "\n/// Gives one.\npub fn planted_{n}() -> u8 {\n\treturn 1;\n}\n"),
    Rule("go", _LINT, "unused u1000", "\nfunc planted{n}() {}\n"),
)
# fmt: on

# A function that no test calls, for a floor of coverage. Most of its lines are in its body.
_SCRIPT = (
    "\nexport function planted{n}Part{i}(%s) {\n\tif (value > 1) {\n\t\treturn value + 1;\n\t}\n"
    "\treturn value;\n}\n"
)
UNTESTED = {
    "python": '\n\ndef planted_{n}_part_{i}(value: int) -> int:\n\t"""Give a value."""\n'
    "\tif value > 1:\n\t\tvalue += 1\n\tvalue *= 2\n\treturn value\n",
    "javascript": _SCRIPT % "value",
    "typescript": _SCRIPT % "value: number",
    "go": "\n// Planted{n}Part{i} gives a value.\nfunc Planted{n}Part{i}(value int) int {\n"
    "\tif value > 1 {\n\t\tvalue++\n\t}\n\treturn value\n}\n",
    "rust": "\n/// Gives a value.\npub fn planted_{n}_part_{i}(value: u8) -> u8 {\n"
    "\tlet half = value / 2;\n\thalf + 1\n}\n",
    "ruby": "\ndef planted_{n}_part_{i}(value)\n\tvalue += 1 if value > 1\n"
    "\tvalue *= 2\n\tvalue + 1\nend\n",
}

# What silences a tool for one line, with the rules that it names, if it names any.
INLINE_MARK = re.compile(
    r"(?i)[ \t]*(?:#|//|/\*) *(?:(?:type|pyright|ty|pyrefly): *ignore(\[.*?\])?"
    r"|noqa(:.*)?|nosec( .*)?|@ts-(?:ignore|expect-error)"
    r"|(?:pylint: *disable(?:-next)?|shellcheck disable)(=.*)|rubocop:(?:disable|todo)( .*)"
    r"|(?:es|ox)lint-disable-(?:next-)?line( +[\w@].*)?|biome-ignore( .*)"
    r"|nolint(?:nextline)?([:(].*)?|@phpstan-ignore\S*( .*)?).*"
)
