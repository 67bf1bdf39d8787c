"""Whether a job or a step is allowed to fail on purpose, as a run on a pre-release is."""

import re

from unearned.checks.pipelines.model import Job, Step, Workflow

_BY_NAME = re.compile(
    r"(?i)nightly|experiment|optional|pre-?release|canary|unstable|flaky|upstream|downstream"
    r"|(?<![a-z])(beta|alpha|tip|edge|next|dev|head)(?![a-z])|allow\w*.(to.)?fail|(can|may).fail"
    r"|non.?(blocking|required)|informational|advisory"
)
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}", re.DOTALL)
_DEPENDS_ON_THE_RUN = re.compile(r"(?i)\b(matrix|inputs|github|runner|vars|env)[.\[]")


def label_of(job: Job) -> str:
    return f"{job.id} {_EXPRESSION.sub('', job.name)}"


def may_fail_by_name(job: Job) -> bool:
    return bool(_BY_NAME.search(label_of(job)))


def is_hidden_on_purpose(workflow: Workflow, job: Job, step: Step) -> bool:
    """Its `continue-on-error` is for some legs only, a name says why, or it only runs at night."""
    if _DEPENDS_ON_THE_RUN.search(step.continue_on_error):
        return True
    only_at_night = workflow.triggers.keys() - {"workflow_dispatch"} == {"schedule"}
    return only_at_night or may_fail_by_name(job) or bool(_BY_NAME.search(step.name))
