"""The base or the change, as a pipeline whose checks can be given defects."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial

from unearned.checks.audit.examining import ENDS_THE_JOB
from unearned.checks.audit.reasons import may_want_a_secret, why_it_is_red
from unearned.checks.audit.work import Work
from unearned.checks.gates.parts import always_continues
from unearned.checks.guards.map.checking import possible_duties
from unearned.checks.guards.map.doubts import doubts_about
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.guards.planting import Planting
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.dating import healthy_job
from unearned.checks.jobs.job import JobRun, Site
from unearned.checks.jobs.observation import Observation, run_healthy
from unearned.checks.jobs.plan.checks import NEVER_RUNS, LiveCheck
from unearned.checks.jobs.replay import replays_of
from unearned.checks.jobs.runs import Runs, open_runs, runs_within
from unearned.checks.jobs.traces import passed_tests
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.tools import tools_in
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import COMMIT, Edit
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings, short_name
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.errors import UnearnedError
from unearned.system.paths import work_tree_of
from unearned.system.progress import Milestone, Progress


def can_fail(check: LiveCheck) -> bool:
    """Before or after a merge, by all that its workflow says."""
    is_off = check.why_not == NEVER_RUNS or check.task.false_condition
    # With twins, it may stand for a job that does fail.
    may_fail = check.walked and always_continues(check.walked.leg.job) and not check.has_twins
    return check.guards and not (is_off or check.task.is_hidden or may_fail)


class GreenCheck:
    """One that has passed its healthy run."""

    def __init__(
        self, side: "Side", check: LiveCheck, job: JobRun | None, runs: Runs, seen: Observation
    ) -> None:
        self._side, self.check, self.job, self._runs, self.seen = side, check, job, runs, seen
        self.name = short_name(check.name)
        self.read = {file.path for file in seen.read}
        tools = tools_in(seen.commands)
        self.own_duties = {tool.duty for tool in tools}
        others = possible_duties(seen.commands, tools, runs.settings.only_builds)
        # The project's own runner, or a floor of coverage, which minds any code that is added.
        is_of_tests = passed_tests(seen.run.printed) or re.search(r"\bcoverage\b", seen.step)
        is_a_runner = not tools and is_of_tests and all(tool.checks for tool in seen.tools)
        self.duties = {Duty.TEST} if is_a_runner else self.own_duties | others
        self.runs_tests = Duty.TEST in self.own_duties or bool(passed_tests(seen.run.printed))
        self.has_rejected = False
        self.doubts = doubts_about(check, job, runs.job, side.work.root)
        self._planting = Planting(runs, seen, side.sources)

    @property
    def runs(self) -> Runs:
        """With its job in the state in which it came to this check."""
        if self._side.latest is not self._runs:
            self._runs.resume()
            self._side.latest = self._runs
        return self._runs

    @property
    def planting(self) -> Planting:
        self._planting.runs = self.runs
        return self._planting

    @property
    def run_count(self) -> int:
        return self._runs.count

    @property
    def read_by_set_up(self) -> set[str]:
        steps = self.job.steps.items() if self.job else ()
        own = (step for key, step in steps if key < self.check.task.key and step.may_install)
        return {path for step in own for path in step.run.read}

    def may_see(self, path: str) -> bool:
        """A check of only what has changed reads nothing in its healthy run."""
        return path in self.seen.plain_paths and (path in self.read or self.seen.git.is_used)

    def scenario(self, edits: Sequence[Edit], paths: Collection[str] = ()) -> Scenario:
        edits = (*edits, *[COMMIT] * self.seen.commits)
        return Scenario(edits, logged=self._runs.can_log, defect_files=tuple(paths))

    def run(
        self, scenario: Scenario, what: str, again: bool = False, may_hang: bool = False
    ) -> Run:
        """One with no answer leaves the check open, unless a hang is how it catches the defect."""
        run = self.runs.unless_known(scenario._replace(again=again), what)
        self.has_rejected |= run.attempt.rejected
        if not (run.attempt.answered or may_hang):
            self.leave(f"it gave no answer with {what}")
        return run

    def rejects(self, scenario: Scenario, what: str) -> bool:
        """Twice, since a flaky red would accuse the change."""
        run = self.run(scenario, what)
        if run.attempt.rejected:
            run = self.run(scenario, what, again=True)
            if run.passed:
                self.leave(f"it rejected {what} once, and not twice")
        return run.attempt.rejected

    def news_in(self, run: Run) -> str:
        """What its healthy run did not print."""
        usual = set(self.seen.run.printed)
        return "\n".join(line for line in run.printed if line not in usual)

    def leave(self, reason: str, gap: Verdict = Verdict.NO_SCORE) -> None:
        self._side.leave(self.check, reason, gap)

    def command(self, scenario: Scenario) -> str:
        command = replays_of(self.runs).command(scenario)
        commit = self._side.commit
        return f"{command} \\\n  --at {commit}" if commit and self.job is None else command


class Side:
    """A job is set up when one of its checks is first asked for, and then stays open."""

    def __init__(
        self,
        name: str,
        work: Work,
        site: Site,
        replay_words: Callable[[str], Sequence[str]],
        stack: ExitStack,
        progress: Progress,
    ) -> None:
        self.name, self.work, self._site = name, work, site
        self._stack, self._progress, self.commit = stack, progress, site.commit
        self.top = work_tree_of(work.root)
        every = [check for check in (*work.live, *work.other_steps) if can_fail(check)]
        self.checks = [check for check in every if check.walked and not check.why_not]
        self.untried = [check for check in every if check not in self.checks]
        self.replay_words = replay_words
        self.latest: Runs | None = None
        self.gaps: list[NotAudited] = []
        self._jobs: dict[int, JobRun | UnearnedError] = {}
        self._started: dict[str, GreenCheck | None] = {}

    @cached_property
    def sources(self) -> list[Source]:
        return sources_in(self.work.root, with_untracked=True)

    @cached_property
    def source(self) -> dict[str, Source]:
        return {source.path: source for source in self.sources}

    @property
    def green(self) -> list[GreenCheck]:
        return [each for each in self._started.values() if each]

    @property
    def run_count(self) -> int:
        set_up = sum(job.runs for job in self._jobs.values() if isinstance(job, JobRun))
        return set_up + sum(check.run_count for check in self.green)

    def path_of(self, location: Location) -> str:
        return os.path.relpath(os.path.realpath(location.file), self.top)

    def leave(self, check: LiveCheck, reason: str, gap: Verdict = Verdict.NO_SCORE) -> None:
        file = os.path.join(work_tree_of(self._site.runs_in), self.path_of(check.location))
        where = Location(os.path.relpath(file), check.location.line)
        entry = self.work.left_out(check, f"{self.name}, {reason}", gap)._replace(source=where)
        if entry not in self.gaps and check not in self.work.other_steps:
            self.gaps.append(entry)

    def _tell(self, check: LiveCheck, text: str) -> None:
        self._progress(f"{self.name}: {check.name}: {text}")

    def _job(self, check: LiveCheck) -> JobRun:
        walked, work = check.walked, self.work
        assert walked
        if id(walked) not in self._jobs:
            own = (each for each in work.live if each.walked is walked and not each.why_not)
            timeouts = {
                c.task.key: work.with_options(StepSettings(c.name, "")).timeout for c in own
            }
            self._progress(Milestone(f"{self.name}: running {walked.leg.job_name or check.name}"))
            opening = healthy_job(walked, self._site, timeouts, partial(self._tell, check))
            try:
                self._jobs[id(walked)] = self._stack.enter_context(opening)
            except ENDS_THE_JOB:
                raise
            except UnearnedError as error:
                self._jobs[id(walked)] = error
        job = self._jobs[id(walked)]
        if isinstance(job, UnearnedError):
            raise job
        return job

    def _runs_of(self, check: LiveCheck) -> tuple[JobRun | None, Runs]:
        work, key, progress = self.work, check.task.key, partial(self._tell, check)
        if check.plain:
            folder = os.path.normpath(os.path.join(self._site.runs_in, check.task.folder))
            settings = work.with_options(check.plain._replace(folder=folder))
            return None, self._stack.enter_context(open_runs(settings, progress, self._site.commit))
        job = self._job(check)
        if key not in job.steps:
            raise UnearnedError(f"it was not run, because {job.why_left_out(key)}")
        settings = work.with_options(job.steps[key].settings._replace(name=check.name))
        return job, runs_within(job, key, settings, self.replay_words(check.name), progress)

    def _start(self, check: LiveCheck) -> GreenCheck | None:
        job, runs = self._runs_of(check)
        self.latest = runs
        run, seen, _ = run_healthy(runs)
        if seen:
            return GreenCheck(self, check, job, runs, seen)
        wants_a_secret = may_want_a_secret(run.attempt, check, job, self.work.root)
        gap = Verdict.UNDECIDED if wants_a_secret else Verdict.NO_SCORE
        self.leave(check, f"it is red: {why_it_is_red(run.attempt, check, job)}", gap)
        return None

    def start(self, check: LiveCheck) -> GreenCheck | None:
        """`None` if it is red, or cannot be run. That is then among the `gaps`."""
        if check.name not in self._started:
            try:
                self._started[check.name] = self._start(check)
            except ENDS_THE_JOB:
                raise
            except UnearnedError as error:
                self._started[check.name] = None
                self.leave(check, str(error))
            if self._started[check.name] is None and check not in self.work.other_steps:
                self.untried.append(check)
        return self._started[check.name]

    def red_run(self, check: LiveCheck) -> Run | None:
        """With no defect, if it is red twice."""
        _, runs = self._runs_of(check)
        first = runs.healthy or runs.unless_known(Scenario(), "the change")
        is_red = first.attempt.rejected and not runs.afresh(Scenario(), "the change").passed
        return first if is_red else None

    def every_green(self, is_wanted: Callable[[LiveCheck], bool]) -> Iterator[GreenCheck]:
        """Those that have been started, and then each other one that is wanted."""
        yield from self.green
        for check in self.checks:
            if (
                check.name not in self._started
                and is_wanted(check)
                and (green := self.start(check))
            ):
                yield green
