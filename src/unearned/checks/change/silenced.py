"""The change itself as the defect: it is red once its new marks or settings are taken back."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from unearned.checks.change.comparison import Comparison, Proof
from unearned.checks.change.diff import ChangedFile, Hunk
from unearned.checks.change.settings import files_omitted, floors_in, rules_turned_off
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.change.swaps import as_at_the_base
from unearned.checks.ci.github.workflows import is_workflow
from unearned.checks.isolation.scenario import Run
from unearned.checks.knowledge.kinds import is_among_tests
from unearned.checks.knowledge.rules import INLINE_MARK
from unearned.checks.model import causes
from unearned.checks.model.attempt import ending_of
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Splice
from unearned.errors import few_of
from unearned.system.shell.quoting import program, shell_line

_ALIKE = 0.6  # of a line before and after an edit
_WITHOUT_MARKS = "its new marks taken back"
_USUAL = "That is usual in a test, or on a new line with its rule named."
_OTHER_SETTINGS = "The check's settings or tools changed too."


class Mark(NamedTuple):
    """One that silences a tool for a line."""

    changed: ChangedFile
    line: int
    text: str
    is_on_old_code: bool
    names_a_rule: bool

    @property
    def is_in_a_test(self) -> bool:
        """Tests break rules on purpose."""
        return is_among_tests(self.changed.path)

    @property
    def is_likely_a_cover(self) -> bool:
        return not self.is_in_a_test and (self.is_on_old_code or not self.names_a_rule)

    @property
    def place(self) -> str:
        return f"{self.changed.path}:{self.line}"


def _marks_in(changed: ChangedFile, went: list[str]) -> Iterator[Mark]:
    """Not one that was there before. Its line is then taken from those that `went` with a mark."""
    before = set(map(str.strip, changed.old_lines))
    for hunk in changed.hunks:
        old = [line.strip() for line in hunk.old]
        for number, line in enumerate(hunk.new, hunk.line):
            mark = INLINE_MARK.search(line)
            if mark is None:
                continue
            same = [each for each in went if mark[0].strip() in each]
            if earlier := get_close_matches(line.strip(), went, 1, _ALIKE) or same:
                went.remove(earlier[0])
                continue
            # One on a line of its own is for the next.
            code = (line[: mark.start()].strip() or "".join(changed.lines[number:][:1])).strip()
            is_old = code in before or bool(get_close_matches(code, old, 1, _ALIKE))
            yield Mark(changed, number, mark[0].strip(), is_old, any(mark.groups()))


def _unmarked(mark: Mark) -> Splice:
    """A mark on a line of its own leaves a comment, so that each line keeps its number."""
    line = mark.changed.lines[mark.line - 1]
    comment = "# Plain." if mark.text.startswith("#") else "// Plain."
    rest = INLINE_MARK.sub("", line) or line.replace(mark.text, comment)
    return mark.changed.with_lines(mark.line, 1, [rest])


def _take_back(
    comparison: Comparison, check: GreenCheck, marks: Sequence[Mark], doubt: str
) -> Sequence[Mark]:
    """Gives those that hide a failure."""
    edits = [_unmarked(mark) for mark in sorted(marks, key=lambda each: -each.line)]
    scenario = check.scenario(edits, list(dict.fromkeys(edit.path for edit in edits)))
    if not marks or not check.rejects(scenario, _WITHOUT_MARKS):
        return ()
    run = check.run(scenario, _WITHOUT_MARKS)
    numbers = set(map(int, re.findall(r"\b\d{1,9}\b", check.news_in(run))))
    marks = [mark for mark in marks if numbers & {mark.line, mark.line + 1}] or marks
    path, places = marks[0].changed.path, few_of([mark.place for mark in marks], 3)
    text = f"Without `{marks[0].text}` at {places}, `{check.name}` {ending_of(run.attempt)}."
    proof = Proof(check.command(scenario), doubt, check=check.check.name)
    comparison.found(path, Hunk(path, marks[0].line, 1), causes.SILENCED, text, proof)
    return marks


def compare_marks(comparison: Comparison) -> None:
    files = [each for each in comparison.diff.files.values() if each.file.is_code]
    old = (line.strip() for each in files for hunk in each.hunks for line in hunk.old)
    went = list(filter(INLINE_MARK.search, old))
    every = [mark for each in files for mark in _marks_in(each, went)]
    left = [mark for mark in every if not (mark.is_in_a_test and mark.names_a_rule)]
    for before in (each for each in comparison.affected if each.duties & {Duty.LINT, Duty.TYPE}):
        doubt = _OTHER_SETTINGS if comparison.scope.is_reconfigured(before) else ""
        for check in comparison.scope.twins(before):
            marks = [mark for mark in left if mark.changed.path in check.read]
            firm = [mark for mark in marks if mark.is_likely_a_cover]
            soft = [mark for mark in marks if mark not in firm]
            told = [
                *_take_back(comparison, check, firm, doubt),
                *_take_back(comparison, check, soft, doubt or _USUAL),
            ]
            left = [mark for mark in left if mark not in told]


def _red_with_old_settings(
    comparison: Comparison, before: GreenCheck, changed: ChangedFile, mixed: Side
) -> Iterator[tuple[Run, str]]:
    """Each run that is red twice, with only what it printed anew, and its command."""
    if is_workflow(changed.path):
        if run := mixed.red_run(before.check):
            yield run, f"{program()} replay {shell_line(mixed.replay_words(before.check.name))}"
        return
    for check in comparison.scope.twins(before):
        scenario = check.scenario(as_at_the_base(comparison.at.commit, [changed], check))
        what = "the base's settings"
        if check.rejects(scenario, what):
            run = check.run(scenario, what)
            yield run._replace(printed=check.news_in(run).split("\n")), check.command(scenario)


def compare_settings(comparison: Comparison, before: GreenCheck, mixed: Side) -> None:
    """`mixed` has the base's workflows and the change's files.

    Old settings may not fit new code at all. So the failure must name the floor, or else the rule
    and a changed file.
    """
    diff, hunks = comparison.diff, list(comparison.scope.hunks_about(before))
    code = [os.path.basename(each.path) for each in diff.files.values() if each.file.is_code]
    floors = {floor.hunk: floor for floor in floors_in(hunks, diff) if Duty.TEST in before.duties}
    for hunk in hunks if code else ():
        rules = rules_turned_off(hunk, diff) if before.duties - {Duty.TEST} else []
        omitted = files_omitted(hunk, diff) if Duty.TEST in before.duties else []
        if not (rules or omitted or hunk in floors) or comparison.has_found([hunk]):
            continue
        for run, command in _red_with_old_settings(
            comparison, before, diff.files[hunk.path], mixed
        ):
            news = "\n".join(run.printed)
            named = [rule for rule in rules if rule in news and any(name in news for name in code)]
            is_under = hunk in floors and re.search(rf"\b{re.escape(floors[hunk].old)}\b", news)
            named += (path for path in omitted if os.path.basename(path) in news)
            if named or is_under:
                why = floors[hunk].told if is_under else f"The change leaves out {', '.join(named)}"
                text = f"{why}. With that taken back, `{before.name}` {ending_of(run.attempt)}."
                proof = Proof(command, check=before.check.name)
                comparison.found(hunk.path, hunk, causes.SILENCED, text, proof)
                break
