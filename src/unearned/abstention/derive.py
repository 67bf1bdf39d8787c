"""A family from the user's own good and bad example.

No change of content is wrong for every tool: empty Python is valid, and an HTML page is valid YAML.
So a change is scored only when a parser for the format accepts the original and rejects the result.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from unearned.abstention.cases import ADVISORY, ERROR_PAGE, NEGATIVE, NOISE, POSITIVE, Case, Family
from unearned.abstention.formats import NAMES, format_of, parses
from unearned.abstention.trees import read_tree
from unearned.errors import UnearnedError, suggest

NAME = "examples"
_KEYS_DROPPED = 3
_OWNERS_CALL = "; whether that may pass is the owner's call"


class _DifferingFile(NamedTuple):
    """A file in which the examples differ. `name` is its path within them, or empty."""

    name: str
    content: bytes
    kind: str | None


def _control(path: Path, name: str, category: str, why: str) -> Case:
    own_name = os.path.basename(os.path.abspath(path))
    return Case(name, category, why, read_tree(path, own_name), own_name, NAME)


def _contents(case: Case) -> dict[str, bytes]:
    return {n.removeprefix(case.input): data for n, data in case.files.items() if data is not None}


def _differing_files(own: Case, other: Case, chosen: str | None) -> list[_DifferingFile]:
    """The files that set the examples apart, as `own` has them if it does.

    The tool reads at least one of them, but nothing says which. So they all change together.
    """
    mine, theirs = _contents(own), _contents(other)
    differing = []
    for name, content in (theirs | mine).items():
        if mine.get(name) != theirs.get(name):
            kinds = filter(None, (chosen, format_of(own.input + name)))
            kind = next((kind for kind in kinds if parses(kind, content)), None)
            differing.append(_DifferingFile(name, content, kind))
    # Where the bad example only lacks files, the tool may ask no more than that they exist.
    only_lacks = own.category == POSITIVE and all(each.name not in theirs for each in differing)
    return [each._replace(kind=None) for each in differing] if only_lacks else differing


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
    where = ", ".join(inner.lstrip("/") for inner in list(contents)[:5])
    files = {**control.files, **{control.input + inner: data for inner, data in contents.items()}}
    return control._replace(
        name=name, category=category, why=f"{where}: {why}" if where else why, files=files
    )


def _broken(
    control: Case,
    differing: list[_DifferingFile],
    name: str,
    category: str,
    what: str,
    change: Callable[[_DifferingFile], bytes],
) -> Case:
    contents = {each.name: change(each) for each in differing}
    if all(each.kind and not parses(each.kind, contents[each.name]) for each in differing):
        kinds = " or ".join(sorted({str(each.kind) for each in differing}))
        why = f"{what}, which the {kinds} parser rejects"
    else:
        category, why = ADVISORY, f"{what}, but no parser shows that to be invalid"
    return _changed(control, name, category, why, contents)


def _held_by(control: Case, differing: list[_DifferingFile]) -> list[_DifferingFile]:
    return [each for each in differing if control.input + each.name in control.files]


def _from_good(good: Case, differing: list[_DifferingFile]) -> Iterator[Case]:
    broken = partial(_broken, good, differing)
    yield broken("zero_bytes", "empty", "it is empty", lambda _: b"")
    yield broken("cut_short", "truncated", "it is cut short", lambda s: _cut(s.content, s.kind))
    yield broken("binary_noise", "malformed", "it is binary noise", lambda _: NOISE)
    yield broken(
        "html_error_page", "malformed", "it is an error page", lambda s: _error_page(s.kind)
    )
    if own := _held_by(good, differing):
        inner, content, kind = own[0]
        for name, what, data in _reshapings(content, kind):
            yield _changed(good, name, ADVISORY, what + _OWNERS_CALL, {inner: data})
        file = good.input + inner
        renamed = f"{file}.bak"
        yield good._replace(
            name="extension_renamed",
            category=ADVISORY,
            why=f"{file} is renamed to end in .bak{_OWNERS_CALL}",
            files={renamed if name == file else name: data for name, data in good.files.items()},
            input=good.input if inner else renamed,
        )


def _from_bad(bad: Case, differing: list[_DifferingFile]) -> Iterator[Case]:
    # The defect stays, so any one file will do.
    if own := _held_by(bad, differing):
        file = min(own, key=lambda each: each.kind is None)
        name, what = "bad_with_trailing_noise", "the bad example ends in noise"
        yield _broken(bad, [file], name, "malformed", what, lambda each: each.content + NOISE)


def _error_page(kind: str | None) -> bytes:
    # An unclosed tag, as real error pages have, so that an XML parser rejects it too.
    return (ERROR_PAGE.replace("<p>", "<hr><p>") if kind == "xml" else ERROR_PAGE).encode()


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
    if kind and not any(data is not None and parses(kind, data) for data in good.files.values()):
        raise UnearnedError(
            f"{good_path} is not valid {kind}. Correct it, or name another --format"
        )

    absent = good._replace(name="absent", category="empty", why="the path does not exist", files={})
    derived = [
        absent,
        *_from_good(good, _differing_files(good, bad, kind)),
        *_from_bad(bad, _differing_files(bad, good, kind)),
    ]
    if is_folder:
        emptied = good._replace(name="folder_emptied", category=ADVISORY, files={good.input: None})
        derived.append(emptied._replace(why=f"the folder is empty{_OWNERS_CALL}"))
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
    return Family(NAME, "the input is as sound as your good example", cases)
