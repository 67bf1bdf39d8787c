"""Whether a green run told of the planted defect."""

import os

from unearned.checks.guards.defects.candidates import is_for_a_known_tool
from unearned.checks.guards.defects.defect import Defect
from unearned.checks.isolation.scenario import Run
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import Role
from unearned.checks.model.edits import JOINT, Create, Insert

_SHORTEST = 4  # characters of a text by which a line can be known to mean the defect


def _signs(defect: Defect) -> set[str]:
    """Its file's name, and what was written there."""
    edit, signs = defect.edit, {os.path.basename(defect.file.path)}
    if isinstance(edit, Create):
        return {os.path.splitext(os.path.basename(edit.path))[0]}
    if isinstance(edit, Insert):
        signs.update(line.replace(JOINT, "").strip() for line in edit.lines)
    return {sign for sign in signs if len(sign) >= _SHORTEST}


def _is_a_log(seen: Observation, path: str) -> bool:
    """With no defect it names the file or prints its text, and so may do that of any file."""
    lines = (line.strip() for line in seen.text_of(path).split("\n"))
    usual = {os.path.splitext(os.path.basename(path))[0], next(filter(None, lines), path)}
    return any(text in line for line in seen.run.printed for text in usual)


def warning_in(seen: Observation, defect: Defect, run: Run) -> str:
    """From a known tool that is there for this defect, or from a script of the repository."""
    has_a_script = any(file.role is Role.SCRIPT for file in seen.read) and not seen.git.is_used
    if not run.passed or defect.is_users or not (has_a_script or is_for_a_known_tool(seen, defect)):
        return ""
    signs, usual = _signs(defect), set(seen.run.printed)
    lines = (line for line in run.printed if line not in usual and any(s in line for s in signs))
    line = next(lines, "")
    return line.strip() if line and not _is_a_log(seen, defect.file.path) else ""
