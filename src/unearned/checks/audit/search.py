"""Finds a repository's steps, and decides which of them to switch on."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from unearned.checks.model.settings import StepSettings, checked
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.following import FollowedStep
from unearned.checks.pipelines.purpose import looks_like_a_check
from unearned.checks.pipelines.repository import Discovery, read_steps
from unearned.errors import UnearnedError
from unearned.system.ci import JOB_FILES
from unearned.system.shell.commands import without_comments

_SURROGATE = re.compile("[\\ud800-\\udfff]")
# The ways to say "run the package's tests", which are one command.
_PACKAGE_TEST = re.compile(r"\b(p?npm|yarn) (?:run(?:-script)? )?(?:test|t|tst)(?![\w:.-])")
NOT_IN_WORKFLOWS = "No workflow was seen to run it."


class Unsafe(Exception):
    """Completes "it is switched off because"."""


def spelling_of(script: str) -> str:
    """Equal for two scripts that differ only in how they are written."""
    lines = (" ".join(line.split()) for line in without_comments(script).split("\n"))
    text = _PACKAGE_TEST.sub(r"\1 test", "\n".join(filter(None, lines)))
    return re.sub(r"\b(pnpm|yarn) run ", r"\1 ", text)


def _followed(candidate: Candidate, root: str) -> FollowedStep:
    folder = os.path.normpath(os.path.join(root, candidate.folder))
    followed = FollowedStep(root, folder, candidate.step)
    if candidate.name not in candidate.step:
        followed.note_name(candidate.name, "its name")
    return followed


def _missing_variable(candidate: Candidate, followed: FollowedStep) -> str | None:
    used = re.findall(r"\$\{?(\w+)", "\n".join(followed.scripts))
    # A script of the repository is also run by hand, and so must do without the runner's own.
    of_the_runner = re.findall(r"\$\{?((?:GITHUB|RUNNER)_\w+)\b(?!:?-)", followed.scripts[0])
    missing = [name for name in of_the_runner if name not in (*JOB_FILES, *candidate.env)]
    return next(iter([*missing, *(name for name in used if name in candidate.unknown_env)]), None)


def _require_safe(candidate: Candidate, followed: FollowedStep, root: str) -> None:
    """It must be a check that can be run here, and repeated."""
    if followed.publishes or candidate.why_off:
        raise Unsafe(followed.publishes or candidate.why_off)
    source = os.path.relpath(candidate.location.file, root)
    if _SURROGATE.search(f"{source}{candidate.name}{candidate.step}"):
        raise Unsafe("its name or its file's is not UTF-8, which TOML cannot hold. Rename it")
    if os.path.isabs(candidate.folder) or candidate.folder.split("/")[0] == "..":
        raise Unsafe(f"it runs in {candidate.folder}, outside the repository")
    folder = os.path.normpath(os.path.join(root, candidate.folder))
    if followed.hazards:
        raise Unsafe(followed.hazards[0])
    if not looks_like_a_check(candidate.name, candidate.step):
        raise Unsafe("it does not look like a check")
    if variable := _missing_variable(candidate, followed):
        raise Unsafe(f"it needs ${variable}, whose value only GitHub knows")
    if not os.path.isdir(folder):
        raise Unsafe(f"it runs in {candidate.folder}, and there is no such folder")
    settings = StepSettings(candidate.name, candidate.step, folder)
    try:
        checked(settings._replace(env=candidate.env, shell=candidate.shell))
    except UnearnedError as error:
        raise Unsafe(str(error)) from None


def _identity(candidate: Candidate) -> object:
    settings = (candidate.folder, candidate.shell, candidate.continue_on_error)
    return spelling_of(candidate.step), *settings, *candidate.env.items()


def _decided(candidates: Iterable[Candidate], root: str) -> Iterator[Candidate]:
    """A step that is in two jobs is probed once, and a task not at all if a workflow runs it."""
    first_of: dict[object, Candidate] = {}
    in_workflows: list[tuple[Candidate, FollowedStep]] = []
    run_by_workflows: set[tuple[str, str]] = set()
    for candidate in candidates:
        if not candidate.step:
            yield candidate
            continue
        followed = _followed(candidate, root)
        if candidate.job:
            run_by_workflows |= followed.tasks
        try:
            _require_safe(candidate, followed, root)
        except Unsafe as reason:
            yield candidate._replace(why_off=str(reason))
            continue
        first = first_of.setdefault(_identity(candidate), candidate)
        if candidate.job:
            in_workflows.append((first, followed))
        elif followed.tasks:
            first = next((step for step, its in in_workflows if followed.tasks <= its.tasks), first)
        if first is not candidate:
            candidate = candidate._replace(why_off=f"the check {first.name!r} already runs it")
        elif not candidate.job and not (followed.tasks and followed.tasks <= run_by_workflows):
            candidate = candidate._replace(notes=(*candidate.notes, NOT_IN_WORKFLOWS))
        yield candidate


def _with_unique_names(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Also among those that are off, which their owner may switch on."""
    shared = Counter(each.name for each in candidates if each.step and not each.why_off)
    taken: set[str] = set()
    numbers: Counter[str] = Counter()
    renamed = {}
    for at, each in sorted(enumerate(candidates), key=lambda pair: bool(pair[1].why_off)):
        name = each.name
        if each.step and (shared[name] > 1 or name in taken) and each.job:
            name = f"{name} ({each.job})"
        stem = name
        while each.step and name in taken:
            numbers[stem] += 1
            name = f"{stem} {numbers[stem] + 1}"
        taken.add(name)
        renamed[at] = each._replace(name=name)
    return (renamed[at] for at in sorted(renamed))


def discover(root: str) -> Discovery:
    found = read_steps(root)
    decided = list(_decided(found.candidates, root))
    return found._replace(candidates=list(_with_unique_names(decided)))
