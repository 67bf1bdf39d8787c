"""Where a check is written."""

import os
import re
from typing import NamedTuple

from unearned.errors import UnearnedError


class Location(NamedTuple):
    file: str  # as the current folder sees it
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def parse_location(text: str, folder: str | None = None) -> Location:
    """From `FILE:LINE`, or from a file's name alone."""
    numbered = re.fullmatch(r"(.+):([1-9][0-9]{0,8})", text, re.DOTALL)
    name, line = (numbered[1], int(numbered[2])) if numbered else (text, 1)
    path = os.path.normpath(os.path.join(folder or "", name))
    if not os.path.isfile(path):
        raise UnearnedError(
            f"the source {text!r} is no file. Write FILE:LINE for where the check is written now, "
            "or leave it out"
        )
    return Location(path, line)
