"""A small Python project, for a command that runs its tests and holds them to a coverage."""

from unearned.checks.model.cases import ABSENT, ERROR_PAGE, NEGATIVE, POSITIVE, SOUND, Entry, family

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


FAMILY = family(
    "python-coverage",
    "the tests measured code in the package `app`, and more than 80% of its statements ran",
    "project",
    "cd {input} && coverage run --source app -m unittest && coverage report --fail-under 80",
    [
        Entry("all_tested", POSITIVE, "both statements run", _PROJECT),
        Entry("low_coverage", NEGATIVE, "3 of 8 statements run", _with("app/cart.py", _LOW)),
        ABSENT,
        Entry("empty_folder", "empty", "there is no code", {}, zero_items=True),
        Entry(
            "no_statements",
            "degenerate",
            "the package has no statement, and 0 of 0 is taken for 100%",
            _with("app/cart.py", ""),
            zero_items=True,
        ),
        Entry("no_tests", "empty", "there is no test, so nothing runs", _with("test_cart.py", "")),
        Entry(
            "exit_at_import",
            "degenerate",
            "`sys.exit(0)` comes before the tests, so nothing runs",
            _with("test_cart.py", f"import sys\nsys.exit(0)\n{_TEST}"),
        ),
        Entry(
            "module_never_imported",
            "out_of_distribution",
            "2 of 8 statements run, and the others are in a module that no test imports",
            _with("app/offers.py", _UNTESTED),
        ),
        Entry(
            "folder_without_init",
            "out_of_distribution",
            "2 of 8 statements run, and the others are in a folder with no `__init__.py`",
            _with("app/offers/codes.py", _UNTESTED),
        ),
        Entry(
            "untested_module_cut_short",
            "truncated",
            "a module that no test imports stops within a statement",
            _with("app/offers.py", _UNTESTED[: _UNTESTED.index('"FREE"')]),
        ),
        Entry(
            "html_error_page",
            "malformed",
            "a server's error page was saved as a module",
            _with("app/offers.py", ERROR_PAGE),
        ),
        Entry("an_empty_module", SOUND, "it has nothing to run", _with("app/offers.py", "")),
    ],
)
