"""Stands between a step and its programs: to log them, or to have one missing or killed."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from unearned.system.paths import remove_tree

_ASIDE = "-watched"  # added to the name of a virtualenv's `bin` while wrappers stand in for it
_FIELD = "\x1f"

# Every wrapper is a link to this script. `-p` keeps the step's shell options out of it.
_WRAPPER = r"""#!{bash} -p
name=${{0##*/}} real= first= depth=${{UNEARNED_DEPTH:-0}} words="$*"
for folder in "${{0%/*}}"{aside} {folders}; do
  [[ -f $folder/$name && -x $folder/$name ]] || continue
  first=${{first:-$folder/$name}} call="<$folder/$name $PWD ${{words:0:200}}>"
  # A version manager's shim may look its own name up again, and must then get the next one.
  [[ $UNEARNED_CALLS == *"$call"* ]] || {{ real=$folder/$name; break; }}
done
[[ $first ]] || {{ echo "$name: command not found" >&2; exit 127; }}
((depth < 100)) || {{ echo "$name: started within itself too often" >&2; exit 126; }}
export UNEARNED_DEPTH=$((depth + 1)) UNEARNED_CALLS=$UNEARNED_CALLS$call
[[ :$PYTHONPATH: == *:{hook}:* ]] || export PYTHONPATH={hook}${{PYTHONPATH:+:$PYTHONPATH}}
log() {{ local IFS=$'\x1f'; printf '%s\0' "$*" >>{log}; }} 2>/dev/null
log "" "$depth" "$name" "$PWD" "${{@:1:12}}"
"${{real:-$first}}" "$@"
code=$?
log "$code" "$depth" "$name" "$PWD" "${{@:1:12}}"
exit "$code"
"""
_KILLED = "#!{bash} -p\nkill -KILL $$\n"


class Call(NamedTuple):
    """A program's start, or with an exit code its end."""

    name: str
    exit_code: int | None
    depth: int  # how many logged programs it ran within
    folder: str
    arguments: tuple[str, ...]  # the first few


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


@contextmanager
def _replaced(link: Path, stand_in: Path | None) -> Iterator[None]:
    target = os.readlink(link)
    link.unlink()
    if stand_in:
        link.symlink_to(stand_in)
    try:
        yield
    finally:
        with suppress(OSError):
            link.unlink(missing_ok=True)
            link.symlink_to(target)


class Programs:
    """A folder for the front of `PATH`, with a wrapper for each program on the rest of it."""

    def __init__(self, home: Path, bash: str, path: Sequence[str], hook: Path) -> None:
        self._path = path
        self._front, self._log = home / "bin", home / "calls"
        self._wrapper, self._killed = home / "wrapper", home / "killed"
        self._front.mkdir()
        folders = [folder for folder in path if os.path.isabs(folder)]
        words = {"hook": shlex.quote(str(hook)), "log": shlex.quote(str(self._log))}
        wrapper = _WRAPPER.format(bash=bash, aside=_ASIDE, folders=shlex.join(folders), **words)
        for script, text in ((self._wrapper, wrapper), (self._killed, _KILLED.format(bash=bash))):
            script.write_bytes(os.fsencode(text))
            script.chmod(0o755)
        for name in {name for folder in folders for name in _executables(folder)}:
            with suppress(FileExistsError):  # where names differ only in case
                os.symlink(self._wrapper, f"{self._front}/{name}")

    @contextmanager
    def _in_place_of(self, folder: Path) -> Iterator[None]:
        """A virtualenv's programs are started by their paths, or put ahead on `PATH`."""
        aside = folder.with_name(folder.name + _ASIDE)
        programs = set(_executables(str(folder)))
        folder.rename(aside)
        folder.mkdir()
        for path in aside.iterdir():
            is_program = path.name in programs and not path.name.startswith("activate")
            (folder / path.name).symlink_to(self._wrapper if is_program else path)
        try:
            yield
        finally:
            with suppress(OSError):  # the step may have removed its virtualenv
                if aside.is_dir() and os.path.realpath(aside) == str(aside):
                    remove_tree(folder)
                    aside.rename(folder)

    @contextmanager
    def watching(
        self, virtualenv_bins: Sequence[Path], node_bins: Sequence[Path], missing: str, killed: str
    ) -> Iterator[str]:
        """Gives the `PATH` for one run. The folders named are within the copy."""
        self._log.write_bytes(b"")
        with ExitStack() as stack:
            for folder in virtualenv_bins:
                stack.enter_context(self._in_place_of(folder))
            for name, stand_in in ((missing, None), (killed, self._killed)):
                for folder in (self._front, *virtualenv_bins, *node_bins) if name else ():
                    if (folder / name).is_symlink():
                        stack.enter_context(_replaced(folder / name, stand_in))
            # The wrappers still lead to the other programs of a folder that is left out.
            rest = [each for each in self._path if not (missing and Path(each, missing).is_file())]
            yield os.pathsep.join([str(self._front), *rest])

    def calls(self) -> list[Call]:
        calls: dict[Call, None] = {}
        with suppress(OSError):
            for record in dict.fromkeys(self._log.read_bytes().split(b"\0")):
                with suppress(ValueError):  # two long records may have been written at once
                    calls.update(dict.fromkeys(_calls_in(os.fsdecode(record))))
        return list(calls)
