"""Why a check is not earned, and the usual repair. Reports group by these."""

from typing import NamedTuple


class Cause(NamedTuple):
    id: str  # in JSON, and the id of a SARIF rule, so it never changes
    title: str
    repair: str


CANNOT_FAIL = Cause(
    "cannot-fail",
    "The check cannot fail",
    "When the program that does the checking fails, the step must fail too.",
)
FAILS_TODAY = Cause(
    "fails-today",
    "A tool fails today, and nobody sees it",
    "Mend what it reports, and then let its exit code reach the step.",
)
STATUS_LOST = Cause(
    "status-lost",
    "A tool fails on a defect, and the job stays green",
    "Let the tool's exit code reach the step.",
)
ONLY_WARNS = Cause(
    "only-warns",
    "A tool reports a defect, and exits 0",
    "Make it exit with an error when it finds something.",
)
MENDS = Cause(
    "mends",
    "A step mends what it should reject",
    "Use the program's check mode, or follow it with `git diff --exit-code`.",
)
NEW_FILES_UNSEEN = Cause(
    "new-files-unseen",
    "A check of generated files misses one that was never committed",
    'Look for new files too: `test -z "$(git status --porcelain)"`. `git diff` does not see them.',
)
SWITCHED_OFF = Cause(
    "switched-off",
    "A program fails today, and its empty answer switches a check off",
    "Mend that command, and let its failure stop the step: put its answer in a variable, on a line "
    "of its own, with `shell: bash` and no `|| true`.",
)
NOT_PERFORMED = Cause(
    "not-performed",
    "A check is set up, and no pull request or push runs it",
    "Run it in a job of a pull request. If it is no longer wanted, delete its settings.",
)
TESTS_SKIP = Cause(
    "tests-skip",
    "All the tests of a step skip",
    "Give the job what the tests need, and let them fail, and not skip, where `CI` is set.",
)
MISSES_A_DEFECT = Cause(
    "misses-defect",
    "The check misses your defect",
    "Give it that file, and a rule against that defect. Or give it a defect that it is meant for.",
)
NO_SCORE = Cause(
    "no-score",
    "Nothing could be measured",
    "A check must pass on good input and fail on bad input before it can be scored.",
)
UNDECIDED = Cause(
    "undecided",
    "Something is still open",
    "Settle each open question. Until then the check is not earned.",
)
ACCEPTED = Cause(
    "accepted",
    "A finding was accepted",
    "None is needed while the written reason holds.",
)

TOOL_DID_NOT_RUN = Cause(
    "tool-did-not-run",
    "It passes when a program fails or does not run",
    "Let the program's exit code reach the step: use `set -o pipefail`, drop `|| true`, and put "
    "its output in a variable before you test it. If it is not installed, fail.",
)
NOTHING_SELECTED = Cause(
    "nothing-selected",
    "It passes when it finds no files to check",
    "Count the files or tests that were checked, and fail if there are none.",
)
INPUT_MISSING = Cause(
    "input-missing",
    "It passes without something that it needs",
    "Fail when that is missing or empty, instead of skipping the check or using a default.",
)
GIT_STATE = Cause(
    "git-state",
    "It passes when git cannot answer",
    "Fail when git does. Use `set -o pipefail`, put git's answer in a variable before you use it, "
    "and give it no `|| true`. If the base commit or the branch is not known, check everything.",
)
PARSE_ERROR = Cause(
    "parse-error",
    "It passes a file that cannot be parsed",
    "Treat that as a failure: look at the program's exit code, and not only at what it prints.",
)
GLOB = Cause(
    "unquoted-glob",
    "It passes when the shell expands a glob that was meant for the tool",
    "Put the pattern in quotes. A shell takes `**` for `*`, and passes on only what that fits.",
)
NOT_PHONY = Cause(
    "not-phony",
    "It passes when a file has the name of its make target",
    "List the target under `.PHONY`.",
)
DEAD_SETTINGS = Cause(
    "dead-settings",
    "It passes when its settings say nothing",
    "Fail if no rule was loaded or a key is unknown, or keep a bad sample that it must reject.",
)
NETWORK_DOWN = Cause(
    "network-down",
    "It passes when it cannot reach its service",
    "Fail unless the answer shows that the service did its work. An error is no empty list.",
)
SET_UP_LOST = Cause(
    "set-up-lost",
    "It passes when a set-up step is lost, and tests skip",
    "Let those tests fail, and not skip, where `CI` is set.",
)
BARE_WAIT = Cause(
    "bare-wait",
    "A bare `wait` loses the exit codes of its jobs",
    "A bare `wait` always succeeds. Keep each job's `$!`, and write `wait $pid` for each.",
)
LAST_STATUS = Cause(
    "last-status",
    "A loop keeps only the exit code of its last turn",
    "Put `|| exit 1` after the command in the loop, or note each failure and exit at the end.",
)
STALE_OUTPUT = Cause(
    "stale-output",
    "It passes on the outputs of an earlier run",
    "Remove the outputs before the step, or keep them out of CI's cache.",
)

# For a file of the map.
TESTS_NOT_RUN = Cause(
    "tests-not-run",
    "Tests that never run, or cannot fail",
    "Let the runner find its tests by itself, with any glob in quotes, and name the file as the "
    "runner expects. If the tests skip, give the job what they need. If they run, look for what "
    "hides a failure: assertions that are compiled out, or code under test that exits.",
)
TYPES_NOT_CHECKED = Cause(
    "types-not-checked",
    "Not type-checked",
    "Give the type checker the whole folder, and exclude in its settings what it should leave.",
)
NOT_LINTED = Cause(
    "not-linted",
    "Not linted",
    "Give the linter the whole folder, and choose scripts by their `#!` as well as by their names.",
)
FORMAT_NOT_CHECKED = Cause(
    "format-not-checked",
    "Not checked for format",
    "Give the formatter the whole folder, and exclude in its settings what it should leave.",
)

# For the logic of a workflow.
_SOUND_GATE = (
    "Give the gate `if: always()`, and a step that fails unless the result of each job that it "
    "needs is `success`."
)
GATE_SKIPPED = Cause("gate-skipped", "A gate is skipped when a check fails", _SOUND_GATE)
GATE_PASSES_FAILURE = Cause("gate-passes-failure", "A gate passes a check that failed", _SOUND_GATE)
GATE_PASSES_TIMEOUT = Cause(
    "gate-passes-timeout",
    "A gate passes a check that timed out",
    "Let the gate fail on the result `cancelled`, as it does on `failure`.",
)
GATE_PASSES_SKIP = Cause(
    "gate-passes-skip",
    "A gate passes a check that a failed job kept from running",
    "Add the job that may fail to the gate's `needs`, and fail unless its result is `success`.",
)
GATE_LEAVES_OUT = Cause(
    "gate-leaves-out",
    "A gate leaves out a check",
    "Add the job to the gate's `needs`. Or, if it may fail, give it `continue-on-error: true`.",
)
NEVER_RUNS = Cause(
    "never-runs",
    "A check never runs",
    "Mend the `if`, or add the trigger that it waits for. If the check is not wanted, delete it.",
)
ALWAYS_TRUE = Cause(
    "always-true",
    "An `if` is always true",
    "Write one expression with no `${{ }}` around it or within it. A space, a line end or an `&&` "
    "outside the braces makes the whole a text, and any text is true.",
)
PATHS = Cause(
    "paths",
    "A filter keeps a check from the files that it guards",
    "Let the filter pass those files, or remove it.",
)
REFUSED = Cause(
    "refused",
    "GitHub refuses a workflow",
    "Mend that line. Make the workflow's checks required, so that a merge waits for them.",
)
NO_CHECKOUT = Cause(
    "no-checkout", "A job checks out no code", "Begin the job with `uses: actions/checkout`."
)
WRONG_CHECKOUT = Cause(
    "wrong-checkout",
    "A job checks out code without the change",
    "Run it on `pull_request`, and give actions/checkout no `ref`. Never run a pull request's "
    "code on `pull_request_target`, which has your secrets.",
)
OF_WORKFLOWS = (
    REFUSED,
    NO_CHECKOUT,
    WRONG_CHECKOUT,
    GATE_SKIPPED,
    GATE_PASSES_FAILURE,
    GATE_PASSES_TIMEOUT,
    GATE_PASSES_SKIP,
    GATE_LEAVES_OUT,
    NEVER_RUNS,
    ALWAYS_TRUE,
    PATHS,
    CANNOT_FAIL,
)

# All that need no accident. A map has figures of its own.
WRONG_NOW = (
    *(FAILS_TODAY, SWITCHED_OFF, STATUS_LOST, ONLY_WARNS, MENDS, TESTS_SKIP, NEW_FILES_UNSEEN),
    *(MISSES_A_DEFECT, BARE_WAIT, LAST_STATUS, GIT_STATE, NOT_PHONY, NOT_PERFORMED),
    *OF_WORKFLOWS,
)

# For a change, under `--since`.
SILENCED = Cause(
    "silenced",
    "The change silences a failure",
    "Mend what fails, and take the mark or the setting back.",
)
GUARD_LOST = Cause(
    "guard-lost",
    "CI now passes a defect that it rejected",
    "Take that line back, or run the check in another way.",
)
GUARD_IN_DOUBT = Cause(
    "guard-in-doubt", "CI may catch less", "See whether another job still does that work."
)
LOOSENED = Cause(
    "loosened", "A rule or a floor is looser", "Restore it, or loosen it only where that is needed."
)
TESTS_WEAKER = Cause(
    "tests-weaker",
    "The tests now pass a wrong result",
    "Keep a test that asks for the exact result.",
)
EXPECTATION_CHANGED = Cause(
    "expectation-changed", "A test expects something else", "None is needed if that is meant."
)
PASS_WITHOUT_THE_CODE = Cause(
    "pass-without-the-code",
    "The change's tests pass without its code",
    "If the code mends or adds something, add a test that fails without it.",
)

# For a case of `score`, by its category.
OF_CATEGORY = {
    "empty": Cause(
        "empty-input",
        "It passes input with nothing in it",
        "Count the items that were checked, and fail if there are none.",
    ),
    "truncated": Cause(
        "cut-input",
        "It passes input that was cut short",
        "Require the mark or the count that shows that the input is whole.",
    ),
    "no_anchor": INPUT_MISSING,
    "degenerate": Cause(
        "degenerate-input",
        "It passes input that proves nothing",
        "Require evidence that the work was done, and not only the absence of a failure.",
    ),
    "malformed": PARSE_ERROR,
    "out_of_distribution": Cause(
        "foreign-input",
        "It passes input of another kind",
        "Make sure that the input has the format and version that you expect before you judge it.",
    ),
    "must_reject": Cause(
        "must-reject",
        "It passes a case that you said it must reject",
        "Make it fail on that case.",
    ),
}

# Cases whose file parses, though the cause of their category would say that it does not.
CONTRADICTION = Cause(
    "contradictory-input",
    "It passes input that contradicts itself",
    "Compare the totals that the input states with the entries that it lists.",
)
BAD_VALUE = Cause(
    "bad-value",
    "It passes a value that is missing or impossible",
    "Require each value, and test that it is in range. NaN is neither under nor over a limit.",
)
OF_CASE = {
    **dict.fromkeys(
        ("junit/failure_only_counted", "tap/test_repeated", "coverage/rate_contradicts_lines"),
        CONTRADICTION,
    ),
    **dict.fromkeys(
        (
            "chain/record_without_hash",
            "certificate/bound_is_nan",
            "certificate/bound_missing",
            "certificate/samples_negative",
            "certificate/verdict_missing",
            "coverage/rate_is_nan",
            "lcov/total_is_nan",
        ),
        BAD_VALUE,
    ),
    "sarif/api_error_body": OF_CATEGORY["out_of_distribution"],
}
