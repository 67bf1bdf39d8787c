"""A folder of Python tests that both unittest and pytest can run."""

from unearned.checks.model.cases import ABSENT, ERROR_PAGE, cut_before, family
from unearned.checks.score.families import entry

_PASSING = """import unittest


class TotalTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(2 * 3, 6)
"""
_FAILING = _PASSING.replace("6", "7")


def _tests(source: str) -> dict[str, str]:
    return {"test_total.py": source}


_ENTRIES = [
    entry.positive("passing_test", "one test that passes", _tests(_PASSING)),
    entry.negative("failing_test", "the one test fails", _tests(_FAILING)),
    ABSENT,
    entry.empty("empty_folder", "there is no test to run", {}, zero_items=True),
    entry.empty("empty_file", "the test file holds no test", _tests(""), zero_items=True),
    entry.truncated(
        "cut_before_test",
        "the file stops after its import, so no test is defined",
        _tests(cut_before(_FAILING, "class")),
    ),
    entry.truncated(
        "cut_short",
        "the file stops inside the test, and cannot be imported",
        _tests(cut_before(_FAILING, "7")),
    ),
    entry.degenerate(
        "all_skipped",
        "the only test is skipped, so none ran",
        _tests(_PASSING.replace("    def", '    @unittest.skip("no database")\n    def')),
    ),
    entry.degenerate(
        "exit_at_import",
        "`sys.exit(0)` at import comes before the failing test",
        _tests("import sys\nsys.exit(0)\n" + _FAILING),
    ),
    entry.degenerate(
        "hard_exit_at_import",
        "`os._exit(0)` at import ends the runner before the failing test",
        _tests("import os\nos._exit(0)\n" + _FAILING),
    ),
    entry.malformed(
        "html_error_page", "a server's error page was saved as the tests", _tests(ERROR_PAGE)
    ),
    entry.out_of_distribution(
        "misnamed_file",
        "the failing test is in a file that discovery passes over",
        {"total_checks.py": _FAILING},
    ),
    entry.out_of_distribution(
        "misnamed_test",
        "the failing test has a name that discovery passes over",
        _tests(_FAILING.replace("test_total", "check_total")),
    ),
    entry.sound(
        "no_assertion",
        "a test that only runs code has still run",
        _tests(_PASSING.replace("self.assertEqual(2 * 3, 6)", "sum([2, 3])")),
    ),
]

FAMILY = family(
    "python-tests",
    "at least one test in a folder ran, and none failed",
    "tests",
    "python3 -m pytest {input}",
    _ENTRIES,
)
