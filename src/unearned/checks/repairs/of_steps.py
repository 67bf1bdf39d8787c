"""The edits that may repair a check. Each goes with the advice that a finding gives."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from unearned.checks.accidents.arrivals import deep_globs
from unearned.checks.ci.github.walk import CHECKOUT
from unearned.checks.ci.model import Job, Step
from unearned.checks.guards.advice import MAKE_PIPEFAIL, PIPEFAIL, has_a_bare_pipe
from unearned.checks.guards.evidence import WHOLE_HISTORY
from unearned.checks.guards.make import targets_that_are_not_phony
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import Role
from unearned.checks.model import causes
from unearned.checks.repairs.draft import Draft
from unearned.checks.repairs.yaml_edits import CannotEdit, entry_in, required_entry
from unearned.checks.tasks.file_names import MAKEFILES, PACKAGE
from unearned.checks.tasks.following import FollowedStep
from unearned.checks.tasks.packages import Package

Edited = tuple[str, list[str]]  # a new text, and the names of the tasks that it changes
_PIPEFAIL = "`set -o pipefail`"


class Target(NamedTuple):
    """A check, as the draft has it."""

    draft: Draft
    job: Job
    step: Step
    seen: Observation
    followed: FollowedStep

    def path_of(self, path: str) -> str:
        """From that of an observation, in which "" stands for the step itself."""
        whole = os.path.join(self.seen.checkout, path)
        return os.path.relpath(whole) if path else self.job.span.file


class Proposal(NamedTuple):
    file: str
    text: str
    change: str
    tasks: Collection[str] = ("",)  # the targets or package scripts that it changes, if not all


def tasks_in(file: str, step: FollowedStep) -> set[str]:
    real = os.path.realpath(file)
    return {name for path, name in step.tasks if os.path.realpath(path) == real}


def _recipes(target: Target, file: str) -> Iterator[tuple[str, slice]]:
    """The lines of each rule that the check reaches. Others' are not for its repair to touch."""
    lines = target.draft.text(file).split("\n")
    for name in sorted(tasks_in(file, target.followed) - {""}):
        header = re.compile(rf"(?!\t)([^:#=]* )?{re.escape(name)}( [^:#=]*)?::?(?![^;]*=)")
        for start in (at for at, line in enumerate(lines) if header.match(line)):
            end = start + 1
            while end < len(lines) and (lines[end][:1] in "\t#" or lines[end - 1].endswith("\\")):
                end += 1
            yield name, slice(start, end)


def _pipefail_in_the_step(text: str, step: Step) -> str:
    entry = required_entry(text, step.span, "run")
    if entry.inline.startswith("|"):
        first = entry.lines[entry.first + 1]
        line = first[: len(first) - len(first.lstrip())] + "set -o pipefail"
        return entry.with_lines(entry.first + 1, entry.first + 1, [line])
    at = entry.first + (entry.inline[:1] in ("", ">"))
    start = re.match(r"""(.*?run["']?:)?\s*["']?""", entry.lines[at])
    if start is None:
        raise CannotEdit
    line = f"{start[0]}set -o pipefail; {entry.lines[at][start.end() :]}"
    return entry.with_lines(at, at + 1, [line])


def _pipefail_in_recipes(target: Target, file: str) -> Iterator[Proposal]:
    lines = target.draft.text(file).split("\n")
    piped = {
        own.start: name
        for name, own in _recipes(target, file)
        if has_a_bare_pipe("\n".join(lines[own][1:])) or re.search(r";.*\|", lines[own.start])
    }
    for at in sorted(piped, reverse=True):
        lines[at:at] = [f"{piped[at]}: {setting}" for setting in MAKE_PIPEFAIL]
    if piped:
        names = sorted(set(piped.values()))
        yield Proposal(file, "\n".join(lines), f"`pipefail` for {', '.join(names)}", names)


def pipefail_for(draft: Draft, job: Job, step: Step) -> Proposal:
    file, text = job.span.file, draft.text(job.span.file)
    if step.shell == "sh" or (job.container and not step.shell):
        shell, run = entry_in(text, step.span, "shell"), required_entry(text, step.span, "run")
        text = shell.with_value("bash") if shell else run.followed_by("shell: bash")
        return Proposal(file, text, "`shell: bash`, which has `pipefail`")
    return Proposal(file, _pipefail_in_the_step(text, step), _PIPEFAIL)


def _pipefail(target: Target) -> Iterator[Proposal]:
    draft = target.draft
    if has_a_bare_pipe(target.step.run, target.step.shell):
        yield pipefail_for(draft, target.job, target.step)
    for path, text in target.seen.shell_texts.items():
        if os.path.basename(path) in MAKEFILES and has_a_bare_pipe(text) and "SHELL" not in text:
            yield from _pipefail_in_recipes(target, target.path_of(path))
    for script in (file for file in target.seen.read if file.kind == ("shell", Role.SCRIPT)):
        file = target.path_of(script.path)
        text = draft.text(file)
        # After its opening comments. A plain `sh` may not know the option, though this one does.
        if has_a_bare_pipe(text) and (top := re.match(r"#!.*bash.*\n(#.*\n)*", text)):
            yield Proposal(file, f"{top[0]}set -o pipefail\n{text[top.end() :]}", _PIPEFAIL)


def _with_quotes(text: str, globs: Collection[str], quote: str) -> str:
    for glob in globs:
        text = re.sub(rf"(?<=[\s=]){re.escape(glob)}(?![\w*])", rf"{quote}\g<0>{quote}", text)
    return text


def _quoted_in_a_package(target: Target, file: str, globs: list[str]) -> Edited:
    """Windows knows no single quotes, and runs package scripts too."""
    text, scripts, names = target.draft.text(file), Package(file).scripts, []
    for name in sorted(tasks_in(file, target.followed) & scripts.keys()):
        key = re.escape(json.dumps(name, ensure_ascii=False))
        value = re.escape(json.dumps(scripts[name], ensure_ascii=False))
        old = re.search(rf"{key}\s*:\s*{value}", text)
        if old and (new := _with_quotes(old[0], globs, r'\\"')) != old[0]:
            text = text.replace(old[0], new)
            names.append(name)
    return text, names


def _quoted_in_lines(target: Target, path: str, globs: list[str], quote: str) -> Edited:
    file, span = target.path_of(path), target.step.span
    lines, names = target.draft.text(file).split("\n"), []
    parts = [("", slice(0, None) if path else slice(span.line - 1, span.last_line))]
    for name, own in _recipes(target, file) if os.path.basename(path) in MAKEFILES else parts:
        new = [_with_quotes(line, globs, quote) for line in lines[own]]
        names += [name] if new != lines[own] else []
        lines[own] = new
    return "\n".join(lines), names


def _quoted_globs(target: Target) -> Iterator[Proposal]:
    for path, shell_text in target.seen.shell_texts.items():
        file, globs = target.path_of(path), list(deep_globs(shell_text))
        if os.path.basename(path) == PACKAGE:
            edited = [_quoted_in_a_package(target, file, globs)]
        else:
            edited = [_quoted_in_lines(target, path, globs, quote) for quote in "'\""]
        for text, names in edited:
            if names:
                yield Proposal(file, text, f"quotes around {', '.join(globs)}", names)


def _phony(target: Target) -> Iterator[Proposal]:
    for path, targets in targets_that_are_not_phony(target.seen):
        file = target.path_of(path)
        text = target.draft.text(file)
        names = [name for name in targets if not re.search(rf"(?m)^\.PHONY:.* {name}( |$)", text)]
        line = " ".join([".PHONY:", *names])
        if names and (listed := re.search(r"(?m)^\.PHONY:[^\\#\n]*$", text)):
            new = f"{text[: listed.end()]} {' '.join(names)}{text[listed.end() :]}"
            yield Proposal(file, new, f"`{line}`", names)
        elif names and (rule := re.search(rf"(?m)(^#.*\n)*^({'|'.join(names)})\b.*:", text)):
            new = f"{text[: rule.start()]}{line}\n{text[rule.start() :]}"
            yield Proposal(file, new, f"`{line}`", names)


def _whole_history(target: Target) -> Iterator[Proposal]:
    file = target.path_of("")
    text = target.draft.text(file)
    for step in [each for each in target.job.steps if each.uses.startswith(f"{CHECKOUT}@")][:1]:
        inputs = entry_in(text, step.span, "with")
        if inputs is None:
            new = required_entry(text, step.span, "uses").followed_by("with:", "  fetch-depth: 0")
        elif "fetch-depth" in step.inputs:
            at = step.inputs["fetch-depth"].line - 1
            line = re.sub(r"""(fetch-depth: *)["']?\d+["']?""", r"\g<1>0", inputs.lines[at])
            new = inputs.with_lines(at, at + 1, [line])
        elif inputs.inline.endswith("}"):
            new = inputs.with_value(re.sub(r"( *\})$", r", fetch-depth: 0\1", inputs.inline))
        else:
            new = inputs.with_inner("fetch-depth: 0")
        yield Proposal(file, new, "`fetch-depth: 0`")


BY_ADVICE: dict[str, Callable[[Target], Iterator[Proposal]]] = {
    WHOLE_HISTORY: _whole_history,
    PIPEFAIL: _pipefail,
    causes.GLOB.repair: _quoted_globs,
    causes.NOT_PHONY.repair: _phony,
}
