"""Takes out of a step's output what differs from run to run, so that reports do not."""

import re
from collections.abc import Mapping

from unearned.checks.model.attempt import last_lines, printed_text

_VARYING = (
    (r"(?<=\{tmp\}/)[^\s'\":]+", "..."),
    (r"\d{4}-\d\d-\d\d[T ]\d\d[:_]\d\d[:_]\d\d[\d._]*Z?|\b\d\d:\d\d:\d\d(\.\d+)?\b", "{time}"),
    (r"(?<![\w.])\d+(\.\d+)? ?(ns|µs|ms|s|secs?|seconds?)\b", "{duration}"),
    (r"(?<=duration_ms)(:? )[\d.]+", r"\1{duration}"),
    (r" +\d+ (Killed|Terminated|Aborted|Segmentation fault) *", r" {pid} \1 "),
    (r"(?<=\(node:)\d+", "{pid}"),
    (r"\b0x[0-9a-f]{6,}\b", "{address}"),
    (r"(?i)\b(seed[ =:]+)\d+", r"\1{seed}"),
    # Test runners pad a line to a fixed width, around a duration of any length.
    (r"(?m)^=+( .*\{duration\}.* )=+$", r"===\1==="),
)


def repeatable(tail: bytes, names: Mapping[str, str]) -> str:
    """`names` says what to call each scratch path, the longest first."""
    text = printed_text(tail)
    for path, name in names.items():
        text = text.replace(path, name)
    for pattern, replacement in _VARYING:
        text = re.sub(pattern, replacement, text)
    return last_lines(text)
