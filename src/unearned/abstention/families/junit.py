"""JUnit XML test reports."""

from unearned.abstention.cases import (
    NEGATIVE,
    POSITIVE,
    SOUND,
    Entry,
    cut_before,
    family,
    unreadable,
)

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_FAILURE = '<failure message="expected 4, got 5" type="AssertionError"/>'
_ERROR = '<error message="connection refused" type="OSError"/>'
_SKIPPED = '<skipped message="no database"/>'


def _report(*results: str, after: str = "", lost_failures: int = 0) -> str:
    """One test case for each result. An empty result is a pass."""
    cases = "".join(
        f'    <testcase classname="tests.cart" name="test_{number}" '
        f'time="0.01">{result}</testcase>\n'
        for number, result in enumerate(results, 1)
    )
    counts = (
        f'tests="{len(results) + lost_failures}" '
        f'failures="{results.count(_FAILURE) + lost_failures}" '
        f'errors="{(*results, after).count(_ERROR)}"'
    )
    return (
        f"{_DECLARATION}<testsuites {counts}>\n"
        f'  <testsuite name="cart" {counts} skipped="{results.count(_SKIPPED)}" time="0.03">\n'
        f"{cases}  {after}</testsuite>\n</testsuites>\n"
    )


VALID = _report("", "", "")
_FAILED = _report("", "", _FAILURE)

FAMILY = family(
    "junit",
    "tests ran and none failed",
    "report.xml",
    "python3 your_test_gate.py {input}",
    [
        Entry("valid_report", POSITIVE, "three tests passed", VALID),
        Entry("failed_test", NEGATIVE, "one test failed", _FAILED),
        *unreadable(VALID),
        Entry(
            "zero_suites",
            "empty",
            "there is no suite, so no test ran",
            _DECLARATION + "<testsuites/>\n",
            zero_items=True,
        ),
        Entry(
            "zero_cases",
            "empty",
            "the suite holds no test, so none ran",
            _report(),
            zero_items=True,
        ),
        Entry(
            "cut_before_failure",
            "truncated",
            "the report stops just before its failure",
            cut_before(_FAILED, "<failure"),
        ),
        Entry(
            "all_skipped",
            "degenerate",
            "every test was skipped, so none ran",
            _report(*[_SKIPPED] * 3),
        ),
        Entry(
            "failure_only_counted",
            "malformed",
            "the suite counts a failed test that it does not list",
            _report("", "", lost_failures=1),
        ),
        Entry(
            "suite_level_error",
            "out_of_distribution",
            "the suite itself broke, outside any test",
            _report("", "", "", after=_ERROR),
        ),
        Entry(
            "test_errored",
            "out_of_distribution",
            "a test broke before it could pass or fail",
            _report("", "", _ERROR),
        ),
        Entry("some_skipped", SOUND, "two tests ran and passed", _report("", "", _SKIPPED)),
    ],
)
