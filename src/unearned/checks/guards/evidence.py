"""The evidence that a step, or a part of it, cannot fail. It counts only if it recurs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from unearned.checks.guards.defects.cures import Cure
from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.guards.losses import Loss
from unearned.checks.isolation.scenario import EditFailed, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.runs import OutOfRuns, Runs


class Evidence(NamedTuple):
    trial: Trial
    text: str
    loss: Loss | None = None


def may_be_imported_from_elsewhere(
    seen: Observation, defect: Defect, is_python_known: bool
) -> bool:
    read = {file.path for file in seen.read}
    is_unread = all(file.language == "python" and file.path not in read for file in defect.files)
    return is_unread and (seen.installs.exist or not is_python_known)


def _text_of(seen: Observation, trial: Trial) -> str | None:
    """Why this defect should have made the step fail, if that is beyond doubt."""
    defect = trial.defect
    if not trial.run.passed:
        return None
    if trial.failing:
        programs = " and ".join(trial.failing)
        return f"With {defect.describe()}, {programs} began to fail, and the step stayed green."
    if trial.run.rewritten:
        return f"With {defect.describe()}, the step rewrote the file and stayed green."
    if program := seen.passed_over.get(defect.file):
        return f"It passed {defect.describe()}: {program} reads only the first of its files."
    return f"It passed {defect.describe()}." if defect.is_users else None


class EvidenceSearch:
    def __init__(self, runs: Runs, seen: Observation, spare: int) -> None:
        """It may use `spare` of the runs that are kept back."""
        self._runs, self._seen, self._spare = runs, seen, spare
        self.unsettled: list[Defect] = []  # the step may be missing these, and may not
        self.notes: list[str] = []

    def _repeated(self, trial: Trial) -> Trial:
        """With only what both runs showed."""
        runs, defect = self._runs, trial.defect
        again = runs.again(defect.scenario(runs.can_log), defect.describe(), self._spare)
        failing = [name for name in self._seen.began_to_fail(again) if name in trial.failing]
        if failing and again.passed:
            # A program may have begun to fail for good, as at a rate limit, and not on the defect.
            healthy = runs.again(Scenario(logged=True), "the untouched copy", self._spare)
            anyway = self._seen.began_to_fail(healthy) if healthy.passed else failing
            failing = [name for name in failing if name not in anyway]
        rewritten = again.rewritten if trial.run.rewritten else ()
        return Trial(defect, again._replace(rewritten=rewritten), tuple(failing))

    def _is_cured(self, cure: Cure, defect: Defect) -> bool:
        runs, alone = self._runs, defect.scenario(logged=False)
        cured = alone._replace(edits=(cure.edit, *alone.edits))
        return (
            runs.once(cured, defect.describe(), self._spare).attempt.rejected
            and runs.once(Scenario((cure.edit,)), "the cure alone", self._spare).passed
            and runs.again(alone, defect.describe(), self._spare).passed
        )

    def found_by(self, cures: Iterable[Cure], trials: Sequence[Trial]) -> Iterator[Evidence]:
        """It passes a defect that it rejects once one thing around it is put right."""
        passed = [trial for trial in trials if trial.run.passed and trial.defect.file.is_code]
        likeliest = {(trial.defect.file.kind, trial.defect.crude): trial for trial in passed[::-1]}
        for cure in cures:
            with suppress(OutOfRuns, EditFailed):
                for trial in list(likeliest.values())[::-1]:
                    if self._is_cured(cure, trial.defect):
                        text = f"It passed {trial.defect.describe()}, and rejects that only once "
                        yield Evidence(trial, f"{text}{cure.state}.", Loss(cure.advice, cure.cause))
                        return

    def found_in(self, trials: Sequence[Trial]) -> Iterator[Evidence]:
        """One for each of the user's defects, and one for each set of programs that fail."""
        shown: set[object] = set()
        for trial in trials:
            part = trial.defect if trial.defect.is_users else trial.failing
            if part in shown or not _text_of(self._seen, trial):
                continue
            try:
                repeated = self._repeated(trial)
            except OutOfRuns:
                self.unsettled.append(trial.defect)
                continue
            if text := _text_of(self._seen, repeated):
                shown.add(part)
                yield Evidence(repeated, text)
            elif not repeated.run.passed:
                self.unsettled.append(trial.defect)
                self.notes.append(
                    f"The step passed {trial.defect.describe()} once, and not when that was "
                    "repeated. It may be flaky."
                )
