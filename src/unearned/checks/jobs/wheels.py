"""Keeps what `pip install .` fetched, so that a trial can run it again with no network.

uv, npm and cargo work from their own caches. pip asks its index each time that it builds.
"""

import shutil
from pathlib import Path

from unearned.checks.isolation.sandbox.workspace import Keep, Workspace
from unearned.checks.model.settings import StepSettings

_SECONDS = 600
# The log names the packages of each build's own environment too. What pip built is not fetched.
_FETCH = r"""
named() { tr 'A-Z_ ' 'a-z-\n' | sort -u; }
built=$(sed -n 's/.* Created wheel for [^ ]* filename=\([^-]*-[^-]*\)-.*/\1/p' "$LOG" | named)
test "$built"
sed -n 's/.* Successfully installed //p' "$LOG" | named | grep -vxF "$built" |
  sed 's/\(.*\)-/\1==/' |
  xargs -r python -m pip download -q --no-deps --only-binary :all: -d "${GITHUB_ENV%/*}/wheels"
"""


def _log(workspace: Workspace) -> str:
    return f"{workspace.sandbox.temporary}/pip.log"


def _store(workspace: Workspace) -> Path:
    return workspace.home / "wheels"


def with_a_log(settings: StepSettings, workspace: Workspace) -> StepSettings:
    return settings._replace(env={"PIP_LOG": _log(workspace), **settings.env})


def keep_wheels(settings: StepSettings, workspace: Workspace) -> None:
    """After a step that had the network, and `with_a_log`."""
    env = {**settings.env, "LOG": _log(workspace)}
    workspace.set_up(settings._replace(step=_FETCH, shell=None, env=env), _SECONDS, Keep.NOTHING)
    _store(workspace).mkdir(exist_ok=True)
    for wheel in workspace.home.glob("job/wheels/*.whl"):
        if not wheel.is_symlink() and not wheel.parent.is_symlink():
            shutil.move(wheel, _store(workspace) / wheel.name)


def offline_variables(workspace: Workspace) -> dict[str, str]:
    store = _store(workspace)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(store)} if store.exists() else {}
