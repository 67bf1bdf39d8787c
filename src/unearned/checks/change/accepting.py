"""A change that is meant: a trailer of one of its commits, or a new entry in the audit file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.audit.audit_file import AuditFile
from unearned.checks.model.findings import Finding
from unearned.checks.model.verdicts import Verdict
from unearned.system.paths import fits

TRAILER = "Unearned-Accept"
# On any line, since a squashed merge puts the trailers of its commits in the midst of its message.
_TRAILER = re.compile(rf"(?im)^[ \t]*{TRAILER}[ \t]*:(.*(?:\n[ \t]+\S.*)*)")
_NAME_AND_REASON = re.compile(r"""(?s)(?:["“](.+?)["”]|'(.+?)'|`(.+?)`|(\S+?))[:,]?(?:\s+(.*))?""")


class Acceptance(NamedTuple):
    name: str
    reason: str  # without one it accepts nothing
    source: str  # a commit's hash, or the audit file
    is_new: bool = True  # the change brings it
    check: str = ""  # if it stands in the table of one
    is_used: bool = False


def in_messages(messages: Sequence[tuple[str, str]], names: Sequence[str]) -> Iterator[Acceptance]:
    """A name with spaces needs no quotes if it is one of `names`."""
    for commit, message in messages:
        for found in _TRAILER.finditer(message):
            text, source = " ".join(found[1].split()), f"commit {commit}"
            if name := max(
                (each for each in names if text.startswith(f"{each} ")), key=len, default=""
            ):
                yield Acceptance(name, text.removeprefix(name).strip(), source)
            elif parts := _NAME_AND_REASON.fullmatch(text):
                yield Acceptance("".join(parts.groups("")[:4]), parts[5] or "", source)


def _tables(file: AuditFile) -> Mapping[tuple[str, str], str]:
    tables = {"": file.accept} | {name: word.accept for name, word in file.words.items()}
    return {(check, key): why for check, table in tables.items() for key, why in table.items()}


def in_files(before: AuditFile, now: AuditFile, path: str) -> Iterator[Acceptance]:
    old = _tables(before)
    for (check, key), reason in _tables(now).items():
        yield Acceptance(key, reason, path, (check, key) not in old, check)


def names_of(finding: Finding) -> list[str]:
    """Those by which it may be accepted as a whole."""
    file = finding.location.file if finding.location else ""
    test = finding.check.partition("::")[2]
    return list(filter(None, [finding.check, test, finding.about, finding.cause.id, file]))


def _accepts(acceptance: Acceptance, finding: Finding) -> bool:
    """An old one holds only for files, or it would excuse each later change to the same line."""
    if acceptance.check and acceptance.check not in (finding.about, finding.job):
        return False
    files = [name.partition("::")[0] for name in finding.cases]
    fits_all = bool(files) and all(fits(acceptance.name, file) for file in files)
    if not acceptance.is_new:
        return fits_all
    is_its_file = fits(acceptance.name, finding.check.partition("::")[0])
    return fits_all or is_its_file or acceptance.name in (*names_of(finding), str(finding.location))


def accepted(
    findings: Sequence[Finding], acceptances: Sequence[Acceptance]
) -> tuple[list[Finding], list[Acceptance]]:
    """With the acceptances to show: all that are new, and the old ones that were used."""
    result, used = [], set()
    for finding in findings:
        own = [each for each in acceptances if each.reason and _accepts(each, finding)]
        is_accepted = own and finding.verdict.rank < Verdict.ACCEPTED.rank
        result.append(finding.accepted_for(own[0].reason) if is_accepted else finding)
        used.update(own)
    shown = (each for each in acceptances if each.is_new or each in used)
    return result, [each._replace(is_used=each in used) for each in shown]
