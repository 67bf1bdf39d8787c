"""Rules and floors that a change has loosened. Words choose the defects, and runs decide."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from unearned.checks.change.comparison import Comparison, Proof
from unearned.checks.change.diff import Diff, Hunk
from unearned.checks.change.sides import GreenCheck
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.knowledge.kinds import is_among_tests
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.rules import INLINE_MARK, RULES, UNTESTED
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.system.paths import fits

_FLOOR = re.compile(
    r"(?i)([\w-]*(?:fail.?under|threshold|floor|minimum|coverage"
    r"|(?<![\w-])(?:--)?(?:lines|branches|statements|functions)))"
    r"""["']?(?:\s*[:=]\s*|\s+)(\d+(?:\.\d+)?)(?![\w.])"""
)
_WORD = re.compile(r"[\w@][\w@/.*-]*")
_CODE = re.compile(r"[A-Z]{1,5}\d{1,4}")
_SWITCHES = {"true", "false", "off", "warn", "error", "0", "1", "2", "basic", "none", "allow"}
_TURNS_OFF = re.compile(r"""(?i)["']?([\w@/-]+)["']?\s*:\s*\[?["']?(off|warn|0)\b""")
_OF_A_WHOLE_FILE = re.compile(
    r"^(#|//|/\*) *((ruff|flake8): *noqa|(mypy|pyright|pylint):|eslint|shellcheck dis)|^#!\[allow"
)
_MOST_RULES = 6  # for one check
_MOST_FUNCTIONS = 1024
_GROWTH = 4
_NOT_SHOWN = "No defect was found that it lets through."


class Floor(NamedTuple):
    hunk: Hunk
    key: str
    old: str
    new: str  # empty if it is gone

    @property
    def told(self) -> str:
        return (
            f"`{self.key}` fell from {self.old} to {self.new}" if self.new else f"`{self.key}` went"
        )


def floors_in(hunks: Sequence[Hunk], diff: Diff) -> Iterator[Floor]:
    """Not one that has only moved, to another file or another spelling."""
    added = "\n".join(
        line for each in diff.files.values() for hunk in each.hunks for line in hunk.new
    )
    elsewhere = {float(value) for _, value in _FLOOR.findall(added)}
    for hunk in hunks:
        now = dict(_FLOOR.findall("\n".join(hunk.new)))
        for key, value in _FLOOR.findall("\n".join(hunk.old)):
            is_lower = (
                float(now[key]) < float(value) if key in now else float(value) not in elsewhere
            )
            if is_lower and 0 < float(value) <= 100:
                yield Floor(hunk, key.lstrip("-"), value, now.get(key, ""))
                break


def _words(lines: Sequence[str]) -> set[str]:
    return set(_WORD.findall("\n".join(lines)))


def _heading(hunk: Hunk, diff: Diff) -> str:
    """Its lines, with the keys and the section that they lie under."""
    lines, indent = list(hunk.new or hunk.old), len((hunk.new or hunk.old or ("",))[0])
    indent -= len((hunk.new or hunk.old or ("",))[0].lstrip())
    for line in reversed(diff.files[hunk.path].lines[: hunk.line - 1]):
        own = len(line) - len(line.lstrip())
        if line.strip() and (own < indent or line.startswith("[")):
            lines.append(line)
            indent = own
            if line.startswith("["):
                break
    return "\n".join(lines)


def rules_turned_off(hunk: Hunk, diff: Diff) -> list[str]:
    """Those that it names, and takes out of a list to use or puts in one to ignore."""
    heading, old, new = _heading(hunk, diff), _words(hunk.old), _words(hunk.new)
    named = set[str]()
    if re.search(r"(?i)ignore|disable|skip|exclude", heading):
        named |= new - old
    elif re.search(r"(?i)select|enable", heading):
        named |= old - new
    before = {name for name, _ in _TURNS_OFF.findall("\n".join(hunk.old))}
    is_of_rules = re.search(r"(?i)\brules\b", heading)
    off = {name for name, _ in _TURNS_OFF.findall("\n".join(hunk.new)) if is_of_rules} - before
    return sorted({word for word in named if _CODE.fullmatch(word)} | off)


def _names_in(hunk: Hunk) -> set[str]:
    """Of the rules that it may be about, as the table of rules spells them."""
    old, new = _words(hunk.old), _words(hunk.new)
    is_a_switch = not _SWITCHES.isdisjoint(word.lower() for word in old ^ new)
    words = old | new if is_a_switch else old ^ new
    # A small letter by itself is more likely an option than a family of rules.
    return {word.lower().replace("_", "-") for word in words if word.isupper() or len(word) > 3}


def _with_code(template: str, path: str, check: GreenCheck) -> Scenario:
    planting = check.planting
    return planting.scenario({path: [planting.planter(path).code(template)]})


def _untested(language: str, count: int) -> str:
    return "".join(UNTESTED[language].replace("{i}", str(number)) for number in range(count))


class Loosened:
    def __init__(self, comparison: Comparison, check: GreenCheck) -> None:
        """`check` is the base's."""
        self._comparison, self._check, self._diff = comparison, check, comparison.diff
        self._hunks = list(comparison.scope.hunks_about(check))

    def _places(self, hunk: Hunk) -> list[Source]:
        """Files of both sides that the check reads. First come those that the hunk names."""
        head, base = self._comparison.head, self._comparison.base
        words = [word for word in _WORD.findall(_heading(hunk, self._diff)) if len(word) > 3]
        patterns = {hunk.path, *words, *(f"{word.replace('.', '/')}.*" for word in words)}
        patterns |= {word.removesuffix(".*").replace(".", "/") for word in words}

        def oddness(source: Source) -> tuple[bool, bool, bool]:
            is_named = any(fits(p, source.name) or fits(f"*/{p}", source.name) for p in patterns)
            is_special = os.path.basename(source.path).startswith("_") or source.path.endswith(
                (".pyi", ".d.ts")
            )
            return not is_named, is_among_tests(source.path), is_special

        old_paths = {s: self._diff.old_path(s.path) for s in head.sources if not s.aside}
        own = [s for s, old in old_paths.items() if old in self._check.read and old in base.source]
        return sorted(own, key=oddness)

    def _prove(
        self, hunk: Hunk, source: Source, duty: Duty, template: str, what: str, why: str
    ) -> bool:
        comparison, check = self._comparison, self._check
        at_base = _with_code(template, self._diff.old_path(source.path), check)
        what = f"{what} in {source.name}"
        proof = comparison.passes(partial(_with_code, template, source.path), what, duty, [source])
        if proof is None or not comparison.rejects(comparison.base, check, at_base, what):
            return False
        text = f"{why}At the base, `{check.name}` rejects {what}. Now CI passes it."
        command, name = check.command(at_base), check.check.name
        proof = proof._replace(doubt="") if not comparison.head.untried else proof
        comparison.found(
            hunk.path, hunk, causes.LOOSENED, text, proof, command, [source.path], name
        )
        return True

    def _ask(self, hunk: Hunk, text: str) -> None:
        self._comparison.found(hunk.path, hunk, causes.LOOSENED, text, Proof(None, _NOT_SHOWN))

    def _fewest_rejected(self, source: Source) -> int:
        """The number of untested functions that takes the base under its floor, or else 0."""

        def is_rejected(count: int) -> bool:
            path = self._diff.old_path(source.path)
            scenario = _with_code(_untested(source.language, count), path, self._check)
            return self._check.run(scenario, "code that no test runs").attempt.rejected

        passed, count = 0, 1
        while not is_rejected(count):
            passed, count = count, count * _GROWTH
            if count > _MOST_FUNCTIONS:
                return 0
        while count - passed > max(1, count // 8):
            middle = (passed + count) // 2
            passed, count = (passed, middle) if is_rejected(middle) else (middle, count)
        return count

    def compare_floors(self) -> None:
        if Duty.TEST not in self._check.duties:
            return
        for floor in floors_in(self._hunks, self._diff):
            if self._comparison.has_found([floor.hunk]):
                continue
            places = (s for s in self._places(floor.hunk) if not is_among_tests(s.path))
            source = next((each for each in places if each.language in UNTESTED), None)
            if source and (count := self._fewest_rejected(source)):
                what = "a function" if count == 1 else f"{count} functions"
                template, why = _untested(source.language, count), f"{floor.told}. "
                if self._prove(
                    floor.hunk, source, Duty.TEST, template, f"{what} that no test runs", why
                ):
                    continue
            self._ask(floor.hunk, f"{floor.told}.")

    def _of_whole_files(self) -> Iterator[Hunk]:
        for changed in self._diff.files.values():
            for hunk in changed.hunks if changed.old_path in self._check.read else ():
                lines = tuple(filter(_OF_A_WHOLE_FILE.search, hunk.new))
                if changed.file.is_code and any(
                    not INLINE_MARK.fullmatch(line) or "lint:" in line or "shellcheck" in line
                    for line in lines
                ):
                    yield hunk._replace(
                        old=tuple(filter(_OF_A_WHOLE_FILE.search, hunk.old)), new=lines
                    )

    def compare_rules(self) -> None:
        duties, left = self._check.duties - {Duty.TEST, Duty.FORMAT}, _MOST_RULES
        for hunk in (*self._hunks, *self._of_whole_files()) if duties else ():
            names = _names_in(hunk)
            rules = [r for r in RULES if r.duty in duties and any(map(r.is_named, names))]
            places = self._places(hunk) if rules else []
            tried = []
            for rule in rules:
                own = (s for s in places if s.language == rule.language and rule.duty in s.duties)
                source = next(own, None)
                if source and left and not self._comparison.has_found([hunk]):
                    left -= 1
                    what = f"code that breaks {rule.name}"
                    self._prove(hunk, source, rule.duty, rule.template, what, "")
                    tried.append(rule)
            off = rules_turned_off(hunk, self._diff) if self._diff.files[hunk.path].old_path else []
            if off := [word for word in off if not any(r.is_named(word.lower()) for r in tried)]:
                self._ask(hunk, f"It turns off {', '.join(off)}.")
