"""The `unearned.toml` that `init` writes, for its owner to review."""

import os
import re
from collections.abc import Iterator, Sequence

from unearned.checks.audit.live.plan import LiveCheck
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.repository import Discovery
from unearned.report.render.blocks import visible
from unearned.report.render.wrapping import wrap
from unearned.version import SCHEMA

_INTRODUCTION = """\
## Written by `unearned init`, which ran nothing. Read it, and then run `unearned audit`.
##
## An audit runs each check up to 40 times in a copy of this repository, with your rights and your
## network. init judged the steps by their words alone, so remove any that must not be repeated.
## To switch on a step that is commented out, remove the "# " before its lines.
##
## A check may also have:
##   defects = ["echo 'x = ' >> src/app.py"]   shell lines that plant what it must reject
##   allow_empty = true                        it may pass when there is nothing to check
##   accept."CASE" = "the reason"              a finding that you can live with
"""
_LIVE_INTRODUCTION = """\
## Written by `unearned init --live`. Each audit reads the workflows afresh, and runs their jobs in
## a sandbox. This file holds only your word on their checks, and any checks of your own.
##
## To say something of a check, remove the "# " before its two lines, and add any of:
##   defects = ["echo 'x = ' >> src/app.py"]   shell lines that plant what it must reject
##   allow_empty = true                        it may pass when there is nothing to check
##   accept."CASE" = "the reason"              a finding that you can live with
##   skip = "the reason"                       it is never run
"""
_WIDTH = 97
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    return char if visible(char) == char else f"\\U{ord(char):08X}"


def _string(text: str) -> str:
    """As it is, where TOML allows and a reviewer would see every character."""
    is_plain = all(visible(char) == char or char in "\n\t" for char in text)
    if is_plain and "\n" in text and "'''" not in text:
        return f"'''\n{text}'''"
    if is_plain and re.search(r'["\\]', text) and not re.search("['\n]", text):
        return f"'{text}'"
    return '"' + "".join(map(_escaped, text)) + '"'


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else f'"{"".join(map(_escaped, name))}"'


def _prose(text: str) -> Iterator[str]:
    return (f"## {line}" for line in wrap(visible(text), _WIDTH))


def _table(candidate: Candidate, source: str) -> Iterator[str]:
    step = candidate.step if "\n" in candidate.step.strip() else candidate.step.strip()
    yield "[[check]]"
    yield f"name = {_string(candidate.name)}"
    yield f"source = {_string(source)}"
    yield f"step = {_string(step)}"
    if candidate.folder != ".":
        yield f"in = {_string(candidate.folder)}"
    if candidate.shell:
        yield f"shell = {_string(candidate.shell)}"
    if candidate.continue_on_error:
        yield "continue_on_error = true"
    for name, value in candidate.env.items():
        yield f"env.{_key(name)} = {_string(value)}"


def _source(candidate: Candidate | LiveCheck, root: str) -> str:
    return f"{os.path.relpath(candidate.location.file, root)}:{candidate.location.line}"


def _entry(candidate: Candidate, root: str) -> Iterator[str]:
    yield ""
    if candidate.why_off:
        yield from _prose(f"Switched off: {candidate.why_off}.")
    for note in candidate.notes:
        yield from _prose(note)
    if candidate.unknown_env:
        names = ", ".join(candidate.unknown_env)
        yield from _prose(f"Only GitHub knows the value of {names}, which a probe does without.")
    for line in "\n".join(_table(candidate, _source(candidate, root))).split("\n"):
        yield f"# {line}" if candidate.why_off else line


def draft(found: Discovery, root: str) -> str:
    scripts = [each for each in found.candidates if each.step]
    lines = [_INTRODUCTION, f"schema = {SCHEMA}"]
    for reason in found.unread:
        lines += ["", *_prose(f"Not read: {reason}.")]
    for candidate in sorted(scripts, key=lambda each: bool(each.why_off)):
        lines += _entry(candidate, root)
    if actions := [each for each in found.candidates if not each.step]:
        lines += [
            "",
            "## Not probed, because they have no `run:`. Only GitHub can run a `uses:` step.",
        ]
        lines += (f"##   {visible(f'{_source(each, root)}  {each.name}')}" for each in actions)
    return "\n".join(lines) + "\n"


def live_draft(checks: Sequence[LiveCheck], root: str) -> str:
    lines = [_LIVE_INTRODUCTION, f"schema = {SCHEMA}", "live = true"]
    for check in checks:
        lines += [
            "",
            *_prose(_source(check, root)),
            "# [[check]]",
            f"# name = {_string(check.name)}",
        ]
    return "\n".join(lines) + "\n"
