"""Follows a step into the make targets, package scripts and files that it runs."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from unearned.checks.knowledge import effects
from unearned.checks.knowledge.kinds import Role, classify
from unearned.checks.knowledge.purpose import names_a_check
from unearned.checks.tasks import rakefile, repository, tox
from unearned.checks.tasks.file_names import COMPOSER, PACKAGE, PRE_COMMIT_CONFIG
from unearned.checks.tasks.makefile import Makefile, makefile_in
from unearned.checks.tasks.packages import Package
from unearned.errors import UnearnedError
from unearned.system.files import read_text
from unearned.system.shell.commands import SUBSTITUTED, Command, commands_in, without_comments

_RUNS_PACKAGE_SCRIPTS = re.compile("p?npm|yarn|bun|npm-run-all|run-[sp]|concurrently|composer")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir", "--working-dir")
_IN_WORKSPACES = re.compile("-w|-ws|(--)?workspaces?|-r|--recursive|-F|--filter")
_UNREAD_RUNNER = re.compile(
    "just|task|rake|invoke|poe|turbo|nx|lerna|gulp|grunt|mage|mise|bazel|nix|wireit|hereby|run-parts"
)
_BEFORE_A_PROGRAM = ("", "exec", "run", "npx", "pnpm", "yarn", "-m")
_VARIABLE_FOLDER = re.compile(r"^(.*\$\{?\w+\}?)?/")  # as in $ROOT/lint.sh, or $(pwd)/lint.sh
# Where a script goes to find itself or the repository: $(dirname "$0"), $ROOT_DIR and the like.
_TOP_FOLDER = re.compile(r"\$_(?!\w)|\$\{?\w*(ROOT|TOP|REPO|WORKSPACE|SCRIPT)\w*\}?", re.IGNORECASE)
_NOT_THE_PROJECTS = re.compile(r"^\.\./|node_modules/|venv/|vendor/bin/|(gradle|mvn)w$")
_STARTS_A_PROGRAM = r"\b(run|system|exec|spawn|call|[Pp]open|check_)\w*\("
# A line of another language that only tells its user something, or compares texts.
_MESSAGE = re.compile(
    rf"^\s*(#|//|\*\s)|^(?!.*{_STARTS_A_PROGRAM}).*"
    r"(\b(print\w*|console\.\w+|log\w*\.\w+|raise|throw|exit|warn\w*|die|puts|write)\b"
    r"""|\b(assert\w*|expect)\b|["'][A-Z][a-z]+ [a-z]+ )"""
)
_MAY_START_PROGRAMS = re.compile(rf"{_STARTS_A_PROGRAM}|subprocess|child_process|`")
_MOST_CHARACTERS = 200_000  # of one script
_MOST_WORDS = 1000  # of one command
ITSELF = "it is an audit or a probe itself"
_TOO_LONG = "what it runs is too long or too deeply nested to read"


class _Lost(Exception):
    """What a command runs cannot be followed. The text says why."""


def _option_values(words: Sequence[str], options: Sequence[str]) -> Iterator[str]:
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        name, equals, value = word.partition("=")
        if name in options:
            yield value if equals else following
        elif word[:2] in options:
            yield word[2:]


def _operands(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def _known(tasks: Sequence[str]) -> list[str]:
    """A variable may name any task, unless its own name says that it holds options."""
    for task in tasks:
        if "$" in task and not re.search(r"(FLAGS|OPTS|OPTIONS|ARGS)\}?$", task):
            shown = task.replace(SUBSTITUTED, "$(...)")
            raise _Lost(f"it is not known which task {shown} names")
    return [task for task in tasks if "$" not in task]


def _existing(folders: Sequence[str], name: str) -> list[str]:
    paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def _folders_named(words: Sequence[str], folders: Sequence[str]) -> Sequence[str]:
    names = list(_option_values(words, _FOLDER_OPTIONS))
    return [path for name in names for path in _existing(folders, name)] if names else folders


def _unknown_script(command: Command, looped: set[str]) -> str | None:
    """Another variable in a program's place, such as $PYTHON, is taken for a tool."""
    if looped.intersection(re.findall(r"\$\{?(\w+)", command.words[0])) or command.words[0] == "{}":
        return command.words[0]
    return command.script if re.search(r"[$*{]", os.path.basename(command.script)) else None


@lru_cache(maxsize=1024)
def _as_shell(path: str, source: str) -> str:
    """Another language starts programs from its strings, as in ["pip", "install"]."""
    if path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", source):
        return source
    is_a_test = classify(path, b"").role is Role.TESTS
    if is_a_test and not _MAY_START_PROGRAMS.search(source):  # its strings are only data
        return ""
    code = (line for line in source.split("\n") if not _MESSAGE.search(line))
    lines = (re.findall(r"""["'`]([^"'`]*)["'`]""", line) for line in code)
    return "\n".join(" ".join(strings) for strings in lines)


class FollowedStep:
    """All that one step may run. Each reason in it completes "because"."""

    def __init__(self, root: str, folder: str, step: str) -> None:
        self._root = root
        self.scripts: list[str] = []  # the step's own text first
        self.tasks: dict[tuple[str, str], str] = {}  # the script of each, by its file and its name
        self.hazards: list[str] = []  # why it must not be repeated with no sandbox
        self.publishes = ""  # why it must not run at all
        self.may_publish = False  # a target that does may be among those that were not followed
        self.is_whole = True  # if not, it may run tasks that are not among `tasks`
        with self._noting_what_is_lost():
            self._follow(step, [folder], via="")

    @contextmanager
    def _noting_what_is_lost(self) -> Iterator[None]:
        try:
            yield
        except _Lost as reason:
            self._note_lost(str(reason))
        except RecursionError:
            self._note_lost(_TOO_LONG)
        except (UnearnedError, OSError) as error:
            self._note_lost(f"what it runs could not be read: {error}")

    def _note_lost(self, reason: str) -> None:
        self.hazards.append(reason)
        self.is_whole = False

    def note_name(self, name: str, whose: str) -> None:
        if effect := effects.effect_in_name(name):
            self.hazards.append(f"it probably {effect}, by {whose}")
            if effect == effects.PUBLISHES and not names_a_check(name):  # as `test_upload.py` does
                self.publishes = self.publishes or self.hazards[-1]

    def uses_variable(self, name: str) -> bool:
        return any(re.search(rf"\$[{{(]?{re.escape(name)}\b", script) for script in self.scripts)

    def _note_effects(self, command: Command, via: str) -> None:
        for kind, words in effects.effects_of(command):
            self.hazards.append(f"it {kind} ({words}, in {via})" if via else f"it {kind} ({words})")
            if kind == effects.PUBLISHES:
                self.publishes = self.publishes or self.hazards[-1]

    def _follow(self, script: str, folders: list[str], via: str) -> None:
        if len(script) > _MOST_CHARACTERS:
            raise _Lost(_TOO_LONG)
        self.scripts.append(without_comments(script))
        if effects.changes_home(self.scripts[-1]):
            self.hazards.append(f"{via or 'it'} writes to your home folder")
        looped: set[str] = set()
        is_lost = False  # it went to a folder that is not known
        for command in commands_in(script):
            program, *operands = command.words
            if len(operands) > _MOST_WORDS:
                raise _Lost(_TOO_LONG)
            if program in ("which", "type") or command.words[:2] == ("command", "-v"):
                continue
            self._note_effects(command, via)
            looped.update(command.loop_variables)
            if unknown := _unknown_script(command, looped):
                where = f", in {via}" if via else ""
                self._note_lost(f"it is not known which script {unknown} names{where}")
            if program in ("cd", "pushd") and operands:
                # It may be in a subshell, so the earlier folders stay possible.
                entered = self._entered(folders, operands[-1])
                is_lost = is_lost or not entered
                folders = list(dict.fromkeys(folders + entered))
            else:
                with self._noting_what_is_lost():
                    self._follow_runners(command, [] if is_lost else folders)
                with self._noting_what_is_lost():
                    self._follow_files(command, folders)

    def _entered(self, folders: Sequence[str], name: str) -> list[str]:
        if name == "-":
            return list(folders)
        if top := _TOP_FOLDER.match(name):
            return _existing([*folders, self._root], f".{name[top.end() :]}")
        return _existing(folders, name)

    def _follow_task(self, file: str, name: str, script: str, folder: str, via: str) -> None:
        if (file, name) not in self.tasks:
            self.tasks[file, name] = script
            # A script may go to its own folder, or name its neighbours from there.
            self._follow(script, [folder] if name else [os.path.dirname(file), folder], via)
            self.note_name(os.path.basename(name or file), f"the name of {via}")

    def _follow_runners(self, command: Command, folders: Sequence[str]) -> None:
        names = command.names
        for position, (before, name) in enumerate(zip(("", *names), names, strict=False)):
            rest = command.words[position + 1 :]
            if name == "rake" and not effects.only_installs(command):
                self._follow_rake(rest, folders)
            if name in ("make", "gmake"):
                self._follow_make(rest, _folders_named(rest, folders))
            elif name == "npx" or (before == "npm" and name in ("exec", "x")):
                self._require_installed(_operands(rest), folders)
            elif _RUNS_PACKAGE_SCRIPTS.fullmatch(name) or (name == "node" and "--run" in rest):
                self._follow_package(name, rest, _folders_named(rest, folders))
            elif name in ("pre-commit", "pre_commit"):
                self._follow_pre_commit()
            elif name in ("tox", "nox"):
                self._follow_environments(name, rest, folders)
            elif name == "unearned" and rest[:1] in (("audit",), ("probe",)):
                raise _Lost(ITSELF)
            elif _UNREAD_RUNNER.fullmatch(name) and before in _BEFORE_A_PROGRAM:
                self._note_lost(f"it runs {name}, whose tasks were not read")

    def _follow_environments(self, name: str, words: Sequence[str], folders: Sequence[str]) -> None:
        chosen = ",".join(_option_values(words, ("-e", "-s", "--session")))
        for environment in re.findall(r"[\w.-]+", chosen):
            self.note_name(environment, f"the name of {name}'s {environment}")
            for path in filter(None, map(tox.settings_file, folders if name == "tox" else ())):
                script, via = tox.read_settings(path).script(environment), f"tox's {environment}"
                self._follow_task(path, environment, script, os.path.dirname(path), via)

    def _note_unfollowed(self, makefile: Makefile) -> None:
        self._note_lost(f"its Makefile names targets with $({makefile.unfollowed[0]} ...)")
        for recipe in makefile.reached(makefile.targets()).values():
            found = (effect for each in commands_in(recipe) for effect in effects.effects_of(each))
            self.may_publish |= any(effect.kind == effects.PUBLISHES for effect in found)

    def _follow_make(self, words: Sequence[str], folders: Sequence[str]) -> None:
        files = list(_option_values(words, ("-f", "--file")))
        values = {*files, *_option_values(words, _FOLDER_OPTIONS)}
        values |= {jobs for jobs in _option_values(words, ("-j",)) if jobs.startswith("$")}
        goals = [word for word in _operands(words) if word not in values]
        goals = _known([goal for goal in goals if "=" not in goal and not goal.isdigit()])
        is_known = False
        for folder in folders:
            paths = _existing([folder], files[0]) if files else [makefile_in(folder)]
            for path in filter(None, paths):
                makefile = Makefile(path, folder)
                if makefile.unread:
                    name = makefile.unread[0]
                    self.hazards.append(f"its Makefile includes {name}, which is not here")
                is_known = is_known or not goals or any(map(makefile.has, goals))
                for target, recipe in makefile.reached(goals or makefile.default_goals()).items():
                    via = f"the target {target}" if target else os.path.basename(path)
                    self._follow_task(path, target, recipe, folder, via)
                if makefile.unfollowed:
                    self._note_unfollowed(makefile)
        if not is_known:
            raise _Lost(f"no Makefile here shows what `{' '.join(['make', *words])}` does")

    def _follow_rake(self, words: Sequence[str], folders: Sequence[str]) -> None:
        for path in _existing(folders, "Rakefile"):
            tasks = rakefile.tasks_in(read_text(Path(path)))
            for name in [word for word in _operands(words) if "=" not in word] or ["default"]:
                script = tasks.get(name, "")
                self._follow_task(path, name, script, os.path.dirname(path), f"the task {name}")

    def _follow_package(self, program: str, words: Sequence[str], folders: Sequence[str]) -> None:
        own_words = words[: words.index("--")] if "--" in words else words
        file = COMPOSER if program == "composer" else PACKAGE
        paths = _existing(folders, file)
        if any(_IN_WORKSPACES.fullmatch(word.partition("=")[0]) for word in own_words):
            self.hazards.append(f"it runs {program} in workspaces, and not all are surely known")
            paths += (inner for path in list(paths) for inner in Package(path).workspaces())
        if not paths:
            raise _Lost(f"no {file} here shows what {program} does")
        operands = _operands(own_words)
        for path in paths:
            package, folder = Package(path), os.path.dirname(path)
            # After `run NAME`, a variable is an argument of the script.
            for word in _known(operands[:2]) + operands[2:]:
                wanted = "test" if word in ("t", "tst") else word.removeprefix("npm:")
                for name, script in package.reached(wanted).items():
                    self._follow_task(path, name, script, folder, f"the script {name}")

    def _require_installed(self, operands: Sequence[str], folders: Sequence[str]) -> None:
        for program in operands[:1]:
            if not _existing([*folders, self._root], f"node_modules/.bin/{program}"):
                self.hazards.append(f"npx would download {program}, which is not in node_modules")

    def _follow_pre_commit(self) -> None:
        for path in _existing([self._root], PRE_COMMIT_CONFIG):
            if repository.pre_commit_installs(path):
                self.hazards.append("it downloads its hooks, unless they are installed already")
            for hook, entry, _ in repository.pre_commit_entries(path):
                self._follow_task(path, hook, entry, self._root, f"the hook {hook}")

    def _follow_files(self, command: Command, folders: Sequence[str]) -> None:
        """The repository's own programs: those that are executable, or given to an interpreter."""

        def files_named(word: str) -> list[str]:
            found = _existing([*folders, self._root], _VARIABLE_FOLDER.sub("", word))
            return list(filter(os.path.isfile, found))

        # The first that exists, since an option that is not known may have taken a value.
        paths = next(filter(None, map(files_named, command.script_and_operands)), [])
        for position, word in enumerate(command.words):
            if "/" in word:
                paths += (p for p in files_named(word) if position == 0 or os.access(p, os.X_OK))
        for path in paths:
            self._follow_file(path, folders[-1])

    def _follow_file(self, path: str, folder: str) -> None:
        relative = os.path.relpath(path, self._root)
        if _NOT_THE_PROJECTS.search(relative):
            return
        with open(path, encoding="latin-1") as stream:  # only ASCII words matter
            source = stream.read(_MOST_CHARACTERS + 1)
        if "\0" in source:  # a built program
            return
        if len(source) > _MOST_CHARACTERS:
            raise _Lost(_TOO_LONG)
        if library := effects.network_library_in(source):
            self.hazards.append(f"it {effects.CONNECTS} ({library}, in {relative})")
        self._follow_task(path, "", _as_shell(relative, source), folder, relative)
