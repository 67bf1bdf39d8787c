"""What is read off a diff to choose the defects."""

import subprocess

import pytest
from support import tool, write

from unearned.checks.knowledge.rules import INLINE_MARK, RULES
from unearned.checks.knowledge.wrong_results import functions_in, wrong_results


def mutants(text, language):
    return {
        function.name: [
            (text[:at] + new + text[at + length :]).split("\n")[text.count("\n", 0, at)].strip()
            for at, length, new in wrong_results(function, language)
        ]
        for function in functions_in(text, language)
    }


@pytest.mark.parametrize(
    ("language", "text", "first"),
    [
        (
            "python",
            'def f(a=1):\n    """a + b"""\n    return a + a  # - 1\n',
            "return a - a  # - 1",
        ),
        ("python", "def f(\n    a,\n):\n    if a < 0:\n        raise E\n", "_ = E"),
        ("python", "def f(a):\n    return f'<{a}>'\n", "return f'wrong <{a}>'"),
        ("javascript", "export const f = (a) => a * a;\n", "export const f = (a) => a + a;"),
        (
            "typescript",
            "  f(a: number): boolean {\r\n    return a === a;\r\n  }\r\n",
            "return a !== a;",
        ),
        ("go", "func (c *C) f(a int) bool {\n\treturn a > a\n}\n", "return a <= a"),
        ("rust", "pub(crate) fn f(a: u8) -> u8 {\n    a - a\n}\n", "a + a"),
        ("ruby", "def self.f(a)\n  a + a\nend\n", "a - a"),
        ("java", "  public static int f(int a) {\n    return a / a;\n  }\n", "return a * a;"),
    ],
)
def test_the_first_wrong_result_of_a_function(language, text, first):
    assert mutants(text, language)["f"][0] == first


def test_a_function_ends_where_the_next_begins():
    found = mutants("def f():\n    pass\n\n\ndef g():\n    return True\n", "python")
    assert found == {"f": [], "g": ["return False", "return not True"]}


@pytest.mark.parametrize(
    ("line", "names_a_rule"),
    [
        ("a  # type: ignore", False),
        ("a  # type: ignore[misc]", True),
        ("a  # NOQA", False),
        ("a  # noqa: F401", True),
        ("// @ts-ignore", False),
        ("a; // eslint-disable-line eqeqeq", True),
        ("a //nolint:errcheck", True),
        ("a  # the type is ignored", None),
    ],
)
def test_a_mark_for_one_line(line, names_a_rule):
    mark = INLINE_MARK.search(line)
    assert (mark and any(mark.groups())) == names_a_rule


@pytest.mark.parametrize(
    ("word", "rules"),
    [("b", ["B006", "B007", "B904"]), ("e71", ["E711", "E712"]), ("plugin/no-var", ["no-var"] * 2)],
)
def test_the_rules_that_a_word_names(word, rules):
    assert [rule.name for rule in RULES if rule.is_named(word)] == rules


@pytest.mark.tools
@pytest.mark.parametrize(
    ("duty", "command"),
    [
        ("lint", "ruff check --isolated --select=ALL --output-format=concise ."),
        ("type", "mypy --strict ."),
    ],
)
def test_each_rule_of_python_is_broken_by_its_code(duty, command):
    tool(command.split()[0])
    rules = [rule for rule in RULES if (rule.language, rule.duty) == ("python", duty)]
    for at, rule in enumerate(rules):
        write(f"r{at}.py", rule.template.replace("{n}", "1").expandtabs(4))
    lines = subprocess.run(command.split(), capture_output=True, text=True).stdout.split("\n")
    silent = [
        rule.name
        for at, rule in enumerate(rules)
        if not any(line.startswith(f"r{at}.py") and rule.name in line for line in lines)
    ]
    # These two are named for their options.
    assert set(silent) <= {"disallow-incomplete-defs", "check-untyped-defs"}
