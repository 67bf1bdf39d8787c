"""`unearned init`."""

import os
from argparse import Namespace
from pathlib import Path

from unearned.checks.audit.audit_file import DEFAULT_FILE, audit_in
from unearned.checks.audit.work import find_audit
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.github.workflows import read_pipeline
from unearned.checks.jobs.plan.checks import live_checks
from unearned.commands import console
from unearned.errors import ExitCode, UnearnedError
from unearned.report.checks.draft import draft, init_blocks
from unearned.system.files import atomic_writer
from unearned.system.paths import work_tree_of


def _nothing_found(root: str) -> UnearnedError:
    advice = "For any other CI, give a step to `unearned probe 'STEP'`"
    if (top := work_tree_of(root)) != os.path.realpath(root):
        advice = f"The top of this repository is {os.path.relpath(top)}: try `unearned init` there"
    return UnearnedError(
        f"no check was found in {root}: init reads .github/workflows, and the checks of a "
        f"Makefile, package.json, tox.ini and .pre-commit-config.yaml. {advice}"
    )


def main(args: Namespace) -> ExitCode:
    # A file in a subfolder would keep an audit there from finding the workflows.
    root = find_audit()[0] if args.folder is None else args.folder
    if not os.path.isdir(root):
        raise UnearnedError(f"{root!r} is not a folder. Name the top of the repository")
    if not args.force and (existing := audit_in(Path(root))):
        effect = "replace" if existing.name == DEFAULT_FILE else "be read instead of"
        raise UnearnedError(
            f"{existing} already lists your checks, and was kept. With --force, a new "
            f"{DEFAULT_FILE} will {effect} it"
        )
    checks, path = live_checks(read_pipeline(root), Stage(root), False), Path(root, DEFAULT_FILE)
    if not checks:
        raise _nothing_found(root)
    with atomic_writer(path) as stream:
        stream.write(draft(checks, root))
    console.show(init_blocks(checks, path))
    return ExitCode.OK
