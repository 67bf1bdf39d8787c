"""`unearned audit --since`."""

import os
from argparse import Namespace
from functools import partial
from pathlib import Path

from unearned.checks.audit.audit_file import audit_in
from unearned.checks.audit.work import Options
from unearned.checks.change.comparing import compare
from unearned.checks.change.result import ChangeReport
from unearned.checks.tasks.file_names import WORKFLOWS
from unearned.commands import console
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, Interrupted, UnearnedError
from unearned.report.checks.annotations import annotations
from unearned.report.checks.change_view import change_blocks
from unearned.report.writers import WRITERS, Result
from unearned.system.ci import is_job_summary, job_summary
from unearned.system.deadline import Deadline
from unearned.system.paths import report_first

_NOT_WITH_IT = ("plan", "accidents", "patch", "baseline", "update_baseline", "html")


def _write(report: ChangeReport, args: Namespace, outputs: Outputs) -> None:
    result = Result("audit-since", report, partial(change_blocks, verbose=args.verbose))
    outputs.write(result)
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    console.command_the_runner("".join(annotations(report)), outputs.shows_the_report)
    if job_summary() and not (args.report and is_job_summary(Path(args.report))):
        with console.output(job_summary()) as stream:
            WRITERS["report"](result, stream)


@report_first()
def main(args: Namespace, root: str, options: Options, deadline: Deadline) -> ExitCode:
    for option in (each for each in _NOT_WITH_IT if getattr(args, each)):
        raise UnearnedError(
            f"--since compares two commits, and takes no --{option.replace('_', '-')}. Drop one"
        )
    if args.since == "":
        raise UnearnedError("--since got an empty REF, as from a variable that is not set")
    file = None if args.file is None else Path(args.file)
    own_file = file or audit_in(Path(root))
    inputs = [*Path(root, WORKFLOWS).glob("*"), *([own_file] if own_file else [])]
    del args.baseline
    outputs, ref = Outputs(args, inputs), None if args.since is True else args.since
    try:
        with console.progress() as progress:
            report = compare(root, file, ref, options, progress, deadline)
    except Interrupted as interrupt:
        _write(interrupt.report, args, outputs)
        raise
    _write(report, args, outputs)
    return report.exit_code
