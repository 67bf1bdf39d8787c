"""The runs of one probe: each scenario once, within the budget, in as many copies as there are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy

from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.isolation.tree import Tree, Trees
from unearned.checks.isolation.trees import open_trees
from unearned.checks.jobs.dating import healthy_job
from unearned.checks.jobs.job import JobRun, Key, Site
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.traces import Output
from unearned.checks.jobs.trial import LEAST_TIMEOUT, TIMEOUT_FACTOR, Trials
from unearned.checks.model.attempt import AttemptOutcome
from unearned.checks.model.settings import FIRST_TIMEOUT, StepSettings
from unearned.errors import UnearnedError
from unearned.system.processes import Reader
from unearned.system.progress import Progress

_SLOWER_WHEN_RED = 3  # a runner takes its time to describe a thousand failures
KEPT_BACK = 2  # for the confirmation of a finding, and the closing control


class OutOfRuns(Exception):
    pass


class Runs:
    def __init__(
        self, trees: Trees, settings: StepSettings, progress: Progress, job: Trials | None = None
    ) -> None:
        """With no `job`, the step is a job by itself."""
        self.trees, self.tree, self._trees = trees, trees.each[0], list(trees.each)
        self.settings, self._progress = settings, progress
        self._done: dict[Scenario, Run] = {}
        self.count = len(trees.each) if trees.first_run else 0
        self.timeout = settings.timeout or FIRST_TIMEOUT
        self.can_log = True
        self.job, self._inner = job, self.tree.inventory.inner if job else ""
        self.healthy: Run | None = None

    @property
    def left(self) -> int:
        return self.settings.max_runs - KEPT_BACK - self.count

    @property
    def jobs(self) -> int:
        return len(self._trees)

    def resume(self) -> None:
        """Other checks have used the job's workspace since."""
        if self.job:
            self.job.check.done.go_back()
            self.tree.inventory.inner = self._inner

    def anew(self) -> "Runs":
        """With a budget of their own. What is known already costs nothing."""
        other = copy(self)
        other.count = 0
        return other

    def time_by(self, healthy: Run) -> None:
        if self.settings.timeout is None:
            self.timeout = max(LEAST_TIMEOUT, TIMEOUT_FACTOR * healthy.seconds)

    def _trial(self, tree: Tree, scenario: Scenario, reader: Reader | None = None) -> Run:
        output, timeout = Output(), self.timeout
        if len(scenario.defect_files) > 1 and self.settings.timeout is None:
            timeout *= _SLOWER_WHEN_RED
        if self.job:
            run = self.job.run(tree, scenario, timeout, reader or output)
        else:
            run = tree.run(scenario, timeout, reader or output)
        attempt, healthy = run.attempt, self.healthy
        asked_anew = attempt.network and healthy and not healthy.attempt.network
        if attempt.rejected and asked_anew and not (scenario.missing or scenario.killed):
            attempt = attempt._replace(outcome=AttemptOutcome.NO_NETWORK)
        return run._replace(attempt=attempt, printed=output.lines())

    def afresh(self, scenario: Scenario, purpose: str, reader: Reader | None = None) -> Run:
        """For the controls, which are never left out."""
        self.count += scenario.step_runs
        self._progress(f"run {self.count} of at most {self.settings.max_runs}: {purpose}")
        return self._trial(self.tree, scenario, reader)

    def unless_known(self, scenario: Scenario, purpose: str) -> Run:
        if scenario not in self._done:
            self._done[scenario] = self.afresh(scenario, purpose)
        return self._done[scenario]

    def once(self, scenario: Scenario, purpose: str, spare: int = 0) -> Run:
        if scenario not in self._done and scenario.step_runs > self.left + spare:
            raise OutOfRuns
        return self.unless_known(scenario, purpose)

    def again(self, scenario: Scenario, purpose: str, spare: int) -> Run:
        """A second sight of what a run has shown. It may use `spare` of the runs kept back."""
        return self.once(scenario._replace(again=True, whole=True), f"again: {purpose}", spare)

    def _together(self, scenarios: list[Scenario]) -> list[Run | None]:
        from unearned.system.threads import map_in_threads

        def run(pair: tuple[Tree, Scenario]) -> Run | None:
            with suppress(EditFailed):  # it is reported when the scenario is asked for
                return self._trial(*pair)
            return None

        self.count += sum(scenario.step_runs for scenario in scenarios)
        self._progress(f"run {self.count} of at most {self.settings.max_runs}")
        return map_in_threads(run, zip(self._trees, scenarios, strict=False), self.jobs)

    def survives_overlap(self) -> bool:
        """If the healthy step fails beside itself, the rest of the runs go one at a time."""
        if self.jobs == 1 or self.left < 2 * self.jobs:
            del self._trees[1:]
            return True
        if all(run and run.passed for run in self._together([Scenario()] * self.jobs)):
            return True
        del self._trees[1:]
        return False

    def look_ahead(self, scenarios: Iterable[Scenario]) -> None:
        """Runs the first of them, and with it as many of the next as there are copies."""
        wanted = list(dict.fromkeys(scenarios))
        if self.jobs == 1 or not wanted or wanted[0] in self._done:
            return
        batch = [each for each in wanted if each not in self._done][: self.jobs]
        if sum(each.step_runs for each in batch) <= self.left:
            for scenario, run in zip(batch, self._together(batch), strict=True):
                if run:
                    self._done[scenario] = run


@contextmanager
def open_runs(settings: StepSettings, progress: Progress, commit: str = "") -> Iterator[Runs]:
    """Of a step that is a job by itself."""
    with open_trees(settings, progress, commit) as trees:
        yield Runs(trees, settings, progress)


def runs_within(
    job: JobRun, key: Key, settings: StepSettings, replay_words: Sequence[str], progress: Progress
) -> Runs:
    """Of one step of a job that has had its healthy run. That run counts as their first."""
    step = job.steps[key]
    step.done.go_back()
    trees = job.workspace.trees(settings, replay_words)._replace(first_run=step.first_run)
    runs = Runs(trees, settings, progress, Trials(job, key))
    runs.count, job.runs = step.runs, job.runs - step.runs
    if step.is_observed or not step.run.passed:
        runs.healthy = step.run
    return runs


@contextmanager
def at_check(
    site: Site,
    check: LiveCheck,
    progress: Progress,
    timeout: float | None = None,
    files: Mapping[str, bytes] = {},
) -> Iterator[tuple[Runs, JobRun]]:
    """Comes to one check by itself, in a job that is set up anew: to repeat or to vary a run."""
    reason = check.why_not or "it has `continue-on-error`, which needs no run to be seen"
    for walked, _ in by_leg([check]):
        key = check.task.key
        with healthy_job(walked, site, {key: timeout}, progress, files) as job:
            if key in job.steps:
                settings = job.steps[key].settings._replace(name=check.name)
                yield runs_within(job, key, settings, (), progress), job
                return
            reason = job.why_left_out(key)
    raise UnearnedError(f"{check.name} is not run, because {reason}")
