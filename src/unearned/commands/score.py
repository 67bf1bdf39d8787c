"""`unearned score`."""

import os
import re
from argparse import Namespace

from unearned.checks.model.location import Location, parse_location
from unearned.checks.score.plan import TIMEOUT, Settings, prepare
from unearned.checks.score.scorer import run_score
from unearned.checks.score.selection import CaseSource, case_source
from unearned.commands import console
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, UnearnedError
from unearned.report.checks.score_view import score_blocks


def source_of(args: Namespace) -> CaseSource:
    return case_source(tuple(args.family or ()), args.good, args.bad, args.format, args.corpus)


def _script_of(settings: Settings) -> Location | None:
    """The first file under the current folder that the line names."""
    paths = map(os.path.relpath, settings.named_files())
    own = (path for path in paths if not re.search(r"^\.\./|venv/|node_modules/", path))
    return next(map(Location, own), None)


def main(args: Namespace) -> ExitCode:
    command, *others = args.subject
    if others:
        raise UnearnedError("score takes one --subject. For several checks, use `unearned audit`")
    options = ("allow_empty", "pass_pattern", "fail_pattern", "repeat", "strict", "fail_undecided")
    settings = Settings(
        name=args.name or command,
        command=command,
        source=source_of(args),
        timeout=TIMEOUT if args.timeout is None else args.timeout,
        jobs=args.jobs or 0,
        sandbox=args.sandbox,
        must_reject=tuple(args.must_reject or ()),
        **{option: getattr(args, option) for option in options},
    )
    plan = prepare(settings)
    location = parse_location(args.source) if args.source is not None else _script_of(settings)
    outputs = Outputs(args, [*settings.inputs(), *([location.file] if location else ())])
    with console.progress() as progress:
        report = run_score(plan, progress)._replace(location=location)
    outputs.write_check("score", report, score_blocks)
    return report.exit_code
