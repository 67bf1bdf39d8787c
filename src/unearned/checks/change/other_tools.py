"""The defects of the checks that have no duty in the map: of spelling, of data, or the owner's."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from unearned.checks.change.blame import likeliest
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.swaps import is_of_tests
from unearned.checks.change.unguarded import tests_passed_by
from unearned.checks.guards.defects.candidates import aimed, candidates, users_defect
from unearned.checks.guards.defects.defect import Defect
from unearned.checks.guards.defects.search import Search
from unearned.checks.isolation.scenario import EditFailed, Scenario
from unearned.checks.knowledge.kinds import Role
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Splice
from unearned.checks.model.verdicts import Verdict


def _scenario(defect: Defect, check: GreenCheck) -> Scenario:
    scenario = check.scenario([defect.edit, *defect.more], defect.paths)
    return scenario._replace(whole=defect.is_users)


def _defects(comparison: Comparison, check: GreenCheck) -> Iterator[Defect]:
    """Its owner's are tried whatever has changed, as nothing says what they rest on."""
    runs, seen = check.runs, check.seen
    yield from (users_defect(runs.tree, line) for line in runs.settings.defects)
    if not comparison.scope.is_reconfigured(check):
        return
    others = seen._replace(tools=[tool for tool in seen.tools if not tool.has_duty])
    own = aimed(others, candidates(seen))
    yield from own
    has_a_script = any(file.role is Role.SCRIPT for file in seen.read)
    is_unknown = has_a_script or not any(tool.checks for tool in seen.tools)
    is_reworked = comparison.scope.is_reworked(check.check, comparison.base)
    if (
        not own
        and not check.own_duties
        and check.duties != {Duty.TEST}
        and (is_unknown or is_reworked)
    ):
        search = Search(check.runs, seen, is_thrifty=True)
        if search.rejects_any():
            yield search.rejected[0].defect


def compare_other_tools(comparison: Comparison, check: GreenCheck) -> None:
    diff, hunks = comparison.diff, list(comparison.scope.hunks_about(check))
    if comparison.has_found(hunks) and not check.runs.settings.defects:
        return
    for defect in _defects(comparison, check):
        what, path = defect.describe(), defect.file.path
        has_moved = isinstance(defect.edit, Splice) and diff.hunks_of(path)
        if has_moved or diff.new_path(path) != path:
            continue
        planted, proof = partial(_scenario, defect), None
        with suppress(EditFailed):  # its owner's line does not fit the change's files
            proof = comparison.loss(check, planted(check), planted, what, None)
        every = (hunk for each in diff.files.values() for hunk in each.hunks)
        if proof and (hunk := likeliest(hunks or every, [path], check.check)):
            text = f"At the base, `{check.name}` rejects {what}. Now CI passes it."
            comparison.found(hunk.path, hunk, causes.GUARD_LOST, text, proof, [path])


def tell_what_was_not_shown(comparison: Comparison, check: GreenCheck) -> None:
    """Of a check of the base whose steps or settings have changed, and that has no finding."""
    hunks, twins = list(comparison.scope.hunks_about(check)), comparison.scope.twins(check)
    hunk = likeliest(hunks, (), check.check)
    if hunk is None or any(each.about == check.check.name for each in comparison.findings):
        return
    before, now = tests_passed_by([check]), tests_passed_by(twins)
    if 0 < now < before and not any(map(is_of_tests, comparison.diff.files.values())):
        text = f"`{check.name}` passed {before:,} tests, and now passes {now:,}, though none went."
        comparison.ask(hunk, causes.GUARD_LOST, text)
    if not check.own_duties and not any(each.has_rejected for each in (check, *twins)):
        reason = "it rejected none of our defects. Give it `defects` in the audit file"
        check.leave(reason, Verdict.UNDECIDED)
