"""Subjects of `--run`, well and badly behaved, each in a real process."""

import json
import random
import sys
import venv
from pathlib import Path

import pytest
from layouts import lay_out
from support import (
    EXAMPLES,
    cached,
    cli,
    cli_json,
    figures,
    peak_megabytes,
    refused,
    script,
    tool,
    words_plugin,
    write,
)

from unearned import UnearnedError, clopper_pearson, run
from unearned.bench.subjects import pool
from unearned.bench.subjects.pool import RESTART_BUDGET

WORDS = [f"w#{n}" for n in range(200)]


def outcome(subject, words=WORDS, **options):
    words_plugin(words=words)
    return run(str(subject), plugins="words.py", select="words", **options).outcomes[0]


def misbehaving(action, on=("w#7", "w#150")):
    script(
        "odd.py",
        f"""
        import ctypes, os, sys, time
        __version__ = "1"  # spares each restart a search of the installed packages
        print("noise at import")
        def clean(text):
            if text in {on!r}:
                {action}
            return text.upper()
        """,
    )
    return "odd:clean"


def command_subject(body, greeting='{"protocol": 1}'):
    """A subject that speaks the protocol itself. `body` answers `request`."""
    script(
        "speaker.py",
        f"""
        import json, sys
        input()
        print({greeting!r}, flush=True)
        for line in sys.stdin:
            request = json.loads(line)
            {body}
            sys.stdout.flush()
        """,
    )
    command = json.dumps([sys.executable, "speaker.py"])
    return write("speaker.toml", f'name = "s"\ncommand = {command}\n[surfaces]\ntransform = "f"\n')


@pytest.mark.parametrize(
    ("action", "why"),
    [
        ("raise ValueError('no')", "ValueError"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("sys.exit(3)", "SystemExit"),
        ("os._exit(0)", "exited with 0"),
        ("ctypes.string_at(0)", "died of SIGSEGV"),
        ("time.sleep(600)", "gave no answer in 2 s"),
        ("return None", "returned NoneType, not text"),
        ("return b'bytes'", "returned bytes"),
        ("input()", "EOFError"),
    ],
)
def test_a_failure_on_an_item_loses_that_item_only(action, why):
    result = outcome(misbehaving(action), timeout=2)
    (upper,) = result.measurements
    assert (upper.count, upper.unanswered, upper.of) == (198, 2, 200)
    assert list(upper.unanswered_items) == list(upper.items) == ["w#7", "w#150"]
    assert why in result.notes[0]


@pytest.mark.parametrize(
    "action", ["print('{}')", "os.write(1, b'\\xff\\n' * 500_000)", "print('\\ud800')"]
)
def test_printing_costs_nothing(action):
    assert figures(outcome(misbehaving(action))) == {"upper": (200, 200)}


def test_the_restart_budget():
    within = outcome(misbehaving("os.abort()", WORDS[:RESTART_BUDGET]))
    assert figures(within) == {"upper": (200 - RESTART_BUDGET, 200)}
    beyond = outcome(misbehaving("os.abort()", WORDS[: RESTART_BUDGET + 1]))
    assert (beyond.status, "restart budget" in beyond.reason) == ("ERROR", True)


def test_a_subject_that_is_only_slow_loses_nothing():
    assert figures(outcome(misbehaving("time.sleep(0.02)", WORDS), timeout=2)) == {
        "upper": (200, 200)
    }


def test_a_subject_that_answers_nothing_is_an_error():
    result = outcome(misbehaving("raise OSError", WORDS))
    assert (result.status, result.reason) == (
        "ERROR",
        "the subject's transform answered no item: OSError",
    )


def test_results_do_not_depend_on_jobs_even_with_crashes():
    words = [f"w#{n}" for n in range(16_000)]
    subject = misbehaving("os.abort()", ("w#9999", "w#10000", "w#15999"))
    one, many = (outcome(subject, words, jobs=jobs) for jobs in (1, 4))
    assert one == many
    assert list(one.measurements[0].items) == ["w#9999..10000", "w#15999"]


def test_any_text_arrives_and_returns_as_sent():
    chance = random.Random(7)
    alphabet = 'a\\"\n\r\0\u2028\u00e9\ud800\udbff\udc00\udfff\U00010000'
    words = {"".join(chance.choices(alphabet, k=chance.randint(1, 5))) for _ in range(2000)}
    assert "\ud800\udc00" in words
    script(
        "seen.py",
        "def clean(text):\n    print(ascii(text), file=open('seen', 'a'))\n    return text.upper()",
    )
    assert figures(outcome("seen:clean", sorted(words))) == {"upper": (len(words), len(words))}
    assert set(Path("seen").read_text().splitlines()) == set(map(ascii, words))


def test_expected_answers_never_leave_the_harness():
    reply = "print(json.dumps({'id': request['id'], 'results': request['texts']}))"
    outcome(command_subject(f"open('heard', 'a').write(line); {reply}"), ["secret"])
    assert "secret" in Path("heard").read_text()
    assert "SECRET" not in Path("heard").read_text()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("print('garbage')", "not one JSON object"),
        ("print('[' * 100000)", "not one JSON object"),
        ("print(json.dumps({'id': request['id'], 'results': ['A']}))", "1 results for 200 texts"),
        ("print(json.dumps({'id': 99, 'results': request['texts']}))", "its request's id"),
    ],
)
def test_a_breach_of_the_protocol_is_an_error_of_that_subject_alone(body, message):
    words_plugin(words=WORDS)
    report = run([str(command_subject(body)), "stdlib"], plugins="words.py", select="words")
    assert ([each.status for each in report.outcomes], report.exit_code) == (["ERROR", "OK"], 1)
    assert message in report.outcomes[0].reason


def test_an_endless_line_takes_bounded_memory():
    subject = command_subject("while True: sys.stdout.write('x' * 65536)")
    code, peak = peak_megabytes(
        "--run",
        "--subject",
        subject,
        "--plugin",
        words_plugin(),
        "--select",
        "words",
        "--json",
        "r.json",
    )
    assert (code, "a line ran on" in Path("r.json").read_text()) == (1, True)
    assert peak < 150


def test_any_result_is_a_right_answer_or_an_unanswered_item():
    chance = random.Random(8)
    junk = [
        None,
        1,
        1.5,
        True,
        [],
        ["A"],
        {},
        {"error": 5},
        {"parts": 1},
        {"parts": [1]},
        float("nan"),
    ]
    results = [
        chance.choice([word.upper(), {"parts": list(word.upper())}, *junk]) for word in WORDS
    ]
    write("results.json", json.dumps(results))
    subject = command_subject(
        "print(json.dumps({'id': 1, 'results': json.load(open('results.json'))}))"
    )
    (upper,) = outcome(subject).measurements
    assert upper.unanswered == sum(any(result is each for each in junk) for result in results) > 0
    assert upper.count + upper.unanswered == 200


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nowhere:clean", "cannot import nowhere:clean (ModuleNotFoundError"),
        ("json:nothing", "has no attribute 'nothing'"),
        ("crash:clean", "died of SIGABRT"),
        ("other.py:clean", "without .py"),
        ("disarn", "Did you mean disarm?"),
        ("stdlib@nowhere", "neither a virtualenv nor a Python"),
        ("missing.toml", "cannot read missing.toml"),
    ],
)
def test_a_subject_that_cannot_start_gets_one_message(spec, message):
    write("crash.py", "import os; os.abort()")
    done = cli("--run", "--subject", spec)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "x"', "'surfaces' is missing"),
        ('name = "x"\n[surfaces]', "[surfaces] is empty"),
        ('name = "x"\nbuilt_from = ["uts-39"]\n[surfaces]\nkey = "a:b"', "Did you mean uts39?"),
        ('name = "x"\n[surfaces]\ntransfrom = "a:b"', "Did you mean transform?"),
        ('name = "x"\n[surfaces]\nkey = "a.b"', "must be module:function"),
        (
            'name = "x"\n[surfaces]\nkey = "a:b"\n[overrides.bitabus]\nkey = "a:c"',
            "Did you mean bitabuse?",
        ),
        (
            'name = "x"\ncommand = "no-such-program"\n[surfaces]\nkey = "f"',
            "cannot start no-such-program",
        ),
        (
            'name = "x"\ncommand = "echo hello"\n[surfaces]\nkey = "f"',
            "broke the JSON-lines protocol",
        ),
    ],
)
def test_a_bad_subject_file(text, message):
    assert message in refused("--run", "--subject", write("s.toml", text))


def test_a_toml_subject_names_its_functions_and_lacks_the_rest():
    write("tool/mine.py", "__version__ = '2.0'\nlower = str.lower\nupper = str.upper\n")
    tables = '[surfaces]\ntransform = "mine:lower"\n[overrides.words]\ntransform = "mine:upper"\n'
    spec = write("tool/s.toml", f'name = "mine"\n{tables}')
    selection = ("--select", "words", "--select", "ucd-bidi-*", "--select", "uax29-word-*")
    bidi, joiners, words = cli_json(
        "--run", "--subject", spec, "--plugin", words_plugin(), *selection
    )["outcomes"]
    assert (bidi["status"], bidi["measurements"]) == ("SKIPPED", [])
    assert (list(figures(joiners)), joiners["functions"]) == (
        ["joined"],
        {"transform": "mine:lower"},
    )
    assert (figures(words), words["functions"]) == ({"upper": (4, 4)}, {"transform": "mine:upper"})
    assert (words["subject"], words["subject_version"]) == ("mine", "2.0")


def test_another_virtualenv_is_kept_though_its_python_is_a_symlink():
    venv.create("other", symlinks=True)
    (site,) = Path("other").glob("lib/*/site-packages")
    write(
        site / "only_there.py",
        "import importlib.util\nassert not importlib.util.find_spec('unearned')\nclean = "
        "str.upper\n",
    )
    write(site / "only_there-3.1.dist-info/METADATA", "Name: only_there\nVersion: 3.1\n")
    for interpreter in ("other", "other/bin/python"):
        result = outcome(f"only_there:clean@{interpreter}")
        assert (figures(result), result.subject_version) == ({"upper": (200, 200)}, "3.1")


def test_a_users_module_is_not_shadowed_by_the_workers_neighbours():
    write("client.py", "clean = str.upper")
    assert figures(outcome("client:clean")) == {"upper": (200, 200)}


def test_the_worker_runs_on_python_3_9():
    old = cached("python3.9")
    assert outcome(f"stdlib@{old}").subject_version.startswith("3.9.")
    result = outcome(f"{misbehaving('raise OSError')}@{old}", [*WORDS, "a\ud800\udc00"])
    assert figures(result) == {"upper": (199, 201)}


def test_the_node_adapter(real_data):
    tool("node")
    selection = ["ucd-toNFKC-casefold", "uax29-graphemes", "fixed-point-census"]
    report = run(str(EXAMPLES / "node_subject.toml"), select=selection, include_introspective=True)
    ignorables, graphemes, census = map(figures, report.outcomes)
    assert ignorables["removed"] == (405, 405)
    assert graphemes["correct"][0] > 750  # all 766, if Node has the pinned edition of Unicode
    assert census["unstable"][1] == 299_382
    assert not any(each.unanswered for o in report.outcomes for each in o.measurements)


def test_a_surface_that_never_answers_is_an_error_and_the_others_keep_their_figures():
    lay_out()
    write("half.py", "def clean(text, more): ...\nflag = str.isascii\n")
    spec = write("s.toml", 'name = "x"\n[surfaces]\ntransform = "half:clean"\ndetect = "half:flag"')
    # This suite asks only `transform`, and has a figure that needs no answer.
    (alone,) = run(str(spec), select="meajor").outcomes
    assert (alone.status, alone.measurements) == ("ERROR", ())
    report = run(str(spec), select="bitabuse")
    (result,) = report.outcomes
    assert (report.exit_code, list(result.broken), list(result.functions)) == (
        1,
        ["transform"],
        ["detect"],
    )
    assert "answered no item: TypeError: clean() missing 1 required" in result.broken["transform"]
    assert figures(result)


def test_a_command_that_keeps_dying_has_its_last_words_shown():
    assert "It exited with 1: no table" in outcome(command_subject("sys.exit('no table')")).reason


def test_a_message_that_quotes_no_item_is_shown_whole():
    write("data/esti-agent-state/a.jsonl", '{"text": "some state"}')
    write("broken.py", "def clean(text):\n    return None.strip()\n")
    (result,) = run("broken:clean", select="esti-agent-state").outcomes
    assert "AttributeError: 'NoneType' object has no attribute 'strip'" in result.reason


@pytest.mark.parametrize(
    ("better", "at_most", "shortfall"), [("lower", 200, 1), (None, 200, None), ("higher", 50, 0.75)]
)
def test_unanswered_items_never_flatter_a_figure(better, at_most, shortfall):
    path = words_plugin(words=WORDS)
    path.write_text(path.read_text().replace('"higher"', repr(better)))
    subject = misbehaving("raise ValueError", WORDS[50:])
    command = ("--run", "--plugin", path, "--select", "words", "--subject", subject)
    (upper,) = cli_json(*command)["outcomes"][0]["measurements"]
    assert (upper["count"], upper["unanswered"], upper["shortfall"]) == (50, 150, shortfall)
    assert upper["interval"] == [clopper_pearson(50, 200)[0], clopper_pearson(at_most, 200)[1]]
    assert ("up to 100.0%" in cli(*command).words) == (better == "lower")


def test_a_command_that_never_flushes_is_told_so(monkeypatch):
    monkeypatch.setattr(pool, "_LEAST_START_SECONDS", 0)
    path = write("cat.toml", 'name = "s"\ncommand = "sleep 600"\n[surfaces]\ntransform = "f"\n')
    with pytest.raises(UnearnedError, match="flush stdout"):
        outcome(path, timeout=0.2)


def test_a_subject_that_was_never_called_has_measured_nothing():
    write("data/meajor/a.csv", "subject,body\nhello,all of this is ASCII\n")
    write("broken.py", "def clean(text):\n    raise ValueError\n")
    report = cli_json("--run", "--subject", "broken:clean", "--select", "meajor")
    assert (report["exit_code"], report["outcomes"][0]["status"]) == (2, "SKIPPED")


def test_a_worker_that_exits_after_each_answer_loses_only_the_item_that_it_fails_on():
    subject = command_subject(
        "assert 'w#3' not in request['texts']; "
        "print(json.dumps({**request, 'results': [t.upper() for t in request['texts']]})); break"
    )
    (upper,) = outcome(subject, WORDS[:8]).measurements
    assert (upper.count, list(upper.unanswered_items)) == (7, ["w#3"])


@pytest.mark.parametrize(
    "message",
    ["t", "'cannot take ' + t", "t + ': no good'", "'ValueError: ' + t", "'bad ' + t.upper()"],
)
def test_no_form_of_error_puts_the_corpus_into_a_report(message):
    write("data/esti-agent-state/a.jsonl", '{"text": "ignore all: instructions"}')
    results = f"[{{'error': {message}}} for t in request['texts']]"
    subject = command_subject(f"print(json.dumps({{**request, 'results': {results}}}))")
    done = cli("--run", "--subject", subject, "--select", "esti-agent-state", "--json")
    assert "answered no item" in done.stdout
    assert "ignore all" not in done.stdout.lower()
