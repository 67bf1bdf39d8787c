"""`unearned map`."""

import os
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from unearned.checks.audit.audit_file import audit_in, read_audit
from unearned.checks.audit.auditor import audit
from unearned.checks.audit.result import AuditReport
from unearned.checks.audit.steps import map_steps
from unearned.checks.audit.work import Options, find_audit, work_of
from unearned.checks.model.settings import StepSettings, checked
from unearned.commands.audit import run_and_report
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, UnearnedError
from unearned.report.checks.map_view import map_blocks
from unearned.system.progress import Progress

Work = tuple[Callable[[Progress], AuditReport], Outputs]


def _of_steps(args: Namespace, base: StepSettings) -> Work:
    if args.only:
        raise UnearnedError("--only chooses among the checks of an audit. With --step, drop it")
    steps = [checked(base._replace(name=step, step=step)) for step in dict.fromkeys(args.step)]
    file = audit_in(Path(args.folder))
    accept = read_audit(file).accept if file else {}
    inputs = [*filter(None, [file]), *(path for step in steps for path in step.inputs())]
    return partial(map_steps, args.folder, steps, accept), Outputs(args, inputs)


def main(args: Namespace) -> ExitCode:
    if not os.path.isdir(args.folder):
        raise UnearnedError(f"{args.folder} is not a folder. Name the repository's")
    given = {"max_runs": args.max_runs, "timeout": args.timeout}
    settings = {name: value for name, value in given.items() if value is not None}
    base = StepSettings("-", "-", args.folder, sandbox=args.sandbox, online=args.online)
    base = checked(base._replace(**settings))
    if args.step:
        run, outputs = _of_steps(args, base)
    else:
        options = Options(args.only or (), args.online, base.sandbox, False, True, settings)
        work = work_of(*find_audit(args.folder), options)
        run, outputs = partial(audit, work), Outputs(args, work.inputs())
    return run_and_report("map", run, map_blocks, outputs)
