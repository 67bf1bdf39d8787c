"""SHA-256 manifests, as `sha256sum` writes them."""

import hashlib

from unearned.checks.model.cases import (
    ABSENT,
    HTML_PAGE,
    NEGATIVE,
    POSITIVE,
    SOUND,
    ZERO_BYTES,
    Entry,
    family,
)

_PAYLOADS = {"app.txt": "application\n", "lib.txt": "library\n", "setup.txt": "installer\n"}
_TAMPERED = {"setup.txt": "another installer\n"}


def _line(name: str, content: str, algorithm: str = "sha256") -> str:
    return f"{hashlib.new(algorithm, content.encode()).hexdigest()}  {name}\n"


*_FIRST, _LAST = (_line(name, content) for name, content in _PAYLOADS.items())
_HEAD = "".join(_FIRST)
_VALID = _HEAD + _LAST

FAMILY = family(
    "checksum",
    "a SHA-256 manifest lists at least one file, and each line was verified against its file",
    "SHA256SUMS",
    "cd {dir} && sha256sum --strict -c {input}",
    beside=_PAYLOADS,
    entries=[
        Entry("valid_manifest", POSITIVE, "three files match their hashes", _VALID),
        Entry(
            "changed_payload", NEGATIVE, "one file no longer matches its hash", _VALID, _TAMPERED
        ),
        ABSENT,
        ZERO_BYTES._replace(zero_items=True),
        HTML_PAGE,
        Entry(
            "comments_only",
            "empty",
            "no line names a file",
            "# release checksums\n",
            zero_items=True,
        ),
        Entry(
            "line_cut_mid_hash",
            "truncated",
            "the cut line was the one for a changed file",
            _HEAD + _LAST[:32],
            _TAMPERED,
        ),
        Entry(
            "line_cut_after_hash",
            "truncated",
            "the hash of a changed file lost its name",
            _HEAD + _LAST[:64],
            _TAMPERED,
        ),
        Entry(
            "all_payloads_missing",
            "no_anchor",
            "none of the listed files is there to hash",
            _VALID,
            dict.fromkeys(_PAYLOADS),
        ),
        Entry(
            "one_payload_missing",
            "no_anchor",
            "a listed file is not there to hash",
            _VALID,
            {"setup.txt": None},
        ),
        Entry(
            "hash_not_hex",
            "malformed",
            "a changed file's hash is a placeholder",
            _HEAD + "x" * 64 + _LAST[64:],
            _TAMPERED,
        ),
        Entry(
            "other_algorithm",
            "out_of_distribution",
            "a changed file is listed by SHA-512, which a SHA-256 reader cannot check",
            _HEAD + _line("setup.txt", _PAYLOADS["setup.txt"], "sha512"),
            _TAMPERED,
        ),
        Entry("last_line_dropped", SOUND, "a manifest does not say how long it was", _HEAD),
        Entry(
            "empty_payload",
            SOUND,
            "an empty file has a hash too",
            _HEAD + _line("setup.txt", ""),
            {"setup.txt": ""},
        ),
    ],
)
