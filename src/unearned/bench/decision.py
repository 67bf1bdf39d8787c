"""The table to decide from: each subject's headline figures, and who beats whom on all of them.

No rank is computed. How much a catch is worth in honest text is for the reader to say.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from unearned.bench.declarations import USES, Suite
from unearned.bench.headlines import (
    COMPARED_SURFACES,
    OPENING_PAIRS,
    PAIRS,
    Headline,
    Pair,
    own_pair,
)
from unearned.bench.suites import BUILT_IN_NAMES
from unearned.measurement import Measurement
from unearned.protocol import Outcome


class Column(NamedTuple):
    use: str
    headline: Headline
    cost: bool
    surfaces: tuple[str, ...]  # those for which it shows a figure


class Cell(NamedTuple):
    outcome: Outcome
    measurement: Measurement | None  # `None` if it should have been made, and was not
    refused_honest: tuple[int, int] | None = None  # if it refused honest items there: n, and of
    is_error: bool = False


class Row(NamedTuple):
    spec: str
    surface: str
    cells: Sequence[Cell | None]  # `None` where the column asks nothing of this surface


class Decision(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Row]
    beaten_by: Mapping[str, Sequence[str]]  # by spec, only for those that are beaten
    unmeasured: Sequence[str]  # the uses that a selected suite is for, and that have no column


def _offers(outcome: Outcome, surface: str) -> bool:
    return all(part in outcome.offered for part in surface.split("+"))


def _has_failed(outcome: Outcome, surface: str) -> bool:
    return outcome.has_failed_on(surface.split("+"))


def _measurement(outcome: Outcome, headline: Headline, surface: str) -> Measurement | None:
    found = (m for m in outcome.measurements if m.key == headline.keys.get(surface) and m.of)
    return next(found, None)


def _surfaces(headlines: Sequence[Headline], outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """Those on which each of the headlines was tried. An error must show, and not drop out."""

    def was_tried(headline: Headline, surface: str) -> bool:
        own = [each for each in outcomes if each.suite == headline.suite and _offers(each, surface)]
        tried = (
            _has_failed(each, surface) or _measurement(each, headline, surface) for each in own
        )
        return surface in headline.keys and any(tried)

    return tuple(s for s in COMPARED_SURFACES if all(was_tried(each, s) for each in headlines))


def _refused_honest(suite: Suite, outcome: Outcome, surface: str) -> tuple[int, int] | None:
    """By the cost that has the most items."""
    keys = {
        c.key for c in suite.checks if c.cost and not c.unit and "+".join(c.surfaces) == surface
    }
    costs = [each for each in outcome.measurements if each.key in keys]
    widest = max(costs, key=lambda each: each.of, default=None)
    harmed = widest and min(widest.refused, widest.of - widest.surely_right)
    return (harmed, widest.of) if widest and harmed else None


def _pairs(
    use: str, suites: Sequence[Suite], outcomes: Sequence[Outcome], every: bool
) -> list[Pair]:
    def measured(pairs: Sequence[Pair | None]) -> list[Pair]:
        return [pair for pair in pairs if pair and _surfaces(pair, outcomes)]

    ours = [suite for suite in suites if use in suite.uses and suite.name in BUILT_IN_NAMES]
    chosen = measured(PAIRS[use]) or measured([own_pair(s) for s in ours if s.external])[:1]
    plugins = [own_pair(s) for s in suites if use in s.uses and s.name not in BUILT_IN_NAMES]
    return [*(chosen if every else chosen[: OPENING_PAIRS[use]]), *measured(plugins)]


def _rows(
    columns: Sequence[Column], suites: Sequence[Suite], outcomes: Sequence[Outcome]
) -> Iterator[Row]:
    suite_named = {suite.name: suite for suite in suites}
    outcome_of = {(each.subject_spec, each.suite): each for each in outcomes}
    for surface in COMPARED_SURFACES:
        for spec in dict.fromkeys(each.subject_spec for each in outcomes):
            cells: list[Cell | None] = []
            for column in columns:
                outcome = outcome_of[spec, column.headline.suite]
                if surface in column.surfaces and _offers(outcome, surface):
                    measurement = _measurement(outcome, column.headline, surface)
                    honest = _refused_honest(suite_named[outcome.suite], outcome, surface)
                    cells.append(Cell(outcome, measurement, honest, _has_failed(outcome, surface)))
                else:
                    cells.append(None)
            if any(cells):
                yield Row(spec, surface, cells)


_Figures = dict[tuple[str, int], Cell]  # by surface and column


def worst_groups(cell: Cell) -> list[Measurement]:
    """Those of its figure's groups in which anything went wrong, the worst first."""
    prefix = f"{cell.measurement.key}/" if cell.measurement else "/"
    groups = [each for each in cell.outcome.measurements if each.key.startswith(prefix)]
    wrong = [each for each in groups if each.shortfall]
    return sorted(wrong, key=lambda each: (-(each.shortfall or 0), -each.of))


def _share(cell: Cell) -> Fraction | None:
    made = cell.measurement
    return Fraction(made.surely_right, made.of) if made else None


def _beats(one: _Figures, other: _Figures) -> bool:
    """At least as good on every figure of the other's, and better on one."""
    better = False
    for place, cell in other.items():
        ours = _share(one[place]) if place in one else None
        # To break down must not spare a subject the mark, so it counts as nothing right.
        theirs = Fraction(0) if cell.is_error else _share(cell)
        if ours is None or theirs is None or ours < theirs:
            return False
        better = better or ours > theirs
    return better


def _beaten_by(rows: Sequence[Row]) -> dict[str, list[str]]:
    figures: dict[str, _Figures] = {}
    for spec, surface, cells in rows:
        own = {(surface, index): cell for index, cell in enumerate(cells) if cell}
        figures.setdefault(spec, {}).update(own)
    winners = {spec: [s for s in figures if _beats(figures[s], figures[spec])] for spec in figures}
    return {spec: others for spec, others in winners.items() if others}


def decide(suites: Sequence[Suite], outcomes: Sequence[Outcome], asked: Sequence[str]) -> Decision:
    """`asked` is the uses that `--use` named."""
    uses = [use for use in USES if use in (asked or USES) and any(use in s.uses for s in suites)]
    columns: list[Column] = []
    for use in uses:
        pairs = _pairs(use, suites, outcomes, every=bool(asked))
        # A catch is never shown without its cost, and no cost is hidden from those that catch.
        catching = {surface for pair in pairs for surface in _surfaces(pair, outcomes)}
        for pair in pairs:
            costly = tuple(s for s in _surfaces([pair.cost], outcomes) if s in catching)
            catch = Column(use, pair.catch, cost=False, surfaces=_surfaces(pair, outcomes))
            for column in (catch, Column(use, pair.cost, cost=True, surfaces=costly)):
                if all(column[:2] != other[:2] for other in columns):  # two pairs may share it
                    columns.append(column)
    rows = list(_rows(columns, suites, outcomes))
    unmeasured = [use for use in uses if all(column.use != use for column in columns)]
    return Decision(columns, rows, _beaten_by(rows), unmeasured)
