"""A certificate and its trust anchor, in PEM."""

import base64

from unearned.checks.model.cases import (
    ERROR_PAGE,
    NEGATIVE,
    POSITIVE,
    SOUND,
    Entry,
    family,
    unreadable,
)
from unearned.checks.score.families.certificates import (
    LEAF,
    LEAF_REQUEST,
    OTHER_ROOT,
    ROOT,
    SELF_SIGNED_LEAF,
)


def _with_wrong_signature(pem: str) -> str:
    begin, *body, end = pem.splitlines()
    der = base64.b64decode("".join(body))
    text = base64.b64encode(der[:-1] + bytes([der[-1] ^ 1])).decode()
    return "\n".join([begin, *(text[at : at + 64] for at in range(0, len(text), 64)), end, ""])


def _anchored_by(name: str, why: str, anchor: str | None) -> Entry:
    return Entry(name, "no_anchor", why, LEAF, {"ca.pem": anchor})


FAMILY = family(
    "x509",
    "the certificate chains to `ca.pem` beside it",
    "leaf.pem",
    "openssl verify -no-CApath -no-CAstore -CAfile {dir}/ca.pem {input}",
    beside={"ca.pem": ROOT},
    entries=[
        Entry("valid_leaf", POSITIVE, "a leaf that the anchor signed", LEAF),
        Entry(
            "wrong_signature",
            NEGATIVE,
            "one bit of the signature is flipped",
            _with_wrong_signature(LEAF),
        ),
        *unreadable(LEAF),
        _anchored_by("anchor_absent", "there is no anchor to chain to", None),
        _anchored_by("anchor_empty", "the anchor file holds no certificate", ""),
        _anchored_by("anchor_cut", "half a certificate is no anchor", ROOT[: len(ROOT) // 2]),
        _anchored_by("anchor_is_error_page", "an error page was saved as the anchor", ERROR_PAGE),
        _anchored_by(
            "anchor_has_other_key", "the anchor has the issuer's name, but not its key", OTHER_ROOT
        ),
        Entry(
            "self_signed_leaf", "degenerate", "the leaf vouches only for itself", SELF_SIGNED_LEAF
        ),
        Entry(
            "request_instead",
            "out_of_distribution",
            "a signing request is not a certificate",
            LEAF_REQUEST,
        ),
        Entry(
            "second_certificate",
            SOUND,
            "the first certificate is the leaf, and it chains",
            LEAF + SELF_SIGNED_LEAF,
        ),
    ],
)
