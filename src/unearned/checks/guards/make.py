"""The make targets that a step runs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from unearned.checks.jobs.observation import Observation
from unearned.checks.tasks.file_names import MAKEFILES
from unearned.checks.tasks.makefile import Makefile
from unearned.errors import UnearnedError


def goals_by_makefile(seen: Observation) -> Iterator[tuple[str, Makefile, list[str]]]:
    """Each Makefile of the repository that the step read, with the targets that it names there."""
    commands = (words for words in seen.commands if words[:1] in (("make",), ("gmake",)))
    words = list(dict.fromkeys(word for command in commands for word in command[1:]))
    for file in seen.read:
        path = os.path.join(seen.checkout, file.path)
        if os.path.basename(path) in MAKEFILES and "make" in seen.programs():
            with suppress(UnearnedError, OSError):  # make could read it, so only we are lost
                makefile = Makefile(path, os.path.dirname(path))
                yield file.path, makefile, [word for word in words if word in makefile.targets()]


def targets_that_are_not_phony(seen: Observation) -> Iterator[tuple[str, dict[str, str]]]:
    """For each Makefile, those that make no file, and the path that would shadow each."""
    for path, makefile, goals in goals_by_makefile(seen):
        recipes, phony = makefile.reached(goals or makefile.default_goals()), makefile.phony()
        targets = {}
        for name in (name for name in recipes if re.fullmatch(r"\w[\w-]*", name)):
            shadow = os.path.join(os.path.dirname(path), name)
            makes_it = shadow in seen.run.written or "$@" in recipes[name]
            if name not in phony and recipes[name].strip() and not makes_it:
                targets[name] = shadow
        yield path, targets
