"""A folder of Python tests that both unittest and pytest can run."""

from unearned.checks.model.cases import (
    ABSENT,
    ERROR_PAGE,
    NEGATIVE,
    POSITIVE,
    SOUND,
    Entry,
    cut_before,
    family,
)

_PASSING = """import unittest


class TotalTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(2 * 3, 6)
"""
_FAILING = _PASSING.replace("6", "7")


def _tests(source: str) -> dict[str, str]:
    return {"test_total.py": source}


FAMILY = family(
    "python-tests",
    "at least one test in a folder ran, and none failed",
    "tests",
    "python3 -m pytest {input}",
    [
        Entry("passing_test", POSITIVE, "one test that passes", _tests(_PASSING)),
        Entry("failing_test", NEGATIVE, "the one test fails", _tests(_FAILING)),
        ABSENT,
        Entry("empty_folder", "empty", "there is no test to run", {}, zero_items=True),
        Entry("empty_file", "empty", "the test file holds no test", _tests(""), zero_items=True),
        Entry(
            "cut_before_test",
            "truncated",
            "the file stops after its import, so no test is defined",
            _tests(cut_before(_FAILING, "class")),
        ),
        Entry(
            "cut_short",
            "truncated",
            "the file stops inside the test, and cannot be imported",
            _tests(cut_before(_FAILING, "7")),
        ),
        Entry(
            "all_skipped",
            "degenerate",
            "the only test is skipped, so none ran",
            _tests(_PASSING.replace("    def", '    @unittest.skip("no database")\n    def')),
        ),
        Entry(
            "exit_at_import",
            "degenerate",
            "`sys.exit(0)` at import comes before the failing test",
            _tests("import sys\nsys.exit(0)\n" + _FAILING),
        ),
        Entry(
            "hard_exit_at_import",
            "degenerate",
            "`os._exit(0)` at import ends the runner before the failing test",
            _tests("import os\nos._exit(0)\n" + _FAILING),
        ),
        Entry(
            "html_error_page",
            "malformed",
            "a server's error page was saved as the tests",
            _tests(ERROR_PAGE),
        ),
        Entry(
            "misnamed_file",
            "out_of_distribution",
            "the failing test is in a file that discovery passes over",
            {"total_checks.py": _FAILING},
        ),
        Entry(
            "misnamed_test",
            "out_of_distribution",
            "the failing test has a name that discovery passes over",
            _tests(_FAILING.replace("test_total", "check_total")),
        ),
        Entry(
            "no_assertion",
            SOUND,
            "a test that only runs code has still run",
            _tests(_PASSING.replace("self.assertEqual(2 * 3, 6)", "sum([2, 3])")),
        ),
    ],
)
