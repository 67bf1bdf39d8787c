"""Decides what an audit is to try: the checks of its file, those of the workflows, or both."""

import os
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from unearned.checks.audit.audit_file import (
    DEFAULT_FILE,
    AuditedCommand,
    AuditFile,
    OwnersWord,
    audit_in,
    read_audit,
)
from unearned.checks.audit.copied_checks import with_copies_as_words
from unearned.checks.audit.steps import other_steps
from unearned.checks.ci.github.workflows import read_pipeline
from unearned.checks.ci.model import Pipeline
from unearned.checks.gates.judging import logic_of
from unearned.checks.gates.result import Logic
from unearned.checks.gates.scripts import open_scripts, stage_with
from unearned.checks.isolation.sandbox.user_files import learn_secrets
from unearned.checks.jobs.job import Site
from unearned.checks.jobs.plan.checks import LiveCheck, live_checks
from unearned.checks.jobs.plan.unwalled import without_sandbox
from unearned.checks.model import causes
from unearned.checks.model.settings import StepSettings
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.checks.tasks.file_names import WORKFLOWS, has_ci_files
from unearned.errors import UnearnedError, suggest
from unearned.system.deadline import Deadline
from unearned.system.paths import work_tree_of

_OF_THE_LOGIC = [cause.id for cause in (*causes.OF_WORKFLOWS, causes.SWITCHED_OFF)]


class Options(NamedTuple):
    only: Sequence[str] = ()
    is_online: bool = False
    has_sandbox: bool = True
    fail_undecided: bool = False
    only_maps: bool = False  # no check is probed
    settings: Mapping[str, Any] = {}  # fields of `StepSettings` that the command line gives
    accidents: bool = False  # are tried on the workflows' checks too
    plays: bool = False  # the workflows' logic is judged
    patch: str | None = None  # the file for the repairs, if they are to be tried


class Work(NamedTuple):
    root: str
    file: Path | None
    options: Options
    listed: Sequence[AuditedCommand]  # each runs by itself, with no set-up
    is_live: bool = False
    live: Sequence[LiveCheck] = ()
    words: Mapping[str, OwnersWord] = {}
    not_selected: Sequence[str] = ()
    skipped: frozenset[object] = frozenset()  # the locations of steps that must not run at all
    accept: Mapping[str, str] = {}  # for the map
    all_listed: Sequence[AuditedCommand] = ()  # with those that were not selected
    all_live: Sequence[LiveCheck] = ()
    pipeline: Pipeline | None = None  # of a live audit
    logic: Logic = Logic()
    other_steps: Sequence[LiveCheck] = ()  # of the same jobs. A run may show them to be checks
    is_whole: bool = True  # the time was enough to read all the workflows

    @property
    def site(self) -> Site:
        pipeline = self.pipeline or Pipeline(self.root, [], [])
        return Site(pipeline, self.options.is_online, self.skipped, {})

    def replay_words(self, name: str) -> list[str]:
        words = [f"--check={name}"] if name.startswith("-") else ["--check", name]
        if self.file:
            words += ["--file", str(self.file)]
        elif self.root != ".":
            words += ["--in", self.root]
        return [*words, "--online"] if self.options.is_online else words

    @property
    def path(self) -> str:
        if any(check.location is None for check in self.listed):  # the command line gave them
            return self.root
        workflows = os.path.normpath(os.path.join(self.root, WORKFLOWS))
        return str(self.file or (workflows if os.path.isdir(workflows) else self.root))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.listed] + [each.name for each in self.live]

    @property
    def job_ids(self) -> list[str]:
        workflows = self.pipeline.workflows if self.pipeline else ()
        return [job.id for workflow in workflows for job in workflow.jobs]

    def is_of_the_logic(self, key: str) -> bool:
        """A key of `accept` that names a finding of the workflows, and no case."""
        return key in _OF_THE_LOGIC or key in self.job_ids

    def inputs(self) -> Iterable[str | Path]:
        yield from filter(None, [self.file])
        yield from (each for check in self.listed for each in check.inputs())
        yield from filter(os.path.isfile, (check.location.file for check in self.live))
        yield from (each.span.file for each in self.pipeline.workflows) if self.pipeline else ()

    def left_out(self, check: LiveCheck, reason: str, gap: Verdict) -> NotAudited:
        is_strict = self.with_options(StepSettings(check.name, "")).fail_undecided
        return NotAudited(check.name, check.location, reason, gap.under(is_strict))

    def with_options(self, settings: StepSettings) -> StepSettings:
        """Those of the file and of the command line."""
        settings = settings._replace(**self.words.get(settings.name, OwnersWord()).options)
        if settings.of_a_workflow:
            settings = settings._replace(accidents=self.options.accidents)
        is_strict = settings.fail_undecided or self.options.fail_undecided
        return settings._replace(fail_undecided=is_strict, **self.options.settings)


def find_audit(root: str = ".") -> tuple[str, Path | None]:
    """The folder to audit, and its file. In a subfolder, it is the top of the repository."""
    if not audit_in(Path(root)) and not os.path.isdir(os.path.join(root, WORKFLOWS)):
        top = os.path.relpath(work_tree_of(root))
        root = top if audit_in(Path(top)) or has_ci_files(top) else root
    return root, audit_in(Path(root))


class NoCheck(UnearnedError):
    pass


def nothing_found(root: str) -> NoCheck:
    return NoCheck(
        f"no check was found in {os.path.abspath(root)}, so nothing was measured. An audit reads "
        f"{WORKFLOWS}, or else a Makefile, package.json, tox.ini or .pre-commit-config.yaml. List "
        f"your checks in {DEFAULT_FILE}, or give one to `unearned probe 'STEP'`"
    )


def _advice(name: str, names: Sequence[str], work: Work) -> str:
    broken = (check for check in work.live if check.task.problem and ", line " in check.why_not)
    return suggest(name, names) + "".join(f" It may be lost: {c.why_not}." for c in broken)


def named(pattern: str, names: Sequence[str], live: Sequence[LiveCheck]) -> list[str]:
    """A pattern is a check's name or a job's id or, if it is neither, a glob for names."""
    matched = [name for name in names if name == pattern]
    matched = matched or [c.name for c in live if pattern in (c.job, *c.job.split("/"))]
    return matched or [name for name in names if fnmatchcase(name, pattern)]


def _wanted(work: Work) -> set[str]:
    live = [*work.live, *work.other_steps]
    names, wanted = [*work.names, *(step.name for step in work.other_steps)], set()
    for pattern in work.options.only:
        if not (matched := named(pattern, names, live)):
            advice = _advice(pattern, work.names, work)
            raise UnearnedError(f"no check is named {pattern!r}. {advice}")
        wanted.update(matched)
    return wanted or set(names)


def _selected(work: Work) -> Work:
    wanted = _wanted(work)
    return work._replace(
        listed=[check for check in work.listed if check.name in wanted],
        live=[check for check in work.live if check.name in wanted],
        other_steps=[step for step in work.other_steps if step.name in wanted],
        not_selected=[name for name in work.names if name not in wanted],
        all_listed=work.listed,
        all_live=work.live,
    )


def with_words(work: Work, words: Mapping[str, OwnersWord]) -> Work:
    # A step that its owner speaks of is a check.
    named = [step for step in work.other_steps if step.name in words]
    others = [step for step in work.other_steps if step.name not in words]
    work = work._replace(live=[*work.live, *named], other_steps=others)
    names = [check.name for check in work.live]
    for name in (name for name in words if name not in names and work.is_whole):
        if name not in work.job_ids:
            raise UnearnedError(
                f"{work.file}: the workflows have no check named {name!r}. "
                f"{_advice(name, names + work.job_ids, work)} For a check of your own, give it a "
                "`step` or a `command`"
            )
        if words[name].skip or any(words[name].options.values()):
            raise UnearnedError(
                f"{work.file}: {name!r} is a job, and takes only `accept`. For any other key, name "
                "one of its checks, as `unearned audit --plan` shows them"
            )
    for name in (check.name for check in work.listed if check.name in names):
        raise UnearnedError(f"{work.file}: the workflows have a check named {name!r}. Rename yours")
    live, skipped = [], set()
    for check in work.live:
        if reason := words.get(check.name, OwnersWord()).skip:
            check = check._replace(why_not=f"{work.file} skips it: {reason}", gap=Verdict.ACCEPTED)
            skipped.add(check.location)
        live.append(check)
    return work._replace(live=live, words=words, skipped=frozenset(skipped))


def _with_workflows(work: Work, deadline: Deadline) -> Work:
    """Each part has its share of the time, so that a large repository gets some of them all."""
    options = work.options
    read = deadline.gather("the workflows", lambda: [read_pipeline(work.root)])
    pipeline = read[0] if read else Pipeline(work.root, [], [])
    with open_scripts(work.root, options.has_sandbox) as scripts:
        stage = stage_with(work.root, scripts)
        logic = logic_of(pipeline, stage, (), deadline.part(0.6)) if options.plays else Logic()
        live = live_checks(pipeline, stage, options.is_online, deadline.part(0.7))
    logic = logic._replace(runs=scripts.runs)
    return work._replace(live=live, pipeline=pipeline, logic=logic, is_whole=not deadline.unreached)


def _with_isolation(check: AuditedCommand, options: Options) -> AuditedCommand:
    """The command line alone decides that."""
    plan, has_sandbox = check.plan, options.has_sandbox
    if isinstance(plan, StepSettings):
        is_online = options.is_online and has_sandbox
        return check._replace(plan=plan._replace(sandbox=has_sandbox, online=is_online))
    return check._replace(plan=plan._replace(settings=plan.settings._replace(sandbox=has_sandbox)))


def work_of(
    root: str, file: Path | None, options: Options, deadline: Deadline | None = None
) -> Work:
    learn_secrets(root)
    read = read_audit(file, options.fail_undecided) if file else AuditFile(is_live=True)
    listed = [_with_isolation(check, options) for check in read.checks]
    copy = next((check for check in listed if check.is_a_copy), None)
    if copy and copy.location and not read.is_live:
        root = os.path.normpath(os.path.join(os.path.dirname(copy.location.file), "../.."))
    work = Work(root, file, options, listed, read.is_live or bool(copy), accept=read.accept)
    if work.is_live:
        work, words = _with_workflows(work, deadline or Deadline()), dict(read.words)
        if copy:
            listed, live, copied = with_copies_as_words(listed, work.live, root)
            work, words = work._replace(listed=listed, live=live), words | copied
        taken = {check.name for check in work.listed}
        others = [step for step in other_steps(work.live) if step.name not in taken]
        work = with_words(work._replace(other_steps=others), words)
        if not work.names and not work.logic.findings and work.is_whole:
            raise nothing_found(root)
        if not options.has_sandbox:
            plain = [without_sandbox(check, root) for check in work.live]
            work = work._replace(live=plain, other_steps=())
    return _selected(work)


def work_of_steps(root: str, steps: Sequence[StepSettings]) -> Work:
    """For `map --step`. Of an audit file, only the files that it accepts count."""
    file, listed = audit_in(Path(root)), [AuditedCommand(step, {}, None) for step in steps]
    accept = read_audit(file).accept if file else {}
    return Work(root, file, Options(only_maps=True), listed, accept=accept, all_listed=listed)
