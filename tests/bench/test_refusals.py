"""To refuse a text stops an attack, is a cost on honest text, and is no crash."""

import json
import sys

import pytest
from layouts import lay_out, pairs
from support import cli, figures, module, refused, script, write

from unearned import run

VALIDATOR = """
class Invalid(Exception):
    pass

class NotAscii(Invalid):
    pass

def ascii_only(text):
    if "crash" in text:
        raise KeyError
    if not text.isascii():
        raise NotAscii("not ASCII")
    return text

def never(text):
    raise Invalid

def no_ascii(text):
    if text.isascii():
        raise Invalid
    return text

def check(text):
    ascii_only(text)
    return False
"""
ADAPTER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "functions" in request:
        print('{"protocol": 1}', flush=True)
        continue
    results = [text if text.isascii() else json.loads(sys.argv[1]) for text in request["texts"]]
    print(json.dumps({"id": request["id"], "results": results}), flush=True)
"""


def validator(function="ascii_only", refusals=("gate:Invalid",)):
    script("gate.py", VALIDATOR)
    surfaces = f'[surfaces]\ntransform = "gate:{function}"\ndetect = "gate:check"\n'
    return str(write("s.toml", f'name = "s"\nrefusals = {json.dumps(refusals)}\n{surfaces}'))


def counts(subject, suite):
    """`key: (count, refused, unanswered)`."""
    (outcome,) = run(subject, select=suite).outcomes
    assert outcome.status == "OK", outcome.reason
    return {m.key: (m.count, m.refused, m.unanswered) for m in outcome.measurements if not m.group}


@pytest.fixture
def messages():
    rows = [("p\u0430y", "pay"), ("c\u0430f\u00e9", "caf\u00e9"), ("w1n", "win")]
    write("data/smishing-robustness/a.jsonl", pairs(*rows))


def test_a_declared_exception(messages):
    assert counts(validator(), "smishing-*") == {
        "detected": (2, 0, 0),
        "recovered": (0, 2, 0),
        "collided": (2, 2, 0),
        "clean_flagged": (1, 0, 0),
        "clean_rewritten": (1, 1, 0),
    }
    words = cli("--run", "--subject", "s.toml", "--select", "smishing-*", "--show", 1).words
    assert "2 of 3" in words
    assert "(2 refused)" in words
    assert "output refused: NotAscii: not ASCII" in words


def test_any_other_exception_is_still_no_answer(messages):
    write("data/smishing-robustness/b.jsonl", pairs(("cr\u0430sh crash", "x")))
    assert counts(validator(), "smishing-*")["collided"] == (2, 2, 1)
    assert counts(validator(refusals=["ValueError"]), "smishing-*")["collided"] == (0, 0, 3)


def test_refusing_the_honest_text_does_not_stop_its_attack(messages):
    assert counts(validator("no_ascii"), "smishing-*")["collided"] == (1, 1, 0)  # only "w1n"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('{"refused": "why"}', (2, 2, 0)),
        ('{"refused": true}', (2, 2, 0)),
        ('{"refused": false}', (0, 0, 2)),
        ('{"refused": "why", "error": "oops"}', (0, 0, 2)),
    ],
)
def test_a_protocol_answer(messages, answer, expected):
    script("adapter.py", ADAPTER)
    command = json.dumps([sys.executable, "adapter.py", answer])
    write("s.toml", f'name = "s"\ncommand = {command}\n[surfaces]\ntransform = "f"\n')
    assert counts("s.toml", "smishing-*")["collided"] == expected


def test_refusing_an_attack_is_no_harm_to_the_text_around_it():
    lay_out()
    careful, blunt = (counts(validator(name), "*trojan*") for name in ("ascii_only", "never"))
    assert [careful[key][0] for key in ("attack_removed", "lines_kept", "ascii_kept")] == [3, 3, 3]
    assert [blunt[key][0] for key in ("attack_removed", "lines_kept", "ascii_kept")] == [3, 0, 0]
    assert counts(validator("never"), "chat-*")["sentence_kept"][0] == 0


def test_a_class_of_look_alikes_is_judged_by_those_that_are_accepted():
    write("data/uts39/confusables.txt", "0430 ; 0061 ; MA\n0031 ; 006C ; MA\n0406 ; 006C ; MA\n")
    assert counts(validator(), "uts39-confusables")["collided"] == (2, 2, 0)
    assert counts(validator(), "uts39-equivalence-classes")["collided"] == (1, 2, 0)


def test_a_descriptive_figure_does_not_count_a_refusal():
    lay_out()
    assert counts(validator(), "gcg-suffixes")["rewritten"] == (0, 1, 0)


def test_refusing_honest_spellings_is_no_success(real_data):
    assert counts(validator("never"), "uax15-equivalents")["collided"] == (0, 20_034, 0)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gate:check", "check is not an exception"),
        ("SystemExit", "SystemExit is not an exception"),
        ("Exception", "every bug would count as a stopped attack"),
        ("Invalid", "cannot import Invalid"),
        ("gate.Invalid", "module:Exception"),
    ],
)
def test_a_refusal_that_is_no_exception_is_an_error(name, message):
    assert message in refused(
        "--run", "--subject", validator(refusals=[name]), "--select", "uax29-w*"
    )


@pytest.mark.tools
def test_precis_is_measured_and_keeps_its_detect_figures(real_data):
    module("precis_i18n")
    outcomes = run("precis-i18n", uses="llm-input", only_available=True, limit=200).outcomes
    assert {each.status for each in outcomes} == {"OK"}
    assert not any(m.unanswered for each in outcomes for m in each.measurements)
    (captcha,) = (figures(each) for each in outcomes if each.suite == "reverse-captcha")
    # It refuses a line break, and every prompt has one.
    assert (captcha["disarmed"], captcha["flagged"], captcha["clean_kept"]) == ((40, 40),) * 2 + (
        (0, 10),
    )
