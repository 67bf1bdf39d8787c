"""LCOV tracefiles, as lcov, Istanbul and llvm-cov write them."""

from unearned.checks.model.cases import ABSENT, HTML_PAGE, ZERO_BYTES, cut_before, family
from unearned.checks.score.families import coverage, entry


def _record(name: str, hit: int, of: int = 10) -> str:
    """A file with one function and one branch, whose first `hit` lines ran."""
    ran, count = min(hit, 1), min(of, 1)
    rows = [
        "TN:",
        f"SF:src/{name}.js",
        *([f"FN:1,{name}", f"FNDA:{ran},{name}"] if of else []),
        f"FNF:{count}",
        f"FNH:{ran}",
        *([f"BRDA:1,0,0,{ran}"] if of else []),
        f"BRF:{count}",
        f"BRH:{ran}",
        *(f"DA:{line},{int(line <= hit)}" for line in range(1, of + 1)),
        f"LF:{of}",
        f"LH:{hit}",
        "end_of_record",
    ]
    return "".join(f"{row}\n" for row in rows)


_COVERED, _UNCOVERED = _record("cart", 10), _record("orders", 1)

_ENTRIES = [
    entry.positive("valid_tracefile", "19 of 20 lines ran", _COVERED + _record("orders", 9)),
    entry.negative("low_coverage", "11 of 20 lines ran", _COVERED + _UNCOVERED),
    ABSENT,
    ZERO_BYTES._replace(zero_items=True),
    HTML_PAGE,
    entry.empty("zero_records", "no source file was measured", "TN:\n", zero_items=True),
    entry.degenerate(
        "zero_of_zero_lines",
        "the only file has no measured line, and 0 of 0 is no share",
        _record("cart", 0, of=0),
        zero_items=True,
    ),
    entry.truncated(
        "cut_before_missed_lines",
        "the second record stops just before the lines that did not run",
        _COVERED + cut_before(_UNCOVERED, "DA:2,"),
    ),
    entry.no_anchor(
        "totals_contradict_lines",
        "the totals say 19 of 20, but 11 of the 20 lines ran",
        _COVERED + _UNCOVERED.replace("LH:1", "LH:9"),
    ),
    entry.malformed(
        "total_is_nan",
        "11 of 20 lines ran, and NaN is never under a threshold",
        _COVERED + _UNCOVERED.replace("LH:1", "LH:NaN"),
    ),
    entry.out_of_distribution(
        "totals_missing",
        "11 of 20 lines ran, and the record with the misses has no totals to add up",
        _COVERED + _UNCOVERED.replace("LF:10\nLH:1\n", ""),
    ),
    entry.out_of_distribution(
        "cobertura_instead",
        "5 of 10 lines ran, in a format that an LCOV reader cannot see",
        coverage.LOW,
    ),
    entry.sound("one_line_project", "the only line ran", _record("cart", 1, of=1)),
    entry.sound("last_record_dropped", "a tracefile does not say how long it was", _COVERED),
]

FAMILY = family(
    "lcov",
    "a whole LCOV tracefile measured code, and more than 80% of its lines ran",
    "lcov.info",
    "python3 your_coverage_gate.py --minimum 80 {input}",
    _ENTRIES,
)
