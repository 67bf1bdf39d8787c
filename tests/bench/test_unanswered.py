"""Failing on items never improves a figure, in any suite."""

import random
import unicodedata
import zlib
from itertools import islice

import pytest
from support import cli_json, write

from unearned import Item, merges
from unearned.bench.artifacts.data import Data, Memo
from unearned.bench.artifacts.locate import find
from unearned.bench.declarations import SURFACES
from unearned.bench.measure import judge_batch
from unearned.bench.subjects.client import Answers
from unearned.bench.suites import BUILT_IN
from unearned.bench.tally import Tally
from unearned.history.drift import changes
from unearned.protocol import Outcome


def erratic(seed):
    """A subject that is right on some texts and wrong on others, in every way that suites count."""

    def answer(surface, text):
        draw = zlib.crc32(f"{seed} {surface} {text!a}".encode()) % 4
        if SURFACES[surface] is bool:
            return draw < 2
        if SURFACES[surface] is list:
            return [list(text), [text], ["Latin"], []][draw]
        return [text, unicodedata.normalize("NFKC", text), "x", text[:1].lower()][draw]

    return answer


def measured(checks, items, answer, fails):
    def call(surface, texts):
        failures = {text: "ValueError" for text in texts if fails(text)}
        values = [SURFACES[surface]() if t in failures else answer(surface, t) for t in texts]
        return Answers(values, failures, {})

    figures = []
    for check, verdicts in zip(checks, judge_batch(checks, items, call), strict=True):
        tally = Tally(check)
        tally.add(verdicts)
        figures += tally.measurements(census=False) if tally.seen else []
    return Outcome("suite", "dataset", True, "subject", measurements=tuple(figures))


def assert_never_better(checks, items, seed):
    answer, before = erratic(seed), None
    for percent in (0, 3, 20, 60, 100):

        def fails(text, percent=percent):
            return zlib.crc32(f"{text!a} {seed}".encode()) % 100 < percent

        after = measured(checks, items, answer, fails)
        for change in changes(before, after) if before else ():
            assert change.direction != "better", (seed, percent, change)
            assert not change.flips.get("better"), (seed, percent, change)
        before = after
    assert any(figure.unanswered for figure in after.measurements)


@pytest.mark.tools
def test_failing_on_items_never_improves_any_figure_of_any_suite(all_data, small_library):
    memo = Memo()
    for suite in BUILT_IN:
        files = {}
        for need in suite.needs:
            files.setdefault(need.artifact, {}).update(find(need))
        for load, on_controls in ((suite.load, False), (suite.controls, True)):
            if checks := [check for check in suite.checks if check.on_controls == on_controls]:
                items = list(islice(load(Data(files, memo)), 150))
                for seed in range(6):
                    assert_never_better(checks, items, seed)


def test_failing_on_one_of_two_merged_items_does_not_clear_the_other():
    chance = random.Random(10)
    checks = [merges("merged", "merged", better="lower")]
    for seed in range(300):
        texts = {"".join(chance.choices("aAbB", k=3)) for _ in range(chance.randint(2, 12))}
        items = [Item(text, text, chance.choice("pq")) for text in sorted(texts)]
        assert_never_better(checks, items, seed)


def test_raising_on_benign_rows_does_not_lift_precision():
    rows = [("a1", "malicious"), ("a2", "malicious"), ("b1", "benign"), ("b2", "benign")]
    listed = ",".join(f'{{"identifier": "{n}", "label": "{k}", "protect": []}}' for n, k in rows)
    write("data/confusable-bench/confusable-bench.v1.json", f"[{listed}]")
    for module, body in (("flags", "True"), ("raises", "{'a': True}[text[0]]")):
        write(f"{module}.py", f"def flag(text):\n    return {body}\n")
        write("s.toml", f'name = "s"\n[surfaces]\ndetect = "{module}:flag"\n')
        report = cli_json(
            "--run", "--subject", "s.toml", "--select", "confusable-bench-v1", "--update-baseline"
        )
    changed = {change["key"]: change for change in report["drift"][0]["changes"]}
    assert changed["detect_precision"]["new"] == {"count": 2, "of": 4, "unanswered": 2}
    assert {change["direction"] for change in changed.values()} == {"neither"}
