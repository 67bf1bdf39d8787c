"""Repairs of a workflow's logic. Each is proved by playing the workflow again."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from unearned.checks.ci.github.contexts import PUSH
from unearned.checks.ci.github.play.endings import ALLS_GREEN
from unearned.checks.ci.github.play.filters import filters_before_a_merge, matches
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import Job, JobKey, Pipeline, Workflow
from unearned.checks.gates.judging import of_workflow
from unearned.checks.gates.parts import Parts
from unearned.checks.gates.paths import Guarded, Paths
from unearned.checks.knowledge.effects import PUBLISHES, effect_in_name
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding
from unearned.checks.repairs.draft import Draft
from unearned.checks.repairs.gate_proof import Harm, Played, harms_of
from unearned.checks.repairs.yaml_edits import (
    CannotEdit,
    entry_above,
    entry_in,
    required_entry,
)
from unearned.errors import UnearnedError

_MOST_EDITS = 5  # of one gate or filter
_FAILED, _CANCELLED = (f"contains(needs.*.result, '{each}')" for each in ("failure", "cancelled"))
_VERDICT_NAME, _SKIPS = "Fail if a needed job did", "allowed-skips"
_VERDICT = (f"- name: {_VERDICT_NAME}", f"  if: {_FAILED} || {_CANCELLED}", "  run: exit 1")
_NO_EDIT = "no edit that was tried put an end to the finding"
_STATUS_FUNCTION = re.compile(r"(?i)\b(success|failure|cancelled|always)\(")

Change = tuple[str, str]  # a new text of the workflow, and what was changed


def _always(text: str, gate: Job) -> str:
    bare = " ".join(gate.condition.strip().removeprefix("${{").removesuffix("}}").split())
    entry = entry_in(text, gate.span, "if")
    if entry is None:
        return required_entry(text, gate.span, "needs").followed_by("if: always()")
    if not _STATUS_FUNCTION.search(bare):
        return entry.with_value(f"always() && ({bare})")
    if re.search(r"\b(github|inputs|vars)\.", bare):  # it has a purpose that we would undo
        raise CannotEdit
    return entry.with_value("always()")


def _with_cancelled(text: str, gate: Job) -> str:
    lines, own = text.split("\n"), slice(gate.span.line - 1, gate.span.last_line)
    alone = re.compile(rf"(if: (?:\$\{{\{{ )?){re.escape(_FAILED)}(?=( \}}\}})?$)")
    either = f"{_FAILED} || {_CANCELLED}"
    for at, line in enumerate(lines[own], own.start):
        bare, count = alone.subn(rf"\1{either}", line)
        lines[at] = bare if count else line.replace(_FAILED, f"({either})")
    return "\n".join(lines)


def _with_a_verdict(text: str, gate: Job, is_first: bool) -> Change:
    steps = required_entry(text, gate.span, "steps")
    return steps.with_inner(*_VERDICT, first=is_first), "a step that fails if a needed job did"


def _with_skips(text: str, gate: Job, names: Collection[str]) -> Change:
    step = next((step for step in gate.steps if f"{ALLS_GREEN}@" in step.uses), None)
    if step is None or not names:
        raise CannotEdit
    listed, old = ", ".join(sorted(names)), step.inputs.get(_SKIPS)
    if old is None:
        new = required_entry(text, step.span, "with").with_inner(f"{_SKIPS}: {listed}")
    elif re.fullmatch(r"[\w, -]+", old):
        new = entry_above(text, old.line, _SKIPS).with_value(f"{old}, {listed}")
    else:
        raise CannotEdit
    return new, f"{listed} in `{_SKIPS}`"


def _changes_for_findings(
    text: str, gate: Job, findings: Sequence[Finding], was_skipped: bool
) -> Iterator[Change]:
    """If it `was_skipped` after a failure, its other steps must still not run then."""
    found = {finding.cause for finding in findings}
    with suppress(CannotEdit):
        if causes.GATE_SKIPPED in found:
            yield _always(text, gate), "`if: always()`"
        elif names := list(dict.fromkeys(name for each in findings for name in each.missing)):
            entry = required_entry(text, gate.span, "needs")
            yield entry.with_items(names), f"{', '.join(names)} in its `needs`"
        else:
            if causes.GATE_PASSES_FAILURE not in found:
                yield _with_cancelled(text, gate), "a test for `cancelled`"
            yield _with_a_verdict(text, gate, is_first=was_skipped)


def _changes_for_harms(text: str, gate: Job, harms: Sequence[Harm]) -> Iterator[Change]:
    with suppress(CannotEdit):
        if skipped := {name for harm in harms for name in harm.skipped}:
            yield _with_skips(text, gate, skipped)
        elif gate.steps and gate.steps[0].name != _VERDICT_NAME:
            yield _with_a_verdict(text, gate, is_first=True)


def _change_of_filters(text: str, workflow: Workflow, lost: Sequence[str]) -> Change:
    """Of the first that still leaves any of those files out."""
    for own in filters_before_a_merge(workflow).values():
        left = [path for path in lost if not own.lets_through(path)]
        if not left:
            continue
        entry = entry_above(text, own.patterns[0].line, own.key)
        if own.key == "paths":
            tops = (f"{path.partition('/')[0]}/**" if "/" in path else path for path in left)
            new = list(dict.fromkeys(tops))
            is_single = f"'{own.patterns[0]}'" in text
            quoted = [f"'{each}'" if is_single else json.dumps(each) for each in new]
            return entry.with_items(quoted), f"{', '.join(new)} in `paths`"
        pattern = next(each for each in own.patterns if matches(each, left[0]))
        if len(own.patterns) == 1:
            return entry.with_lines(entry.first, entry.end, []), "no `paths-ignore`"
        return entry.without_line(pattern.line), f"no {pattern} in `paths-ignore`"
    raise CannotEdit


class Tried(NamedTuple):
    draft: Draft
    changes: Sequence[str] = ()
    why_not: str = ""  # it is only advice


def _deploys_on_more(old: Workflow, new: Workflow) -> str:
    """A filter may be there to hold back a deployment too."""
    if old.triggers.get(PUSH) == new.triggers.get(PUSH):
        return ""
    jobs = (job for job in new.jobs if job.deploys or effect_in_name(job.id) == PUBLISHES)
    return next((f"more pushes would then set off `{job.id}`" for job in jobs), "")


class WorkflowRepairs:
    """Each method seeks a draft in which nothing is left of the fault, and no harm is done."""

    def __init__(
        self, pipeline: Pipeline, stage: Stage, guarded: Guarded, observed: Collection[JobKey] = ()
    ) -> None:
        self._observed = observed
        self._pipeline, self._stage, self._guarded = pipeline, stage, guarded

    def _read(self, draft: Draft, file: str, gate_id: str = "") -> Played:
        pipeline = draft.pipeline(self._pipeline)
        workflow = next(each for each in pipeline.workflows if each.span.file == file)
        return Played(workflow, Parts(pipeline, self._stage, self._observed, (file, gate_id)))

    def _further(
        self, before: Played, so_far: Tried, gate_id: str, accepted: Collection[str]
    ) -> Tried:
        file = before.workflow.span.file
        after, text = self._read(so_far.draft, file, gate_id), so_far.draft.text(file)
        logic, gate = of_workflow(*after), after.job(gate_id)
        own = [f for f in logic.findings if f.job == gate_id and f.about not in accepted]
        if own:
            best = so_far._replace(why_not=_NO_EDIT)
            was_skipped = gate.condition != before.job(gate_id).condition
            changes = _changes_for_findings(text, gate, own, was_skipped)
        elif not any(each.job == gate_id for each in logic.gates):
            return so_far._replace(why_not="the gate could then not be played")
        elif harms := list(harms_of(before, after, gate_id)):
            best = so_far._replace(why_not=harms[0].text)
            changes = _changes_for_harms(text, gate, harms)
        else:
            return so_far
        for new, change in changes if len(so_far.changes) < _MOST_EDITS else ():
            with suppress(UnearnedError):  # the edit has broken the file
                more = Tried(so_far.draft.with_text(file, new), [*so_far.changes, change])
                tried = self._further(before, more, gate_id, accepted) if new != text else best
                if not tried.why_not:
                    return tried
                best = tried if best.why_not is _NO_EDIT else best
        return best

    def of_gate(self, draft: Draft, file: str, gate_id: str, accepted: Collection[str]) -> Tried:
        """`accepted` are the jobs that it may leave out."""
        return self._further(self._read(draft, file, gate_id), Tried(draft), gate_id, accepted)

    def of_filters(self, draft: Draft, file: str) -> Tried:
        old, changes = self._read(draft, file).workflow, list[str]()
        with suppress(CannotEdit, UnearnedError):
            while len(changes) <= _MOST_EDITS:
                workflow, parts = self._read(draft, file)
                finding = next(Paths(parts).findings(workflow, self._guarded), None)
                if finding is None:
                    return Tried(draft, changes, _deploys_on_more(old, workflow))
                text, change = _change_of_filters(draft.text(file), workflow, finding.missing)
                draft = draft.with_text(file, text)
                changes.append(change)
        return Tried(draft, changes, _NO_EDIT)
