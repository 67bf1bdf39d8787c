"""A corpus on disk: `export` writes it and `--corpus` reads it. docs/families.md has the layout."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from unearned.checks.model.cases import CATEGORIES, FILES_FOLDER, NEGATIVE, POSITIVE, Case, Family
from unearned.checks.score.trees import read_tree, write_files
from unearned.errors import UnearnedError, suggest
from unearned.system.config import Kinds, read_toml, require_keys, require_schema, require_texts
from unearned.version import SCHEMA

_FAMILY_FILE, _CASE_FILE = "family.toml", "case.toml"
_FOR_PEOPLE = ("README", "LICENSE", "LICENCE")
_FAMILY_KEYS: dict[str, Kinds] = {"schema": int, "claim": str, "input": str, "example": str}
_CASE_KEYS: dict[str, Kinds] = {
    "why": str,
    "input": str,
    "absent": bool,
    "zero_items": bool,
    "shared": bool,
    "shape": str,
    "only_if": str,
    "twin": str,
    "folders": list,
}
_ATTRIBUTES_FILE = ".gitattributes"
_ATTRIBUTES = b"# The cases are exact bytes.\n* -text\n"


def _toml(**table: object) -> bytes:
    """JSON's spelling of these values is TOML's too. Defaults are left out."""
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
        for key, value in table.items()
        if value
    )
    return "".join(lines).replace("\x7f", "\\u007f").encode(errors="replace")


def _layout(families: Sequence[Family]) -> Iterator[tuple[str, bytes | None]]:
    for family in families:
        usual = family.cases[0].input
        head = _toml(schema=SCHEMA, claim=family.claim, input=usual, example=family.example)
        yield f"{family.name}/{_FAMILY_FILE}", head
        for case in family.cases:
            folder = case.exported_folder
            facts = _toml(
                why=case.why,
                input=case.input != usual and case.input,
                absent=case.input not in case.files,
                zero_items=case.zero_items,
                shared=case.shared,
                shape=case.shape,
                only_if=case.only_if,
                twin=case.twin,
                # Git keeps no empty folder.
                folders=[name for name, content in case.files.items() if content is None],
            )
            yield folder.removesuffix(FILES_FOLDER) + _CASE_FILE, facts
            yield folder, None
            yield from ((f"{folder}/{name}", content) for name, content in case.files.items())


def export(families: Sequence[Family], root: Path) -> None:
    files = dict(_layout(families))
    try:
        # The user's own file is left alone. Git lets one in a deeper folder overrule it.
        at_root = root / _ATTRIBUTES_FILE
        is_taken = at_root.exists() and at_root.read_bytes() != _ATTRIBUTES
        for folder in [f"{family.name}/" for family in families] if is_taken else [""]:
            files[folder + _ATTRIBUTES_FILE] = _ATTRIBUTES
        for name, content in files.items():
            path = root / name
            if content is not None and path.exists() and path.read_bytes() != content:
                raise UnearnedError(
                    f"{path} exists with other content, so nothing was written. Export to a new "
                    "folder"
                )
        write_files(files, root)
    except OSError as error:
        raise UnearnedError(
            f"cannot export to {root}: {error.strerror}. Choose another folder"
        ) from None


def _inside(name: str, where: Path) -> str:
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise UnearnedError(f"{where}: {name!r} must be a relative path within the case")
    return str(path)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UnearnedError(f"cannot read the corpus folder {folder}: {error.strerror}") from None


def _unread_entries(folder: Path, *expected: str) -> list[Path]:
    """Entries that nothing reads. One may be a misplaced case, so none is passed over."""
    return [
        path
        for path in _entries(folder)
        if path.name not in expected and path.stem.upper() not in _FOR_PEOPLE
    ]


def _uncategorised(path: Path, family: Path) -> UnearnedError:
    return UnearnedError(
        f"{path} is in no category. Move it into a folder such as {family / 'malformed'}, or out "
        "of the corpus"
    )


def _read_case(path: Path, blank: Case, model: Case | None) -> Case:
    """A folder as `export` writes it, or one or more files that a user dropped in."""
    facts = read_toml(path / _CASE_FILE) if (path / _CASE_FILE).is_file() else {}
    require_keys(facts, _CASE_KEYS, path / _CASE_FILE)
    require_texts(facts.get("folders", ()), f"folders in {path / _CASE_FILE}")
    name = _inside(facts.get("input", blank.input), path)
    source = path / FILES_FOLDER if (path / FILES_FOLDER).is_dir() else path
    files = read_tree(source, "" if source.is_dir() else source.name)
    if source == path:
        files.pop(_CASE_FILE, None)
    elif unread := _unread_entries(path, _CASE_FILE, FILES_FOLDER):
        raise UnearnedError(
            f"{unread[0]} is no part of the case {path.name}. Move it into {source}, or to make "
            f"it a case of its own, into {path.parent}"
        )
    files = {_inside(folder, path): None for folder in facts.get("folders", ())} | files
    if name not in files and not facts.get("absent"):
        sides = {n: c for n, c in model.files.items() if n.split("/")[0] != name} if model else {}
        if files and model and model.files.get(name, b"") is None:
            files = {**sides, name: None, **{f"{name}/{n}": c for n, c in files.items()}}
        elif len(files) == 1:
            files = {**sides, name: next(iter(files.values()))}
        else:
            raise UnearnedError(
                f"{path} holds no {name}. Add it, or put `absent = true` in its {_CASE_FILE}"
            )
    given = {
        key: facts[key]
        for key in ("zero_items", "shared", "shape", "only_if", "twin")
        if key in facts
    }
    own_name = path.name if path.is_dir() else path.stem
    if "shape" in facts:
        own_name = own_name.removesuffix(f"@{facts['shape']}")
    why = facts.get("why", f"the corpus's owner filed it under {blank.category}")
    return blank._replace(name=own_name, why=why, files=files, input=name, **given)


def _require_sound(family: Family, folder: Path) -> None:
    for category in (POSITIVE, NEGATIVE):
        if not all(shape.of(category) for shape in family.shapes()):
            raise UnearnedError(
                f"{folder} has no {category.replace('_', ' ')}, and without both kinds of control "
                f"a score means nothing. Add a case under {folder / category}"
            )
    for (name, _), count in Counter((case.name, case.shape) for case in family.cases).items():
        if count > 1:
            raise UnearnedError(f"{folder} has {count} cases named {name!r}. Rename all but one")
    controls = {case.digest(): case for case in family.of(POSITIVE) + family.of(NEGATIVE)}
    for case in family.cases:
        if case.scored and (twin := controls.get(case.digest())):
            raise UnearnedError(
                f"{folder}: the scored case {case.name} has the bytes of the control {twin.name}. "
                "Change or remove it"
            )


def _read_family(folder: Path) -> Family:
    head = read_toml(folder / _FAMILY_FILE)
    require_schema(head.get("schema", 1), folder / _FAMILY_FILE)
    require_keys(head, _FAMILY_KEYS, folder / _FAMILY_FILE, required=("claim", "input"))
    categories = [name for name in CATEGORIES if (folder / name).is_dir()]
    for path in _unread_entries(folder, _FAMILY_FILE, *categories):
        if path.is_dir():
            raise UnearnedError(f"{path} is not a category. {suggest(path.name, CATEGORIES)}")
        raise _uncategorised(path, folder)
    cases: list[Case] = []
    for category in categories:
        blank = Case("", category, "", {}, head["input"], folder.name)
        for path in _entries(folder / category):
            cases.append(_read_case(path, blank, cases[0] if cases else None))
    family = Family(folder.name, head["claim"], cases, head.get("example", ""))
    _require_sound(family, folder)
    return family


def read_families(root: Path) -> list[Family]:
    folders = [path for path in _entries(root) if path.is_dir()]
    if not folders or (root / _FAMILY_FILE).exists():
        raise UnearnedError(
            f"{root} is not a corpus: it should hold a folder for each family. Start one with "
            "`unearned export DIR`"
        )
    if unread := _unread_entries(root, *(folder.name for folder in folders)):
        raise _uncategorised(unread[0], folders[0])
    return list(map(_read_family, folders))
