"""Which files and tests no check of the change guards."""

import re
from collections.abc import Sequence

from unearned.checks.change.comparison import Comparison
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.targets import Target, sort_targets
from unearned.checks.gates.scripts import MOST_RUNS
from unearned.checks.guards.map.misses import SKIPS
from unearned.checks.jobs.traces import checkers_of, passed_tests
from unearned.checks.model.duties import Duty
from unearned.checks.model.verdicts import Verdict
from unearned.errors import few_of

_FEW_RUNS = 2
_CHOSEN_BY_SYSTEM = re.compile(r"(?m)#\[cfg\((?!test\))|^//go:build|^#if")


def tests_passed_by(checks: Sequence[GreenCheck]) -> int:
    return sum(passed_tests(check.seen.run.printed) for check in checks)


def passes_fewer(now: Sequence[GreenCheck], before: Sequence[GreenCheck]) -> bool:
    """Or it skips more, by what its runner says."""
    skipped = [sum(check.seen.skipped_tests or 0 for check in each) for each in (now, before)]
    return skipped[0] > skipped[1] or tests_passed_by(now) < tests_passed_by(before)


def _commands(checks: Sequence[GreenCheck]) -> set[object]:
    calls = (call for check in checks for call in check.seen.run.calls)
    return {(call.name, call.arguments) for call in calls if checkers_of(call)}


def _looks_as_before(comparison: Comparison, check: GreenCheck) -> bool:
    before = [each for each in comparison.affected if check in comparison.scope.twins(each)]
    if not before or passes_fewer([check], before):
        return False
    return bool(tests_passed_by(before)) or _commands([check]) == _commands(before)


def _rejected(
    comparison: Comparison, check: GreenCheck, duty: Duty, targets: Sequence[Target]
) -> tuple[list[Target], list[Target]]:
    """With the unknown ones. A runner that stops at its first failure needs a run for each test."""
    is_calm = duty is Duty.TEST and _looks_as_before(comparison, check)
    off = [target for target in targets if target.test and target.test.is_off]
    rest = [target for target in targets if not (target.test and target.test.is_off)]
    of_off = sort_targets(check, duty, off)
    of_rest = sort_targets(check, duty, rest, _FEW_RUNS if is_calm else MOST_RUNS)
    return [*of_off.rejected, *of_rest.rejected], [*of_off.unknown, *of_rest.unknown]


def _leave_open(comparison: Comparison, check: GreenCheck, targets: Sequence[Target]) -> None:
    reason = f"its runs did not show whether it guards {few_of([t.name for t in targets], 1)}"
    if targets[0].test and _looks_as_before(comparison, check):
        reason += ". It may stop at its first failure. Its healthy run looks as it did at the base"
        check.leave(reason, Verdict.UNDECIDED)
    else:
        check.leave(reason)


def unguarded(comparison: Comparison, duty: Duty, targets: Sequence[Target]) -> list[Target]:
    """Of the change's, those whose defect each of its checks was seen to pass."""
    left, unknown, asked = list(targets), dict[Target, GreenCheck](), set[GreenCheck]()

    def ask(checks: Sequence[GreenCheck]) -> None:
        for check in sorted(checks, key=lambda each: duty not in each.own_duties):
            if check not in asked:
                asked.add(check)
                rejected, open_ones = _rejected(comparison, check, duty, left)
                unknown.update(dict.fromkeys(open_ones, check))
                guarded = set(rejected)
                left[:] = (target for target in left if target not in guarded)

    ask([check for check in comparison.head.green if duty in check.duties])
    sources = [comparison.head.source[each.path] for each in left]
    if left:  # a job that the change cannot affect is the last resort
        ask(comparison.of_the_change(duty, sources))
    if comparison.is_newly_red(duty, sources):
        return []
    for check in comparison.head.green:
        if own := [target for target in left if unknown.get(target) is check]:
            _leave_open(comparison, check, own)
    return [target for target in left if target not in unknown]


def doubt_about_skips(comparison: Comparison, targets: Sequence[Target]) -> str:
    """A test that skips on a condition may run in a leg that was not tried."""
    paths = {target.path for target in targets if target.test and not target.test.is_off}
    for check in comparison.head.green:
        texts = [check.seen.text_of(path) for path in paths if path in check.read]
        may_skip = any(map(SKIPS.search, texts)) and check.seen.skipped_tests != 0
        is_left_out = any(map(_CHOSEN_BY_SYSTEM.search, texts))
        if Duty.TEST in check.duties and check.doubts.skips and (may_skip or is_left_out):
            return f"`{check.name}` {check.doubts.skips}."
    return ""
