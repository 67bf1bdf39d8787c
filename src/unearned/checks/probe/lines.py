"""The shell lines that make a defect or a fault. They are run, and shown in the replay command."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable

from unearned.checks.probe.observation import Observation

_FEWEST_FOR_A_GLOB = 3


def _quoted(text: str) -> str:
    """In double quotes, since the line is itself shown in single ones."""
    if shlex.quote(text) == text:
        return text
    return '"' + re.sub(r'["$`\\]', r"\\\g<0>", text) + '"'


def word(seen: Observation, path: str) -> str:
    """A path of the work tree, as the step's folder sees it."""
    relative = os.path.relpath(path, seen.inner)
    return _quoted(f"./{relative}" if relative.startswith("-") else relative)


def _glob_of(path: str) -> tuple[str, str] | None:
    folder, name = os.path.split(path)
    suffix = os.path.splitext(name)[1]
    return (folder, suffix) if suffix[1:].isalnum() and not name.startswith(".") else None


def words(seen: Observation, paths: Collection[str]) -> str:
    """With a glob where it names the same files."""
    everything = Counter(map(_glob_of, seen.all_paths))
    chosen = Counter(map(_glob_of, paths))
    listed = []
    for path in sorted(paths):
        glob = _glob_of(path)
        if glob and chosen[glob] == everything[glob] >= _FEWEST_FOR_A_GLOB:
            listed.append(f"{word(seen, glob[0] or '.')}/*{glob[1]}")
        else:
            listed.append(word(seen, path))
    return " ".join(dict.fromkeys(listed))


def printing(text: Iterable[str]) -> str:
    return 'printf "%s\\n" ' + " ".join(map(_quoted, text))


def appending(seen: Observation, path: str, command: str) -> str:
    """Adds what the command prints, on a line of its own."""
    with open(os.path.join(seen.root, path), "rb") as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
        ends_a_line = stream.read() in (b"", b"\n")
    whole = command if ends_a_line else f"{{ echo; {command}; }}"
    return f"{whole} >> {word(seen, path)}"


def inserting(seen: Observation, path: str, after_line: int, command: str) -> str:
    file = word(seen, path)
    parts = f"head -n {after_line} {file}; {command}; tail -n +{after_line + 1} {file}"
    return f'text=$({parts}); printf "%s\\n" "$text" > {file}'


def removing(seen: Observation, paths: Collection[str]) -> str:
    return f"rm -f {words(seen, paths)}"


def emptying(seen: Observation, paths: Collection[str]) -> str:
    if len(paths) == 1:
        return f": > {words(seen, paths)}"
    return f'for file in {words(seen, paths)}; do : > "$file"; done'


def moving(seen: Observation, old: str, new: str) -> str:
    return f"mv {word(seen, old)} {word(seen, new)}"
