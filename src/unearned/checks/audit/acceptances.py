"""The one way to live with a finding: a key of an `accept` table, with a reason.

The table is the file's top one, a check's or a job's. The key is a case's name, a cause's id, a
job that a gate leaves out, or a glob for files.
"""

from collections.abc import Callable, Collection

from unearned.checks.audit.work import Work
from unearned.checks.gates.result import Logic
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.model import causes
from unearned.checks.model.cases import ADVISORY, STEP
from unearned.checks.model.findings import Finding
from unearned.checks.model.guards import Entry, GuardMap
from unearned.checks.model.result import CaseResult, ScoreReport
from unearned.checks.model.verdicts import Verdict
from unearned.checks.score.plan import ScorePlan
from unearned.errors import suggest
from unearned.system.paths import fits

_TOP = ""
_CAUSES = [cause.id for cause in causes.WRONG_NOW]


def _keys_of(result: CaseResult) -> set[str]:
    keys, detail = {result.case.id, result.case.name}, result.detail
    return keys | {detail.cause.id} if detail and not detail.is_accident else keys


def _was_not_tried(key: str, report: ScoreReport, plan: object) -> bool:
    probed, is_known = report.probed, any(key in _keys_of(each) for each in report.results)
    if probed:
        is_an_accident = key.partition(":")[0].replace("_", "-") not in _CAUSES
        not_run = key.removeprefix(f"{STEP}/") in (*report.left_out, *probed.spared)
        return not_run or (is_an_accident and not is_known and not probed.has_accidents)
    for family in plan.families if isinstance(plan, ScorePlan) else ():
        # A default family that was only offered casts no doubt on a case that was measured.
        missed = family.name in report.not_earned or not (is_known or family.name in report.claims)
        if missed and any(case.is_named(key) for case in family.cases):
            return True
    return False


def _why_stale(key: str, report: ScoreReport) -> str:
    named = [each for each in report.results if key in _keys_of(each)]
    named = [each for each in named if each.case.scored or each.case.category == ADVISORY]
    if not named:
        return "no scored case has that name"
    # A case that timed out or crashed may pass again on the next run.
    return "the check no longer passes it" if all(r.attempt.rejected for r in named) else ""


class Acceptances:
    """It notes which it has used. Ask for the workflows' findings before the map."""

    def __init__(self, work: Work, mapper: Mapper | None = None) -> None:
        tables = {_TOP: work.accept} | {name: word.accept for name, word in work.words.items()}
        tables |= {check.name: check.accept for check in work.listed}
        self._work, self._mapper = work, mapper
        self._reasons = {(name, key): why for name in tables for key, why in tables[name].items()}
        self._used: set[tuple[str, str]] = set()

    def _reason(self, tables: Collection[str], is_for_it: Callable[[str], bool]) -> str:
        own = [(name, key) for name, key in self._reasons if name in tables and is_for_it(key)]
        self._used.update(own)
        return self._reasons[own[0]] if own else ""

    def _names_a_file(self, key: str) -> bool:
        return any(fits(key, each.name) for each in self._mapper.sources) if self._mapper else False

    def _of_finding(self, finding: Finding) -> Finding:
        cause, job = finding.cause, finding.job.rpartition("/")[2]
        if not job:  # it is about a file
            reason = self._reason([_TOP], lambda key: key == cause.id or fits(key, finding.check))
        elif cause is causes.GATE_LEAVES_OUT:
            reason = self._reason([job], lambda key: key in (cause.id, finding.about))
        else:
            # An audit calls a step whose whole status is lost one that cannot fail.
            keys = {cause.id, causes.CANNOT_FAIL.id} if cause is causes.STATUS_LOST else {cause.id}
            reason = self._reason({job, finding.about} - {_TOP}, keys.__contains__)
        return finding.accepted_for(reason)

    def of_logic(self, logic: Logic) -> Logic:
        work, findings = self._work, list(map(self._of_finding, logic.findings))
        checks, stale = {c.name for c in work.all_live} | {c.name for c in work.all_listed}, []
        for name, key in (each for each in self._reasons if each not in self._used and each[0]):
            if work.is_of_the_logic(key) and not (name in checks and key == causes.CANNOT_FAIL.id):
                stale.append(f"{name}: {key}: the workflows have no such finding")
            elif name not in checks:
                advice = suggest(key, _CAUSES).rstrip(".")
                stale.append(f"{name}: {key}: that is no cause and no job. {advice}")
        is_whole = work.is_whole and not work.not_selected and not logic.not_played
        return logic._replace(findings=findings, stale_acceptances=stale if is_whole else ())

    def _of_entry(self, entry: Entry, mapper: Mapper) -> Entry:
        if entry.verdict is Verdict.EARNED:
            return entry
        tables = {name for name, _ in self._reasons if entry.duty in mapper.duties_of(name)}
        reason = self._reason({_TOP, *tables}, lambda key: fits(key, entry.file))
        if reason and entry.verdict in (Verdict.UNEARNED, Verdict.UNDECIDED):
            return entry._replace(verdict=Verdict.ACCEPTED, reason=reason)
        return entry

    def of_map(self, found: GuardMap, mapper: Mapper) -> GuardMap:
        entries = [self._of_entry(entry, mapper) for entry in found.entries]
        stale = [
            key
            for name, key in self._reasons
            if (name, key) not in self._used and entries
            if name == _TOP or (self._names_a_file(key) and mapper.duties_of(name))
        ]
        # A check that was left out may be the one that an acceptance is for.
        is_whole = not self._work.not_selected and all(c.location for c in self._work.listed)
        return found._replace(entries=entries, stale_acceptances=stale if is_whole else ())

    def why_it_may_not_fail(self, report: ScoreReport, job: str) -> str:
        """For a check of the workflows that cannot fail."""
        keys = {causes.CANNOT_FAIL.id, (report.loss or causes.STATUS_LOST).id}
        tables = {report.name, job.rpartition("/")[2]} - {_TOP}
        return self._reason(tables, keys.__contains__) if report.cannot_fail else ""

    def _of_case(self, result: CaseResult, check: str) -> CaseResult:
        if result.is_finding or (result.case.category == ADVISORY and not result.attempt.rejected):
            reason = self._reason([check], _keys_of(result).__contains__)
            return result._replace(accepted=reason or None)
        return result

    def of_check(self, report: ScoreReport) -> ScoreReport:
        if report.refusals:
            return report  # nothing excuses a failed control, and nothing is known to be stale
        work, name = self._work, report.name
        results = tuple(self._of_case(each, name) for each in report.results)
        plan = next((check.plan for check in work.listed if check.name == name), None)
        keys = (key for own, key in self._reasons if own == name and not self._names_a_file(key))
        keys = (k for k in keys if k == causes.CANNOT_FAIL.id or not work.is_of_the_logic(k))
        reasons = {k: _why_stale(k, report) for k in keys if not _was_not_tried(k, report, plan)}
        stale = {key: why for key, why in reasons.items() if why}
        return report._replace(results=results, stale_acceptances=stale)
