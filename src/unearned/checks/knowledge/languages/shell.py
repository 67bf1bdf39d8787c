"""Shell scripts, and the tests of bats."""

import re

from unearned.checks.knowledge.languages.braces import Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest, whole_file
from unearned.checks.model.duties import Duty

_HEAD = re.compile(r"(?>[ \t\r]*(?:#.*)?\n)*+")
_NAMED_AS_A_TEST = re.compile(r"(^|/)(test[_-][^/]*|(?!run)[^/]*[_-]test(\.\w+)?)$")


def _place(text: str, template: str) -> tuple[int, str]:
    """A script exits as its last command does, so nothing may follow that."""
    head = _HEAD.match(text)
    return head.end() if head else 0, template


def _as_a_test(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    if not is_among_tests or not _NAMED_AS_A_TEST.search(name):
        return []
    return [whole_file(text, *_place(text, 'echo "planted_{n}_{i}" failed; exit 1\n'))]


def _bats_tests(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    braces = Braces(text, r"(?<!\S)#.*", r"(?<![^\s;&|])skip[\s;]")
    heads = braces.heads(r"(?m)^@test (?P<name>.*?)\{(?=\s)")
    return [braces.function(head, "false planted_{n}_{i}") for head in heads]


SHELL = Language(
    name="shell",
    suffixes=".sh .bash .ksh",
    comment="# {}",
    indent="\t",
    tests_in=_as_a_test,
    interpreter="(ba|da|k)?sh",
    defects={
        Duty.LINT: (
            "planted_{n}() { cat $@; }\n",
            "planted_{n}_again() { for f in $(ls *.txt); do cd $f; done; }\n",
        )
    },
    needs_both_lints=True,
    ill_spaced="planted_{n}_spaced()   {   :   ; }   \n",
    place=_place,
    diagnostics={Duty.LINT: r"\bSC\d{4}\b"},
    skips=r"^\s*skip\b",
    switches={Duty.LINT: "^# *shellcheck disable=all"},
)
BATS = Language(
    name="bats",
    suffixes=".bats",
    comment="# {}",
    indent="    ",
    tests_in=_bats_tests,
    test_names=r"""@test ["']([^"'\n]+)""",
    skips=SHELL.skips,
)
