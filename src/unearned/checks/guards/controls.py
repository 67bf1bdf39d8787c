"""Does a step reject what it should? The healthy run, planted defects, and what they show."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from unearned.checks.guards import advice, reporting
from unearned.checks.guards.answers import is_its_red, trials_for
from unearned.checks.guards.defects.candidates import as_observed, users_defect
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.guards.defects.search import Search
from unearned.checks.guards.evidence import Evidence, EvidenceSearch
from unearned.checks.guards.planting import Planting
from unearned.checks.guards.unseen import (
    is_in_unread_python,
    source_imported_from_elsewhere,
    why_programs_are_unseen,
)
from unearned.checks.isolation.scenario import EditFailed, Scenario
from unearned.checks.jobs.observation import HealthyRun, uses_the_network
from unearned.checks.jobs.replay import replays_of
from unearned.checks.jobs.runs import KEPT_BACK, OutOfRuns, Runs
from unearned.checks.jobs.traces import failing_checkers
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.tools import Tool
from unearned.checks.model import causes
from unearned.checks.model.attempt import ending_of
from unearned.checks.model.cases import STEP
from unearned.checks.model.result import CaseResult, ScoreReport

Sources = Callable[[], Sequence[Source]]  # they are read only if a tool needs them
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
    rows: str = ""  # any other files may be checked there
    version: str = ""  # its job has another version of some program there
    own_version: str = ""  # and that program is its tool
    switches: str | None = None  # if only its other legs leave `skips` in doubt, all their text
    is_followed_up: bool = False  # a later step may go by what it has written
    is_accused: bool = False  # it has a finding of its own, which explains its misses
    may_mend: bool = False  # its job is there to mend files, or may go on to commit them


class Controls:
    """Gives a step its defects. If it `rejected` any, accidents can be tried."""

    def __init__(self, runs: Runs, healthy: HealthyRun, doubts: Doubts) -> None:
        self.runs, self.settings, self.doubts = runs, runs.settings, doubts
        self.seen, self.replays = healthy.seen, replays_of(runs)
        control = reporting.healthy_control(self.replays, healthy.run)
        report = reporting.blank_report(self.settings)
        self.report = report._replace(results=(control,), notes=tuple(healthy.notes))
        self.rejected: Sequence[Trial] = ()
        self.greens: list[Green] = []  # that need no accident at all
        self.is_unfinished = False
        self.noticed_nothing = False  # no defect made it fail, or say or do anything of note
        self.wrong_now: list[CaseResult] = []  # the parts of it that cannot fail
        self._idle: dict[Tool, list[Trial]] = {}  # known tools that rejected neither defect

    def add(self, notes: Iterable[str] = (), left_out: Iterable[str] = ()) -> None:
        report = self.report._replace(notes=(*self.report.notes, *notes))
        self.report = report._replace(left_out=(*report.left_out, *left_out))

    def _ask_each_tool(self, search: Search, sources: Sources) -> None:
        tools = [tool for tool in search.seen.tools if tool.has_duty]
        tools = [t for t in tools if not any(is_its_red(t, trial) for trial in search.trials)]
        planting = Planting(self.runs, search.seen, sources() if tools else ())
        for tool in tools:
            try:
                trials = list(trials_for(tool, planting))
            except (OutOfRuns, EditFailed):
                self.is_unfinished = True
                self.add(left_out=[f"defect:{tool.defect}"])
                return
            if trials and is_its_red(tool, trials[-1]):  # then a warning on the first is its choice
                kept = (t for t in search.trials if t.defect.recipe != tool.defect or t.rejected)
                search.trials = [*kept, trials[-1]]
            elif trials:
                self._idle[tool] = trials
                own = (t for t in trials if not t.rejected or tool in failing_checkers(t.run))
                search.trials[:0] = own

    def _plant(self, search: Search, sources: Sources) -> None:
        has_a_duty = any(tool.has_duty for tool in search.seen.tools)
        if self.settings.only_builds and not has_a_duty:
            search.try_what_breaks_a_build()
            return
        if self.settings.accidents or not has_a_duty:
            search.try_catalogue()
            self._ask_each_tool(search, sources)
        else:
            self._ask_each_tool(search, sources)
            if search.seen.skipped_tests or any(trial.is_noticed for trial in search.trials):
                search.try_beside_the_known_tools()
            else:
                search.try_catalogue()
        search.try_a_new_file()
        search.try_a_quiet_failure()

    def _telling_trials(self, search: Search, is_python_known: bool) -> list[Trial]:
        """Without the passes of defects in files that the step may have taken from elsewhere."""
        seen, passes = search.seen, [trial for trial in search.trials if trial.run.passed]
        may_be_hidden = seen.installs.exist or not is_python_known
        hidden = [t for t in passes if may_be_hidden and is_in_unread_python(seen, t.defect)]
        source = source_imported_from_elsewhere(seen, search.rejected)
        if source:
            self.add(left_out=[f"defect:{source}"])
        if path := source or next((trial.defect.file.path for trial in hidden), None):
            self.add([advice.INSTALLED_NOTE.format(path)])
        if stale := [trial for trial in passes if trial.run.is_stale and not trial.is_noticed]:
            self.add([advice.STALE_NOTE.format(stale[0].defect.file.path)])
        return [trial for trial in search.trials if trial not in (*hidden, *stale)]

    def _why_only_a_question(self, found: Evidence) -> str:
        doubts = self.doubts
        if found.cause is causes.TESTS_SKIP and (doubts.skips or doubts.shards):
            return f"It {doubts.skips or doubts.shards}."
        if found.cause is causes.FAILS_TODAY and doubts.version:
            return f"It {doubts.version}."
        if found.cause is causes.ONLY_WARNS and doubts.own_version:
            return f"It {doubts.own_version}."
        if found.cause is causes.MENDS and doubts.may_mend:
            return "Its job may be there to mend files."
        return f"It {doubts.handed_on}." if doubts.handed_on else ""

    def _note_green(self, found: Evidence, advice: str) -> None:
        if found.defect or found.blamed:
            self.greens.append(Green(found.scenario._replace(whole=True), advice))

    def _cannot_fail(self, search: Search, found: Evidence) -> ScoreReport:
        if doubt := self._why_only_a_question(found):
            return self.report.refused(f"{found.text} {doubt}")._replace(is_a_question=True)
        seen, defect, control = search.seen, found.defect, self.report.results[0]
        if defect:
            control = reporting.defect_control(self.replays, defect, found.run)
        elif found.blamed:
            control = control._replace(reproduce=self.replays.command(found.scenario))
        if defect and defect.is_users and Search(self.runs, seen).rejects_any():
            report = self.report.missing_a_defect(found.text, control)
            trial = next(trial for trial in search.trials if trial.defect == defect)
            hints = [advice.why_it_misses(seen, trial)]
        else:
            report = self.report.unable_to_fail(found.text, control)
            hints = list(advice.cannot_fail_hints(self.settings, seen, search.trials))
        if own_advice := found.advice or (found.cause and found.cause.repair):
            hints = [own_advice]
        self._note_green(found, " ".join(hints))
        return report._replace(hints=tuple(hints), loss=found.cause)

    def _with_no_rejection(self, trials: Sequence[Trial], lacks_a_service: bool) -> ScoreReport:
        reason = f"No defect was found that the step rejects ({len(trials)} tried)."
        if silent := sum(not trial.run.attempt.answered for trial in trials):
            reason += f" With no answer: {silent}."
        if stopped := next((t.run.stopped_at for t in trials if t.run.stopped_at), ""):
            reason += f" Some were rejected earlier, by `{stopped}`."
        hints = list(advice.swallowing_hints(self.settings))
        if lacks_a_service:
            reason += " It is green with no network, though it seems to ask for that."
            hints = [advice.SERVICE_HINT]
        self.noticed_nothing = not silent
        return self.report.refused(reason, hints=[*hints, advice.DEFECT_HINT])

    def _with_rejections(self, search: Search, found: Sequence[Evidence]) -> ScoreReport:
        """A step that rejects some defects may still have a part that cannot fail."""
        self.rejected, questions, is_scored = search.rejected, [], not self.settings.accidents
        for each in found:
            self._note_green(each, each.advice)
            doubt = self._why_only_a_question(each)
            if doubt or not each.is_sure:
                questions.append(f"{each.text} {doubt}".strip())
                continue
            if not each.advice and not each.cause:
                each = each._replace(advice=next(advice.swallowing_hints(self.settings), ""))
            self.wrong_now.append(reporting.evidence_case(self.replays, each))
        # That a file which cannot be parsed stops it says nothing of its own work.
        if not found and all(trial.defect.crude for trial in search.rejected):
            questions += (f"{t.name} passed {t.duty.defect} in every file." for t in self._idle)
        # One that timed out stays in the report, since the step might have passed it.
        shown = (t for t in search.trials if t.rejected or not t.run.attempt.answered)
        cases = (reporting.defect_control(self.replays, t.defect, t.run, is_scored) for t in shown)
        return self.report._replace(
            claims={STEP: reporting.PLAIN_CLAIM if is_scored else reporting.CLAIM},
            results=(*self.report.results, *{each.case.name: each for each in cases}.values()),
            blind_spots=tuple(questions),
            loss=next((each.cause for each in found if each.cause), None),
        )

    def _judge(self, search: Search, telling: Sequence[Trial]) -> ScoreReport:
        seen, earned = search.seen, {trial.defect.recipe for trial in search.rejected}
        evidence = EvidenceSearch(self.runs, seen, spare=0 if earned else KEPT_BACK)
        telling = sorted(telling, key=lambda each: each.defect.crude)
        telling = [t._replace(warning="") if t.defect.recipe in earned else t for t in telling]
        asks_for_a_service = bool(seen.run.attempt.network or uses_the_network(seen))
        lacks_a_service = self.settings.sandbox and asks_for_a_service
        found = list(evidence.found_today())
        if earned:
            found += evidence.found_in(telling)
        elif not found:
            if lacks_a_service:  # it might reject them with that, unless its own program objects
                telling = [trial for trial in telling if trial.failing or not trial.defect.is_users]
            found += islice(chain(evidence.found_by_a_cure(telling), evidence.found_in(telling)), 1)
        found = found or list(evidence.found_to_skip(self._idle))[:1]
        if not found and not self.settings.defects and not self.doubts.is_followed_up:
            found = list(evidence.found_by_a_stand_in(search.trials))
        search.trials += evidence.caught
        self.report = self.report._replace(probed=reporting.probed(seen, search.trials))
        self.add(evidence.notes)
        if search.rejected:
            left_out = [*evidence.left_out, *(f"defect:{d.name}" for d in evidence.unsettled)]
            self.is_unfinished |= bool(left_out)
            self.add(left_out=left_out)
            return self._with_rejections(search, found)
        if found:
            return self._cannot_fail(search, found[0])
        return self._with_no_rejection(search.trials, lacks_a_service)

    def run(self, sources: Sources) -> None:
        runs, settings, seen = self.runs, self.settings, self.seen
        defects = [users_defect(runs.tree, line) for line in settings.defects]
        if seen is None:
            control = self.report.results[0]
            ending = ending_of(control.attempt._replace(output=""))
            why = f"The step {ending} before any defect was planted, so there is nothing to test."
            hint = advice.red_hint(settings, control.attempt)
            self.report = self.report.refused(why, control, [hint])
            return
        search = Search(runs, seen, is_thrifty=not settings.accidents)
        if defects:
            search.try_users(as_observed(defect, seen) for defect in defects)
            self.add(left_out=(f"defect:{defect.name}" for defect in defects[len(search.trials) :]))
            self.is_unfinished = len(defects) > len(search.trials)
        else:
            self._plant(search, sources)
        unseen = runs.can_log and why_programs_are_unseen(runs.tree, seen, search.trials)
        telling = self._telling_trials(search, is_python_known=not unseen)
        if unseen:
            self.add([f"Not all of the step's programs could be seen, because {unseen}."])
        self.report = self._judge(search, telling)
        if self.rejected and settings.accidents and (unseen or not runs.can_log):
            self.add(left_out=_PROGRAM_FAULTS)
