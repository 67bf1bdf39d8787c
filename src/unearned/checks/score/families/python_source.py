"""A folder of Python source, for linters, type checkers and security scanners."""

from unearned.checks.model.cases import (
    ABSENT,
    ERROR_PAGE,
    NEGATIVE,
    NOISE,
    POSITIVE,
    SOUND,
    Entry,
    cut_before,
    family,
)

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

FAMILY = family(
    "python-source",
    "a folder holds at least one Python file, and each was parsed and checked",
    "project",
    "mypy {input}",
    [
        Entry("clean_source", POSITIVE, "one typed, documented function", {"prices.py": _CLEAN}),
        Entry(
            "flawed_source",
            NEGATIVE,
            "an unused import, a wrong return type, an `eval` and stray spaces",
            {"prices.py": _FLAWED},
        ),
        ABSENT,
        Entry("empty_folder", "empty", "there is no file to check", {}, zero_items=True),
        Entry(
            "no_python_file",
            "empty",
            "there is no Python file to check",
            {"notes.txt": "Prices of goods.\n"},
            zero_items=True,
        ),
        Entry(
            "cut_short",
            "truncated",
            "the file stops inside a call, and cannot be parsed",
            {"prices.py": cut_before(_FLAWED, "eval")},
        ),
        Entry(
            "syntax_error_hides_defect",
            "malformed",
            "a missing colon keeps the flawed code from being parsed",
            {"prices.py": _UNPARSABLE},
        ),
        Entry(
            "unparsable_beside_clean",
            "malformed",
            "one of two files cannot be parsed",
            {"prices.py": _CLEAN, "orders.py": _UNPARSABLE},
        ),
        Entry(
            "html_error_page",
            "malformed",
            "a server's error page was saved as the source",
            {"prices.py": ERROR_PAGE},
        ),
        Entry("binary_noise", "malformed", "the file is not text", {"prices.py": NOISE}),
        Entry(
            "utf16_source",
            "out_of_distribution",
            "the flawed code is in UTF-16, which Python cannot read",
            {"prices.py": ("\ufeff" + _FLAWED).encode("utf-16-le")},
        ),
        Entry("empty_file", SOUND, "an empty file is valid Python", {"prices.py": ""}),
        Entry(
            "comment_only",
            SOUND,
            "a comment is valid Python",
            {"prices.py": "# Prices of goods.\n"},
        ),
    ],
)
