"""How a family declares a case: by its category, as in `entry.truncated(name, why, content)`."""

from collections.abc import Mapping
from typing import NamedTuple

from unearned.checks.model.cases import NEGATIVE, POSITIVE, SOUND, Content, Entry


class _Category(NamedTuple):
    category: str

    def __call__(
        self,
        name: str,
        why: str,
        content: Content,
        beside: Mapping[str, str | bytes | None] = {},
        zero_items: bool = False,
    ) -> Entry:
        return Entry(name, self.category, why, content, beside, zero_items)


positive = _Category(POSITIVE)
negative = _Category(NEGATIVE)
sound = _Category(SOUND)
empty = _Category("empty")
truncated = _Category("truncated")
no_anchor = _Category("no_anchor")
degenerate = _Category("degenerate")
malformed = _Category("malformed")
out_of_distribution = _Category("out_of_distribution")
