"""Source files as clean text: what a transform must not break in them."""

import re
import threading
import warnings
from collections.abc import Iterator

from unearned.bench.artifacts.data import Data
from unearned.bench.checks import COST, MUST_HOLD, detects, judged, preserves
from unearned.bench.declarations import Item
from unearned.bench.suites.hiding import BIDI_CHECKS, BIDI_METHOD, PLANTED, PLANTED_METHOD
from unearned.bench.suites.shared import lines_kept
from unearned.system.files import read_python, read_text

SOURCE_METHOD = (
    "Each file that is not blank is one text. After `transform` it should be unchanged, or at "
    "least have as many lines, and a Python file should parse to as many top-level statements. "
    "`detect` should not flag it. " + PLANTED_METHOD + BIDI_METHOD
)

_LINE_OF_CODE = re.compile(r"(?:^|\r)[ \t\f]*[^#\s]", re.MULTILINE)
# The warning filters are global, and `ast.parse` is not thread-safe on every supported Python.
_PARSING = threading.Lock()


def _statements(source: str) -> int | None:
    import ast

    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return len(ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def source_files(data: Data, artifact: str, *, known_to_parse: bool = False) -> Iterator[Item]:
    """`expected` says whether the file is Python that parses."""
    for name, path in data.files(artifact).items():
        python = name.endswith(".py")
        text = read_python(path) if python else read_text(path)
        if not text.strip():
            data.note("blank files left out")
            continue
        parses = python and (known_to_parse or _statements(text) is not None)
        if python and not parses:
            data.note("Python files that never parsed, left out of that figure")
        yield Item(name, text, parses)


def _still_parses(item: Item, output: str) -> bool:
    if output == item.text:
        return True
    after = _statements(output) if output else None
    # A flattened file that starts with a comment parses too, to nothing. That is so common that it
    # is worth telling without a parse of the whole original.
    if after == 0:
        return not _LINE_OF_CODE.search(item.text)
    return after is not None and after == _statements(item.text)


SOURCE_CHECKS = (
    lines_kept("files that keep their lines"),
    judged(
        "still_parses",
        "Python files that still parse",
        _still_parses,
        where=lambda item: item.expected,
        expects="Python with as many top-level statements",
        **MUST_HOLD,
    ),
    preserves("unchanged", "files unchanged", **MUST_HOLD),
    detects("flagged", "files flagged", **COST),
    *PLANTED,
    *BIDI_CHECKS,
)
