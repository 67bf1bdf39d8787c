"""Command templates, judged by a real shell."""

import random
import shlex
import subprocess

import pytest

from unearned.system.shell.commands import commands_in
from unearned.system.shell.syntax import fill, unquoted

# A piece of a shell word, and what the shell should make of it.
PIECES = [
    ("{input}", "<I>"),
    ('"{input}"', "<I>"),
    ("'{dir}'", "<D>"),
    ('"a {dir} b"', "a <D> b"),
    ("'it is {input}'", "it is <I>"),
    ('"it\'s {input}"', "it's <I>"),
    ("\\'{dir}", "'<D>"),
    ('"\\"{input}"', '"<I>'),
    ('"$(printf %s {input})"', "<I>"),
    ('"$(printf %s "{dir}")"', "<D>"),
    ("${input}", "variable"),
    ("{other}", "{other}"),
    ("'{print $1}'", "{print $1}"),
    ("x#y", "x#y"),
    ("${input// #/_}", "variable"),
    ('"${unset:-"a #b"}"', "a #b"),
    ("${#input}", "8"),
    ("\\ #", " #"),
    ("$'\\' #{dir}'", "' #<D>"),
    ('"5$"', "5$"),
    ("'5$'", "5$"),
    ("$((1 << 2))", "4"),
    ("$(( (2#11) ))", "3"),
    ("a`# it's no {input}`", "a"),
]


def shell(line):
    return subprocess.check_output(["bash", "-c", f"input=variable; {line}"], text=True)


def test_any_path_arrives_whole_in_any_quoting():
    chance = random.Random(4)
    for _ in range(150):
        folder = "/" + "".join(chance.choices("ab '\"$`\\;&*{}()#!\u00e9", k=chance.randint(1, 12)))
        path = f"{folder}/{{dir}}.json"
        words = [chance.choices(PIECES, k=chance.randint(1, 3)) for _ in range(3)] + [PIECES[:1]]
        template = "printf '%s\\n' " + " ".join(
            "".join(piece for piece, _ in word) for word in words
        )
        expected = "".join("".join(result for _, result in word) + "\n" for word in words)
        line = fill(template, shlex.quote(path), shlex.quote(folder))
        assert shell(line) == expected.replace("<I>", path).replace("<D>", folder)


@pytest.mark.parametrize(
    "command",
    ["echo", "echo;", "echo\n", "echo # it's {input}", "# it's\necho", "xargs echo <<'E-1'\nE-1\n"],
)
def test_without_a_placeholder_the_path_is_appended(command):
    assert shell(fill(command, "'a b'", "unused")) == "a b\n"


def test_any_text_can_be_filled():
    chance = random.Random(5)
    for _ in range(2000):
        text = "".join(
            chance.choices(["'", '"', "\\", "$(", ")", "`", " ", "\n", "a", "{", "${"], k=20)
        )
        assert "{input}" not in fill(f"{{input}} {text}", "PATH", "DIR")


def test_operators_in_quotes_do_not_count():
    assert unquoted("a 'b|c' \"d;e\" f\\|g | h").count("|") == 1


def test_a_here_document_is_left_as_it_is():
    command = "cat <<'END' | cat\n# it's \"{input}\" " + "x" * 90 + "\nEND\necho '{dir}' <<< x"
    line = fill(command, "/a/b", "'/c d'")
    assert shell(line) == '# it\'s "/a/b" ' + "x" * 90 + "\n/c d\n"


def test_a_shift_opens_no_here_document_and_comments_stay():
    command = "n=1; (( n << n ))\n# it's\necho '{input}'"
    assert fill(command, "'a b'", "") == command.replace("{input}", "''a b''")


@pytest.mark.parametrize(
    ("line", "script"),
    [
        ("bash -l ci.sh", "ci.sh"),
        ("bash -euo pipefail ci.sh a", "ci.sh"),
        ("env A=b /bin/sh +x ci.sh", "ci.sh"),
        (". ci.sh", "ci.sh"),
        ("python3.12 -W ignore -u a.py", "a.py"),
        ("node -r setup a.js", "a.js"),
        ("perl -n a.pl", "a.pl"),
        ("bash -n ci.sh", ""),
        ("bash -ec ls", ""),
        ("php -l a.php", ""),
        ("python -m pytest a.py", ""),
        ("node --check a.js", ""),
        ("shellcheck ci.sh", ""),
    ],
)
def test_the_script_that_a_command_runs(line, script):
    assert [command.script for command in commands_in(line)] == [script]
