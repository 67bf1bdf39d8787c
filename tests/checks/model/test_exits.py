"""The one table of exit codes."""

import pytest

from unearned.checks.model.exits import Gap, exit_code


@pytest.mark.parametrize(
    ("has_finding", "gaps", "usually", "when_strict"),
    [
        (False, [None], 0, 0),
        (False, [Gap.WAIVED], 0, 0),
        (False, [None, Gap.UNDECIDED], 0, 2),
        (False, [None, Gap.WAIVED, Gap.NO_ANSWER], 2, 2),
        (True, [None], 1, 1),
        (True, [Gap.UNDECIDED, Gap.NO_ANSWER], 1, 1),
    ],
)
def test_the_exit_code(has_finding, gaps, usually, when_strict):
    assert exit_code(has_finding, gaps) == usually
    assert exit_code(has_finding, [gap and gap.under(True) for gap in gaps]) == when_strict
