"""Does a step reject what it should? The healthy run, planted defects, and what they show."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from unearned.checks.guards import advice, reporting
from unearned.checks.guards.answers import is_its_red, trials_for
from unearned.checks.guards.defects.candidates import as_observed, users_defect
from unearned.checks.guards.defects.cures import cures
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.guards.defects.search import Search
from unearned.checks.guards.evidence import Evidence, EvidenceSearch
from unearned.checks.guards.planting import Planting
from unearned.checks.guards.unseen import (
    may_be_imported_from_elsewhere,
    source_imported_from_elsewhere,
    why_programs_are_unseen,
)
from unearned.checks.isolation.scenario import EditFailed, Scenario
from unearned.checks.jobs.healthy import HealthyRun
from unearned.checks.jobs.job import ending_of
from unearned.checks.jobs.observation import Observation, edit_lines, uses_the_network
from unearned.checks.jobs.replay import Replays
from unearned.checks.jobs.runs import KEPT_BACK, OutOfRuns, Runs
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.tools import Tool
from unearned.checks.model import causes
from unearned.checks.model.cases import STEP
from unearned.checks.model.duties import Duty
from unearned.checks.model.result import CaseResult, Probed, Refusal
from unearned.checks.model.settings import StepSettings

_PROGRAM_FAULTS = ("program_missing", "program_killed")


class Green(NamedTuple):
    """A run that should have been red. A repair is proved on it."""

    scenario: Scenario
    advice: str


class Doubts(NamedTuple):
    """How a check may do more in CI than it did here. Each text follows the check's name."""

    skips: str = ""  # tests that skipped here may run there, and other code may be compiled
    shards: str = ""  # other tests may run there
    handed_on: str = ""  # what was not run here may fail in its place
    is_accused: bool = False  # it has a finding of its own, which explains its misses
    may_mend: bool = False  # its job is there to mend files, or may go on to commit them


class Controls:
    """Each stage adds to `report`. If the step `rejected` any defect, accidents can be tried."""

    def __init__(
        self,
        runs: Runs,
        settings: StepSettings,
        sources: Callable[[], Sequence[Source]],
        doubts: Doubts,
    ) -> None:
        self._runs, self._settings, self._sources, self._doubts = runs, settings, sources, doubts
        self.replays = Replays(settings, edit_lines(runs.tree), runs.trees.replay_words)
        self.report = reporting.blank_report(settings)
        self.seen: Observation | None = None
        self.rejected: Sequence[Trial] = ()
        self.greens: list[Green] = []  # that need no accident at all
        self.is_unfinished = False
        self.noticed_nothing = False  # no defect made it fail, or say or do anything of note
        self.wrong_now: list[CaseResult] = []  # the parts of it that cannot fail
        self._idle: dict[Tool, list[Trial]] = {}  # known tools that rejected neither defect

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

    def _ask_each_tool(self, seen: Observation, search: Search) -> None:
        tools = [tool for tool in seen.tools if tool.has_duty]
        tools = [t for t in tools if not any(is_its_red(t, trial) for trial in search.trials)]
        planting = Planting(self._runs, seen, self._sources() if tools else ())
        for tool in tools:
            trials: list[Trial] = []
            self.is_unfinished = True
            with suppress(OutOfRuns, EditFailed):
                trials += trials_for(tool, planting)
                self.is_unfinished = False
            if self.is_unfinished:
                self.add(left_out=[f"defect:{tool.defect}"])
                return
            if trials and is_its_red(tool, trials[-1]):  # then a warning on the first is its choice
                search.trials = [
                    t for t in search.trials if t.defect.recipe != tool.defect or t.rejected
                ]
                search.trials.append(trials[-1])
            elif trials:
                self._idle[tool] = trials
                search.trials[:0] = (trial for trial in trials if not trial.rejected)

    def _plant(self, seen: Observation, search: Search) -> None:
        settings, has_a_duty = self._settings, any(tool.has_duty for tool in seen.tools)
        if settings.only_builds and not has_a_duty:
            search.try_what_breaks_a_build()
            return
        if settings.accidents or not has_a_duty:
            search.try_catalogue()
            self._ask_each_tool(seen, search)
        else:
            self._ask_each_tool(seen, search)
            trials = search.trials
            if seen.skipped_tests or any(
                t.rejected or t.failing or t.warning or t.run.rewritten for t in trials
            ):
                search.try_beside_the_known_tools()
            else:
                search.try_catalogue()
        search.try_a_new_file()

    def _telling_trials(
        self, seen: Observation, search: Search, is_python_known: bool
    ) -> list[Trial]:
        """Without the passes of defects in files that the step may have taken from elsewhere."""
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
        stale = [trial for trial in search.trials if trial.run.passed and trial.run.is_stale]
        if stale:
            self.add([advice.stale_note(stale[0].defect.file.path)])
        return [trial for trial in search.trials if trial not in (*hidden, *stale)]

    def _skipping(self, seen: Observation) -> list[Evidence]:
        """Its runner says that it skipped tests, and passes with every test made to fail."""
        for tool, trials in self._idle.items():
            is_green = all(trial.run.passed and not trial.run.is_stale for trial in trials)
            if tool.duty is Duty.TEST and seen.skipped_tests and is_green:
                text = f"{tool.name} passes with every test made to fail."
                text += f" It says that it skipped {seen.skipped_tests:,}."
                return [
                    Evidence(
                        trials[0].defect,
                        trials[0].run,
                        text,
                        causes.TESTS_SKIP,
                        tool.name,
                        is_sure=True,
                    )
                ]
        return []

    def _why_only_a_question(self, found: Evidence) -> str:
        doubts = self._doubts
        if found.cause is causes.TESTS_SKIP and (doubts.skips or doubts.shards):
            return f"It {doubts.skips or doubts.shards}."
        if found.cause is causes.MENDS and doubts.may_mend:
            return "Its job may be there to mend files."
        return f"It {doubts.handed_on}." if doubts.handed_on else ""

    def _rejects_others(self, seen: Observation) -> bool:
        """Than the user's own defects, all of which it has passed."""
        search = Search(self._runs, seen)
        search.try_for_any()
        return bool(search.rejected)

    def _note_green(self, found: Evidence, advice: str) -> None:
        if found.defect:
            self.greens.append(
                Green(found.defect.scenario(logged=False)._replace(whole=True), advice)
            )

    def _cannot_fail(self, seen: Observation, search: Search, found: Evidence) -> None:
        defect, control = found.defect, self.report.results[0]
        if doubt := self._why_only_a_question(found):
            self.refuse(Refusal(f"{found.text} {doubt}"))
            self.report = self.report._replace(is_a_question=True)
            return
        if defect:
            control = reporting.defect_control(self.replays, defect, found.run)
        if defect and defect.is_users and self._rejects_others(seen):
            report = self.report.missing_a_defect(found.text, control)
            hints = [
                advice.why_it_misses(seen, next(t for t in search.trials if t.defect == defect))
            ]
        else:
            report = self.report.unable_to_fail(found.text, control)
            hints = list(advice.cannot_fail_hints(self._settings, seen, search.trials))
        if found.advice or found.cause:
            hints = [found.advice or (found.cause or causes.CANNOT_FAIL).repair]
        self.report = report._replace(hints=tuple(hints), loss=found.cause)
        self._note_green(found, " ".join(hints))

    def _with_no_rejection(self, seen: Observation, search: Search, lacks_a_service: bool) -> None:
        reason = f"No defect was found that the step rejects ({len(search.trials)} tried)."
        if silent := sum(not trial.run.attempt.answered for trial in search.trials):
            reason += f" With no answer: {silent}."
        if stopped := next((t.run.stopped_at for t in search.trials if t.run.stopped_at), ""):
            reason += f" Some were rejected earlier, by `{stopped}`."
        if lacks_a_service:
            reason += " It is green with no network, though it seems to ask for that."
        self.noticed_nothing = not silent
        hints = (
            [advice.SERVICE_HINT] if lacks_a_service else advice.swallowing_hints(self._settings)
        )
        self.refuse(Refusal(reason), *hints, advice.DEFECT_HINT)

    def _with_rejections(
        self, seen: Observation, search: Search, found: Sequence[Evidence]
    ) -> None:
        """A step that rejects some defects may still have a part that cannot fail."""
        questions = []
        for each in found:
            self._note_green(each, each.advice)
            doubt = self._why_only_a_question(each)
            if each.is_sure and not doubt:
                advice_ = each.advice or (
                    "" if each.cause else next(advice.swallowing_hints(self._settings), "")
                )
                self.wrong_now.append(
                    reporting.evidence_case(self.replays, each._replace(advice=advice_))
                )
            else:
                questions.append(f"{each.text} {doubt}".strip())
        if not found and all(trial.defect.crude for trial in search.rejected):
            # That a file which cannot be parsed stops it says nothing of its own work.
            questions += (
                f"{tool.name} passed {tool.duty.defect} in every file." for tool in self._idle
            )
        # One that timed out stays in the report, since the step might have passed it.
        shown = (t for t in search.trials if t.rejected or not t.run.attempt.answered)
        is_scored = not self._settings.accidents
        controls = {
            t.defect.name: reporting.defect_control(self.replays, t.defect, t.run, is_scored)
            for t in shown
        }
        self.report = self.report._replace(
            claims={STEP: reporting.CLAIM if self._settings.accidents else reporting.PLAIN_CLAIM},
            results=(*self.report.results, *controls.values()),
            blind_spots=tuple(questions),
            loss=next((each.cause for each in found if each.cause), None),
        )
        self.rejected = search.rejected

    def _judge(self, seen: Observation, search: Search, telling: Sequence[Trial]) -> None:
        settings, spare = self._settings, 0 if search.rejected else KEPT_BACK
        evidence = EvidenceSearch(self._runs, seen, settings, spare)
        telling = sorted(telling, key=lambda each: each.defect.crude)
        earned = {trial.defect.recipe for trial in search.rejected}
        telling = [t._replace(warning="") if t.defect.recipe in earned else t for t in telling]
        lacks_a_service = settings.sandbox and bool(
            seen.run.attempt.network or uses_the_network(seen)
        )
        found = list(evidence.found_today())
        if search.rejected:
            found += evidence.found_in(telling)
        elif not found:
            if lacks_a_service:  # it might reject them with that, unless its own program objects
                telling = [trial for trial in telling if trial.failing or not trial.defect.is_users]
            cured = evidence.found_by(cures(seen, self._runs.job is not None), telling)
            found += filter(None, [next(cured, None) or next(evidence.found_in(telling), None)])
        found = found or self._skipping(seen)
        search.trials += evidence.caught
        tried = tuple(dict.fromkeys(reporting.tried_defect(seen, trial) for trial in search.trials))
        probed = Probed(tried, tuple(file.path for file in seen.read), seen.programs())
        self.report = self.report._replace(probed=probed)
        self.add(evidence.notes)
        if search.rejected:
            self.is_unfinished |= bool(evidence.unsettled)
            self.add(left_out=(f"defect:{defect.name}" for defect in evidence.unsettled))
            self._with_rejections(seen, search, found)
        elif found:
            self._cannot_fail(seen, search, found[0])
        else:
            self._with_no_rejection(seen, search, lacks_a_service)

    def run(self, healthy: HealthyRun) -> None:
        runs, settings = self._runs, self._settings
        defects = [users_defect(runs.tree, line) for line in settings.defects]
        run, seen, notes = healthy
        self.seen, control = seen, reporting.healthy_control(self.replays, run)
        self.report = self.report._replace(results=(control,), notes=tuple(notes))
        if seen is None:
            ending = ending_of(run.attempt._replace(output=""))
            reason = (
                f"The step {ending} before any defect was planted, so there is nothing to test."
            )
            self.refuse(Refusal(reason, control), advice.red_hint(settings, run))
            return
        search = Search(runs, seen, is_thrifty=not settings.accidents)
        if defects:
            search.try_users(as_observed(defect, seen) for defect in defects)
            self.add(left_out=(f"defect:{defect.name}" for defect in defects[len(search.trials) :]))
            self.is_unfinished = len(defects) > len(search.trials)
        else:
            self._plant(seen, search)
        unseen = runs.can_log and why_programs_are_unseen(runs.tree, seen, search.trials)
        telling = self._telling_trials(seen, search, is_python_known=not unseen)
        if unseen:
            self.add([f"Not all of the step's programs could be seen, because {unseen}."])
        self._judge(seen, search, telling)
        if self.rejected and settings.accidents and (unseen or not runs.can_log):
            self.add(left_out=_PROGRAM_FAULTS)
