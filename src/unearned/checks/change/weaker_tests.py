"""Where tests were edited or removed: wrong results that the base's tests rejected."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from unearned.checks.change.comparison import Comparison, Proof
from unearned.checks.change.diff import ChangedFile, Hunk
from unearned.checks.change.lost_guards import can_run
from unearned.checks.change.matching import Tests, tests_in, without_layout
from unearned.checks.change.restoring import as_at_the_base
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.change.targets import Target
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.knowledge.kinds import Role, is_among_tests
from unearned.checks.knowledge.languages.language import readable, text_of
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.wrong_results import Function, functions_in, wrong_results
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Splice
from unearned.errors import few_of

_MOST_WRONG_RESULTS = 8
_MOST_NAMED = 3
_DEPTH = 2  # of the calls that are followed from what a test names
_NAME = re.compile(r"[A-Za-z_]\w*")
_IMPORT = re.compile(r"\s*(import|from|use|require|package)\b|.*= require\(|\s*\w+,?$")
_ENDS_A_TEST_EARLY = re.compile(r"\b(return|try|if|suppress|catch)\b")
_WHAT = "a wrong result"


class Edited(NamedTuple):
    """A test that may ask less than it did, or a part of its file that several use."""

    name: str
    hunk: Hunk
    names: Sequence[str]  # that it used, with those of the lines that changed first
    is_gone: bool = False


class Code(NamedTuple):
    source: Source
    text: str  # of its file
    function: Function


class Mutant(NamedTuple):
    edited: Edited
    code: Code
    edit: Splice
    is_direct: bool  # the test names its function

    @property
    def told(self) -> str:
        text, edit = self.code.text, self.edit
        start, rest = text.rfind("\n", 0, edit.at) + 1, text[edit.at + edit.length :]
        line = text[start : edit.at] + edit.text + rest.partition("\n")[0]
        place = f"{self.code.source.name}:{text.count(chr(10), 0, edit.at) + 1}"
        return f"`{readable(line).strip():.80}` at {place}"


def _is_of_tests(changed: ChangedFile) -> bool:
    return is_among_tests(changed.path) or is_among_tests(changed.old_path or changed.path)


def _functions(side: Side, checks: Iterable[GreenCheck]) -> dict[str, list[Code]]:
    """Of the code that the tests run, by their names."""
    found: dict[str, list[Code]] = {}
    plain = {f.path for check in checks for f in check.seen.read if f.role is Role.PLAIN}
    for source in (each for each in side.sources if each.path in plain and not each.aside):
        text = text_of(Path(side.top, source.path).read_bytes())
        tests = {target.test.name for target in tests_in(side, source.path) if target.test}
        for function in functions_in(text, source.language):
            if function.name not in tests and source.language != "shell":
                found.setdefault(function.name, []).append(Code(source, text, function))
    return found


def _takes_away(hunk: Hunk) -> bool:
    new = without_layout("\n".join(hunk.new))
    lines = (line for line in hunk.old if not _IMPORT.match(line))
    return any(without_layout(line) not in new for line in lines)


def _scenario(edit: Splice, check: GreenCheck) -> Scenario:
    return check.scenario([edit], [edit.path])


def _in_turns(rows: Iterable[Iterable[Mutant]]) -> Iterator[Mutant]:
    return filter(None, chain.from_iterable(zip_longest(*rows)))


class WeakerTests:
    def __init__(self, comparison: Comparison, tests: Tests) -> None:
        self._comparison, self._tests, self._diff = comparison, tests, comparison.diff
        self._before = [each for each in comparison.affected if Duty.TEST in each.duties]
        self._checks = [each for each in comparison.head.green if Duty.TEST in each.duties]
        self._of_tests = [each for each in self._diff.files.values() if _is_of_tests(each)]

    @cached_property
    def _code(self) -> dict[str, list[Code]]:
        code = _functions(self._comparison.head, self._checks)
        # Once its last test is gone, no check reads a module.
        for name, own in self._old_code.items():
            for path in {self._diff.new_path(each.source.path) for each in own}:
                source = self._comparison.head.source.get(path)
                if source and all(path not in check.read for check in self._checks):
                    text = text_of(Path(self._comparison.head.top, path).read_bytes())
                    same = (f for f in functions_in(text, source.language) if f.name == name)
                    code.setdefault(name, []).extend(Code(source, text, each) for each in same)
        return code

    @cached_property
    def _old_code(self) -> dict[str, list[Code]]:
        return _functions(self._comparison.base, self._before)

    def _edited_in(self, changed: ChangedFile) -> Iterator[Edited]:
        removed, edited = set(self._tests.removed), self._tests.edited
        own = set[Hunk]()
        for old in tests_in(self._comparison.base, changed.old_path):
            assert old.test
            lines = old.test.text.split("\n")
            above = next(
                (at for at, line in enumerate(lines) if not line.strip().startswith("@")), 0
            )
            first, last = old.test.line - above, old.test.line + len(lines) - above
            hunks = [
                h
                for h in changed.hunks
                if h.old_line < last and first < h.old_line + max(len(h.old), 1)
            ]
            own.update(hunks)
            new = edited.get(old)
            weaker = [
                h for h in hunks if _takes_away(h) or any(map(_ENDS_A_TEST_EARLY.search, h.new))
            ]
            if can_run(old) and (old in removed or (new and weaker)):
                hunk = [*weaker, *hunks, *changed.hunks][0]
                gone = [line for each in weaker for line in each.old if line in lines]
                names = _NAME.findall("\n".join([*gone, old.test.text]))
                name = (new or old).name
                yield Edited(name, hunk, list(dict.fromkeys(names)), old in removed)
        for hunk in (h for h in changed.hunks if h not in own and _takes_away(h)):
            names = _NAME.findall("\n".join([*hunk.old, *changed.old_lines]))
            if _is_of_tests(changed) and changed.file.is_code and not changed.is_gone:
                yield Edited(changed.path, hunk, list(dict.fromkeys(names)))

    @cached_property
    def _edited(self) -> list[Edited]:
        """But for those that have a finding, and those of a feature that went with them."""
        read = {path for check in self._before for path in check.read}
        files = (each for each in self._diff.files.values() if each.old_path in read)
        told = {name for each in self._comparison.findings for name in each.cases}
        every = [
            each for changed in files for each in self._edited_in(changed) if each.name not in told
        ]
        went = self._old_code.keys() - self._code.keys() if every else set()
        return [each for each in every if not (each.is_gone and went.intersection(each.names))]

    def _mutants_of(self, edited: Edited) -> Iterator[Mutant]:
        names, seen = list(edited.names), set[str]()
        for depth in range(_DEPTH + 1):
            found = [
                code for name in names if name not in seen for code in self._code.get(name, ())
            ]
            seen.update(names)
            yield from _in_turns(
                [
                    Mutant(edited, code, Splice(code.source.path, at, text, length), depth == 0)
                    for at, length, text in wrong_results(code.function, code.source.language)
                ]
                for code in found
            )
            names = list(
                dict.fromkeys(n for code in found for n in _NAME.findall(code.function.code))
            )

    def _at_the_base(self, mutant: Mutant) -> Splice | None:
        """The same edit in a function that is as it was. If its test went, any edit there."""
        function, old_path = mutant.code.function, self._diff.old_path(mutant.edit.path)
        for code in self._old_code.get(function.name, ()) if mutant.is_direct else ():
            if code.source.path == old_path and code.function.code == function.code:
                at = mutant.edit.at - function.at + code.function.at
                return mutant.edit._replace(path=old_path, at=at)
            own = wrong_results(function, code.source.language)[0]
            is_first = (own.at, own.text) == (mutant.edit.at, mutant.edit.text)
            if code.source.path == old_path and mutant.edited.is_gone and is_first:
                for at, length, text in wrong_results(code.function, code.source.language)[:1]:
                    return Splice(old_path, at, text, length)
        return None

    def _old_tests(self, check: GreenCheck) -> Scenario:
        return as_at_the_base(self._comparison, self._of_tests, check)

    @cached_property
    def _old_tests_pass(self) -> bool:
        """On the change's code."""
        if not self._of_tests or not self._checks:
            return False
        return all(c.run(self._old_tests(c), "the base's tests").passed for c in self._checks)

    def _rejected_before(self, mutant: Mutant) -> tuple[str, str] | None:
        """The check that rejects it with the base's tests, and the command that shows that."""
        comparison, tried = self._comparison, list[tuple[Side, GreenCheck, Scenario]]()
        if self._old_tests_pass:
            for check in self._checks:
                old = self._old_tests(check)
                both = check.scenario(
                    [mutant.edit, *old.edits[: -1 if check.seen.commits else None]],
                    [mutant.edit.path],
                )
                tried.append((comparison.head, check, both))
        elif edit := self._at_the_base(mutant):
            tried += ((comparison.base, each, _scenario(edit, each)) for each in self._before)
        for side, check, scenario in tried:
            if comparison.rejects(side, check, scenario, _WHAT):
                return check.check.name, check.command(scenario)
        return None

    def _try(self, mutant: Mutant) -> bool:
        comparison, planted = self._comparison, partial(_scenario, mutant.edit)
        if not all(check.run(planted(check), _WHAT).passed for check in self._checks):
            return False
        before, source = self._rejected_before(mutant), mutant.code.source
        proof = before and comparison.passes(planted, _WHAT, None, [source])
        if not before or not proof:
            return False
        name, hunk = mutant.edited.name, mutant.edited.hunk
        what = "is gone" if mutant.edited.is_gone else "has changed"
        text = f"{name} {what}. The base's tests reject {mutant.told}, and now CI passes it."
        subjects = [name, source.path]
        comparison.found(
            name, hunk, causes.TESTS_WEAKER, text, proof, before[1], subjects, before[0]
        )
        return True

    def _compare_results(self) -> None:
        mutants = _in_turns(
            islice(self._mutants_of(each), 4 * _MOST_WRONG_RESULTS) for each in self._edited
        )
        tried, proved = set[Splice](), set[Hunk]()
        for mutant in mutants:
            if (
                mutant.edit in tried
                or mutant.edited.hunk in proved
                or len(tried) >= _MOST_WRONG_RESULTS
            ):
                continue
            if self._old_tests_pass or self._at_the_base(mutant):
                tried.add(mutant.edit)
                proved |= {mutant.edited.hunk} if self._try(mutant) else set()

    def _ask(self, targets: Sequence[Target], cause: causes.Cause, text: str, command: str) -> None:
        first, names = targets[0], [target.name for target in targets]
        assert first.test
        last = first.test.line + first.test.text.count("\n")
        own = (h for h in self._diff.hunks_of(first.path) if h.touches(first.test.line, last))
        hunk = next(own, Hunk(first.path, first.test.line, 1))
        hunk = hunk._replace(line=max(hunk.line, first.test.line))
        proof = Proof(command, text)
        self._comparison.found(
            names[0], hunk, cause, f"{few_of(names, _MOST_NAMED)}:", proof, None, names
        )

    def _ask_about_new_tests(self) -> None:
        """They are tried on the base's code."""
        read = {path for check in self._checks for path in check.read}
        code = [
            each
            for each in self._diff.files.values()
            if each.file.is_code and not _is_of_tests(each)
        ]
        edited = [
            each for each in self._tests.edited.values() if can_run(each) and each.path in read
        ]
        added = [each for each in self._tests.added if can_run(each) and each.path in read]
        is_altered = any(
            each.path in read
            and without_layout(text_of(each.before)) != without_layout(text_of(each.after))
            for each in code
        )
        if (
            not is_altered
            or not (added or self._edited)
            or not all(is_among_tests(t.path) for t in edited + added)
        ):
            return
        checks = [c for c in self._checks if any(each.path in c.read for each in edited + added)]
        checks = [check for check in checks if check.runs_tests]
        scenarios = {check: as_at_the_base(self._comparison, code, check) for check in checks}
        runs = {check: check.run(scenarios[check], "the base's code") for check in checks}
        if red := [check for check in checks if runs[check].attempt.rejected]:
            if edited and self._edited and not self._old_tests_pass:
                text = "it rejects the base's code, and the base's tests reject the change's."
                self._ask(
                    edited, causes.EXPECTATION_CHANGED, text, red[0].command(scenarios[red[0]])
                )
        elif (
            checks
            and all(run.passed for run in runs.values())
            and (added or not self._old_tests_pass)
        ):
            text = "it passes on the base's code too."
            command = checks[0].command(scenarios[checks[0]])
            self._ask(added or edited, causes.PASS_WITHOUT_THE_CODE, text, command)

    def compare(self) -> None:
        if not self._before:
            return
        count = len(self._comparison.findings)
        self._compare_results()
        if len(self._comparison.findings) == count:
            self._ask_about_new_tests()
