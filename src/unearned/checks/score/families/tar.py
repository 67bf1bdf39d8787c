"""Uncompressed ustar archives."""

import tarfile

from unearned.checks.model.cases import ABSENT, HTML_PAGE, NOISE, ZERO_BYTES, family
from unearned.checks.score.families import entry

_BLOCK = 512
_RECORD = 20 * _BLOCK
_MEMBER = 3 * _BLOCK  # a header and two blocks of content


def _archive(*names: str) -> bytes:
    members = b""
    for name in names:
        header = tarfile.TarInfo(name)
        header.size = 2 * _BLOCK
        content = (f"{name}\n".encode() * header.size)[: header.size]
        members += header.tobuf(tarfile.USTAR_FORMAT) + content
    return members.ljust(_RECORD, b"\0")


_VALID = _archive("app.txt", "lib.txt", "setup.txt")


def _damaged(offset: int) -> bytes:
    return _VALID[:offset] + b"X" + _VALID[offset + 1 :]


_ENTRIES = [
    entry.positive("valid_archive", "three members and the end marker", _VALID),
    entry.negative("first_header_damaged", "the first header fails its checksum", _damaged(0)),
    ABSENT,
    ZERO_BYTES,
    HTML_PAGE,
    entry.empty(
        "zero_members", "an end marker with nothing before it", _archive(), zero_items=True
    ),
    entry.truncated("cut_in_first_header", "not even one header is whole", _VALID[:200]),
    entry.truncated(
        "cut_in_member",
        "the second member is shorter than its header says",
        _VALID[: _MEMBER + _BLOCK + 200],
    ),
    entry.truncated(
        "cut_in_second_header",
        "a member is announced, and then the file ends",
        _VALID[: _MEMBER + 200],
    ),
    entry.malformed(
        "second_header_damaged", "nothing after the first member can be trusted", _damaged(_MEMBER)
    ),
    entry.malformed("binary_noise", "the file is no archive", NOISE),
    entry.sound(
        "cut_between_members", "many writers leave out the end marker", _VALID[: 2 * _MEMBER]
    ),
]

FAMILY = family(
    "tar",
    "the archive is complete, and holds at least one member",
    "archive.tar",
    "tar -tf {input}",
    _ENTRIES,
)
