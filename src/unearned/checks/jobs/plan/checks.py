"""What a live audit will run, and what it will not. Making it runs no step."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from unearned.checks.ci.github.contexts import GUARDING, PULL_REQUEST
from unearned.checks.ci.github.intent import is_hidden_on_purpose
from unearned.checks.ci.github.legs import Leg, Unplayed, legs_by_job, started_workflows
from unearned.checks.ci.github.play.reach import Reach, reach_of
from unearned.checks.ci.github.play.steps import Stage, StandIn, steps_that_repeat, who_may_fail_for
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.model import NOTHING, Job, Pipeline, Span, Step, Unread, Workflow
from unearned.checks.jobs.plan.checkouts import lack_of_code
from unearned.checks.jobs.plan.choosing import Choice, WalkedLeg, chosen_legs, standing
from unearned.checks.jobs.plan.roles import (
    followed,
    is_a_counted_call,
    why_it_cannot_start,
    why_it_is_not_run,
    why_it_needs_another_system,
)
from unearned.checks.knowledge.purpose import telling_parts
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings
from unearned.checks.model.verdicts import Verdict
from unearned.checks.tasks.repository import Candidate, read_tasks
from unearned.errors import UnearnedError
from unearned.system.deadline import Deadline
from unearned.system.shell.commands import without_comments
from unearned.system.yaml_subset import Text

Reaches = Callable[[str], Reach]  # from the file of a workflow
NEVER_RUNS = "its workflow never runs it"
_ON_PURPOSE = "it has `continue-on-error`, and seems to be allowed to fail on purpose"
_CHOOSES_THE_TASK = ("TOXENV", "NOXSESSION")
# The ways to say "run the package's tests", which are one command.
_PACKAGE_TEST = re.compile(r"\b(p?npm|yarn) (?:run(?:-script)? )?(?:test|t|tst)(?![\w:.-])")


def spelling_of(script: str) -> str:
    """Equal for two scripts that differ only in how they are written."""
    lines = (" ".join(line.split()) for line in without_comments(script).split("\n"))
    text = _PACKAGE_TEST.sub(r"\1 test", "\n".join(filter(None, lines)))
    return re.sub(r"\b(pnpm|yarn) run ", r"\1 ", text)


class LiveCheck(NamedTuple):
    name: str
    task: Task
    why_not: str = ""  # it is not run. This completes "because"
    job: str = ""  # empty for a task that no workflow runs
    walked: WalkedLeg | None = None  # `None` for a whole job or file that cannot be had
    words: frozenset[str] = frozenset()  # that say what it checks
    plain: StepSettings | None = None  # with --no-sandbox, it is probed as this, with no set-up
    has_twins: bool = False  # other legs or jobs may run its command too, and it stands for them
    stand_in: StandIn | None = None  # what may fail in its place
    gap: Verdict = Verdict.UNDECIDED  # if it is not run
    void: Finding | None = None  # it never sees a change: its checkout or its workflow is wrong

    @property
    def location(self) -> Location:
        return self.task.location

    @property
    def is_a_guess(self) -> bool:
        parts = self.walked.parts if self.walked else ()
        return any(part.is_guess and part.task.key == self.task.key for part in parts)

    @property
    def guards(self) -> bool:
        """Only the jobs of a pull request, a merge queue or a push keep a defect out."""
        return not self.void and (self.walked is None or self.walked.leg.event in GUARDING)

    @property
    def cannot_fail(self) -> bool:
        """By `continue-on-error`, so it needs no run."""
        return self.task.is_hidden and not self.why_not

    @property
    def identity(self) -> object:
        """Equal for two steps that run one command. The shell matters only to a pipe."""
        task = self.task
        script = spelling_of(task.script) or task.action
        shell = task.shell if "|" in script else None
        return task.problem or (script, task.folder, shell, self.void)


def _unplayed(name: str, location: Location, reason: str, is_elsewhere: bool = False) -> LiveCheck:
    task = Task((), location, name, problem=f"{name} {reason}")
    return LiveCheck(
        name, task, reason, name, gap=Verdict.UNDECIDED if is_elsewhere else Verdict.NO_SCORE
    )


def _unread(unread: Unread) -> LiveCheck:
    name, refusal = os.path.basename(unread.file), unread.refusal
    check = _unplayed(name, Location(unread.file), unread.reason)
    if refusal is None:
        return check
    text = f"None of its jobs runs, since {refusal.reason}."
    where = Location(unread.file, refusal.line)
    return check._replace(void=Finding(name, where, causes.REFUSED, text, job=name))


def _check(walked: WalkedLeg, choice: Choice, stage: Stage, reach: Reaches) -> LiveCheck:
    task, leg, why_not = choice.part.task, walked.leg, choice.part.why_not
    words = set(choice.words)
    if task.script and not task.problem:
        step = followed(stage.root, task)
        why_not = why_it_is_not_run(leg, task, step) or why_not
        if task.is_hidden and why_not == why_it_needs_another_system(leg, task):  # it needs no run
            why_not = why_it_is_not_run(leg._replace(machine=""), task._replace(shell=None), step)
        for name, value in choice.variables.items():
            if name in _CHOOSES_THE_TASK or step.uses_variable(name):
                words |= telling_parts(value)
    written = leg.job.steps[task.key[0]]
    jobs = (*leg.calls, leg.job.key)
    if any(reach(file).never_runs(job, written) for file, job in jobs):
        why_not = NEVER_RUNS
    elif task.is_hidden and (
        is_hidden_on_purpose(leg.workflow, leg.job, written) or steps_that_repeat(task, leg)
    ):
        why_not = why_not or _ON_PURPOSE
    check = LiveCheck(task.name, task, why_not, leg.job_name, walked, frozenset(words))
    if why_not and why_not in (task.problem, why_it_cannot_start(task)):
        return check._replace(gap=Verdict.NO_SCORE)
    return check if why_not else check._replace(stand_in=who_may_fail_for(task, leg, stage))


def _found(
    jobs: Iterable[list[Leg] | Unplayed], stage: Stage, is_online: bool, reach: Reaches
) -> Iterator[LiveCheck]:
    for legs in jobs:
        if isinstance(legs, Unplayed):
            if legs.caller is None or is_a_counted_call(legs.caller):
                yield _unplayed(legs.name, legs.location, legs.reason, bool(legs.caller))
            continue
        try:
            chosen = chosen_legs(legs, stage, is_online)
        except UnearnedError as error:
            yield _unplayed(legs[0].job_name, legs[0].job.span.location, str(error))
            continue
        for walked in chosen:
            lack = lack_of_code(walked.leg, [part.task for part in walked.parts], stage)
            for choice in walked.choices:
                # A step that may fail, and does not look like a check, is none.
                if choice.part.is_guess and choice.part.task.is_hidden:
                    continue
                check = _check(walked, choice, stage, reach)
                if lack and not (lack.mended_by and lack.mended_by.key < check.task.key):
                    check = check._replace(
                        why_not=lack.why_not, gap=Verdict.ACCEPTED, void=lack.finding
                    )
                yield check


def _each_command_once(checks: Sequence[LiveCheck]) -> Iterator[LiveCheck]:
    """Of the steps that run one command, the first that can be audited stands for all."""
    seen: dict[object, set[str]] = {}
    steps = set()  # the legs of one of these were told apart when they were chosen
    kept = []
    for at, check in sorted(enumerate(checks), key=lambda c: standing(c[1].task, c[1].why_not)):
        step = (
            check.identity,
            check.job,
            check.walked and check.walked.leg.calls,
            check.location,
            check.task.key,
        )
        is_new = check.identity not in seen or not check.words <= seen[check.identity]
        if is_new or (step in steps and not check.why_not):
            steps.add(step)
            seen.setdefault(check.identity, set()).update(check.words)
            kept.append(at)
    counts = Counter(check.identity for check in checks)
    for check in (checks[at] for at in sorted(kept)):
        has_a_matrix = bool(check.walked and check.walked.leg.values)
        yield check._replace(has_twins=counts[check.identity] > 1 or has_a_matrix)


def _as_job(task: Candidate) -> list[Leg]:
    span = Span(task.location.file, task.location.line, task.location.line)
    step = Step(span, name=Text(task.name), run=Text(task.step))
    job = Job(span, "", steps=[step])
    return [Leg(Workflow(span, {}, NOTHING, [job]), job, PULL_REQUEST)]


def _of_tasks(root: str, is_online: bool) -> Iterator[LiveCheck]:
    tasks = read_tasks(root)
    yield from _found(map(_as_job, tasks.candidates), Stage(root), is_online, lambda _: Reach())
    yield from (_unplayed("a task file", Location(root), reason) for reason in tasks.unread)


def _with_unique_names(checks: Sequence[LiveCheck]) -> Iterator[LiveCheck]:
    """A name that two checks share gets that of its job, and what sets its leg apart."""
    names = Counter(check.name for check in checks)
    in_job = Counter((check.name, check.job) for check in checks)
    taken: Counter[str] = Counter()
    first_values: dict[tuple[str, str], dict[str, str]] = {}
    for check in checks:
        values = check.walked.leg.values if check.walked else {}
        first = first_values.setdefault((check.name, check.job), values)
        words = [check.job] if names[check.name] > in_job[check.name, check.job] else []
        words += [value for key, value in values.items() if first.get(key) != value]
        name = f"{check.name} ({', '.join(words)})" if any(words) else check.name
        taken[name] += 1
        yield check._replace(name=f"{name} {taken[name]}" if taken[name] > 1 else name)


def live_checks(
    pipeline: Pipeline, stage: Stage, is_online: bool, deadline: Deadline | None = None
) -> list[LiveCheck]:
    """Those of one leg are together, in their order."""
    root, deadline, checks = pipeline.root, deadline or Deadline(), list[LiveCheck]()
    by_file = {workflow.span.file: workflow for workflow in pipeline.workflows}
    reach = cache(lambda file: reach_of(by_file[file], stage))
    for workflow in started_workflows(pipeline):
        found = partial(_found, legs_by_job(pipeline, workflow), stage, is_online, reach)
        checks += deadline.gather(f"the jobs of {os.path.basename(workflow.span.file)}", found)
    checks += map(_unread, pipeline.unread)
    if all(check.why_not for check in checks) and not deadline.has_passed:
        # A task that a workflow does run, with a secret perhaps, must not come in by this door.
        steps = (part.task for each in checks if each.walked for part in each.walked.parts)
        taken = {(file, name) for s in steps for file, name in followed(root, s).tasks if name}
        tasks = _of_tasks(root, is_online)
        checks += (each for each in tasks if taken.isdisjoint(followed(root, each.task).tasks))
    return list(_with_unique_names(list(_each_command_once(checks))))


def by_leg(checks: Iterable[LiveCheck]) -> Iterator[tuple[WalkedLeg, list[LiveCheck]]]:
    """Those that must be run in the sandbox."""
    legs: dict[int, tuple[WalkedLeg, list[LiveCheck]]] = {}
    for check in checks:
        if check.walked and not check.why_not and not check.cannot_fail and not check.plain:
            legs.setdefault(id(check.walked), (check.walked, []))[1].append(check)
    return iter(legs.values())
