"""The expression language: GitHub's own cases, and what we add to it."""

import json

import pytest
from support import beside_the_data

from unearned.checks.ci.github.expressions.evaluation import Scope, evaluate
from unearned.checks.ci.github.expressions.syntax import parse
from unearned.checks.ci.github.expressions.templates import Templates
from unearned.checks.ci.github.expressions.values import (
    ExpressionError,
    Partial,
    Unknown,
    truth_of,
)
from unearned.errors import UnearnedError
from unearned.system.yaml_subset import parse_yaml

KINDS = {bool: "Boolean", str: "String", float: "Number", type(None): "Null", dict: "Object"}


def outcome(case):
    contexts = {name.lower(): value for name, value in case.get("contexts", {}).items()}
    try:
        value = evaluate(parse(case["expr"]), Scope(contexts))
    except ExpressionError:
        return None
    return {"kind": KINDS.get(type(value), "Array"), "value": value}


def test_githubs_own_cases():
    files = sorted(beside_the_data("expressions").glob("*.json"))
    groups = (json.loads(path.read_bytes(), parse_int=float).values() for path in files)
    cases = [case for group in groups for listed in group for case in listed]
    assert (len(cases), sum("err" in case for case in cases)) == (1020, 80)
    assert [case["expr"] for case in cases if outcome(case) != case.get("result")] == []


SCOPE = Scope(
    {
        "vars": Unknown("vars"),
        "secrets": Unknown("secrets"),
        "github": Partial(Unknown("github"), {"event_name": "push"}),
        "matrix": {"os": "linux", "n": 2.0},
    }
)


@pytest.mark.parametrize(
    ("text", "name", "truth"),
    [
        ("vars.A", "vars.A", None),
        ("github.actor == 'a'", "github.actor", None),
        ("!vars.A", "vars.A", None),
        ("vars.A && false", "vars.A", False),
        ("vars.A && true", "vars.A", None),
        ("vars.A || 'x'", "vars.A", True),
        ("vars.A || ''", "vars.A", None),
        ("(vars.A || true) && (vars.B && 0)", "vars.B", False),
        ("format('{0}{1}', vars.A, secrets.B)", "vars.A", None),
        ("contains(github.event.labels.*.name, 'a')", "github.event.labels.name", None),
        ("toJSON(github)", "github", None),
        ("matrix[vars.A]", "vars.A", None),
        ("case(vars.A, 1, 2)", "vars.A", None),
        ("hashFiles('a')", "hashFiles()", None),
    ],
)
def test_what_depends_on_an_unknown_is_unknown(text, name, truth):
    value = evaluate(parse(text), SCOPE)
    assert (value.name, truth_of(value)) == (name, truth)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("false && vars.A", False),
        ("matrix.os || secrets.A", "linux"),
        ("!(vars.A && false)", True),
        ("(vars.A && false) || 'x'", "x"),
        ("GitHub.Event_Name", "push"),
        ("case(true, 1, vars.A)", 1),
    ],
)
def test_what_does_not_is_known(text, value):
    assert evaluate(parse(text), SCOPE) == value


def key(yaml):
    return parse_yaml(f"a: 1\nkey: {yaml}\n", "ci.yml")["key"]


@pytest.mark.parametrize(
    ("yaml", "text"),
    [
        ("3.10", "3.1"),
        ("'3.10'", "3.10"),
        ("!!str 3.10", "3.10"),
        ("!!float '3.10'", "3.1"),
        ("True", "true"),
        ("yes", "yes"),
        ("~", ""),
        ("0x10", "16"),
        ("010", "10"),
        ("a ${{ matrix.n }} ${{ '}}' }}", "a 2 }}"),
        ("${{ format('{{{0}}}', matrix.os) }}", "{linux}"),
        ("a ${{ vars.A }}", "a ${{ vars.A }}"),
    ],
)
def test_a_value_is_typed_and_then_printed(yaml, text):
    assert Templates("ci.yml", SCOPE).filled(key(yaml)).text == text


@pytest.mark.parametrize(
    ("yaml", "when_green", "when_red"),
    [
        ("", True, False),
        ("false", False, False),
        ("False", False, False),
        ("matrix.n == 2", True, False),
        ("${{ matrix.n == 3 }}", False, False),
        ('"${{ false }} "', True, False),
        ("|\n  ${{ false }}", True, False),
        ("|\n  false", False, False),
        ("${{ vars.A }} && ${{ false }}", True, False),
        ("vars.A", None, False),
        ("always()", True, True),
        ("Failure()", False, True),
        ("${{ !cancelled() }}", True, True),
    ],
)
def test_a_condition(yaml, when_green, when_red):
    scopes = (SCOPE, SCOPE._replace(status="failure"))
    assert [Templates("ci.yml", each).holds(key(yaml)) for each in scopes] == [when_green, when_red]


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("|\n  a\n  ${{ matrix.os = 1 }}", "line 4: .* is wrong: '=' is not expected"),
        ("a ${{ matrix.os", "line 2: .* never closed"),
        ("${{ matirx.os }}", "no context 'matirx'"),
        ('${{ matrix.os == "a" }}', "single quotes"),
        ("${{ fromJSON('{') }}", "no JSON"),
        ("${{ " + "(" * 2000 + " }}", "more than 50 levels"),
        ("${{ " + "1 || " * 5000 + "1 }}", "over 21,000 characters"),
    ],
    ids=lambda each: each[:30],
)
def test_a_wrong_expression_is_named_with_its_line(yaml, message):
    with pytest.raises(UnearnedError, match=message):
        Templates("ci.yml", SCOPE).filled(key(yaml))
