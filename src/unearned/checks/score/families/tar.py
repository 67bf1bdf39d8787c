"""Uncompressed ustar archives."""

import tarfile

from unearned.checks.model.cases import (
    ABSENT,
    HTML_PAGE,
    NEGATIVE,
    NOISE,
    POSITIVE,
    SOUND,
    ZERO_BYTES,
    Entry,
    family,
)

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


FAMILY = family(
    "tar",
    "the archive is complete, and holds at least one member",
    "archive.tar",
    "tar -tf {input}",
    [
        Entry("valid_archive", POSITIVE, "three members and the end marker", _VALID),
        Entry("first_header_damaged", NEGATIVE, "the first header fails its checksum", _damaged(0)),
        ABSENT,
        ZERO_BYTES,
        HTML_PAGE,
        Entry(
            "zero_members",
            "empty",
            "an end marker with nothing before it",
            _archive(),
            zero_items=True,
        ),
        Entry("cut_in_first_header", "truncated", "not even one header is whole", _VALID[:200]),
        Entry(
            "cut_in_member",
            "truncated",
            "the second member is shorter than its header says",
            _VALID[: _MEMBER + _BLOCK + 200],
        ),
        Entry(
            "cut_in_second_header",
            "truncated",
            "a member is announced, and then the file ends",
            _VALID[: _MEMBER + 200],
        ),
        Entry(
            "second_header_damaged",
            "malformed",
            "nothing after the first member can be trusted",
            _damaged(_MEMBER),
        ),
        Entry("binary_noise", "malformed", "the file is no archive", NOISE),
        Entry(
            "cut_between_members",
            SOUND,
            "many writers leave out the end marker",
            _VALID[: 2 * _MEMBER],
        ),
    ],
)
