"""What a job finds on a GitHub runner before its first step: variables, and a few programs."""

import json
import os
import shutil
from pathlib import Path

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.legs import Leg
from unearned.checks.isolation.programs import write_script

_PASSED_OVER = 'echo "${0##*/} is passed over, and the packages of this machine serve" >&2'
# A runner lets a step be root and install packages. Here it goes on without either.
_STAND_INS = {
    "sudo": 'while [ "${1#-}" != "$1" ]; do case $1 in -u|-g) shift;; esac; shift; done\n'
    'exec env "$@"',
    **dict.fromkeys(("apt", "apt-get", "add-apt-repository"), _PASSED_OVER),
}


def _made_up(leg: Leg, workspace: str) -> dict[str, str]:
    """A script may insist on these. No expression gets them, since they are not the real ones."""
    values = {
        "GITHUB_REPOSITORY": f"owner/{os.path.basename(workspace)}",
        "GITHUB_REPOSITORY_OWNER": "owner",
        "GITHUB_ACTOR": "owner",
        "GITHUB_WORKFLOW": leg.workflow.span.file,
    }
    return {name: os.environ.get(name, value) for name, value in values.items()}


def make_runner(leg: Leg, runner: contexts.Runner, folder: Path) -> dict[str, str]:
    """Writes its files in that folder, and gives its variables."""
    stand_ins = dict(_STAND_INS)
    if not shutil.which("python"):
        stand_ins["python"] = 'exec python3 "$@"'
    for name, text in stand_ins.items():
        write_script(folder / "bin" / name, f"#!/bin/sh\n{text}\n")
    event = contexts.known_part(contexts.github_context(leg.event, leg.job.id, runner)["event"])
    (folder / "event.json").write_text(json.dumps(event), "ascii")
    path = [str(folder / "bin"), *os.get_exec_path(), os.path.expanduser("~/.local/bin")]
    return {
        **_made_up(leg, runner.workspace),
        **contexts.runner_variables(leg.event, leg.job.id, runner),
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "PATH": os.pathsep.join(dict.fromkeys(path)),
        "PIP_BREAK_SYSTEM_PACKAGES": "1",  # it lands in the private layer
    }
