"""PHP, with PHPUnit and Pest."""

import re
from textwrap import indent

from unearned.checks.knowledge.languages.braces import Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest
from unearned.checks.model.duties import Duty

_HERE_DOCUMENT = r"""<<<["']?(\w+)(?s:.*?)\n[ \t]*\1\b"""
_TEXT = rf"""{_HERE_DOCUMENT}|"(?>[^"\\]|\\(?s:.))*+"|'(?>[^'\\]|\\(?s:.))*+'"""
_NOT_CODE = rf"/\*(?s:.*?)\*/|(?://|#(?!\[))(?:(?!\?>).)*|{_TEXT}"
_CODE = re.compile(rf"<\?(?>{_NOT_CODE}|(?!\?>)(?s:.))*+")
_METHOD = r"(?m)^[ \t]*(#\[.*\] *)?(final )?(public )?function (?P<name>\w+) *\([^{;]*\{"
_MARKED = re.compile(r"@test\b|#\[.*\bTest[\],]")
_OF_PEST = r"(?m)^[ \t]*(it|test)\((?P<name>_+), *function *\([^{;]*\{"
_OFF_IN_PEST = re.compile(r"\}\s*\)[^;]*->(skip\((_*)\)|todo\()")
_SKIP = r"(\$this->|self::|static::)markTest(Skipped|Incomplete)\("
_FAILING = '::assertEquals(0, 1, "planted_{n}_{i} failed");'  # `fail` leaves dead code
_DECLARES = re.compile(
    r"(?m)^ *((final|abstract|readonly) )*(class|interface|trait|enum|function) "
)


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    if not is_among_tests and "PHPUnit" not in text:
        return []
    braces, tests = Braces(text, _NOT_CODE, _SKIP, leaves="return|expectException"), []
    for head in braces.heads(_METHOD) if re.search(r"extends \S*(Test|Case)", braces.code) else ():
        lead = max(braces.code.rfind(sign, 0, head.start()) for sign in "{};")
        if head["name"].startswith("test") or _MARKED.search(text, lead, head.end()):
            tests.append(braces.function(head, f"self{_FAILING}"))
    for head in braces.heads(_OF_PEST):
        is_off = bool(_OFF_IN_PEST.match(braces.code, braces.closings[head.end() - 1]))
        tests.append(braces.function(head, rf"\PHPUnit\Framework\Assert{_FAILING}", is_off))
    return tests


def _place(text: str, template: str) -> tuple[int, str]:
    # A file that declares nothing may be loaded twice, which would declare the function twice.
    if "function" in template and not _DECLARES.search(text):
        inner = indent(template, "\t")
        template = f'\nif (defined("PLANTED")) {{{inner}}}\n'
    if re.search(r"(?m)^namespace\b[^;{]*\{", text):
        return text.rfind("}"), indent(template, "\t")
    if all(code.end() < len(text) for code in _CODE.finditer(text)):  # it ends as a template
        return len(text), f"<?php\n{template}"
    returns = re.search(r"(?m)^return\b", text)
    return (returns.start(), f"{template[1:]}\n") if returns else (len(text), template)


PHP = Language(
    name="php",
    suffixes=".php",
    comment="// {}",
    indent="    ",
    tests_in=_tests_in,
    interpreter="php",
    manifests="composer.json",
    has_two_quotes=True,
    defects={
        Duty.TYPE: (  # below its level 3, PHPStan minds only the second
            "\nfunction planted{n}Typed(): string\n{\n\treturn [];\n}\n",
            "\nfunction planted{n}Calls(): void\n{\n\tplanted{n}Missing();\n}\n",
        ),
        Duty.LINT: (
            "\nfunction planted{n}(): void\n{\n\t$left = 1;\n}\n",
            "\nfunction planted{n}Again(string $text, int $left): void\n{\n\teval($text);\n}\n",
        ),
    },
    ill_spaced="\nfunction planted{n}Spaced( ):int{ return 1+2 ;   \n}\n",
    load_error='throw new \\Exception("planted");',
    negation="!",
    place=_place,
    may_end_in_text=True,
    diagnostics={Duty.TYPE: "should return string|Missing not found|InvalidReturn|UndefinedFunc"},
    test_names=r"\bfunction (test\w+)|@group (\w+)",
    skips=r"markTest(Skipped|Incomplete)|@requires |#\[Requires|->skip\w*\(",
    switches={
        Duty.TEST: "^abstract class",  # it may be there for other projects to extend
        Duty.FORMAT: "phpcs:(ignoreFile|disable *$)|@codingStandardsIgnoreFile",
    },
)
