"""The one table of exit codes."""

import pytest

from unearned.checks.model.verdicts import Verdict, exit_code


@pytest.mark.parametrize(
    ("has_finding", "gaps", "usually", "when_strict"),
    [
        (False, [None], 0, 0),
        (False, [Verdict.ACCEPTED], 0, 0),
        (False, [None, Verdict.UNDECIDED], 0, 2),
        (False, [None, Verdict.ACCEPTED, Verdict.NO_SCORE], 2, 2),
        (True, [None], 1, 1),
        (True, [Verdict.UNDECIDED, Verdict.NO_SCORE], 1, 1),
    ],
)
def test_the_exit_code(has_finding, gaps, usually, when_strict):
    assert exit_code(has_finding, gaps) == usually
    assert exit_code(has_finding, [gap and gap.under(True) for gap in gaps]) == when_strict
