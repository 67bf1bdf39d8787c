"""The first control: the step must pass on the untouched tree, and shows there what it does."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.isolation.python_installs import Installs
from unearned.checks.isolation.scenario import Call, Run, Scenario
from unearned.checks.isolation.tree import Tree
from unearned.checks.jobs.runs import Runs
from unearned.checks.jobs.scripts import shell_lines_of, with_scripts_marked
from unearned.checks.jobs.traces import SIGPIPE, echoed_commands, failing_programs, skipped_tests
from unearned.checks.jobs.trial import Trials
from unearned.checks.knowledge.effects import CONNECTS, effects_of, network_library_in
from unearned.checks.knowledge.kinds import File, Role, classify
from unearned.checks.knowledge.tools import Tool, all_tools_in, are_static
from unearned.checks.model.edit_lines import EditLines
from unearned.checks.model.edits import Insert, appending
from unearned.errors import UnearnedError, few_of
from unearned.system.shell.commands import Command, commands_in
from unearned.system.shell.utilities import BASE_PROGRAMS

_ASKS_A_SERVICE = re.compile(r"\b(urllib|http\.client|create_connection)\b|/dev/tcp/")
Paths = Collection[str]
_HEAD_BYTES = 2048
_TEXT_BYTES = 1 << 20
_PURPOSE = "the untouched copy"
_ONLY_ONLINE = "It passed with the network, and a run with a defect never has that"


class Git(NamedTuple):
    is_used: bool = False
    has_commit: bool = False
    branch: str = ""  # empty if the head is detached
    has_other_branches: bool = False
    has_one_commit: bool = False  # it is a clone of depth 1


class Observation(NamedTuple):
    run: Run
    content_of: Callable[[str, int], bytes]  # at most so many bytes of a file, or with -1 all
    lines: EditLines
    inner: str = "."  # the step's folder, relative to the work tree
    read: Sequence[File] = ()
    unread: Sequence[File] = ()
    plain_paths: frozenset[str] = frozenset()  # every file of the project that is no link
    all_paths: frozenset[str] = frozenset()  # with its links and folders
    has_outputs: bool = False  # it writes files that are neither sources nor a tool's hidden cache
    git: Git = Git()
    installs: Installs = Installs()
    # Unread files, and the program that was given them and took only its first.
    passed_over: Mapping[File, str] = {}
    commits: bool = False  # its job uses git, so a defect must be committed, as in CI
    step: str = ""
    checkout: str = ""  # the real folder
    commands: Sequence[Sequence[str]] = ()  # that it names, starts or echoes, each as its words
    tools: Sequence[Tool] = ()
    skipped_tests: int | None = None  # if its runner says
    # Under "" the step, and then the shell lines of the scripts and build files that it read.
    shell_texts: Mapping[str, str] = {}

    def text_of(self, path: str) -> str:
        return self.content_of(path, _TEXT_BYTES).decode(errors="replace")

    def appending(self, path: str, lines: Iterable[str]) -> Insert:
        return appending(path, self.content_of(path, -1), tuple(lines))

    def programs(self) -> dict[str, list[int]]:
        """Their exit codes. The utilities that other programs use for themselves are left out."""
        codes: dict[str, set[int]] = {}
        for call in self.run.calls:
            if call.depth == 0 or call.name not in BASE_PROGRAMS:
                ended = () if call.exit_code in (None, SIGPIPE) else (call.exit_code or 0,)
                codes.setdefault(call.name, set()).update(ended)
        return {name: sorted(codes[name]) for name in sorted(codes)}

    def began_to_fail(self, run: Run) -> list[str]:
        return sorted(failing_programs(run) - failing_programs(self.run))


def _is_in_git(tree: Tree) -> bool:
    return f"{tree.inventory.top}/.git" in tree.inventory.git_folders


def _git_state(tree: Tree, run: Run) -> Git:
    if not _is_in_git(tree) or not (run.read_git or any(call.name == "git" for call in run.calls)):
        return Git()
    answer = tree.answer_to(
        "git rev-parse --verify --quiet HEAD; git symbolic-ref --quiet HEAD || echo\n"
        "git for-each-ref --format='%(refname)' refs/heads refs/remotes"
    )
    if not answer:
        return Git(is_used=True)
    commit, head, *refs = answer.splitlines()
    branch = head.removeprefix("refs/heads/")
    own = {head, f"refs/remotes/origin/{branch}", "refs/remotes/origin/HEAD"}
    has_one_commit = commit.encode() in tree.read(".git/shallow")
    return Git(True, True, branch, not own.issuperset(refs), has_one_commit)


def _not_ignored(tree: Tree) -> set[str] | None:
    """`None` outside git."""
    if not _is_in_git(tree):
        return None
    listing = tree.answer_to(
        f"cd ./{os.path.relpath('.', tree.inventory.inner)}\n"
        "git ls-files -z --others --exclude-standard; git ls-files -z --recurse-submodules"
    )
    return None if listing is None else set(listing.split("\0"))


def edit_lines(tree: Tree) -> EditLines:
    return EditLines(tree.inventory.inner, tree.own_files(tree.inventory.paths))


def _is_generated(file: File, not_ignored: set[str] | None, written: Paths, made: Paths) -> bool:
    """It is `written` by the step itself, or `made` by an earlier one."""
    if file.path in written and not file.is_code:  # a formatter rewrites code that it checks
        return True
    if file.role not in (Role.PLAIN, Role.TESTS, Role.CONFIG, Role.BUILD):
        return False
    if not_ignored is None:
        return file.path.startswith(("target/", "build/"))
    return file.path not in not_ignored or file.path in made


def _passed_over(
    calls: Iterable[Call], root: str, read: Sequence[File], unread: Sequence[File]
) -> dict[File, str]:
    """A program such as `node --check` is given several files, and reads only the first."""
    by_path = {os.path.join(root, file.path): file for file in (*read, *unread)}
    was_read = set(read)
    found: dict[File, str] = {}
    for call in calls:
        if call.name == "git" or call.name in BASE_PROGRAMS - {"sh", "bash"}:
            continue
        paths = (os.path.normpath(os.path.join(call.folder, each)) for each in call.arguments)
        given = [by_path[path] for path in paths if path in by_path]
        given = [file for file in given if file.is_checkable and file.kind == given[0].kind]
        # If it read more than the first, it is likely to be set to ignore the others.
        if given and given[0] in was_read and was_read.isdisjoint(given[1:]):
            found |= dict.fromkeys(given[1:], call.name)
    return dict(sorted(found.items()))


def _shell_texts(seen: Observation, read: Iterable[File]) -> dict[str, str]:
    texts = {"": seen.step}
    for file in read:
        if file.kind == ("shell", Role.SCRIPT):
            texts[file.path] = seen.text_of(file.path)
        elif file.role is Role.BUILD and not file.is_code:
            texts[file.path] = shell_lines_of(file, seen.text_of(file.path))
    return texts


def _handed_to_it(job: Trials | None, tools: Sequence[Tool]) -> set[str]:
    """The files that reach it through an earlier step. A static check uses no installed copy."""
    if job is None:
        return set()
    paths = job.built_from if are_static(tools) else job.built_from | job.installed_from
    return {path for path in paths if classify(path, b"").is_code}


def uses_the_network(seen: Observation) -> bool:
    """By its words. It is not enough that it installs something."""
    commands = (Command(tuple(words)) for words in seen.commands if words)
    effects = (effect for command in commands for effect in effects_of(command))
    texts = [seen.step, *(seen.text_of(f.path) for f in seen.read if f.role is Role.SCRIPT)]
    names_one = (network_library_in(text) or _ASKS_A_SERVICE.search(text) for text in texts)
    return any(effect.kind == CONNECTS for effect in effects) or any(names_one)


def observe(tree: Tree, run: Run, sees_reads: bool, job: Trials | None) -> Observation:
    commands: list[Sequence[str]] = [command.words for command in commands_in(tree.step)]
    commands += ((call.name, *call.arguments) for call in run.calls)
    commands += echoed_commands(run.printed)
    tools, git = all_tools_in(commands), _git_state(tree, run)
    handed = _handed_to_it(job, tools)
    paths = tree.own_plain_files()
    not_ignored, written = _not_ignored(tree), set(run.written)
    made = job.made if job else set()
    read_paths = {*run.read, *handed} if sees_reads else (not_ignored or set(paths))
    read: list[File] = []
    unread: list[File] = []
    for path in paths:
        is_read = path in read_paths
        is_worth_opening = is_read or "." not in os.path.basename(path)
        file = classify(path, tree.read(path, _HEAD_BYTES) if is_worth_opening else b"")
        if _is_generated(file, not_ignored, written, made):
            file = file._replace(role=Role.GENERATED)
        (read if is_read else unread).append(file)
    sources = {file.path for file in (*read, *unread) if file.role is not Role.GENERATED}
    outputs = (f"/{path}" for path in run.written if path not in sources)
    seen = Observation(
        run=run,
        content_of=tree.read,
        lines=edit_lines(tree),
        inner=tree.inventory.inner,
        read=read,
        unread=unread,
        plain_paths=frozenset(paths),
        all_paths=frozenset(tree.own_files(tree.inventory.paths)),
        has_outputs=any("/." not in path and "/__pycache__" not in path for path in outputs),
        git=git,
        installs=Installs() if job and handed & job.installed_from else tree.installs,
        passed_over=_passed_over(run.calls, tree.root, read, unread),
        commits=git.is_used or bool(job and job.uses_git),
        step=tree.step,
        checkout=tree.inventory.root,
        commands=commands,
        tools=tools,
        skipped_tests=skipped_tests(run.printed),
    )
    marked = with_scripts_marked(read, run.calls, tree.step, tree.folder, tree.root, seen.text_of)
    return seen._replace(read=marked, shell_texts=_shell_texts(seen, marked))


class HealthyRun(NamedTuple):
    """`seen` is `None` if it did not pass."""

    run: Run
    seen: Observation | None
    notes: list[str]


def _notes(runs: Runs, run: Run, sees_reads: bool) -> Iterator[str]:
    if not runs.can_log:
        yield (
            "The step failed when its programs were logged, and then passed without that. So it is "
            "not known which it starts, and none was made to fail."
        )
    if not sees_reads:
        yield (
            "The temporary folder does not record reads (noatime), so every tracked file was "
            "taken as read. Set TMPDIR to another disk for a sharper probe."
        )
    if run.left_processes:
        yield "The step leaves a process running, such as a server. It was ended after each run."
    if runs.tree.step != runs.settings.step:
        yield "The step names the checkout by its path. It was given the copy's instead."


def _telling_red(red: Run, first: Run | None) -> Run:
    """If it failed with the network too, that run shows why."""
    if first is None or not first.passed:
        return first or red
    return red._replace(attempt=red.attempt._replace(network=_ONLY_ONLINE))


def run_healthy(runs: Runs) -> HealthyRun:
    tree, notes = runs.tree, list(runs.tree.inventory.notes)
    if unreadable := tree.unreadable:
        notes.append(f"You may not read {few_of(unreadable, 1)}, and nor could the step.")
    run = runs.healthy or runs.afresh(Scenario(logged=True), _PURPOSE)
    if run.attempt.rejected and run.kept_tree and not runs.healthy:
        run, runs.can_log = runs.afresh(Scenario(), _PURPOSE), False
    runs.healthy = run
    if not run.kept_tree:
        raise UnearnedError(
            "the step deletes the folder that it runs in, so nothing can be observed. Probe only "
            "the part of it that checks. The checkout was not touched"
        )
    if not run.passed:
        return HealthyRun(_telling_red(run, runs.trees.first_run), None, notes)
    runs.time_by(run)
    sees_reads = tree.records_reads()
    notes += _notes(runs, run, sees_reads)
    return HealthyRun(run, observe(tree, run, sees_reads, runs.job), notes)
