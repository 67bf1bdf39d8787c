"""What an audit found, and what it could not try."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.audit.missing import Missing
from unearned.checks.audit.steps import StepReport
from unearned.checks.gates.result import Logic
from unearned.checks.model import guards
from unearned.checks.model.findings import (
    FINDINGS_LABEL,
    Finding,
    outcome_of,
    urgency,
    worst_first,
)
from unearned.checks.model.guards import GuardMap
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.verdicts import NotAudited, Verdict, exit_code
from unearned.checks.repairs.draft import Patch
from unearned.errors import ExitCode
from unearned.protocol import Outcome

LABEL = "audit"  # what a baseline calls the suite of every check


class JobReport(NamedTuple):
    title: str  # which job, and which leg of it
    notes: Sequence[str]  # on its set-up
    runs: int  # of set-up steps


class AuditReport(NamedTuple):
    path: str  # of its file, or else of the workflows
    checks: Sequence[ScoreReport]
    not_run: Sequence[str] = ()  # after Ctrl-C
    not_selected: Sequence[str] = ()  # by --only
    is_live: bool = False
    # The live checks that have no verdict. Those that were tried are among `checks` too.
    not_audited: Sequence[NotAudited] = ()
    jobs: Sequence[JobReport] = ()
    steps: Sequence[StepReport] = ()  # every `run:` step of the workflows
    no_sandbox: str = ""  # why none could be made, and the fix
    map: GuardMap | None = None  # of a live audit
    is_only_a_map: bool = False
    logic: Logic = Logic()  # of a live audit
    is_interrupted: bool = False
    is_out_of_time: bool = False  # of --budget
    patch: Patch | None = None
    missing: Missing = Missing()
    not_mapped: Sequence[NotAudited] = ()  # though their checks were probed

    @property
    def judged(self) -> list[ScoreReport]:
        """Those that bear on the exit code. A file's own check does even with no score."""
        names = {each.name for each in self.not_audited}
        return [check for check in self.checks if check.name not in names]

    @property
    def all_not_audited(self) -> list[NotAudited]:
        """With the gates and the maps, which are no checks."""
        return [*self.not_audited, *self.logic.not_played, *self.not_mapped]

    @property
    def audited(self) -> int:
        return sum(check.has_verdict for check in self.judged)

    @property
    def found(self) -> int:
        return len(self.judged) + len(self.not_audited) + len(self.not_run)

    @property
    def runs(self) -> int:
        probes, set_up = sum(each.runs for each in self.checks), sum(job.runs for job in self.jobs)
        proofs = self.patch.runs if self.patch else 0
        return probes + set_up + self.logic.runs + proofs + (self.map.runs if self.map else 0)

    @property
    def workflow_findings(self) -> list[Finding]:
        """Those that no check's verdict tells of."""
        told = {check.name for check in self.judged if check.cannot_fail}
        return [each for each in self.logic.findings if each.accepted or each.about not in told]

    @property
    def map_findings(self) -> list[Finding]:
        return self.map.findings() if self.map else []

    @property
    def findings(self) -> list[Finding]:
        """Of every kind, with what is open or accepted. The most urgent come first."""
        findings = [*self.workflow_findings, *worst_first(self.judged), *self.map_findings]
        return sorted(findings, key=urgency)

    @property
    def is_unmeasured(self) -> bool:
        is_mapped = bool(self.map and self.map.is_measured)
        return not (is_mapped if self.is_only_a_map else self.audited)

    @property
    def has_finding(self) -> bool:
        of_checks = any(check.has_finding for check in self.judged)
        return of_checks or bool(self.map_findings or self.logic.open_findings)

    @property
    def unanswered(self) -> list[str]:
        """The names of all that was attempted, and has no answer."""
        names = [check.name for check in self.judged if check.gap is Verdict.NO_SCORE]
        names += (each.name for each in self.all_not_audited if each.gap is Verdict.NO_SCORE)
        entries = self.map.entries if self.map else ()
        names += (f"the map of {entry.duty.heading}" for entry in entries if entry.is_open)
        return list(dict.fromkeys([*names, *self.not_run]))

    @property
    def exit_code(self) -> ExitCode:
        """After Ctrl-C the process exits by the signal, and its report claims nothing."""
        is_cut_short = self.is_interrupted or self.is_out_of_time
        is_open = is_cut_short or self.is_unmeasured or self.unanswered
        has_finding = self.has_finding and not self.is_interrupted
        return exit_code(has_finding, [Verdict.NO_SCORE] if is_open else [])

    @property
    def _is_whole(self) -> bool:
        return self.is_live and not self.is_only_a_map and not self.not_selected

    def outcomes(self) -> list[Outcome]:
        """A map of only some of the checks is no baseline for the whole."""
        outcomes = [check.outcome() for check in self.checks]
        if self.map and not self.not_selected:
            outcomes += self.map.outcomes()
        if self._is_whole and (self.has_finding or not self.is_unmeasured):
            outcomes.append(outcome_of(self.findings))
        return outcomes

    def expects(self, row: Outcome) -> bool:
        """Whether it is news that this report lacks a row of the baseline."""
        if row.suite == FINDINGS_LABEL:
            return self._is_whole
        if row.suite == guards.LABEL:
            return self.map is not None and not self.not_selected
        is_selected = not self.is_only_a_map and row.subject not in self.not_selected
        return row.suite == LABEL and is_selected
