"""A pipeline as a whole: its logic, its map, and the duties that nothing performs."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from unearned.checks.audit.work import Work
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import JobKey
from unearned.checks.gates.parts import Parts
from unearned.checks.gates.paths import Guarded, Paths
from unearned.checks.gates.result import Logic
from unearned.checks.guards.evidence import HIDDEN_HINT
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Mapper, Untried
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.guards.stand_ins import StandIns
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.purpose import only_builds
from unearned.checks.knowledge.tools import set_up_in
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.guards import GuardMap
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings
from unearned.checks.model.verdicts import Verdict
from unearned.checks.repairs.draft import Patch
from unearned.checks.repairs.patching import Patcher
from unearned.checks.tasks.file_names import PRE_COMMIT_CONFIG
from unearned.errors import few_of

Kind = tuple[Duty, str]  # with a family of languages, or "" for any
# A plugin lets a linter check the format, and a runner of TypeScript check the types.
_MAY_ALSO = {Duty.LINT: Duty.FORMAT, Duty.TEST: Duty.TYPE}
# Those of other CI systems, which are not read, and may perform any duty.
_OTHER_PIPELINES = (
    *(".circleci", ".buildkite", ".travis.yml", ".gitlab-ci.yml", ".cirrus.yml", ".drone.yml"),
    *("azure-pipelines.yml", "Jenkinsfile", "appveyor.yml", ".appveyor.yml", ".woodpecker"),
)
_OFTEN_NO_TESTS = ("shell", "c")  # a script or a `main` among the tests may be run by hand


def _of_a_hidden_check(check: LiveCheck) -> Finding:
    why = (
        f"If `{check.name}` fails, its `continue-on-error` keeps `{check.job}` green, and no later "
        "step fails in its place."
    )
    finding = of_a_job(check.job, check.location, causes.CANNOT_FAIL, why, check.name)
    return finding._replace(advice=HIDDEN_HINT)


def guarded_by_job(work: Work, found: GuardMap | None) -> Guarded:
    jobs = {check.name: check.walked.leg.job.key for check in work.live if check.walked}
    guarded: dict[JobKey, list[tuple[str, Duty]]] = {}
    for entry in found.of(Verdict.EARNED) if found else ():
        if entry.check in jobs:
            guarded.setdefault(jobs[entry.check], []).append((entry.file, entry.duty))
    for check in (check for check in found.checks if check.name in jobs) if found else ():
        guarded.setdefault(jobs[check.name], []).extend((file, Duty.TEST) for file in check.tested)
    return guarded


def of_filters(work: Work, found: GuardMap | None) -> Iterator[Finding]:
    """A map shows more of what each check guards than its command does."""
    if work.pipeline:
        paths, guarded = Paths(Parts(work.pipeline, Stage(work.root))), guarded_by_job(work, found)
        for workflow in work.pipeline.workflows:
            yield from paths.findings(workflow, guarded)


def lost_statuses(work: Work, stand_ins: StandIns) -> Iterator[Finding]:
    checks = [check for check in work.live if check.location not in work.skipped]
    return stand_ins.findings(checks if work.options.has_sandbox else ())


def with_repairs(
    patcher: Patcher,
    work: Work,
    logic: Logic,
    found: GuardMap | None,
    observed: Collection[JobKey] = (),
) -> Patch:
    """Those that need no real tool."""
    accepted = {name: list(word.accept) for name, word in work.words.items()}
    findings, guarded = logic.open_findings, guarded_by_job(work, found)
    patcher.repair_pipes(findings, work.live)
    patcher.repair_workflows(findings, guarded, accepted, observed, work.options.has_sandbox)
    return patcher.patch()


def _is_selected(finding: Finding, work: Work) -> bool:
    """A gate is of all the checks."""
    if not work.not_selected or finding.is_of_a_gate:
        return True
    if finding.cause is causes.CANNOT_FAIL and finding.about:
        return finding.about in work.names
    return any(finding.job in (check.job, *check.job.split("/")) for check in work.live)


def whole_logic(work: Work, others: Iterable[Finding]) -> Logic:
    """With the `others` that are of the selected checks."""
    hidden = (check for check in work.all_live if check.cannot_fail)
    findings = list(dict.fromkeys(check.void for check in work.all_live if check.void))
    findings += [*work.logic.findings, *map(_of_a_hidden_check, hidden), *others]
    selected = [finding for finding in findings if _is_selected(finding, work)]
    is_strict = work.options.fail_undecided
    not_played = [each._replace(gap=each.gap.under(is_strict)) for each in work.logic.not_played]
    return work.logic._replace(findings=selected, not_played=not_played)


def _covers(
    work: Work, live: Iterable[LiveCheck], known: Collection[str], sources: Sequence[Source]
) -> Iterator[Untried]:
    """What those steps, and the file's own that are not `known`, may cover."""
    for name, task in ((check.name, check.task) for check in live):
        yield from untried(name, task.script, task.folder, work.root, sources, task.uses)
    for step in (check.plan for check in work.all_listed if not check.continue_on_error):
        if isinstance(step, StepSettings) and step.name not in known:
            folder = os.path.relpath(step.folder, work.root)
            yield from untried(step.name, step.step, folder, work.root, sources)


def map_of(work: Work, mapper: Mapper, set_up: Collection[str]) -> GuardMap:
    """`set_up` names the steps that turned out to be no checks."""
    known = {*mapper.names, *set_up}
    # One that cannot fail guards nothing, and needs no run to show it.
    others = (c for c in work.all_live if c.name not in known and c.guards and not c.cannot_fail)
    return mapper.result(_covers(work, others, known, mapper.sources))


def _may_be_performed(work: Work, known: Collection[str]) -> set[Kind]:
    """By the words of the steps that no run has answered for. In doubt, too much."""
    steps: list[LiveCheck] = [c for c in (*work.all_live, *work.other_steps) if c.name not in known]
    # One that guards nothing for another reason than its event has a finding of its own.
    steps = [step for step in steps if step.guards or step.void]
    covers = list(_covers(work, steps, known, ()))
    if os.path.exists(os.path.join(work.root, PRE_COMMIT_CONFIG)):  # pre-commit.ci may run it
        covers += untried("", "pre-commit run", ".", work.root, ())
    kinds = {kind for cover in covers for kind in cover.duties}
    kinds |= {(_MAY_ALSO[d], f) for d, f in kinds if d in _MAY_ALSO and f in ("", "javascript")}
    unknown = (step.is_a_guess or step in work.other_steps for step in steps)
    has_unknown_rows = any(c.walked.leg.has_unknown_rows for c in work.all_live if c.walked)
    if (
        has_unknown_rows
        or any(unknown)
        or any(only_builds(step.task.name, step.task.script) for step in steps)
    ):
        kinds |= {(duty, "") for duty in Duty}
    return kinds


def _set_up(root: str, sources: Sequence[Source]) -> Iterator[tuple[Kind, str, str]]:
    """Each with the file that shows it, and a sentence."""
    for family in dict.fromkeys(source.family for source in sources):
        tests = [s.name for s in sources if s.family == family and Duty.TEST in s.duties]
        if tests and family not in _OFTEN_NO_TESTS:
            text = f"No pull request or push runs the tests of {few_of(tests, 1)}."
            yield (Duty.TEST, family), tests[0], text
    for tool, file in set_up_in(root):
        own = (source for source in sources if source.family == tool.family)
        if tool.has_duty and any(tool.duty in source.duties for source in own):
            text = f"{file} sets {tool.name} up, but no pull request or push fails on "
            text += f"{tool.duty.defect}."
            yield (tool.duty, tool.family), file, text


def not_performed(
    work: Work, mapper: Mapper | None = None, known: Collection[str] = ()
) -> Iterator[Finding]:
    """`known` names the steps that have been run, and whose duties the map so has."""
    has_other_ci = any(os.path.exists(os.path.join(work.root, name)) for name in _OTHER_PIPELINES)
    is_all_read = work.pipeline and work.pipeline.workflows and not work.pipeline.unread
    if work.not_selected or has_other_ci or not is_all_read or not work.is_whole:
        return
    done = _may_be_performed(work, known) | (mapper.performed if mapper else set())
    if mapper is None and any(duty is Duty.TEST for duty, _ in done):
        # A plan reads no source file unless it must.
        kinds = ((tool.duty, tool.family) for tool, _ in set_up_in(work.root) if tool.has_duty)
        if not any(done.isdisjoint({kind, (kind[0], "")}) for kind in kinds):
            return
    sources = [s for s in (mapper.sources if mapper else sources_in(work.root)) if not s.aside]
    for (duty, family), file, text in _set_up(work.root, sources):
        if done.isdisjoint({(duty, family), (duty, "")}):
            done.add((duty, family))
            where = Location(os.path.normpath(os.path.join(work.root, file)))
            yield Finding(file, where, causes.NOT_PERFORMED, text, about=duty.heading)
