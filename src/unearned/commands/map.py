"""`unearned map`."""

import os
from argparse import Namespace
from functools import partial

from unearned.checks.audit.auditor import audit
from unearned.checks.audit.work import Options, Work, find_audit, work_of, work_of_steps
from unearned.checks.model.settings import StepSettings, checked
from unearned.commands.audit import run_and_report
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, UnearnedError
from unearned.report.checks.map_view import map_blocks


def _of_steps(args: Namespace, base: StepSettings) -> Work:
    if args.only:
        raise UnearnedError("--only chooses among the checks of an audit. With --step, drop it")
    steps = [checked(base._replace(name=step, step=step)) for step in dict.fromkeys(args.step)]
    return work_of_steps(args.folder, steps)


def main(args: Namespace) -> ExitCode:
    if not os.path.isdir(args.folder):
        raise UnearnedError(f"{args.folder} is not a folder. Name the repository's")
    given = {"max_runs": args.max_runs, "timeout": args.timeout}
    settings = {name: value for name, value in given.items() if value is not None}
    base = StepSettings("-", "-", args.folder, sandbox=args.sandbox, online=args.online)
    base = checked(base._replace(**settings))
    options = Options(args.only or (), args.online, base.sandbox, False, True, settings)
    work = _of_steps(args, base) if args.step else work_of(*find_audit(args.folder), options)
    return run_and_report("map", partial(audit, work), map_blocks, Outputs(args, work.inputs()))
