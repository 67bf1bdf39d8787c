"""`unearned export`."""

from argparse import Namespace
from pathlib import Path

from unearned.checks.score.exchange import export
from unearned.checks.score.selection import cases_of
from unearned.commands import console
from unearned.commands.outputs import require_unused
from unearned.commands.score import source_of
from unearned.errors import ExitCode, UnearnedError
from unearned.report.render.figures import plural


def main(args: Namespace) -> ExitCode:
    if not args.folder:
        raise UnearnedError("the folder's name is empty. Name a folder to export to")
    source = source_of(args)
    families = source.load()
    require_unused([Path(args.folder)], source.paths(None))
    export(families, Path(args.folder))
    console.tell(f"wrote {plural(len(cases_of(families)), 'case')} to {args.folder}")
    return ExitCode.OK
