"""`unearned init`."""

import os
from argparse import Namespace
from pathlib import Path

from unearned.checks.audit.audit_file import DEFAULT_FILE, audit_in
from unearned.checks.audit.live.plan import live_checks
from unearned.checks.audit.search import discover
from unearned.checks.pipelines.github import read_pipeline
from unearned.checks.pipelines.play.steps import Stage
from unearned.commands import console
from unearned.errors import ExitCode, UnearnedError
from unearned.report.checks.draft import draft, live_draft
from unearned.report.checks.init_view import init_blocks, live_init_blocks
from unearned.system.files import atomic_writer
from unearned.system.paths import work_tree_of


def _nothing_found(root: str) -> UnearnedError:
    advice = "For any other CI, give a step to `unearned probe 'STEP'`"
    if (top := work_tree_of(root)) != os.path.realpath(root):
        advice = f"The top of this repository is {os.path.relpath(top)}: try `unearned init` there"
    return UnearnedError(
        f"no step was found in {root}: init reads .github/workflows, and the checks of a "
        f"Makefile, package.json, tox.ini and .pre-commit-config.yaml. {advice}"
    )


def _write_live(root: str, path: Path) -> ExitCode:
    checks = live_checks(read_pipeline(root), Stage(root), is_online=False)
    if not checks:
        raise _nothing_found(root)
    with atomic_writer(path) as stream:
        stream.write(live_draft(checks, root))
    console.show(live_init_blocks(len(checks), path))
    return ExitCode.OK


def main(args: Namespace) -> ExitCode:
    root = args.folder
    if not os.path.isdir(root):
        raise UnearnedError(f"{root!r} is not a folder. Name the top of the repository")
    if not args.force and (existing := audit_in(Path(root))):
        effect = "replace" if existing.name == DEFAULT_FILE else "be read instead of"
        raise UnearnedError(
            f"{existing} already lists your checks, and was kept. With --force, a new "
            f"{DEFAULT_FILE} will {effect} it"
        )
    path = Path(root, DEFAULT_FILE)
    if args.live:
        return _write_live(root, path)
    found = discover(root)
    if not found.candidates:
        raise UnearnedError("\n".join(found.unread)) if found.unread else _nothing_found(root)
    with atomic_writer(path) as stream:
        stream.write(draft(found, root))
    console.show(init_blocks(found, path))
    return ExitCode.OK
