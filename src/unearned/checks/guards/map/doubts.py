"""What the map must allow for: checks that were not run, and how CI differs from this machine."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.github.walk import Task
from unearned.checks.guards.controls import Doubts
from unearned.checks.guards.map.mapper import Untried
from unearned.checks.guards.statuses import is_followed_up
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.jobs.plan.roles import followed
from unearned.checks.jobs.traces import checkers_in
from unearned.checks.jobs.trial import Trials
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.purpose import looks_like_a_check
from unearned.checks.knowledge.tools import all_tools_in, tools_in
from unearned.checks.model.duties import Duty
from unearned.checks.tasks.file_names import PRE_COMMIT_CONFIG
from unearned.checks.tasks.following import FollowedStep
from unearned.system.files import read_text
from unearned.system.paths import is_within
from unearned.system.shell.commands import Command, commands_in
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS

_STATIC = (Duty.TYPE, Duty.LINT, Duty.FORMAT)
# What a step with no known tool may do, by its words.
_BY_WORDS = {
    r"(?<![a-z])(tests?|testing|specs?|e2e)(?![a-z])": (Duty.TEST,),
    r"lint|style|pre.?commit|prek|review-?dog": _STATIC,
    r"typ(e|ing)|mypy|pyright": (Duty.TYPE,),
    r"fmt|format|prettier|black": (Duty.FORMAT,),
    r"shellcheck|clippy|ruff|flake8|biome": (Duty.LINT, Duty.FORMAT),
}
_CHECKS_NO_CODE = re.compile(
    r"(?i)doc(?!ker)|spell|typos|link|licen[cs]e|changelog|manifest|twine|audit|secur|zizmor|leaks"
    r"|bandit|semgrep|trivy|lychee|deny|lock-|stale|label|release"
)
_OTHER_LINTER = re.compile(r"(?i)(action|markdown|md|ya?ml|hado|commit|json|pub)-?lint\w*")
_SHARD = re.compile(r"(?i)shard|--split|--partition|--group[= ]\d|chunk|node_index")
_TAKES_CHANGES = re.compile("commit|pull-request|autofix|suggest|lite-action|push")
_OTHER_LEGS = "passes it over here, and has other legs that were not run"
_NOT_IN_FULL = "passes it over here, where its job was not set up in full"
_INSTALLS_PACKAGES = re.compile(r"\bapt(-get)? ")


def _scope(
    command: Command, root: str, folder: str, sources: Sequence[Source], duty: Duty
) -> list[str]:
    """The files and folders that it is given. A word after an option may be that option's."""
    pairs = zip(command.words, command.words[1:], strict=False)
    words = (word for before, word in pairs if not before.startswith("-"))
    paths = {os.path.normpath(os.path.join(folder, word)) for word in words}
    paths = {path for path in paths if os.path.exists(os.path.join(root, path))}
    own = [source.name for source in sources if duty in source.duties] if paths else []
    named = [path for path in paths if any(is_within(name, path) for name in own)]
    return named or [folder]


def _by_words(text: str) -> set[Duty]:
    words = _OTHER_LINTER.sub("doc", text).lower()
    return {duty for pattern, row in _BY_WORDS.items() if re.search(pattern, words) for duty in row}


def _of_an_unknown_step(name: str, script: str, uses: str) -> set[Duty]:
    text = f"{name} {script} {uses}"
    duties = _by_words(text)
    if not duties and _CHECKS_NO_CODE.search(_OTHER_LINTER.sub("doc", text)):
        return set()
    is_unread = not (script or uses)  # a whole job or workflow, whose name may tell only a part
    return set(Duty) if is_unread or (not duties and looks_like_a_check(name, script)) else duties


def _has_only_other_checkers(commands: Sequence[Command]) -> bool:
    """Known ones that have no duty, such as a check of the changelog."""
    own = [c for c in commands if c.program not in BASE_PROGRAMS | BUILT_INS]
    found = [all_tools_in([command.words]) for command in own]
    return bool(found) and all(
        tools and all(t.checks and not t.defect for t in tools) for tools in found
    )


def untried(
    name: str, script: str, folder: str, root: str, sources: Sequence[Source], uses: str = ""
) -> Iterator[Untried]:
    """`folder` is the step's, from `root`. With no script and no `uses`, it may do anything."""
    step = FollowedStep(root, os.path.normpath(os.path.join(root, folder)), script)
    is_a_folder = any(is_within(source.name, os.path.normpath(folder)) for source in sources)
    folder = os.path.normpath(folder) if is_a_folder else ""
    commands = [command for text in step.scripts for command in commands_in(text)]
    hooks = [hook for file, hook in step.tasks if file.endswith(PRE_COMMIT_CONFIG)]
    tools = [(tool, command) for command in commands for tool in tools_in([command.words])]
    tools += [(tool, Command((hook,))) for hook in hooks for tool in tools_in([[hook]])]
    for tool, command in tools:
        scope = _scope(command, root, folder, sources, tool.duty)
        yield Untried(name, frozenset({(tool.duty, tool.family)}), scope)
    if any(tool.family == "java" for tool, _ in tools):  # a build's plugins may start any tool
        duties = set(Duty)
    elif tools or hooks:  # beside those, it may run a test script or a hook of its own
        others = (" ".join(c.names[:2]) for c in commands if not tools_in([c.words]))
        own_hooks = (hook for hook in hooks if not tools_in([[hook]]))
        has_runner = any(tool.duty is Duty.TEST for tool, _ in tools)
        duties = _by_words(" ".join(others)) & {Duty.TEST} if not has_runner else set()
        duties |= _by_words(" ".join(own_hooks)) - {Duty.TEST}
    elif _has_only_other_checkers(commands):
        duties = set()
    else:
        duties = _of_an_unknown_step(name, script, uses)
    yield Untried(name, frozenset((duty, "") for duty in duties), [folder])


def _may_commit(task: Task, root: str) -> bool:
    return bool(_TAKES_CHANGES.search(task.action) or followed(root, task).publishes)


def _of_its_machine(check: LiveCheck, job: JobRun, trials: Trials) -> Doubts:
    key, root = check.task.key, job.site.root
    doubts, tools = Doubts(), checkers_in(trials.check.run) or Stage(root).checkers_of(check.task)
    doubts = doubts._replace(version=job.supplies.dating)
    for misfit in job.supplies.misfits(key):
        doubts = doubts._replace(version=misfit.told)
        if any(misfit.has_part(tool.name) for tool in tools):
            doubts = doubts._replace(own_version=misfit.told)
    installs = any(_INSTALLS_PACKAGES.search(part.task.script) for part in job.walked.parts)
    if job.failed_before(key) or installs or any(job.lacked()) or job.names_secrets(key):
        return doubts._replace(skips=_NOT_IN_FULL)
    if check.has_twins or doubts.version:
        files = (Path(each.span.file) for each in job.site.pipeline.workflows)
        skips = _OTHER_LEGS if check.has_twins else f"passes it over here, but {doubts.version}"
        return doubts._replace(skips=skips, switches="".join(map(read_text, files)))
    return doubts


def doubts_about(check: LiveCheck, job: JobRun | None, trials: Trials | None, root: str) -> Doubts:
    if check.walked is None:
        return Doubts()
    task, leg = check.task, check.walked.leg
    doubts = _of_its_machine(check, job, trials) if job and trials else Doubts(skips=_NOT_IN_FULL)
    later = (part.task for part in check.walked.parts if part.task.key > task.key)
    doubts = doubts._replace(
        may_mend=not check.guards or any(_may_commit(each, root) for each in later),
        is_followed_up=is_followed_up(check, Stage(root)),
    )
    if check.stand_in and not (trials and trials.has_run(check.stand_in.key)):
        doubts = doubts._replace(
            handed_on=f"stays green, but {check.stand_in.text} may fail in its place"
        )
    if check.has_twins and _SHARD.search(" ".join([task.written, *leg.values])):
        doubts = doubts._replace(shards="runs one shard of the tests, and the others were not run")
    if leg.has_unknown_rows:
        doubts = doubts._replace(rows="has legs that are made as it runs, and only one was tried")
    return doubts
