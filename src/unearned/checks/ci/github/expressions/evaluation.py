"""Gives an expression its value. What depends on an unknown value is unknown too."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from unearned.checks.ci.github.expressions import functions, syntax
from unearned.checks.ci.github.expressions.syntax import Expression
from unearned.checks.ci.github.expressions.values import (
    CaseSensitive,
    ExpressionError,
    Filtered,
    Partial,
    Unknown,
    Value,
    as_number,
    as_text,
    folded,
    ordering,
    truth_of,
    unknowns_in,
    worst,
)

# For each operator, the orderings that make it true.
_COMPARISONS = {
    "==": (0,),
    "!=": (-1, 1, None),
    "<": (-1,),
    "<=": (-1, 0),
    ">": (1,),
    ">=": (0, 1),
}


class Scope(NamedTuple):
    contexts: Mapping[str, Value]  # by their names in lower case
    status: str = "success"  # the one of `success()`, `failure()` and `cancelled()` that is true


def _items(whole: Value) -> list[Value]:
    if isinstance(whole, Unknown):
        return [whole]
    if isinstance(whole, dict):
        return [*whole.values(), *([whole.rest] if isinstance(whole, Partial) else [])]
    return list(whole) if isinstance(whole, list) else []


def _found_at(whole: Value, key: Value) -> list[Value]:
    """One value, or none."""
    if isinstance(whole, Unknown):
        return [whole.part(as_text(key))]
    if isinstance(key, list | dict):
        return []
    if isinstance(whole, list):
        number = as_number(key)
        return [whole[math.floor(number)]] if 0 <= number < len(whole) else []
    if not isinstance(whole, dict):
        return []
    name = as_text(key)
    if name in whole:
        return [whole[name]]
    if not isinstance(whole, CaseSensitive):
        for other, value in whole.items():
            if folded(other) == folded(name):
                return [value]
    return [whole.rest.part(name)] if isinstance(whole, Partial) else []


def _index(whole: Value, key: Value) -> Value:
    if isinstance(key, Unknown):
        return worst([key, whole] if isinstance(whole, Unknown) else [key])
    if isinstance(whole, Filtered):
        return Filtered(found for item in whole for found in _found_at(item, key))
    return next(iter(_found_at(whole, key)), None)


def _all(whole: Value) -> Value:
    wholes = whole if isinstance(whole, Filtered) else [whole]
    return Filtered(item for each in wholes for item in _items(each))


def _row(node: Expression, scope: Scope) -> Value:
    """`&&` stops at the first false operand and `||` at the first true one, and gives that."""
    stops_at = node.kind == "||"
    doubts: list[Unknown] = []
    value: Value = None
    for part in node.parts:
        value = _value(part, scope)
        if truth_of(value) is stops_at:
            break
        if isinstance(value, Unknown) and value.truth is None:
            doubts.append(value)
    if not doubts:
        return value
    result = worst([*doubts, value] if isinstance(value, Unknown) else doubts)
    result.truth = stops_at if truth_of(value) is stops_at else None
    return result


def _case(parts: tuple[Expression, ...], scope: Scope) -> Value:
    for condition, result in zip(parts[:-1:2], parts[1::2], strict=True):
        holds = _value(condition, scope)
        if isinstance(holds, Unknown):
            return worst([holds])
        if not isinstance(holds, bool):
            raise ExpressionError("each condition of case() must be true or false")
        if holds:
            return _value(result, scope)
    return _value(parts[-1], scope)


def _call(node: Expression, scope: Scope) -> Value:
    name = str(node.value)
    if name in functions.STATUS_FUNCTIONS:
        return name in ("always", scope.status)
    if name == "case":
        return _case(node.parts, scope)
    apply = functions.FUNCTIONS[name].apply
    if apply is None:
        return Unknown("hashFiles()")
    arguments = [_value(part, scope) for part in node.parts]
    functions.require_short(sum(len(each) for each in arguments if isinstance(each, str)))
    unknowns = list(unknowns_in(arguments))
    return worst(unknowns) if unknowns else apply(*arguments)


def _value(node: Expression, scope: Scope) -> Value:
    if node.kind == syntax.LITERAL:
        return node.value
    if node.kind == syntax.CONTEXT:
        return scope.contexts[str(node.value)]
    if node.kind == syntax.CALL:
        return _call(node, scope)
    if node.kind in ("&&", "||"):
        return _row(node, scope)
    operands = [_value(part, scope) for part in node.parts]
    if node.kind == syntax.INDEX:
        return _index(*operands)
    if node.kind == syntax.ALL:
        return _all(*operands)
    if node.kind == "!" and (truth := truth_of(operands[0])) is not None:
        return not truth
    if unknowns := [each for each in operands if isinstance(each, Unknown)]:
        return worst(unknowns)
    return ordering(*operands) in _COMPARISONS[node.kind]


def require_contexts(expression: Expression, scope: Scope) -> None:
    for name in expression.names(syntax.CONTEXT):
        if name not in scope.contexts:
            raise ExpressionError(f"there is no context {name!r} here. If it is text, quote it")


def evaluate(expression: Expression, scope: Scope) -> Value:
    require_contexts(expression, scope)
    return _value(expression, scope)
