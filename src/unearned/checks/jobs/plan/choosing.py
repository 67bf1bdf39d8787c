"""Chooses the legs of one job: the one that fits this machine, and any that adds a check."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from unearned.checks.ci.github.contexts import MERGE_QUEUE, PULL_REQUEST, PUSH, TAG, Runner
from unearned.checks.ci.github.installers import wanted_by
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.play.steps import Key, Stage
from unearned.checks.ci.github.walk import CHECKOUT, Task, Walk
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.checkouts import steps_on_the_base
from unearned.checks.jobs.plan.roles import (
    Part,
    Role,
    is_counted,
    parts_of,
    why_it_does_not_run_here,
)
from unearned.checks.knowledge import purpose
from unearned.checks.tasks import tox
from unearned.errors import UnearnedError

_MOST_STEPS_COMPARED = 20_000  # in the legs of one job. Those that fit best come first
_EVENTS = {PULL_REQUEST: "a pull request", PUSH: "a push", TAG: "the push of a tag"}
_EVENTS |= {MERGE_QUEUE: "a merge queue"}
_BARE_TOX = re.compile(r"(?m)\btox(?!\S)(?!.* -e)")
_telling_words = lru_cache(maxsize=4096)(purpose.telling_words)


class Choice(NamedTuple):
    """A check, as one leg has it."""

    part: Part
    words: frozenset[str] = frozenset()  # that tell it from the same step of another leg
    variables: Mapping[str, str] = {}  # which may do so too

    @property
    def marks(self) -> set[tuple[object, str]]:
        values = (part for text in self.variables.values() for part in purpose.telling_parts(text))
        return {(self.part.task.key, word) for word in ("", *self.words, *values)}


class WalkedLeg(NamedTuple):
    leg: Leg
    parts: Sequence[Part]
    choices: Sequence[Choice]

    @property
    def on_the_base(self) -> set[Key]:
        return steps_on_the_base(self.leg, [part.task for part in self.parts])

    @property
    def title(self) -> str:
        leg = self.leg
        if not leg.job.id:
            return "A task that no workflow was seen to run"
        values = ", ".join(f"{key} {value}" for key, value in leg.values.items() if value)
        event = _EVENTS.get(leg.event, leg.event)
        title = f"Job {leg.job_name} of {os.path.basename(leg.job.span.file)}, on {event}"
        return f"{title}, with {values}" if values else title


def what_it_lacks(walked: WalkedLeg) -> Iterator[str]:
    """Of all that its job has on GitHub."""
    job = walked.leg.job
    if job.services:
        yield f"Its job has services, which the sandbox does not start: {', '.join(job.services)}"
    if job.container:
        yield f"Its job has the container {job.container}, for which this machine stands in"
    for task in (part.task for part in walked.parts if not part.task.false_condition):
        if task.action == CHECKOUT and not task.is_own_checkout:
            yield f"Its job checks out {task.inputs['repository']}, which is not there"
        elif task.action == CHECKOUT and task.inputs.get("submodules", "false") != "false":
            yield "Its job needs submodules. Get them with `git submodule update --init`"


def _tox_environments(root: str, python: str) -> set[str]:
    """With a plugin, tox runs other environments under each Python, such as `lint` under one."""
    path = tox.settings_file(root)
    try:
        names = tox.read_settings(path).by_python.get(python, []) if path else []
    except UnearnedError:  # tox will say so itself
        names = []
    return purpose.telling_parts(",".join(names))


def _choice(leg: Leg, part: Part, root: str, python: str, is_online: bool) -> Choice:
    task = part.task
    part = part._replace(why_not=part.why_not or why_it_does_not_run_here(leg, task))
    if task.false_condition or not leg.is_linux:
        return Choice(part)
    words = {task.folder, *_telling_words(task.script)}
    more = _tox_environments(root, python) if python and _BARE_TOX.search(task.script) else set()
    has_python = not more or versions.is_fit(python, versions.own_version("python"))
    if not has_python and not (is_online and versions.installed_beside("python", python)):
        reason = (
            f"tox runs {' and '.join(sorted(more))} only under Python {python}. Run the audit with "
            "that Python, or add --online if it is installed beside this one"
        )
        part = part._replace(why_not=part.why_not or reason)
    return Choice(part, frozenset(words | more), task.env)


def walked_legs(legs: Sequence[Leg], stage: Stage, is_online: bool) -> Iterator[WalkedLeg]:
    """From the one that fits this machine best."""
    root, read_action = stage.root, stage.read_action
    events = list(dict.fromkeys(leg.event for leg in legs))

    def rank(leg: Leg) -> tuple[bool, int, int]:
        misfits = versions.misfits(leg.values) if len(legs) > len(events) else 0
        return not leg.is_linux, events.index(leg.event), misfits

    steps = 0
    for leg in sorted(legs, key=rank):
        tasks = list(Walk(leg, root, Runner(os.path.realpath(root)), read_action).tasks())
        parts = parts_of(leg, tasks, stage)
        wanted = filter(None, (wanted_by(task, root) for task in tasks))
        python = next((version for program, version in wanted if program == "python"), "")
        checks = (p for p in parts if p.role is Role.CHECK and is_counted(leg, p, parts, stage))
        yield WalkedLeg(leg, parts, [_choice(leg, c, root, python, is_online) for c in checks])
        steps += len(tasks)
        if steps > _MOST_STEPS_COMPARED:
            return


def standing(task: Task, why_not: str) -> int:
    """A check is best seen where it runs and counts, and next best where it at least runs."""
    if why_not:
        return 3 if task.false_condition else 2
    return int(task.is_hidden)


def chosen_legs(legs: Sequence[Leg], stage: Stage, is_online: bool) -> list[WalkedLeg]:
    """Each with only the checks that it adds."""
    walked = list(walked_legs(legs, stage, is_online))
    added: list[list[Choice]] = [[] for _ in walked]
    covered: set[tuple[object, str]] = set()
    events: dict[object, str] = {}  # of each step. What another event changes in it is no new check
    offers = [(at, choice) for at, each in enumerate(walked) for choice in each.choices]
    for at, choice in sorted(offers, key=lambda o: standing(o[1].part.task, o[1].part.why_not)):
        event = walked[at].leg.event
        if events.setdefault(choice.part.task.key, event) == event and not choice.marks <= covered:
            covered |= choice.marks
            added[at].append(choice)
    return [
        each._replace(choices=sorted(own, key=lambda choice: choice.part.task.key))
        for each, own in zip(walked, added, strict=True)
        if own
    ]
