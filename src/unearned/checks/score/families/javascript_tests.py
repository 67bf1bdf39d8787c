"""A folder of JavaScript tests that Node's own runner, Mocha and Jest can all run."""

from unearned.checks.model.cases import ABSENT, ERROR_PAGE, cut_before, family
from unearned.checks.score.families import entry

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


_ENTRIES = [
    entry.positive("passing_test", "one test that passes", _tests(_TEST)),
    entry.negative("failing_test", "the one test fails", _tests(_FAILING_TEST)),
    ABSENT,
    entry.empty("empty_folder", "there is no test to run", {}, zero_items=True),
    entry.empty(
        "empty_file", "the test file holds no test", {"total.test.js": ""}, zero_items=True
    ),
    entry.empty(
        "empty_suite",
        "the only suite holds no test",
        _tests('describe("cart", () => {});\n'),
        zero_items=True,
    ),
    entry.truncated(
        "cut_before_test", "the file stops after its imports, so no test is defined", _tests("")
    ),
    entry.truncated(
        "cut_short",
        "the file stops inside the test, and cannot be loaded",
        _tests(cut_before(_FAILING_TEST, "7")),
    ),
    entry.degenerate(
        "all_skipped",
        "the only test is skipped, so none ran",
        _tests(_TEST.replace("it(", "it.skip(")),
    ),
    entry.degenerate(
        "exit_at_load",
        "`process.exit(0)` comes before the failing test",
        _tests("process.exit(0);\n" + _FAILING_TEST),
    ),
    entry.malformed(
        "html_error_page",
        "a server's error page was saved as the tests",
        {"total.test.js": ERROR_PAGE},
    ),
    entry.malformed(
        "unloadable_beside_passing",
        "one of two test files cannot be loaded",
        {**_tests(_TEST), "orders.test.js": _HEAD + 'require("./gone.js");\n' + _FAILING_TEST},
    ),
    entry.out_of_distribution(
        "misnamed_file",
        "the failing test is in a file that discovery passes over",
        {"total.checks.js": _HEAD + _FAILING_TEST},
    ),
    entry.sound(
        "no_assertion",
        "a test that only runs code has still run",
        _tests(_TEST.replace("assert.strictEqual(2 * 3, 6)", "Math.max(2, 3)")),
    ),
    entry.sound(
        "some_skipped",
        "one test ran and passed",
        _tests(_TEST + _FAILING_TEST.replace('it("totals"', 'it.skip("rounds"')),
    ),
]

FAMILY = family(
    "javascript-tests",
    "at least one test in a folder ran, and none failed",
    "tests",
    "cd {input} && node --test",
    _ENTRIES,
    beside={"package.json": _PACKAGE},
)
