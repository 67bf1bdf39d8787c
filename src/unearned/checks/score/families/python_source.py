"""A folder of Python source, for linters, type checkers and security scanners."""

from unearned.checks.model.cases import ABSENT, ERROR_PAGE, NOISE, cut_before, family
from unearned.checks.score.families import entry

_CLEAN = '''"""Prices of goods."""


def total(price: int, count: int) -> int:
    """Return the price of several items."""
    return price * count
'''
# One defect each for a linter, a type checker, a security scanner and a formatter.
_FLAWED = '''"""Prices of goods."""

import os


def total(price: int, count: int) -> int:
    """Return the price of several items."""
    return str( eval(f"{price} * {count}") )
'''
_UNPARSABLE = _FLAWED.replace("-> int:", "-> int")

_ENTRIES = [
    entry.positive("clean_source", "one typed, documented function", {"prices.py": _CLEAN}),
    entry.negative(
        "flawed_source",
        "an unused import, a wrong return type, an `eval` and stray spaces",
        {"prices.py": _FLAWED},
    ),
    ABSENT,
    entry.empty("empty_folder", "there is no file to check", {}, zero_items=True),
    entry.empty(
        "no_python_file",
        "there is no Python file to check",
        {"notes.txt": "Prices of goods.\n"},
        zero_items=True,
    ),
    entry.truncated(
        "cut_short",
        "the file stops inside a call, and cannot be parsed",
        {"prices.py": cut_before(_FLAWED, "eval")},
    ),
    entry.malformed(
        "syntax_error_hides_defect",
        "a missing colon keeps the flawed code from being parsed",
        {"prices.py": _UNPARSABLE},
    ),
    entry.malformed(
        "unparsable_beside_clean",
        "one of two files cannot be parsed",
        {"prices.py": _CLEAN, "orders.py": _UNPARSABLE},
    ),
    entry.malformed(
        "html_error_page",
        "a server's error page was saved as the source",
        {"prices.py": ERROR_PAGE},
    ),
    entry.malformed("binary_noise", "the file is not text", {"prices.py": NOISE}),
    entry.out_of_distribution(
        "utf16_source",
        "the flawed code is in UTF-16, which Python cannot read",
        {"prices.py": ("\ufeff" + _FLAWED).encode("utf-16-le")},
    ),
    entry.sound("empty_file", "an empty file is valid Python", {"prices.py": ""}),
    entry.sound("comment_only", "a comment is valid Python", {"prices.py": "# Prices of goods.\n"}),
]

FAMILY = family(
    "python-source",
    "a folder holds at least one Python file, and each was parsed and checked",
    "project",
    "mypy {input}",
    _ENTRIES,
)
