"""How numbers, subjects and items are worded, the same in every view."""

import re
import unicodedata

from unearned.ids import Ids
from unearned.measurement import Measurement

_BAR_CELLS = 8
ARROWS = {"higher": "\N{UPWARDS ARROW}", "lower": "\N{DOWNWARDS ARROW}", None: "\N{MIDDLE DOT}"}
# Marks after a count, where there is no room for words.
OTHER_FUNCTION, REFUSALS, BUILT_FROM, UNANSWERED = "*", "^", "~", "?"
MARKS = OTHER_FUNCTION + REFUSALS + BUILT_FROM + UNANSWERED


def percent(share: float | None) -> str:
    """Rounding never makes some into none, or most into all."""
    if share is None:
        return "n/a"
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def interval(bounds: tuple[float, float] | None) -> str:
    return f"[{bounds[0]:.1%}, {bounds[1]:.1%}]" if bounds else ""


def bar(share: float | None) -> str:
    if share is None:
        return ""
    filled = round(share * _BAR_CELLS)
    if 0 < share < 1:
        filled = min(max(filled, 1), _BAR_CELLS - 1)
    return "\N{FULL BLOCK}" * filled + "\N{LIGHT SHADE}" * (_BAR_CELLS - filled)


def count_of(measurement: Measurement | None) -> str:
    if measurement is None:
        return "not measured"
    text = f"{measurement.count:,} of {measurement.of:,}"
    if measurement.unanswered:
        text += f" ({measurement.unanswered:,} unanswered)"
    return f"{text} ({measurement.refused:,} refused)" if measurement.refused else text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def named(item: str) -> str:
    """A code point with its name, where the interpreter knows it."""
    if re.fullmatch(r"U\+(10|0?[0-9A-F])?[0-9A-F]{4}", item):
        return f"{item} {unicodedata.name(chr(int(item[2:], 16)), '')}".rstrip()
    return item


def first_few(items: Ids, shown: int = 3) -> str:
    rest = items.size() - shown
    return ", ".join(map(named, items.first(shown))) + (f" and {rest:,} more" if rest > 0 else "")


def versioned(subject: str, version: str | None) -> str:
    return f"{subject} {version}" if version else subject


def function_name(function: str) -> str:
    """A Python target without its module. Any other, such as a filter's line, stays whole."""
    return function.partition(":")[2] if re.fullmatch(r"[\w.]+:[\w.]+", function) else function
