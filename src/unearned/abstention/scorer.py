"""`score`: the controls first, then only the families that the subject earned."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.abstention.attempt import PASSED, REJECTED, Command, Workbench, workbench
from unearned.abstention.cases import NEGATIVE, POSITIVE, Case, Family
from unearned.abstention.families import REAL, built_in
from unearned.abstention.hints import OVERLAP_HINT, control_hints, family_hint
from unearned.abstention.reproduce import reproduction
from unearned.abstention.result import CaseResult, ScoreReport
from unearned.abstention.selection import CaseSource, cases_of, load_families
from unearned.abstention.verdicts import control_refusals, earned_families, silence_refusals
from unearned.errors import UnearnedError, listed, require_count, require_timeout
from unearned.system.shell import shell_words
from unearned.system.threads import map_in_threads, usable_cores

TIMEOUT = 60.0
Progress = Callable[[str], None]
PathLike = str | os.PathLike[str]


class Settings(NamedTuple):
    """The options of `score`, which are also the keys of a check in an audit."""

    name: str
    command: str
    source: CaseSource = CaseSource()
    allow_empty: bool = False
    pass_pattern: str | None = None
    fail_pattern: str | None = None
    repeat: int = 1
    strict: bool = False
    timeout: float = TIMEOUT
    jobs: int = 0
    folder: str | None = None

    def inputs(self) -> list[Path]:
        """The user's files that a run reads, as far as they can be told."""
        named = (Path(self.folder or "", word) for word in shell_words(self.command))
        return [*self.source.paths(self.folder), *filter(os.path.isfile, named)]


class Trial(NamedTuple):
    """Settings that were found valid, with the cases that they name."""

    settings: Settings
    command: Command
    families: Sequence[Family]


def prepare(settings: Settings) -> Trial:
    if (
        not isinstance(settings.command, str)
        or not settings.command.strip()
        or "\0" in settings.command
    ):
        raise UnearnedError("the subject must be a shell line, such as 'python3 check.py {input}'")
    require_timeout(settings.timeout)
    require_count("repeat", settings.repeat, 1)
    require_count("jobs", settings.jobs, 0)
    if settings.pass_pattern is not None and settings.pass_pattern == settings.fail_pattern:
        raise UnearnedError("the pass pattern and the fail pattern are the same. Drop one")
    patterns = {}
    for pattern, wanted in ((settings.pass_pattern, True), (settings.fail_pattern, False)):
        try:
            if pattern is not None:
                patterns[re.compile(pattern, re.MULTILINE)] = wanted
        except (re.error, OverflowError, TypeError) as error:
            raise UnearnedError(f"{pattern!r} is not a regular expression: {error}") from None
    command = Command(settings.command, settings.timeout, patterns, settings.folder)
    return Trial(settings, command, load_families(settings.source, settings.folder))


class _Scorer:
    """One pass over the cases, with so many runs at once."""

    def __init__(self, trial: Trial, bench: Workbench, jobs: int, progress: Progress) -> None:
        self._trial, self._bench, self._jobs, self._progress = trial, bench, jobs, progress
        self._settings = trial.settings
        self.overlap_may_have_hurt = False

    def _judge(self, case: Case) -> CaseResult:
        self._progress(f"{self._settings.name}: {case.id}")
        command, repeat = self._trial.command, self._settings.repeat
        tries = [self._bench.attempt(command, case) for _ in range(repeat)]
        # Any pass counts, and a rejection only if it came every time.
        telling = min(tries, key=lambda each: {PASSED: 0, REJECTED: 2}.get(each.outcome, 1))
        unstable = len({each.outcome for each in tries}) > 1
        by_hand = reproduction(case, command.line, self._settings.source, command.folder)
        return CaseResult(case, telling, by_hand, unstable)

    def _run(self, cases: Iterable[Case]) -> list[CaseResult]:
        return map_in_threads(self._judge, cases, self._jobs)

    def _negatives(self, earned: Sequence[Family]) -> list[CaseResult]:
        """The negative controls, with a valid input run beside them, and beside itself.

        A subject that holds a lock then rejects the valid input, and one that works in a fixed
        file gets one of the two kinds wrong. Either would otherwise get a false score.
        """
        negatives = _controls(earned, NEGATIVE)
        if self._jobs == 1:
            return self._run(negatives)
        valid = earned[0].of(POSITIVE)[0]
        # Two at a time, the three cannot all overlap.
        again = [valid] * (self._jobs == 2)
        results = self._run([valid, valid, negatives[0], *again, *negatives[1:]])
        self.overlap_may_have_hurt = any(
            result.passed if result.case is not valid else result.unstable or not result.passed
            for result in results
        )
        return [result for result in results if result.case is not valid]

    def fitting_families(self) -> list[str]:
        families = list(map(built_in, REAL))
        earned = earned_families(families, self._run(_controls(families, POSITIVE)))
        refusals = control_refusals(self._run(_controls(earned, NEGATIVE)), NEGATIVE)
        unfit = {refusal.control.case.family for refusal in refusals if refusal.control}
        return [family.name for family in earned if family.name not in unfit]

    def report(self) -> ScoreReport:
        settings, families = self._settings, self._trial.families
        results = self._run(_controls(families, POSITIVE))
        earned = earned_families(families, results)
        # The default families are offered. Any others were asked for, so missing one is news.
        missed = [] if settings.source.is_default else [f.name for f in families if f not in earned]
        if not earned or (missed and settings.strict):
            refusals = control_refusals(results, POSITIVE)
            rejected = any(result.attempt.outcome == REJECTED for result in results)
            self.overlap_may_have_hurt = rejected and min(self._jobs, len(results)) > 1
        else:
            results += self._negatives(earned)
            refusals = control_refusals(results, NEGATIVE)
        if not refusals and not self.overlap_may_have_hurt:
            cases = cases_of(earned, settings.allow_empty)
            results += self._run(c for c in cases if c.category not in (POSITIVE, NEGATIVE))
            refusals = silence_refusals(results, settings.strict)
        return ScoreReport(
            name=settings.name,
            command=settings.command,
            label=settings.source.label,
            claims={family.name: family.claim for family in earned},
            results=tuple(results),
            refusals=tuple(refusals),
            not_earned=tuple(missed),
        )


def _controls(families: Sequence[Family], category: str) -> list[Case]:
    return [case for family in families for case in family.of(category)]


def conduct(trial: Trial, progress: Progress = lambda _: None) -> ScoreReport:
    # One more than the cores, since starting and ending a process is partly waiting.
    jobs = trial.settings.jobs or usable_cores() + 1
    hints = []
    with workbench() as bench:
        scorer = _Scorer(trial, bench, jobs, progress)
        report = scorer.report()
        if scorer.overlap_may_have_hurt:
            report = _Scorer(trial, bench, 1, progress).report()
            hints += [OVERLAP_HINT] * (not report.control_failures)
        answers = all(result.attempt.answered for result in report.results)
        if trial.settings.source.is_default and report.control_failures and answers:
            hints.append(family_hint(scorer.fitting_families()))
    hints += control_hints(report, bool(trial.command.patterns), trial.settings.source)
    return report._replace(hints=tuple(hints))


def score(
    name: str,
    command: str,
    *,
    timeout: float = TIMEOUT,
    jobs: int = 0,
    families: str | Iterable[str] = (),
    allow_empty: bool = False,
    good: PathLike | None = None,
    bad: PathLike | None = None,
    format: str | None = None,
    corpus: PathLike | None = None,
    pass_pattern: str | None = None,
    fail_pattern: str | None = None,
    repeat: int = 1,
    strict: bool = False,
) -> ScoreReport:
    """How often a shell command claims success on input that it cannot have checked.

    The arguments are the options of `unearned score`. Bad ones raise `UnearnedError`.
    """
    if not all(isinstance(path, str | os.PathLike | None) for path in (good, bad, corpus)):
        raise UnearnedError("good, bad and corpus must be paths")
    good, bad, corpus = (None if path is None else os.fspath(path) for path in (good, bad, corpus))
    source = CaseSource(listed(families), good, bad, format, corpus)
    options = (allow_empty, pass_pattern, fail_pattern, repeat, strict, timeout, jobs)
    return conduct(prepare(Settings(name, command, source, *options)))
