"""Whether a step looks like a check, by its commands and its name."""

import os
import re

from unearned.checks.knowledge.effects import only_installs
from unearned.checks.knowledge.tools import all_tools_in
from unearned.system.shell.commands import Command, commands_in, words_of_name

_CHECK_WORD = re.compile(
    r"\w*(tests?|lint(s|er|ers|ing)?|checks?|checker)|check(style|patch)|testing|spec|verify|validate|vet|clippy"
    r"|analy[sz]e|types|typing|ci|qa"
)
_NO_CHECK_WORD = re.compile("fix|watch|update|debug|dev|serve|clean|write|latest|print|prepare")
# A step with such a name is no check, unless it starts a known checker.
_CHORE = re.compile(
    r"(?i)(update|(auto-?)?fix|get|print|show|delete|remove|set ?up|generate|(un|re)?install)\b"
)
_CHECK_OPTION = re.compile(
    "--(check|test|diff|exit-code|list-different|verify|(cov-)?fail-under.*)"
)
# Without these options, a build of the docs is only a build.
_STRICT = re.compile(r"sphinx.* (-[a-zA-Z]*W|--fail-on-warning)|mkdocs.* (--strict|-s)\b")
_BUILD_PROGRAM = re.compile(
    "g?make|cmake|ninja|meson|bazel(isk)?|mvnw?|gradlew?|ant|gcc|g\\+\\+|cc|clang(\\+\\+)?|javac"
    "|sphinx(-build)?|doxygen|cibuildwheel"
)
_BUILD_WORDS = {"build", "compile", "doc", "docs"}
# They prepare or report, and what follows them says nothing about checking.
_PLAIN_PROGRAM = re.compile(
    "echo|printf|cd|pushd|popd|ls|cat|cp|mv|rm|mkdir|touch|chmod|ln|tar|zip|unzip|tee|export|set"
    "|sed|awk|head|tail|which|type|for|case|esac|true|sleep|pwd|printenv|source|git|find|exit"
    "|curl|wget|createdb"
)
_FAILS_ON_PURPOSE = re.compile(r"\bexit [1-9]|(^|[;&])[ \t]*(! |test |\[\[? )", re.MULTILINE)
# A version, a system or a compiler, as a part of a word such as `py311-lint`.
_PLATFORM = re.compile(
    r"(?i).*\d(t|\.x)?|.*pypy.*|ubuntu|linux|unknown|gnu|musl|latest|stable|nightly|beta|dev|lts|gcc"
    r"|g\+\+|clang\+*|debug|release|true|false|"
)
_PREPARES = re.compile(r"(?i)(install|set ?up|generate)\b")
_PREPARING_TARGETS = {"deps", "dependencies", "setup", "init", "venv", "bootstrap", "wrapper"}
_TELLING_WORDS = 4  # of a command. Later ones are its operands, as in `cp -r a b tests`


def names_a_check(name: str) -> bool:
    words = words_of_name(name)
    return any(map(_CHECK_WORD.fullmatch, words)) and not any(map(_NO_CHECK_WORD.fullmatch, words))


def names_a_chore(name: str) -> bool:
    return bool(_CHORE.match(name))


def _is_git_check(command: Command) -> bool:
    words = set(command.words) if command.words[0] == "git" else set()
    return bool({"grep", "--exit-code"} & words) or {"diff", "--quiet"} <= words


def _is_idle(command: Command) -> bool:
    if "--check" in command.words or _is_git_check(command):
        return False
    asks_about_itself = command.words[-1] in ("--version", "version", "--help")
    only_prepares = "--notest" in command.words or command.words[1:3] == ("-m", "venv")
    if asks_about_itself or only_prepares or only_installs(command):
        return True
    return bool(_PLAIN_PROGRAM.fullmatch(command.names[0]))


def _starts_a_checker(command: Command) -> bool:
    tools = [tool for tool in all_tools_in([command.words]) if tool.checks]
    is_strict = bool(_STRICT.search(" ".join(command.words)))
    return any(is_strict or tool.name not in ("sphinx", "mkdocs") for tool in tools)


def _is_check(command: Command) -> bool:
    if command.words[0] in ("test", "[", "[["):
        return False
    if _starts_a_checker(command):
        return True
    names = [name for name in command.names if not name.startswith("-") and "=" not in name]
    if "build" in names[1:2]:
        return False
    starts_checkers = any(not tool.checks for tool in all_tools_in([command.words]))
    has_option = any(map(_CHECK_OPTION.fullmatch, command.words))
    return starts_checkers or has_option or any(map(names_a_check, names[:_TELLING_WORDS]))


def _is_build(command: Command) -> bool:
    if _BUILD_PROGRAM.fullmatch(os.path.basename(command.program)):
        target = "".join(command.words[1:2])
        return not _NO_CHECK_WORD.search(target) and target not in _PREPARING_TARGETS
    names = command.names[:_TELLING_WORDS]
    return any(_BUILD_WORDS.intersection(words_of_name(name)) for name in names)


def _working_commands(name: str, step: str) -> list[Command]:
    commands = [command for command in commands_in(step) if not _is_idle(command)]
    if not names_a_chore(name) or any(map(_starts_a_checker, commands)):
        return commands
    goes_on = names_a_check("".join(re.split(r" and |&", name)[1:]))  # as "Install and test" does
    return commands if _PREPARES.match(name) and goes_on else []


def does_work(name: str, step: str) -> bool:
    """Whether it does more than install, prepare or report."""
    return bool(_working_commands(name, step))


def looks_like_a_build(name: str, step: str) -> bool:
    return any(map(_is_build, _working_commands(name, step)))


def looks_like_a_check(name: str, step: str) -> bool:
    commands = _working_commands(name, step)
    if not commands:
        return False
    return (
        any(map(_is_check, commands)) or names_a_check(name) or bool(_FAILS_ON_PURPOSE.search(step))
    )


def runs_a_tool(step: str) -> bool:
    """One that checks or builds. A script that only compares values does not."""
    return any(_is_check(each) or _is_build(each) for each in _working_commands("", step))


def only_builds(name: str, step: str) -> bool:
    return looks_like_a_build(name, step) and not looks_like_a_check(name, step)


def telling_parts(word: str) -> set[str]:
    parts = () if word.startswith("-") else re.split(r"[-,\s]", word)
    return {part for part in parts if not _PLATFORM.fullmatch(part)}


def telling_words(step: str) -> set[str]:
    """Those that say what it checks. Two legs of a matrix that agree in these run one check."""
    found: set[str] = set()
    for command in commands_in(step):
        if command.words[0] in ("cd", "pushd"):
            found.update(command.words[1:])
        elif command.words[0] not in ("test", "[", "[[") and not _is_idle(command):
            for word in command.words:
                found |= telling_parts(word.rpartition("=")[2])
    return found


def can_fail_on_purpose(step: str) -> bool:
    is_plain = re.search(r"(?m)\bexit +[^0\s]|(^|[;&|] *)false\b", step)
    return bool(is_plain) or does_work("", step)
