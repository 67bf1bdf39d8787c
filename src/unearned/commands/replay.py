"""`unearned replay`."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.replay import replay, replay_in
from unearned.checks.model.attempt import printed_text
from unearned.checks.model.edits import COMMIT, Shell
from unearned.checks.model.location import parse_location
from unearned.checks.model.settings import checked
from unearned.commands import console
from unearned.commands.probe import step_of
from unearned.errors import UnearnedError, require_timeout
from unearned.report.render.blocks import Block, Code, Paragraph
from unearned.system.processes import Reader
from unearned.system.progress import Progress

_SHOWN_BYTES = 1 << 20


def _of_live_check(
    args: Namespace, scenario: Scenario, reader: Reader, progress: Progress
) -> tuple[Run, list[str]]:
    from unearned.checks.audit.work import Options, work_of
    from unearned.checks.change.base import commit_named, files_at
    from unearned.checks.jobs.runs import at_check

    if args.step is not None or args.shell or args.env:
        raise UnearnedError(
            "--check takes its step, shell and variables from the workflow. Drop yours"
        )
    if not args.sandbox:
        raise UnearnedError("--check runs its job's set-up, which needs the sandbox. Name the step")
    if args.timeout is not None:
        require_timeout(args.timeout)
    file = None if args.file is None else Path(args.file)
    options = Options([args.check], args.online)
    root = folder = str(file.parent) if file else args.folder
    with ExitStack() as stack:
        commit = ""
        if ref := args.at or args.workflows_at:
            commit = commit_named(root, ref)
            folder = stack.enter_context(files_at(root, commit))
            file = file and Path(folder, file.name)
        work = work_of(folder, file, options)
        if args.without:
            work = work._replace(skipped=work.skipped | {parse_location(args.without)})
        checks = [*work.live] or work.other_steps
        if len(checks) != 1:
            raise UnearnedError("--check needs the name of one check of the workflows")
        site = work.site._replace(checkout=root, commit=commit if args.at else "")
        runs, job = stack.enter_context(at_check(site, checks[0], progress, args.timeout))
        runs.timeout = args.timeout or runs.timeout
        run, notes = replay_in(runs, scenario, reader)
        return run, [*job.notes_before(checks[0].task.key), *notes]


def _of_step(
    args: Namespace, scenario: Scenario, reader: Reader, progress: Progress
) -> tuple[Run, list[str]]:
    if args.step is None:
        raise UnearnedError("name the step to run, or with --check one of a live audit's checks")
    if args.file or args.without or args.workflows_at:
        raise UnearnedError("--file, --without and --workflows-at go with --check. Drop them")
    commit = ""
    if args.at:
        from unearned.checks.change.base import commit_named

        commit = commit_named(args.folder, args.at)
    return replay(checked(step_of(args)), scenario, reader, progress, commit)


def main(args: Namespace) -> int:
    for program in (args.missing, args.killed):
        if "/" in program:
            raise UnearnedError(f"{program} is a path. Name the program as PATH finds it")
    if "" in (args.edit or ()):
        raise UnearnedError("an --edit is empty. Give it a shell line")
    edits = tuple(COMMIT if line is None else Shell(line) for line in args.edit or ())
    scenario = Scenario(
        edits,
        args.missing,
        args.killed,
        blamed=args.failing,
        unset=args.unset,
        offline=args.offline,
    )
    output = bytearray()

    def keep(chunk: bytes) -> None:
        output.extend(chunk)
        del output[:-_SHOWN_BYTES]

    run_it = _of_step if args.check is None else _of_live_check
    with console.progress() as progress:
        run, notes = run_it(args, scenario, keep, progress)
    code = 0 if run.passed else run.attempt.exit_code  # `continue-on-error` may hide its own
    text = printed_text(bytes(output), _SHOWN_BYTES).rstrip()
    blocks: list[Block] = [Code(text)] if text else []
    step = run.stopped_at or run.caught_by
    notes += [f"It is the step `{step}` of its job that went red."] if step else []
    ending = "timed out" if code is None else f"exited {code}"
    notes += [f"{run.attempt.network}."] if run.attempt.network else []
    blocks += (Paragraph(note, "Note:") for note in notes)
    console.show([*blocks, Paragraph(f"The step {ending}.")])
    if code is None:
        raise UnearnedError("the step gave no answer. Raise --timeout")
    return code if code >= 0 else 128 - code
