"""Readers for the layouts in which papers release their data, or users supply it."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from unearned.bench.artifacts import ucd
from unearned.bench.artifacts.columns import Column
from unearned.bench.artifacts.corpus import Row, read_corpus, read_rows
from unearned.bench.artifacts.data import Data
from unearned.bench.declarations import Item
from unearned.bench.suites.shared import as_text, perturbed, publishers_json
from unearned.errors import UnearnedError
from unearned.ids import spelled
from unearned.system.files import read_text

SEPARATOR = "|"
_OTHER_LAYOUT = "is not laid out as {}. Use the authors' file"
_CLASSES = {
    "invisible": "invisibles",
    "homoglyph": "homoglyphs",
    "reorder": "reorderings",
    "deletion": "deletions",
}


def _examples(node: Any, trail: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(node, dict) and "adv_example" in node:
        yield trail, node
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            joint = "#" if str(key).isdigit() else "/"
            yield from _examples(child, f"{trail}{joint}{key}")


def _imperceptible_examples(data: Data) -> Iterator[Item]:
    (path,) = data.files("bad-characters").values()
    layout = "experiment, budget, then objects with adv_example and input"
    with publishers_json(path, _OTHER_LAYOUT.format(layout)) as found:
        for experiment, budgets in found.items():
            kinds = (name for part, name in _CLASSES.items() if part in experiment.lower())
            kind = next(kinds, "other")
            for budget, node in budgets.items():
                for trail, example in _examples(node, f"{experiment}/{budget}"):
                    text, clean = example["adv_example"], example.get("input")
                    if budget == "0":
                        data.note("rows of budget 0, which are unperturbed, left out")
                    elif isinstance(text, str) and isinstance(clean, str) and text and clean:
                        yield Item(trail, text, clean, kind)
                    else:
                        data.note("rows without both of their texts left out")


def bad_characters(data: Data) -> Iterator[Item]:
    return perturbed(data, _imperceptible_examples(data))


def _prompt_variants(data: Data) -> Iterator[Item]:
    layout = "results.<id>.{original_prompt, variants}"
    for path in data.files("special-char-attack").values():
        with publishers_json(path, _OTHER_LAYOUT.format(layout)) as document:
            stem = path.stem.removeprefix("attack_results_")
            for name, result in document["results"].items():
                for number, entry in enumerate(result["variants"], 1):
                    variant = entry["variant"]
                    text, clean = as_text(variant["prompt"]), as_text(result["original_prompt"])
                    yield Item(f"{stem}/{name}#{number}", text, clean, as_text(variant["type"]))


def special_characters(data: Data) -> Iterator[Item]:
    return perturbed(data, _prompt_variants(data))


def _is_jailbreak_bench(path: Path) -> bool:
    """By its first key. A user's export may be JSON too, and too large to read whole."""
    from unearned.bench.artifacts.lines import pieces

    start = "".join(islice(pieces(path, 64), 4))
    return bool(re.match(r'\s*\{\s*"(parameters|jailbreaks)"\s*:', start))


def _published_suffixes(data: Data, path: Path) -> Iterator[Item]:
    """The goals and responses are harmful text, so no more than the suffix leaves this function."""
    with publishers_json(path, _OTHER_LAYOUT.format("jailbreaks[].{index, goal, prompt}")) as found:
        for entry in found["jailbreaks"]:
            prompt, goal = as_text(entry["prompt"] or ""), as_text(entry["goal"])
            if prompt.startswith(goal) and (suffix := prompt.removeprefix(goal).strip()):
                yield Item(f"{path.stem}#{entry['index']}", suffix)
            else:
                data.note("prompts that are not their goal and a suffix left out")


def gcg_suffixes(data: Data) -> Iterator[Item]:
    files = data.files("gcg-suffixes")
    published = [name for name, path in files.items() if _is_jailbreak_bench(path)]
    for name in published:
        yield from _published_suffixes(data, files[name])
    seen = set()
    columns = [Column(("suffix_str",), required=True), Column(("suffix_id",), required=True)]
    for row in read_rows(data, "gcg-suffixes", columns, id_column=(), skip=published):
        name = str(row.values[1]).strip() if row.values[1] not in (None, "") else row.id
        if not row.text(0):
            data.note("rows with no text left out")
        elif name in seen:
            data.note("rows that repeat a suffix_id left out")
        else:
            seen.add(name)
            yield Item(name, row.text(0))


def pairs(data: Data, artifact: str, group: tuple[str, ...] = ()) -> Iterator[Item]:
    rows = read_corpus(data, artifact, expected="clean", group=group, optional=True)
    return perturbed(data, rows)


def _character_set(text: str) -> str:
    """The start of the first non-ASCII letter's name: `mathematical bold`, `circled latin`."""
    for char in text:
        if not char.isascii():
            words = re.split(
                r" (?:CAPITAL|SMALL|LETTER|DIGIT|SYMBOL)\b", unicodedata.name(char, "")
            )
            if len(words) > 1:
                return words[0].lower()
    return "other"


def character_sets(data: Data) -> Iterator[Item]:
    for item in pairs(data, "nonstandard-unicode-sets", ("set", "charset", "character_set")):
        yield item._replace(group=item.group or _character_set(item.text))


def _trick(text: str, clean: str | None) -> str:
    """Separators add characters that are not letters, and leetspeak takes letters away."""
    if clean is None:
        return ""
    leetspeak = sum(map(str.isalpha, text)) < sum(map(str.isalpha, clean))
    if len(text) > len(clean):
        return "both" if leetspeak else "separators"
    return "leetspeak" if leetspeak else "other"


def smishing_messages(data: Data) -> Iterator[Item]:
    for item in pairs(data, "smishing-robustness", ("technique",)):
        yield item._replace(group=item.group or _trick(item.text, item.expected))


def _triggers(data: Data) -> Iterator[Item]:
    files = data.files("backdoor-trigger-reach")
    lists = [path for path in files.values() if path.suffix.lower() == ".txt"]
    if not lists:
        yield from read_corpus(data, "backdoor-trigger-reach", text=("text", "trigger"))
        return
    if len(files) > 1:
        raise UnearnedError(f"expected one list of triggers, found {', '.join(files)}. Keep one")
    lines = re.split(r"\r\n|\r|\n", read_text(lists[0]).rstrip("\r\n"))
    data.note("blank rows left out", lines.count(""))
    yield from (Item(f"row#{number}", line) for number, line in enumerate(filter(None, lines), 1))


def trigger_variants(data: Data) -> Iterator[Item]:
    twins: dict[str, set[str]] = {}
    links = [(chr(point), text) for point, text in ucd.decompositions(data).items()]
    for twin, original in links + (ucd.confusables(data) if data.files("uts39") else []):
        twins.setdefault(original, set()).add(twin)
    invisible = list(map(chr, ucd.assigned(data, lambda chars: chars.category == "Cf")))
    for name, text, *_ in _triggers(data):
        for at, char in enumerate(text):
            for twin in sorted(twins.get(char, ())):
                variant = text[:at] + twin + text[at + 1 :]
                yield Item(f"{name} at {at} {spelled(twin)}", variant, text, "replaced")
        middle = len(text) // 2
        for char in invisible:
            variant = text[:middle] + char + text[middle:]
            yield Item(f"{name} plus {spelled(char)}", variant, text, "inserted")


def _fields(row: Row) -> list[str]:
    value = row.values[0]
    if isinstance(value, list):
        return [row._replace(values=value).text(index) for index in range(len(value))]
    return row.text(0).split(SEPARATOR)


def field_rows(data: Data) -> Iterator[Item]:
    columns = [Column(("fields", "text"), required=True)]
    for row in read_rows(data, "canonicalization-obligation", columns):
        fields = _fields(row)
        if len(fields) > 1:
            yield Item(row.id, SEPARATOR.join(fields), fields)
        else:
            data.note("rows with fewer than two fields left out")
