"""Accidents of the machine: its programs, its clone, its variables and its cache."""

from collections.abc import Iterator, Sequence

from unearned.checks.accidents.fault import Fault, Rule, fault_of
from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.model.edits import Shell
from unearned.checks.model.settings import StepSettings
from unearned.system.shell.utilities import BASE_PROGRAMS

_MOST_DEFECTS = 3
# A real clone, so that it has just the objects and refs that CI's has. The remote and the
# submodules' own repositories stay.
_SHALLOW_CLONE = (
    'cd "$(git rev-parse --show-toplevel)"; new=$(mktemp -d)/.git; '
    'git clone -q --depth 1 --no-checkout --no-local . "${new%/*}"; '
    'url=$(git config remote.origin.url) && git config -f "$new/config" remote.origin.url "$url"; '
    'if [ -d .git/modules ]; then mv .git/modules "$new"; fi; '
    'rm -rf .git; mv "$new" .git; git reset -q'
)
# What `git clone --single-branch` has of them.
_DROP_OTHER_BRANCHES = (
    'own=$(git branch --show-current); git for-each-ref --format="delete %(refname)" '
    'refs/heads refs/remotes | grep -vxF -e "delete refs/heads/$own" '
    '-e "delete refs/remotes/origin/$own" | git update-ref --no-deref --stdin'
)


def one_for_each_catcher(rejected: Sequence[Trial]) -> tuple[Defect, ...]:
    """Defects that the same programs catch would fare alike, so one of them stands for all."""
    users = [trial.defect for trial in rejected if trial.defect.is_users]
    firsts: dict[tuple[str, ...], Defect] = {}
    for trial in sorted(rejected, key=lambda each: each.defect.crude):
        firsts.setdefault(trial.failing, trial.defect)
    return tuple(users or list(firsts.values())[:_MOST_DEFECTS])


def program_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    depths: dict[str, int] = {}
    # A step that checks only what has changed may start its tool only when there is a defect.
    runs = (seen.run, *(trial.run for trial in rejected))
    for call in (call for run in runs for call in run.calls):
        depths[call.name] = min(call.depth, depths.get(call.name, call.depth))
    catchers = {name for trial in rejected for name in trial.failing}
    names = sorted(depths.keys() - BASE_PROGRAMS, key=lambda n: (n not in catchers, depths[n], n))
    for name in names:
        own = [trial for trial in rejected if name in trial.failing or trial.defect.is_users]
        # A run that fails before it starts the program is the same with the program killed.
        started = [trial for trial in own or rejected if trial.started(name)]
        defects = one_for_each_catcher(own or rejected)
        fault = fault_of("program_missing", name, f"{name} is not installed", defects)
        yield fault._replace(machine=Scenario(missing=name), culprit=name)
        if defects := one_for_each_catcher(started):
            fault = fault_of("program_killed", name, f"{name} is killed", defects)
            yield fault._replace(machine=Scenario(killed=name), culprit=name)


def git_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    def fault(kind: str, accident: str, line: str) -> Fault:
        defects = one_for_each_catcher(rejected)
        return fault_of(kind, "", accident, defects, Shell(line))._replace(is_committed=False)

    if seen.git.has_commit:
        accident = "the clone is shallow, with one commit and no other branch"
        yield fault("git_shallow", accident, _SHALLOW_CLONE)
    if seen.git.is_used:
        accident = "there is no .git, as in a source archive"
        yield fault("git_absent", accident, f"rm -rf {seen.lines.word('.git')}")
    if seen.git.branch:
        accident = "no branch is checked out, as for a pull request"
        yield fault("git_detached", accident, "git checkout -q --detach")
    if seen.git.has_other_branches:
        accident = "the other branches were not fetched"
        yield fault("git_branches_gone", accident, _DROP_OTHER_BRANCHES)


def network_faults(rejected: Sequence[Trial]) -> Iterator[Fault]:
    fault = fault_of("network_down", "", "the network is down", one_for_each_catcher(rejected))
    yield fault._replace(machine=Scenario(offline=True))


def variable_faults(settings: StepSettings, rejected: Sequence[Trial]) -> Iterator[Fault]:
    defects = one_for_each_catcher(rejected)
    for name in sorted(settings.env.keys() - {"PATH"}):
        fault = fault_of("variable_unset", name, f"${name} is unset", defects)
        yield fault._replace(machine=Scenario(unset=name), culprit=f"${name}")


def stale_output_faults(seen: Observation, step: str, rejected: Sequence[Trial]) -> Iterator[Fault]:
    if not seen.has_outputs:
        return
    defects = one_for_each_catcher(rejected)[:1]
    # Outputs may have random names, so they are made the newer by making the defect old.
    touch = Shell(f"touch -c -t 200001010000 {seen.lines.words(defects[0].paths)}")
    accident = "the outputs of an earlier green run are restored with fresh times"
    yield fault_of("stale_outputs", "", accident, defects, touch)._replace(
        rule=Rule.NEVER, machine=Scenario(step_runs=2), is_committed=False, before=(Shell(step),)
    )
