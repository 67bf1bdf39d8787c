"""Reads the checks that `init` used to copy out of workflows, as their owner's word on those."""

import os
from collections.abc import Sequence

from unearned.checks.audit.audit_file import LIVE_OPTIONS, AuditedCommand, OwnersWord
from unearned.checks.jobs.plan.checks import LiveCheck, spelling_of
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings

_ONLY_A_COPY = (
    "No check of the workflows that can be run is this one, so only the file's copy was tried. If "
    "its step is gone, remove it."
)


def _likeness(copy: AuditedCommand, plan: StepSettings, check: LiveCheck, root: str) -> list[bool]:
    """By its script, or else by its name, since the step may have changed or moved."""
    task, names = check.task, (check.name, check.task.name, f"{check.task.name} ({check.job})")
    file, line = copy.location or Location("")
    is_in_its_file = os.path.realpath(task.location.file) == os.path.realpath(file)
    is_in_its_folder = os.path.realpath(f"{root}/{task.folder}") == os.path.realpath(plan.folder)
    has_its_script = is_in_its_folder and spelling_of(task.script) == spelling_of(plan.step)
    has_its_name = is_in_its_file and plan.name in names
    has_its_line = is_in_its_file and task.location.line == line
    return [has_its_name, has_its_script, has_its_line] if has_its_name or has_its_script else []


def with_copies_as_words(
    listed: Sequence[AuditedCommand], live: Sequence[LiveCheck], root: str
) -> tuple[list[AuditedCommand], list[LiveCheck], dict[str, OwnersWord]]:
    """Each keeps the name that the file gives it, by which baselines and `--only` know it."""
    own, words, names = [], {}, dict[int, str]()
    # Where only GitHub knows a value, the owner's copy has one in its place.
    free = [at for at, c in enumerate(live) if c.job and not (c.why_not and c.task.unknowns)]
    for copy in listed:
        if not (copy.is_a_copy and isinstance(plan := copy.plan, StepSettings)):
            own.append(copy)
            continue
        likeness = {at: _likeness(copy, plan, live[at], root) for at in free if at not in names}
        if not any(likeness.values()):
            own.append(copy._replace(note=_ONLY_A_COPY))
            continue
        names[max(likeness, key=likeness.__getitem__)] = plan.name
        options = {key: getattr(plan, key) for key in (*LIVE_OPTIONS, "defects")}
        words[plan.name] = OwnersWord(options, copy.accept)
    taken = {copy.name for copy in listed}
    for at, check in enumerate(live):
        if at not in names and check.name in taken:
            names[at] = f"{check.name} (in CI)"
    return own, [c._replace(name=names.get(at, c.name)) for at, c in enumerate(live)], words
