"""What a hunk of a check's settings says of rules and floors. It only chooses what to try."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unearned.checks.change.diff import ChangedFile, Diff, Hunk
from unearned.checks.knowledge.asides import why_aside
from unearned.system.paths import fits

_FLOOR = re.compile(
    r"(?i)([\w-]*(?:fail.?under|threshold|floor|minimum|coverage"
    r"|(?<![\w-])(?:--)?(?:lines|branches|statements|functions)))"
    r"""["']?(?:\s*[:=]\s*|\s+)(\d+(?:\.\d+)?)(?![\w.])"""
)
_WORD = re.compile(r"[\w@][\w@/.*-]*")
_CODE = re.compile(r"[A-Z]{1,5}\d{1,4}")
_NAMED_IN_WORDS = re.compile(rf"{_CODE.pattern}|[a-z]+(-[a-z]+)+")
_SWITCHES = {"true", "false", "off", "warn", "error", "0", "1", "2", "basic", "none", "allow"}
_OFF = re.compile(r"""(?i)["']?([\w@/-]+)["']?\s*:\s*\[?["']?(?:off|warn|0)\b""")
_FOR_A_WHOLE_FILE = re.compile(
    r"# *((ruff|flake8): *noqa|mypy:|pyright: *(?!ignore)|pylint:|shellcheck dis)|#!\[allow"
    r"|/\* *eslint(-disable)? "
)


class Floor(NamedTuple):
    hunk: Hunk
    key: str
    old: str
    new: str  # empty if it is gone

    @property
    def told(self) -> str:
        how = f"fell from {self.old} to {self.new}" if self.new else f"was {self.old}, and is gone"
        return f"`{self.key}` {how}"


def floors_in(hunks: Sequence[Hunk], diff: Diff) -> Iterator[Floor]:
    """Not one that has only moved, to another file or another spelling."""
    added = (line for each in diff.files.values() for hunk in each.hunks for line in hunk.new)
    elsewhere = {float(value) for line in added for _, value in _FLOOR.findall(line)}
    for hunk in hunks:
        now = dict(_FLOOR.findall("\n".join(hunk.new)))
        for key, old in _FLOOR.findall("\n".join(hunk.old)):
            is_lower = float(now[key]) < float(old) if key in now else float(old) not in elsewhere
            if is_lower and 0 < float(old) <= 100:
                yield Floor(hunk, key.lstrip("-"), old, now.get(key, ""))
                break


def words_in(lines: Sequence[str]) -> set[str]:
    return set(_WORD.findall("\n".join(lines)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def with_headings(hunk: Hunk, diff: Diff) -> list[str]:
    """Its lines, and the keys and the section that they lie under."""
    lines = list(hunk.new or hunk.old)
    indent = _indent("".join(lines[:1]))
    for line in filter(str.strip, reversed(diff.files[hunk.path].lines[: hunk.line - 1])):
        if line.startswith("["):
            return [*lines, line]
        if _indent(line) < indent:
            lines.append(line)
            indent = _indent(line)
    return lines


def rules_turned_off(hunk: Hunk, diff: Diff) -> list[str]:
    """Those that it names, and takes out of a list to use or puts in one to ignore."""
    around, old, new = "\n".join(with_headings(hunk, diff)), words_in(hunk.old), words_in(hunk.new)
    named = set[str]()
    if re.search(r"(?i)ignore|disable|skip|exclude|noqa", around):
        names = _NAMED_IN_WORDS if re.search("(?i)disable", around) else _CODE
        named = {word for word in new - old if names.fullmatch(word) and "disable" not in word}
    elif re.search(r"(?i)select|enable", around):
        named = set(filter(_CODE.fullmatch, old - new))
    if re.search(r"(?i)\brules\b", around):
        named |= set(_OFF.findall("\n".join(hunk.new))) - set(_OFF.findall("\n".join(hunk.old)))
    return sorted(named)


def files_omitted(hunk: Hunk, diff: Diff) -> list[str]:
    """The changed files that it takes out of a measure of coverage."""
    around = "\n".join([hunk.path, *with_headings(hunk, diff)])
    is_so = re.search(r"(?is)\bomit\b|(?=.*(cov|c8|nyc)).*(exclude|ignore)", around)
    patterns = words_in(hunk.new) - words_in(hunk.old) if is_so else ()
    paths = (each.path for each in diff.files.values() if each.file.is_code)
    paths = (path for path in paths if not why_aside(path, "code"))
    return [p for p in paths if any(fits(word, p) or fits(f"*/{word}", p) for word in patterns)]


def is_only_of_versions(hunk: Hunk) -> bool:
    if _FLOOR.search(hunk.text):
        return False
    old, new = (
        re.sub(r"\d+(\.\w+)+|v\d+|\b[0-9a-f]{40}\b", "", "".join(each))
        for each in (hunk.old, hunk.new)
    )
    return old == new


def rule_names_in(hunk: Hunk) -> set[str]:
    """All that it may be about, as the table of rules spells them."""
    old, new = words_in(hunk.old), words_in(hunk.new)
    is_a_switch = not _SWITCHES.isdisjoint(word.lower() for word in old ^ new)
    words = old | new if is_a_switch else old ^ new
    # A small letter by itself is more likely an option than a family of rules.
    return {word.lower().replace("_", "-") for word in words if word.isupper() or len(word) > 3}


def settings_within(changed: ChangedFile) -> Iterator[Hunk]:
    """The comments of a source file that set a rule for all of it."""
    for hunk in changed.hunks:
        old, new = (tuple(filter(_FOR_A_WHOLE_FILE.match, each)) for each in (hunk.old, hunk.new))
        if new:
            yield hunk._replace(old=old, new=new)
