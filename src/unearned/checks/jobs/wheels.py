"""Keeps what pip fetched, so that a trial can run `pip install .` or nox again with no network.

uv, npm and cargo work from their own caches. pip asks its index each time.
"""

import re
import shlex
import shutil
from pathlib import Path

from unearned.checks.isolation.sandbox.workspace import Keep, Workspace
from unearned.checks.isolation.scenario import Run
from unearned.checks.model.settings import StepSettings

_SECONDS = 600
_DESCRIBE_A_BUILD = ("pyproject.toml", "setup.py")
_FETCH = 'python -m pip download -q --no-deps --only-binary :all: -d "${GITHUB_ENV%/*}/wheels" '


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _installed_in(log: str, is_set_up: bool) -> list[str]:
    """Their pins. What set-up installs stays, so it needs only those of a build, set in."""
    built = set(map(_plain, re.findall(r"Created wheel for ([^:]+):", log)))  # no index has these
    indent = "  " if built and is_set_up else ""
    lines = re.findall(rf"(?m)^\S+ {indent} *Successfully installed (.*)", log)
    found = (each.rpartition("-") for line in lines for each in line.split())
    return sorted({f"{name}=={version}" for name, _, version in found if _plain(name) not in built})


def _store(workspace: Workspace) -> Path:
    return workspace.home / "wheels"


def with_a_log(settings: StepSettings, workspace: Workspace, number: int) -> StepSettings:
    log = f"{workspace.sandbox.temporary}/pip-{number}.log"
    return settings._replace(env={**settings.env, "PIP_LOG": log})


def keep_wheels(settings: StepSettings, run: Run, workspace: Workspace, is_set_up: bool) -> None:
    """After a run that had the network, and `with_a_log`."""
    builds = any(path.endswith(_DESCRIBE_A_BUILD) for path in run.read)
    if not run.passed or (is_set_up and not builds):
        return
    log = Path(settings.env["PIP_LOG"])
    text = workspace.look(lambda: log.read_text("utf-8", "replace") if log.is_file() else "")
    if pins := _installed_in(text, is_set_up):
        fetch = settings._replace(step=_FETCH + shlex.join(["--", *pins]), shell=None)
        workspace.set_up(fetch, _SECONDS, Keep.NOTHING)
    for wheel in workspace.home.glob("job/wheels/*.whl"):
        if not wheel.is_symlink() and not wheel.parent.is_symlink():
            _store(workspace).mkdir(exist_ok=True)
            shutil.move(wheel, _store(workspace) / wheel.name)


def offline_variables(workspace: Workspace) -> dict[str, str]:
    store = _store(workspace)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(store)} if store.exists() else {}
