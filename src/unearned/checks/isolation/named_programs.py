"""What a shell text shows of the programs that it starts."""

import os
import re
from collections.abc import Mapping, Sequence

from unearned.system.paths import is_within
from unearned.system.shell.commands import commands_in
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS, STARTERS


def expanded(word: str, variables: Mapping[str, str]) -> str:
    """With `~` and the variables that are known filled in."""
    word = re.sub(r"^~(?=/)", "$HOME", word)
    # `$_` stands for the output of a command, and is not the variable of that name.
    return re.sub(r"\$\{?(?!_\b)(\w+)\}?", lambda match: variables.get(match[1], match[0]), word)


def named_programs(
    text: str, variables: Mapping[str, str], folder: str, roots: Sequence[str]
) -> dict[str, str]:
    """Those outside `roots` that it starts by their paths, each by the word that names it."""
    found = {}
    for command in commands_in(text):
        word = expanded(command.program, variables)
        path = os.path.normpath(os.path.join(folder, word))
        spellings = (path, os.path.realpath(os.path.dirname(path)))
        is_outside = not any(is_within(each, root) for each in spellings for root in roots)
        is_program = os.path.isfile(path) and os.access(path, os.X_OK)
        if (
            "/" in word
            and is_outside
            and is_program
            and os.path.basename(path) not in BASE_PROGRAMS
        ):
            found[command.program] = path
    return found


def all_programs(text: str) -> set[str] | None:
    """`None` unless they are all utilities such as `grep`, which start no others."""
    names = {command.words[0] for command in commands_in(text)}
    return names if names <= (BASE_PROGRAMS | BUILT_INS) - STARTERS else None
