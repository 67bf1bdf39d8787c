"""The evidence that a step, or a part of it, cannot fail. It counts only if it recurs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from unearned.checks.guards.advice import loss_in
from unearned.checks.guards.defects.defect import QUIET_FAILURE, Defect, Trial, warning_in
from unearned.checks.guards.make import targets_that_are_not_phony
from unearned.checks.guards.statuses import may_go_by_output, may_lose_one, tools_of
from unearned.checks.isolation.scenario import Call, EditFailed, Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.runs import OutOfRuns, Runs
from unearned.checks.jobs.traces import checkers_of, failed_calls, failing_checkers
from unearned.checks.jobs.trial import folder_and_suffix
from unearned.checks.knowledge.kinds import Role
from unearned.checks.knowledge.tools import Tool
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Create, Edit, Shell
from unearned.system.secrets import masked
from unearned.system.shell.utilities import BASE_PROGRAMS

WHOLE_HISTORY = "Give its checkout step `fetch-depth: 0`."
_FETCH_ALL = "git fetch -q --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
_KEEP_THE_STATUS = "Put `set -e` at the top of the script that runs the test."
HIDDEN_HINT = "Remove that line, or let a later step fail when this one's outcome is `failure`."


class Evidence(NamedTuple):
    defect: Defect | None  # `None` if the healthy tree shows it
    run: Run
    text: str
    cause: Cause | None = None
    subject: str = ""  # the program that it is about
    advice: str = ""
    is_sure: bool = False  # it is a finding even where the step rejects other defects
    blamed: str = ""  # the program that was made to fail, in place of a defect

    @property
    def scenario(self) -> Scenario:
        return self.defect.scenario(logged=False) if self.defect else Scenario(blamed=self.blamed)


def _is_a_tool(call: Call, seen: Observation) -> bool:
    """A known checker, or a script of the repository."""
    scripts = {os.path.basename(file.path) for file in seen.read if file.role is Role.SCRIPT}
    if any(os.path.basename(word) in scripts for word in call.arguments[:2]):
        return True
    return call.name not in BASE_PROGRAMS and bool(checkers_of(call))


def _new_outputs(seen: Observation, trial: Trial) -> list[str]:
    """The files that a new one made it write, beside tracked ones that it always writes."""
    edit = trial.defect.edit
    if not isinstance(edit, Create) or not seen.git.is_used:
        return []
    rewritten = (file.path for file in (*seen.read, *seen.unread) if file.path in seen.run.written)
    kinds = set(map(folder_and_suffix, rewritten))
    new = sorted(set(trial.run.written) - {*seen.run.written, edit.path})
    return [path for path in new if folder_and_suffix(path) in kinds]


def _cures(seen: Observation, has_own_origin: bool) -> Iterator[tuple[Edit, str, Cause, str]]:
    """What may keep a step from rejecting anything: an edit, its effect, the cause and advice."""
    # Only a live audit's job has a private `origin`, from which a fetch is safe.
    if has_own_origin and seen.git.has_one_commit:
        state = "the clone has its history, which the job's checkout leaves out"
        yield Shell(_FETCH_ALL), state, causes.GIT_STATE, WHOLE_HISTORY
    for makefile, targets in targets_that_are_not_phony(seen):
        if names := " ".join(name for name, path in targets.items() if path in seen.all_paths):
            state = f"`{names}` is phony. A file or folder has that name, so make does nothing"
            edit = seen.appending(makefile, [f".PHONY: {names}"])
            yield edit, state, causes.NOT_PHONY, causes.NOT_PHONY.repair


class EvidenceSearch:
    def __init__(self, runs: Runs, seen: Observation, spare: int) -> None:
        """It may use `spare` of the runs that are kept back."""
        self._runs, self._seen, self._spare = runs, seen, spare
        self.unsettled: list[Defect] = []  # the step may be missing these, and may not
        self.left_out: list[str] = []  # other cases that got no run, or no answer
        self.caught: list[Trial] = []  # a later step of its job rejects these
        self.notes: list[str] = []

    def _tool_for(self, defect: Defect) -> Tool | None:
        own = [tool for tool in self._seen.tools if tool.defect == defect.recipe]
        return min(own, key=lambda tool: tool.family != defect.file.language, default=None)

    def _lost(self, found: Evidence, programs: Sequence[str]) -> Evidence:
        loss = loss_in(self._seen, self._runs.settings, found.run, programs)
        calls = (call for call in failed_calls(found.run) if call.name in programs)
        is_sure = bool(loss) or any(_is_a_tool(call, self._seen) for call in calls)
        advice, cause = loss or ("", None)
        subject = " and ".join(programs)
        return found._replace(cause=cause, subject=subject, advice=advice, is_sure=is_sure)

    def _shown_by(self, trial: Trial) -> Evidence | None:
        """Why this defect should have made the job fail, if that is beyond doubt."""
        defect, run, tool = trial.defect, trial.run, self._tool_for(trial.defect)
        if not run.passed:
            return None
        found, told = Evidence(defect, run, ""), f"With {defect.describe()},"
        name, strict = (tool.name, tool.strict) if tool else ("the step", "")
        if run.was_hidden:
            text = f"{told} it failed, and `continue-on-error` kept its job green."
            return found._replace(text=text, advice=HIDDEN_HINT, is_sure=True)
        if trial.failing:
            text = f"{told} {' and '.join(trial.failing)} began to fail, and the step stayed green."
            return self._lost(found._replace(text=text), trial.failing)
        if defect.recipe == QUIET_FAILURE:
            text = f"{told} the step stayed green. It compares what that prints, and no more."
            return Evidence(defect, run, text, None, "its tests", _KEEP_THE_STATUS, is_sure=True)
        # What the job itself makes, it may well write anew.
        is_a_source = defect.file.role not in (Role.GENERATED, Role.REPORT)
        if run.mended_by and is_a_source:
            text = f"{told} the earlier step `{run.mended_by}` rewrote the file, "
            text += "and this one passed."
            advice = f"Drop `{run.mended_by}`, or move it after this step."
            return Evidence(defect, run, text, causes.MENDS, name, advice, tool is not None)
        if run.rewritten and is_a_source:
            text = f"{told} the step rewrote the file and stayed green."
            return Evidence(defect, run, text, causes.MENDS, name, strict, tool is not None)
        # One that fails today anyway has not begun to fail, and yet does more than warn.
        red = [call for call in failed_calls(run) if _is_a_tool(call, self._seen)]
        if trial.warning and not (tool in failing_checkers(run) if tool else red):
            text = f"{told} {name} only warns, and exits 0. It says: {masked(trial.warning):.160}"
            return Evidence(defect, run, text, causes.ONLY_WARNS, name, strict, True)
        if new := _new_outputs(self._seen, trial):
            text = (
                f"With a new file beside {defect.file.path}, it wrote {new[0]} and stayed green, "
                "though that file was not committed."
            )
            return Evidence(defect, run, text, causes.NEW_FILES_UNSEEN, "git", is_sure=True)
        if program := self._seen.passed_over.get(defect.file):
            text = f"It passed {defect.describe()}: {program} reads only the first of its files."
            return found._replace(text=text)
        return found._replace(text=f"It passed {defect.describe()}.") if defect.is_users else None

    def _repeated(self, trial: Trial) -> Trial:
        """With only what both runs showed. This time the whole job runs."""
        runs, seen, defect = self._runs, self._seen, trial.defect
        again = runs.again(defect.scenario(runs.can_log), defect.describe(), self._spare)
        failing = [name for name in seen.began_to_fail(again) if name in trial.failing]
        if failing and again.passed:
            # A program may have begun to fail for good, as at a rate limit, and not on the defect.
            healthy = runs.again(Scenario(logged=True), "the untouched copy", self._spare)
            anyway = seen.began_to_fail(healthy) if healthy.passed else failing
            failing = [name for name in failing if name not in anyway]
        warning = trial.warning
        if warning and not (failing or self._tool_for(defect)):
            # A build may name each file that is newer than its output.
            touching = Shell(f"touch -c {seen.lines.word(defect.file.path)}")
            touched = runs.once(Scenario((touching,)), "a newer file", self._spare)
            if not warning_in(seen, defect, again) or warning_in(seen, defect, touched):
                warning = ""
        rewritten = again.rewritten if trial.run.rewritten else ()
        return Trial(defect, again._replace(rewritten=rewritten), tuple(failing), warning)

    def _is_cured(self, cure: Edit, defect: Defect) -> bool:
        runs, alone = self._runs, defect.scenario(logged=False)
        cured = alone._replace(edits=(cure, *alone.edits))
        return (
            runs.once(cured, defect.describe(), self._spare).attempt.rejected
            and runs.once(Scenario((cure,)), "the cure alone", self._spare).passed
            and runs.again(alone, defect.describe(), self._spare).passed
        )

    def found_by_a_cure(self, trials: Sequence[Trial]) -> Iterator[Evidence]:
        """It passes a defect that it rejects once one thing around it is put right."""
        passed = [trial for trial in trials if trial.run.passed and trial.defect.file.is_code]
        likeliest = {(trial.defect.file.kind, trial.defect.crude): trial for trial in passed[::-1]}
        for cure, state, cause, advice in _cures(self._seen, self._runs.job is not None):
            with suppress(OutOfRuns, EditFailed):
                for defect, run, *_ in list(likeliest.values())[::-1]:
                    if self._is_cured(cure, defect):
                        text = f"It passed {defect.describe()}, and rejects that only once {state}."
                        yield Evidence(defect, run, text, cause, advice=advice)
                        return

    def found_to_skip(self, idle: Mapping[Tool, Sequence[Trial]]) -> Iterator[Evidence]:
        """A runner says that it skipped tests, and passes with every test made to fail."""
        for tool, trials in idle.items():
            is_green = all(trial.run.passed and not trial.run.is_stale for trial in trials)
            if tool.duty is Duty.TEST and self._seen.skipped_tests and is_green:
                text = f"{tool.name} passes with every test made to fail."
                text += f" It says that it skipped {self._seen.skipped_tests:,}."
                defect, run, *_ = trials[0]
                yield Evidence(defect, run, text, causes.TESTS_SKIP, tool.name, is_sure=True)

    def found_today(self) -> Iterator[Evidence]:
        """A tool fails on the healthy tree, and the step does not count on that."""
        seen, runs = self._seen, self._runs
        passing = {t for call in seen.run.calls if call.exit_code == 0 for t in checkers_of(call)}
        calls = [call for call in failed_calls(seen.run) if _is_a_tool(call, seen)]
        calls = [call for call in calls if passing.isdisjoint(checkers_of(call))]
        if not calls or seen.run.attempt.network:
            return
        call = calls[0]
        forgiven, again = Scenario(logged=True, forgiven=call.name), None
        with suppress(OutOfRuns):
            again = runs.again(forgiven, f"with {call.name} made to pass", self._spare)
        if again is None or not again.attempt.answered:
            self.left_out.append(f"fails_today:{call.name}")
        elif again.passed and call in failed_calls(again):
            command = masked(" ".join((call.name, *call.arguments)))
            text = f"With no defect, `{command:.100}` exits {call.exit_code}. The job is green."
            found = self._lost(Evidence(None, seen.run, text), [call.name])
            subject = next((tool.name for tool in failing_checkers(seen.run)), call.name)
            yield found._replace(cause=causes.FAILS_TODAY, subject=subject)

    def _green_though_it_fails(self, tool: Tool, blamed: str) -> Run | None:
        """A green that recurs. If a run is not to be had, or gives no answer, that is left open."""
        scenario = Scenario(logged=True, blamed=blamed, whole=True)
        purpose = f"with {tool.name} made to fail"
        with suppress(OutOfRuns):
            for again in (False, True):
                run = self._runs.once(scenario._replace(again=again), purpose, self._spare)
                if not run.attempt.answered:
                    break
                if not run.passed or tool not in failing_checkers(run):
                    return None
            else:
                return run
        self.left_out.append(f"status_lost:{tool.name}")
        return None

    def found_by_a_stand_in(self, trials: Sequence[Trial]) -> Iterator[Evidence]:
        """For a tool that no defect made fail. It runs as ever, and then exits 1."""
        seen, texts = self._seen, list(self._seen.shell_texts.values())
        if not may_lose_one(texts, self._runs.settings.shell):
            return
        rejected = {trial.defect.recipe for trial in trials if trial.rejected}
        heard = {tool for trial in trials for tool in failing_checkers(trial.run)}
        heard |= {tool for tool in seen.tools if tool.defect in rejected}
        passed = (call for call in seen.run.calls if call.exit_code == 0)
        calls = {tool: call for call in passed for tool in tools_of(call)}
        for tool, call in calls.items():
            if tool in heard or not tool.checks or may_go_by_output(tool, texts, seen.run.calls):
                continue
            blamed = " ".join((call.name, *call.arguments[:2]))
            if run := self._green_though_it_fails(tool, blamed):
                text = f"With {tool.name} made to exit 1, the job stayed green."
                found = Evidence(None, run, text, blamed=blamed)
                yield self._lost(found, [call.name])._replace(subject=tool.name)

    def found_in(self, trials: Sequence[Trial]) -> Iterator[Evidence]:
        """One for each of the user's defects, and one for each cause and program."""
        shown: set[object] = set()
        for trial in trials:
            first = self._shown_by(trial)
            part = trial.defect if trial.defect.is_users else first and (first.cause, first.subject)
            if first is None or part in shown:
                continue
            try:
                repeated = self._repeated(trial)
            except OutOfRuns:
                self.unsettled.append(trial.defect)
                continue
            if found := self._shown_by(repeated):
                shown.add(part)
                yield found
            elif repeated.run.caught_by and repeated.rejected:
                shown.add(part)
                self.caught.append(repeated)
            elif not repeated.run.passed:
                self.unsettled.append(trial.defect)
                self.notes.append(
                    f"The step passed {trial.defect.describe()} once, and not when that was "
                    "repeated. It may be flaky."
                )
