"""`probe`: the healthy run, a defect that it rejects, the faults, and the healthy run again."""

import os
from collections.abc import Iterable, Mapping, Sequence

from unearned.checks.accidents.fault import Fault
from unearned.checks.accidents.judge import Flaky, Judge, fault_case
from unearned.checks.accidents.order import faults_for
from unearned.checks.guards import reporting
from unearned.checks.guards.advice import Loss, loss_in, may_lose_a_status
from unearned.checks.guards.controls import Controls, Doubts, Green
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import run_healthy
from unearned.checks.jobs.runs import open_runs
from unearned.checks.model import causes
from unearned.checks.model.attempt import ending_of
from unearned.checks.model.counting import allowing_empty, unanswered_refusals
from unearned.checks.model.questions import CLOSING, CLOSING_HINT
from unearned.checks.model.result import CaseResult, Probed, Refusal, ScoreReport, When
from unearned.checks.model.settings import MAX_RUNS, StepSettings, checked
from unearned.errors import UnearnedError, as_names
from unearned.system.progress import Progress

_ENOUGH_RUNS = 20  # of a live check, unless its owner says otherwise. No optional fault goes beyond
_RUNS_TO_END = 3  # a green again, its defect again, and the closing control
# What a step does after these accidents is up to its tool, and may differ between versions.
_BY_ITS_TOOL = (causes.NOTHING_SELECTED, causes.DEAD_SETTINGS, causes.PARSE_ERROR)
_OVERLAPPED = "The step failed when its runs overlapped, so they went one at a time."
_CUT_SHORT = "The audit was cut short before all its accidents were tried."


class Probing:
    """It goes in stages, so that the checks of an audit can take turns."""

    def __init__(self, controls: Controls) -> None:
        """The controls have run."""
        runs, settings = controls.runs, controls.settings
        self.runs, self._settings, self.controls = runs, settings, controls
        may_lose = controls.seen and may_lose_a_status(controls.seen)
        self._judge = Judge(runs, controls.rejected, self._loss_in if may_lose else None)
        self._waiting: list[Fault] = []
        self._spared: list[str] = []  # optional faults
        self.other_cases: list[CaseResult] = []  # that were tried in another workspace
        self.other_runs = 0  # of the step, there
        seen = controls.seen
        # A shallow checkout brings its accident on by itself.
        if seen and controls.rejected and (settings.accidents or seen.git.has_one_commit):
            if not runs.survives_overlap():
                controls.add([_OVERLAPPED])
            faults = faults_for(seen, settings, controls.rejected)
            self._waiting = [each for each in faults if settings.accidents or each.when is When.NOW]
        self.is_open = bool(controls.rejected) and (settings.accidents or bool(self._waiting))

    @property
    def count(self) -> int:
        return self.runs.count + self.other_runs

    def _loss_in(self, scenario: Scenario, run: Run) -> Loss | None:
        seen = self.controls.seen
        if seen is None:
            return None
        broken = filter(None, (scenario.missing, scenario.killed))
        return loss_in(seen, self._settings, run, [*broken, *seen.began_to_fail(run)])

    def _has_runs_for(self, fault: Fault) -> bool:
        most = self._settings.max_runs
        most = _ENOUGH_RUNS if most == MAX_RUNS else most
        needed = max(len(fault.defects), 1) + _RUNS_TO_END
        return not fault.is_optional or self.count + needed <= most

    def try_faults(self, count: int | None = None) -> None:
        """The likeliest of those that are left."""
        for fault in self._waiting[:count] if self.is_open else ():
            try:
                if self._has_runs_for(fault):
                    self._judge.try_one(fault, self._waiting[1:])
                else:
                    self._spared.append(fault.name)
            except Flaky as flaky:
                reason = (
                    f"The step rejected {flaky.defect.describe()} at first, and later passed it "
                    "with no fault at all. So a green under a fault would show nothing."
                )
                control = reporting.defect_control(self.controls.replays, flaky.defect, flaky.run)
                self._end_with(reason, control)
                return
            del self._waiting[0]

    def leave_out(self, fault: Fault, error: UnearnedError) -> None:
        self._judge.leave_out(fault, f"The fault {fault.name} could not be tried: {error}.")

    def _end_with(self, reason: str, control: CaseResult) -> None:
        self.controls.report = self.controls.report.refused(reason, control, [CLOSING_HINT])
        self.is_open = False

    def finish(self) -> None:
        self.try_faults()
        if not self.is_open:
            return
        closing = self.runs.afresh(Scenario(), "the untouched copy again")
        self.is_open = False
        if not closing.passed:
            ending = ending_of(closing.attempt._replace(output=""))
            reason = (
                f"The step passed in the untouched copy at first, but at the end it "
                f"{ending}. So nothing shows that it was working under the faults."
            )
            control = reporting.healthy_control(self.controls.replays, closing, CLOSING)
            self._end_with(reason, control)

    @property
    def greens(self) -> list[Green]:
        """Each that is behind a finding."""
        found = list(self.controls.greens)
        for fault, scenario, run, defect, doubt, _ in self._judge.results:
            if fault.when is When.NOW and defect:  # the job itself brings that accident on
                scenario = defect.scenario(logged=False)
            if run.passed and not doubt and fault.when is not When.REMOTE:
                found.append(Green(scenario, fault.advice or fault.cause.repair))
        return found

    def _cases(self) -> Sequence[CaseResult]:
        """Remote faults are not scored, unless it has no others and rejected them all."""
        results, cases = self._judge.results, list(self.controls.wrong_now)
        must_do = not cases and all(
            each.fault.when is When.REMOTE and not each.run.passed for each in results
        )
        for result in results:
            if result.run.passed and result.fault.cause in _BY_ITS_TOOL and not result.doubt:
                version = self.controls.doubts.own_version
                result = result._replace(doubt=version and f"its job {version}")
            is_scored = result.fault.when is not When.REMOTE or must_do
            cases.append(fault_case(self.controls.replays, result, is_scored))
        cases += self.other_cases
        return allowing_empty(cases) if self._settings.allow_empty else cases

    def _with_faults(self, report: ScoreReport) -> ScoreReport:
        cases, strict = self._cases(), self._settings.strict
        left_out = [*report.left_out, *self._judge.left_out]
        if self.is_open:
            left_out += [*(each.name for each in self._waiting if not each.is_optional), CLOSING]
        refusals = unanswered_refusals([*report.results, *cases], strict)
        if refusals and self.is_open:
            defect = self.controls.rejected[0].defect.describe()
            refusals = [Refusal(f"It rejects {defect}. {_CUT_SHORT}")]
        if left_out and strict:
            refusals.append(Refusal("Some runs were left out, which --strict does not allow."))
        report = report._replace(results=(*report.results, *cases), refusals=tuple(refusals))
        return report._replace(notes=(*report.notes, *self._judge.notes), left_out=tuple(left_out))

    def report(self) -> ScoreReport:
        """What is known so far. The rest is left open."""
        report, trees = self.controls.report, self.runs.trees
        if not report.refusals:
            report = self._with_faults(report)
        probed = (report.probed or Probed())._replace(
            runs=self.count,
            isolation=trees.place.name,
            has_accidents=self._settings.accidents,
            spared=tuple(self._spared),
            is_unfinished=self.is_open or self._judge.is_out_of_runs or self.controls.is_unfinished,
        )
        return report._replace(probed=probed)


def run_probe(settings: StepSettings, progress: Progress = lambda _: None) -> ScoreReport:
    with open_runs(settings, progress) as runs:
        controls = Controls(runs, run_healthy(runs), Doubts())
        controls.run(lambda: sources_in(settings.folder))
        probing = Probing(controls)
        probing.finish()
        return probing.report()


def probe(
    step: str,
    *,
    name: str | None = None,
    folder: str | os.PathLike[str] = ".",
    defects: str | Iterable[str] = (),
    env: Mapping[str, str] | None = None,
    shell: str | None = None,
    allow_empty: bool = False,
    strict: bool = False,
    fail_undecided: bool = False,
    timeout: float | None = None,
    jobs: int = 1,
    max_runs: int = MAX_RUNS,
    sandbox: bool = True,
    online: bool = False,
) -> ScoreReport:
    """How often a CI step stays green, after an accident, on a defect that it otherwise rejects.

    The step runs many times in the sandbox. With `sandbox=False`, a step that deploys would
    deploy. The arguments are the options of `unearned probe`, with `folder` for `--in`. Bad ones
    raise `UnearnedError`.
    """
    settings = StepSettings(
        name=step if name is None else name,
        step=step,
        folder=os.fspath(folder) if isinstance(folder, os.PathLike) else folder,
        defects=as_names(defects),
        env={} if env is None else env,
        shell=shell,
        allow_empty=allow_empty,
        strict=strict,
        fail_undecided=fail_undecided,
        timeout=timeout,
        jobs=jobs,
        max_runs=max_runs,
        sandbox=sandbox,
        online=online,
    )
    return run_probe(checked(settings))
