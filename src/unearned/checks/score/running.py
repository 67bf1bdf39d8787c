"""Runs the cases of one score, and gives each the shell lines that run it by hand."""

import re
import shlex
from collections.abc import Hashable, Iterable, Sequence

from unearned.checks.model.cases import POSITIVE, Case, Family
from unearned.checks.model.result import CaseResult
from unearned.checks.score.launcher import Launcher, deciding_attempt
from unearned.checks.score.plan import ScorePlan, Settings
from unearned.system.progress import Progress
from unearned.system.secrets import masked
from unearned.system.shell.quoting import can_be_pasted, escaped, program, shell_line
from unearned.system.shell.syntax import fill, unquoted
from unearned.system.threads import map_in_threads

# Stands for the export's folder in a here-document, where a variable might not be expanded.
_CASES_MARK = "%unearned-cases%"
_ACTS_ON_THE_SHELL = re.compile(r"[;&|<(\n]|^\s*(\.|source|eval|exec|cd|exit|set|trap)\s")


def _line_for(case: Case, command: str, export: str) -> str:
    """The command on the exported case. If it cannot be shown as it is, `eval` rebuilds it."""
    files = f"{export}/{shlex.quote(case.exported_folder)}"
    marked = f"{_CASES_MARK}/{case.exported_folder}"
    in_document = (shlex.quote(f"{marked}/{case.input}"), shlex.quote(marked))
    line = fill(masked(command), f"{files}/{shlex.quote(case.input)}", files, in_document)
    if can_be_pasted(line) and _CASES_MARK not in line:
        return line
    return "eval " + export.join(map(escaped, line.split(_CASES_MARK)))


def _reproduction(case: Case, settings: Settings) -> str:
    command, folder = settings.command, settings.folder
    options = shell_line(settings.source.export_options(case))
    variable = "EXPORTED_CASES" if "CASES" in command else "CASES"
    export = f'"${variable}"'
    lines = [
        f"{variable}=$(mktemp -d); {program()} export {export} {options}",
        _line_for(case, command, export),
    ]
    if folder:
        lines.insert(0, f"cd -- {shell_line([folder])} || exit")
    if folder or _ACTS_ON_THE_SHELL.search(unquoted(command)):
        # So that no `cd`, `exit` or `read` gets in the way of what is pasted next.
        lines = ["(", *lines, ") </dev/null"]
    return "\n".join(lines)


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

    def _run_one(self, case: Case) -> CaseResult:
        settings, command = self.plan.settings, self.plan.command
        self._progress(f"{settings.name}: {case.id}")
        repeats = [self.launcher.attempt(command, case) for _ in range(settings.repeat)]
        unstable = len({each.outcome for each in repeats}) > 1
        return CaseResult(case, deciding_attempt(repeats), _reproduction(case, settings), unstable)

    def _remembered(self, case: Case) -> CaseResult:
        result = self._known[_as_seen(case)]
        if result.case is case:
            return result
        return result._replace(case=case, reproduce=_reproduction(case, self.plan.settings))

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
