"""Stands between a step and its programs: to log them, or to have one missing or killed."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from unearned.checks.isolation.place import Place
from unearned.checks.isolation.scenario import Call
from unearned.checks.model.settings import shell_argv
from unearned.system.paths import is_plain_folder, is_within, remove_tree
from unearned.system.shell.commands import commands_in
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS, STARTERS

_ASIDE = "-watched"  # added to the name of a virtualenv's `bin` while wrappers stand in for it
_FIELD = "\x1f"

# Every wrapper is a link to this script. `-p` keeps the step's shell options out of it. Its
# variables start with `_`, since one that the step has exported would reach the program changed.
_WRAPPER = r"""#!{bash} -p
_name=${{0##*/}} _real= _first= _depth=${{UNEARNED_DEPTH:-0}} _words="$*"
for _folder in "${{0%/*}}"{aside} {folders}; do
  [[ -f $_folder/$_name && -x $_folder/$_name ]] || continue
  _first=${{_first:-$_folder/$_name}} _call="<$_folder/$_name $PWD ${{_words:0:200}}>"
  # A version manager's shim may look its own name up again, and must then get the next one.
  [[ $UNEARNED_CALLS == *"$_call"* ]] || {{ _real=$_folder/$_name; break; }}
done
[[ $_first ]] || {{ echo "$_name: command not found" >&2; exit 127; }}
((_depth < 100)) || {{ echo "$_name: started within itself too often" >&2; exit 126; }}
export UNEARNED_DEPTH=$((_depth + 1)) UNEARNED_CALLS=$UNEARNED_CALLS$_call
[[ ! $UNEARNED_HOOK || :$PYTHONPATH: == *:"$UNEARNED_HOOK":* ]] ||
  export PYTHONPATH=$UNEARNED_HOOK${{PYTHONPATH:+:$PYTHONPATH}}
log() {{ local IFS=$'\x1f'; printf '%s\0' "$*" >>{log}; }} 2>/dev/null
log "" "$_depth" "$_name" "$PWD" "${{@:1:12}}"
# A signal for the program arrives here, and bash can pass it on only while it is in `wait`.
_signal= _woken=1
for _each in HUP INT QUIT TERM USR1 USR2 ALRM; do
  trap "[[ \$! ]] || exit 1; _signal=$_each _woken=1; kill -$_each \$! 2>/dev/null" "$_each"
done
# `&` alone would take the program's input, and have it ignore INT and QUIT.
(trap - INT QUIT; exec "${{_real:-$_first}}" "$@") <&0 &
while [[ $_woken ]]; do _woken=; wait $!; _code=$?; done
[[ ! $UNEARNED_BLAMED || "$_name $_words " != "$UNEARNED_BLAMED "* ]] || _code=1
log "$_code" "$_depth" "$_name" "$PWD" "${{@:1:12}}"
if [[ $_signal && $_code == $((128 + $(kill -l "$_signal"))) ]]; then
  trap - "$_signal"
  kill -"$_signal" $$
fi
[[ $_name != "$UNEARNED_FORGIVEN" ]] || exit 0
exit "$_code"
"""
# It logs its start, which shows that the fault took effect.
_KILLED = r"""#!{bash} -p
printf '\037%s\037%s\037%s\0' "${{UNEARNED_DEPTH:-0}}" "${{0##*/}}" "$PWD" >>{log}
kill -KILL $$
"""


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
        is_utility = os.path.basename(path) in BASE_PROGRAMS
        if "/" in word and is_outside and is_program and not is_utility:
            found[command.program] = path
    return found


def all_programs(text: str) -> set[str] | None:
    """`None` unless they are all utilities such as `grep`, which start no others."""
    names = {command.words[0] for command in commands_in(text)}
    return names if names <= (BASE_PROGRAMS | BUILT_INS) - STARTERS else None


def _calls_in(record: str) -> Iterator[Call]:
    code, depth, name, folder, *arguments = record.split(_FIELD)
    call = Call(name, int(code) if code else None, int(depth), folder, tuple(arguments))
    yield call
    # A package manager puts `node_modules/.bin` ahead of the wrappers, but its scripts start node.
    if name == "node" and arguments and "node_modules/.bin/" in arguments[0]:
        yield call._replace(name=os.path.basename(arguments[0]), arguments=tuple(arguments[1:]))


def _executables(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [each.name for each in entries if os.access(each, os.X_OK) and not each.is_dir()]
    return []


def names_in(path: Sequence[str], only: Collection[str] | None) -> set[str]:
    distinct = set(map(os.path.realpath, filter(os.path.isabs, path)))
    if only is None:
        return {name for folder in distinct for name in _executables(folder)}
    return {name for name in only if shutil.which(name, path=os.pathsep.join(distinct))}


def write_script(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(text))
    path.chmod(0o755)


@contextmanager
def _replaced(program: Path, stand_in: Path | None, aside: Path) -> Iterator[None]:
    program.rename(aside)
    if stand_in:
        program.symlink_to(stand_in)
    try:
        yield
    finally:
        with suppress(OSError):  # the step may have removed its folder
            if is_plain_folder(program.parent):
                aside.replace(program)


class Programs:
    """A folder for the front of `PATH`, with a wrapper for each program on the rest of it.

    Each of the `named` programs, which the step starts by its path, gets a wrapper too. If it
    is known to start `only` a few, the others need none. Otherwise `on_the_path` has them all.
    """

    def __init__(
        self,
        scratch: Path,
        place: Place,
        path: Sequence[str],
        named: Mapping[str, str],
        only: Collection[str] | None,
        on_the_path: set[str],
    ) -> None:
        home, log = scratch / "programs", scratch / "job/calls"  # a step can write to `job`
        self._home, self._place, self._path, self._only = home, place, path, only
        self._front, self._log = home / "bin", log
        self._wrapper, self.killed = home / "wrapper", home / "killed"
        self._folders = [folder for folder in path if os.path.isabs(folder)]
        bash = shell_argv(None, "")[0]
        words = {"bash": bash, "aside": _ASIDE, "log": shlex.quote(str(log))}
        self._script = _WRAPPER.format(folders=shlex.join(self._folders), **words)
        write_script(self._wrapper, self._script)
        write_script(self.killed, _KILLED.format(**words))
        # The steps of a job share it, since a build may have noted a wrapper as its compiler.
        self._front.mkdir(exist_ok=True)
        self._names = cache(lambda only: on_the_path or place.look(lambda: names_in(path, only)))
        self._named: dict[str, Path] = {}
        for word, program in named.items():
            folder = f"named-{sha256(os.fsencode(program)).hexdigest():.16}"
            name = os.path.basename(program)
            real = f'#!{bash} -p\nexec {shlex.quote(program)} "$@"\n'
            write_script(home / f"{folder}{_ASIDE}" / name, real)
            self._named[word] = home / folder / name
            self._named[word].parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                self._named[word].symlink_to(self._wrapper)

    def _wrap(self, only: Collection[str] | None) -> None:
        """With hard links, which cost far less to make and to remove than a thousand new files."""
        write_script(self._wrapper, self._script)  # another step may have had another `PATH`
        names = self._names(None if only is None else frozenset(only))
        present = set(os.listdir(self._front))
        for name in names - present:
            os.link(self._wrapper, self._front / name)
        for name in present - names if only is None else ():
            os.unlink(self._front / name)

    def is_named(self, name: str) -> bool:
        return any(wrapper.name == name for wrapper in self._named.values())

    def with_wrappers(self, step: str) -> str:
        """The step, made to start the wrapper of each program that it names by a path."""
        for word, wrapper in self._named.items():
            whole_word = rf"(?<![\w/.~$}}-]){re.escape(word)}(?![\w/.-])"
            step = str(wrapper).join(re.split(whole_word, step))
        return step

    @contextmanager
    def _in_place_of(self, folder: Path) -> Iterator[None]:
        """A virtualenv's programs are started by their paths, or put ahead on `PATH`."""
        aside = folder.with_name(folder.name + _ASIDE)
        programs = set(_executables(str(folder)))
        folder.rename(aside)
        folder.mkdir()
        for path in aside.iterdir():
            is_program = path.name in programs and not path.name.startswith("activate")
            (folder / path.name).symlink_to(
                self._wrapper if is_program else f"../{aside.name}/{path.name}"
            )
        try:
            yield
        finally:
            with suppress(OSError):  # the step may have removed its virtualenv
                if is_plain_folder(aside):
                    remove_tree(folder)
                    aside.rename(folder)

    def _without(self, program: str) -> Sequence[str]:
        return [each for each in self._path if not os.path.isfile(f"{each}/{program}")]

    @contextmanager
    def watching(
        self, virtualenv_bins: Sequence[Path], node_bins: Sequence[Path], missing: str, killed: str
    ) -> Iterator[str]:
        """Gives the `PATH` for one run. The folders named are within the copy."""
        # For a missing program, folders are taken off `PATH`, and the wrappers stand for them.
        self._wrap(None if missing or killed else self._only)
        self._log.write_bytes(b"")
        named = (wrapper.parent for wrapper in self._named.values())
        with ExitStack() as stack:
            for folder in virtualenv_bins:
                stack.enter_context(self._in_place_of(folder))
            for number, folder in enumerate((self._front, *named, *virtualenv_bins, *node_bins)):
                for name, stand_in in ((missing, None), (killed, self.killed)):
                    if name and os.path.lexists(folder / name):
                        aside = self._home / f"aside-{number}-{name}"
                        stack.enter_context(_replaced(folder / name, stand_in, aside))
            # The wrappers still lead to the other programs of a folder that is left out.
            rest = self._place.look(lambda: self._without(missing)) if missing else self._path
            yield os.pathsep.join([str(self._front), *rest])

    def calls(self) -> list[Call]:
        calls: dict[Call, None] = {}
        with suppress(OSError):
            for record in dict.fromkeys(self._log.read_bytes().split(b"\0")):
                with suppress(ValueError):  # two long records may have been written at once
                    calls.update(dict.fromkeys(_calls_in(os.fsdecode(record))))
        return list(calls)
