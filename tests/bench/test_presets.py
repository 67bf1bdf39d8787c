"""Each preset on its real package, against that package's own functions called in a plain loop."""

import csv
import subprocess
from importlib import metadata

import pytest
from support import cached, figures, module, refused

from unearned import run
from unearned.bench.subjects.presets import PRESETS

pytestmark = pytest.mark.tools


def precis(profile, text):
    try:
        return module("precis_i18n").get_profile(profile).enforce(text)
    except UnicodeEncodeError:
        return None


COUNTED = {
    "ftfy": {"kept": lambda name: module("ftfy").fix_text(name) == name},
    "unidecode": {"kept": lambda name: module("unidecode").unidecode(name) == name},
    "anyascii": {"kept": lambda name: module("anyascii").anyascii(name) == name},
    "confusable-homoglyphs": {
        "flagged": lambda name: module("confusable_homoglyphs.confusables").is_dangerous(name)
    },
    "precis-i18n": {
        "kept": lambda name: precis("FreeFormClass", name) == name,
        "flagged": lambda name: precis("UsernameCaseMapped", name) is None,
    },
}


@pytest.mark.parametrize("preset", COUNTED)
def test_on_peoples_names(preset, real_data):
    names = set()
    for path in (real_data / "popular-names").iterdir():
        with path.open(encoding="utf-8-sig", newline="") as stream:
            names.update(row["Localized Name"].strip() for row in csv.DictReader(stream))
    names = [name for name in names if not name.isascii()]
    (outcome,) = run(preset, select="popular-names").outcomes
    assert outcome.subject_version == metadata.version(preset)
    for key, counts in COUNTED[preset].items():
        assert figures(outcome)[key] == (sum(map(counts, names)), 1232)


@pytest.mark.parametrize("preset", COUNTED)
def test_every_surface_answers_every_item(preset, real_data):
    outcomes = run(preset, only_available=True, limit=30).outcomes
    assert {each.status for each in outcomes} == {"OK"}
    assert not any(m.unanswered for each in outcomes for m in each.measurements)
    assert {s for each in outcomes for s in each.functions} == set(PRESETS[preset].surfaces)


def test_anyascii_decodes_tags_and_unidecode_drops_them(real_data):
    outcomes = run(["anyascii", "unidecode"], select="ucd-hidden-payloads").outcomes
    assert [figures(each)["decoded"] for each in outcomes] == [(95, 95), (0, 95)]


def test_the_icu_preset_against_a_plain_loop(real_data):
    python = cached("python-with-icu")
    loop = """
import icu, json, sys
checker, rows = icu.SpoofChecker(), json.load(open(sys.argv[1], encoding="utf-8"))
attacks = [row for row in rows if row["label"] == "malicious"]
flags = [bool(checker.check(row["identifier"])) for row in attacks]
twins = [any(checker.areConfusable(row["identifier"], name) for name in row["protect"])
         for row in attacks]
print(sum(flags), sum(twins), sum(map(max, flags, twins)), icu.ICU_VERSION)
"""
    bench = real_data / "confusable-bench/confusable-bench.v1.json"
    *counts, version = subprocess.check_output([python, "-c", loop, bench], text=True).split()
    outcomes = run(f"icu@{python}", only_available=True).outcomes
    assert not any(m.unanswered for each in outcomes for m in each.measurements)
    measured = {each.suite: figures(each) for each in outcomes if each.status != "SKIPPED"}
    spoofs, scripts = measured["confusable-bench-v1"], measured["uts39-augmented-scripts"]
    recalls = [spoofs[f"{name}_recall"][0] for name in ("detect", "key", "either")]
    assert recalls == list(map(int, counts))
    assert (scripts["mixed_flagged"], scripts["single_flagged"][0]) == ((192, 192), 0)
    assert outcomes[0].subject_version.startswith(version)


def test_a_preset_whose_package_is_missing_says_so():
    message = refused("--run", "--subject", f"precis-i18n@{cached('disarm-0.14.1')}")
    assert "No module named 'precis_i18n'" in message
    assert "Install it" in message
