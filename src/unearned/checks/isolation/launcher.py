"""Starts shell texts in a private tree, with their variables and the wrappers of their programs."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from time import monotonic

from unearned.checks.isolation.copy.files import Copy
from unearned.checks.isolation.leftovers import Leftovers
from unearned.checks.isolation.programs import (
    Programs,
    all_programs,
    expanded,
    named_programs,
    names_in,
)
from unearned.checks.isolation.python_installs import Installs, find_installs
from unearned.checks.isolation.scenario import CheckoutChanged, Run, Scenario
from unearned.checks.isolation.variables import in_tree, without_git_hooks
from unearned.checks.model.attempt import Attempt, AttemptOutcome, last_lines, printed_text
from unearned.checks.model.result import COPY
from unearned.checks.model.settings import StepSettings, shell_argv
from unearned.system import ci
from unearned.system.paths import is_plain_folder, remove_tree
from unearned.system.processes import Reader, Supervisor
from unearned.system.shell.syntax import shell_words

# What differs from run to run is taken out of a step's output, so that reports do not.
_VARYING = (
    (r"(?<=\{tmp\}/)[^\s'\":]+", "..."),
    (r"\d{4}-\d\d-\d\d[T ]\d\d[:_]\d\d[:_]\d\d[\d._]*Z?|\b\d\d:\d\d:\d\d(\.\d+)?\b", "{time}"),
    (r"(?<![\w.])\d+(\.\d+)? ?(ns|µs|ms|s|secs?|seconds?)\b", "{duration}"),
    (r"(?<=duration_ms)(:? )[\d.]+", r"\1{duration}"),
    (r" +\d+ (Killed|Terminated|Aborted|Segmentation fault) *", r" {pid} \1 "),
    (r"(?<=\(node:)\d+", "{pid}"),
    (r"\b0x[0-9a-f]{6,}\b", "{address}"),
    (r"(?i)\b(seed[ =:]+)\d+", r"\1{seed}"),
    # Test runners pad a line to a fixed width, around a duration of any length.
    (r"(?m)^=+( .*\{duration\}.* )=+$", r"===\1==="),
)
_EDIT_SECONDS = 600
_STRAGGLER_SECONDS = 0.5
_MOST_SEARCHED = 1 << 20  # bytes of a step's output, or of a file that it leaves for its job


def _repeatable(tail: bytes, names: Mapping[str, str], is_red: bool) -> str:
    """`names` says what to call each scratch path, the longest first."""
    text = printed_text(tail)
    for path, name in names.items():
        text = text.replace(path, name)
    for pattern, replacement in _VARYING:
        text = re.sub(pattern, replacement, text)
    return last_lines(text, is_red)


def _outcome(exit_code: int | None) -> AttemptOutcome:
    """CI shows red for any exit code but 0, so 127 and a signal are answers too."""
    if exit_code is None:
        return AttemptOutcome.TIMEOUT
    return AttemptOutcome.REJECTED if exit_code else AttemptOutcome.PASSED


def discard(_: bytes) -> None:
    pass


class Launcher:
    """`root` and `folder` are as the step sees them. Its scratch files lie beside the copy."""

    def __init__(self, copy: Copy, settings: StepSettings, supervisor: Supervisor) -> None:
        self._copy, self._settings, self._supervisor = copy, settings, supervisor
        inventory, place = copy.inventory, copy.place
        self.inventory, self.place, self.look = inventory, place, place.look
        self.root, self.step = place.root, place.in_text(settings.step)
        self.home = Path(copy.base).parent
        self.job_files = self.home / "job"  # such as GITHUB_ENV, each under its variable's name
        self.folder = os.path.normpath(os.path.join(place.root, inventory.inner))
        self._folder_in_copy = copy.folder  # another step of the job may have another
        self._leftovers: Leftovers | None = None  # in the sandbox, the kernel ends them
        self._set_outputs = ""  # by the latest run, in its output
        self._virtualenv_bins = [f"{each}/bin" for each in inventory.virtualenvs]
        self._node_bins = [each for each in inventory.paths if each.endswith("node_modules/.bin")]

        self._given = {**place.inherited(), **settings.env}
        is_plain = settings.shell in (None, "bash", "sh")
        self._utilities = all_programs(settings.step) if is_plain else None
        moved = place.in_variables({"PATH": os.defpath, **self._given})
        self.variables = in_tree(moved, place.root, self.folder, self.home)
        self._path = self.variables["PATH"].split(os.pathsep)
        self._may_import_the_checkout = place.name == COPY and self.installs.editable
        if self._may_import_the_checkout:
            self.variables["PYTHONDONTWRITEBYTECODE"] = "1"

    @cached_property
    def _found(self) -> tuple[Installs, dict[str, str], set[str]]:
        """A look into the sandbox costs a process, which only a logged run needs."""
        root, place = self.inventory.root, self.place
        pythons = self._python_folders(self._given) if self._utilities is None else []

        def look() -> tuple[Installs, dict[str, str], set[str]]:
            return (
                find_installs(root, pythons, place.name == COPY),
                named_programs(self._settings.step, self._given, self.folder, (root, place.root)),
                names_in(self._path, None) if self._utilities is None else set(),
            )

        # Plain utilities start no Python and no program by its path.
        return place.look(look) if self._utilities is None else look()

    @property
    def installs(self) -> Installs:
        return self._found[0]

    @cached_property
    def _programs(self) -> Programs:
        # A word that is only a variable may get another value as the step runs.
        named = {word: path for word, path in self._found[1].items() if "/" in word}
        return Programs(self.home, self.place, self._path, named, self._utilities, self._found[2])

    def _python_folders(self, variables: Mapping[str, str]) -> list[str]:
        """Those in which the step may find a Python, as they are outside the tree."""
        words = (expanded(word, variables) for word in shell_words(self._settings.step))
        folder = os.path.join(self.inventory.root, self.inventory.inner)
        named = (os.path.dirname(os.path.join(folder, word)) for word in words if "/" in word)
        own = map(self.inventory.original_of, self._virtualenv_bins)
        return [*variables.get("PATH", os.defpath).split(os.pathsep), *named, *own]

    def _fresh_variables(self) -> dict[str, str]:
        """With no file of an earlier run behind any of them."""
        with self._supervisor.while_running():
            for folder in (Path(self.variables["TMPDIR"]), self.job_files):
                remove_tree(folder)
                folder.mkdir()
        return self.variables | ci.stand_ins(str(self.job_files), ci.JOB_FILES)

    def _require_checkout_as_it_was(self) -> None:
        if changed := self._copy.changed_originals():
            others = f", with {len(changed) - 1:,} more" if len(changed) > 1 else ""
            raise CheckoutChanged(
                f"{changed[0]} changed in the checkout during a run{others}, so the probe was "
                "stopped. Unless you did that, the step or a defect reaches the checkout by a path "
                "that could not be rewritten to its copy. Look at that file, and make the path "
                "relative"
            )

    def job_texts(self) -> dict[str, str]:
        """What the latest run wrote to GITHUB_ENV and the like."""
        texts = dict.fromkeys(ci.JOB_FILES, "")
        for name in texts:
            if (path := self.job_files / name).is_file() and not path.is_symlink():
                with suppress(OSError), path.open("rb") as stream:
                    texts[name] = os.fsdecode(stream.read(_MOST_SEARCHED))
        return texts | {"GITHUB_OUTPUT": self._set_outputs + texts["GITHUB_OUTPUT"]}

    def end_leftovers(self) -> None:
        if self._leftovers:
            self._leftovers.end()

    def _execute(
        self,
        text: str,
        shell: str | None,
        variables: Mapping[str, str],
        timeout: float,
        reader: Reader,
        straggler_seconds: float = 0,
        offline: bool = False,
    ) -> Run:
        script = self.home / "step"
        with self._supervisor.while_running():
            script.write_bytes(os.fsencode(self.place.in_text(text)) + b"\n")
        if self.place.name == COPY:
            self._leftovers = Leftovers(str(self.home))
        argv = shell_argv(shell, str(script), self._settings.is_in_a_job)
        printed, began = bytearray(), monotonic()

        def read(chunk: bytes) -> None:
            printed.extend(chunk[: _MOST_SEARCHED - len(printed)])
            reader(chunk)

        with self.place.entrance(self.folder, offline) as (prepare, told):
            child = self._supervisor.start(
                argv, self._folder_in_copy, environment=variables, prepare=prepare
            )
            ending = child.communicate(read, timeout)
            code, seconds = child.exit_code if ending == "exited" else None, monotonic() - began
            left = bool(
                straggler_seconds and self._leftovers and self._leftovers.outlive(straggler_seconds)
            )
            self._supervisor.end(child)
        if self.place.name == COPY:
            self.end_leftovers()
            self._require_checkout_as_it_was()
        names = {
            self._copy.root: "{copy}",
            self.variables["TMPDIR"]: "{tmp}",
            str(script): "{step}",
            str(self.home): "{scratch}",
            self.home.parent.name: "{scratch}",
        }
        text = os.fsdecode(bytes(printed))
        self._set_outputs = ci.outputs_set_in(text.splitlines()) if "::set-output" in text else ""
        output = _repeatable(child.tail, names, is_red=bool(code))
        attempt = Attempt(_outcome(code), code, output, told(text if code else ""))
        return Run(attempt, seconds, left_processes=left)

    def run_line(self, line: str, reader: Reader = discard) -> Run:
        """An edit, or a question to git."""
        variables = without_git_hooks(self._fresh_variables())
        return self._execute(line, None, variables, self._settings.timeout or _EDIT_SECONDS, reader)

    def _in_copy(self, paths: Iterable[str]) -> list[Path]:
        return list(filter(is_plain_folder, (Path(self._copy.base, path) for path in paths)))

    def has_program(self, name: str) -> bool:
        inventory = self.inventory
        own = self._in_copy([*self._virtualenv_bins, *self._node_bins])
        shared = (f"{inventory.original_of(folder)}/.bin" for folder in inventory.shared)
        folders = os.pathsep.join([self.variables["PATH"], *map(str, own), *shared])
        found = self.place.look(lambda: shutil.which(name, path=folders))
        return self._programs.is_named(name) or found is not None

    def _break_shared_programs(self, scenario: Scenario) -> None:
        """A `node_modules` that is not in the copy can be changed only from within."""
        inventory, name = self.inventory, scenario.missing or scenario.killed
        for folder in (each for each in inventory.shared if each.endswith("/node_modules")):
            program = shlex.quote(f"{inventory.original_of(folder)}/.bin/{name}")
            change = "rm" if scenario.missing else f"ln -sfn {self._programs.killed}"
            self.run_line(f"if [ -e {program} ]; then {change} {program}; fi")

    def run_step(
        self,
        scenario: Scenario,
        timeout: float,
        reader: Reader,
        renamed: Mapping[str, str] = {},
    ) -> Run:
        """The scenario's edits have been made. `renamed` has a new text for each old one."""
        if scenario.missing or scenario.killed:
            self._break_shared_programs(scenario)
        step, shell, variables = self._settings.step, self._settings.shell, self._fresh_variables()
        for old, new in renamed.items():
            step = step.replace(old, new)
            variables = {name: text.replace(old, new) for name, text in variables.items()}
        variables.pop(scenario.unset, None)
        if scenario.missing:  # npx would otherwise download it
            variables |= {"npm_config_offline": "true", "npm_config_yes": "false"}
        if scenario.forgiven:
            variables["UNEARNED_FORGIVEN"] = scenario.forgiven
        if scenario.blamed:
            variables["UNEARNED_BLAMED"] = scenario.blamed
        is_logged = scenario.logged or scenario.missing or scenario.killed or scenario.blamed
        # The wrappers also put the Python hook back, if the step sets `PYTHONPATH` itself.
        if not is_logged and not self._may_import_the_checkout:
            return self._execute(step, shell, variables, timeout, reader, offline=scenario.offline)
        wait = _STRAGGLER_SECONDS if scenario.logged and not scenario.edits else 0
        folders = self._in_copy(self._virtualenv_bins), self._in_copy(self._node_bins)
        with self._programs.watching(*folders, scenario.missing, scenario.killed) as path:
            step = self._programs.with_wrappers(step)
            variables["PATH"] = path
            run = self._execute(step, shell, variables, timeout, reader, wait, scenario.offline)
        return run._replace(calls=self._programs.calls()) if is_logged else run
