"""The first half of a probe: the healthy run, and defects that the step rejects or should."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from unearned.checks.accidents.fault import Fault
from unearned.checks.accidents.judge import FaultResult
from unearned.checks.accidents.machine_faults import uses_the_network
from unearned.checks.guards import advice, reporting
from unearned.checks.guards.defects.candidates import as_observed, users_defect
from unearned.checks.guards.defects.cures import cures
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.guards.defects.search import Search
from unearned.checks.guards.evidence import Evidence, EvidenceSearch, may_be_imported_from_elsewhere
from unearned.checks.guards.losses import loss_in
from unearned.checks.guards.unseen import source_imported_from_elsewhere, why_programs_are_unseen
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.healthy import run_healthy
from unearned.checks.jobs.observation import Observation, edit_lines
from unearned.checks.jobs.replay import Replays
from unearned.checks.jobs.runs import KEPT_BACK, Runs
from unearned.checks.model.cases import STEP, TOOL_FAILURE
from unearned.checks.model.causes import TOOL_DID_NOT_RUN
from unearned.checks.model.result import Probed, Refusal, When
from unearned.checks.model.settings import StepSettings

_PROGRAM_FAULTS = ("program_missing", "program_killed")


class Green(NamedTuple):
    """A run that should have been red. A repair is proved on it."""

    scenario: Scenario
    advice: str


def ending_of(run: Run) -> str:
    return f"exited {run.attempt.exit_code}" if run.attempt.answered else "timed out"


class Controls:
    """Each stage adds to `report`. If the step `rejected` any defect, its faults can be tried."""

    def __init__(self, runs: Runs, settings: StepSettings) -> None:
        self._runs, self._settings = runs, settings
        trees, lines = runs.trees, edit_lines(runs.tree)
        self.replays = Replays(settings, lines, trees.replay_words)
        self.report = reporting.blank_report(settings)
        self.seen: Observation | None = None
        self.rejected: Sequence[Trial] = ()
        self.greens: list[Green] = []  # that need no accident at all
        self.is_unfinished = False
        self.lost: list[FaultResult] = []  # in a live audit, the parts of it that cannot fail

    def add(self, notes: Iterable[str] = (), left_out: Iterable[str] = ()) -> None:
        report = self.report
        self.report = report._replace(
            notes=(*report.notes, *notes), left_out=(*report.left_out, *left_out)
        )

    def refuse(self, refusal: Refusal, *hints: str) -> None:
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
            self.add(left_out=[f"defect:{source}"])
        if path := source or next((trial.defect.file.path for trial in hidden), None):
            self.add([advice.installed_note(path)])
        return [trial for trial in search.trials if trial not in hidden]

    def _with_loss(self, seen: Observation, found: Evidence) -> Evidence:
        trial = found.trial
        loss = found.loss or loss_in(seen, self._settings, trial.run, trial.failing)
        return found._replace(loss=loss)

    def _rejects_others(self, seen: Observation) -> bool:
        """Than the user's own defects, all of which it has passed."""
        search = Search(self._runs, seen)
        search.try_for_any()
        return bool(search.rejected)

    def _with_evidence(self, seen: Observation, search: Search, found: Evidence) -> None:
        trial, text, loss = found
        control = reporting.defect_control(self.replays, trial.defect, trial.run)
        if trial.defect.is_users and self._rejects_others(seen):
            report = self.report.missing_a_defect(text, control)
            hints = [advice.why_it_misses(seen, trial)]
        else:
            report = self.report.unable_to_fail(text, control)
            hints = list(advice.cannot_fail_hints(self._settings, seen, search.trials))
        hints = [loss.advice] if loss else hints
        self.report = report._replace(hints=tuple(hints), loss=loss and loss.cause)
        self.greens.append(Green(trial.defect.scenario(logged=False), " ".join(hints)))

    def _with_no_rejection(
        self, seen: Observation, search: Search, telling: Sequence[Trial]
    ) -> None:
        settings, evidence = self._settings, EvidenceSearch(self._runs, seen, spare=KEPT_BACK)
        telling = sorted(telling, key=lambda each: each.defect.crude)
        lacks_a_service = settings.sandbox and (seen.run.attempt.network or uses_the_network(seen))
        if lacks_a_service:  # it might reject them with that, unless its own program objects
            telling = [trial for trial in telling if trial.failing or not trial.defect.is_users]
        found = next(
            evidence.found_by(cures(seen, settings.is_live and settings.sandbox), telling), None
        )
        if found := found or next(evidence.found_in(telling), None):
            self._with_evidence(seen, search, self._with_loss(seen, found))
            return
        self.add(evidence.notes)
        reason = f"No defect was found that the step rejects ({len(search.trials)} tried)."
        if silent := sum(not trial.run.attempt.answered for trial in search.trials):
            reason += f" Timed out: {silent}."
        if lacks_a_service:
            reason += " It is green with no network, though it seems to ask for that."
        hints = [advice.SERVICE_HINT] if lacks_a_service else advice.swallowing_hints(settings)
        self.refuse(Refusal(reason), *hints, advice.DEFECT_HINT)

    def _with_rejections(self, seen: Observation, search: Search, telling: Sequence[Trial]) -> None:
        """A step that rejects some defects may still have a part that cannot fail."""
        evidence, blind_spots = EvidenceSearch(self._runs, seen, spare=0), []
        for found in (self._with_loss(seen, each) for each in evidence.found_in(telling)):
            trial, _, loss = found
            scenario = trial.defect.scenario(logged=False)
            self.greens.append(Green(scenario, loss.advice if loss else ""))
            if loss and self._settings.is_live:
                names, cause = " and ".join(trial.failing), loss.cause or TOOL_DID_NOT_RUN
                fault = Fault("status_lost", names, TOOL_FAILURE, f"{names} failed on it", cause)
                fault = fault._replace(advice=loss.advice, when=When.NOW)
                self.lost.append(FaultResult(fault, scenario, trial.run, trial.defect))
            else:
                blind_spots.append(found)
        self.is_unfinished |= bool(evidence.unsettled)
        self.add(evidence.notes, (f"defect:{defect.name}" for defect in evidence.unsettled))
        # One that timed out stays in the report, since the step might have passed it.
        not_passed = (trial for trial in search.trials if not trial.run.passed)
        controls = (reporting.defect_control(self.replays, t.defect, t.run) for t in not_passed)
        self.report = self.report._replace(
            claims={STEP: reporting.CLAIM},
            results=(*self.report.results, *controls),
            blind_spots=tuple(found.text for found in blind_spots),
            loss=next((found.loss.cause for found in blind_spots if found.loss), None),
        )
        self.rejected = search.rejected

    def run(self) -> None:
        runs, settings = self._runs, self._settings
        defects = [users_defect(runs.tree, line) for line in settings.defects]
        run, seen, notes, _ = run_healthy(runs, settings)
        self.seen = seen
        healthy = reporting.healthy_control(self.replays, run)
        self.report = self.report._replace(results=(healthy,), notes=tuple(notes))
        if seen is None:
            reason = (
                f"The step {ending_of(run)} before any defect was planted, so there is nothing to "
                "test."
            )
            self.refuse(Refusal(reason, healthy), advice.red_hint(settings, run))
            return

        search = Search(runs, seen, settings.is_live)
        if defects:
            search.try_users(as_observed(defect, seen) for defect in defects)
        elif settings.only_builds:
            search.try_what_breaks_a_build()
        else:
            search.try_catalogue()
        tried = tuple(reporting.tried_defect(seen, trial) for trial in search.trials)
        probed = Probed(tried, tuple(file.path for file in seen.read), seen.programs())
        self.report = self.report._replace(probed=probed)
        self.add(left_out=(f"defect:{defect.name}" for defect in defects[len(tried) :]))
        self.is_unfinished = len(defects) > len(tried)

        unseen = runs.can_log and why_programs_are_unseen(runs.tree, seen, search.trials)
        telling = self._telling_trials(seen, search, is_python_known=not unseen)
        if unseen:
            self.add([f"Not all of the step's programs could be seen, because {unseen}."])
        if not search.rejected:
            self._with_no_rejection(seen, search, telling)
            return
        if unseen or not runs.can_log:
            self.add(left_out=_PROGRAM_FAULTS)
        self._with_rejections(seen, search, telling)
