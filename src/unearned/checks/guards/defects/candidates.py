"""The defects that may be planted for a step, and which of them its tools are there to catch."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from unearned.checks.guards.defects import catalogue
from unearned.checks.guards.defects.defect import Defect
from unearned.checks.isolation.scenario import EditFailed
from unearned.checks.isolation.tree import Tree
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role, classify
from unearned.checks.knowledge.languages import family_of
from unearned.checks.model.edits import Shell
from unearned.errors import UnearnedError

Recipes = Callable[[Observation, File], Iterable[catalogue.Recipe]]
_MOST_FILES_TRIED_FOR_TESTS = 20
_NO_PLACE_FOR_A_DEFECT = (Role.SCRIPT, Role.BUILD, Role.BOOKKEEPING, Role.VENDORED)
_SPECIAL = ("/.", "/_", ".d.ts", "/conftest", "/bench", "/example", "/docs/", "/fixtures/")


def users_defect(tree: Tree, line: str) -> Defect:
    """Tries the line by itself, so that a mistake in it costs no run of the step."""
    try:
        paths, removed = tree.files_changed_by(Shell(line))
    except EditFailed as error:
        raise UnearnedError(
            f"a defect must be a shell line that works in the step's folder, but {error}"
        ) from None
    if not paths:
        raise UnearnedError(
            f"the defect `{line}` changed no file. Make it edit one that the step should check"
        )
    files = tuple(classify(path, b"") for path in paths)
    defect = Defect(line, f"your defect `{line}`", Shell(line), files, is_users=True)
    return defect._replace(removes_its_file=paths[0] in removed)


def as_observed(defect: Defect, seen: Observation) -> Defect:
    known = {file.path: file for file in (*seen.read, *seen.unread)}
    return defect._replace(files=tuple(known.get(file.path, file) for file in defect.files))


def _place_for_a_defect(seen: Observation, files: Sequence[File]) -> File:
    """A file that the step is likely to mean: in its folder, in plain sight and not special."""
    read = set(seen.run.read)
    given = {os.path.normpath(f"{seen.inner}/{word}") for words in seen.commands for word in words}

    def oddness(file: File) -> tuple[bool | str, ...]:
        is_outside = seen.inner != "." and not file.path.startswith(seen.inner + "/")
        is_special = any(mark in f"/{file.path}" for mark in _SPECIAL)
        top = file.path.partition("/")[0]
        is_meant = top in given or top in ("src", "lib", "docs") or file.path in given
        is_at_the_top = "/" not in file.path
        is_handed = file.path not in read  # an earlier step read it, perhaps only to install it
        is_special &= file.is_code
        return is_outside, is_handed, is_special, not is_meant, is_at_the_top, file.path

    ranked = sorted(files, key=oddness)
    tests = (f for f in ranked[:_MOST_FILES_TRIED_FOR_TESTS] if catalogue.failing_test(seen, f))
    return next(tests, ranked[0])


def by_kind(
    seen: Observation, files: Iterable[File], recipes: Recipes = catalogue.recipes
) -> Iterator[list[Defect]]:
    """The defects for each kind of file: reports and tests first, then code, then the rest."""
    kinds: dict[tuple[str, Role], list[File]] = {}
    for file in files:
        kinds.setdefault(file.kind, []).append(file)

    def order(same: list[File]) -> tuple[bool, bool, bool, int]:
        file = same[0]
        is_test = file.role is Role.TESTS
        return file.role is not Role.REPORT, not file.is_code, is_test != file.is_code, -len(same)

    for same in sorted(kinds.values(), key=order):
        file = _place_for_a_defect(seen, same)
        is_named_by_role = file.role not in (Role.PLAIN, Role.REPORT)
        kind = f"{file.language}_{file.role}" if is_named_by_role else file.language
        yield [
            Defect(f"{name}:{kind}", what, edit, (file,), crude=crude, committed=seen.commits)
            for name, what, edit, crude in recipes(seen, file)
        ]


def candidates(seen: Observation) -> list[list[Defect]]:
    """In the files that it read. Its settings are a last resort, as for a linter of settings."""
    files = [file for file in seen.read if file.is_checkable]
    others = [file for file in seen.read if file.role not in _NO_PLACE_FOR_A_DEFECT]
    return list(by_kind(seen, files or others))


def unread_candidates(seen: Observation) -> list[list[Defect]]:
    """A step that checks only what has changed reads nothing in a clean tree."""
    read_kinds = {file.kind for file in seen.read}
    code = (file for file in seen.unread if file.is_checkable and file.is_code)
    return list(by_kind(seen, (file for file in code if file.kind not in read_kinds)))


def aimed(seen: Observation, kinds: Iterable[Sequence[Defect]]) -> list[Defect]:
    """For each known tool that it starts, the defect which that tool is there to catch."""
    # A linter is given the sources at least, and a spelling check the prose.
    defects = [defect for kind in kinds for defect in kind]
    defects.sort(key=lambda each: (each.file.role is Role.TESTS, each.file.is_code))
    found = []
    for tool in seen.tools:
        own = (defect for defect in defects if defect.recipe == tool.defect)
        found += [d for d in own if tool.family in ("", family_of(d.file.language))][:1]
    return list(dict.fromkeys(found))
