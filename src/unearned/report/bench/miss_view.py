"""What `--show` prints: the input, expected answer and output of an item that went wrong."""

import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count, groupby, islice
from operator import ne

from unearned.history.records import Record
from unearned.ids import spelled
from unearned.measurement import Exchange, Measurement, Miss
from unearned.report.render.blocks import Block, Code, Paragraph, visible
from unearned.report.render.figures import named

_LONGEST = 200  # of an excerpt, once its invisible characters are spelt out
_LEAD_IN = 30
_MOST_CODE_POINTS = 4
_MOST_CHANGES = 4
_COMPARED = 400  # parts, from the first change on
_FLAGS = {True: "flagged", False: "not flagged"}


def _is_hidden(char: str) -> bool:
    return not char.isascii() and visible(char) != char


def _first_difference(one: str, other: str) -> int | None:
    if one == other:
        return None
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))


def _focus(text: str, output: object) -> float:
    """How far into a long text to look: at a lost invisible character, a change or an oddity."""
    answer = output if isinstance(output, str) else text
    hidden = list(filter(_is_hidden, dict.fromkeys(text)))
    lost = (char for char in hidden if answer.count(char) < text.count(char))
    places = [
        *map(text.index, lost),
        _first_difference(text, answer),
        *map(text.index, hidden),
        next((at for at, char in enumerate(text) if not char.isascii()), 0),
    ]
    return next(place for place in places if place is not None) / max(len(text), 1)


def _excerpt(text: str, focus: float) -> str:
    """In quotes, so that spaces at its ends show."""
    start = 0
    if len(visible(text[: _LONGEST + 1])) > _LONGEST:
        start = max(0, round(focus * len(text)) - _LEAD_IN)
    end, room = start, _LONGEST
    while end < len(text) and (room := room - len(visible(text[end]))) >= 0:
        end += 1
    part = text[start:end]
    quoted = f'{"..." if start else ""}"{visible(part)}"{"..." if end < len(text) else ""}'
    # A look-alike shows only by its number.
    foreign = "".join(char for char in part if not char.isascii() and not _is_hidden(char))
    return f"{quoted} ({spelled(foreign)})" if 0 < len(foreign) <= _MOST_CODE_POINTS else quoted


def _shown(value: str | bool | Sequence[str], focus: float | None) -> str:
    """An answer of any surface. Without a focus, text is given whole."""
    if isinstance(value, bool):
        return _FLAGS[value]
    if isinstance(value, str):
        return visible(value) if focus is None else _excerpt(value, focus)
    return f"[{', '.join(_shown(str(part), focus) for part in value)}]"


def _output(exchange: Exchange, focus: float | None) -> str:
    return visible(exchange.remark) if exchange.answer is None else _shown(exchange.answer, focus)


def _expected(miss: Miss, focus: float | None) -> str:
    return _shown(miss.expected, None if miss.in_words else focus)


def _parts(text: str, other: str) -> Iterator[str]:
    """Its characters, but those that the other text lacks stay together, however many they are."""
    for is_shared, run in groupby(text, set(other).__contains__):
        whole = "".join(run)
        yield from whole if is_shared else [whole]


def _changed_runs(text: str, output: str) -> list[tuple[str, str]]:
    """The parts of the text that were changed, each with what it became."""
    start = _first_difference(text, output) or 0
    end = _first_difference(text[start:][::-1], output[start:][::-1]) or 0
    text, output = text[start : len(text) - end], output[start : len(output) - end]
    old, new = (list(islice(_parts(*pair), _COMPARED)) for pair in ((text, output), (output, text)))
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    if _COMPARED in (len(old), len(new)):
        steps.pop()  # it may be of where the two were cut
    changed = (step[1:] for step in steps if step[0] != "equal")
    return [("".join(old[a:b]), "".join(new[c:d])) for a, b, c, d in changed] or [(text, output)]


def _by_name(run: str) -> str:
    """By code point, since a Latin B in place of a Cyrillic one looks like no change."""
    names = ", ".join(named(spelled(char)) for char in run[:_MOST_CODE_POINTS])
    others = len(run) - _MOST_CODE_POINTS
    return f"{names} and {others:,} more" if others > 0 else names or "nothing"


def _changes(text: str, output: str, most: int) -> Iterator[str]:
    if text == output:
        yield "  changed   nothing"
        return
    runs = _changed_runs(text, output)
    for number, (before, after) in enumerate(runs[:most]):
        yield f"  changed   {'then' if number else 'first'} {_by_name(before)}"
        yield f"  into      {_by_name(after)}"
    if runs[most:]:
        yield "  changed   more after that"
    if unicodedata.normalize("NFC", text) == unicodedata.normalize("NFC", output):
        yield "            which is the same text under NFC"


def _lines(miss: Miss) -> Iterator[str]:
    yield visible(miss.id)
    focuses = [_focus(exchange.text, exchange.answer) for exchange in miss.exchanges]
    for exchange, focus in zip(miss.exchanges, focuses, strict=True):
        yield f"  input     {_excerpt(exchange.text, focus)}"
        yield f"  output    {_output(exchange, focus)}"
        # An output that spells a character out looks just like one that still has it.
        if miss.exchanges[1:] and isinstance(exchange.answer, str):
            yield from _changes(exchange.text, exchange.answer, 1)
    yield f"  expected  {_expected(miss, focuses[0] if focuses else 0)}"
    if len(miss.exchanges) == 1 and isinstance(answer := miss.exchanges[0].answer, str):
        yield from _changes(miss.exchanges[0].text, answer, _MOST_CHANGES)


def miss_blocks(who: str, measurement: Measurement) -> list[Block]:
    if not measurement.misses:
        return []
    shown = f"Misses shown: {len(measurement.misses):,} of {measurement.items.size():,}."
    lines = (line for miss in measurement.misses for line in _lines(miss))
    return [
        Paragraph(shown, f"{who}, {measurement.label}."),
        Code("\n".join(lines), hang=len("  expected  ")),
    ]


def miss_record(miss: Miss) -> Record:
    return {
        "id": miss.id,
        "input": [visible(exchange.text) for exchange in miss.exchanges],
        "expected": _expected(miss, None),
        "output": [_output(exchange, None) for exchange in miss.exchanges],
        "exact_input": [exchange.text for exchange in miss.exchanges],
        "exact_output": [exchange.answer for exchange in miss.exchanges],
    }
