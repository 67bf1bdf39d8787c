"""A small repository, and changes to it, for the tests of `audit --since`."""

import subprocess
from textwrap import dedent

from probing import git, repository
from support import cli_json, write

WORKFLOW = ".github/workflows/ci.yml"
TEST = "python3 -m unittest"
TILL = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Till\n",
    "till/__init__.py": "",
    "till/prices.py": dedent("""\
        def total(price: int, count: int) -> int:
            return price * count


        def change(paid: int, due: int) -> int:
            if paid < due:
                raise ValueError("too little")
            return paid - due
        """),
    "till/labels.py": 'def label(name: str) -> str:\n    return f"[{name}]"\n',
    "tests/__init__.py": "",
    "tests/test_prices.py": dedent("""\
        import unittest

        from till.prices import change, total


        class Prices(unittest.TestCase):
            def test_total(self):
                self.assertEqual(total(3, 4), 12)

            def test_change(self):
                self.assertEqual(change(10, 7), 3)

            def test_too_little(self):
                with self.assertRaises(ValueError):
                    change(1, 7)
        """),
    "tests/test_labels.py": dedent("""\
        import unittest

        from till.labels import label


        class Labels(unittest.TestCase):
            def test_label(self):
                self.assertEqual(label("tea"), "[tea]")
        """),
}


def ci(*steps, more="", on="pull_request"):
    """Its first step is on line 7."""
    listed = "".join(f"      - {step if ': ' in step else f'run: {step}'}\n" for step in steps)
    head = "    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n"
    return f"on: {on}\njobs:\n  test:\n{head}{listed}{more}"


def based(files=(), steps=(TEST,)):
    repo = repository({**TILL, WORKFLOW: ci(*steps), **dict(files)}, committed=True)
    git(repo, "checkout", "-q", "-b", "change")
    return repo


def edit(repo, edits, message="Change"):
    """For each path a new text, a text with its replacement, or `None` to remove it."""
    for path, how in edits.items():
        if how is None:
            (repo / path).unlink()
        elif isinstance(how, tuple):
            text = (repo / path).read_text()
            assert how[0] in text
            write(repo / path, text.replace(*how))
        else:
            write(repo / path, how)
    if message:
        git(repo, "add", "-A")
        git(repo, "commit", "-q", "--allow-empty", "-m", message)
    return repo


def since(repo, *options, **keywords):
    return cli_json("audit", "--since", "main", *options, cwd=repo, **keywords)


def told(report, key="findings"):
    return [(each["cause"], each["source"], each["name"]) for each in report[key]]


def exit_of(repo, command):
    return subprocess.run(["bash", "-c", command], cwd=repo, capture_output=True).returncode
