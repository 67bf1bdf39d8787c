"""The map's defects on both sides: a file or a test that had a guard, and has none now."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from unearned.checks.change.comparison import Comparison, Proof, likeliest
from unearned.checks.change.diff import Hunk
from unearned.checks.change.matching import Tests, tests_in
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.targets import Target, sort_targets, with_defects
from unearned.checks.guards.map.idle_tests import MOST_TESTS
from unearned.checks.guards.map.misses import SKIPS
from unearned.checks.jobs.traces import passed_tests
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.verdicts import Verdict
from unearned.errors import few_of

_MOST_NAMED = 4
_TURNS_OFF = re.compile(
    r"(?i)skip|xfail|expectedFailure|ignore|disable|\.(only|todo|fails)\b|\bx(it|test)"
)


def can_run(target: Target) -> bool:
    return bool(target.test and target.test.spot and not target.test.is_off)


def unguarded(comparison: Comparison, duty: Duty, targets: Sequence[Target]) -> list[Target]:
    """Of the change's, those whose defect none of its checks was seen to reject."""
    left, sources = list(targets), [comparison.head.source[target.path] for target in targets]
    own = [check for check in comparison.head.green if duty in check.duties]
    asked: set[GreenCheck] = set()
    unknown: dict[Target, GreenCheck] = {}
    for is_first_round in (True, False):  # a job that the change cannot affect is the last resort
        checks = own if is_first_round or not left else comparison.of_the_change(duty, sources)
        for check in sorted(checks, key=lambda each: duty not in each.own_duties):
            if check not in asked and left:
                asked.add(check)
                rejected, open_ones = sort_targets(check, duty, left)
                unknown |= dict.fromkeys(open_ones, check)
                guarded = set(rejected)
                left = [target for target in left if target not in guarded]
    for check in asked:
        _leave_open(comparison, check, [each for each in left if unknown.get(each) is check])
    return [target for target in left if target not in unknown]


def _leave_open(comparison: Comparison, check: GreenCheck, targets: Sequence[Target]) -> None:
    """A runner that stops at its first failure would need a run for each test."""
    if not targets:
        return
    twins = [each for each in comparison.affected if check in comparison.scope.twins(each)]
    before = max((passed_tests(each.seen.run.printed) for each in twins), default=0)
    is_as_before = 0 < before <= passed_tests(check.seen.run.printed)
    reason = f"its runs did not show whether it guards {few_of([t.name for t in targets], 1)}"
    if is_as_before:
        reason += ", but it passes as many tests as at the base"
    comparison.head.leave(
        check.check, reason, Verdict.UNDECIDED if is_as_before else Verdict.NO_SCORE
    )


def doubt_about_skips(comparison: Comparison, targets: Sequence[Target]) -> str:
    """A test that skips on a condition may run in a leg that was not tried."""
    if all(target.test is None or target.test.is_off for target in targets):
        return ""
    for check in comparison.head.green:
        texts = (check.seen.text_of(t.path) for t in targets if t.path in check.read)
        is_compiled = any(
            LANGUAGES[comparison.head.source[t.path].language].is_compiled for t in targets
        )
        may_skip = any(map(SKIPS.search, texts)) and check.seen.skipped_tests != 0
        is_chosen_by_system = is_compiled and any(
            re.search(r"cfg\(|go:build|#if", check.seen.text_of(target.path)) for target in targets
        )
        if Duty.TEST in check.duties and check.doubts.skips and (may_skip or is_chosen_by_system):
            return f"`{check.name}` {check.doubts.skips}."
    return ""


class LostGuards:
    def __init__(self, comparison: Comparison, tests: Tests) -> None:
        self._comparison, self._tests, self._diff = comparison, tests, comparison.diff

    def _files(self, check: GreenCheck, duty: Duty) -> list[str]:
        """Those of the base that the change may have taken from this check."""
        comparison, diff = self._comparison, self._diff
        sources = (each for each in comparison.base.sources if duty in each.duties)
        paths = [each.path for each in sources if check.may_see(each.path)]
        twins = comparison.scope.twins(check)
        skips_more = duty is Duty.TEST and any(
            (each.seen.skipped_tests or 0) > (check.seen.skipped_tests or 0)
            or passed_tests(each.seen.run.printed) < passed_tests(check.seen.run.printed)
            for each in twins
        )
        if comparison.scope.is_reconfigured(check) or skips_more:
            return paths
        still_read = {path for each in twins for path in each.read}
        lost = [p for p in paths if p in check.read and diff.new_path(p) not in still_read]
        touched = [path for path in paths if diff.hunks_of(diff.new_path(path))]
        # Code that ends the process, or catches everything, takes the guard from every test.
        return list(dict.fromkeys(touched + lost)) or (paths[:1] if duty is Duty.TEST else [])

    def _pairs(self, check: GreenCheck, duty: Duty) -> Iterator[tuple[Target, Target]]:
        """Each as the change has it, and as the base had it."""
        base, head, room = self._comparison.base, self._comparison.head, MOST_TESTS
        for old_path in self._files(check, duty):
            path = self._diff.new_path(old_path)
            if duty is not Duty.TEST:
                if path in head.source and duty in head.source[path].duties:
                    yield Target(path), Target(old_path)
                continue
            tests = list(filter(can_run, tests_in(base, old_path)))
            room -= len(tests)
            for old in tests if room >= 0 or self._diff.hunks_of(path) else tests[:1]:
                new = self._tests.successor(old)
                if new and new.test and new.test.spot and new.path in head.source:
                    yield new, old

    def _own_hunk(self, duty: Duty, target: Target) -> Hunk | None:
        """The mark in its own file that turned it off, or the move of that file."""
        hunks, test = self._diff.hunks_of(target.path), target.test
        switch = LANGUAGES[self._comparison.head.source[target.path].language].switches.get(duty)
        marks = [
            hunk
            for hunk in hunks
            for line in hunk.new
            if (switch and re.search(switch, line)) or (test and _TURNS_OFF.search(line))
        ]
        if marks:
            return min(marks, key=lambda hunk: abs(hunk.line - test.line) if test else 0)
        return Hunk(target.path, 1, 1) if self._diff.old_path(target.path) != target.path else None

    def _hunk(self, check: GreenCheck, duty: Duty, target: Target) -> Hunk:
        test, hunks = target.test, self._diff.hunks_of(target.path)
        near = [
            h for h in hunks if test and h.touches(test.line, test.line + test.text.count("\n"))
        ]
        about = likeliest(self._comparison.scope.hunks_about(check), [target.name], check.check)
        read = [h for f in self._diff.files.values() if f.old_path in check.read for h in f.hunks]
        every = [hunk for each in self._diff.files.values() for hunk in each.hunks]
        return self._own_hunk(duty, target) or about or [*near, *hunks, *read, *every][0]

    def _hides_a_failure(self, hunk: Hunk, targets: Sequence[Target]) -> str | None:
        """The command that shows a test to fail today, with its mark taken back."""
        if hunk.path != targets[0].path or not any(map(_TURNS_OFF.search, hunk.new)):
            return None
        edit, comparison = self._diff.files[hunk.path].undoing(hunk), self._comparison
        for check in comparison.head.green:
            if Duty.TEST in check.duties and hunk.path in check.read:
                scenario, what = check.scenario([edit], [hunk.path]), "the mark taken back"
                names = (t.test.name.strip("\"'`").rpartition(".")[2] for t in targets if t.test)
                printed = "\n".join(check.run(scenario, what).printed)
                if any(name in printed for name in names) and comparison.rejects(
                    comparison.head, check, scenario, what
                ):
                    return check.command(scenario)
        return None

    def _prove(self, check: GreenCheck, duty: Duty, hunk: Hunk, lost: dict[Target, Target]) -> bool:
        """With the defect of one of them."""
        comparison, targets = self._comparison, list(lost)
        first, source = targets[0], comparison.head.source[targets[0].path]
        what, at_base = duty.defect, with_defects(duty, [lost[first]], check)
        proof = comparison.passes(partial(with_defects, duty, [first]), what, duty, [source])
        if not proof or not comparison.rejects(comparison.base, check, at_base, what):
            return False
        named = check.planting.named(check.run(at_base, what), duty, [lost[first].path])
        if duty not in (*check.own_duties, Duty.TEST) and not named.mentioned:
            return False  # it minds the added code for another reason, such as coverage
        is_outright = hunk.path == first.path and (not first.test or first.test.is_off)
        doubt = "" if is_outright else proof.doubt or doubt_about_skips(comparison, targets)
        names, cause = self._names(targets), causes.GUARD_LOST
        text = f"At the base, `{check.name}` rejects {what} in {few_of(names, _MOST_NAMED)}. "
        text += "Now CI passes it." if proof.reproduce else "Now no check is there for that."
        if duty is Duty.TEST and (today := self._hides_a_failure(hunk, targets)):
            cause, proof = causes.SILENCED, Proof(today)
            text = f"{few_of(names, _MOST_NAMED)} passes at the base, fails on the change, and is "
            text += f"marked so that `{check.name}` stays green."
        name = names[0] if len(names) == 1 else hunk.path
        command = check.command(at_base)
        proof = proof._replace(doubt=doubt)
        comparison.found(name, hunk, cause, text, proof, command, names, check.check.name)
        return True

    def _names(self, targets: Sequence[Target]) -> list[str]:
        """A file stands for all its tests, if they are several."""
        head, lost = self._comparison.head, set(targets)
        whole = {
            path
            for path in {target.path for target in targets}
            if len(own := [t for t in tests_in(head, path) if can_run(t) or t in lost]) > 1
            if lost.issuperset(own)
        }
        return list(dict.fromkeys(t.path if t.path in whole else t.name for t in targets))

    def _is_idle(self, check: GreenCheck, duty: Duty) -> bool:
        """It is no tool of that duty, and the change has left its settings alone."""
        is_likely = duty in check.own_duties or duty is Duty.TEST
        return not is_likely and not self._comparison.scope.is_reconfigured(check)

    def compare(self, duty: Duty, new: Sequence[Target]) -> list[Target]:
        """The `new` ones share its runs, and those that have no guard are given back."""
        comparison = self._comparison
        checks = [c for c in comparison.affected if duty in c.duties and not self._is_idle(c, duty)]
        checks.sort(key=lambda check: duty not in check.own_duties)
        before = {now: old for check in checks for now, old in self._pairs(check, duty)}
        passed = unguarded(comparison, duty, [*before, *new])
        left = {before[target]: target for target in passed if target in before}
        for check in checks:
            rejected, unknown = sort_targets(check, duty, list(left))
            by_hunk: dict[Hunk, dict[Target, Target]] = {}
            for old in rejected:
                now = left.pop(old)
                by_hunk.setdefault(self._hunk(check, duty, now), {})[now] = old
            proved = [self._prove(check, duty, hunk, lost) for hunk, lost in by_hunk.items()]
            if unknown and not any(proved):
                names = few_of([target.name for target in unknown], 1)
                comparison.base.leave(
                    check.check, f"its runs did not show whether it guards {names}"
                )
        if any(duty in check.own_duties for check in checks):
            comparison.old_holes |= {(duty, target.name) for target in left}
        return [target for target in passed if target not in before]
