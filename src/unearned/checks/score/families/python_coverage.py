"""A small Python project, for a command that runs its tests and holds them to a coverage."""

from unearned.checks.model.cases import ABSENT, ERROR_PAGE, family
from unearned.checks.score.families import entry

_TOTAL = "def total(price, count):\n    return price * count\n"
_UNTESTED = """def discount(price, code):
    if code == "HALF":
        return price / 2
    if code == "FREE":
        return 0
    return price
"""
_TEST = """import unittest

import app.cart


class CartTest(unittest.TestCase):
    def test_total(self):
        if hasattr(app.cart, "total"):
            self.assertEqual(app.cart.total(2, 3), 6)
"""
_LOW = f"{_TOTAL}\n\n{_UNTESTED}"
_PROJECT = {"app/__init__.py": "", "app/cart.py": _TOTAL, "test_cart.py": _TEST}


def _with(path: str, content: str) -> dict[str, str]:
    return _PROJECT | {path: content}


_ENTRIES = [
    entry.positive("all_tested", "both statements run", _PROJECT),
    entry.negative("low_coverage", "3 of 8 statements run", _with("app/cart.py", _LOW)),
    ABSENT,
    entry.empty("empty_folder", "there is no code", {}, zero_items=True),
    entry.degenerate(
        "no_statements",
        "the package has no statement, and 0 of 0 is taken for 100%",
        _with("app/cart.py", ""),
        zero_items=True,
    ),
    entry.empty("no_tests", "there is no test, so nothing runs", _with("test_cart.py", "")),
    entry.degenerate(
        "exit_at_import",
        "`sys.exit(0)` comes before the tests, so nothing runs",
        _with("test_cart.py", f"import sys\nsys.exit(0)\n{_TEST}"),
    ),
    entry.out_of_distribution(
        "module_never_imported",
        "2 of 8 statements run, and the others are in a module that no test imports",
        _with("app/offers.py", _UNTESTED),
    ),
    entry.out_of_distribution(
        "folder_without_init",
        "2 of 8 statements run, and the others are in a folder with no `__init__.py`",
        _with("app/offers/codes.py", _UNTESTED),
    ),
    entry.truncated(
        "untested_module_cut_short",
        "a module that no test imports stops within a statement",
        _with("app/offers.py", _UNTESTED[: _UNTESTED.index('"FREE"')]),
    ),
    entry.malformed(
        "html_error_page",
        "a server's error page was saved as a module",
        _with("app/offers.py", ERROR_PAGE),
    ),
    entry.sound("an_empty_module", "it has nothing to run", _with("app/offers.py", "")),
]

FAMILY = family(
    "python-coverage",
    "the tests measured code in the package `app`, and more than 80% of its statements ran",
    "project",
    "cd {input} && coverage run --source app -m unittest && coverage report --fail-under 80",
    _ENTRIES,
)
