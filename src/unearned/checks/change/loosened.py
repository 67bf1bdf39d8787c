"""A rule or a floor that is looser: code that breaks just that one is given to both sides."""

import os
import re
from collections.abc import Sequence
from functools import partial

from unearned.checks.change import settings
from unearned.checks.change.blame import likeliest
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import Hunk
from unearned.checks.change.sides import GreenCheck
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.knowledge.kinds import Role, is_among_tests
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.rules import RULES, UNTESTED, Rule
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.system.paths import fits

_MOST_RULES = 6  # for one check
_GROWTH = 4
_MOST_FUNCTIONS = _GROWTH**5
_COVERAGE = re.compile(r"--cov\b|\bcoverage (report|run)|check-coverage|fail.under|\b(c8|nyc) ")
_WARNING = re.compile(r"\bwarn(ing)?\b")
_NOT_SHOWN = "No defect was found that it lets through."


def _with_code(template: str, path: str, check: GreenCheck) -> Scenario:
    planting = check.planting
    return planting.scenario({path: [planting.planter(path).code(template)]})


def _untested(language: str, count: int) -> str:
    return "".join(UNTESTED[language].replace("{i}", str(number)) for number in range(count))


class Loosened:
    def __init__(self, comparison: Comparison, check: GreenCheck) -> None:
        """`check` is the base's."""
        self._comparison, self._check, self._diff = comparison, check, comparison.diff
        hunks = comparison.scope.hunks_about(check)
        own = (h for h in hunks if self._diff.files[h.path].file.role is not Role.BOOKKEEPING)
        self._hunks = [hunk for hunk in own if not settings.is_only_of_versions(hunk)]
        self._rules_left = _MOST_RULES
        self._shown = {hunk for hunk in self._hunks if comparison.has_found([hunk])}

    def _places(self, hunk: Hunk) -> list[Source]:
        """Files of both sides that the check reads. First come those that the hunk names."""
        head, base = self._comparison.head, self._comparison.base
        words = [
            w for w in settings.words_in(settings.with_headings(hunk, self._diff)) if len(w) > 3
        ]
        modules = [word.removesuffix(".*").replace(".", "/") for word in words]
        patterns = {hunk.path, *words, *modules, *(f"{module}.*" for module in modules)}

        def oddness(source: Source) -> tuple[bool, bool, bool]:
            is_named = any(fits(p, source.name) or fits(f"*/{p}", source.name) for p in patterns)
            name = os.path.basename(source.path)
            is_special = name.startswith("_") or name.endswith((".pyi", ".d.ts"))
            return not is_named, is_among_tests(source.path), is_special

        old_paths = {s: self._diff.old_path(s.path) for s in head.sources if not s.aside}
        own = [s for s, old in old_paths.items() if old in self._check.read and old in base.source]
        return sorted(own, key=oddness)

    def _has_another_tool(self, duty: Duty) -> bool:
        """No two have the same rules."""
        now = {tool for check in self._comparison.head.green for tool in check.seen.tools}
        own = {tool for tool in self._check.seen.tools if tool.has_duty and tool.duty is duty}
        return bool(own) and now.isdisjoint(own)

    def _prove(self, hunk: Hunk, source: Source, rule: Rule, what: str, why: str = "") -> bool:
        check, what = self._check, f"{what} in {source.name}"
        at_base = _with_code(rule.template, self._diff.old_path(source.path), check)
        planted = partial(_with_code, rule.template, source.path)
        if proof := self._comparison.loss(check, at_base, planted, what, rule.duty, [source]):
            text = f"{why}At the base, `{check.name}` rejects {what}. Now CI passes it."
            if rule.duty is not Duty.TEST and self._has_another_tool(rule.duty):
                proof = proof._replace(doubt="Another tool has taken its place.")
            self._shown.add(hunk)
            self._comparison.found(hunk.path, hunk, causes.LOOSENED, text, proof)
        return proof is not None

    def _fewest_rejected(self, source: Source) -> int:
        """About how many untested functions take the base under its floor. 0 if none do."""

        def is_rejected(count: int) -> bool:
            path = self._diff.old_path(source.path)
            scenario = _with_code(_untested(source.language, count), path, self._check)
            return self._check.run(scenario, "code that no test runs").attempt.rejected

        if not is_rejected(1) and not is_rejected(_MOST_FUNCTIONS):
            return 0
        passed, count = 0, 1
        while not is_rejected(count):
            passed, count = count, count * _GROWTH
        while count - passed > max(1, count // 8):
            middle = (passed + count) // 2
            passed, count = (passed, middle) if is_rejected(middle) else (middle, count)
        return count

    def _lets_more_through(self, hunk: Hunk, why: str) -> bool:
        places = (each for each in self._places(hunk) if not is_among_tests(each.path))
        source = next((each for each in places if each.language in UNTESTED), None)
        if source is None or not (count := self._fewest_rejected(source)):
            return False
        rule = Rule(source.language, Duty.TEST, "coverage", _untested(source.language, count))
        what = f"{'a function' if count == 1 else f'{count} functions'} that no test runs"
        return self._prove(hunk, source, rule, what, why)

    def compare_floors(self) -> None:
        """A floor is lost too if the command that holds it is changed."""
        comparison = self._comparison
        if Duty.TEST not in self._check.duties or comparison.has_found(self._hunks):
            return
        floors = list(settings.floors_in(self._hunks, self._diff))
        for floor in floors:
            if not self._lets_more_through(floor.hunk, f"{floor.told}. "):
                comparison.ask(floor.hunk, causes.LOOSENED, f"{floor.told}. {_NOT_SHOWN}")
        others = (h for h in self._hunks if _COVERAGE.search(h.text) and not floors)
        if hunk := likeliest(others, (), self._check.check):
            self._lets_more_through(hunk, "")

    def _try(self, hunk: Hunk, rules: Sequence[Rule]) -> list[Rule]:
        """Until one shows a loss. It gives those that the base passes too."""
        places, were_off = self._places(hunk) if rules else [], []
        for rule in rules:
            own = (s for s in places if s.language == rule.language and rule.duty in s.duties)
            source, what = next(own, None), f"code that breaks {rule.name}"
            if source is None or not self._rules_left or hunk in self._shown:
                continue
            self._rules_left -= 1
            at_base = _with_code(rule.template, self._diff.old_path(source.path), self._check)
            if self._check.run(at_base, what).passed:
                were_off.append(rule)
            else:
                self._prove(hunk, source, rule, what)
        return were_off

    def _compare_named_rules(self, hunk: Hunk) -> None:
        names, off = settings.rule_names_in(hunk), settings.rules_turned_off(hunk, self._diff)
        rules = [r for r in RULES if r.duty in self._check.duties and any(map(r.is_named, names))]
        were_off = self._try(hunk, rules)
        off = [name for name in off if not any(rule.is_named(name.lower()) for rule in were_off)]
        is_its = any(self._is_of_its_tools(hunk, duty) for duty in (Duty.LINT, Duty.TYPE))
        if off and is_its and self._diff.old_path(hunk.path):
            text = f"It turns off {', '.join(off)}. {_NOT_SHOWN}"
            self._comparison.ask(hunk, causes.LOOSENED, text)

    def _no_longer_errors(self, source: Source, duty: Duty) -> list[Rule]:
        """All the rules are broken at once on both sides, to see which of them each one names."""
        rules = [r for r in RULES if r.language == source.language and r.duty is duty]
        template = "".join(r.template.replace("{n}", f"{{n}}{at:03}") for at, r in enumerate(rules))

        def told_by(check: GreenCheck, path: str) -> list[str]:
            return check.news_in(check.run(_with_code(template, path, check), "every rule")).split(
                "\n"
            )

        twins = self._comparison.scope.twins(self._check)
        now = [line for c in twins if source.path in c.read for line in told_by(c, source.path)]
        errors = settings.words_in([line.lower() for line in now if not _WARNING.search(line)])
        old_path = self._diff.old_path(source.path)
        before = settings.words_in([line.lower() for line in told_by(self._check, old_path)])
        return [rule for rule in rules if rule.is_among(before) and not rule.is_among(errors)]

    def _is_of_its_tools(self, hunk: Hunk, duty: Duty) -> bool:
        own = (tool for tool in self._check.seen.tools if tool.has_duty and tool.duty is duty)
        names = "|".join(tool.settings for tool in own)
        around = "\n".join([hunk.path, *hunk.old, *settings.with_headings(hunk, self._diff)])
        return bool(names and re.search(names, around))

    def _compare_all_rules(self, hunk: Hunk, duty: Duty) -> None:
        """For settings that name none, such as `--fix` or a preset."""
        languages = {rule.language for rule in RULES if rule.duty is duty}
        places = (s for s in self._places(hunk) if s.language in languages and duty in s.duties)
        if source := next(places, None):
            self._rules_left = _MOST_RULES
            self._try(hunk, self._no_longer_errors(source, duty))

    def compare_rules(self) -> None:
        files = (each for each in self._diff.files.values() if each.old_path in self._check.read)
        own = [
            hunk for each in files if each.file.is_code for hunk in settings.settings_within(each)
        ]
        for hunk in (*self._hunks, *own):
            self._compare_named_rules(hunk)
        for duty in sorted(self._check.own_duties & {Duty.LINT, Duty.TYPE}):
            hunks = [hunk for hunk in self._hunks if self._is_of_its_tools(hunk, duty)]
            first = likeliest(hunks, (), self._check.check)
            if first and not self._comparison.has_found(hunks):
                self._compare_all_rules(first, duty)
