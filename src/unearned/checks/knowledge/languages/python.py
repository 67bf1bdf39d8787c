"""Python."""

import ast
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from unearned.checks.knowledge.languages.language import (
    Language,
    OwnTest,
    Spot,
    readable,
    whole_file,
)
from unearned.checks.model.duties import Duty

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_ASSERTS = re.compile(r"Assert\(|attr='(assert|raises|fail|warns)")  # in the dump of a function
_NAMED_AS_A_TEST = re.compile(r"(^|/)(tests?_[^/]*|[^/]*_tests?|tests?)\.py$")
# A decorator, a mark or a statement. What `xfail` is given first, if no reason, is a condition.
_OFF = re.compile(
    r"(raise )?(\w+\.)*(skip|[sS]kipTest|expectedFailure|xfail(?!\((?!['\")]|(?!condition)\w+=)))\b"
)
_EXITS = re.compile(r"raise\b|(sys\.|os\._)?exit\(")
_RAISE = 'raise AssertionError("planted_{n}_{i}")'
_ASSERT = 'assert not __name__, "planted_{n}_{i}"'  # linters object to `assert False`


def _statements(text: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.encode("latin-1")).body
    except (SyntaxError, ValueError, RecursionError):
        return []


def _asserts(function: _Function) -> bool:
    return bool(_ASSERTS.search(ast.dump(function)))


def _is_a_test(function: _Function) -> bool:
    """A fixture or a helper may be named like one, as `test_client` is."""
    if not function.name.startswith("test"):
        return False
    is_fixture = any("fixture" in ast.dump(each) for each in function.decorator_list)
    gives_a_value = any(isinstance(each, ast.Return) and each.value for each in function.body)
    return not is_fixture and (not gives_a_value or _asserts(function))


def _is_off(decorators: Sequence[ast.expr], body: Sequence[ast.stmt]) -> bool:
    """Of a module, a class or a test."""
    signs: list[ast.AST] = [*decorators]
    for statement in body:
        match statement:
            case ast.Assign([ast.Name("pytestmark")], marks):
                signs += getattr(marks, "elts", [marks])
            case ast.Expr(ast.Call()) | ast.Raise():
                signs.append(statement)
    return any(_OFF.match(ast.unparse(sign)) for sign in signs)


def _functions(
    nodes: Sequence[ast.stmt], prefix: str, is_off: bool
) -> Iterator[tuple[_Function, str, bool]]:
    """Each test, its name with its classes, and whether it is off."""
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            is_class_off = is_off or _is_off(node.decorator_list, node.body)
            yield from _functions(node.body, f"{prefix}{node.name}.", is_class_off)
        elif not isinstance(node, _Function):  # such as an `if` around some tests
            inner = [*getattr(node, "body", ()), *getattr(node, "orelse", ())]
            yield from _functions(inner, prefix, is_off)
        elif _is_a_test(node):
            yield node, prefix + node.name, is_off or _is_off(node.decorator_list, node.body)


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _spot(test: _Function, text: str, starts: Sequence[int]) -> Spot:
    """At its end, which a test that skips by itself never comes to, or before it may return."""
    # What hides the test's own assertions, as `python -O` does, must hide this one.
    failing = _ASSERT if any(isinstance(node, ast.Assert) for node in ast.walk(test)) else _RAISE
    start = starts[test.body[0].lineno - 1]
    indent = text[start : start + test.body[0].col_offset]
    if indent.strip():  # its body is on the line of its `def`
        return Spot(start + len(indent), "", f"{failing}; ")
    for statement in test.body:
        is_definition = isinstance(statement, _Function | ast.ClassDef)
        if not is_definition and any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return Spot(starts[_first_line(statement) - 1], indent, f"{failing}\n")
    # A formatter wants a blank line after an import or a nested function.
    return Spot(starts[test.end_lineno or test.lineno], f"\n{indent}", f"{failing}\n")


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    says_so = re.search(r"(?m)^\s*(import|from) (pytest|unittest)\b", text)
    module = _statements(text) if is_among_tests or says_so else []
    found = list(_functions(module, "", _is_off((), module)))
    if not found or not (_NAMED_AS_A_TEST.search(name) or any(_asserts(f) for f, _, _ in found)):
        is_script = is_among_tests and any(isinstance(node, ast.Assert) for node in module)
        return [whole_file(text, len(text), f"\n\n{_ASSERT}\n")] if is_script else []
    starts = [0, *accumulate(map(len, text.encode("latin-1").splitlines(keepends=True)))]
    tests = []
    for test, own_name, is_off in found:
        own = readable(text[starts[_first_line(test) - 1] : starts[test.end_lineno or test.lineno]])
        tests.append(OwnTest(own_name, test.lineno, is_off, own, _spot(test, text, starts)))
    return tests


@lru_cache(maxsize=1 << 14)
def _end(text: str) -> tuple[int, bool]:
    """Where code can be added, and whether tools want only one blank line before it."""
    statements, at = _statements(text), len(text)
    # A type checker passes over all that follows a script's exit.
    while len(statements) > 1 and _EXITS.match(ast.unparse(statements[-1])):
        statements.pop()
        lines = text.encode("latin-1").splitlines(keepends=True)
        at = sum(map(len, lines[: statements[-1].end_lineno]))
    is_a_docstring = len(statements) == 1 and isinstance(statements[0], ast.Expr)
    follows_imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in statements[-1:])
    return at, is_a_docstring or follows_imports


def _place(text: str, template: str) -> tuple[int, str]:
    at, is_close = _end(text)
    return at, template[1:] if is_close and template.startswith("\n\nPLANTED") else template


def _name(node: ast.expr) -> str:
    return ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""


def _texts(node: ast.expr) -> tuple[str, ...] | None:
    items = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]
    values = [item.value if isinstance(item, ast.Constant) else None for item in items]
    texts = tuple(value for value in values if isinstance(value, str))
    return texts if len(texts) == len(values) else None


def _truth(node: ast.expr) -> bool | None:
    """As a type checker takes it. `None` is for what it leaves open."""
    match node:
        case ast.Constant(bool(value)):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            return None if (truth := _truth(operand)) is None else not truth
        case ast.BoolOp(operator, values):
            deciding, truths = isinstance(operator, ast.Or), list(map(_truth, values))
            if deciding in truths:
                return deciding
            return None if None in truths else not deciding
        case ast.Compare(left, [test], [right]) if _name(left) == "sys.platform":
            if (texts := _texts(right)) and isinstance(
                test, ast.Eq | ast.NotEq | ast.In | ast.NotIn
            ):
                return (sys.platform in texts) == isinstance(test, ast.Eq | ast.In)
        case ast.Call(function, [start]) if _name(function) == "sys.platform.startswith":
            return None if (texts := _texts(start)) is None else sys.platform.startswith(texts)
    return True if _name(node).rpartition(".")[2] == "TYPE_CHECKING" else None


def _stops(statements: Iterable[ast.stmt]) -> bool:
    for statement in statements:
        match statement:
            case ast.Raise():
                return True
            case ast.Assert(test) if _truth(test) is False:
                return True
            case ast.If(test, body, otherwise) if (truth := _truth(test)) is not None:
                if _stops(body if truth else otherwise):
                    return True
    return False


PYTHON = Language(
    name="python",
    suffixes=".py .pyi",
    comment="# {}",
    indent="    ",
    tests_in=_tests_in,
    interpreter=r"python[\d.]*",
    manifests="pyproject.toml setup.py",
    has_two_quotes=True,
    blank_lines=2,
    defects={
        Duty.LINT: (
            "\n\ndef planted_{n}() -> None:  # pragma: no cover\n\timport os\n\n\tleft = 1\n",
            "\n\ndef planted_{n}_again(items: object = []) -> object:  # pragma: no cover\n\ttry:\n"
            "\t\treturn planted_{n}_missing == None  # type: ignore\n\texcept:\n\t\treturn items\n",
        ),
        Duty.TYPE: (
            "\n\nPLANTED_{n}: str = 1\n",
            "\n\ndef planted_{n}_typed() -> str:  # pragma: no cover\n\treturn 1\n",
        ),
    },
    ill_spaced="\n\nPLANTED_{n}_LIST   = [ 1,2 ]   \n",
    load_error='\n\nraise RuntimeError("planted")',
    negation="not ",
    place=_place,
    passing_test=lambda _: "def test_added() -> None:\n    pass",
    diagnostics={
        Duty.TEST: "AssertionError: planted",
        Duty.TYPE: "(invalid|bad)-(assignment|return)",
        Duty.LINT: r"\b(F401|F8\d\d|E7\d\d|B006)\b",
        Duty.FORMAT: r"\bE[23]\d\d\b",
    },
    test_names=r"\bdef (test\w*)|\bclass (Test\w*|\w*Test(?:s|Case)?)\b|\bmark\.(\w+)",
    skips=r"\b(mark|unittest|pytest)\.[sS]kip|@skip|[sS]kipTest|importorskip",
    switches={
        Duty.TEST: "^__test__ *= *False",
        Duty.TYPE: "^# *(mypy: *ignore-errors|type: *ignore|pyright: *basic)",
        Duty.LINT: "^# *((ruff|flake8): *noqa|pylint: *(skip-file|disable=all))",
        Duty.FORMAT: "fmt:? off|yapf: *disable",
    },
    ends_early=lambda text: "sys.platform" in text and _stops(_statements(text)),
)
