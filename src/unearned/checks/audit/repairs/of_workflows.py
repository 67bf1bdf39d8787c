"""Repairs of a workflow's logic. Each is proved by playing the workflow again."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from unearned.checks.audit.logic.gates import GatePlay
from unearned.checks.audit.logic.judging import of_workflow
from unearned.checks.audit.logic.parts import Parts
from unearned.checks.audit.logic.paths import Guarded, Paths
from unearned.checks.audit.logic.result import WorkflowFinding
from unearned.checks.audit.repairs.draft import Draft
from unearned.checks.audit.repairs.yaml_edits import (
    CannotEdit,
    entry_above,
    entry_in,
    required_entry,
)
from unearned.checks.model import causes
from unearned.checks.pipelines.model import Job, Pipeline, Workflow
from unearned.checks.pipelines.play.filters import filters_before_a_merge, matches
from unearned.checks.pipelines.play.steps import Stage
from unearned.errors import UnearnedError

_MOST_EDITS = 4  # of one gate or filter
_FAILED, _CANCELLED = (f"contains(needs.*.result, '{each}')" for each in ("failure", "cancelled"))
_VERDICT = ("- name: Fail if a needed job did", f"  if: {_FAILED} || {_CANCELLED}", "  run: exit 1")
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
    lines[own] = [
        alone.sub(rf"\1{either}", line)
        if alone.search(line)
        else line.replace(_FAILED, f"({either})")
        for line in lines[own]
    ]
    return "\n".join(lines)


def _changes_of_a_gate(
    text: str, gate: Job, findings: Sequence[WorkflowFinding]
) -> Iterator[Change]:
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
            steps = required_entry(text, gate.span, "steps")
            yield steps.with_inner(*_VERDICT), "a step that fails if a needed job did"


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


class WorkflowRepairs:
    """Each method gives a draft in which nothing is left of the fault, and what was changed."""

    def __init__(self, pipeline: Pipeline, stage: Stage, guarded: Guarded) -> None:
        self._pipeline, self._stage, self._guarded = pipeline, stage, guarded

    def _read(self, draft: Draft, file: str) -> tuple[Workflow, Parts]:
        pipeline = draft.pipeline(self._pipeline)
        workflow = next(each for each in pipeline.workflows if each.span.file == file)
        return workflow, Parts(pipeline, self._stage)

    def _is_sound(self, workflow: Workflow, parts: Parts, gate_id: str) -> bool:
        """It must not turn red in a healthy run, on any event."""
        gates = parts.gates(workflow)
        plays = (GatePlay(workflow, gates, event, parts) for event in workflow.triggers)
        return not any(play.is_red_when_healthy(gate_id) for play in plays)

    def of_gate(
        self, draft: Draft, file: str, gate_id: str, accepted: Sequence[str], edits: int = 0
    ) -> tuple[Draft, list[str]] | None:
        """`accepted` are the jobs that it may leave out."""
        try:
            workflow, parts = self._read(draft, file)
        except UnearnedError:
            return None
        logic = of_workflow(workflow, parts)
        own = [
            each for each in logic.findings if each.job == gate_id and each.about not in accepted
        ]
        if not own:
            was_played = any(gate.job == gate_id for gate in logic.gates)
            return (draft, []) if was_played and self._is_sound(workflow, parts, gate_id) else None
        gate = next(job for job in workflow.jobs if job.id == gate_id)
        for text, change in _changes_of_a_gate(draft.text(file), gate, own):
            if text != draft.text(file) and edits < _MOST_EDITS:
                rest = self.of_gate(draft.with_text(file, text), file, gate_id, accepted, edits + 1)
                if rest:
                    return rest[0], [change, *rest[1]]
        return None

    def of_filters(self, draft: Draft, file: str) -> tuple[Draft, list[str]] | None:
        changes: list[str] = []
        with suppress(CannotEdit, UnearnedError):
            while len(changes) <= _MOST_EDITS:
                workflow, parts = self._read(draft, file)
                finding = next(Paths(parts).findings(workflow, self._guarded), None)
                if finding is None:
                    return draft, changes
                text, change = _change_of_filters(draft.text(file), workflow, finding.missing)
                draft = draft.with_text(file, text)
                changes.append(change)
        return None
