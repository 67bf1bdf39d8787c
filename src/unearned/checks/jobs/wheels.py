"""Keeps what `pip install .` fetched, so that a trial can run it again with no network.

uv, npm and cargo work from their own caches. pip asks its index each time that it builds.
"""

import shutil
from pathlib import Path

from unearned.checks.isolation.sandbox.workspace import Keep, Workspace
from unearned.checks.isolation.scenario import Run
from unearned.checks.model.settings import StepSettings

_SECONDS = 600
_DESCRIBE_A_BUILD = ("pyproject.toml", "setup.py")
# Where pip built the project, its dependencies are installed by now. Only what the build itself
# needed is fetched, and the log has those lines set in.
_FETCH = r"""
test -e "$LOG" || exit 0
grep -q 'Created wheel for' "$LOG" && indent='  ' || indent=
sed -n "s/^[^ ]* $indent *Successfully installed //p" "$LOG" | tr ' ' '\n' | sort -u |
  sed 's/\(.*\)-/\1==/' |
  xargs -r python -m pip download -q --no-deps --only-binary :all: -d "${GITHUB_ENV%/*}/wheels"
"""


def _log(workspace: Workspace) -> str:
    return f"{workspace.sandbox.temporary}/pip.log"


def _store(workspace: Workspace) -> Path:
    return workspace.home / "wheels"


def with_a_log(settings: StepSettings, workspace: Workspace) -> StepSettings:
    return settings._replace(env={"PIP_LOG": _log(workspace), **settings.env})


def keep_wheels(settings: StepSettings, run: Run, workspace: Workspace) -> None:
    """After a run that had the network, and `with_a_log`."""
    if not run.passed or not any(path.endswith(_DESCRIBE_A_BUILD) for path in run.read):
        return
    env = {**settings.env, "LOG": _log(workspace)}
    workspace.set_up(settings._replace(step=_FETCH, shell=None, env=env), _SECONDS, Keep.NOTHING)
    for wheel in workspace.home.glob("job/wheels/*.whl"):
        if not wheel.is_symlink() and not wheel.parent.is_symlink():
            _store(workspace).mkdir(exist_ok=True)
            shutil.move(wheel, _store(workspace) / wheel.name)


def offline_variables(workspace: Workspace) -> dict[str, str]:
    store = _store(workspace)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(store)} if store.exists() else {}
