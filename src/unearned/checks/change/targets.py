"""A file or a single test that is given its duty's defect, and the search for those that pass."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.change.sides import GreenCheck
from unearned.checks.guards.map.checking import may_swallow, went_on
from unearned.checks.guards.map.search import Answer, Group, Questions, sort_once
from unearned.checks.guards.planting import Named
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.knowledge.languages.language import OwnTest
from unearned.checks.knowledge.planting import FIRST, SECOND, TEST_MARKER, Addition
from unearned.checks.model.duties import Duty

MOST_RUNS = 10  # of one search


class Target(NamedTuple):
    path: str
    place: int = -1  # of a test, among those of its file
    test: OwnTest | None = None

    @property
    def name(self) -> str:
        """With no quotes around a test's title."""
        return "::".join((self.path, self.test.name.strip("\"'`"))) if self.test else self.path

    @property
    def own_name(self) -> str:
        """Of a test, without its file and its class."""
        return self.name.partition("::")[2].rpartition(".")[2]

    @property
    def key(self) -> str:
        return f"{self.path}/{self.place}"


def with_defects(duty: Duty, targets: Sequence[Target], check: GreenCheck) -> Scenario:
    """A file gets both of its defects, so that one rule which is off hides no loss."""
    planting, additions = check.planting, dict[str, list[Addition]]()
    for target in targets:
        planter = planting.planter(target.path)
        own = additions.setdefault(target.path, [])
        if target.test:
            own += planter.failing([target.place])
        else:
            own += planter.defect(duty, FIRST) + planter.defect(duty, SECOND)
    return planting.scenario(additions)


def _named(check: GreenCheck, run: Run, duty: Duty, targets: Sequence[Target]) -> Named:
    planting = check.planting
    marks = set(TEST_MARKER.findall("\n".join(run.printed)))
    own = [t.key for t in targets if (str(planting.sources[t.path].number), str(t.place)) in marks]
    if own:
        return Named(own)
    diagnosed, mentioned = planting.named(run, duty, (target.path for target in targets))
    paths = set(diagnosed or mentioned)
    return Named([target.key for target in targets if target.path in paths])


class Sorted(NamedTuple):
    rejected: list[Target]
    unknown: list[Target]


def sort_targets(
    check: GreenCheck, duty: Duty, targets: Sequence[Target], limit: int = MOST_RUNS
) -> Sorted:
    """The rest pass. One run does, if the check names all that it rejects."""
    by_key = {target.key: target for target in targets if check.may_see(target.path)}
    is_loose = may_swallow(check.seen)

    def with_defect(keys: Group, _: int) -> Answer:
        group = [by_key[key] for key in keys]
        run = check.run(with_defects(duty, group, check), duty.defect)
        if not run.attempt.rejected:
            return Answer(run.attempt.outcome)
        return Answer(
            run.attempt.outcome, _named(check, run, duty, group), is_loose and went_on(run)
        )

    questions = Questions(with_defect, lambda _: True, lambda _: "", True, True, trusts_names=True)
    result = sort_once(list(by_key), questions, limit)
    return Sorted(
        [target for key, target in by_key.items() if key in result.guarded],
        [target for key, target in by_key.items() if key in result.unknown],
    )
