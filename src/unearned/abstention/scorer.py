"""`score`: the controls first, then only the families that the subject earned."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.abstention.attempt import Command, Launcher, deciding_attempt, open_launcher
from unearned.abstention.cases import NEGATIVE, POSITIVE, Case, Family
from unearned.abstention.families import REAL, built_in
from unearned.abstention.hints import OVERLAP_HINT, control_hints, family_hint
from unearned.abstention.reproduce import reproduction
from unearned.abstention.result import CaseResult, Refusal, ScoreReport
from unearned.abstention.selection import DEFAULT_SOURCE, CaseSource, case_source, cases_of
from unearned.abstention.verdicts import control_refusals, earned_families, unanswered_refusals
from unearned.errors import UnearnedError, as_names, require_count, require_timeout
from unearned.system.shell import shell_words
from unearned.system.threads import map_in_threads, usable_cores

TIMEOUT = 60.0
Progress = Callable[[str], None]
PathLike = str | os.PathLike[str]


class Settings(NamedTuple):
    """The options of `score`, which are also the keys of a check in an audit."""

    name: str
    command: str
    source: CaseSource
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


class ScorePlan(NamedTuple):
    """Settings that were found valid, with the cases that they name."""

    settings: Settings
    command: Command
    families: Sequence[Family]


def prepare(settings: Settings) -> ScorePlan:
    line = settings.command
    if not isinstance(line, str) or not line.strip() or "\0" in line:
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
    command = Command(line, settings.timeout, patterns, settings.folder)
    return ScorePlan(settings, command, settings.source.load(settings.folder))


class _CaseRunner(NamedTuple):
    plan: ScorePlan
    launcher: Launcher
    jobs: int
    progress: Progress

    def _run_one(self, case: Case) -> CaseResult:
        settings, command = self.plan.settings, self.plan.command
        self.progress(f"{settings.name}: {case.id}")
        repeats = [self.launcher.attempt(command, case) for _ in range(settings.repeat)]
        unstable = len({each.outcome for each in repeats}) > 1
        by_hand = reproduction(case, command.line, settings.source, command.folder)
        return CaseResult(case, deciding_attempt(repeats), by_hand, unstable)

    def run(self, cases: Iterable[Case]) -> list[CaseResult]:
        return map_in_threads(self._run_one, cases, self.jobs)

    def run_all(self, families: Sequence[Family], category: str) -> list[CaseResult]:
        return self.run(case for family in families for case in family.of(category))


class _Controls(NamedTuple):
    results: list[CaseResult]
    earned: list[Family]
    refusals: list[Refusal]
    overlap_suspected: bool  # a control went wrong while runs overlapped


def _not_earned(plan: ScorePlan, earned: Sequence[Family]) -> tuple[str, ...]:
    """The default families are offered. Any others were asked for, so missing one is news."""
    if plan.settings.source == DEFAULT_SOURCE:
        return ()
    return tuple(family.name for family in plan.families if family not in earned)


def _run_negatives(runner: _CaseRunner, earned: Sequence[Family]) -> tuple[list[CaseResult], bool]:
    """The negative controls' results, and whether something went wrong while runs overlapped.

    A valid input runs beside the first broken one, and beside itself. A command that holds a lock
    then rejects the valid input, and one that works in a fixed file gets one of the two wrong.
    """
    first, *others = (case for family in earned for case in family.of(NEGATIVE))
    if runner.jobs == 1:
        return runner.run([first, *others]), False
    valid = earned[0].of(POSITIVE)[0]
    overlapping = [valid, valid, first]
    if runner.jobs == 2:  # two at a time, those three cannot all overlap
        overlapping.append(valid)
    results = runner.run(overlapping + others)
    negatives = [each for each in results if each.case is not valid]
    valid_failed = any(each.unstable or not each.passed for each in results if each.case is valid)
    return negatives, valid_failed or any(each.passed for each in negatives)


def _run_controls(runner: _CaseRunner) -> _Controls:
    plan = runner.plan
    positives = runner.run_all(plan.families, POSITIVE)
    earned = earned_families(plan.families, positives)
    if not earned or (plan.settings.strict and _not_earned(plan, earned)):
        overlapped = runner.jobs > 1 and len(positives) > 1
        suspected = overlapped and any(each.attempt.rejected for each in positives)
        return _Controls(positives, earned, control_refusals(positives, POSITIVE), suspected)
    negatives, suspected = _run_negatives(runner, earned)
    refusals = control_refusals(negatives, NEGATIVE)
    return _Controls(positives + negatives, earned, refusals, suspected)


def _fitting_families(runner: _CaseRunner) -> list[str]:
    families = list(map(built_in, REAL))
    earned = earned_families(families, runner.run_all(families, POSITIVE))
    negatives = runner.run_all(earned, NEGATIVE)
    unfit = {each.case.family for each in negatives if not each.attempt.rejected}
    return [family.name for family in earned if family.name not in unfit]


def _score_earned_families(runner: _CaseRunner, controls: _Controls) -> ScoreReport:
    settings, results, refusals = runner.plan.settings, controls.results, controls.refusals
    if not refusals:
        cases = cases_of(controls.earned, settings.allow_empty)
        results = results + runner.run(c for c in cases if c.category not in (POSITIVE, NEGATIVE))
        refusals = unanswered_refusals(results, settings.strict)
    return ScoreReport(
        name=settings.name,
        command=settings.command,
        label=f"score:{settings.source.label()}",
        claims={family.name: family.claim for family in controls.earned},
        results=tuple(results),
        refusals=tuple(refusals),
        not_earned=_not_earned(runner.plan, controls.earned),
    )


def run_score(plan: ScorePlan, progress: Progress = lambda _: None) -> ScoreReport:
    # One more than the cores, since starting and ending a process is partly waiting.
    jobs = plan.settings.jobs or usable_cores() + 1
    hints = []
    with open_launcher() as launcher:
        runner = _CaseRunner(plan, launcher, jobs, progress)
        controls = _run_controls(runner)
        if controls.overlap_suspected:
            one_at_a_time = runner._replace(jobs=1)
            report = _score_earned_families(one_at_a_time, _run_controls(one_at_a_time))
            if not report.control_failures:
                hints.append(OVERLAP_HINT)
        else:
            report = _score_earned_families(runner, controls)
        answers = all(result.attempt.answered for result in report.results)
        if plan.settings.source == DEFAULT_SOURCE and report.control_failures and answers:
            hints.append(family_hint(_fitting_families(runner)))
    hints += control_hints(report, bool(plan.command.patterns), plan.settings.source)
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
    settings = Settings(
        name,
        command,
        case_source(as_names(families), good, bad, format, corpus),
        allow_empty=allow_empty,
        pass_pattern=pass_pattern,
        fail_pattern=fail_pattern,
        repeat=repeat,
        strict=strict,
        timeout=timeout,
        jobs=jobs,
    )
    return run_score(prepare(settings))
