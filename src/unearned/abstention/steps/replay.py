"""`replay`: one scenario in a fresh copy, and the command line that asks for it."""

from collections.abc import Callable

from unearned.abstention.reproduce import program, shell_line
from unearned.abstention.running import Progress
from unearned.abstention.steps.runs import open_runs
from unearned.abstention.steps.settings import StepSettings
from unearned.abstention.steps.workspace import Run, Scenario
from unearned.system.processes import Reader


def replay_command(settings: StepSettings, scenario: Scenario) -> str:
    options: list[tuple[str, ...]] = []
    if settings.folder != ".":
        options.append(("--in", settings.folder))
    if settings.shell:
        options.append(("--shell", settings.shell))
    options += [("--env", f"{name}={value}") for name, value in settings.env.items()]
    options += [("--commit",) if edit is None else ("--edit", edit) for edit in scenario.edits]
    for option in ("missing", "killed", "unset"):
        if name := getattr(scenario, option):
            options.append((f"--{option}", name))
    start = f"{program()} replay {shell_line([settings.step])}"
    return " \\\n  ".join([start, *map(shell_line, options)])


def replay(
    settings: StepSettings,
    scenario: Scenario,
    reader: Reader,
    progress: Progress,
    warn: Callable[[str], None],
) -> Run:
    with open_runs(settings, progress) as runs:
        for name in filter(None, (scenario.missing, scenario.killed)):
            if not runs.workspace.has_program(name):
                warn(f"No program named {name} is installed here. Check its spelling.")
        return runs.workspace.run(scenario, runs.timeout, reader)
