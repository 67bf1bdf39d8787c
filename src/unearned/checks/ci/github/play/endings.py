"""How one step ends, where that can be told without running it."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from unearned.checks.ci.github import actions
from unearned.checks.ci.github.walk import Task
from unearned.checks.model.verdicts import Verdict
from unearned.system.shell.commands import without_comments

ALLS_GREEN = "/alls-green"
_WORD = r"""(?>'[^']*+'|"(?>[^"\\`$]|\\.|\$(?!\())*+"|\$\{\{.*?\}\}|[^\s;&|()<>`'"\\])++"""
_PLAIN_COMMAND = re.compile(
    rf"\s*+(?P<program>echo|printf|exit|true|:|false(?=\s*\Z))(?P<words>(?>[ \t]+{_WORD})*+)"
    rf"[ \t]*(?:>&2|>>?[ \t]*(?P<file>{_WORD}))?[ \t]*(?:;|&&|\n|\Z)"
)
# In the input of actions/github-script.
_ONLY_FAILS, _MAY_FAIL = re.compile(r"\s*core\.setFailed"), re.compile(r"setFailed|throw |\.exit")
_LOADS = re.compile(r"\b(require|import|exec)\b")
_JOB_FILE = re.compile(r"GITHUB_(ENV|OUTPUT)")


class Ending(NamedTuple):
    passed: bool | None  # `None` if it is not known
    job_files: Mapping[str, str] | None = None  # what it wrote to GITHUB_ENV and the like, if known
    why_unknown: str = ""  # completes "because"
    gap: Verdict = Verdict.UNDECIDED


def not_known(why: str, gap: Verdict = Verdict.UNDECIDED) -> Ending:
    return Ending(None, None, why, gap)


def _of_a_plain_script(script: str) -> Ending | None:
    """One that only prints and exits."""
    script, at = without_comments(script).strip(), 0
    written: dict[str, str] | None = {}
    while at < len(script):
        command = _PLAIN_COMMAND.match(script, at)
        if command is None:
            return None
        at, program, words = command.end(), command["program"], command["words"].strip()
        if program == "exit":
            return Ending(words in ("", "0"), written) if re.fullmatch(r"\d?", words) else None
        if program == "false":
            return Ending(False, written)
        if "::set-output" in words:
            written = None
        elif file := _JOB_FILE.search(command["file"] or ""):
            if written is None or program != "echo" or "$" in words or words.startswith("-"):
                written = None
            else:
                written[file[0]] = written.get(file[0], "") + " ".join(shlex.split(words)) + "\n"
    return Ending(True, written)


def _is_accepted(result: str, may_fail: bool, may_skip: bool) -> bool:
    """alls-green lets a job that is in both of its lists be skipped, but not fail."""
    return result in ("success", "skipped") if may_skip else may_fail or result == "success"


def _is_listed(name: str, text: str) -> set[bool]:
    """Both answers, if the list is one that only GitHub knows."""
    return {True, False} if "${{" in text else {name in re.findall(r"[\w-]+", text)}


def _of_alls_green(inputs: Mapping[str, str]) -> Ending:
    try:
        results = {name: job["result"] for name, job in json.loads(inputs["jobs"]).items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        return not_known("the input `jobs` of alls-green is not known. Give it `toJSON(needs)`")
    answers = [
        {
            _is_accepted(result, may_fail, may_skip)
            for may_fail in _is_listed(name, inputs.get("allowed-failures", ""))
            for may_skip in _is_listed(name, inputs.get("allowed-skips", ""))
        }
        for name, result in results.items()
    ]
    if not answers or {False} in answers:
        return Ending(False)
    if all(answer == {True} for answer in answers):
        return Ending(True)
    return not_known("only GitHub knows which jobs alls-green lets fail or be skipped")


def ending_of(task: Task) -> Ending | None:
    """`None` for a script that must be run."""
    if task.problem:
        return not_known(task.problem, Verdict.NO_SCORE)
    if task.script:
        return _of_a_plain_script(task.script)
    if task.action.endswith(ALLS_GREEN):
        return _of_alls_green(task.inputs)
    if _ONLY_FAILS.match(program := task.inputs.get("script", "")):
        return Ending(False)
    is_all_written_here = task.action == "actions/github-script" and not _LOADS.search(program)
    if (is_all_written_here or actions.is_passed_over(task)) and not _MAY_FAIL.search(program):
        return Ending(True)
    return not_known(f"it uses {task.action}, an action that only GitHub can run")
