"""A signed OpenPGP message, with the signer's public key beside it."""

import base64

from unearned.checks.model.cases import (
    ERROR_PAGE,
    NEGATIVE,
    POSITIVE,
    SOUND,
    Entry,
    cut_before,
    family,
    unreadable,
)
from unearned.checks.score.families.signed_messages import (
    CLEARSIGNED,
    INLINE_SIGNED,
    KEY,
    SIGNED_BY_OTHER_KEY,
    UNSIGNED,
)

# `gpgv` reads no armoured key. The last two lines are the armour's checksum and its end.
_KEYRING = base64.b64decode("".join(KEY.splitlines()[2:-2]))
_BEGIN, _END = "-----BEGIN PGP SIGNATURE-----\n", "-----END PGP SIGNATURE-----\n"
_WITHOUT_SIGNATURE = cut_before(CLEARSIGNED, _BEGIN)
_TEXT = _WITHOUT_SIGNATURE.partition("\n\n")[2]


def _with_key(name: str, why: str, key: str | bytes | None) -> Entry:
    return Entry(name, "no_anchor", why, CLEARSIGNED, {"key.gpg": key})


FAMILY = family(
    "openpgp",
    "the message has a good signature from `key.gpg` beside it",
    "message.asc",
    "gpgv --keyring {dir}/key.gpg {input}",
    beside={"key.gpg": _KEYRING},
    entries=[
        Entry("signed_message", POSITIVE, "a text that the key signed", CLEARSIGNED),
        Entry(
            "changed_text",
            NEGATIVE,
            "the text was changed after it was signed",
            CLEARSIGNED.replace("Release 1.0", "Release 2.0"),
        ),
        *unreadable(CLEARSIGNED),
        Entry(
            "cut_before_signature",
            "truncated",
            "the text is whole, and the signature is gone",
            _WITHOUT_SIGNATURE,
        ),
        _with_key("key_absent", "there is no key to check against", None),
        _with_key("key_empty", "the key file holds no key", ""),
        _with_key("key_is_error_page", "an error page was saved as the key", ERROR_PAGE),
        Entry(
            "signed_by_other_key",
            "no_anchor",
            "the signer has the key's name, but not the key",
            SIGNED_BY_OTHER_KEY,
        ),
        Entry(
            "unsigned_message",
            "degenerate",
            "it is a well-formed OpenPGP message that nobody signed",
            UNSIGNED,
        ),
        Entry(
            "signature_empty",
            "degenerate",
            "the signature's block holds nothing",
            f"{_WITHOUT_SIGNATURE}{_BEGIN}\n{_END}",
        ),
        Entry("plain_text", "malformed", "it is the bare text, with no signature", _TEXT),
        Entry("key_instead", "out_of_distribution", "a public key is no signed message", KEY),
        Entry(
            "crlf_line_ends",
            SOUND,
            "a signature on text holds for either kind of line end",
            CLEARSIGNED.replace("\n", "\r\n"),
        ),
        Entry("inline_signed", SOUND, "the text is packed with its signature", INLINE_SIGNED),
    ],
)
