"""TAP streams: with the plan last, as Node's runner writes them, or first, as Bats does."""

from functools import partial

from unearned.checks.model.cases import (
    ABSENT,
    HTML_PAGE,
    ZERO_BYTES,
    Entry,
    cut_before,
    family,
    in_two_shapes,
)
from unearned.checks.score.families import entry, junit

_FIRST, _SECOND, _THIRD = "ok 1 - adds", "ok 2 - removes", "ok 3 - totals"
_SKIP = " # SKIP no database"


def _stream(plan_first: bool, *lines: str, plan: str = "1..3") -> str:
    if plan_first:
        rows = [plan, *lines]
    else:
        skipped = sum(line.endswith(_SKIP) for line in lines)
        passed = sum(line.startswith("ok") for line in lines) - skipped
        failed = sum(line.startswith("not ok") and "# TODO" not in line for line in lines)
        counts = {"tests": passed + failed + skipped, "pass": passed, "fail": failed}
        summary = (f"# {name} {n}" for name, n in {**counts, "skipped": skipped}.items())
        rows = ["TAP version 13", *lines, plan, *summary]
    return "".join(f"{row}\n" for row in rows if row)


def _entries(plan_first: bool) -> list[Entry]:
    stream = partial(_stream, plan_first)
    after_two = partial(stream, _FIRST, _SECOND)
    failed = after_two(f"not {_THIRD}")
    return [
        entry.positive("valid_stream", "three tests were planned, and passed", after_two(_THIRD)),
        entry.negative("failed_test", "one test failed", failed),
        ABSENT,
        ZERO_BYTES,
        HTML_PAGE,
        entry.empty(
            "zero_tests",
            "the plan is for no test, so none ran",
            stream(plan="1..0"),
            zero_items=True,
        ),
        entry.truncated(
            "cut_before_failure",
            "the stream stops just before its failure",
            cut_before(failed, "not ok"),
        ),
        entry.truncated("fewer_than_planned", "the third test never reported", after_two()),
        entry.no_anchor(
            "plan_missing",
            "without a plan, nothing says that no test is missing",
            after_two(_THIRD, plan=""),
        ),
        entry.degenerate(
            "all_skipped",
            "every test was skipped, so none ran",
            stream(*(line + _SKIP for line in (_FIRST, _SECOND, _THIRD))),
        ),
        entry.degenerate(
            "bailed_out", "the runner gave up", after_two(_THIRD, "Bail out! The database is down.")
        ),
        entry.malformed(
            "test_repeated",
            "the second test reported twice, and the third never did",
            after_two(_SECOND),
        ),
        entry.out_of_distribution(
            "unnumbered_failure",
            "the failure has no number, which TAP allows",
            after_two("not ok - totals"),
        ),
        entry.out_of_distribution(
            "junit_instead", "a test failed, in a format that a TAP reader cannot see", junit.FAILED
        ),
        entry.sound("one_test", "the only test passed", stream(_FIRST, plan="1..1")),
        entry.sound("some_skipped", "two tests ran and passed", after_two(_THIRD + _SKIP)),
        entry.sound(
            "todo_not_done",
            "in TAP, a test that is marked TODO has not failed",
            after_two(f"not {_THIRD} # TODO"),
        ),
    ]


FAMILY = family(
    "tap",
    "a TAP stream kept its plan without bailing out, at least one test ran, and none failed",
    "results.tap",
    "prove --exec cat {input}",
    in_two_shapes(_entries(plan_first=False), "bats", _entries(plan_first=True)),
)
