"""Cuts a script into commands, coarsely: a quoted text may be a script, so it is cut too."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_QUOTED = r"""'[^']*+'|"(?>[^"\\]|\\.)*+\""""
_COMMENT = re.compile(rf"({_QUOTED}|\\.)|(?<!\S)#[^\n]*", re.DOTALL)
# The words of these are only text, unless they hold a command or go on to a program.
_ONLY_TEXT = re.compile(
    r"""\b(echo|printf|grep|egrep|rg)((?>[ \t]+(?>'[^']*+'|"(?>[^"\\`$]|\\.|\$(?!\())*+"|"""
    r"""[^\s;&|()`'"]++)++)++)(?![ \t]*\|[ \t]*(?:sudo|xargs|(?:ba)?sh)\b)"""
)
# A quoted text that begins as a sentence does is a message, whichever function is given it.
_MESSAGE = re.compile(
    r"""(?<=[\s=])(?:'[A-Z][a-z]*[,:]? [^']*+'|"[A-Z][a-z]*[,:]? (?>[^"\\`$]|\\.|\$(?!\())*+")"""
)
# So is a here-document that `cat` only prints.
_PRINTED_DOCUMENT = re.compile(
    r"""(?ms)\bcat(?: *\d?>&\d)? *<<-? *['"]?(\w+)['"]?(?: *\d?>&\d)? *\n.*?^\s*\1$"""
)
_SEPARATOR = re.compile(r"(?<!>)&|[;|()`\n]|\s-exec(?:dir)?\s")
_SUBSTITUTION = re.compile(r"[$<]\(([^()]*+)\)|`([^`]*+)`")
SUBSTITUTED = "$_"  # stands for the output of a command
_MOST_NESTED = 10
_REDIRECTION = re.compile(r"\d?[<>]+&?[ \t]*[^\s;&|()`]*")
_ASSIGNMENT = re.compile(r"\w+=.*")
# The last is make's, from $(shell ...).
_KEYWORD = re.compile("if|then|elif|else|fi|while|until|do|done|[!{}]|shell")
_BEFORE_THE_PROGRAM = re.compile(
    r"exec|xargs|env|time|timeout|nice|nohup|-.*|\w+=.*|[\d.]+[smh]?|\{\}"
)


class _Interpreter(NamedTuple):
    """Each field is a pattern for a whole word."""

    name: str
    runs_no_script: str  # after such an option, its files are only checked, or are arguments
    takes_a_value: str


_INTERPRETERS = (
    _Interpreter(r"(ba|da|k|z)?sh", r"-[a-z]*[cn][a-z]*|-", r"[-+][a-z]*[oO]"),
    _Interpreter(r"python[\d.]*", r"-[A-Za-z]?[cm]|-", r"-[WX]"),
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


class Command(NamedTuple):
    words: tuple[str, ...]  # without keywords, variables, quotes and redirections

    @property
    def names(self) -> list[str]:
        """Any word may be a program: wrappers such as `env`, `xargs` and `python -m` are many."""
        return [os.path.basename(word) for word in self.words]

    @property
    def loop_variables(self) -> list[str]:
        if self.words[0] == "for":
            return list(self.words[1:2])
        return list(self.words[1:]) if self.words[0] == "read" else []

    @property
    def program(self) -> str:
        """The word that names it, behind any launcher such as `xargs -r` or `timeout 5`."""
        words = (word for word in self.words if not _BEFORE_THE_PROGRAM.fullmatch(word))
        return next(words, "")

    @property
    def script_and_operands(self) -> Sequence[str]:
        """The words from the file that it sources, or gives an interpreter to run."""
        if self.words[0] in ("source", "."):
            return self.words[1:]
        for position, name in enumerate(self.names, 1):
            if words := script_and_operands(name, self.words[position:]):
                return words
        return ()

    @property
    def script(self) -> str:
        return next(iter(self.script_and_operands), "")


def words_of_name(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def without_comments(script: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", script.replace("\\\n", " "))


def _flattened(script: str) -> str:
    """What each `$(...)` holds goes first, so that the command around it stays whole."""
    inner: list[str] = []
    for _ in range(_MOST_NESTED):
        inner += map("".join, _SUBSTITUTION.findall(script))
        script = _SUBSTITUTION.sub(SUBSTITUTED, script)
    return "\n".join([*inner, script])


@lru_cache(maxsize=4096)  # many questions are asked of each script
def commands_in(script: str) -> Sequence[Command]:
    text = _flattened(without_comments(_PRINTED_DOCUMENT.sub("cat", script)))
    text = _REDIRECTION.sub(" ", _MESSAGE.sub("text", _ONLY_TEXT.sub(r"\1", text)))
    commands = []
    for part in _SEPARATOR.split(text):
        words = re.sub(r"""["'\\]""", "", part).split()
        while words and (_KEYWORD.fullmatch(words[0]) or _ASSIGNMENT.fullmatch(words[0])):
            del words[0]
        if words:
            commands.append(Command(tuple(words)))
    return tuple(commands)
