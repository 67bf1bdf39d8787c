"""Which suites exist, which are selected, and which can run."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from unearned.bench.artifacts.locate import why_missing
from unearned.bench.declarations import TIERS, USES, Check, Subject, Suite
from unearned.bench.suites import BUILT_IN
from unearned.errors import UnearnedError, require_count, suggest


class Selection(NamedTuple):
    select: Sequence[str] = ()
    tiers: Sequence[str] = ()
    only_available: bool = False
    include_introspective: bool = False
    sample: int | None = None
    seed: int | None = None
    uses: Sequence[str] = ()

    @property
    def narrowed(self) -> bool:
        return bool(self.select or self.tiers or self.sample or self.uses)


class Listing(NamedTuple):
    suites: Sequence[Suite]  # those that were selected
    reasons: Mapping[str, str | None]  # by name, why each cannot run
    registered: int


def registered(plugins: Iterable[str] = ()) -> list[Suite]:
    """The built-in suites, then those of the plugins, in the order of the tiers."""
    suites = {suite.name: suite for suite in BUILT_IN}
    for path in dict.fromkeys(plugins):
        from unearned.bench.plugins import load_plugin

        for suite in load_plugin(path):
            if suite.name in suites:
                raise UnearnedError(f"{path}: a suite named {suite.name!r} exists. Rename this one")
            suites[suite.name] = suite
    return sorted(suites.values(), key=lambda suite: TIERS.index(suite.tier))


def usable_checks(suite: Suite, subject: Subject) -> list[Check]:
    functions = subject.functions(suite.name)
    return [check for check in suite.checks if all(s in functions for s in check.surfaces)]


def why_no_surface(suite: Suite, subject: Subject) -> str | None:
    if usable_checks(suite, subject):
        return None
    wanted = dict.fromkeys(surface for check in suite.checks for surface in check.surfaces)
    lacking = [surface for surface in wanted if surface not in subject.functions(suite.name)]
    return f"the subject has no {' or '.join(lacking)} surface"


def why_no_data(suite: Suite) -> str | None:
    return "; ".join(filter(None, map(why_missing, suite.needs))) or None


def _runnable(suite: Suite, subjects: Sequence[Subject]) -> bool:
    if subjects and all(why_no_surface(suite, subject) for subject in subjects):
        return False
    try:
        return not why_no_data(suite)
    except UnearnedError:
        return True  # a broken override must show as an error, and not drop out of sight


def _named(suites: Sequence[Suite], pattern: str) -> list[Suite]:
    return [suite for suite in suites if fnmatchcase(suite.name, pattern)]


def _for_uses(suites: Sequence[Suite], uses: Sequence[str]) -> list[Suite]:
    return [suite for suite in suites if any(use in suite.uses for use in uses)]


def matching(suites: Sequence[Suite], selection: Selection) -> list[Suite]:
    """The suites that the patterns, tiers and uses name."""
    eligible = [s for s in suites if selection.include_introspective or s.tier != "introspective"]
    for tier in selection.tiers:
        if tier not in TIERS:
            raise UnearnedError(f"there is no tier {tier!r}. {suggest(tier, TIERS)}")
        if tier == "introspective" and not selection.include_introspective:
            raise UnearnedError("the introspective tier also needs --include-introspective")
    if selection.tiers:
        eligible = [suite for suite in eligible if suite.tier in selection.tiers]
    for use in selection.uses:
        if use not in USES:
            fix = "Repeat --use for each" if "," in use else suggest(use, USES)
            raise UnearnedError(f"there is no use {use!r}. {fix}")
    for pattern in selection.select:
        if not (named := _named(suites, pattern)):
            names = [suite.name for suite in suites]
            raise UnearnedError(f"no suite matches {pattern!r}. {suggest(pattern, names)}")
        if not _named(eligible, pattern):
            tier = named[0].tier
            hidden = tier == "introspective" and not selection.include_introspective
            fix = "--include-introspective" if hidden else f"--tier {tier}"
            raise UnearnedError(f"{pattern!r} matches only suites that are left out. Add {fix}")
        if selection.uses and not _for_uses(_named(eligible, pattern), selection.uses):
            raise UnearnedError(
                f"{pattern!r} matches no suite for {' or '.join(selection.uses)}. Leave out --use"
            )
    if selection.uses:
        eligible = _for_uses(eligible, selection.uses)
    patterns = selection.select or ("*",)
    return [suite for suite in eligible if any(fnmatchcase(suite.name, p) for p in patterns)]


def selected(
    suites: Sequence[Suite], selection: Selection, subjects: Sequence[Subject] = ()
) -> list[Suite]:
    chosen = matching(suites, selection)
    if selection.only_available:
        chosen = [suite for suite in chosen if _runnable(suite, subjects)]
    if selection.sample is None:
        if selection.seed is not None:
            raise UnearnedError("--seed has no effect by itself. Add --sample N")
        return chosen
    require_count("--sample", selection.sample, 1)
    from hashlib import sha256

    # Ranked by hash, because `random` does not promise the same draw on every Python.
    ranks = {s.name: sha256(f"{selection.seed or 0}:{s.name}".encode()).digest() for s in chosen}
    drawn = sorted(ranks, key=ranks.__getitem__)[: selection.sample]
    return [suite for suite in chosen if suite.name in drawn]
