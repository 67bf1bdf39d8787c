"""The `unearned.toml` that `init` writes, and what it says of it."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from unearned.checks.audit.audit_file import DEFAULT_FILE
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.model.verdicts import Verdict
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, visible
from unearned.report.render.figures import plural
from unearned.version import SCHEMA

_INTRODUCTION = """\
## Written by `unearned init`. Each audit reads the workflows afresh, and runs their jobs in a
## sandbox. This file holds only your word on their checks, and any checks of your own.
##
## To say something of a check, remove the "# " before its two lines, and add any of:
##   defects = ["echo 'x = ' >> src/app.py"]   shell lines that plant what it must reject
##   allow_empty = true                        it may pass when there is nothing to check
##   accept."CASE" = "the reason"              a finding that you can live with
##   skip = "the reason"                       it is never run
"""
_ESCAPES = {'"': '\\"', "\\": "\\\\"}


def _escaped(char: str) -> str:
    """So that a reviewer sees every character."""
    return _ESCAPES.get(char, char) if visible(char) == char else f"\\U{ord(char):08X}"


def draft(checks: Sequence[LiveCheck], root: str) -> str:
    lines = [_INTRODUCTION, f"schema = {SCHEMA}", "live = true"]
    for check in checks:
        source = f"{os.path.relpath(check.location.file, root)}:{check.location.line}"
        name = "".join(map(_escaped, check.name))
        lines += ["", f"## {visible(source)}", "# [[check]]", f'# name = "{name}"']
    return "\n".join(lines) + "\n"


def init_blocks(checks: Sequence[LiveCheck], path: Path) -> list[Block]:
    file = "" if path == Path(DEFAULT_FILE) else f" {shlex.quote(str(path))}"
    text = (
        f"Nothing was run. It names {plural(len(checks), 'check')}, for you to add your word to. "
        f"`unearned audit{file} --plan` shows what an audit would run."
    )
    blocks: list[Block] = [Paragraph(text, f"Wrote {path}.")]
    if unread := [c.why_not for c in checks if c.task.problem and c.gap is Verdict.NO_SCORE]:
        blocks += [Heading(3, "Not read, so their checks are missing"), Bullets(unread)]
    return blocks
