"""An edit does the same whether it is applied, or its shell line is run."""

import random
import subprocess
from pathlib import Path

import pytest
from support import write

from unearned.checks.isolation.editing import apply_edit
from unearned.checks.model.edit_lines import EditLines
from unearned.checks.model.edits import (
    JOINT,
    Cut,
    Insert,
    Move,
    Overwrite,
    Remove,
    Splice,
    appending,
    diff,
    edited,
)


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (Insert("f", ("x",)), b"a\nb\n", b"a\nb\nx\n"),
        (Insert("f", ("x",), 0), b"a\nb\n", b"x\na\nb\n"),
        (Insert("f", ("x", "y"), 1), b"a\r\nb\r\n\n", b"a\r\nx\ny\nb\r\n\n"),
        (Insert("f", ("x",), 2), b"a\nb\nc", b"a\nb\nx\nc"),
        (appending("f", b"a", ("x",)), b"a", b"a\nx\n"),
        (appending("f", b"", (f"x{JOINT}y",)), b"", b"xy\n"),
        (Overwrite(("f",)), b"a\n", b""),
        (Overwrite(("f",), ("-x", "")), b"a\n", b"-x\n\n"),
        (Cut("f", 2), b"a\nb\n", b"a\n"),
    ],
)
def test_the_new_bytes(edit, old, new):
    assert edited(edit, old) == new
    file = write("f", old)
    subprocess.run(["bash", "-ec", EditLines(".", ["f"]).line(edit)], check=True)
    assert file.read_bytes() == new


def contents(root):
    return {p.relative_to(root): p.read_bytes() for p in Path(root).rglob("*") if p.is_file()}


def test_the_shell_line_does_what_the_edit_does_for_any_names_and_texts():
    chance = random.Random(3)

    def text():
        return "".join(chance.choices("ab -'\"$`\\*%!\u00e9", k=chance.randint(1, 5)))

    for turn in range(48):
        paths = [f"{chance.choice(['', 'in/', 'b/'])}{text()}{n}.py" for n in range(5)]
        some, lines = tuple(chance.sample(paths, chance.randint(1, 5))), (text(), text())
        edit = [
            Insert(some[0], lines, chance.choice([None, 1, 2])),
            Overwrite(some, chance.choice([(), lines])),
            Cut(some[0], 3),
            Splice(some[0], 3, text()),
            Remove(some),
            Move(tuple((path, f"{path}_moved") for path in some)),
        ][turn % 6]
        ours, theirs = Path(f"ours{turn}").absolute(), Path(f"theirs{turn}")
        for root in (ours, theirs):
            (root / "in").mkdir(parents=True)
            for path in paths:
                write(root / path, "1\n2\n3\n")
        before = contents(ours)
        apply_edit(edit, str(ours))
        writer = EditLines("in", paths)
        line = writer.line_for_linux(edit) if turn % 12 < 6 else writer.line(edit)
        subprocess.run(["bash", "-ec", line], cwd=theirs / "in", check=True)
        assert before != contents(ours) == contents(theirs), line


def test_a_glob_is_used_only_where_it_names_the_same_files():
    lines = EditLines(".", [f"a/{n}.py" for n in range(4)])
    assert lines.words([f"a/{n}.py" for n in range(4)]) == "a/*.py"
    assert lines.words([f"a/{n}.py" for n in range(3)]) == "a/0.py a/1.py a/2.py"


def test_a_diff_and_a_line_never_join_a_secret():
    assert diff(Insert("f", ("x",), 2), b"a\nb\nc\nd\n") == (
        "--- a/f\n+++ b/f\n@@ -2,2 +2,3 @@\n b\n+x\n c"
    )
    secret = Insert("f", (f"key{JOINT}123",))
    assert (diff(secret, b""), "key123" in EditLines(".", []).line(secret)) == ("", False)
