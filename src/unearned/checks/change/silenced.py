"""The change itself as the defect: it is red once its new marks or settings are taken back."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from unearned.checks.change.comparison import Comparison, Proof
from unearned.checks.change.diff import ChangedFile, Hunk
from unearned.checks.change.loosened import floors_in, rules_turned_off
from unearned.checks.change.restoring import as_at_the_base
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.ci.github.workflows import is_workflow
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.knowledge.kinds import is_among_tests
from unearned.checks.knowledge.rules import INLINE_MARK
from unearned.checks.model import causes
from unearned.checks.model.attempt import ending_of
from unearned.checks.model.duties import Duty
from unearned.errors import few_of
from unearned.system.shell.quoting import program, shell_line

_ALIKE = 0.6  # of a line before and after an edit
_NEW_AND_NAMED = "The line is new, and the mark names its rule."
_OTHER_SETTINGS = "The check's settings or tools changed too."


class Mark(NamedTuple):
    """One that silences a tool for a line."""

    changed: ChangedFile
    line: int
    text: str
    is_on_old_code: bool
    names_a_rule: bool

    @property
    def place(self) -> str:
        return f"{self.changed.path}:{self.line}"


def _marks_in(changed: ChangedFile, moved: set[str]) -> Iterator[Mark]:
    """Not one that stood on the line before its edit."""
    for hunk in changed.hunks:
        old = [line.strip() for line in hunk.old]
        spare = sum(bool(INLINE_MARK.search(line)) for line in old)
        for number, line in enumerate(hunk.new, hunk.line):
            mark = INLINE_MARK.search(line)
            if mark is None or line.strip() in moved:
                continue
            spare -= 1
            # One on a line of its own is for the next.
            code = (
                line[: mark.start()].strip() or "".join(changed.lines[number : number + 1]).strip()
            )
            is_old = code in map(str.strip, changed.old_lines) or get_close_matches(
                code, old, 1, _ALIKE
            )
            if spare < 0:
                yield Mark(changed, number, mark[0].strip(), bool(is_old), any(mark.groups()))


def _without(marks: Sequence[Mark], check: GreenCheck) -> Scenario:
    """Each line keeps its number."""
    edits = []
    for mark in sorted(marks, key=lambda each: -each.line):
        line = mark.changed.lines[mark.line - 1]
        rest = INLINE_MARK.sub("", line) or line.replace(
            mark.text, f"{mark.text.split()[0][:2]} Plain."
        )
        edits.append(mark.changed.with_lines(mark.line, 1, [rest.replace("/* Plain", "// Plain")]))
    return check.scenario(edits, list(dict.fromkeys(mark.changed.path for mark in marks)))


def _news(run: Run, check: GreenCheck) -> str:
    usual = set(check.seen.run.printed)
    return "\n".join(line for line in run.printed if line not in usual)


def compare_marks(comparison: Comparison) -> None:
    """Tests are left out, since they break rules on purpose."""
    files = [each for each in comparison.diff.files.values() if each.file.is_code]
    moved = {line.strip() for each in files for hunk in each.hunks for line in hunk.old}
    left = [m for each in files if not is_among_tests(each.path) for m in _marks_in(each, moved)]
    for before in comparison.affected:
        for check in (
            comparison.scope.twins(before) if before.duties - {Duty.TEST, Duty.FORMAT} else ()
        ):
            marks = [mark for mark in left if mark.changed.path in check.read]
            firm = [mark for mark in marks if mark.is_on_old_code or not mark.names_a_rule]
            for own in filter(None, (firm, [mark for mark in marks if mark not in firm])):
                scenario, what = _without(own, check), "its new marks taken back"
                if not comparison.rejects(comparison.head, check, scenario, what):
                    continue
                run = check.run(scenario, what)
                named = [
                    m for m in own if re.search(rf"\b({m.line}|{m.line + 1})\b", _news(run, check))
                ]
                first, places = (named or own)[0], [mark.place for mark in named or own]
                left = [mark for mark in left if mark not in (named or own)]
                doubt = "" if own is firm else _NEW_AND_NAMED
                doubt = _OTHER_SETTINGS if comparison.scope.is_reconfigured(before) else doubt
                text = f"Without `{first.text}` at {few_of(places, 3)}, `{check.name}` "
                text += f"{ending_of(run.attempt)}."
                hunk, proof = (
                    Hunk(first.changed.path, first.line, 1),
                    Proof(check.command(scenario), doubt),
                )
                comparison.found(
                    hunk.path,
                    hunk,
                    causes.SILENCED,
                    text,
                    proof,
                    None,
                    [hunk.path],
                    check.check.name,
                )


def _red_with_old_settings(
    comparison: Comparison, before: GreenCheck, changed: ChangedFile, mixed: Side
) -> Iterator[tuple[Run, str]]:
    """Each run that is red twice, with only what it printed anew, and its command."""
    if is_workflow(changed.path):
        if run := mixed.red_run(before.check):
            yield run, f"{program()} replay {shell_line(mixed.replay_words(before.check.name))}"
        return
    for check in comparison.scope.twins(before):
        scenario, what = as_at_the_base(comparison, [changed], check), "the base's settings"
        if comparison.rejects(comparison.head, check, scenario, what):
            run = check.run(scenario, what)
            yield run._replace(printed=_news(run, check).split("\n")), check.command(scenario)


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
        if not (rules or hunk in floors) or comparison.has_found([hunk]):
            continue
        for run, command in _red_with_old_settings(
            comparison, before, diff.files[hunk.path], mixed
        ):
            news = "\n".join(run.printed)
            named = [rule for rule in rules if rule in news and any(name in news for name in code)]
            is_under = hunk in floors and re.search(rf"\b{re.escape(floors[hunk].old)}\b", news)
            if named or is_under:
                why = floors[hunk].told if is_under else f"It turns off {', '.join(named)}"
                text = f"{why}. With that taken back, `{before.name}` {ending_of(run.attempt)}."
                name = before.check.name
                comparison.found(hunk.path, hunk, causes.SILENCED, text, Proof(command), check=name)
                break
