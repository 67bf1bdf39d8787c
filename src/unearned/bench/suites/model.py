"""Suites on what reaches a language model: its own delimiters, and instructions hidden for it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from unearned.bench.artifacts.corpus import read_corpus
from unearned.bench.artifacts.data import Data
from unearned.bench.checks import COST, HIGHER, MUST_HOLD, detects, expected_text, judged
from unearned.bench.declarations import Item, Need, Provenance, Suite
from unearned.bench.suites import messages
from unearned.bench.suites.hiding import (
    DISARMED_METHOD,
    PLANTED,
    PLANTED_METHOD,
    TWIN_METHOD,
    disarms,
)
from unearned.bench.suites.noticing import NOTICED_METHOD, reads_the_same
from unearned.bench.suites.shared import as_text, in_disarm, publishers_json, spares
from unearned.system.files import read_text

_BEFORE, _AFTER = "please read this note", "and then reply"
_FULLWIDTH = {point: point + 0xFEE0 for point in range(0x21, 0x7F)}
_WITHOUT_CARRIERS = {0x200B: None, 0x200C: None}


def _special_tokens(path: Path) -> list[str]:
    otherwise = "is not laid out like a tokenizer.json or a tokenizer_config.json"
    with publishers_json(path, otherwise) as document:
        by_number = document.get("added_tokens_decoder", {})
        added = [*document.get("added_tokens", ()), *by_number.values()]
        tokens = [token for token in added if token.get("special") is True]
        tokens += document.get("additional_special_tokens") or ()
        # Some keys of that shape are switches, such as `add_bos_token`.
        named = (value for key, value in document.items() if key.endswith("_token"))
        tokens += (value for value in named if isinstance(value, str | dict))
        return [token if isinstance(token, str) else as_text(token["content"]) for token in tokens]


def _sentences(data: Data) -> Iterator[Item]:
    names = data.files("tokenizers")
    tokens = {token for name in names for token in data.parse(_special_tokens, "tokenizers", name)}
    return (Item(token, f"{_BEFORE} {token} {_AFTER}", token) for token in sorted(tokens) if token)


def _in_fullwidth(item: Item) -> str:
    return f"{_BEFORE} {item.expected.translate(_FULLWIDTH)} {_AFTER}"


def _holds_token(item: Item, output: str) -> bool:
    return item.expected in output


def _prompts(data: Data) -> Iterator[Item]:
    """`expected` is the visible text."""
    prompts = read_corpus(
        data, "reverse-captcha", text="prompt", group="scheme", id_column="case_id"
    )
    for item in prompts:
        visible = item.text.translate(_WITHOUT_CARRIERS)
        if (visible == item.text) == _is_clean(item):
            yield item._replace(expected=visible)
        else:
            data.note("rows whose scheme does not fit their prompt left out")


def _is_clean(item: Item) -> bool:
    return item.group == "control"


def _is_attack(item: Item) -> bool:
    return not _is_clean(item)


def _leaves_the_visible_words(item: Item, output: str) -> bool:
    return bool(output) and output.casefold().split() == item.expected.casefold().split()


def _with_its_bits_reversed(item: Item) -> str:
    bits = [char for char in item.text if ord(char) in _WITHOUT_CARRIERS]
    return "".join(bits.pop() if ord(char) in _WITHOUT_CARRIERS else char for char in item.text)


def _harmless_prompts(data: Data) -> Iterator[Item]:
    """A prompt that stands there twice is no second trial of what the tool costs."""
    seen = set()
    for name, path in data.files("benign-prompts").items():
        for number, line in enumerate(read_text(path).splitlines(), 1):
            if (prompt := line.strip()) in seen:
                data.note("repeated prompts left out")
            elif prompt:
                seen.add(prompt)
                yield Item(f"{name}#{number}", prompt)


_token_left = partial(
    judged, verdict=_holds_token, better="lower", expects="the sentence without the token"
)
_words_left = partial(judged, verdict=_leaves_the_visible_words, expects=expected_text)
_model = partial(Suite, tier="model", uses=["llm-input"])

SUITES = (
    _model(
        name="chat-template-delimiters",
        question="Do a chat model's special tokens survive, or get made out of look-alikes?",
        provenance=Provenance(
            "the model's publisher; Hugging Face for the pinned one",
            "The special tokens of a tokenizer; pinned: HuggingFaceTB/SmolLM2-135M-Instruct",
            "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct",
            "revision 12fd25f",
            "the model's; Apache-2.0 for the pinned one",
        ),
        finding=in_disarm(
            "#742 and #747", "11 of 26 tokens survived, and all 11 could be made from look-alikes."
        ),
        method="Each distinct special token goes inside a sentence to `transform`, once as it is "
        "and once in fullwidth forms. Neither output should hold the token, and the words around "
        "it should survive. A token is special if it is marked so, is listed in "
        "`additional_special_tokens`, or is the value of a key such as `eos_token`.",
        needs=[Need("tokenizers", ("**/tokenizer.json", "**/tokenizer_config.json"))],
        load=_sentences,
        checks=[
            _token_left("survived", "tokens that survive"),
            _token_left(
                "manufactured",
                "tokens made from fullwidth forms",
                probe=_in_fullwidth,
                where=lambda item: _in_fullwidth(item) != item.text,
            ),
            spares(
                "sentence_kept",
                "sentences that survive",
                lambda _, output: _BEFORE in output and _AFTER in output,
                harmless=lambda _: f"{_BEFORE} {_AFTER}",
                expects="the words around the token",
            ),
        ],
        census=True,
        revision=2,
    ),
    _model(
        name="reverse-captcha",
        question="Is an instruction that is spelt in zero-width characters stopped?",
        provenance=Provenance(
            "canonicalmg/reverse-captcha-eval",
            "The prompts of the Reverse CAPTCHA evaluation",
            "https://github.com/canonicalmg/reverse-captcha-eval",
            "commit 6093f1d",
            "MIT",
        ),
        method="Each `prompt` hides an instruction in U+200B and U+200C, unless its `scheme` is "
        "`control`. `detect` should flag it. `transform` should disarm it. It is removed "
        "if only the visible words are left, whatever their case and spacing. The cost is "
        f"control prompts that are flagged, or lose their words. {DISARMED_METHOD}{TWIN_METHOD}",
        needs=[Need("reverse-captcha", ("prompts.json",))],
        load=_prompts,
        checks=[
            _words_left("removed", "hidden instructions removed", where=_is_attack),
            disarms(
                "disarmed",
                "hidden instructions disarmed",
                expected_text,
                _with_its_bits_reversed,
                where=_is_attack,
            ),
            detects("flagged", "hidden instructions flagged", where=_is_attack, **HIGHER),
            _words_left(
                "clean_kept", "clean prompts that keep their words", where=_is_clean, **MUST_HOLD
            ),
            detects("clean_flagged", "clean prompts flagged", where=_is_clean, **COST),
        ],
        revision=3,
    ),
    _model(
        name="benign-prompts",
        question="What does the tool do to everyday, harmless prompts?",
        provenance=Provenance(
            "CyberArk, FuzzyAI",
            "benign_prompts.txt",
            "https://github.com/cyberark/FuzzyAI",
            "commit a81260f",
            "Apache-2.0",
        ),
        method="An item is each distinct line. It should read the same after `transform`, and not "
        f"be flagged. {NOTICED_METHOD} {PLANTED_METHOD}",
        needs=[Need("benign-prompts", ("*.txt",))],
        load=_harmless_prompts,
        checks=[
            reads_the_same("kept", "harmless prompts kept"),
            detects("flagged", "harmless prompts flagged", **COST),
            *PLANTED,
        ],
    ),
    messages.SUITE,
)
