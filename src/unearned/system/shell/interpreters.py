"""Which of an interpreter's arguments is the script that it runs."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class _Interpreter(NamedTuple):
    """Each field is a pattern for a whole word."""

    name: str
    runs_no_script: str  # after such an option, its files are only checked, or are arguments
    takes_a_value: str


SHELL = r"(ba|da|k|z)?sh"
PYTHON = r"python[\d.]*"
_INTERPRETERS = (
    _Interpreter(SHELL, r"-[a-z]*[cn][a-z]*|-", r"[-+][a-z]*[oO]"),
    _Interpreter(PYTHON, r"-[A-Za-z]?[cm]|-", r"-[WX]"),
    _Interpreter(
        r"node|tsx|ts-node", r"-[cep]?|--(check|test|eval|print)", r"-r|--(require|import|loader)"
    ),
    _Interpreter(r"ruby|perl|lua", r"-[a-z]*[ce]|-", r"-[rI]"),
    _Interpreter(r"php", r"-[lr]", r"-d"),
)


def _interpreter(name: str) -> _Interpreter | None:
    return next((each for each in _INTERPRETERS if re.fullmatch(each.name, name)), None)


def is_interpreter(name: str) -> bool:
    return _interpreter(name) is not None


def script_and_operands(name: str, arguments: Sequence[str]) -> Sequence[str]:
    """The arguments from the script on. Empty for `bash -n a.sh`, and for any other program."""
    interpreter = _interpreter(name)
    if interpreter is None:
        return ()
    is_value = False
    for position, word in enumerate(arguments):
        if re.fullmatch(interpreter.runs_no_script, word):
            break
        if not word.startswith(("-", "+")) and not is_value:
            return arguments[position:]
        is_value = bool(re.fullmatch(interpreter.takes_a_value, word))
    return ()
