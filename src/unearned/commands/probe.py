"""`unearned probe`."""

from argparse import Namespace

from unearned.checks.accidents.preview import preview
from unearned.checks.accidents.prober import run_probe
from unearned.checks.model.location import Location, parse_location
from unearned.checks.model.settings import MAX_RUNS, StepSettings, checked
from unearned.checks.tasks.file_names import has_ci_files
from unearned.commands import console
from unearned.commands.outputs import Outputs, require_no_result_files
from unearned.errors import ExitCode, UnearnedError
from unearned.report.checks.probe_view import plan_blocks, probe_blocks
from unearned.report.writers import Result
from unearned.system import secrets
from unearned.system.paths import work_tree_of


def step_of(args: Namespace) -> StepSettings:
    """From the options that `replay` has too."""
    env = {}
    for setting in args.env or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise UnearnedError(f"--env {setting} has no value. Write --env NAME=VALUE")
        env[name] = value
    secrets.learn_settings(env.items())
    settings = StepSettings(args.step, args.step, args.folder, env=env, shell=args.shell)
    return settings._replace(timeout=args.timeout, sandbox=args.sandbox, online=args.online)


def _written_at(settings: StepSettings) -> Location | None:
    """The readers of CI files are slow to import, so they are left alone if there is none."""
    if not has_ci_files(work_tree_of(settings.folder)):
        return None
    from unearned.checks.audit.sources import in_the_repository

    return in_the_repository(settings)


def main(args: Namespace) -> ExitCode:
    settings = checked(
        step_of(args)._replace(
            name=args.name or args.step,
            defects=tuple(args.defect or ()),
            allow_empty=args.allow_empty,
            strict=args.strict,
            fail_undecided=args.fail_undecided,
            jobs=args.jobs or 0,
            max_runs=MAX_RUNS if args.max_runs is None else args.max_runs,
        )
    )
    if args.plan:
        require_no_result_files(args)
    location = _written_at(settings) if args.source is None else parse_location(args.source)
    outputs = Outputs(args, [*settings.inputs(), *([location.file] if location else ())])
    if args.plan:
        with console.progress() as progress:
            plan = preview(settings, progress)
        outputs.write(Result("plan", plan, plan_blocks))
        return ExitCode.OK
    with console.progress() as progress:
        report = run_probe(settings, progress)._replace(location=location)
    outputs.write_check("probe", report, probe_blocks)
    return report.exit_code
