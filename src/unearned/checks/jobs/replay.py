"""`replay`: one scenario in a fresh tree, and the command line that asks for it."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import edit_lines
from unearned.checks.jobs.runs import Runs, open_runs
from unearned.checks.model.edit_lines import EditLines
from unearned.checks.model.edits import Commit, Shell
from unearned.checks.model.settings import StepSettings
from unearned.system.processes import Reader
from unearned.system.progress import Progress
from unearned.system.shell.quoting import program, shell_line


class Replays(NamedTuple):
    """Writes the commands for one probe."""

    settings: StepSettings
    lines: EditLines
    words: Sequence[str] = ()  # if they name the step, in place of its text and settings

    def _step_options(self) -> list[Sequence[str]]:
        settings = self.settings
        options: list[Sequence[str]] = [] if settings.sandbox else [("--no-sandbox",)]
        if settings.online:
            options.append(("--online",))
        if settings.folder != ".":
            options.append(("--in", settings.folder))
        if settings.shell:
            options.append(("--shell", settings.shell))
        return options + [("--env", f"{name}={value}") for name, value in settings.env.items()]

    def command(self, scenario: Scenario) -> str:
        options = [] if self.words else self._step_options()
        line = self.lines.line_for_linux if self.settings.sandbox else self.lines.line
        for edit in scenario.edits:
            options.append(("--commit",) if isinstance(edit, Commit) else ("--edit", line(edit)))
        for option in ("missing", "killed", "unset"):
            if name := getattr(scenario, option):
                options.append((f"--{option}", name))
        if scenario.blamed:
            options.append(("--failing", scenario.blamed))
        if scenario.offline:
            options.append(("--offline",))
        start = f"{program()} replay {shell_line(self.words or [self.settings.step])}"
        return " \\\n  ".join([start, *map(shell_line, options)])


def replays_of(runs: Runs) -> Replays:
    return Replays(runs.settings, edit_lines(runs.tree), runs.trees.replay_words)


def replay_in(runs: Runs, scenario: Scenario, reader: Reader) -> tuple[Run, list[str]]:
    """With the notes that bear on the run."""
    notes = [
        f"No program named {name} is installed here. Check its spelling."
        for name in filter(None, (scenario.missing, scenario.killed))
        if not runs.tree.has_program(name)
    ]
    return runs.afresh(scenario._replace(whole=True), "the step", reader), notes


def replay(
    settings: StepSettings, scenario: Scenario, reader: Reader, progress: Progress, commit: str = ""
) -> tuple[Run, list[str]]:
    lines = tuple(edit.line for edit in scenario.edits if isinstance(edit, Shell))
    with open_runs(settings._replace(defects=lines), progress, commit) as runs:
        return replay_in(runs, scenario, reader)
