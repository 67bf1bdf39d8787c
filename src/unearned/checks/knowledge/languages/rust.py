"""Rust."""

from unearned.checks.knowledge.languages.braces import COMMENT, Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest
from unearned.checks.model.duties import Duty

_NOT_CODE = rf"""{COMMENT}|r(#+)"(?s:.*?)"\1|"(?>[^"\\]|\\(?s:.))*+"|'\\?.'"""
_TEST = r"(#\[[^\]]*\]\s*)*?#\[(\w+::)?(test|rstest)\b[^{;]*?\bfn (?P<name>\$?\w+)[^{;]*\{"
_FAILING = 'assert_eq!("planted_{n}_{i}", "");'  # the code after a `panic!` would be unreachable


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    braces = Braces(text, _NOT_CODE)
    heads = (head for head in braces.heads(_TEST) if "should_panic" not in head[0])
    return [braces.function(head, _FAILING, is_off="#[ignore" in head[0]) for head in heads]


RUST = Language(
    name="rust",
    suffixes=".rs",
    comment="// {}",
    indent="    ",
    tests_in=_tests_in,
    manifests="Cargo.toml",
    is_compiled=True,
    defects={
        Duty.LINT: (
            "\nfn planted_{n}() {\n\tlet left = 1;\n}\n",
            "\nfn planted_{n}_again(n: u8) -> bool {\n\treturn n == n;\n}\n",
        )
    },
    ill_spaced="const   _ : u8=1 ;   \n",
    load_error='\nconst _: u8 = "text";',
    diagnostics={Duty.TEST: 'left: `?"planted', Duty.FORMAT: "^Diff in"},
    test_names=r"#\[(?:\w+::)?test\]\s*(?:async )?fn (\w+)",
    switches={
        Duty.TEST: r"^#!\[cfg|^ *#\[ignore",
        Duty.LINT: r"^#!\[(allow|cfg)",
        Duty.FORMAT: "rustfmt::skip",
    },
)
