"""What counts as a cost: any change to honest text that a reader would notice."""

import unicodedata
from functools import partial

from unearned.bench.checks import MUST_HOLD, judged
from unearned.bench.declarations import Item

NOTICED_METHOD = (
    "A text reads the same if it is canonically equivalent, apart from white space at its end, "
    "the kind of its line ends, and the loss of hints on where to break a line."
)

_HINTS = {
    "\N{SOFT HYPHEN}": "",
    "\N{ZERO WIDTH SPACE}": "",
    "\N{WORD JOINER}": "",
    "\N{ZERO WIDTH NO-BREAK SPACE}": "",
    "\N{NO-BREAK SPACE}": " ",
    "\N{NARROW NO-BREAK SPACE}": " ",
    "\r\n": "\n",
    "\r": "\n",
    "\N{LINE SEPARATOR}": "\n",
}
_UNSEEN = [hint for hint, shown in _HINTS.items() if shown != "\n"]


def _as_read(text: str) -> str:
    for hint, shown in _HINTS.items():
        text = text.replace(hint, shown)
    return unicodedata.normalize("NFC", text).rstrip()


def is_unnoticed(item: Item, output: str) -> bool:
    if output == item.text:
        return True
    # A hint that the tool adds could carry a mark of its own.
    adds_a_hint = any(output.count(hint) > item.text.count(hint) for hint in _UNSEEN)
    return not adds_a_hint and _as_read(output) == _as_read(item.text)


reads_the_same = partial(
    judged, verdict=is_unnoticed, expects="no change that a reader would notice", **MUST_HOLD
)
