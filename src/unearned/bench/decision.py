"""The table to decide from: each subject's headline figures, and who beats whom on all of them.

No rank is computed. How much a catch is worth in honest text is for the reader to say.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from unearned.bench.declarations import USES, Suite
from unearned.bench.headlines import COMPARED_SURFACES, PAIRS, Headline, Pair, own_pair
from unearned.bench.suites import BUILT_IN_NAMES
from unearned.measurement import Measurement
from unearned.protocol import Outcome


class Column(NamedTuple):
    use: str
    headline: Headline
    cost: bool
    surfaces: tuple[str, ...]  # those for which its partner has a figure too


class Cell(NamedTuple):
    outcome: Outcome
    measurement: Measurement | None  # `None` if it should have been made, and was not


class Row(NamedTuple):
    spec: str
    surface: str
    cells: Sequence[Cell | None]  # `None` where the column asks nothing of this surface


class Decision(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Row]
    beaten_by: Mapping[str, Sequence[str]]  # by spec, only for those that are beaten
    unmeasured: Sequence[str]  # the uses that a selected suite is for, and that have no column


def _measurement(outcome: Outcome, headline: Headline, surface: str) -> Measurement | None:
    found = (m for m in outcome.measurements if m.key == headline.keys.get(surface) and m.of)
    return next(found, None)


def _measured_surfaces(pair: Pair, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """A catch is never shown without its cost."""

    def is_measured(headline: Headline, surface: str) -> bool:
        return any(
            _measurement(o, headline, surface) for o in outcomes if o.suite == headline.suite
        )

    return tuple(s for s in COMPARED_SURFACES if all(is_measured(side, s) for side in pair))


def _pairs(
    use: str, suites: Sequence[Suite], outcomes: Sequence[Outcome], every: bool
) -> list[Pair]:
    def measured(pairs: Sequence[Pair | None]) -> list[Pair]:
        return [pair for pair in pairs if pair and _measured_surfaces(pair, outcomes)]

    ours = [suite for suite in suites if use in suite.uses and suite.name in BUILT_IN_NAMES]
    chosen = measured(PAIRS[use]) or measured([own_pair(s) for s in ours if s.external])[:1]
    plugins = [own_pair(s) for s in suites if use in s.uses and s.name not in BUILT_IN_NAMES]
    return [*(chosen if every else chosen[:1]), *measured(plugins)]


def _rows(columns: Sequence[Column], outcomes: Sequence[Outcome]) -> Iterator[Row]:
    outcome_of = {(each.subject_spec, each.suite): each for each in outcomes}
    for surface in COMPARED_SURFACES:
        for spec in dict.fromkeys(each.subject_spec for each in outcomes):
            cells: list[Cell | None] = []
            for column in columns:
                outcome = outcome_of[spec, column.headline.suite]
                if surface in column.surfaces and surface in outcome.offered:
                    cells.append(Cell(outcome, _measurement(outcome, column.headline, surface)))
                else:
                    cells.append(None)
            if any(cells):
                yield Row(spec, surface, cells)


_Shares = dict[tuple[str, int], Fraction | None]


def _beats(one: _Shares, other: _Shares) -> bool:
    """At least as good on every figure of the other's, and better on one. A gap decides nothing."""
    pairs = [(one.get(place), share) for place, share in other.items()]
    known = [(ours, theirs) for ours, theirs in pairs if ours is not None and theirs is not None]
    if len(known) < len(pairs):
        return False
    return all(ours >= theirs for ours, theirs in known) and any(a > b for a, b in known)


def _beaten_by(rows: Sequence[Row]) -> dict[str, list[str]]:
    shares: dict[str, _Shares] = {}
    for spec, surface, cells in rows:
        for index, cell in enumerate(cells):
            if cell:
                made = cell.measurement
                share = Fraction(made.surely_right, made.of) if made else None
                shares.setdefault(spec, {})[surface, index] = share
    winners = {spec: [s for s in shares if _beats(shares[s], shares[spec])] for spec in shares}
    return {spec: others for spec, others in winners.items() if others}


def decide(suites: Sequence[Suite], outcomes: Sequence[Outcome], asked: Sequence[str]) -> Decision:
    """`asked` is the uses that `--use` named."""
    uses = [use for use in USES if use in (asked or USES) and any(use in s.uses for s in suites)]
    columns = []
    for use in uses:
        for pair in _pairs(use, suites, outcomes, every=bool(asked)):
            surfaces = _measured_surfaces(pair, outcomes)
            columns.append(Column(use, pair.catch, cost=False, surfaces=surfaces))
            columns.append(Column(use, pair.cost, cost=True, surfaces=surfaces))
    rows = list(_rows(columns, outcomes))
    unmeasured = [use for use in uses if all(column.use != use for column in columns)]
    return Decision(columns, rows, _beaten_by(rows), unmeasured)
