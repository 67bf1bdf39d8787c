"""The table that a report opens with, and how a report reads with many subjects."""

import json
import re
from pathlib import Path

import pytest
from layouts import lay_out
from support import EXAMPLES, cli, cli_json, disarm, module, script, tool, write

from unearned.bench.decision import decide
from unearned.bench.declarations import USES
from unearned.bench.headlines import PAIRS
from unearned.bench.suites import BUILT_IN
from unearned.measurement import Measurement
from unearned.protocol import Outcome
from unearned.report.render import terminal
from unearned.report.render.blocks import Matrix, MatrixColumn, Table, columns_of

SUITES = {suite.name: suite for suite in BUILT_IN}


def test_each_headline_is_a_directed_figure_of_a_suite_for_that_use():
    assert list(PAIRS) == list(USES)
    for use, pairs in PAIRS.items():
        for catch, cost in pairs:
            for headline in (catch, cost):
                suite = SUITES[headline.suite]
                checks = {check.key: check for check in suite.checks}
                assert use in suite.uses
                for surface, key in headline.keys.items():
                    assert checks[key].better
                    assert (checks[key].surfaces, checks[key].cost) == (
                        tuple(surface.split("+")),
                        headline is cost,
                    )


def outcome(spec, caught, harmed, unanswered=0, surface="transform"):
    """Of `untrace-techniques`, where each figure is of 10. With no `caught` it is an error."""
    catch, cost = {
        "transform": ("removed", "clean_rewritten"),
        "detect": ("flagged", "clean_flagged"),
    }[surface]
    blank = Outcome("untrace-techniques", "comparator", True, spec, subject_spec=spec)
    blank = blank._replace(offered={surface: "f"})
    if caught is None:
        return blank._replace(status="ERROR")
    figures = (
        Measurement(catch, caught, 10, better="higher"),
        Measurement(cost, harmed, 10, better="lower", cost=True, unanswered=unanswered),
    )
    return blank._replace(measurements=figures)


@pytest.mark.parametrize(
    ("a", "b", "beaten_by"),
    [
        ((5, 2), (4, 3), {"b": ["a"]}),
        ((5, 2), (5, 3), {"b": ["a"]}),
        ((4, 2), (5, 2), {"a": ["b"]}),
        ((5, 2), (5, 2), {}),
        ((10, 10), (0, 0), {}),
        # Not to answer never beats a known cost, and an error is nothing right.
        ((5, 0, 4), (5, 3), {"a": ["b"]}),
        ((None, 0), (5, 3), {"a": ["b"]}),
        ((None, 0), (None, 0), {}),
        # A detector and a cleaner do different jobs.
        ((9, 0, 0, "detect"), (1, 9), {}),
    ],
)
def test_who_is_beaten(a, b, beaten_by):
    outcomes = [outcome("a", *a), outcome("b", *b)]
    assert decide([SUITES["untrace-techniques"]], outcomes, ["prose"]).beaten_by == beaten_by


def test_a_catch_is_never_shown_without_its_cost():
    only_catch = outcome("a", 5, 0)
    only_catch = only_catch._replace(measurements=only_catch.measurements[:1])
    decision = decide([SUITES["untrace-techniques"]], [only_catch], ["prose"])
    assert (decision.columns, decision.unmeasured) == ([], ["prose"])


def test_use_selects_the_suites_that_declare_it():
    def listed(*uses):
        options = (f"--use={use}" for use in uses)
        return [suite["name"] for suite in cli_json("--list", *options)["suites"]]

    code = ["cve-2021-42574-trojan-source", "xoxo-code-context", "cpython-source"]
    assert listed("source-code") == code
    assert set(listed("source-code", "prose")) == {*code, *listed("prose")}
    assert len(listed(*USES)) == 43


def test_a_plugins_suite_joins_the_table_and_its_history_says_whose_it_is():
    source = (EXAMPLES / "plugin.py").read_text().replace("checks=[", 'finding="Once 3.", checks=[')
    write("plugin.py", source)
    options = ("--plugin", "plugin.py", "--use", "prose", "--report", "r.md")
    report = cli_json("--run", *options, env={"UNEARNED_SUPPORT_TICKETS": EXAMPLES / "tickets.csv"})
    (row,) = report["decision"]["rows"]
    assert [figure["key"] for figure in row["figures"]][-2:] == ["restored", "kept"]
    assert "The suite's author recorded: Once 3." in Path("r.md").read_text(encoding="utf-8")
    write("plugin.py", source.replace('["prose"]', '["poetry"]'))
    assert "there is no use 'poetry'" in cli("--run", *options).stderr


def overriding_subject():
    override = '[overrides.cve-2021-42574-trojan-source]\ntransform = "builtins:ascii"\n'
    return write("o.toml", f'name = "o"\n[surfaces]\ntransform = "builtins:str"\n{override}')


@pytest.mark.parametrize(
    ("others", "phrase"),
    [
        ([], "files rid of bidi controls (ascii)"),
        (["stdlib"], "files rid of bidi controls (o 3."),
        (["stdlib", "builtins:repr"], "* o uses ascii here."),
    ],
)
def test_an_overridden_function_is_named(others, phrase, small_library):
    lay_out()
    subjects = (f"--subject={spec}" for spec in (overriding_subject(), *others))
    done = cli(
        "--run", *subjects, "--use", "source-code", "-v", "--report", "r.md", env={"COLUMNS": 160}
    )
    for text in (done.words, Path("r.md").read_text(encoding="utf-8").replace("\\", "")):
        assert phrase in text
        assert "* o uses ascii in cve-2021-42574-trojan-source." in text
    assert re.search(r"^o str\S* +3\* +1\* ", done.stdout, re.MULTILINE), done.stdout


def test_skips_are_grouped_by_what_to_do():
    Path("empty").mkdir()
    names = ("uts39-confusables", "uts39-intentional", "meajor", "udhr-benign", "ucd-bidi-class")
    options = [f"--select={name}" for name in names]
    done = cli("--run", *options, "--json", "r.json", env={"UNEARNED_UDHR": "empty"})
    assert re.search(
        "Download the data. .* - uts39-confusables, uts39-intentional Supply the data yourself. "
        ".* - meajor: .* Correct where the data is. .* - udhr-benign: .* Add a surface, "
        ".* - ucd-bidi-class: the subject has no bidi_conflict surface$",
        done.words,
    )
    remedies = [each["remedy"] for each in json.loads(Path("r.json").read_text())["outcomes"]]
    assert remedies == ["fetch", "fetch", "surface", "supply", "repair"]


@pytest.mark.parametrize("width", [40, 60, 80, 200])
@pytest.mark.parametrize("group", ["", "a use"])
def test_a_matrix_fits_and_splits_no_figure(width, group):
    columns = [MatrixColumn("a title of some words", "999,999", "higher", group)] * 12
    rows = [
        [f"subject number {r}", *(f"{100 + r},{100 + c}" for c in range(12))] for r in range(12)
    ]
    text = terminal.render([Matrix(columns, rows)], terminal.Style(width=width))
    assert max(map(columns_of, text.splitlines())) <= width
    assert [text.split().count(cell) for row in rows for cell in row[1:]] == [1] * 144


def test_a_table_splits_its_words_before_its_figures():
    row = ["a long label " * 5, "1,111,111 of 2,222,222 (3 refused)", "3,333,333 of 4,444,444"]
    text = terminal.render([Table((), [row], (1, 2))], terminal.Style(width=64))
    assert "1,111,111 of 2,222,222  3,333,333 of 4,444,444" in text
    assert "(3 refused)" in text


def test_a_use_with_no_figures_is_named(small_library):
    words = cli("--run", "--use", "identifiers", "--use", "source-code").words
    assert "Uses with no comparison: identifiers. Each needs a figure on attacks" in words


def test_a_subject_that_threw_shows_an_error_and_no_figure(small_library):
    script("bad.py", "def clean(text):\n    raise OSError\n")
    done = cli("--run", "--subject", "bad:clean", "--use", "source-code")
    assert (done.returncode, "A suite ended in an error." in done.words) == (1, True)
    assert "bad:clean error error" in done.words


def test_a_detector_pays_for_the_emoji_that_it_flags(real_data):
    script(
        "spot.py",
        """
        def careful(text):
            return "\\u200b" in text

        def eager(text):
            return careful(text) or "\\u2060" in text or max(text) > "\\U0001f000"
        """,
    )
    for name in ("careful", "eager"):
        write(f"{name}.toml", f'name = "{name}"\n[surfaces]\ndetect = "spot:{name}"\n')
    subjects = [f"--subject={spec}" for spec in ("careful.toml", "eager.toml")]
    for others in ([], ["--subject=stdlib"]):
        decision = cli_json("--run", "--use", "llm-input", *subjects, *others)["decision"]
        emoji = [column["title"] for column in decision["columns"]].index("emoji kept")
        careful, eager = (
            row["figures"][emoji] for row in decision["rows"] if row["surface"] == "detect"
        )
        assert careful["right"] == careful["of"] > eager["right"]
        assert "careful.toml" not in decision["beaten_by"]


@pytest.mark.tools
def test_twelve_real_tools_in_one_run(real_data, small_library):
    tool("uconv"), tool("node"), tool("iconv")
    write("iconv.toml", 'name = "iconv"\nfilter = "iconv -c -f utf-8 -t ascii || true"\n')
    specs = ["stdlib", disarm(), "ftfy", "unidecode", "anyascii", "confusable-homoglyphs"]
    specs += ["precis-i18n", EXAMPLES / "uconv_subject.toml", EXAMPLES / "node_subject.toml"]
    specs += ["iconv.toml", "builtins:str.casefold", "html:escape"]
    done = cli("--run", *(f"--subject={spec}" for spec in specs), "--limit=2400", "--report=r.md")
    assert done.returncode == 0
    assert len(done.stdout.splitlines()) < 250
    assert max(map(columns_of, done.stdout.splitlines())) <= 80

    screen = "\n".join(done.stdout.splitlines()[:24])
    assert re.search(r"orders +joiners .*\n.* stopped +kept ", screen)
    rows = {
        label: re.search(rf"^{label}\D*( .*)", screen, re.MULTILINE)[1].split()[2:4]
        for label in ("out of", "disarm canonicalize", "stdlib nfkc", "uconv -x any-nfkc")
    }
    assert list(rows.values()) == [["40", "173"], ["40", "0"], ["0", "173"], ["0", "173"]]
    assert "uconv is beaten by ftfy" in done.words
    assert "40 attacks of reverse-captcha, and 10 of its 10 honest texts" in done.words

    markdown = Path("r.md").read_text(encoding="utf-8")
    page = module("markdown_it").MarkdownIt().enable("table").render(markdown)
    heads = re.findall("<thead>.*?</thead>", page, re.DOTALL)
    assert heads[0].count("</th>") == 16
    assert max(head.count("</th>") for head in heads[1:]) <= 14
    assert page.count("<li>") < 120
    assert "0 [0.0%,\N{NO-BREAK SPACE}2.1%]" in page
