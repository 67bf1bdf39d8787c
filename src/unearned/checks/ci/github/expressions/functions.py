"""The functions that need nothing but their arguments, none of which is unknown here."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from unearned.checks.ci.github.expressions.values import (
    ExpressionError,
    Value,
    are_equal,
    as_text,
    folded,
)

MAX_TEXT = 1 << 19  # characters at a time, which is GitHub's 1 MiB
_IN_FORMAT = re.compile(r"\{\{|\}\}|\{([0-9]{1,3})\}|[{}]")
_MOST_ARGUMENTS = 255


class Function(NamedTuple):
    fewest: int
    most: int
    apply: Callable[..., Value] | None = None  # `None` if the evaluator has to do it


def require_short(length: int) -> None:
    if length > MAX_TEXT:
        raise ExpressionError(f"it makes a text of over {MAX_TEXT:,} characters")


def _are_single(*values: Value) -> bool:
    return not any(isinstance(value, list | dict) for value in values)


def _on_texts(test: Callable[[str, str], bool]) -> Callable[[Value, Value], bool]:
    return lambda a, b: _are_single(a, b) and test(folded(as_text(a)), folded(as_text(b)))


def _contains(whole: Value, part: Value) -> bool:
    if isinstance(whole, list):
        return any(are_equal(item, part) for item in whole)
    return _on_texts(str.__contains__)(whole, part)


def _format(pattern: Value, *arguments: Value) -> str:
    length = 0

    def filled(match: re.Match[str]) -> str:
        nonlocal length
        if match[0] in ("{{", "}}"):
            return match[0][0]
        if match[1] is None:
            raise ExpressionError("a brace in the text of format() has no partner. Double it")
        if int(match[1]) >= len(arguments):
            raise ExpressionError(f"format() has no argument for {match[0]}")
        text = as_text(arguments[int(match[1])])
        length += len(text)
        require_short(length)
        return text

    return _IN_FORMAT.sub(filled, as_text(pattern))


def _join(items: Value, separator: Value = ",") -> str:
    if not isinstance(items, list):
        return as_text(items) if _are_single(items) else ""
    between = as_text(separator) if _are_single(separator) else ","
    require_short(len(between) * len(items))
    return between.join(map(as_text, items))


def _to_json(value: Value, indent: str = "") -> str:
    """As `json.dumps` would, but for the numbers, which have GitHub's spelling."""
    inner = indent + "  "
    if isinstance(value, dict):
        marks = "{}"
        parts = [f"{_to_json(key)}: {_to_json(item, inner)}" for key, item in value.items()]
    elif isinstance(value, list):
        marks, parts = "[]", [_to_json(item, inner) for item in value]
    elif value is None or isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    else:
        return as_text(value)
    require_short(sum(map(len, parts)))
    lines = ",\n".join(inner + part for part in parts)
    return f"{marks[0]}\n{lines}\n{indent}{marks[1]}" if parts else marks


def _from_json(text: Value) -> Value:
    try:
        value: Value = json.loads(as_text(text), parse_int=float)
    except (ValueError, RecursionError):
        raise ExpressionError(f"fromJSON() was given {as_text(text)!r:.60}: no JSON") from None
    return value


STATUS_FUNCTIONS = ("success", "failure", "cancelled", "always")
# By their names in lower case.
FUNCTIONS = {
    "contains": Function(2, 2, _contains),
    "startswith": Function(2, 2, _on_texts(str.startswith)),
    "endswith": Function(2, 2, _on_texts(str.endswith)),
    "format": Function(1, _MOST_ARGUMENTS, _format),
    "join": Function(1, 2, _join),
    "tojson": Function(1, 1, _to_json),
    "fromjson": Function(1, 1, _from_json),
    "case": Function(3, _MOST_ARGUMENTS),
    "hashfiles": Function(1, _MOST_ARGUMENTS),
    **dict.fromkeys(STATUS_FUNCTIONS, Function(0, _MOST_ARGUMENTS)),
}
