"""Reads one expression into a tree."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, NoReturn

from unearned.checks.ci.github.expressions.functions import FUNCTIONS
from unearned.checks.ci.github.expressions.values import ExpressionError, Value, number_in

# Both are GitHub's own.
MAX_DEPTH = 50
MAX_CHARACTERS = 21_000

_OTHER = r"[^\s()\[\],<>=!&|.]"
# A dot begins a number, unless it follows something that can have parts.
_TOKEN = re.compile(
    rf"""\s*(?:(?P<text>'(?>[^']|'')*+')|(?P<mark>[<>=!]=|&&|\|\||[()\[\],<>!*])"""
    rf"|(?P<number>[-+.\d](?:{_OTHER}|\.)*)|(?P<word>{_OTHER}+|\S))"
)
_DOT = re.compile(r"\s*(?P<mark>\.)")
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_CONSTANTS: dict[str, Value] = {
    "true": True,
    "false": False,
    "null": None,
    "NaN": math.nan,
    "Infinity": math.inf,
}
_OPERATORS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))  # from the loosest

LITERAL, CONTEXT, CALL, INDEX, ALL = "literal", "context", "call", "index", "all"


class UnknownCall(ExpressionError):
    """GitHub may have a function, or a form of one, that we lack."""


class Expression(NamedTuple):
    kind: str  # one of the five above, or an operator
    parts: tuple["Expression", ...] = ()
    value: Value = None  # of a literal; the lower-cased name of a context or a function
    depth: int = 1

    def names(self, kind: str) -> Iterator[str]:
        """Of the contexts that it reads, or the functions that it calls."""
        if self.kind == kind:
            yield str(self.value)
        for part in self.parts:
            yield from part.names(kind)


class _Token(NamedTuple):
    kind: str
    text: str


def _too_deep() -> ExpressionError:
    return ExpressionError(f"it is nested more than {MAX_DEPTH} levels deep")


def _node(kind: str, *parts: Expression, value: Value = None) -> Expression:
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > MAX_DEPTH:
        raise _too_deep()
    return Expression(kind, parts, value, depth)


def _tokens(text: str) -> Iterator[_Token]:
    at, may_have_parts = 0, False
    while match := (may_have_parts and _DOT.match(text, at)) or _TOKEN.match(text, at):
        kind = match.lastgroup or ""
        yield _Token(kind, match[kind])
        at, may_have_parts = match.end(), kind == "word" or match[kind] in (")", "]", "*")


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [_Token("end", ""), *reversed(list(_tokens(text)))]  # the next one is last

    def _take(self, *marks: str) -> str:
        kind, text = self._tokens[-1]
        return self._tokens.pop().text if kind == "mark" and text in marks else ""

    def _unexpected(self) -> NoReturn:
        text = self._tokens[-1].text
        if text.startswith('"'):
            raise ExpressionError("a text needs single quotes here, and not double ones")
        raise ExpressionError(f"{text!r:.40} is not expected here" if text else "it ends too soon")

    def _require(self, mark: str) -> None:
        if not self._take(mark):
            self._unexpected()

    def _name(self) -> str:
        if not _NAME.fullmatch(self._tokens[-1].text):
            self._unexpected()
        return self._tokens.pop().text

    def _call(self, name: str, nesting: int) -> Expression:
        function = FUNCTIONS.get(name.lower())
        if function is None:
            raise UnknownCall(f"there is no function {name}()")
        arguments: list[Expression] = []
        while not self._take(")"):
            if arguments:
                self._require(",")
            arguments.append(self._operation(nesting + 1))
        lacks_default = name.lower() == "case" and len(arguments) % 2 == 0
        if lacks_default or not function.fewest <= len(arguments) <= function.most:
            raise UnknownCall(f"{name}() cannot take {len(arguments)} arguments")
        return _node(CALL, *arguments, value=name.lower())

    def _literal(self) -> Expression | None:
        kind, text = self._tokens[-1]
        value: Value
        if kind == "text":
            value = text[1:-1].replace("''", "'")
        elif text in _CONSTANTS:
            value = _CONSTANTS[text]
        elif kind == "number" and not math.isnan(number_in(text)):
            value = number_in(text)
        else:
            return None
        self._tokens.pop()
        return _node(LITERAL, value=value)

    def _with_parts(self, node: Expression, nesting: int) -> Expression:
        while mark := self._take(".", "["):
            if self._take("*"):
                node = _node(ALL, node)
            elif mark == ".":
                node = _node(INDEX, node, _node(LITERAL, value=self._name()))
            else:
                node = _node(INDEX, node, self._operation(nesting + 1))
            if mark == "[":
                self._require("]")
        return node

    def _operand(self, nesting: int) -> Expression:
        if nesting > MAX_DEPTH:
            raise _too_deep()
        if self._take("!"):
            return _node("!", self._operand(nesting + 1))
        if literal := self._literal():
            return literal
        if self._take("("):
            node = self._operation(nesting + 1)
            self._require(")")
        else:
            name = self._name()
            is_call = self._take("(")
            node = self._call(name, nesting) if is_call else _node(CONTEXT, value=name.lower())
        return self._with_parts(node, nesting)

    def _operation(self, nesting: int, level: int = 0) -> Expression:
        if level == len(_OPERATORS):
            return self._operand(nesting)
        left = self._operation(nesting, level + 1)
        while operator := self._take(*_OPERATORS[level]):
            right = self._operation(nesting, level + 1)
            # A row of `&&` or of `||` is one level deep, however long it is.
            is_row = operator in ("&&", "||") and left.kind == operator
            left = _node(operator, *(left.parts if is_row else [left]), right)
        return left

    def whole(self) -> Expression:
        node = self._operation(0) if len(self._tokens) > 1 else _node(LITERAL)
        if len(self._tokens) > 1:
            self._unexpected()
        return node


@lru_cache(maxsize=4096)  # each leg of a matrix has the same ones
def parse(text: str) -> Expression:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"it has over {MAX_CHARACTERS:,} characters")
    return _Parser(text).whole()
