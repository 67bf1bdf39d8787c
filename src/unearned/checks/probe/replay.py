"""`replay`: one scenario in a fresh copy, and the command line that asks for it."""

from unearned.checks.isolation.tree import Run, Scenario
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.runs import open_runs
from unearned.system.processes import Reader
from unearned.system.progress import Progress
from unearned.system.shell.quoting import program, shell_line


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
    settings: StepSettings, scenario: Scenario, reader: Reader, progress: Progress
) -> tuple[Run, list[str]]:
    """Also names the programs to break that were not there to begin with."""
    with open_runs(settings, progress) as runs:
        named = filter(None, (scenario.missing, scenario.killed))
        absent = [name for name in named if not runs.tree.has_program(name)]
        return runs.tree.run(scenario, runs.timeout, reader), absent
