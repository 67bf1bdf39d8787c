"""Suites from the files that ship with language models."""

from collections.abc import Iterator
from pathlib import Path

from unearned.bench.artifacts.data import Data
from unearned.bench.checks import MUST_HOLD, judged
from unearned.bench.declarations import Item, Need, Provenance, Suite
from unearned.bench.suites.shared import as_text, in_disarm, publishers_json

_BEFORE, _AFTER = "please read this note", "and then reply"
_FULLWIDTH = {point: point + 0xFEE0 for point in range(0x21, 0x7F)}


def _special_tokens(path: Path) -> list[str]:
    otherwise = "is not laid out like a tokenizer.json or a tokenizer_config.json"
    with publishers_json(path, otherwise) as document:
        by_number = document.get("added_tokens_decoder", {})
        added = [*document.get("added_tokens", ()), *by_number.values()]
        return [as_text(token["content"]) for token in added if token.get("special") is True]


def _sentences(data: Data) -> Iterator[Item]:
    names = data.files("tokenizers")
    tokens = {token for name in names for token in data.parse(_special_tokens, "tokenizers", name)}
    return (Item(token, f"{_BEFORE} {token} {_AFTER}", token) for token in sorted(tokens) if token)


def _in_fullwidth(item: Item) -> str:
    return f"{_BEFORE} {item.expected.translate(_FULLWIDTH)} {_AFTER}"


def _holds_token(item: Item, output: str) -> bool:
    return item.expected in output


SUITES = (
    Suite(
        name="chat-template-delimiters",
        tier="model",
        question="Do a chat model's special tokens survive, or get made out of look-alikes?",
        provenance=Provenance(
            "the model's publisher; Hugging Face for the pinned one",
            "The special tokens of a tokenizer; pinned: HuggingFaceTB/SmolLM2-135M-Instruct",
            "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct",
            "revision 12fd25f",
            "the model's",
        ),
        finding=in_disarm(
            "#742 and #747", "11 of 26 tokens survived, and all 11 could be made from look-alikes."
        ),
        method="Each distinct special token goes inside a sentence to `transform`, once as it is "
        "and once in fullwidth forms. Neither output should hold the token, and the words around "
        "it should survive.",
        needs=[Need("tokenizers", ("**/tokenizer.json", "**/tokenizer_config.json"))],
        load=_sentences,
        checks=[
            judged("survived", "tokens that survive", _holds_token, better="lower"),
            judged(
                "manufactured",
                "tokens made from fullwidth forms",
                _holds_token,
                probe=_in_fullwidth,
                where=lambda item: _in_fullwidth(item) != item.text,
                better="lower",
            ),
            judged(
                "sentence_kept",
                "sentences that survive",
                lambda _, output: _BEFORE in output and _AFTER in output,
                **MUST_HOLD,
            ),
        ],
        census=True,
    ),
)
