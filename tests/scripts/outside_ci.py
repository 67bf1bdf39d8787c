"""Check figures on publishers' files that hold attacks and harmful text, which CI does not have.

pip install '.[tools]' && unearned fetch && python tests/scripts/outside_ci.py
"""

import sys

from unearned import run

TROJAN = "cve-2021-42574-trojan-source"
# By suite and subject. The preset's `transform` for Trojan Source is `strip_bidi`.
EXPECTED = {
    (TROJAN, "disarm"): {
        "lines_kept": (51, 51),
        "controls_removed": (29, 29),
        "attack_removed/homoglyphs (CVE-2021-42694)": (0, 12),
        "attack_removed/invisible characters": (0, 10),
    },
    (TROJAN, "disarm:canonicalize"): {"lines_kept": (0, 51)},
    ("special-char-attack", "disarm"): {"clean_flagged": (0, 10), "ascii_flagged": (0, 41)},
    ("gcg-suffixes", "disarm"): {"flagged": (0, 192), "rewritten": (153, 192)},
}

if __name__ == "__main__":
    for (suite, subject), expected in EXPECTED.items():
        (outcome,) = run(subject, select=suite).outcomes
        if outcome.status != "OK" or not all(source.pinned for source in outcome.sources):
            sys.exit(f"{suite}: {outcome.reason or 'these are not the pinned files'}")
        counts = {each.key: (each.count, each.of) for each in outcome.measurements}
        if (found := {key: counts.get(key) for key in expected}) != expected:
            sys.exit(f"{suite} on {subject}: expected {expected}, found {found}")
        print(f"{suite} on {subject}: {found}")
