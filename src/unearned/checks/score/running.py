"""Runs the cases of one score."""

from collections.abc import Hashable, Iterable, Sequence

from unearned.checks.model.cases import POSITIVE, Case, Family
from unearned.checks.model.result import CaseResult
from unearned.checks.score.launcher import Launcher, deciding_attempt
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.reproduce import reproduction
from unearned.system.progress import Progress
from unearned.system.threads import map_in_threads


def _as_seen(case: Case) -> Hashable:
    """What the command can tell of a case. Two cases that agree in this need only one run."""
    return case.input, frozenset((name, type(data), data) for name, data in case.files.items())


class CaseRunner:
    """Remembers each answer, so that asking for a case again does not run it again."""

    def __init__(self, plan: ScorePlan, launcher: Launcher, jobs: int, progress: Progress) -> None:
        self.plan = plan
        self.jobs = jobs
        self.history: list[CaseResult] = []
        self.launcher = launcher
        self._progress = progress
        self._known: dict[Hashable, CaseResult] = {}
        self._closing: list[CaseResult] = []  # controls that no run has come after

    def _reproduction(self, case: Case) -> str:
        settings = self.plan.settings
        return reproduction(case, settings.command, settings.source, settings.folder)

    def _run_one(self, case: Case) -> CaseResult:
        settings, command = self.plan.settings, self.plan.command
        self._progress(f"{settings.name}: {case.id}")
        repeats = [self.launcher.attempt(command, case) for _ in range(settings.repeat)]
        unstable = len({each.outcome for each in repeats}) > 1
        return CaseResult(case, deciding_attempt(repeats), self._reproduction(case), unstable)

    def _remembered(self, case: Case) -> CaseResult:
        result = self._known[_as_seen(case)]
        if result.case is case:
            return result
        return result._replace(case=case, reproduce=self._reproduction(case))

    def run_afresh(self, cases: Sequence[Case]) -> list[CaseResult]:
        results = map_in_threads(self._run_one, cases, self.jobs)
        self.history += results
        self._closing = []
        for result in results:
            self._known.setdefault(_as_seen(result.case), result)
        return results

    def run_closing(self, cases: Sequence[Case], beside: Sequence[Case] = ()) -> list[CaseResult]:
        """These begin after every other run has ended, but for those `beside` them."""
        if [result.case for result in self._closing] != list(cases):
            self._closing = self.run_afresh([*cases, *beside])[: len(cases)]
        return self._closing

    def not_yet_run(self, cases: Iterable[Case]) -> list[Case]:
        inputs = {_as_seen(case): case for case in cases}
        return [case for seen, case in inputs.items() if seen not in self._known]

    def run(self, cases: Iterable[Case]) -> list[CaseResult]:
        wanted = {(case.id, case.shape): case for case in cases}.values()
        if new := self.not_yet_run(wanted):
            self.run_afresh(new)
        return list(map(self._remembered, wanted))

    def run_all(self, families: Sequence[Family], category: str) -> list[CaseResult]:
        return self.run(case for family in families for case in family.of(category))

    def accepted_shapes(self, families: Sequence[Family]) -> list[Family]:
        """The shapes of these families whose valid input the command passes."""
        shapes = [shape for family in families for shape in family.shapes()]
        self.run_all(shapes, POSITIVE)
        return [s for s in shapes if all(each.passed for each in self.run(s.of(POSITIVE)))]

    def contradicts(self, other: "CaseRunner") -> bool:
        """Whether an input that both runners ran ended otherwise here."""
        for theirs in other.history:
            ours = self._known.get(_as_seen(theirs.case))
            if ours and ours.attempt.outcome is not theirs.attempt.outcome:
                return True
            if ours and theirs.unstable and not ours.unstable:
                return True
        return False
