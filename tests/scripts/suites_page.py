"""Writes docs/suites.md from the registry. A test fails while the two differ."""

from itertools import groupby
from pathlib import Path

from unearned.bench.artifacts.locate import INTERPRETER_LIBRARY, pins_for, variable
from unearned.bench.suites import BUILT_IN
from unearned.report.render.markdown import escape

PAGE = Path(__file__).resolve().parents[2] / "docs/suites.md"
HEAD = """# Suites

[Running suites](running.md) explains the terms. A suite's history is what an earlier release of
one tool was reported to do, by that tool's own harness. It is never edited to match a run.
This page is written by `tests/scripts/suites_page.py`.
"""


def data(need):
    if need.artifact == INTERPRETER_LIBRARY:
        return "the interpreter's library"
    how = "fetched" if pins_for(need) else need.how
    return f"`{variable(need.artifact)}` ({how}{', optional' * need.optional})"


def section(suite):
    origin, citation, url, edition, licence, _ = suite.provenance
    checks = (f"`{check.key}` ({check.better or 'descriptive'})" for check in suite.checks)
    facts = {
        "Uses": ", ".join(f"`{use}`" for use in suite.uses),
        "Method": suite.method,
        "Measurements, and which way is better": ", ".join(checks),
        "Data": "; ".join(map(data, suite.needs)) or "none",
        "Source": f"{origin}. [{escape(citation)}]({url}). Edition: {edition}. Licence: {licence}",
        "History": suite.finding,
    }
    lines = "".join(f"- **{name}:** {fact.rstrip('.')}.\n" for name, fact in facts.items() if fact)
    return f"\n### {suite.name}\n\n{suite.question}\n\n{lines}"


def page():
    tiers = groupby(BUILT_IN, lambda suite: suite.tier)
    return HEAD + "".join(f"\n## {tier}\n{''.join(map(section, suites))}" for tier, suites in tiers)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
