"""The defects of the checks that have no duty in the map: of spelling, of data, or the owner's."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from unearned.checks.change.comparison import Comparison, likeliest
from unearned.checks.change.sides import GreenCheck
from unearned.checks.guards.defects.candidates import aimed, candidates, users_defect
from unearned.checks.guards.defects.defect import Defect
from unearned.checks.guards.defects.search import Search
from unearned.checks.isolation.scenario import EditFailed, Scenario
from unearned.checks.knowledge.kinds import Role
from unearned.checks.model import causes
from unearned.checks.model.edits import Splice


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
    if not own and not check.own_duties and (has_a_script or not any(t.checks for t in seen.tools)):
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
        at_base = _scenario(defect, check)
        with suppress(EditFailed):  # its owner's line does not fit the change's files
            proof = comparison.passes(partial(_scenario, defect), what, None)
            if proof and comparison.rejects(comparison.base, check, at_base, what):
                every = (hunk for each in diff.files.values() for hunk in each.hunks)
                hunk = likeliest(hunks or every, [path], check.check)
                text = f"At the base, `{check.name}` rejects {what}. Now CI passes it."
                command, name = check.command(at_base), check.check.name
                assert hunk
                comparison.found(
                    hunk.path, hunk, causes.GUARD_LOST, text, proof, command, [path], name
                )
