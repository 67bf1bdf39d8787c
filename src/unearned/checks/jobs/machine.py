"""What a job finds before its first step: a runner's variables and programs, and the checkout.

The change under test is a new commit on top of the user's, with whatever they have not committed.
A private copy of the repository stands in for GitHub, so a fetch works and a push harms nothing.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.contexts import BRANCH, PULL_REF, PULL_REQUEST
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.walk import Task
from unearned.checks.isolation.programs import write_script
from unearned.checks.model.settings import StepSettings

_PASSED_OVER = 'echo "${0##*/} is passed over, and the packages of this machine serve" >&2'
# A runner lets a step be root and install packages. Here it goes on without either.
_STAND_INS = {
    "sudo": 'while [ "${1#-}" != "$1" ]; do case $1 in -u|-g) shift;; esac; shift; done\n'
    'exec env "$@"',
    **dict.fromkeys(("apt", "apt-get", "add-apt-repository"), _PASSED_OVER),
}
_COREPACK = (
    '[ "$1" != enable ] || {{ mkdir -p {1}; set -- "$@" --install-directory {1}; }}\nexec {0} "$@"'
)
_SCRIPT = r"""
export GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_NAME=unearned GIT_AUTHOR_EMAIL=unearned@example.invalid
export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL
git() {
  command git -c core.hooksPath=/dev/null -c gc.auto=0 -c maintenance.auto=false \
    -c commit.gpgSign=false -c log.showSignature=false -c protocol.file.allow=always \
    -c safe.bareRepository=all "$@"
}
# The user's own rules may be all that ignores what they have installed.
ignore_what_is_installed() {
  local rules=$(git rev-parse --git-path info/exclude)
  mkdir -p "${rules%/*}"
  printf '\n%s' "$INSTALLED" >>"$rules"
}
git rev-parse --git-dir >/dev/null 2>&1 || git init -q
ignore_what_is_installed
format=$(git config extensions.objectFormat || echo sha1)
if ! git rev-parse -q --verify HEAD; then
  git symbolic-ref HEAD refs/heads/main
  git add -A
  git commit -q --allow-empty -m "First commit"
fi
if [ "$COMMIT" ]; then
  git add -A
  git reset -q --hard "$COMMIT"
fi
base=$(git rev-parse HEAD)
branch=$(git symbolic-ref -q refs/remotes/origin/HEAD || git symbolic-ref -q HEAD || echo main)
branch=${branch#refs/heads/}
branch=${branch#refs/remotes/origin/}
date=$(git log -1 --format=%cI)
export GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date
git add -A
head=$(git log -1 --format=%B | git commit-tree "$(git write-tree)" -p "$base")
change=$head
if [ "$IS_MERGED" ]; then
  head=$(git commit-tree "$change^{tree}" -p "$base" -p "$change" -m "Merge $change into $base")
fi
git update-ref "$PULL_REF" "$head"
git update-ref "${PULL_REF%/*}/head" "$change"

origin=$TMPDIR/origin.git
git clone -q --mirror . "$origin"
git for-each-ref --format='update refs/heads/%(refname:lstrip=3) %(objectname)' \
  refs/remotes/origin | sed '\|refs/heads/HEAD |d' | git -C "$origin" update-ref --stdin || true
if [ "$IS_PULL" ]; then
  git -C "$origin" update-ref "refs/heads/$branch" "$base"
  git -C "$origin" update-ref "refs/heads/$PULL_BRANCH" "$change"
  wanted=+$PULL_REF:refs/remotes/pull/1/merge
else
  own=${OWN_BRANCH/\{\}/$branch}
  git -C "$origin" update-ref "refs/heads/$branch" "$base"
  git -C "$origin" update-ref "refs/heads/$own" "$head"
  wanted=+refs/heads/$own:refs/remotes/origin/$own
fi
git -C "$origin" config uploadpack.allowAnySHA1InWant true

if [ -d .git/modules ]; then mv .git/modules "$TMPDIR/modules"; fi
rm -rf .git
GIT_DEFAULT_HASH=$format git init -q --template=
ignore_what_is_installed
if [ -d "$TMPDIR/modules" ]; then mv "$TMPDIR/modules" .git/modules; fi
git remote add origin "file://$origin"
git config core.trustctime false
git config core.checkStat minimal
if [ "$DEPTH" = 0 ]; then
  echo "$origin/objects" >.git/objects/info/alternates
  if [ -f "$origin/shallow" ]; then cp "$origin/shallow" .git; fi
  git fetch -q --no-recurse-submodules --tags origin "$wanted" '+refs/heads/*:refs/remotes/origin/*'
else
  git fetch -q --no-recurse-submodules "$TAGS" --depth "$DEPTH" origin "$wanted"
fi
if [ "$IS_PULL" ]; then
  git update-ref --no-deref HEAD "$head"
else
  git symbolic-ref HEAD "refs/heads/$own"
  git update-ref HEAD "$head"
fi
git reset -q
printf '%s=%s\n' base "$base" head "$head" change "$change" branch "$branch" >"$GITHUB_OUTPUT"
"""


def _made_up(leg: Leg, workspace: str) -> dict[str, str]:
    """A script may insist on these. No expression gets them, since they are not the real ones."""
    values = {
        "GITHUB_REPOSITORY": f"owner/{os.path.basename(workspace)}",
        "GITHUB_REPOSITORY_OWNER": "owner",
        "GITHUB_ACTOR": "owner",
        "GITHUB_WORKFLOW": leg.workflow.span.file,
    }
    return {name: os.environ.get(name, value) for name, value in values.items()}


def tools_folder(runner: contexts.Runner) -> str:
    """For what a job installs beside the machine's own programs, where a runner may write."""
    return f"{runner.temporary}/tools"


def make_runner(leg: Leg, runner: contexts.Runner, folder: Path) -> dict[str, str]:
    """Writes its files in that folder, and gives its variables."""
    stand_ins = dict(_STAND_INS)
    if not shutil.which("python"):
        stand_ins["python"] = 'exec python3 "$@"'
    tools = tools_folder(runner)
    if corepack := shutil.which("corepack"):
        stand_ins["corepack"] = _COREPACK.format(shlex.quote(corepack), shlex.quote(f"{tools}/bin"))
    for name, text in stand_ins.items():
        write_script(folder / "bin" / name, f"#!/bin/sh\n{text}\n")
    event = contexts.known_part(contexts.github_context(leg.event, leg.job.id, runner)["event"])
    (folder / "event.json").write_text(json.dumps(event), "ascii")
    path = [str(folder / "bin"), f"{tools}/bin", *os.get_exec_path()]
    path += map(os.path.expanduser, ("~/.local/bin", "~/go/bin"))
    is_the_systems = os.path.realpath(shutil.which("node") or "/").startswith("/usr/bin/")
    return {
        **({"npm_config_prefix": tools} if is_the_systems else {}),  # for `npm install -g`
        **_made_up(leg, runner.workspace),
        **contexts.runner_variables(leg.event, leg.job.id, runner),
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "PATH": os.pathsep.join(dict.fromkeys(path)),
        "PIP_BREAK_SYSTEM_PACKAGES": "1",  # it lands in the private layer
    }


def own_checkout(tasks: Iterable[Task]) -> Task | None:
    return next((task for task in tasks if task.is_own_checkout and not task.false_condition), None)


def checkout_step(
    task: Task | None, event: str, top: str, ignored: Sequence[str], commit: str = ""
) -> StepSettings:
    """It writes `base`, `head`, `change` and `branch` as outputs. The `ignored` paths stay so."""
    inputs = task.inputs if task else {}
    depth = inputs.get("fetch-depth", "1")
    names_the_change = re.search(rf"\bhead\b|{BRANCH}", inputs.get("ref", ""))
    env = {
        "COMMIT": commit,
        "DEPTH": str(int(depth)) if depth.isdecimal() and len(depth) < 9 else "0",
        "TAGS": "--tags" if inputs.get("fetch-tags") == "true" else "--no-tags",
        "IS_PULL": "yes" if event.startswith(PULL_REQUEST) else "",
        "IS_MERGED": "yes" if event == PULL_REQUEST and not names_the_change else "",
        "OWN_BRANCH": str(contexts.queue_of("{}")) if event == contexts.MERGE_QUEUE else "{}",
        "PULL_REF": PULL_REF,
        "PULL_BRANCH": BRANCH,
        "INSTALLED": "".join(re.sub(r"[*?\[\\ ]", r"\\\g<0>", f"/{path}\n") for path in ignored),
    }
    return StepSettings("the checkout", _SCRIPT, top, env=env, shell="bash")
