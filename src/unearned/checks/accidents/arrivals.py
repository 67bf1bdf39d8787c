"""Something new comes into the repository, and takes files out of the step's sight."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from unearned.checks.accidents.fault import Fault, fault_of
from unearned.checks.accidents.machine_faults import one_for_each_catcher
from unearned.checks.accidents.tree_faults import first_of_each_kind, top_folder
from unearned.checks.guards.defects.defect import Trial, is_for_a_known_tool
from unearned.checks.guards.make import targets_that_are_not_phony
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.model.edits import Create, Move
from unearned.system.shell.commands import without_comments
from unearned.system.shell.syntax import unquoted

DEEP_GLOB = re.compile(r"""(?<![^\s=;&|(])[\w./-]*\*\*/[\w./*?{},-]+""")
_MOST_COMPARED = 20
_SEARCH_ALL = "Search the whole folder, or fail unless the file has what is looked for."
_GIVE_TRACKED_FILES = (
    "Give the tool the files that git tracks, or fail if `git ls-files -ci --exclude-from={}` "
    "lists any."
)
_IGNORE_FILE = re.compile(r"\.[\w-]*ignore")


def deep_globs(text: str) -> list[str]:
    """Those with `**` that are not in quotes, so that the shell gets them first."""
    lines = (line for line in without_comments(text).split("\n") if "**" in line)
    found = [] if "globstar" in text else (DEEP_GLOB.findall(unquoted(line)) for line in lines)
    return list(dict.fromkeys(pattern for patterns in found for pattern in patterns))


def _fits_for_a_shell(pattern: str, path: str) -> bool:
    patterns, parts = pattern.split("/"), path.split("/")
    return len(patterns) == len(parts) and all(map(fnmatchcase, parts, patterns))


def _harmless_like(seen: Observation, files: Sequence[File]) -> tuple[str, ...]:
    """A copy of the shortest. A copy of a test would catch the defect, so a test is a new one."""
    file = min(files[:_MOST_COMPARED], key=lambda each: len(seen.text_of(each.path)))
    text = seen.text_of(file.path)
    language = LANGUAGES.get(file.language)
    if file.role is Role.TESTS and language and language.passing_test:
        text = language.passing_test(text)
    return tuple(text.splitlines())


def _nested_file_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    for path, text in seen.shell_texts.items():
        folder = os.path.dirname(path) if path.endswith(("json", "akefile")) else seen.inner
        for written in deep_globs(text):
            first_choice = re.sub(r"\{(\w*)[^}]*\}", r"\1", written)
            pattern = os.path.normpath(os.path.join(folder, first_choice))
            flat = [f for f in seen.read if _fits_for_a_shell(pattern.replace("**/", ""), f.path)]
            if flat and not any(_fits_for_a_shell(pattern, each) for each in seen.plain_paths):
                new = re.sub(r"[*?]", "added", pattern.replace("**", "nested"))
                accident = f"{new} is added, and is then all that the shell finds for {written}"
                defects, lines = one_for_each_catcher(rejected), _harmless_like(seen, flat)
                yield fault_of("nested_file_added", written, accident, defects, Create(new, lines))


def _shadowing_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    for _, targets in targets_that_are_not_phony(seen):
        free = {name: path for name, path in targets.items() if path not in seen.all_paths}
        if free:
            # What a target needs is made first, so that it is not the newer.
            edits = tuple(Create(f"{path}/README") for path in reversed(free.values()))
            accident = f"a folder is added with the name of the make target {' and '.join(free)}"
            defects = one_for_each_catcher(rejected)
            yield fault_of("target_shadowed", next(iter(free)), accident, defects, *edits)


def _ignoring_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    files = [f.path for f in seen.read if _IGNORE_FILE.fullmatch(os.path.basename(f.path))]
    files = [path for path in files if os.path.dirname(path) in ("", seen.inner)]
    for defect in first_of_each_kind(rejected)[:1]:
        folder = top_folder(seen, defect.file.path)
        for path in files[:2] if folder else ():
            rule = f"{os.path.basename(folder or '')}/"
            why = f"{path} gets the rule {rule}, which was meant for another folder of that name"
            fault = fault_of("sources_ignored", path, why, [defect], seen.appending(path, [rule]))
            yield fault._replace(advice=_GIVE_TRACKED_FILES.format(path))


def _moving_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    """For a search, as with grep. A program that is given a file is not meant to check others."""
    scripts = [seen.text_of(file.path) for file in seen.read if file.role is Role.SCRIPT]
    searched = {trial.defect for trial in rejected if not trial.failing}
    for defect in first_of_each_kind(rejected):
        file, texts = defect.file, [*scripts, seen.step] if defect in searched else scripts
        name = os.path.relpath(file.path, seen.inner)
        if file.role is not Role.PLAIN or defect.crude or is_for_a_known_tool(seen, defect):
            continue
        if any(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", text) for text in texts):
            stem, suffix = os.path.splitext(file.path)
            new, stub = f"{stem}_moved{suffix}", "{}" if suffix == ".json" else ""
            accident = f"what {file.path} holds has moved to {new}, and the old file stays"
            edits = Move(((file.path, new),)), Create(file.path, (stub,))
            fault = fault_of("content_moved", file.path, accident, [defect], *edits)
            yield fault._replace(advice=_SEARCH_ALL)


def arrival_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    for faults in (_nested_file_faults, _shadowing_faults, _moving_faults, _ignoring_faults):
        yield from faults(seen, rejected)
