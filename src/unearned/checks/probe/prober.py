"""`probe`: the healthy run, a defect that it rejects, the faults, and the healthy run again."""

import os
from collections.abc import Iterable, Mapping, Sequence

from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.model.cases import STEP
from unearned.checks.model.counting import allowing_empty, unanswered_refusals
from unearned.checks.model.questions import CLOSING_HINT
from unearned.checks.model.result import Probed, Refusal, ScoreReport
from unearned.checks.model.settings import MAX_RUNS, StepSettings, checked
from unearned.checks.probe import advice, reporting
from unearned.checks.probe.defects.defect import Trial
from unearned.checks.probe.defects.search import Search, as_observed, users_defect
from unearned.checks.probe.evidence import EvidenceSearch, may_be_imported_from_elsewhere
from unearned.checks.probe.faults.order import faults_for
from unearned.checks.probe.faults.set_up import met_by_set_up
from unearned.checks.probe.healthy import run_healthy
from unearned.checks.probe.judge import Flaky, Judge
from unearned.checks.probe.observation import Observation, edit_lines
from unearned.checks.probe.replay import Replays
from unearned.checks.probe.runs import KEPT_BACK, Runs, with_runs
from unearned.checks.probe.unseen import source_imported_from_elsewhere, why_programs_are_unseen
from unearned.errors import as_names
from unearned.system.progress import Progress

LABEL = "probe"  # what a baseline calls its suite
_PROGRAM_FAULTS = ("program_missing", "program_killed")


def blank_report(settings: StepSettings) -> ScoreReport:
    return ScoreReport(
        name=settings.name,
        command=settings.step,
        label=LABEL,
        claims={},
        results=(),
        fail_undecided=settings.fail_undecided,
        probed=Probed(),
    )


def unprobed(settings: StepSettings, reason: str, *hints: str) -> ScoreReport:
    return blank_report(settings)._replace(refusals=(Refusal(reason),), hints=hints)


def _ending(run: Run) -> str:
    return f"exited {run.attempt.exit_code}" if run.attempt.answered else "timed out"


class _Probe:
    """Each stage adds to `report`."""

    def __init__(self, runs: Runs, settings: StepSettings) -> None:
        self._runs, self._settings = runs, settings
        trees, lines = runs.trees, edit_lines(runs.tree)
        self._replays = Replays(settings, lines, trees.replay_setting, trees.replay_words)
        self.report = blank_report(settings)

    def _add(self, notes: Iterable[str] = (), left_out: Iterable[str] = ()) -> None:
        report = self.report
        self.report = report._replace(
            notes=(*report.notes, *notes), left_out=(*report.left_out, *left_out)
        )

    def _refuse(self, refusal: Refusal, *hints: str) -> None:
        report, control = self.report, refusal.control
        shown = (control,) if control and control not in report.results else ()
        self.report = report._replace(
            results=report.results + shown, refusals=(refusal,), hints=hints
        )

    def _telling_trials(
        self, seen: Observation, search: Search, is_python_known: bool
    ) -> list[Trial]:
        """Without the passes of defects in files that Python may have taken from elsewhere."""
        hidden = [
            trial
            for trial in search.trials
            if trial.run.passed
            and may_be_imported_from_elsewhere(seen, trial.defect, is_python_known)
        ]
        source = source_imported_from_elsewhere(seen, search.rejected)
        if source:
            self._add(left_out=[f"defect:{source}"])
        if path := source or next((trial.defect.file.path for trial in hidden), None):
            self._add([advice.installed_note(path)])
        return [trial for trial in search.trials if trial not in hidden]

    def _with_no_rejection(
        self, seen: Observation, search: Search, telling: Sequence[Trial]
    ) -> None:
        settings, evidence = self._settings, EvidenceSearch(self._runs, seen, spare=KEPT_BACK)
        found = next(evidence.found_in(sorted(telling, key=lambda each: each.defect.crude)), None)
        if found:
            control = reporting.defect_control(self._replays, found.trial.defect, found.trial.run)
            hints = tuple(advice.cannot_fail_hints(settings, seen, search.trials))
            self.report = self.report.unable_to_fail(found.text, control)._replace(hints=hints)
            return
        self._add(evidence.notes)
        reason = f"No defect was found that the step rejects ({len(search.trials)} tried)."
        if silent := sum(not trial.run.attempt.answered for trial in search.trials):
            reason += f" Timed out: {silent}."
        self._refuse(Refusal(reason), *advice.swallowing_hints(settings), advice.DEFECT_HINT)

    def _with_controls(self, seen: Observation, search: Search, telling: Sequence[Trial]) -> None:
        """A step that rejects some defects may still have a part that cannot fail."""
        evidence = EvidenceSearch(self._runs, seen, spare=0)
        blind_spots = tuple(found.text for found in evidence.found_in(telling))
        self._add(evidence.notes, (f"defect:{defect.name}" for defect in evidence.unsettled))
        # One that timed out stays in the report, since the step might have passed it.
        not_passed = (trial for trial in search.trials if not trial.run.passed)
        controls = (reporting.defect_control(self._replays, t.defect, t.run) for t in not_passed)
        self.report = self.report._replace(
            claims={STEP: reporting.CLAIM},
            results=(*self.report.results, *controls),
            blind_spots=blind_spots,
        )

    def _with_faults(self, seen: Observation, rejected: Sequence[Trial]) -> None:
        runs, settings = self._runs, self._settings
        judge = Judge(runs, rejected)
        if not runs.survives_overlap():
            self._add(["The step failed when its runs overlapped, so they went one at a time."])
        faults = faults_for(seen, settings, rejected)
        if spared := [fault.name for fault in met_by_set_up(seen, faults)]:
            self._add([f"Not tried, since its set-up needs those files too: {', '.join(spared)}."])
        try:
            judge.try_all([fault for fault in faults if fault.name not in spared])
        except Flaky as flaky:
            reason = (
                f"The step rejected {flaky.defect.describe()} at first, and later passed it with "
                "no fault at all. So a green under a fault would show nothing."
            )
            control = reporting.defect_control(self._replays, flaky.defect, flaky.run)
            self._refuse(Refusal(reason, control), CLOSING_HINT)
            return
        closing = runs.afresh(Scenario(), "the untouched copy again")
        if not closing.passed:
            reason = (
                f"The step passed in the untouched copy at first, but at the end it "
                f"{_ending(closing)}. So nothing shows that it was working under the faults."
            )
            control = reporting.healthy_control(self._replays, closing, "untouched_again")
            self._refuse(Refusal(reason, control), CLOSING_HINT)
            return
        self._add(judge.notes, judge.left_out)
        cases = [reporting.fault_case(self._replays, result) for result in judge.results]
        if settings.allow_empty:
            cases = allowing_empty(cases)
        refusals = unanswered_refusals(cases, settings.strict)
        if self.report.left_out and settings.strict:
            refusals.append(Refusal("Some runs were left out, which --strict does not allow."))
        self.report = self.report._replace(
            results=(*self.report.results, *cases), refusals=tuple(refusals)
        )

    def run(self) -> None:
        runs, settings = self._runs, self._settings
        defects = [users_defect(runs.tree, line) for line in settings.defects]
        run, seen, notes = run_healthy(runs, settings)
        healthy = reporting.healthy_control(self._replays, run)
        self.report = self.report._replace(results=(healthy,), notes=tuple(notes))
        if seen is None:
            reason = (
                f"The step {_ending(run)} before any defect was planted, so there is nothing to "
                "test."
            )
            self._refuse(Refusal(reason, healthy), advice.red_hint(settings, run))
            return

        search = Search(runs, seen)
        if defects:
            search.try_users(as_observed(defect, seen) for defect in defects)
        elif settings.only_builds:
            search.try_what_breaks_a_build()
        else:
            search.try_catalogue(settings.is_live)
        tried = tuple(reporting.tried_defect(seen, trial) for trial in search.trials)
        probed = Probed(tried, tuple(file.path for file in seen.read), seen.programs())
        self.report = self.report._replace(probed=probed)
        self._add(left_out=(f"defect:{defect.name}" for defect in defects[len(tried) :]))

        unseen = runs.can_log and why_programs_are_unseen(runs.tree, seen, search.trials)
        telling = self._telling_trials(seen, search, is_python_known=not unseen)
        if unseen:
            self._add([f"Not all of the step's programs could be seen, because {unseen}."])
        if not search.rejected:
            self._with_no_rejection(seen, search, telling)
            return
        if unseen or not runs.can_log:
            self._add(left_out=_PROGRAM_FAULTS)
        self._with_controls(seen, search, telling)
        self._with_faults(seen, search.rejected)


def probe_with(runs: Runs, settings: StepSettings) -> ScoreReport:
    probing = _Probe(runs, settings)
    probing.run()
    report = probing.report
    probed = (report.probed or Probed())._replace(runs=runs.count, isolation=runs.trees.place.name)
    return report._replace(probed=probed, notes=(*report.notes, *runs.trees.notes))


def run_probe(settings: StepSettings, progress: Progress = lambda _: None) -> ScoreReport:
    return with_runs(settings, progress, lambda runs: probe_with(runs, settings))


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
    sandbox: bool = False,
) -> ScoreReport:
    """How often a CI step stays green, after an accident, on a defect that it otherwise rejects.

    The step runs many times in a copy of its repository. Without `sandbox`, a step that deploys
    would deploy. The arguments are the options of `unearned probe`, with `folder` for `--in`. Bad
    ones raise `UnearnedError`.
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
    )
    return run_probe(checked(settings))
