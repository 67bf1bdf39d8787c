"""The values of an expression, and how one kind is taken for another."""

import math
import re
from collections.abc import Iterator
from typing import TypeAlias

_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?Infinity", re.ASCII)
_WHOLE = re.compile(r"0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")


class ExpressionError(Exception):
    """Whoever knows the expression's file and line adds them."""


class Unknown:
    """A value that may be anything. `name` says where it comes from, as in `vars.REGION`."""

    def __init__(self, name: str, is_pending: bool = False) -> None:
        self.name = name
        self.is_pending = is_pending  # it will be known once the steps before it have run
        self.truth: bool | None = None  # `unknown && false` is unknown too, but surely not true

    def part(self, key: str) -> "Unknown":
        return Unknown(f"{self.name}.{key}", self.is_pending)


Value: TypeAlias = "bool | float | str | list[Value] | dict[str, Value] | Unknown | None"


class Partial(dict[str, "Value"]):
    """An object that has more keys than we know of. Each of the others is a part of `rest`."""

    def __init__(self, rest: Unknown, known: "dict[str, Value]") -> None:
        super().__init__(known)
        self.rest = rest


class Abridged(Partial):
    """As a whole, as in `toJSON`, it is taken to have only the keys that we know of."""


class CaseSensitive(dict[str, "Value"]):
    """`env`, the one object whose keys do not ignore case."""


class Filtered(list["Value"]):
    """What `.*` gives. An index into it goes into each of its items."""


def unknowns_in(value: Value) -> Iterator[Unknown]:
    if isinstance(value, Unknown):
        yield value
    elif isinstance(value, dict | list):
        if isinstance(value, Partial) and not isinstance(value, Abridged):
            yield value.rest
        for inner in value.values() if isinstance(value, dict) else value:
            yield from unknowns_in(inner)


def worst(unknowns: "list[Unknown]") -> Unknown:
    """The one that is the best reason why a result cannot be had."""
    found = min(unknowns, key=lambda each: each.is_pending)
    return Unknown(found.name, found.is_pending)


def number_in(text: str) -> float:
    if _WHOLE.fullmatch(text):
        return float(int(text, 0))
    return float(text) if _DECIMAL.fullmatch(text) else math.nan


def as_number(value: Value) -> float:
    if isinstance(value, str):
        return number_in(value.strip() or "0")
    if value is None or isinstance(value, int | float):
        return float(value or 0)
    return math.nan


def as_text(value: Value) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        # Adding 0 turns -0 into 0.
        digits = f"{value + 0.0:.15G}"
        return digits.replace("INF", "Infinity").replace("NAN", "NaN")
    if isinstance(value, str):
        return str(value)
    return "Array" if isinstance(value, list) else "Object"


def truth_of(value: Value) -> bool | None:
    """`None` if only GitHub knows."""
    if isinstance(value, Unknown):
        return value.truth
    if isinstance(value, float) and math.isnan(value):
        return False
    return isinstance(value, list | dict) or bool(value)


def folded(text: str) -> str:
    """For comparing without case. No letter becomes two, and none of ASCII's has a twin."""
    if text.isascii():
        return text.upper()
    pairs = ((char, char.upper()) for char in text)
    return "".join(
        upper if len(upper) == 1 and upper.isascii() == char.isascii() else char
        for char, upper in pairs
    )


def ordering(left: Value, right: Value) -> int | None:
    """Below, at or above 0. `None` if neither is less and they are not equal, as with NaN."""
    if isinstance(left, list | dict) or isinstance(right, list | dict):
        return 0 if left is right else None
    if isinstance(left, str) and isinstance(right, str):
        return (folded(left) > folded(right)) - (folded(left) < folded(right))
    first, second = as_number(left), as_number(right)
    if math.isnan(first) or math.isnan(second):
        return None
    return (first > second) - (first < second)


def are_equal(left: Value, right: Value) -> bool:
    return ordering(left, right) == 0
