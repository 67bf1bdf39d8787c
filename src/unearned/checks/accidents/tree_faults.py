"""Accidents of the repository: files that are moved, lost, emptied or broken."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from unearned.checks.accidents.fault import Fault, Rule, fault_of
from unearned.checks.accidents.machine_faults import one_for_each_catcher
from unearned.checks.guards.defects import catalogue
from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.model.causes import (
    INPUT_MISSING,
    NOTHING_SELECTED,
)
from unearned.checks.model.edits import Cut, Edit, Insert, Move, Overwrite, Remove
from unearned.system.paths import is_within

_TEST_WORD = re.compile(r"(?i)(?<![a-z])(test|spec)|(?<=[a-z])(?-i:Test|Spec)")
# JavaScript's runners take any file in one of these for a test.
_TEST_FOLDERS = ("test", "__tests__")
_ANCHORS = (Role.CONFIG, Role.RULES, Role.SCHEMA, Role.KEY, Role.ENV, Role.MANIFEST)
_FIXTURE = re.compile(r"(?i)/((tests?|specs?)/[^/]+|testdata|(__)?(fixtures?|snapshots)(__)?)/")
_MOST_BY_THEMSELVES = 3  # kinds of files, or files of settings in one top folder. More go together
_MOST_WITNESSES = 3
_FIT_ANY_FILE = ("misspelling", "fake_secret")
_MOST_CUT_BYTES = 16 << 20


def _may_be_imported_elsewhere(seen: Observation, files: Iterable[File]) -> bool:
    """Without these files, Python would take an installed version, which has no defect."""
    sources = (file for file in files if file.kind == ("python", Role.PLAIN))
    installed = set(map(os.path.basename, seen.installs.snapshot))
    return any(os.path.basename(file.path) in installed for file in sources)


def first_of_each_kind(rejected: Sequence[Trial]) -> list[Defect]:
    """A file that the defect removed cannot be moved, and to break it would bring it back."""
    firsts: dict[object, Defect] = {}
    defects = (trial.defect for trial in rejected if not trial.defect.removes_its_file)
    for defect in sorted(defects, key=lambda each: each.crude):
        if not defect.file.path.startswith("../"):
            firsts.setdefault(defect if defect.is_users else defect.file.kind, defect)
    return list(firsts.values())


def top_folder(seen: Observation, path: str) -> str | None:
    """The highest folder of the path that does not hold the step's own."""
    parts = path.split("/")[:-1]
    folders = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    return next((folder for folder in folders if not is_within(seen.inner, folder)), None)


def helper_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    for path in (file.path for file in seen.read if file.role is Role.SCRIPT):
        defects = one_for_each_catcher([each for each in rejected if path not in each.defect.paths])
        if defects:
            accident = f"the script {path} is missing"
            fault = fault_of("helper_missing", path, accident, defects, Remove((path,)))
            yield fault._replace(culprit=path)


def _tests_renamed(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    languages = {file.language for file in seen.read if file.role is Role.TESTS and file.is_code}
    moves, folders = {}, set()
    for file in (*seen.read, *seen.unread):
        folder, name = os.path.split(file.path)
        if file.role is Role.TESTS and file.language in languages:
            new = os.path.join(folder, _TEST_WORD.sub("check", name))
            if new not in seen.all_paths:
                moves[file.path] = new
            if file.language in ("javascript", "typescript"):
                parts = folder.split("/")
                ends = (end for end, part in enumerate(parts, 1) if part in _TEST_FOLDERS)
                folders |= {"/".join(parts[:end]) for end in ends}
    for folder in sorted(folders, reverse=True):
        if not is_within(seen.inner, folder):
            moves[folder] = os.path.join(os.path.dirname(folder), "checks_moved")
    defects = [each for each in first_of_each_kind(rejected) if each.file.is_code or each.is_users]
    if moves and defects:
        defect = min(defects, key=lambda each: each.file.role is not Role.TESTS)
        accident = "the tests are renamed out of their pattern"
        yield fault_of("tests_renamed", "", accident, [defect], Move(tuple(moves.items())))


def rename_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    yield from _tests_renamed(seen, rejected)
    for defect in first_of_each_kind(rejected):
        file = defect.file
        faults = []
        if folder := top_folder(seen, file.path):
            accident, move = f"the folder {folder} is renamed", (folder, f"{folder}_moved")
            faults += [fault_of("folder_renamed", folder, accident, [defect], Move((move,)))]
        is_alone = [each for each in seen.read if each.kind == file.kind] == [file]
        if is_alone and file.role is not Role.TESTS:
            stem, suffix = os.path.splitext(file.path)
            accident, move = f"{file.path} is renamed", (file.path, f"{stem}_moved{suffix}")
            faults += [fault_of("file_renamed", file.language, accident, [defect], Move((move,)))]
        may_use_install = _may_be_imported_elsewhere(seen, defect.files)
        yield from (fault._replace(may_use_install=may_use_install) for fault in faults)


def is_a_fixture(file: File) -> bool:
    """Whatever its name, it is data for the tests. Their settings lie right in their folder."""
    return not file.is_code and bool(_FIXTURE.search(f"/{file.path}"))


def _group_of(seen: Observation, file: File) -> str | None:
    """The name of the files that would be lost together with this one."""
    folder = top_folder(seen, file.path)
    if is_a_fixture(file):
        return "test_data"
    if file.role is Role.TESTS:
        return "tests" if file.is_code else "test_data"
    if file.role is Role.VENDORED:
        return "vendored"
    if file.role in (Role.RULES, Role.SCHEMA, Role.KEY) and folder:
        return f"{folder}/{file.role}"
    if file.role in _ANCHORS or file.role is Role.REPORT:
        return file.path
    if file.role is Role.PLAIN:
        return f"{folder}/{file.language}" if folder else file.language
    return None


def _named(files: Sequence[File]) -> str:
    others = f" and {len(files) - 1} more like it" if len(files) > 1 else ""
    return files[0].path + others


def _groups(seen: Observation, rejected: Sequence[Trial]) -> dict[str, list[File]]:
    groups: dict[str, list[File]] = {}
    alike = Counter((top_folder(seen, file.path), file.role) for file in seen.read)
    for file in sorted(seen.read, key=lambda each: (each.role is Role.PLAIN, each.path)):
        name, folder = _group_of(seen, file), top_folder(seen, file.path)
        if name == file.path and folder and alike[folder, file.role] > _MOST_BY_THEMSELVES:
            name = f"{folder}/{file.role}"
        if name:
            groups.setdefault(name, []).append(file)
    # A step that packs or searches the whole tree reads every kind of file, and needs few.
    planted = {path for trial in rejected for path in trial.defect.paths}
    others = [
        name
        for name, files in groups.items()
        if files[0].role is Role.PLAIN and planted.isdisjoint(file.path for file in files)
    ]
    if len(others) > _MOST_BY_THEMSELVES:
        groups["others"] = [file for name in others for file in groups.pop(name)]
    return groups


def lost_file_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    for name, files in _groups(seen, rejected).items():
        paths, role = {file.path for file in files}, files[0].role
        left = [trial.defect for trial in rejected if paths.isdisjoint(trial.defect.paths)]
        telling = [defect for defect in left if not defect.crude]
        if not left or _may_be_imported_elsewhere(seen, files):
            continue
        # With one part of what it checks gone, a step rightly goes on to check the rest.
        if role is Role.PLAIN and len(left) < len(rejected):
            continue
        # An error at import is missed once nothing imports the file. Only the tests are meant to.
        rule = Rule.ALL_MISSED if telling or name == "tests" else Rule.NEVER
        category = "no_anchor" if role in _ANCHORS and name != "test_data" else "empty"
        cause, culprit = NOTHING_SELECTED, ""
        if name != "tests":
            cause, culprit = INPUT_MISSING, files[0].path
        verb = "are" if len(files) > 1 else "is"
        lost = tuple(sorted(paths))
        for state, edit in (("gone", Remove(lost)), ("emptied", Overwrite(lost))):
            accident = f"{_named(files)} {verb} {state}"
            fault = fault_of(f"files_{state}", name, accident, telling or left, edit)
            yield fault._replace(category=category, cause=cause, rule=rule, culprit=culprit)


def unparsable_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    for defect in first_of_each_kind(rejected):
        file = defect.file
        if defect.crude or file.path not in seen.plain_paths:
            continue
        if not catalogue.can_be_unparsable(file):
            continue
        others = [each for each in seen.read if each.kind == file.kind and each not in defect.files]
        others.sort(key=lambda each: os.path.dirname(each.path) != os.path.dirname(file.path))
        for each in (*others[:1], file):
            kind = "file_unparsable" if each is file else "sibling_unparsable"
            edit = catalogue.unparsable(seen, each)
            yield fault_of(kind, file.language, f"{each.path} cannot be parsed", [defect], edit)


def _cut_length(seen: Observation, file: File) -> int | None:
    """About half of the file, if its format shows that the rest is missing."""
    from unearned.checks.score import formats

    content = seen.content_of(file.path, _MOST_CUT_BYTES + 1)
    if len(content) > _MOST_CUT_BYTES:
        return None
    half = content[: len(content) // 2]
    if file.language == "lcov":
        return None if half.rstrip().endswith(b"end_of_record") else len(half)
    if file.language == "tap":  # a plan at the top shows what is missing, and so does none at all
        last_result = content.rfind(b"\nok ")
        return last_result + 1 if last_result > 0 else None
    kind = "json" if content.lstrip().startswith((b"{", b"[")) else "xml"
    return len(half) if formats.parses(kind, content) and not formats.parses(kind, half) else None


def _witnesses(seen: Observation, rejected: Sequence[Trial], gone: set[str]) -> tuple[Edit, ...]:
    """A check of spelling or secrets reads scripts and settings too, and may still check those."""
    edits = (trial.defect.edit for trial in rejected if trial.defect.recipe in _FIT_ANY_FILE)
    lines = next((edit.lines for edit in edits if isinstance(edit, Insert)), None)
    left = [file for file in seen.read if file.path not in gone and file.language != "json"]
    left = [file for file in left if file.role is not Role.GENERATED][:_MOST_WITNESSES]
    if not lines:
        return ()
    return tuple(seen.appending(f.path, [catalogue.as_comment(f, lines[-1])]) for f in left)


def nothing_left_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    """All that the step was shown to check is gone, emptied or cut."""
    kinds = {file.kind for trial in rejected for file in trial.defect.files}
    named = {file for trial in rejected for file in trial.defect.files}
    files = [f for f in seen.read if f in named or (f.kind in kinds and f.is_checkable)]
    if not files:
        return
    paths = tuple(sorted(file.path for file in files))
    rest = {file.path for file in (*seen.read, *seen.passed_over) if file.is_checkable} - set(paths)
    accident = f"all that it checks is gone ({_named(files)})"
    gone = fault_of("all_gone", "", accident, (), Remove(paths))._replace(
        rule=Rule.ALWAYS,
        is_committed=seen.commits,
        zero_items=True,
        further=Remove(tuple(sorted(rest))) if rest else None,
        witnesses=_witnesses(seen, rejected, {*paths, *rest}),
        may_use_install=_may_be_imported_elsewhere(seen, files),
    )
    yield gone
    if not any(file.is_code for file in files):
        accident = f"all that it checks is emptied ({_named(files)})"
        yield gone._replace(kind="all_emptied", accident=accident, edits=(Overwrite(paths),))
    reports = [file for file in files if file.role is Role.REPORT]
    is_sole_document = len(files) == 1 and files[0].language in ("json", "xml")
    for file in files if is_sole_document else reports[:1]:
        if length := _cut_length(seen, file):
            accident = f"{file.path} is cut short"
            cut = fault_of("report_cut", "", accident, (), Cut(file.path, length))
            yield cut._replace(rule=Rule.ALWAYS, is_committed=seen.commits)
