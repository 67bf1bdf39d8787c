"""Shell lines that a user can paste from a report."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from unearned.system.ci import INLINE_COMMAND, LEADING_COMMAND
from unearned.system.secrets import masked

# A report spells out the first kind, and a prompt would take the second for its history.
_ALTERED_ON_THE_WAY = re.compile(r"[^ -~\n]|![^ =\n]")
_ESCAPES = {"\t": r"\t", "\n": r"\n", "'": r"\'", "\\": r"\\", "!": r"\041", "#": r"\043"}


def can_be_pasted(text: str) -> bool:
    hazards = (_ALTERED_ON_THE_WAY, INLINE_COMMAND, LEADING_COMMAND)
    return not any(hazard.search(text) for hazard in hazards)


def escaped(text: str) -> str:
    """A shell word for any text, on one line of plain ASCII."""
    chars = map(chr, os.fsencode(text))
    spelled = (_ESCAPES.get(c, c if " " <= c <= "~" else f"\\{ord(c):03o}") for c in chars)
    return f"$'{''.join(spelled)}'"


def shell_line(texts: Iterable[str]) -> str:
    return " ".join(shlex.quote(t) if can_be_pasted(t) else escaped(t) for t in map(masked, texts))


@cache
def program() -> str:
    """How the user can start this program: their virtualenv need not be active."""
    if shutil.which("unearned"):
        return "unearned"
    home = str(Path(__file__).parents[3])
    setting = f"PYTHONPATH={shell_line([home])} " if "PYTHONPATH" in os.environ else ""
    return f"{setting}{shell_line([sys.executable])} -m unearned"
