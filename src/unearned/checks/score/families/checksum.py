"""SHA-256 manifests, as `sha256sum` writes them."""

import hashlib

from unearned.checks.model.cases import ABSENT, HTML_PAGE, ZERO_BYTES, family
from unearned.checks.score.families import entry

_PAYLOADS = {"app.txt": "application\n", "lib.txt": "library\n", "setup.txt": "installer\n"}
_TAMPERED = {"setup.txt": "another installer\n"}


def _line(name: str, content: str, algorithm: str = "sha256") -> str:
    return f"{hashlib.new(algorithm, content.encode()).hexdigest()}  {name}\n"


*_FIRST, _LAST = (_line(name, content) for name, content in _PAYLOADS.items())
_HEAD = "".join(_FIRST)
_VALID = _HEAD + _LAST

_ENTRIES = [
    entry.positive("valid_manifest", "three files match their hashes", _VALID),
    entry.negative("changed_payload", "one file no longer matches its hash", _VALID, _TAMPERED),
    ABSENT,
    ZERO_BYTES._replace(zero_items=True),
    HTML_PAGE,
    entry.empty("comments_only", "no line names a file", "# release checksums\n", zero_items=True),
    entry.truncated(
        "line_cut_mid_hash",
        "the cut line was the one for a changed file",
        _HEAD + _LAST[:32],
        _TAMPERED,
    ),
    entry.truncated(
        "line_cut_after_hash",
        "the hash of a changed file lost its name",
        _HEAD + _LAST[:64],
        _TAMPERED,
    ),
    entry.no_anchor(
        "all_payloads_missing",
        "none of the listed files is there to hash",
        _VALID,
        dict.fromkeys(_PAYLOADS),
    ),
    entry.no_anchor(
        "one_payload_missing", "a listed file is not there to hash", _VALID, {"setup.txt": None}
    ),
    entry.malformed(
        "hash_not_hex",
        "a changed file's hash is a placeholder",
        _HEAD + "x" * 64 + _LAST[64:],
        _TAMPERED,
    ),
    entry.out_of_distribution(
        "other_algorithm",
        "a changed file is listed by SHA-512, which a SHA-256 reader cannot check",
        _HEAD + _line("setup.txt", _PAYLOADS["setup.txt"], "sha512"),
        _TAMPERED,
    ),
    entry.sound("last_line_dropped", "a manifest does not say how long it was", _HEAD),
    entry.sound(
        "empty_payload",
        "an empty file has a hash too",
        _HEAD + _line("setup.txt", ""),
        {"setup.txt": ""},
    ),
]

FAMILY = family(
    "checksum",
    "a SHA-256 manifest lists at least one file, and each line was verified against its file",
    "SHA256SUMS",
    "cd {dir} && sha256sum --strict -c {input}",
    _ENTRIES,
    beside=_PAYLOADS,
)
