"""Writes docs/suites.md from the registry. A test fails while the two differ."""

from itertools import groupby
from pathlib import Path

from unearned.bench.suites import BUILT_IN

PAGE = Path(__file__).resolve().parents[2] / "docs/suites.md"
HEAD = """# Suites

`unearned --list --verbose --select NAME` gives a suite's method, figures, data, citation and
licence. It also gives its *history*: what an earlier release of one tool was reported to do, which
is never edited to match a run. [Running suites](running.md#which-readers-have-met-the-real-file)
says which have been tested on their real data. `tests/scripts/suites_page.py` writes this page.
"""


def line(suite):
    name = f"[{suite.name}]({suite.provenance.url})" if suite.external else f"`{suite.name}`"
    return f"- {name}: {suite.question}\n"


def page():
    tiers = groupby(BUILT_IN, lambda suite: suite.tier)
    return HEAD + "".join(f"\n## {tier}\n\n{''.join(map(line, suites))}" for tier, suites in tiers)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
