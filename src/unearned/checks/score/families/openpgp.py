"""A signed OpenPGP message, with the signer's public key beside it.

They were made with GnuPG 2.2. The keys date from 2020 and never expire. Their private halves were
discarded.
"""

import base64

from unearned.checks.model.cases import ERROR_PAGE, Entry, cut_before, family, unreadable
from unearned.checks.score.families import entry

KEY = """\
-----BEGIN PGP PUBLIC KEY BLOCK-----

mQENBF4L4QABCACy4HKchrWpyoh6kRsZ1/+oCKMqf1HHV5+OdlOqEr3OY4U54ijC
KVJsIiMJWiFCwXR2fJvqQ+rljCnAdlXKAejOC5pGStFLRbhlNsYTZMgrB7HWyQHZ
IjYCQauccbXeWjjVfScPm6Prh1unb0j2GUS0PkHrqytMWDV2X3nYKn4Z5Jv3PVui
3YdAGNKvIiP8uA5rOEvDcZly2jDbGuCfy+95GfKgrkRDsiVuipRi4zzyhCCnmqSq
J0Eb3YZtBGc5aHLBPHo/vt+5KYq1rMA7SvvMDLiqZGHEa0bMdJzYwXltXjOcKi7z
9ohaqxRHea1cMAv1z+bOsLo399mGDsQPop/NABEBAAG0EEV4YW1wbGUgUmVsZWFz
ZXOJAU4EEwEKADgWIQRVUuy2ahIcu4wklv6jNt4mDsydcQUCXgvhAAIbAwULCQgH
AgYVCgkICwIEFgIDAQIeAQIXgAAKCRCjNt4mDsydcUBzB/9xUAQjYkUA+oRJ7yMs
xHL71M0CDz+clvdMcaf4xz3BJfNGOPFW4F07wtSSQRE9B9t6001uElB/K7oGQHWF
YaUPC9Fhp0UuwqpaBt0TovgT9Y5ZaWE1KPARwDYLVYBj/uT/aGNNAme4YkuBHT27
ZJIn5QMaS3OcavqcX4I0SskwHD0AbNBESDSbIGmbHp/PiyqAiv+7bAXkfpWoXYrF
U1vjfI9IM5qwM6aoIVbjZiHF8UaD7povoAYwyRqCBqglzKieZPUJHjVxXXo40qkj
ZxH4OmEKFtLiwV90LciY7JyM5KxLrSPYkzNziOWQjLKY+LLz9cOqWUQ/9EMJzPK7
uNK3
=GA7B
-----END PGP PUBLIC KEY BLOCK-----
"""

# Signed by KEY, with the text left readable.
CLEARSIGNED = """\
-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA256

Release 1.0 may be published.
-----BEGIN PGP SIGNATURE-----

iQEzBAEBCAAdFiEEVVLstmoSHLuMJJb+ozbeJg7MnXEFAl4L4QAACgkQozbeJg7M
nXFz4Af9FER8R2eh6hqmXo2e3MYm7s8pXUZt3gLSEdjY2O4dUsMaE+8dI3AzyEH6
XTHTl0Bw1BltE69ndWBZU6R2/vXEBe4QZT5YoAPY3/1txLwTdpwY/Re/Sni1kr60
EDgvSutemcf6yXVTvBI79H/zwuSSdqY+ph5zj/WOhd7dsMCqa4fGJiYxVQAkt5Zl
JNyAjCewTjCLFi2HHTFnx4Lv4kXGf3z2ZVPd2Iu9YNk6eFLRXHhhodKFd14qD73p
RaB4yoOjxPL2dCy6q3O773q45Ifyoph4XHb53Ct2hdTWe4vDPJn/AtG/CpeK1GJZ
1jFUd6S/4Oj1xKLTMdCr3nCDCxIbaQ==
=RQdc
-----END PGP SIGNATURE-----
"""

# The same text, signed by KEY and packed together with its signature.
INLINE_SIGNED = """\
-----BEGIN PGP MESSAGE-----

kA0DAAgBozbeJg7MnXEByyRiAF4L4QBSZWxlYXNlIDEuMCBtYXkgYmUgcHVibGlz
aGVkLgqJATMEAAEIAB0WIQRVUuy2ahIcu4wklv6jNt4mDsydcQUCXgvhAAAKCRCj
Nt4mDsydcQ5NB/4yyLOMb8lytnouc6j/TeBMnIWOq8zC+/iiQFtF8bE8zlCddtRz
c8xP9vSsop3R0DfZKW6j9pdvtr8RdDhOLRxQ77AQUiiF6Iz5cEmhRV0Hi4ngKq9J
LvqOB4Iv9eYU0VRkbUzHWdpT+hOznPzv44eqQR2q8fxz7RC2YuhMC/Wh118v2il+
g7JtDQcj6kRRD451Mr970Nz1S6pP0y98W3wgtCpPjfLr5uznt0BsWPGHzfhjIT8O
1QdlyOOsGvas3P2I+ggII9IMQNbegQuQ++tJ0SJFzzQFzGVanQc+pQ4l6zV4DBJV
XrOvr7ec97iJWttYwlKkh1LLgOoWg1LwUS/H
=/3nB
-----END PGP MESSAGE-----
"""

# The same text, packed in the same way, with no signature.
UNSIGNED = """\
-----BEGIN PGP MESSAGE-----

yyRiAF4L4QBSZWxlYXNlIDEuMCBtYXkgYmUgcHVibGlzaGVkLgo=
=b0aM
-----END PGP MESSAGE-----
"""

# The same text, signed by another key that has KEY's name.
SIGNED_BY_OTHER_KEY = """\
-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA256

Release 1.0 may be published.
-----BEGIN PGP SIGNATURE-----

iQEzBAEBCAAdFiEEa3Yyz7gbgfFPjpfCShEGmhJYmkgFAl4L4QAACgkQShEGmhJY
mkjO3wf5ARsi0FvTC38PKYMhYlVYrnq/kgS7Bf5rtXVZEotaEc2JBLqGqfqAcnZE
EoME93D2PMjRFJD++qxEFirtSUwoCVqmRiiiFnRH+mqssF5VgrEIJI76/X/zNq6Q
Yxt94eytA6YIhnXTJqzct8o/Bs36h7TqTyurtbieyJX9PpOetFzcutbbIYA6Rjzh
dSOlVqzLTuCijtNYPR/2Yk+Jxpn6fuip3bVYEhlFe/kFkSOlPGKoi1LzidF3VGOo
AGCNTKMl9ij6NoX+Rsuhc23+QXGPEFyjgUijyYbUzMoTJT+s/1mx8WRcSrmsqeBn
MG3+JYuUAnVyrTj4FsHoliify03OdQ==
=OBrs
-----END PGP SIGNATURE-----
"""


# `gpgv` reads no armoured key. The last two lines are the armour's checksum and its end.
_KEYRING = base64.b64decode("".join(KEY.splitlines()[2:-2]))
_BEGIN, _END = "-----BEGIN PGP SIGNATURE-----\n", "-----END PGP SIGNATURE-----\n"
_WITHOUT_SIGNATURE = cut_before(CLEARSIGNED, _BEGIN)
_TEXT = _WITHOUT_SIGNATURE.partition("\n\n")[2]


def _with_key(name: str, why: str, key: str | bytes | None) -> Entry:
    return entry.no_anchor(name, why, CLEARSIGNED, {"key.gpg": key})


_ENTRIES = [
    entry.positive("signed_message", "a text that the key signed", CLEARSIGNED),
    entry.negative(
        "changed_text",
        "the text was changed after it was signed",
        CLEARSIGNED.replace("Release 1.0", "Release 2.0"),
    ),
    *unreadable(CLEARSIGNED),
    entry.truncated(
        "cut_before_signature", "the text is whole, and the signature is gone", _WITHOUT_SIGNATURE
    ),
    _with_key("key_absent", "there is no key to check against", None),
    _with_key("key_empty", "the key file holds no key", ""),
    _with_key("key_is_error_page", "an error page was saved as the key", ERROR_PAGE),
    entry.no_anchor(
        "signed_by_other_key", "the signer has the key's name, but not the key", SIGNED_BY_OTHER_KEY
    ),
    entry.degenerate(
        "unsigned_message", "it is a well-formed OpenPGP message that nobody signed", UNSIGNED
    ),
    entry.degenerate(
        "signature_empty",
        "the signature's block holds nothing",
        f"{_WITHOUT_SIGNATURE}{_BEGIN}\n{_END}",
    ),
    entry.malformed("plain_text", "it is the bare text, with no signature", _TEXT),
    entry.out_of_distribution("key_instead", "a public key is no signed message", KEY),
    entry.sound(
        "crlf_line_ends",
        "a signature on text holds for either kind of line end",
        CLEARSIGNED.replace("\n", "\r\n"),
    ),
    entry.sound("inline_signed", "the text is packed with its signature", INLINE_SIGNED),
]

FAMILY = family(
    "openpgp",
    "the message has a good signature from `key.gpg` beside it",
    "message.asc",
    "gpgv --keyring {dir}/key.gpg {input}",
    _ENTRIES,
    beside={"key.gpg": _KEYRING},
)
