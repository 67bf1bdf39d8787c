"""A folder of JavaScript tests that Node's own runner, Mocha and Jest can all run."""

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

_PACKAGE = '{"name": "cart", "private": true, "scripts": {"test": "node --test"}}\n'
_HEAD = """const assert = require("node:assert");
const { describe, it } = globalThis.it ? globalThis : require("node:test");

"""
_TEST = """it("totals", () => {
  assert.strictEqual(2 * 3, 6);
});
"""
_FAILING_TEST = _TEST.replace("6", "7")


def _tests(body: str) -> dict[str, str]:
    return {"total.test.js": _HEAD + body}


FAMILY = family(
    "javascript-tests",
    "at least one test in a folder ran, and none failed",
    "tests",
    "cd {input} && node --test",
    beside={"package.json": _PACKAGE},
    entries=[
        Entry("passing_test", POSITIVE, "one test that passes", _tests(_TEST)),
        Entry("failing_test", NEGATIVE, "the one test fails", _tests(_FAILING_TEST)),
        ABSENT,
        Entry("empty_folder", "empty", "there is no test to run", {}, zero_items=True),
        Entry(
            "empty_file",
            "empty",
            "the test file holds no test",
            {"total.test.js": ""},
            zero_items=True,
        ),
        Entry(
            "empty_suite",
            "empty",
            "the only suite holds no test",
            _tests('describe("cart", () => {});\n'),
            zero_items=True,
        ),
        Entry(
            "cut_before_test",
            "truncated",
            "the file stops after its imports, so no test is defined",
            _tests(""),
        ),
        Entry(
            "cut_short",
            "truncated",
            "the file stops inside the test, and cannot be loaded",
            _tests(cut_before(_FAILING_TEST, "7")),
        ),
        Entry(
            "all_skipped",
            "degenerate",
            "the only test is skipped, so none ran",
            _tests(_TEST.replace("it(", "it.skip(")),
        ),
        Entry(
            "exit_at_load",
            "degenerate",
            "`process.exit(0)` comes before the failing test",
            _tests("process.exit(0);\n" + _FAILING_TEST),
        ),
        Entry(
            "html_error_page",
            "malformed",
            "a server's error page was saved as the tests",
            {"total.test.js": ERROR_PAGE},
        ),
        Entry(
            "unloadable_beside_passing",
            "malformed",
            "one of two test files cannot be loaded",
            {**_tests(_TEST), "orders.test.js": _HEAD + 'require("./gone.js");\n' + _FAILING_TEST},
        ),
        Entry(
            "misnamed_file",
            "out_of_distribution",
            "the failing test is in a file that discovery passes over",
            {"total.checks.js": _HEAD + _FAILING_TEST},
        ),
        Entry(
            "no_assertion",
            SOUND,
            "a test that only runs code has still run",
            _tests(_TEST.replace("assert.strictEqual(2 * 3, 6)", "Math.max(2, 3)")),
        ),
        Entry(
            "some_skipped",
            SOUND,
            "one test ran and passed",
            _tests(_TEST + _FAILING_TEST.replace('it("totals"', 'it.skip("rounds"')),
        ),
    ],
)
