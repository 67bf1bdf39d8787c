"""What the map must allow for: checks that were not run, and how CI differs from this machine."""

import os
import re
from collections.abc import Iterator, Sequence

from unearned.checks.audit.reasons import what_its_job_lacked
from unearned.checks.guards.handing_on import doubts_of_a_stand_in
from unearned.checks.guards.map.mapper import Doubts, Untried
from unearned.checks.guards.map.sources import Source
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.purpose import looks_like_a_check
from unearned.checks.knowledge.tools import tools_in
from unearned.checks.model.duties import Duty
from unearned.checks.tasks.file_names import PRE_COMMIT_CONFIG
from unearned.checks.tasks.following import FollowedStep
from unearned.system.paths import is_within
from unearned.system.shell.commands import Command, commands_in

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
    if tools or hooks:  # beside those, it may run a test script or a hook of its own
        others = (" ".join(c.names[:2]) for c in commands if not tools_in([c.words]))
        own_hooks = (hook for hook in hooks if not tools_in([[hook]]))
        has_runner = any(tool.duty is Duty.TEST for tool, _ in tools)
        duties = _by_words(" ".join(others)) & {Duty.TEST} if not has_runner else set()
        duties |= _by_words(" ".join(own_hooks)) - {Duty.TEST}
    else:
        duties = _of_an_unknown_step(name, script, uses)
    yield Untried(name, frozenset((duty, "") for duty in duties), [folder])


def doubts_about(check: LiveCheck, job: JobRun | None) -> Doubts:
    if check.walked is None:
        return Doubts()
    task, tasks = check.task, [part.task for part in check.walked.parts]
    doubts = doubts_of_a_stand_in(check.stand_in.text if check.stand_in else "")
    doubts = doubts._replace(built_from=frozenset(job.built_from if job else ()))
    installs = any(_INSTALLS_PACKAGES.search(each.script) for each in tasks)
    if check.has_twins:
        doubts = doubts._replace(skips="passes it over here, and has other legs that were not run")
    elif job is None or job.failed or installs or any(what_its_job_lacked(check.walked)):
        doubts = doubts._replace(skips="passes it over here, where its job was not set up in full")
    if check.has_twins and _SHARD.search(" ".join([task.written, *check.walked.leg.values])):
        doubts = doubts._replace(shards="runs one shard of the tests, and the others were not run")
    return doubts
