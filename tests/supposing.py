"""Made-up observations and runs, for testing a probe's reasoning with no process."""

from unearned.checks.guards.defects.defect import Defect
from unearned.checks.isolation.scenario import Call, Run
from unearned.checks.isolation.tree import Trees
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.runs import Runs
from unearned.checks.knowledge.kinds import classify
from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.edit_lines import EditLines
from unearned.checks.model.edits import Shell
from unearned.checks.model.settings import StepSettings

GREEN = Run(Attempt(AttemptOutcome.PASSED, 0, ""))
RED = Run(Attempt(AttemptOutcome.REJECTED, 1, ""))
TIMEOUT = Run(Attempt(AttemptOutcome.TIMEOUT, None, ""))
REWROTE = GREEN._replace(rewritten=["a"])


def calling(run, *programs, **exit_codes):
    """`programs` are calls in full. The others were started by the step itself."""
    calls = [Call(name, code, 0, "/", ()) for name, code in exit_codes.items()]
    return run._replace(calls=[*programs, *calls])


def having_read(files):
    def content_of(path, size):
        return files[path].encode()[: size if size >= 0 else None]

    read = [classify(path, text.encode()) for path, text in files.items()]
    paths = frozenset(files)
    return Observation(GREEN, content_of, EditLines(".", paths), ".", read, (), paths, paths)


def defect(name, **more):
    return Defect(name, name, Shell(name), (classify(f"{name}.py", b""),), **more)


class ScriptedTree:
    """It answers each run with the next of a list, or with what a function says."""

    def __init__(self, answers):
        self._answers = answers if callable(answers) else lambda _: answers.pop(0)

    def run(self, scenario, timeout, reader):
        return self._answers(scenario)


def scripted_runs(answers, max_runs=40):
    trees = Trees([ScriptedTree(answers)], None, "")
    return Runs(trees, StepSettings("step", "step", max_runs=max_runs), lambda _: None)
