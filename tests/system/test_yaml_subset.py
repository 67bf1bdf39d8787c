import random
from collections import Counter

import pytest
from support import cached, module, tool
from yaml_peer import compare_all

from unearned.errors import UnearnedError
from unearned.system.yaml_subset import MAX_CHARACTERS, parse_yaml

READ = [
    ("", ""),
    (
        "--- # start\non: push\npython: 3.10\nempty:\n",
        {"on": "push", "python": "3.10", "empty": ""},
    ),
    (
        "a:\n- b\n-   c: d\n    e: f\n- - g\n-\nh: i",
        {"a": ["b", {"c": "d", "e": "f"}, ["g"], ""], "h": "i"},
    ),
    ("run: a#b c:d http://e # f\n", {"run": "a#b c:d http://e"}),
    (
        "run: make\n  lint\n\n  test\n# c\nb : ${{ c }}\n",
        {"run": "make lint\ntest", "b": "${{ c }}"},
    ),
    ("'a b': 'it''s\n  here'\n", {"a b": "it's here"}),
    ('"a": "\\t\\x41\\u00e9\\"\\\n   b\\n"\n', {"a": '\tA\xe9"b\n'}),
    ("run: |\n  a\n\n   b # c\n  # d\n\n# e\nf: g\n", {"run": "a\n\n b # c\n# d\n", "f": "g"}),
    ("a: |-\n  b\n\nc: |+\n  d\n\ne: |2 # f\n    g\n", {"a": "b", "c": "d\n\n", "e": "  g\n"}),
    ("run: >\n  a\n  b\n\n  c\n    d\n  e\n", {"run": "a b\nc\n  d\ne\n"}),
    ("run: |\n  a\n  \tb", {"run": "a\n\tb"}),
    (
        "a: [b, 'c', {d: e, f, \"g\":h},\n  [], # i\n]\n",
        {"a": ["b", "c", {"d": "e", "f": "", "g": "h"}, []]},
    ),
    (
        "a: &x\n  b: c\nd: *x\ne: &y f\ng: [*y]\n",
        {"a": {"b": "c"}, "d": {"b": "c"}, "e": "f", "g": ["f"]},
    ),
    ("a: [b: c, d]\n", {"a": [{"b": "c"}, "d"]}),
    ("a:\r\n  - |\r\n    b\r\n    c\r\n", {"a": ["b\nc\n"]}),
    ("%YAML 1.2\n# c\n---\na: |\n  b\n... # d\n\n", {"a": "b\n"}),
    ("a: &x b\nc: *x\nd: &x e\nf: *x\n", {"a": "b", "c": "b", "d": "e", "f": "e"}),
    ("a: &x [&x b]\nc: *x\n", {"a": ["b"], "c": "b"}),
    ("a: &py3.12 b\nc: [*py3.12]\n", {"a": "b", "c": ["b"]}),
    ("a: {b: &x [c, &y d], e: *y}\nf: *x\n", {"a": {"b": ["c", "d"], "e": "d"}, "f": ["c", "d"]}),
    ("env: {A: a?b, B: [http://c/?d=e]}\n", {"env": {"A": "a?b", "B": ["http://c/?d=e"]}}),
    (
        "a:\tb\tc\t\nd\t: 'e'\t# f\n\t\ng:\t\n  -\th\n  - [\ti,\tj\t]\nk: |\t\n  l\n",
        {"a": "b\tc", "d": "e", "g": ["h", ["i", "j"]], "k": "l\n"},
    ),
    (
        "a: !!str 1\nb: [!!int 2, !!float &x 3.10]\nc: &y !!bool true\nd: !!null\n"
        "e: !!str |\n  f\n",
        {"a": "1", "b": ["2", "3.10"], "c": "true", "d": "", "e": "f\n"},
    ),
]
REFUSED = [
    ("a:\n  b: c\n \td: e\n", 3, "a tab"),
    ("a:\n-\tb: c\n", 2, "a tab"),
    ("a:\n\tb\n", 2, "a tab"),
    ("a: !!binary b\n", 1, "tags"),
    ("a: !!str [b]\n", 1, "one value"),
    ("a: &x &y b\n", 1, "a value of its own"),
    ("a: b\n...\nc: d\n", 2, "one document"),
    ("%TAG ! a\n---\nb: c\n", 1, "directives"),
    ("a:\n\t- b\n", 2, "a tab"),
    ("a: b\nrun: ! grep c\n", 2, "tags"),
    ("a: b\n? c\n: d\n", 2, "begin with `?`"),
    ("%YAML 1.2\n", 1, "directives"),
    ("a: b\n---\nc: d\n", 2, "one document"),
    ("a: &x {b: c}\nd:\n  <<: *x\n", 3, "merge keys"),
    ("a: b\na: c\n", 2, "twice"),
    ("a: *x\n", 1, "no anchor"),
    ("a: &x\n  - *x\n", 2, "no anchor"),
    ("paths:\n  - *.py\n", 2, "in quotes"),
    ("a: b\nrun: echo c: d\n", 2, "in quotes"),
    ("a:\n    b: c\n  d: e\n", 3, "indentation"),
    ("a:\xa0b\nc: d\n", 1, "no-break space"),
    ("a: b\nc\n", 2, "expected `key: value`"),
    ("a: b\nc: 'd\ne: f\n", 2, "never closed"),
    ("a: b\nc: [d,\n", 2, "never closed"),
    ('a: "C:\\dir"\n', 1, "no escape"),
    ('a: "\\ud800"\n', 1, "no escape"),
    ("a: | b\n", 1, "next line"),
    ("a: b\nc: \0\n", 2, "U+0000"),
    ("a: " + "[" * 200, 1, "levels deep"),
    ("- " * 200, 1, "levels deep"),
]


@pytest.mark.parametrize(("text", "value"), READ)
def test_what_is_read(text, value):
    assert parse_yaml(text, "f") == value


@pytest.mark.parametrize(("text", "line", "reason"), REFUSED, ids=lambda each: str(each)[:30])
def test_the_rest_is_refused_by_line(text, line, reason):
    with pytest.raises(UnearnedError) as error:
        parse_yaml(text, "f")
    assert str(error.value).startswith(f"f, line {line}: ")
    assert reason in str(error.value)


def test_a_mapping_and_a_scalar_know_their_lines():
    first, second = parse_yaml("# c\n- a: b\n\n  c: |\n    d\n-\n  e: f\n", "f")
    assert (first.line, first["c"].line, second.line) == (2, 4, 7)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(UnearnedError, match="over the limit"):
        parse_yaml("a" * (MAX_CHARACTERS + 1), "f")


def compared(texts):
    module("yaml"), tool("node")
    return compare_all(texts, cached("yaml"))


@pytest.mark.tools
def test_the_peers_read_the_samples_the_same():
    assert set(compared(text for text, _ in READ).values()) == {"same"}


def mutated(text, chance):
    pieces = [*" \n\t:-#'\"|>[]{},&*?!\\+2a", "\n  ", ": ", "- ", " #", "\n\n", "---", "&x ", "*x"]
    pieces += ["...", "!!str "]
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(["", *pieces]) + text[at + chance.randint(0, 2) :]
    return text


@pytest.mark.tools
def test_a_changed_sample_is_read_as_a_peer_reads_it_or_is_refused():
    chance = random.Random(1)
    texts = [mutated(text, chance) for text, _ in READ for _ in range(400)]
    results = compared(texts)
    assert [text for text, result in results.items() if result == "DIFFERENT"] == []
    # Each peer has one objection, so a text may meet both: PyYAML's is to what 1.2 added.
    lenient = [text for text, result in results.items() if result == "lenient"]
    assert [text for text in lenient if set(text).isdisjoint("\t?&")] == []
    counts = Counter(results.values())
    assert counts["same"] > 5 * counts["refused"]


@pytest.mark.tools
@pytest.mark.parametrize("style", [None, "'", '"', "|", ">"])
@pytest.mark.parametrize("flow", [False, True])
def test_what_pyyaml_writes_is_read_back(style, flow):
    chance = random.Random(2)
    for _ in range(50):
        texts = [
            "".join(chance.choices("ab \n:#'\"-\\\xe9", k=chance.randrange(30))) for _ in "abc"
        ]
        value = {"a": [texts[0], {"b": texts[1]}], "c": texts[2]}
        text = module("yaml").dump(value, default_style=style, default_flow_style=flow, width=20)
        assert parse_yaml(text, "f") == value, text
