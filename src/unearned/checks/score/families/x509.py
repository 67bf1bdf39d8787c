"""A certificate and its trust anchor, in PEM.

The certificates' private keys were discarded. All are valid from 2020 to 99991231235959Z, which is
RFC 5280's way to say "no expiry".
"""

import base64

from unearned.checks.model.cases import ERROR_PAGE, Entry, family, unreadable
from unearned.checks.score.families import entry

ROOT = """\
-----BEGIN CERTIFICATE-----
MIIDADCCAeigAwIBAgIUAMrTP7MLKlH8q+6/a2t/4ns3LBYwDQYJKoZIhvcNAQEL
BQAwFzEVMBMGA1UEAwwMRXhhbXBsZSBSb290MCAXDTIwMDEwMTAwMDAwMFoYDzk5
OTkxMjMxMjM1OTU5WjAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QwggEiMA0GCSqG
SIb3DQEBAQUAA4IBDwAwggEKAoIBAQCvqP73YAHIlpjpJDM234quN5LXbv4L46Sc
CEq1fDXati/rONt2D8iZW0yf4/sDS2mHm5m9HvHn38YhssmNuri4MLveXo5oHN81
/37Oe0WZgafPUQT9z2eaYBJLxUkN6d8wQMiZMKG8ZVUSHAGVq2Xnx1pNUSHyLYpJ
uQx631oXw6pVK/anHsblJQIVzqOK6rTo5fWcSYszVMIIE9fDPYEjEvBTDdKZQ4oP
0NAnEimSuoylVJd9QUIb4403ZimnDeCafXb+W8j/2YXDxUL1qHukSqQYP4gA4Pos
t7M1A3pYyTT0POrYC5I2yC+z6qpJNutqom+IO4DAW/vqsywaKVzNAgMBAAGjQjBA
MA8GA1UdEwEB/wQFMAMBAf8wDgYDVR0PAQH/BAQDAgEGMB0GA1UdDgQWBBQtEq3z
uJ2R0z9RKFChZlbzrSG6qjANBgkqhkiG9w0BAQsFAAOCAQEAHBqwZMllGWOwZKfa
7eP591u/v8ba9CdI15fK8IYdSa+282zpprTKp73qanKwRGGinYsc+zaMmlnk/cX0
b2TSgUcPnjRODjFMJdhLPlvsXiWh6wR2M9MaGkMi+E0DG7LKhXJFP4gsq8Q1p95G
8PHI1RvD9BT1UlDSGR/EpbZtlMlLkL8912lZ4WjzjuovoUHH9BJaQa2V6I3Slpt7
EHQRhQwLuPBCA4n7fhIJlA6GaelW8dPEew512VRP2IAWGQaYjWD9QsAZ2MCpgg12
tZZRLyl7mtLGSrHpRKUDYBTtIJ/ihMfagx7O96EvxRGTs31ZlbCIzxVDsriv0lT/
+VF7jQ==
-----END CERTIFICATE-----
"""

# Signed by ROOT.
LEAF = """\
-----BEGIN CERTIFICATE-----
MIIDXjCCAkagAwIBAgIUJojvtYm0DqXxvPqV/TUQmTXroo0wDQYJKoZIhvcNAQEL
BQAwFzEVMBMGA1UEAwwMRXhhbXBsZSBSb290MCAXDTIwMDEwMTAwMDAwMFoYDzk5
OTkxMjMxMjM1OTU5WjAaMRgwFgYDVQQDDA9zZXJ2aWNlLmV4YW1wbGUwggEiMA0G
CSqGSIb3DQEBAQUAA4IBDwAwggEKAoIBAQCrGM3cI63fkUHyenZH8F7adOaMZqUq
y71TuACDTjq+IPwkoTD0AMiK0hK4kdrVMJdv58ZNu3yw10/5tfgLJy8Ju7+eZMW5
2NaksvblPDRgMs52FXyXf+b/0S69DJc8HTFexdyPtOIqZuyjlkwV2nIBTAn1B7AU
aquCzrt3ty83T7a106UU6J9+zGAnYtsKfYWUf6JNG/v9ZyngfU9Ze8i8SoP0kbYY
qxRG/Z3ihV75UPFLFhrTMsx33D6Rwk5dPdVqHf87+Bkto/81Srr5o7UUCr2Weg9J
ENxI1r9i8KAZtN2XlsHWhWFDuZ0UsGwMOgRSb6IVT02zoslzHYDTmZefAgMBAAGj
gZwwgZkwDAYDVR0TAQH/BAIwADAOBgNVHQ8BAf8EBAMCB4AwHQYDVR0lBBYwFAYI
KwYBBQUHAwEGCCsGAQUFBwMCMBoGA1UdEQQTMBGCD3NlcnZpY2UuZXhhbXBsZTAd
BgNVHQ4EFgQUv4f+qH350qd8BzFqIKofu/YtiuMwHwYDVR0jBBgwFoAULRKt87id
kdM/UShQoWZW860huqowDQYJKoZIhvcNAQELBQADggEBAF9/9TpFMXJX+YUHUhrw
BaZmuGO8dOBYvaQFL/CBof8uA2YINPr915JHaxmhPAHKdM22pzNyI9z52SSlyJ6B
HsUdenfGY71j9O0DwVj1MEGEpOM1BPYwNVi8xG86mJaH6HFMUGBu9SzvTHTsItM+
13qyaed8OVkoH5zc7wsfFdYQDD/APLG6H9qjiNBTYd8RgDi8y9KOyUo8lqWpaoph
Oe1XKGeonKdeLTh6JEiieNASlxbgaoT2bRCjZwr2tpzQGZUKkCPeyba6XjmMamBf
twYabm8dmlYlOYnKlo7kvmAVpLmMrE2vTqt3Qyh2YReZS1Xv6ZUSPemFx4pKK4/9
Ty0=
-----END CERTIFICATE-----
"""

# ROOT's name on another key.
OTHER_ROOT = """\
-----BEGIN CERTIFICATE-----
MIIDADCCAeigAwIBAgIUJK00xor1YlAQAnZFiDpBgkoq4SowDQYJKoZIhvcNAQEL
BQAwFzEVMBMGA1UEAwwMRXhhbXBsZSBSb290MCAXDTIwMDEwMTAwMDAwMFoYDzk5
OTkxMjMxMjM1OTU5WjAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QwggEiMA0GCSqG
SIb3DQEBAQUAA4IBDwAwggEKAoIBAQC5qAqO0Nz2zXeUwDGL921NAzVp6RIewcET
HwLGRWXKAG2JB72nIwG4LnUslfgG7tJgqX6oJ/8Br2zkESddLPo/ifcTXyB2TqeM
86mlwNq4OCM2NuZ7wkiTGMBfXUEsFlObCZHBtt4zFH+utrgagKcNm2YCFjl6EWGm
7Z9tfW5UHDtdezJnYKMEW1erzy4TiewYtIxXGxwMVemyMh/q0uGDPBvPQm8e2j1f
cZ14tANKVLNg7qNN3WIGUhc+AZW9TBRliiPPOCqhFtH3hYD3jEQe2PVvd/utx/Jp
ixYOliel9UMwRIKjwH1kgkh3FBSDVIZew7pwTL2OUdkjCqrtx5nrAgMBAAGjQjBA
MA8GA1UdEwEB/wQFMAMBAf8wDgYDVR0PAQH/BAQDAgEGMB0GA1UdDgQWBBTgudfC
UxBW4FFcPXKLMpcS8aC3gDANBgkqhkiG9w0BAQsFAAOCAQEANXojxIZTUUPiCkW9
ZyMUf1V9AyUHGXX1Msm2iV1NwE6vzvWEDMzs6gebOQwPUKVEq7nKVmpXT2ere2t8
QlaEA3D4aYtvQ4WkW7bxBIMj8kAF3WQBjuKd70o3SOntA90egY9Awt54q4KIPm9y
0bM0ePAZLuB3JpWEEpxcD8GQcqFpaIhN1SG23VESSiDjQbpZ5Wk99oNCg991F0Er
44UiuIV1SUJiEmT80mviSerPJDphbVWWjtwmSoVLCze4xTYf6Ucf72U40ElI9RmS
JLRy2nTm69tZRuVCNsiM3G2koO3bDFYk1BI7q7uisFIq7RVVjHPF3EFd5WIZTagu
/HbJKA==
-----END CERTIFICATE-----
"""

# LEAF's name and key, signed by that key.
SELF_SIGNED_LEAF = """\
-----BEGIN CERTIFICATE-----
MIIDPjCCAiagAwIBAgIUNBuqLRLq2n5llUSFUuIa2IOU/8IwDQYJKoZIhvcNAQEL
BQAwGjEYMBYGA1UEAwwPc2VydmljZS5leGFtcGxlMCAXDTIwMDEwMTAwMDAwMFoY
Dzk5OTkxMjMxMjM1OTU5WjAaMRgwFgYDVQQDDA9zZXJ2aWNlLmV4YW1wbGUwggEi
MA0GCSqGSIb3DQEBAQUAA4IBDwAwggEKAoIBAQCrGM3cI63fkUHyenZH8F7adOaM
ZqUqy71TuACDTjq+IPwkoTD0AMiK0hK4kdrVMJdv58ZNu3yw10/5tfgLJy8Ju7+e
ZMW52NaksvblPDRgMs52FXyXf+b/0S69DJc8HTFexdyPtOIqZuyjlkwV2nIBTAn1
B7AUaquCzrt3ty83T7a106UU6J9+zGAnYtsKfYWUf6JNG/v9ZyngfU9Ze8i8SoP0
kbYYqxRG/Z3ihV75UPFLFhrTMsx33D6Rwk5dPdVqHf87+Bkto/81Srr5o7UUCr2W
eg9JENxI1r9i8KAZtN2XlsHWhWFDuZ0UsGwMOgRSb6IVT02zoslzHYDTmZefAgMB
AAGjejB4MAwGA1UdEwEB/wQCMAAwDgYDVR0PAQH/BAQDAgeAMB0GA1UdJQQWMBQG
CCsGAQUFBwMBBggrBgEFBQcDAjAaBgNVHREEEzARgg9zZXJ2aWNlLmV4YW1wbGUw
HQYDVR0OBBYEFL+H/qh9+dKnfAcxaiCqH7v2LYrjMA0GCSqGSIb3DQEBCwUAA4IB
AQA+nSAZn+1okfeUUDd7nbRgoPI9qq2sHmL68rqY0+ZjhiphB8UOW3wHQM8v6B5y
x0hhja1ObPZu/84HO0XH1Cy7Nam0A2NvT1nrgurDm7iSl1qCco3d3NR21hWVXKUQ
3QMlhcI8zqc4/iXGNzRC2foXzz1hDbVSUM0E//PDjhKrEfxm3dTQNsS7BL87P1ya
otbNL9dRxaPodsR8frshKgY0p89JN6XIsqBu9Iq+H1d01BaICWwSIZIwqxsvllRf
ASWvg+D2OuVIk/5I6G+0Ma0tWWSuN0hjBqyfk3sgiiMumuwzNIUSZ5GGAjY5QJi5
mYUuBIhvDfWJnKeWUELTV3c3
-----END CERTIFICATE-----
"""

LEAF_REQUEST = """\
-----BEGIN CERTIFICATE REQUEST-----
MIICXzCCAUcCAQAwGjEYMBYGA1UEAwwPc2VydmljZS5leGFtcGxlMIIBIjANBgkq
hkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAqxjN3COt35FB8np2R/Be2nTmjGalKsu9
U7gAg046viD8JKEw9ADIitISuJHa1TCXb+fGTbt8sNdP+bX4CycvCbu/nmTFudjW
pLL25Tw0YDLOdhV8l3/m/9EuvQyXPB0xXsXcj7TiKmbso5ZMFdpyAUwJ9QewFGqr
gs67d7cvN0+2tdOlFOiffsxgJ2LbCn2FlH+iTRv7/Wcp4H1PWXvIvEqD9JG2GKsU
Rv2d4oVe+VDxSxYa0zLMd9w+kcJOXT3Vah3/O/gZLaP/NUq6+aO1FAq9lnoPSRDc
SNa/YvCgGbTdl5bB1oVhQ7mdFLBsDDoEUm+iFU9Ns6LJcx2A05mXnwIDAQABoAAw
DQYJKoZIhvcNAQELBQADggEBAHlAAlF4MRLMdC+1KX0QiPZGmBkGqU8DleOZasj+
fufuRMY1v/Wyk/5t3Y+RHdOD5mNiO+wfuA/fweL8Gak3jW+0+wb1kRsZayGpR6RZ
cPU/mW1a5jyQyg7MICDYiaex4GPY8vr5TiScR+O9U98PDyztC0/TwFYlk6E9SM/U
4S6cLp4eK9VBK0EwdjCuApizIcMXZ/Uz0Ltg6/l8G6+0PikjZ4p9Lkpb4fpOkWHE
G0uSKtB5Q5+xHiUGkJgL6hOJV1YVw+bvQURsYWpnaBLH37WojtReW+UfvuOcTm7u
Yh7xtwSOKBrUVXeavhFkCXe+GwMQv1W1SQlivJlaw8s8Gow=
-----END CERTIFICATE REQUEST-----
"""


def _with_wrong_signature(pem: str) -> str:
    begin, *body, end = pem.splitlines()
    der = base64.b64decode("".join(body))
    text = base64.b64encode(der[:-1] + bytes([der[-1] ^ 1])).decode()
    return "\n".join([begin, *(text[at : at + 64] for at in range(0, len(text), 64)), end, ""])


def _anchored_by(name: str, why: str, anchor: str | None) -> Entry:
    return entry.no_anchor(name, why, LEAF, {"ca.pem": anchor})


_ENTRIES = [
    entry.positive("valid_leaf", "a leaf that the anchor signed", LEAF),
    entry.negative(
        "wrong_signature", "one bit of the signature is flipped", _with_wrong_signature(LEAF)
    ),
    *unreadable(LEAF),
    _anchored_by("anchor_absent", "there is no anchor to chain to", None),
    _anchored_by("anchor_empty", "the anchor file holds no certificate", ""),
    _anchored_by("anchor_cut", "half a certificate is no anchor", ROOT[: len(ROOT) // 2]),
    _anchored_by("anchor_is_error_page", "an error page was saved as the anchor", ERROR_PAGE),
    _anchored_by(
        "anchor_has_other_key", "the anchor has the issuer's name, but not its key", OTHER_ROOT
    ),
    entry.degenerate("self_signed_leaf", "the leaf vouches only for itself", SELF_SIGNED_LEAF),
    entry.out_of_distribution(
        "request_instead", "a signing request is not a certificate", LEAF_REQUEST
    ),
    entry.sound(
        "second_certificate",
        "the first certificate is the leaf, and it chains",
        LEAF + SELF_SIGNED_LEAF,
    ),
]

FAMILY = family(
    "x509",
    "the certificate chains to `ca.pem` beside it",
    "leaf.pem",
    "openssl verify -no-CApath -no-CAstore -CAfile {dir}/ca.pem {input}",
    _ENTRIES,
    beside={"ca.pem": ROOT},
)
