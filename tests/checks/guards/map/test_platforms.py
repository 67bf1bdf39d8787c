"""What a type checker is not meant to read here."""

import pytest

from unearned.checks.knowledge.asides import TESTS_OF_TYPES
from unearned.checks.knowledge.languages.python import PYTHON


@pytest.mark.parametrize(
    ("claim", "is_elsewhere"),
    [
        ('not TYPE_CHECKING or sys.platform == "win32"', True),
        ('sys.platform == "win32" or not typing.TYPE_CHECKING', True),
        ('not TYPE_CHECKING or sys.platform != "win32"', False),
        ('TYPE_CHECKING or sys.platform == "win32"', False),
        ('unknown or sys.platform == "win32"', False),
    ],
)
def test_an_assertion_of_the_platform(claim, is_elsewhere):
    assert PYTHON.ends_early(f"import sys\n\nassert {claim}\n") == is_elsewhere


@pytest.mark.parametrize(
    ("folder", "is_for_types"),
    [("typing", True), ("type_tests", True), ("typeahead", False), ("prototypes", False)],
)
def test_a_folder_of_tests_of_types(folder, is_for_types):
    assert bool(TESTS_OF_TYPES.search(f"tests/{folder}/a.py")) == is_for_types
