"""C and C++."""

import re

from unearned.checks.knowledge.languages.braces import COMMENT, STRING, Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest
from unearned.checks.model.duties import Duty

_MACRO = r"(?m)^TEST(_[FP]|_CASE)?\((?P<name>.*)\)\s*\{"
_MAIN = r"(?m)^int (\w+ )?main(?P<name>) *\([^()]*\)\s*\{"
# It needs no header, and leaves no code that a compiler can tell is unreachable.
_BY_ITSELF = (
    '{ volatile int planted = 1; if (planted) { __builtin_printf("%s failed\\n", '
    '"planted_{n}_{i}"); STOP; } }'
)


def _failing(code: str, head: str) -> str:
    """As the file's own checks fail, so that what turns those off, as NDEBUG does, hides it."""
    if head.startswith("TEST_CASE"):  # Catch2 and doctest
        return 'FAIL("planted_{n}_{i}");'
    if head.startswith("TEST") and re.search(r"gtest|\bEXPECT_[A-Z]+\(", code):
        return 'ADD_FAILURE() << "planted_{n}_{i}";'
    if re.search(r"\bassert ?\(", code):
        return 'assert(!"planted_{n}_{i}");'
    return _BY_ITSELF.replace("STOP", "return 1" if head.startswith("int") else "__builtin_trap()")


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    if not is_among_tests:
        return []
    braces = Braces(text, rf"{COMMENT}|{STRING}|'\\?.'", "GTEST_SKIP")
    return [
        braces.function(head, _failing(braces.code, head[0]), is_off="DISABLED_" in head[0])
        for head in list(braces.heads(_MACRO)) or braces.heads(_MAIN)
    ]


C = Language(
    name="c",
    suffixes=".c .h .cc .cpp .cxx .hpp",
    comment="/* {} */",
    indent="    ",
    tests_in=_tests_in,
    is_compiled=True,
    defects={
        Duty.LINT: (  # a header may be included twice
            "\n#ifndef PLANTED_{n}\n#define PLANTED_{n}\nstatic int planted_{n}(void) {\n"
            "\tint left, unset;\n\treturn unset;\n}\n#endif\n",
            "\n#ifndef PLANTED_{n}_AGAIN\n#define PLANTED_{n}_AGAIN\n"
            "static int planted_{n}_again(void) {\n\tint *none = 0;\n\treturn *none;\n}\n#endif\n",
        )
    },
    ill_spaced="extern   int   planted_{n}_spaced ;   \n",
    load_error="#error planted",
    fails_at_exit="\n#include <stdio.h>\n__attribute__((destructor)) static void "
    "planted_exit(void) { fflush(0); __builtin__Exit(1); }",
    diagnostics={Duty.TEST: 'Assertion .{0,10}!"planted', Duty.FORMAT: "clang-formatted"},
    skips="GTEST_SKIP",
    switches={Duty.LINT: "NOLINTBEGIN", Duty.FORMAT: "clang-format off"},
)
