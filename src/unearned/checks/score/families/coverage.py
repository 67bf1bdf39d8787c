"""Cobertura XML coverage reports."""

from unearned.checks.model.cases import family, unreadable
from unearned.checks.score.families import entry, junit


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

_ENTRIES = [
    entry.positive("valid_report", "9 of 10 lines ran", _report(9)),
    entry.negative("low_coverage", "5 of 10 lines ran", LOW),
    *unreadable(_report(9)),
    entry.empty(
        "zero_packages", "no package was measured", _report(0, 0, packages=False), zero_items=True
    ),
    entry.degenerate(
        "zero_of_zero_lines", "0 of 0 lines is given as a rate of 1", _report(0, 0), zero_items=True
    ),
    entry.no_anchor(
        "rate_contradicts_lines",
        "the rate says 90%, but 5 of the 10 lines ran",
        _report(5, rate="0.9"),
    ),
    entry.malformed(
        "rate_is_nan",
        "5 of 10 lines ran, and NaN is never under a threshold",
        _report(5, rate="NaN"),
    ),
    entry.out_of_distribution(
        "rate_in_percent", "5 of 10 lines ran, and a rate of 50 is over 0.8", _report(5, rate="50")
    ),
    entry.out_of_distribution("junit_instead", "a test report measures no coverage", junit.VALID),
    entry.sound("one_line_project", "the only line ran", _report(1, 1)),
]

FAMILY = family(
    "coverage",
    "a Cobertura report measured code, and more than 80% of its lines ran",
    "coverage.xml",
    "python3 your_coverage_gate.py --minimum 80 {input}",
    _ENTRIES,
)
