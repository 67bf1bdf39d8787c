"""Whether a job or a step is allowed to fail on purpose, as a run on a pre-release is."""

import re

from unearned.checks.ci.model import EXPRESSION, Job, Step, Workflow

_BY_NAME = re.compile(
    r"(?i)(may|can|allow\w*(.to)?).fail|non.?blocking|optional(?!.dep)|experimental|informational"
    r"|advisory|nightly"
)
_FIXES = re.compile(r"(--|:)fix\b")
_DEPENDS_ON_THE_RUN = re.compile(r"(?i)\b(matrix|inputs|github|runner|vars|env)[.\[]")


def label_of(job: Job) -> str:
    return f"{job.id} {EXPRESSION.sub('', job.name)}"


def may_fail_by_name(job: Job) -> bool:
    return bool(_BY_NAME.search(label_of(job)))


def is_hidden_on_purpose(workflow: Workflow, job: Job, step: Step) -> bool:
    """It is so in some legs only, its words say why, or no change ever sets its workflow off."""
    if _DEPENDS_ON_THE_RUN.search(step.continue_on_error) or _FIXES.search(step.run):
        return True
    if workflow.triggers and workflow.triggers.keys() <= {"schedule", "workflow_dispatch"}:
        return True
    return bool(_BY_NAME.search(step.name)) or may_fail_by_name(job)
