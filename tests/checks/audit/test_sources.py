"""Whether a check's copy of a step is still the workflow's step."""

import pytest

from unearned.checks.audit.sources import _fits


@pytest.mark.parametrize(
    ("written", "text", "fits"),
    [
        ("pytest", " pytest\n", True),
        ("pytest", "pytest -q", False),
        ("pytest ${{ a }}", "pytest -q", True),
        ("pytest ${{ a }}", "mypy -q", False),
        ("pytest ${{ a }} || true", "pytest -q || true", True),
        ("pytest ${{ a }} || true", "pytest -q", False),
        ("${{ a }} -m ${{ b }} -q", "python -m pytest -q", True),
        ("${{ a }} -m ${{ b }} -q", "python pytest -q", False),
        ("${{ a }} -q ${{ b }} -q", "pytest -q", False),
    ],
)
def test_an_expression_stands_for_any_text_and_the_rest_must_be_there(written, text, fits):
    assert _fits(written, text) is fits
