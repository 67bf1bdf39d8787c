"""The map's defects on both sides: a file or a test that had a guard, and has none now."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from unearned.checks.change.blame import TURNS_OFF, hunk_that_cost
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import Hunk
from unearned.checks.change.matching import Tests, can_run, tests_in
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.swaps import Swaps
from unearned.checks.change.targets import Target, sort_targets, with_defects
from unearned.checks.change.unguarded import doubt_about_skips, passes_fewer, unguarded
from unearned.checks.guards.map.idle_tests import MOST_TESTS
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.errors import few_of

_MOST_NAMED = 4
Pairs = dict[Target, Target]  # each as the change has it, and as the base had it


class LostGuards:
    def __init__(self, comparison: Comparison, tests: Tests, swaps: Swaps) -> None:
        self._comparison, self._tests, self._swaps = comparison, tests, swaps
        self._diff, self._scope = comparison.diff, comparison.scope

    def _seen_by(self, check: GreenCheck, duty: Duty) -> list[str]:
        sources = self._comparison.base.sources
        return [each.path for each in sources if duty in each.duties and check.may_see(each.path)]

    def _may_be_lost_whole(self, check: GreenCheck, duty: Duty) -> list[str]:
        """All its files if its settings changed, and else those that it no longer reads."""
        paths, twins = self._seen_by(check, duty), self._scope.twins(check)
        if self._scope.is_reconfigured(check) or (
            duty is Duty.TEST and passes_fewer(twins, [check])
        ):
            return paths
        still_read = {path for each in twins for path in each.read}
        return [p for p in paths if p in check.read and self._diff.new_path(p) not in still_read]

    def _files(self, check: GreenCheck, duty: Duty) -> Iterator[tuple[Target, Target]]:
        whole, sources = set(self._may_be_lost_whole(check, duty)), self._comparison.head.source
        for old_path in self._seen_by(check, duty):
            path = self._diff.new_path(old_path)
            is_there = path in sources and duty in sources[path].duties
            if is_there and (old_path in whole or self._diff.hunks_of(path)):
                yield Target(path), Target(old_path)

    def _is_in_doubt(self, old: Target, new: Target) -> bool:
        """It was edited, moved or turned off, or its file may now keep it from running."""
        lines = (line for hunk in self._diff.hunks_of(new.path) for line in hunk.new)
        is_shadowed = any(each.name == new.name for each in self._tests.added)
        if not can_run(new) or is_shadowed or any(map(TURNS_OFF.search, lines)):
            return True
        return (old.name != new.name or old in self._tests.edited) and not self._swaps.can_fail(
            new.path
        )

    def _single_tests(self, check: GreenCheck) -> Iterator[tuple[Target, Target]]:
        whole, room = set(self._may_be_lost_whole(check, Duty.TEST)), MOST_TESTS
        spared = []
        for old_path in self._seen_by(check, Duty.TEST):
            is_touched = bool(self._diff.hunks_of(self._diff.new_path(old_path)))
            for at, old in enumerate(filter(can_run, tests_in(self._comparison.base, old_path))):
                new = self._tests.successor(old)
                if new is None or new.test is None or new.test.spot is None:
                    continue
                is_wanted = old_path in whole and (room > 0 or at == 0)
                if is_wanted or (is_touched and self._is_in_doubt(old, new)):
                    room -= 1
                    yield new, old
                elif at == 0:
                    spared.append((is_touched, new, old))
        # Code that ends the process takes the guard from every test, and a hook from a whole file.
        touched = [(new, old) for is_touched, new, old in spared if is_touched]
        if touched or room == MOST_TESTS:
            firsts = touched or [(new, old) for _, new, old in spared[:1]]
            is_shown = any(self._swaps.can_fail(each.path) for each in self._swaps.added)
            yield from (
                p for p in firsts if not (self._swaps.can_fail(p[0].path) if touched else is_shown)
            )

    def _is_marked_off(self, duty: Duty, target: Target) -> bool:
        if target.test:
            return target.test.is_off
        switch = LANGUAGES[self._comparison.head.source[target.path].language].switches.get(duty)
        lines = (line for hunk in self._diff.hunks_of(target.path) for line in hunk.new)
        return any(switch and re.search(switch, line) for line in lines)

    def _names(self, targets: Sequence[Target]) -> list[str]:
        """A file stands for all its tests, if they are several."""
        lost, whole = set(targets), set()
        for path in {target.path for target in targets}:
            own = [t for t in tests_in(self._comparison.head, path) if can_run(t) or t in lost]
            if len(own) > 1 and lost.issuperset(own):
                whole.add(path)
        return list(dict.fromkeys(t.path if t.path in whole else t.name for t in targets))

    def _prove(self, check: GreenCheck, duty: Duty, hunk: Hunk, lost: Pairs) -> bool:
        """With the defect of the first."""
        comparison, targets, what = self._comparison, list(lost), duty.defect
        first, source = targets[0], comparison.head.source[targets[0].path]
        at_base, planted = (
            with_defects(duty, [lost[first]], check),
            partial(with_defects, duty, [first]),
        )
        named = check.planting.named(check.run(at_base, what), duty, [lost[first].path])
        if duty not in (*check.own_duties, Duty.TEST) and not named.mentioned:
            return False  # it minds the added code for another reason, such as coverage
        proof = comparison.loss(check, at_base, planted, what, duty, [source])
        if proof is None:
            return False
        if source.aside and not comparison.base.source[lost[first].path].aside:
            proof = proof._replace(doubt=f"That may be meant: it is now among {source.aside}.")
        elif self._is_marked_off(duty, first):
            proof = proof._replace(doubt="")  # its mark holds in every job
        else:
            proof = proof._replace(doubt=proof.doubt or doubt_about_skips(comparison, targets))
        names, cause = self._names(targets), causes.GUARD_LOST
        listed = few_of(names, _MOST_NAMED)
        text = f"At the base, `{check.name}` rejects {what} in {listed}. Now CI passes it."
        if duty is Duty.TEST and (today := self._swaps.hides_a_failure(hunk, targets)):
            cause, proof = causes.SILENCED, proof._replace(reproduce=today)
            text = f"{listed} passes at the base, fails on the change, and is now marked so that "
            text += f"`{check.name}` stays green."
        comparison.found(
            names[0] if len(names) == 1 else hunk.path, hunk, cause, text, proof, names
        )
        return True

    def _compare_at_the_base(self, check: GreenCheck, duty: Duty, left: Pairs) -> None:
        """Those that it rejects are taken out of `left`."""
        now = {old: new for new, old in left.items()}
        rejected, unknown = sort_targets(check, duty, list(now))
        by_hunk: dict[Hunk, Pairs] = {}
        for target in (now[old] for old in rejected):
            hunk = hunk_that_cost(self._comparison, check, duty, target)
            by_hunk.setdefault(hunk, {})[target] = left.pop(target)
        proved = [self._prove(check, duty, hunk, lost) for hunk, lost in by_hunk.items()]
        if any(proved):
            for old in unknown:
                del left[now[old]]
        elif unknown:
            names = few_of([target.name for target in unknown], 1)
            check.leave(f"its runs did not show whether it guards {names}")

    def compare(self, duty: Duty, new: Sequence[Target]) -> list[Target]:
        """The `new` ones share its runs, and those that have no guard are given back."""
        comparison, before = self._comparison, Pairs()
        checks = [check for check in comparison.affected if duty in check.duties]
        checks.sort(key=lambda check: duty not in check.own_duties)
        for check in checks:
            if duty is Duty.TEST:
                before.update(self._single_tests(check))
            elif duty in check.own_duties or self._scope.is_reconfigured(check):
                before.update(self._files(check, duty))
        passed = unguarded(comparison, duty, [*before, *new])
        left = {target: before[target] for target in passed if target in before}
        for check in checks:
            self._compare_at_the_base(check, duty, left)
        if any(duty in check.own_duties for check in checks):
            comparison.old_holes |= {(duty, target.name) for target in left}
        return [target for target in passed if target not in before]
