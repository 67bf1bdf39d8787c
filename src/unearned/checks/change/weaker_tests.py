"""Where tests were edited or removed: wrong results that the base's tests rejected."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from unearned.checks.change.comparison import Comparison, Proof
from unearned.checks.change.diff import Hunk
from unearned.checks.change.edited_tests import Code, Edited, edited_in, functions_of, names_in
from unearned.checks.change.matching import Tests
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.swaps import Swaps
from unearned.checks.change.targets import Target
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.knowledge.kinds import Role
from unearned.checks.knowledge.languages.language import readable
from unearned.checks.knowledge.wrong_results import wrong_results
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Splice
from unearned.errors import few_of

_MOST_TRIED = 8
_MOST_CONSIDERED = 32  # for one test
_MOST_LIKE = 3  # of the edits of a function that has changed
_MOST_NAMED = 3
_DEPTH = 2  # of the calls that are followed from what a test names
_WHAT = "a wrong result"


class Mutant(NamedTuple):
    edited: Edited
    code: Code
    edit: Splice
    is_direct: bool  # the test names its function

    @property
    def told(self) -> str:
        before, after = self.code.text[: self.edit.at], self.code.text[self.edit.at :]
        line = before.rpartition("\n")[2] + self.edit.text + after[self.edit.length :]
        number, line = before.count("\n") + 1, readable(line.partition("\n")[0]).strip()
        return f"`{line:.80}` at {self.code.source.name}:{number}"


def _edits_of(code: Code) -> list[Splice]:
    results = wrong_results(code.function, code.source.language)
    return [Splice(code.source.path, at, text, length) for at, length, text in results]


def _scenario(edit: Splice, check: GreenCheck) -> Scenario:
    return check.scenario([edit], [edit.path])


def _in_turns(rows: Iterable[Iterable[Mutant]]) -> Iterator[Mutant]:
    return filter(None, chain.from_iterable(zip_longest(*rows)))


def _code_read_by(checks: Iterable[GreenCheck]) -> set[str]:
    return {file.path for check in checks for file in check.seen.read if file.role is Role.PLAIN}


class WeakerTests:
    def __init__(self, comparison: Comparison, tests: Tests, swaps: Swaps) -> None:
        self._comparison, self._tests, self._swaps = comparison, tests, swaps
        self._diff = comparison.diff
        self._before = [each for each in comparison.affected if Duty.TEST in each.duties]

    @cached_property
    def _old_code(self) -> dict[str, list[Code]]:
        return functions_of(self._comparison.base, _code_read_by(self._before))

    @cached_property
    def _code(self) -> dict[str, list[Code]]:
        """With a module that no check reads, now that its last test is gone."""
        was_read = map(self._diff.new_path, _code_read_by(self._before))
        return functions_of(self._comparison.head, {*was_read, *_code_read_by(self._swaps.checks)})

    @cached_property
    def _edited(self) -> list[Edited]:
        """But for those that have a finding, and those of a feature that went with them."""
        comparison = self._comparison
        read = {path for check in self._before for path in check.read}
        told = {name for each in comparison.findings for name in each.cases}
        every = [
            edited
            for changed in self._diff.files.values()
            if changed.old_path in read and changed.path not in told
            for edited in edited_in(changed, comparison.base, self._tests)
            if edited.name not in told
        ]
        went = self._old_code.keys() - self._code.keys() if every else set()
        return [each for each in every if not (each.is_gone and went.intersection(each.names))]

    def _mutants_of(self, edited: Edited) -> Iterator[Mutant]:
        names, seen = edited.names, set[str]()
        for depth in range(_DEPTH + 1):
            found = [
                code for name in names if name not in seen for code in self._code.get(name, ())
            ]
            seen.update(names)
            yield from _in_turns(
                [Mutant(edited, code, edit, depth == 0) for edit in _edits_of(code)]
                for code in found
            )
            names = names_in([code.function.code for code in found])

    def _at_the_base(self, mutant: Mutant) -> Splice | None:
        """The same edit, in a function that is as it was.

        Or else the like of it, if no test tells the old function from the new.
        """
        function, old_path = mutant.code.function, self._diff.old_path(mutant.edit.path)
        same = self._old_code.get(function.name, ()) if mutant.is_direct else ()
        for code in (each for each in same if each.source.path == old_path):
            if code.function.code == function.code:
                at = mutant.edit.at - function.at + code.function.at
                return mutant.edit._replace(path=old_path, at=at)
            if mutant.edited.is_gone or self._swaps.new_tests_pass:
                pairs = zip(_edits_of(mutant.code), _edits_of(code), strict=False)
                return next(
                    (old for new, old in islice(pairs, _MOST_LIKE) if new == mutant.edit), None
                )
        return None

    def _under_the_old_tests(self, mutant: Mutant) -> Iterator[tuple[GreenCheck, Scenario]]:
        """In the change's code if they pass on that, and otherwise at the base."""
        if self._swaps.old_tests_pass:
            for check in self._swaps.checks:
                edits = [mutant.edit, *self._swaps.old_tests(check)]
                yield check, check.scenario(edits, [mutant.edit.path])
        elif edit := self._at_the_base(mutant):
            yield from ((check, _scenario(edit, check)) for check in self._before)

    def _try(self, mutant: Mutant) -> bool:
        planted, source = partial(_scenario, mutant.edit), mutant.code.source
        runs = (check.run(planted(check), _WHAT, may_hang=True) for check in self._swaps.checks)
        if not all(run.passed for run in runs):
            return False
        for check, scenario in self._under_the_old_tests(mutant):
            if not check.rejects(scenario, _WHAT):
                continue
            if proof := self._comparison.loss(check, scenario, planted, _WHAT, None, [source]):
                name, hunk, _, is_gone = mutant.edited
                text = f"{name} {'is gone' if is_gone else 'has changed'}. The base's tests "
                text += f"reject {mutant.told}, and now CI passes it."
                self._comparison.found(name, hunk, causes.TESTS_WEAKER, text, proof, [name])
            return proof is not None
        return False

    def _marks_that_hide(self) -> Iterator[Hunk]:
        """On a part of a test, such as one row of its table."""
        tests = {test.name: test for test in self._swaps.edited}
        for name, hunk, *_ in (each for each in self._edited if each.name in tests):
            if command := self._swaps.hides_a_failure(hunk, [tests[name]]):
                text = f"{name} passes at the base, and fails on the change without this mark."
                self._comparison.found(name, hunk, causes.SILENCED, text, Proof(command), [name])
                yield hunk

    def _compare_results(self) -> bool:
        tried, proved = set[Splice](), set(self._marks_that_hide())
        each_tests = (islice(self._mutants_of(each), _MOST_CONSIDERED) for each in self._edited)
        for mutant in _in_turns(each_tests):
            is_new = mutant.edit not in tried and mutant.edited.hunk not in proved
            if is_new and len(tried) < _MOST_TRIED and any(self._under_the_old_tests(mutant)):
                tried.add(mutant.edit)
                if self._try(mutant):
                    proved.add(mutant.edited.hunk)
        return bool(proved)

    def _ask(self, tests: Sequence[Target], cause: Cause, text: str, check: GreenCheck) -> None:
        first, names = tests[0], [test.name for test in tests]
        assert first.test
        start, end = first.test.span
        lines = (h.line for h in self._diff.hunks_of(first.path) if h.touches(start, end))
        hunk = Hunk(first.path, max(next(lines, start), start), 1)
        proof = Proof(check.command(self._swaps.old_code(check)), text, check=check.check.name)
        text = f"See {few_of(names, _MOST_NAMED)}."
        self._comparison.found(names[0], hunk, cause, text, proof, names)

    def _ask_about_new_tests(self) -> None:
        swaps = self._swaps
        runs = swaps.on_old_code
        expects_else = bool(runs and swaps.edited and self._edited) and not swaps.old_tests_pass
        red = [check for check, run in runs.items() if run.attempt.rejected]
        if red and expects_else:
            text = "The new tests reject the old code, and the old tests reject the new."
            self._ask(swaps.edited, causes.EXPECTATION_CHANGED, text, red[0])
        elif swaps.new_tests_pass and (swaps.added or expects_else):
            text = "All tests pass on the base's code too"
            text += ", though the base's tests reject the change." if expects_else else "."
            tests = swaps.edited if expects_else else swaps.added
            self._ask(tests, causes.PASS_WITHOUT_THE_CODE, text, next(iter(runs)))

    def compare(self) -> None:
        if self._before and self._swaps.checks and not self._compare_results():
            self._ask_about_new_tests()
