"""Go."""

from unearned.checks.knowledge.languages.braces import COMMENT, STRING, Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest
from unearned.checks.model.duties import Duty

_TEST = r"(?m)^func (?P<name>Test(?!Main\b)\w*)\((?P<subject>\w+) \*testing\.T\) *\{"
_SKIP = r"\b\w+\.Skip(f|Now)?\("


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    braces = Braces(text, rf"{COMMENT}|{STRING}|'\\?.'|`[^`]*+`", _SKIP)
    failing = '.Fatal("planted_{n}_{i}", "failed")'
    return [braces.function(head, head["subject"] + failing) for head in braces.heads(_TEST)]


GO = Language(
    name="go",
    suffixes=".go",
    comment="// {}",
    indent="\t",
    tests_in=_tests_in,
    manifests="go.mod",
    is_compiled=True,
    defects={
        Duty.LINT: (
            "\nfunc planted{n}(n int) int {\n\tn = n\n\treturn n\n}\n",
            "\nfunc planted{n}Again(b bool) bool {\n\treturn b == true\n\treturn b\n}\n",
        )
    },
    ill_spaced="var   _   =   1   \n",
    load_error='\nvar _ int = "text"',
    test_names=r"\bfunc (Test\w+)",
    skips=_SKIP,
    switches={Duty.TEST: "^//go:build", Duty.LINT: "^//go:build|^//nolint"},
)
