"""JUnit XML test reports: suites under `<testsuites>`, or one suite as Surefire writes it."""

from functools import partial

from unearned.checks.model.cases import Entry, cut_before, family, in_two_shapes, unreadable
from unearned.checks.score.families import entry

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_FAILURE = '<failure message="expected 4, got 5" type="AssertionError"/>'
_ERROR = '<error message="connection refused" type="OSError"/>'
_SKIPPED = '<skipped message="no database"/>'


def _report(root: str, *results: str, suite_error: bool = False, lost_failures: int = 0) -> str:
    """One test case for each result. An empty result is a pass."""
    body = "".join(
        f'    <testcase classname="tests.cart" name="test_{number}" '
        f'time="0.01">{result}</testcase>\n'
        for number, result in enumerate(results, 1)
    )
    if suite_error:
        body += f"    {_ERROR}\n"
    tests = len(results) + lost_failures
    failures = results.count(_FAILURE) + lost_failures
    errors, skipped = results.count(_ERROR) + int(suite_error), results.count(_SKIPPED)
    # Each in its producers' order, for gates that search the text.
    if root == "testsuite":
        counts = f'tests="{tests}" errors="{errors}" skipped="{skipped}" failures="{failures}"'
        return (
            f'{_DECLARATION}<testsuite name="cart" time="0.03" {counts}>\n'
            f"    <properties/>\n{body}</testsuite>\n"
        )
    counts = f'tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}"'
    return (
        f"{_DECLARATION}<testsuites {counts}>\n"
        f'  <testsuite name="cart" {counts} time="0.03">\n{body}  </testsuite>\n</testsuites>\n'
    )


def _entries(root: str) -> list[Entry]:
    report = partial(_report, root)
    valid, failed = report("", "", ""), report("", "", _FAILURE)
    return [
        entry.positive("valid_report", "three tests passed", valid),
        entry.negative("failed_test", "one test failed", failed),
        *unreadable(valid),
        entry.empty(
            "zero_suites",
            "there is no suite, so no test ran",
            f"{_DECLARATION}<testsuites/>\n",
            zero_items=True,
        ),
        entry.empty(
            "zero_cases", "the suite holds no test, so none ran", report(), zero_items=True
        ),
        entry.truncated(
            "cut_before_failure",
            "the report stops just before its failure",
            cut_before(failed, "<failure"),
        ),
        entry.degenerate(
            "all_skipped", "every test was skipped, so none ran", report(*[_SKIPPED] * 3)
        ),
        entry.malformed(
            "failure_only_counted",
            "the suite counts a failed test that it does not list",
            report("", "", lost_failures=1),
        ),
        entry.out_of_distribution(
            "suite_level_error",
            "the suite itself broke, outside any test",
            report("", "", "", suite_error=True),
        ),
        entry.out_of_distribution(
            "test_errored", "a test broke before it could pass or fail", report("", "", _ERROR)
        ),
        entry.sound("some_skipped", "two tests ran and passed", report("", "", _SKIPPED)),
    ]


VALID = _report("testsuites", "", "", "")
FAILED = _report("testsuites", "", "", _FAILURE)

FAMILY = family(
    "junit",
    "tests ran and none failed",
    "report.xml",
    "python3 your_test_gate.py {input}",
    in_two_shapes(_entries("testsuites"), "surefire", _entries("testsuite")),
)
