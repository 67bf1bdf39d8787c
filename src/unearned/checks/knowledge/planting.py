"""The two defects of each duty. The second confirms a miss, in case the first's rule is off.

None but a failing test changes what the code does, since a step may run the files that it checks.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unearned.checks.guards.map.sources import Source, is_among_tests
from unearned.checks.knowledge.own_tests import Spot, own_tests
from unearned.checks.knowledge.style import Style, style_of, text_of
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Insert, Splice, inserting

FIRST, SECOND = 0, 1
MARKER = re.compile(r"(?i)planted_?(\d+)")
# What tools say of these defects, and never of the lines themselves, which they may print too.
DIAGNOSTICS = {
    Duty.TEST: r"AssertionError: planted|not valid JSON|JSON (at position|Parse error)"
    r'|planted_\d+\'? failed(?!")|left: "planted|\bFAIL(ED)?\b|not ok',
    Duty.TYPE: r"(?i)incompatible (types|return)|not assignable|invalid-(assignment|return)"
    r"|bad-(assignment|return)",
    Duty.LINT: r"(?i)unused|never used|undefined|no-(undef|debugger|eval)|noDebugger|self-?assign"
    r"|uninit|unreachable code|'debugger' statement|\b(F401|F8\d\d|E7\d\d|B006|SC\d{4})\b",
    Duty.FORMAT: r"(?i)reformat|unformatted|clang-formatted|^Diff in|^\[warn\]|prettier/prettier"
    r"|\bE[23]\d\d\b|multi(ple-empty-lines|-spaces)",
}

_JAVASCRIPT_LINT = (
    "\nfunction planted{n}() {\n\tdebugger;\n}\n",
    '\nfunction planted{n}Again() {\n\tvar left = eval("1");\n\treturn planted{n}Missing;\n}\n',
)
_LINT = {
    "python": (
        "\n\ndef planted_{n}() -> None:  # pragma: no cover\n\timport os\n\n\tleft = 1\n",
        "\n\ndef planted_{n}_again(items: object = []) -> object:  # pragma: no cover\n\ttry:\n"
        "\t\treturn planted_{n}_missing == None  # type: ignore\n\texcept:\n\t\treturn items\n",
    ),
    "javascript": _JAVASCRIPT_LINT,
    "typescript": tuple(
        text.replace("\treturn", "\t// @ts-ignore\n\treturn") for text in _JAVASCRIPT_LINT
    ),
    "shell": (
        "planted_{n}() { cat $@; }\n",
        "planted_{n}_again() { for f in $(ls *.txt); do cd $f; done; }\n",
    ),
    "go": (
        "\nfunc planted{n}(n int) int {\n\tn = n\n\treturn n\n}\n",
        "\nfunc planted{n}Again(b bool) bool {\n\treturn b == true\n\treturn b\n}\n",
    ),
    "rust": (
        "\nfn planted_{n}() {\n\tlet left = 1;\n}\n",
        "\nfn planted_{n}_again(n: u8) -> bool {\n\treturn n == n;\n}\n",
    ),
    # A header may be included twice.
    "c": (
        "\n#ifndef PLANTED_{n}\n#define PLANTED_{n}\nstatic int planted_{n}(void) {\n"
        "\tint left, unset;\n\treturn unset;\n}\n#endif\n",
        "\n#ifndef PLANTED_{n}_AGAIN\n#define PLANTED_{n}_AGAIN\n"
        "static int planted_{n}_again(void) {\n\tint *none = 0;\n\treturn *none;\n}\n#endif\n",
    ),
}
_TYPE = {
    "python": (
        "\n\nPLANTED_{n}: str = 1\n",
        "\n\ndef planted_{n}_typed() -> str:  # pragma: no cover\n\treturn 1\n",
    ),
    "typescript": (
        "\nexport const planted{n}Text: string = 1;\n",
        "\nexport function planted{n}Typed(): string {\n\treturn 1;\n}\n",
    ),
}
_ILL_SPACED = {
    "python": "PLANTED_{n}_LIST   = [ 1,2 ]\n",
    "javascript": "Array.isArray(   [1,2]  )  ;\n",
    "shell": "planted_{n}_spaced()   {   :   ; }\n",
    "go": "var   _   =   1\n",
    "rust": "const   _ : u8=1 ;\n",
    "c": "extern   int   planted_{n}_spaced ;\n",
}
# In JavaScript and Rust, the code after a plain `throw` or `panic!` would not compile.
_FAILING = {
    "python": 'raise AssertionError("planted_{n}")',
    "javascript": 'JSON.parse("planted_{n}");',
    "shell": 'echo "planted_{n}" failed; exit 1',
    "bats": "false planted_{n}",
    "go": '{subject}.Fatal("planted_{n}", "failed")',
    "rust": 'assert_eq!("planted_{n}", "");',
    "c": "{ volatile int planted_{n} = 1; if (planted_{n}) __builtin_trap(); }",
}
_SHELL_HEAD = re.compile(r"(?>[ \t\r]*(?:#.*)?\n)*+")


class Addition(NamedTuple):
    at: int
    text: str


class Planter:
    """Writes the defects of one file."""

    def __init__(self, source: Source, content: bytes) -> None:
        self._source, self._content, self._text = source, content, text_of(content)
        self._style: Style = style_of(self._text, source.language)

    def _written(self, template: str) -> str:
        return self._style.written(template, self._source.number)

    def _at_the_end(self, template: str) -> Addition:
        if not self._text.strip():
            template = template.lstrip("\n")
        elif not self._text.endswith("\n"):
            template = f"\n{template}"
        return Addition(len(self._text), self._written(template))

    def _code(self, template: str) -> Addition:
        """A script exits as its last command does, so in shell nothing may follow that."""
        head = _SHELL_HEAD.match(self._text) if self._source.language == "shell" else None
        if head and head.end() < len(self._text):
            return Addition(head.end(), self._written(template))
        if not re.search(r"(?m)^(import|export)\b", self._text):  # it must not become a module
            template = template.replace("export ", "")
        return self._at_the_end(template)

    def _comment(self, blank_lines: int) -> Addition:
        mark = "#" if self._source.family in ("python", "shell", "bats") else "//"
        comment = "/* planted */" if self._source.language == "c" else f"{mark} planted"
        return self._at_the_end("\n" * blank_lines + f"{comment}\n")

    def _failing_at(self, spot: Spot) -> Addition:
        statement = _FAILING[self._source.family].replace("{subject}", spot.subject)
        if spot.after != "\n":
            statement = statement.removesuffix(";")
        is_past_the_end = spot.at == len(self._text) and not self._text.endswith("\n")
        before = ("\n" * is_past_the_end + spot.before).replace("\n", self._style.newline)
        return Addition(spot.at, before + self._written(statement + spot.after))

    def _failing_tests(self, which: int) -> Iterator[Addition]:
        """At first one test fails, to keep the output short. Then all of them do."""
        source = self._source
        tests = own_tests(source.name, source.family, is_among_tests(source.name), self._text)
        yield from map(self._failing_at, tests.spots if which == SECOND else tests.spots[:1])
        if tests.has_others and (which == SECOND or not tests.spots):
            yield self._code(f"{_FAILING[source.family]}\n")

    def defect(self, duty: Duty, which: int) -> list[Addition]:
        if duty is Duty.TEST:
            return list(self._failing_tests(which))
        if duty is not Duty.FORMAT:
            templates = _TYPE if duty is Duty.TYPE else _LINT
            return [self._code(templates[self._source.language][which])]
        if which == FIRST:  # every formatter minds so many blank lines, and no other tool does
            return [self._comment(blank_lines=5)]
        return [self._code(_ILL_SPACED[self._source.family])]

    def harmless(self) -> list[Addition]:
        """A check that rejects this rejects any change, as one of checksums does."""
        return [self._comment(blank_lines=2 if self._source.language == "python" else 1)]

    def edits(self, additions: Iterable[Addition]) -> list[Insert | Splice]:
        """From the end of the file, so that none moves the place of the next."""
        texts: dict[int, str] = {}
        for at, text in additions:
            texts[at] = texts.get(at, "") + text
        path, content = self._source.path, self._content
        return [inserting(path, content, at, texts[at]) for at in sorted(texts, reverse=True)]
