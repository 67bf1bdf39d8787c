"""Small projects to map, and what the tests ask of a map."""

from support import cli_json

CODE = "def add(a: int, b: int) -> int:\n    return a + b\n"
TEST = """\
import unittest


class Case(unittest.TestCase):
    def test_it(self) -> None:
        self.assertEqual(1, 1)
"""
RUFF = {"ruff.toml": '[lint]\nselect = ["F"]\n'}


def mapped(repo, *steps, options=()):
    return cli_json("map", "--in", repo, *(f"--step={step}" for step in steps), *options)


def levels(report, duty=None):
    entries = (each for each in report["unguarded"] if duty in (None, each["duty"]))
    return {each["file"]: each["level"] for each in entries}


def reasons(report, key="unguarded"):
    return {each["file"]: each["reason"] for each in report[key]}


def guarded(report, duty=None):
    return {each["file"] for each in report["guarded"] if duty in (None, each["duty"])}
