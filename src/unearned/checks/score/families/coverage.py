"""Cobertura XML coverage reports."""

from unearned.checks.model.cases import NEGATIVE, POSITIVE, SOUND, Entry, family, unreadable
from unearned.checks.score.families import junit


def _report(hit: int, of: int = 10, rate: str = "", packages: bool = True) -> str:
    rates = f'line-rate="{rate or (hit / of if of else 1)}" branch-rate="0" complexity="0"'
    lines = "".join(
        f'        <line number="{n}" hits="{int(n <= hit)}"/>\n' for n in range(1, of + 1)
    )
    package = (
        f'    <package name="app" {rates}><classes>\n'
        f'      <class name="cart.py" filename="app/cart.py" {rates}><methods/><lines>\n'
        f"{lines}      </lines></class>\n    </classes></package>\n"
    )
    return (
        f'<?xml version="1.0"?>\n<coverage version="1" timestamp="0" lines-valid="{of}" '
        f'lines-covered="{hit}" branches-valid="0" branches-covered="0" {rates}>\n'
        f"  <sources><source>.</source></sources>\n"
        f"  <packages>\n{package if packages else ''}  </packages>\n</coverage>\n"
    )


LOW = _report(5)

FAMILY = family(
    "coverage",
    "a Cobertura report measured code, and more than 80% of its lines ran",
    "coverage.xml",
    "python3 your_coverage_gate.py --minimum 80 {input}",
    [
        Entry("valid_report", POSITIVE, "9 of 10 lines ran", _report(9)),
        Entry("low_coverage", NEGATIVE, "5 of 10 lines ran", LOW),
        *unreadable(_report(9)),
        Entry(
            "zero_packages",
            "empty",
            "no package was measured",
            _report(0, 0, packages=False),
            zero_items=True,
        ),
        Entry(
            "zero_of_zero_lines",
            "degenerate",
            "0 of 0 lines is given as a rate of 1",
            _report(0, 0),
            zero_items=True,
        ),
        Entry(
            "rate_contradicts_lines",
            "no_anchor",
            "the rate says 90%, but 5 of the 10 lines ran",
            _report(5, rate="0.9"),
        ),
        Entry(
            "rate_is_nan",
            "malformed",
            "5 of 10 lines ran, and NaN is never under a threshold",
            _report(5, rate="NaN"),
        ),
        Entry(
            "rate_in_percent",
            "out_of_distribution",
            "5 of 10 lines ran, and a rate of 50 is over 0.8",
            _report(5, rate="50"),
        ),
        Entry(
            "junit_instead",
            "out_of_distribution",
            "a test report measures no coverage",
            junit.VALID,
        ),
        Entry("one_line_project", SOUND, "the only line ran", _report(1, 1)),
    ],
)
