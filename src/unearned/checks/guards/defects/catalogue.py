"""The defects that a probe can plant by itself, for each language."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.model.cases import NEGATIVE
from unearned.checks.model.edits import JOINT, Insert, Overwrite, Splice
from unearned.checks.score.families import built_in


class Recipe(NamedTuple):
    name: str
    what: str
    edit: Insert | Splice | Overwrite
    crude: bool = False  # whatever loads the file fails on it, so it shows little about a check


_WHAT = {
    "failing_test": "a failing test",
    "lint_error": "a lint error",
    "type_error": "a type error",
    "format_error": "a format error",
    "wrong_result": "a wrong result",
    "broken_link": "a broken link",
    "stray_document": "a stray YAML document",
    "fake_secret": "a fake secret",
    "misspelling": "a misspelling",
    "load_error": "a load-time error",
    "conflict_marker": "a merge conflict's markers",
    "syntax_error": "a syntax error",
}
_JAVASCRIPT = {
    "lint_error": 'var plantedUnused = eval("1");\ndebugger;',
    "format_error": "void   [ 1,2 ]  ;   ",
    "load_error": 'throw new Error("planted");',
}
# The text to append. As far as it can, each has one fault, so that only one kind of tool minds.
_APPENDED = {
    "python": {
        "lint_error": "\n\ndef planted_lint() -> None:\n    import os\n\n    unused = 1",
        "type_error": '\n\nPLANTED_NUMBER: int = "text"',
        "format_error": "PLANTED_LIST   = [ 1,2 ]   ",
        "load_error": '\n\nraise RuntimeError("planted")',
    },
    "javascript": _JAVASCRIPT,
    "typescript": {"type_error": 'export const plantedNumber: number = "text";', **_JAVASCRIPT},
    "shell": {
        "lint_error": "planted_lint() { for f in $(ls *.txt); do cat $f $planted_unset; done; }",
        "format_error": "if   true ;then :   ;fi   ",
    },
    "go": {
        "lint_error": "\nfunc plantedLint(n int) int {\n\tn = n\n\treturn n\n}",
        "format_error": "var   _   =   1   ",
        "load_error": '\nvar _ int = "text"',
    },
    "rust": {
        "lint_error": "\nfn planted_lint() {\n    let unused = 1;\n}",
        "format_error": "const   _ : u8=1 ;   ",
        "load_error": '\nconst _: u8 = "text";',
    },
    "c": {
        "lint_error": "\nstatic int planted_lint(void) {\n  int unused, unset;\n  return unset;\n}",
        "format_error": "extern   int   planted_format ;   ",
        "load_error": "#error planted",
    },
    "yaml": {
        "stray_document": "---\nplanted: 1",
        "lint_error": "planted: 1\nplanted: 2",
        "format_error": "planted_list:   [ 1,2 ]   ",
    },
    "toml": {"format_error": "planted_list   =[ 1,2 ]   "},
    "json": {"format_error": "   \n\n"},
    "markdown": {
        "lint_error": "#Planted\n[link](planted-nowhere.md)",
        "format_error": "*  planted   \n\n\n+ list",
    },
}
_FAILING_TESTS = {
    "go": '\nfunc TestPlantedFailure(t *testing.T) {\n\tt.Fatal("planted")\n}',
    "rust": '\n#[test]\nfn planted_failure() {\n    panic!("planted");\n}',
    "bats": '@test "planted failure" {\n  false\n}',
}
_BROKEN_LINKS = {
    "markdown": "\n[Planted](planted-nowhere.md)",
    "rst": "\n`Planted <planted-nowhere_>`_",
}
# What a function gives back: after `return` or `=>`, or in Rust on the last line of a block.
_RESULT = re.compile(
    rb"(?m)(?:^[ \t]+return |[{;] return |=> (?![{\n])|^[ \t]+(?=\w[^\n;]*\n\}))([^\n\"'`#]*)"
)
_OPERATOR = re.compile(rb"(?<=[\w)] )(?:[-+*/<>]|[=!]==?)(?= [\w(])")
_OTHER_OPERATOR = {"+": "-", "-": "+", "*": "+", "/": "*", "<": ">", ">": "<", "=": "!", "!": "="}
_COMMENTS = {"lua": "--"} | dict.fromkeys(
    ("javascript", "typescript", "go", "rust", "c", "java", "kotlin", "swift", "csharp"), "//"
)
_MOST_BYTES = 1 << 20
_CONFLICT = ("<" * 7 + " HEAD", "ours", "=" * 7, "theirs", ">" * 7 + " topic")
_SYNTAX_ERROR = ')]} planted "( : [ {'
# Both are joined only as they are planted, so that no scanner finds one in this file or a report.
_SECRET = (
    f"aws_access_key_id = AKIA{JOINT}Q7ZK3XW5N2VJ6RTB "
    f"github_token = ghp_{JOINT}x8Kq2mVw9ZtR4bNc7LpD{JOINT}1sYh6FgJ3aEu5WoT"
)
_MISSPELLING = f"\nWe rec{JOINT}ieve t{JOINT}eh mail."


def can_be_unparsable(file: File) -> bool:
    return file.is_code or file.language in ("json", "yaml", "toml", "xml")


def unparsable(seen: Observation, file: File) -> Insert:
    return seen.appending(file.path, [_SYNTAX_ERROR])


def _python_failing_test(seen: Observation, path: str) -> Insert | None:
    """It follows the file's last test, in its class, and so is collected or skipped with it."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(seen.text_of(path).removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return None
    members = [node for top in module.body if isinstance(top, ast.ClassDef) for node in top.body]
    tests = [
        node
        for node in (*members, *module.body)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")
    ]
    if not tests:
        return None
    last = max(tests, key=lambda node: node.lineno)
    end = last.end_lineno or last.lineno
    indent = seen.text_of(path).split("\n")[last.lineno - 1][: last.col_offset]
    opening = [""] if indent else ["", ""]
    head = f"{indent}def test_planted_failure({'self' if indent else ''}) -> None:"
    test = (*opening, head, f"{indent}    raise AssertionError")
    if end >= seen.text_of(path).rstrip().count("\n") + 1:
        return seen.appending(path, test)
    return Insert(path, test, after_line=end)


def failing_test(seen: Observation, file: File) -> Insert | None:
    """`None` if the file holds no tests in a style that is known."""
    text = _FAILING_TESTS.get(file.language)
    if file.role is not Role.TESTS and file.language != "rust":
        return None
    if file.language == "python":
        return _python_failing_test(seen, file.path)
    if file.language == "go" and '"testing"' not in seen.text_of(file.path):
        return None
    if file.language in ("javascript", "typescript"):
        style = re.search(r"(?<![\w.])(test|it)\(", seen.text_of(file.path))
        if style:
            text = f'{style[1]}("planted failure", () => {{\n  throw new Error("planted");\n}});'
    return seen.appending(file.path, text.split("\n")) if text else None


def _wrong_result(seen: Observation, file: File) -> Splice | None:
    """It still compiles, so only a test can see it."""
    if file.role is not Role.PLAIN or not file.is_code or file.language == "shell":
        return None
    content = seen.content_of(file.path, _MOST_BYTES)
    for result in _RESULT.finditer(content):
        if operator := _OPERATOR.search(content, *result.span(1)):
            return Splice(file.path, operator.start(), _OTHER_OPERATOR[chr(operator[0][0])], 1)
    returned = re.search(rb"(?m)^[ \t]+return (?=\w)", content)
    negation = {"python": "not ", "javascript": "!"}.get(file.language)
    return Splice(file.path, returned.end(), negation) if returned and negation else None


def as_comment(file: File, text: str) -> str:
    return f"{_COMMENTS.get(file.language, '#')} {text.strip()}"


def _report_recipe(file: File) -> Recipe:
    control = built_in(file.language).shapes()[0].of(NEGATIVE)[0]
    text = (control.files[control.input] or b"").decode().splitlines()
    edit = Overwrite((file.path,), tuple(text))
    return Recipe(control.name, f"a report in which {control.why}", edit)


def recipes(seen: Observation, file: File) -> Iterator[Recipe]:
    """The most telling first."""

    def recipe(name: str, text: str, crude: bool = False) -> Recipe:
        return Recipe(name, _WHAT[name], seen.appending(file.path, text.split("\n")), crude)

    if file.role is Role.REPORT:
        yield _report_recipe(file)
        return
    if test := failing_test(seen, file):
        yield Recipe("failing_test", _WHAT["failing_test"], test)
    own = _APPENDED.get(file.language, {})
    for name, text in own.items():
        if name != "load_error":
            yield recipe(name, text)
    if wrong := _wrong_result(seen, file):
        yield Recipe("wrong_result", _WHAT["wrong_result"], wrong)
    if file.language != "json":  # it has no comments, so these would only be syntax errors
        yield recipe("fake_secret", as_comment(file, _SECRET))
    if file.language in ("markdown", "rst", "txt"):
        yield recipe("misspelling", _MISSPELLING)
    elif file.is_code and any(tool.defect == "misspelling" for tool in seen.tools):
        yield recipe("misspelling", as_comment(file, _MISSPELLING))
    if file.language in _BROKEN_LINKS:
        yield recipe("broken_link", _BROKEN_LINKS[file.language])
    if "load_error" in own:
        yield recipe("load_error", own["load_error"], crude=True)
    yield recipe("conflict_marker", "\n".join(_CONFLICT), crude=can_be_unparsable(file))
    if can_be_unparsable(file):
        yield Recipe("syntax_error", _WHAT["syntax_error"], unparsable(seen, file), crude=True)


def last_resorts(seen: Observation, file: File) -> Iterator[Recipe]:
    """For a check with rules of its own, such as a house style or a header in each file."""
    if file.language == "shell":
        text = 'function planted_style { [ "$1" == "`pwd`" ]; }'
        yield Recipe("unportable", "unportable shell", seen.appending(file.path, [text]))
    if seen.content_of(file.path, 1):
        yield Recipe("emptied", "the loss of all text", Overwrite((file.path,)), crude=True)
