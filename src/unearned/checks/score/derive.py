"""A family from the user's own good and bad example.

No change of content is wrong for every tool: empty Python is valid, and an HTML page is valid YAML.
So a change to the good example is scored only when a parser for the format accepts the original and
rejects the result. The others are advisory.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from unearned.checks.model.cases import (
    ADVISORY,
    ERROR_BODY,
    ERROR_PAGE,
    NEGATIVE,
    NOISE,
    OTHER_NOISE,
    PARTIAL,
    POSITIVE,
    Case,
    Executable,
    Family,
)
from unearned.checks.score.formats import NAMES, format_of, is_a_schema, objection, parses
from unearned.checks.score.trees import read_tree
from unearned.errors import UnearnedError, suggest

NAME = "examples"
_KEYS_DROPPED = 3
_FILLER = b"x\n" * (len(NOISE) // 2)


class _DifferingFile(NamedTuple):
    """A file in which the examples differ. The tool reads at least one, but nothing says which."""

    name: str  # its path within the examples, or empty if they are files
    content: bytes  # the good example's, if that has the file
    kind: str | None  # the format whose parser judges its changes
    note: str = ""  # why there is none, where the user would expect one


def _control(path: Path, name: str, category: str, why: str) -> Case:
    own_name = os.path.basename(os.path.abspath(path))
    return Case(name, category, why, read_tree(path, own_name), own_name, NAME)


def _contents(case: Case) -> dict[str, bytes]:
    return {n.removeprefix(case.input): data for n, data in case.files.items() if data is not None}


def _with_parser(name: str, content: bytes, path: str, chosen: str | None) -> _DifferingFile:
    note = ""
    if path.endswith((".py", ".pyi")):
        note = (
            f"{path} is source code, which a tool such as a secret scanner need not parse, so its "
            "broken copies are advisory. If yours must parse it, add --format python."
        )
    for kind in dict.fromkeys(filter(None, (chosen, format_of(path)))):
        if not (why := objection(kind, content)):
            return _DifferingFile(name, content, kind)
        if kind == format_of(path) or note:
            note = f"{path} is not valid {kind} ({why}), so its broken copies are advisory."
    return _DifferingFile(name, content, None, note)


def _differing_files(good: Case, bad: Case, chosen: str | None) -> list[_DifferingFile]:
    """Those with a parser come first."""
    in_good, in_bad = _contents(good), _contents(bad)
    differing = []
    for name, content in (in_bad | in_good).items():
        if name in in_bad and in_bad[name] != in_good.get(name):
            holder = good if name in in_good else bad
            differing.append(_with_parser(name, content, holder.input + name, chosen))
        elif type(in_bad.get(name)) is not type(content):
            # The tool may ask no more than that the file exists, or is executable.
            differing.append(_DifferingFile(name, content, None))
    return sorted(differing, key=lambda each: each.kind is None)


def _cut(content: bytes, kind: str | None) -> bytes:
    """The cut nearest to the middle that the parser rejects, or else the middle."""
    middle = len(content) // 2
    ends = range(max(1, middle - 20), min(len(content), middle + 20))
    cuts = (content[:end] for end in sorted(ends, key=lambda end: abs(end - middle)))
    return next((cut for cut in cuts if kind and not parses(kind, cut)), content[:middle])


def _emptied(value: object) -> object:
    if isinstance(value, dict):
        return {key: _emptied(child) for key, child in value.items()}
    return [] if isinstance(value, list) else value


def _reshapings(content: bytes, kind: str | None) -> Iterator[tuple[str, str, bytes]]:
    """Changes that keep a file well-formed. Only its owner knows whether they should pass."""
    if kind == "json":
        document = json.loads(content)
        yield "empty_object", "it is `{}`", b"{}"
        if _emptied(document) != document:
            yield "arrays_emptied", "its arrays are empty", json.dumps(_emptied(document)).encode()
        keys = list(document)[:_KEYS_DROPPED] if isinstance(document, dict) else []
        for number, key in enumerate(keys, 1):
            rest = {other: value for other, value in document.items() if other != key}
            yield f"key_{number}_dropped", f"it lacks the key {key!r}", json.dumps(rest).encode()
    elif b"\0" not in content and len(lines := content.splitlines(keepends=True)) > 1:
        yield "last_line_dropped", "it lacks its last line", b"".join(lines[:-1])
    stated = rb"(?i)(?<!<\?xml )((?:version|schema)[\"']?\s*[:=]\s*[\"']?[\w/]*?)\d+"
    if (bumped := re.sub(stated, rb"\g<1>99", content, count=1)) != content:
        yield "version_bumped", "it states version 99", bumped


def _changed(control: Case, name: str, category: str, why: str, contents: dict[str, bytes]) -> Case:
    files = dict(control.files)
    for inner, content in contents.items():
        path = control.input + inner
        files[path] = Executable(content) if isinstance(files.get(path), Executable) else content
    where = ", ".join(inner.lstrip("/") for inner in list(contents)[:5])
    return control._replace(
        name=name, category=category, why=f"{where}: {why}" if where else why, files=files
    )


_BREAKAGES: list[tuple[str, str, str, Callable[[_DifferingFile], bytes]]] = [
    ("zero_bytes", "empty", "it is empty", lambda _: b""),
    ("cut_short", "truncated", "it is cut short", lambda file: _cut(file.content, file.kind)),
    ("binary_noise", "malformed", "it is binary noise", lambda _: NOISE),
    ("html_error_page", "malformed", "it is an error page", lambda file: _error_page(file.kind)),
]


def _broken(good: Case, bad: Case, differing: list[_DifferingFile]) -> Iterator[Case]:
    """All the differing files break together.

    Where a parser rejects only some, as when the bad example also holds a README, a partial control
    finds out whether the tool reads those.
    """
    partial_controls: dict[tuple[str, ...], Case] = {}
    for name, category, what, change in _BREAKAGES:
        contents = {file.name: change(file) for file in differing}
        rejected = {
            file.name: file.kind
            for file in differing
            if file.kind and not parses(file.kind, contents[file.name])
        }
        if not rejected:
            why = f"{what}, but no parser shows that to be invalid"
            yield _changed(good, name, ADVISORY, why, contents)
            continue
        why = f"{what}, which the {' or '.join(sorted(set(rejected.values())))} parser rejects"
        case = _changed(good, name, category, why, contents)
        if len(rejected) < len(differing):
            if tuple(rejected) not in partial_controls:
                partial_controls[tuple(rejected)] = _changed(
                    good,
                    f"partly_bad_{len(partial_controls) + 1}",
                    PARTIAL,
                    "it is as in your bad example, and the rest as in your good one",
                    {inner: data for inner, data in _contents(bad).items() if inner in rejected},
                )
                yield partial_controls[tuple(rejected)]
            case = case._replace(only_if=partial_controls[tuple(rejected)].name)
        yield case


def _reshaped(good: Case, differing: list[_DifferingFile]) -> Iterator[Case]:
    """Each change is made to all the files that it applies to."""
    in_good = _contents(good)
    held = [file for file in differing if file.name in in_good]
    changes: dict[str, tuple[str, dict[str, bytes]]] = {}
    for file in held:
        for name, what, content in _reshapings(file.content, file.kind):
            changes.setdefault(name, (what, {}))[1][file.name] = content
    for name, (what, contents) in changes.items():
        yield _changed(good, name, ADVISORY, what, contents)


def _renamed(bad: Case, differing: list[_DifferingFile]) -> Iterator[Case]:
    """Of the bad example, since to pass a good file under any name is right."""
    held = [file for file in differing if file.name in _contents(bad)]
    if renamed := {bad.input + file.name: f"{bad.input}{file.name}.bak" for file in held}:
        yield bad._replace(
            name="extension_renamed",
            category=ADVISORY,
            why=f"{', '.join(list(renamed)[:5])}: it has your defect, and its name ends in .bak",
            files={renamed.get(name, name): data for name, data in bad.files.items()},
            input=renamed.get(bad.input, bad.input),
        )


def _without_schemas(good: Case, bad: Case) -> Iterator[Case]:
    """Any JSON object is a schema, and one with no known key lets everything pass."""
    in_good = _contents(good)
    schemas = {
        name: ERROR_BODY.encode()
        for name, content in _contents(bad).items()
        if content == in_good.get(name) and is_a_schema(name, content)
    }
    if schemas:
        why = "an API's error was saved in its place, and the bad example still has its defect"
        yield _changed(bad, "schema_is_error_body", "no_anchor", why, schemas)


def _with_trailing_noise(bad: Case, differing: list[_DifferingFile]) -> Iterator[Case]:
    in_bad = _contents(bad)
    held = [file for file in differing if file.name in in_bad]
    if not held:
        return
    why = "the bad example ends in noise, and its defect is still in it"
    noisy = {file.name: in_bad[file.name] + NOISE for file in held}
    case = _changed(bad, "bad_with_trailing_noise", "malformed", why, noisy)
    # If the defect is that a file ends too soon, as one with no rows does, anything may mend it.
    if short := [file for file in held if _ends_too_soon(in_bad[file.name], file)]:
        longer = {file.name: in_bad[file.name] + _FILLER for file in short}
        yield _changed(bad, "bad_with_more_text", PARTIAL, "the bad example goes on", longer)
        case = case._replace(why="the bad example ends in noise", only_if="bad_with_more_text")
    # One noise may happen to mend the defect, and two hardly will.
    other = {file.name: in_bad[file.name] + OTHER_NOISE for file in held}
    twin = _changed(bad, "bad_with_other_noise", PARTIAL, "it ends in another noise", other)
    yield twin
    yield case._replace(twin=twin.name)


def _ends_too_soon(bad_content: bytes, file: _DifferingFile) -> bool:
    """With a parser it does not matter, since that rejects the noise."""
    is_start = file.content != bad_content and file.content.startswith(bad_content.strip())
    return is_start and not file.kind


def _error_page(kind: str | None) -> bytes:
    # An unclosed tag, as real error pages have, so that an XML parser rejects it too.
    return (ERROR_PAGE.replace("<p>", "<hr><p>") if kind == "xml" else ERROR_PAGE).encode()


def _require_format(good: Case, path: Path, kind: str) -> None:
    why: str | None = "it holds no file"
    for content in _contents(good).values():
        if not (why := objection(kind, content)):
            return
    raise UnearnedError(f"{path} is not valid {kind} ({why}). Correct it, or name another --format")


def derive(good_path: Path, bad_path: Path, kind: str | None) -> Family:
    if kind is not None and kind not in NAMES:
        raise UnearnedError(f"there is no format {kind!r}. {suggest(kind, NAMES)}")
    good = _control(good_path, "good_example", POSITIVE, "your good example")
    bad = _control(bad_path, "bad_example", NEGATIVE, "your bad example")
    if good.digest() == bad.digest():
        raise UnearnedError(f"{good_path} and {bad_path} are the same. Put a defect in the bad one")
    is_folder = good.files[good.input] is None
    if is_folder != (bad.files[bad.input] is None):
        raise UnearnedError("--good and --bad must both be files, or both be folders")
    if kind:
        _require_format(good, good_path, kind)

    differing = _differing_files(good, bad, kind)
    derived = [
        good._replace(name="absent", category="empty", why="the path does not exist", files={}),
        *_broken(good, bad, differing),
        *_reshaped(good, differing),
        *_renamed(bad, differing),
        *_without_schemas(good, bad),
        *_with_trailing_noise(bad, differing),
    ]
    if is_folder:
        emptied = good._replace(name="folder_emptied", category=ADVISORY, files={good.input: None})
        derived.append(emptied._replace(why="the folder is empty"))
    # A change may happen to give a control's bytes, or another change's.
    distinct: dict[tuple[str, bool], Case] = {}
    for case in (good, bad, *derived):
        distinct.setdefault((case.digest(), case.input not in (good.input, bad.input)), case)
    cases = list(distinct.values())
    if bad.input != good.input:
        # A tool that looks for a fixed name rejects the bad example without reading it.
        renamed = {
            good.input + name.removeprefix(bad.input): data for name, data in bad.files.items()
        }
        why = "your bad example, under the good one's name"
        cases.insert(
            2, bad._replace(name="bad_under_good_name", why=why, files=renamed, input=good.input)
        )
    notes = [file.note for file in differing if file.note][:5]
    return Family(NAME, "the input is as sound as your good example", cases, notes=notes)
