"""The values of a workflow's keys: YAML, with expressions in its texts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from unearned.checks.ci.github.expressions.evaluation import Scope, evaluate, require_contexts
from unearned.checks.ci.github.expressions.functions import STATUS_FUNCTIONS, require_short
from unearned.checks.ci.github.expressions.syntax import CALL, parse
from unearned.checks.ci.github.expressions.values import (
    ExpressionError,
    Unknown,
    Value,
    as_text,
    number_in,
    truth_of,
    worst,
)
from unearned.errors import UnearnedError
from unearned.system.yaml_subset import Node, Text

MAX_VALUES = 20_000  # in one matrix or table, with its aliases written out
_EXPRESSION = re.compile(r"\$\{\{((?>'[^']*+'|[^'}]|\}(?!\}))*+)(\}\})?")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|0x[0-9a-fA-F]+|0o[0-7]+", re.ASCII)
_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


class Filled(NamedTuple):
    text: str  # an expression whose value is unknown stays as it was written
    unknowns: tuple[Unknown, ...] = ()

    @property
    def value(self) -> str | Unknown:
        return worst(list(self.unknowns)) if self.unknowns else self.text


@lru_cache(maxsize=4096)
def _expressions_in(text: str) -> tuple[re.Match[str], ...]:
    return tuple(_EXPRESSION.finditer(text))


def _typed(text: Text) -> Value:
    """By YAML's core schema, so that `3.10` is the number 3.1 unless it has quotes."""
    if not text.is_plain:
        return str(text)
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    return number_in(text) if _NUMBER.fullmatch(text) else str(text)


def sources_in(text: Text, is_a_condition: bool) -> list[tuple[int, str]]:
    """Each of its expressions, with its line."""
    found = [(text.line_at(match.start()), match[1]) for match in _expressions_in(text)]
    is_bare = is_a_condition and not found and text.strip() and isinstance(_typed(text), str)
    return [(text.line, text)] if is_bare else found


class Templates(NamedTuple):
    """Reads the values of one file in one scope. An error names its line."""

    file: str
    scope: Scope

    def with_contexts(self, **contexts: Value) -> "Templates":
        return self._replace(scope=Scope({**self.scope.contexts, **contexts}, self.scope.status))

    @contextmanager
    def _naming(self, text: Text, start: int, shown: str) -> Iterator[None]:
        try:
            yield
        except (ExpressionError, RecursionError) as error:
            why = error if isinstance(error, ExpressionError) else "it is nested too deeply"
            raise UnearnedError(
                f"{self.file}, line {text.line_at(start)}: the expression "
                f"{' '.join(shown.split()):.80} is wrong: {why}"
            ) from None

    def _evaluated(self, text: Text, match: re.Match[str]) -> Value:
        with self._naming(text, match.start(), match[0]):
            if not match[2]:
                raise ExpressionError("it is never closed. Add `}}`, or a missing quote")
            return evaluate(parse(match[1]), self.scope)

    def require_valid(self, text: Text) -> None:
        """For a text that is not needed now. GitHub would still refuse a wrong one."""
        for match in _expressions_in(text):
            with self._naming(text, match.start(), match[0]):
                require_contexts(parse(match[1]), self.scope)

    def filled(self, text: Text) -> Filled:
        matches = _expressions_in(text)
        if not matches:
            return Filled(as_text(_typed(text)))
        parts, unknowns, end = [], [], 0
        for match in matches:
            value = self._evaluated(text, match)
            if isinstance(value, Unknown):
                unknowns.append(value)
            parts += [text[end : match.start()]]
            parts += [match[0] if isinstance(value, Unknown) else as_text(value)]
            end = match.end()
            with self._naming(text, match.start(), match[0]):
                require_short(sum(map(len, parts)))
        return Filled("".join(parts) + text[end:], tuple(unknowns))

    def _of_text(self, text: Text) -> Value:
        matches = _expressions_in(text)
        if not matches:
            return _typed(text)
        if matches[0][0] == text:
            return self._evaluated(text, matches[0])
        value = self.filled(text).value
        if isinstance(value, Unknown) and _EXPRESSION.sub("", text):
            value.truth = True  # it is not empty
        return value

    def value(self, node: Node, line: int = 1) -> Value:
        """`line` is for the error, if a list or a table is too large."""
        room = MAX_VALUES

        def value_of(inner: Node, depth: int) -> Value:
            nonlocal room
            room -= 1
            if room < 0 or depth > 100:
                raise UnearnedError(
                    f"{self.file}, line {line}: this has over {MAX_VALUES:,} values or 100 levels, "
                    "once its aliases are written out. Make it smaller"
                )
            if isinstance(inner, Text):
                return self._of_text(inner)
            if isinstance(inner, list):
                return [value_of(item, depth + 1) for item in inner]
            return {str(key): value_of(item, depth + 1) for key, item in inner.items()}

        return value_of(node, 0)

    def holds(self, condition: Text) -> bool | None:
        """Whether an `if` lets its step or job run. `None` if only GitHub knows."""
        matches = _expressions_in(condition)
        if not matches and (not condition.strip() or _typed(condition) is None):
            return self.scope.status == "success"
        if self.scope.status != "success":  # with no status function, it is `success() && (...)`
            sources = [match[1] for match in matches] or [as_text(_typed(condition))]
            with self._naming(condition, 0, condition):
                calls = {name for source in sources for name in parse(source).names(CALL)}
            if calls.isdisjoint(STATUS_FUNCTIONS):
                return False
        if matches or not isinstance(_typed(condition), str):
            return truth_of(self._of_text(condition))
        with self._naming(condition, 0, condition):
            return truth_of(evaluate(parse(condition), self.scope))
