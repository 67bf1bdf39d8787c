"""The edits that may repair a check. Each goes with the advice that a finding gives."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from unearned.checks.audit.repairs.draft import Draft
from unearned.checks.audit.repairs.yaml_edits import CannotEdit, entry_in, required_entry
from unearned.checks.model import causes
from unearned.checks.pipelines.file_names import MAKEFILES
from unearned.checks.pipelines.model import Job, Step
from unearned.checks.pipelines.walk import CHECKOUT
from unearned.checks.probe.defects.cures import WHOLE_HISTORY
from unearned.checks.probe.faults.arrivals import deep_globs
from unearned.checks.probe.faults.make import targets_that_are_not_phony
from unearned.checks.probe.kinds import Role
from unearned.checks.probe.losses import MAKE_PIPEFAIL, PIPEFAIL, has_a_bare_pipe
from unearned.checks.probe.observation import Observation


class Target(NamedTuple):
    """A check, as the draft has it."""

    draft: Draft
    job: Job
    step: Step
    seen: Observation

    def path_of(self, path: str) -> str:
        """From that of an observation, in which "" stands for the step itself."""
        return (
            os.path.relpath(os.path.join(self.seen.checkout, path)) if path else self.job.span.file
        )


class Proposal(NamedTuple):
    file: str
    text: str
    change: str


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


def _pipefail(target: Target) -> Iterator[Proposal]:
    draft, change = target.draft, "`set -o pipefail`"
    if has_a_bare_pipe(target.step.run, target.step.shell):
        file = target.path_of("")
        shell = entry_in(draft.text(file), target.step.span, "shell")
        if shell and shell.inline == "sh":
            yield Proposal(file, shell.with_value("bash"), "`shell: bash`, which has `pipefail`")
        else:
            yield Proposal(file, _pipefail_in_the_step(draft.text(file), target.step), change)
    for path, text in target.seen.shell_texts.items():
        if os.path.basename(path) in MAKEFILES and has_a_bare_pipe(text) and "SHELL" not in text:
            file = target.path_of(path)
            yield Proposal(file, "\n".join([*MAKE_PIPEFAIL, "", draft.text(file)]), "`pipefail`")
    for script in (file for file in target.seen.read if file.kind == ("shell", Role.SCRIPT)):
        file = target.path_of(script.path)
        text = draft.text(file)
        # After its opening comments. A plain `sh` may not know the option, though this one does.
        if has_a_bare_pipe(text) and (top := re.match(r"#!.*bash.*\n(#.*\n)*", text)):
            yield Proposal(file, f"{top[0]}set -o pipefail\n{text[top.end() :]}", change)


def _quoted_globs(target: Target) -> Iterator[Proposal]:
    for path, shell_text in target.seen.shell_texts.items():
        file = target.path_of(path)
        lines = target.draft.text(file).split("\n")
        span = target.step.span
        own = slice(0, None) if path else slice(span.line - 1, span.last_line)
        # Windows knows no single quotes, and runs package scripts too.
        for quote in (r'\\"',) if path.endswith(".json") else ("'", '"'):
            new = list(lines)
            for glob in deep_globs(shell_text):
                bare = re.compile(rf"(?<=[\s=]){re.escape(glob)}(?![\w*])")
                new[own] = [bare.sub(rf"{quote}\g<0>{quote}", each) for each in new[own]]
            if new != lines:
                yield Proposal(
                    file, "\n".join(new), f"quotes around {', '.join(deep_globs(shell_text))}"
                )


def _phony(target: Target) -> Iterator[Proposal]:
    for path, targets in targets_that_are_not_phony(target.seen):
        file = target.path_of(path)
        text = target.draft.text(file)
        names = [name for name in targets if not re.search(rf"(?m)^\.PHONY:.* {name}( |$)", text)]
        line = " ".join([".PHONY:", *names])
        if names and (listed := re.search(r"(?m)^\.PHONY:[^\\#\n]*$", text)):
            new = f"{text[: listed.end()]} {' '.join(names)}{text[listed.end() :]}"
            yield Proposal(file, new, f"`{line}`")
        elif names and (rule := re.search(rf"(?m)(^#.*\n)*^({'|'.join(names)})\b.*:", text)):
            yield Proposal(
                file, f"{text[: rule.start()]}{line}\n{text[rule.start() :]}", f"`{line}`"
            )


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
