"""The scoring methods that suites share. Each builds a `Check`; none does any I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import eq, itemgetter
from typing import Any, TypedDict, TypeVar, Unpack
from unicodedata import normalize

from unearned.bench.batching import own_text as own_text
from unearned.bench.batching import texts_of
from unearned.bench.declarations import REFUSED, SURFACES, Ask, Check, Item, Part
from unearned.errors import UnearnedError
from unearned.measurement import Better

T = TypeVar("T")
Probe = Callable[[Item], str]
expected_text: Probe = itemgetter(Item._fields.index("expected"))
_ONE_OUTPUT = "the same output for each input"
_APART = Part(False, 1)


class Options(TypedDict, total=False):
    """The fields of `Check` that every method passes on."""

    better: Better
    cost: bool
    where: Callable[[Item], object] | None
    on_controls: bool
    by_group: bool
    unit: str
    refusal_decides: bool
    expects: str | Callable[[Item], Any]


class _Role(TypedDict):
    better: Better
    cost: bool


HIGHER: _Role = {"better": "higher", "cost": False}
COST: _Role = {"better": "lower", "cost": True}
MUST_HOLD: _Role = {"better": "higher", "cost": True}


def _all_there(key: str, values: list[T]) -> list[T]:
    if not all(values) and None in values:  # the first test is far quicker
        raise UnearnedError(
            f"the check {key} needs a value that an item lacks, such as its `expected`. Give it "
            "one, or leave such items out with `where`"
        )
    return values


def judged(
    key: str,
    label: str,
    verdict: Callable[[Item, Any], bool] | Callable[[Item, Any], Part],
    *,
    surface: str = "transform",
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts by `verdict(item, answer)`, where the answer is the subject's to `probe(item)`."""

    def judge(ask: Ask, items: Sequence[Item]) -> Iterable[Any]:
        return map(verdict, items, ask(surface, _all_there(key, texts_of(items, probe))))

    return Check(key, label, (surface,), judge, **options)


def detects(
    key: str,
    label: str,
    *,
    surface: str = "detect",
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that the subject flags."""
    if SURFACES.get(surface, bool) is not bool:
        raise UnearnedError(f"the check {key} counts flags, and {surface} gives none")

    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        return ask(surface, _all_there(key, texts_of(items, probe)))

    options.setdefault("expects", "flagged" if options.get("better") == "higher" else "not flagged")
    return Check(key, label, (surface,), judge, **options)


def equals(
    key: str, label: str, *, surface: str = "transform", **options: Unpack[Options]
) -> Check:
    """Counts the items whose output is exactly their `expected`."""

    def judge(ask: Ask, items: Sequence[Item]) -> Iterable[bool]:
        expected = _all_there(key, list(map(expected_text, items)))
        return map(eq, ask(surface, texts_of(items)), expected)

    if options.get("better") == "higher":
        options.setdefault("expects", expected_text)
    return Check(key, label, (surface,), judge, **options)


def preserves(
    key: str,
    label: str,
    *,
    aspect: Callable[[str], object] = str,
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that `transform` leaves alone, or whose `aspect` it does."""

    def kept(item: Item, output: str) -> bool:
        text = probe(item)
        return output == text or aspect(output) == aspect(text)

    if aspect is str and options.get("better") == "higher":
        options.setdefault("expects", "unchanged")
    return judged(key, label, kept, probe=probe, **options)


def rewrites(key: str, label: str, *, probe: Probe = own_text, **options: Unpack[Options]) -> Check:
    """Counts the items that `transform` changes."""
    options.setdefault("expects", "unchanged")
    return judged(key, label, lambda item, out: out != probe(item), probe=probe, **options)


def _with_partners(text: str, partners: str | Sequence[str]) -> Sequence[str]:
    return (text, partners) if isinstance(partners, str) else (text, *partners)


def _one_output(outputs: Sequence[str]) -> bool:
    return bool(outputs[0]) and outputs.count(outputs[0]) == len(outputs)


def collides(
    key: str,
    label: str,
    *,
    surface: str = "transform",
    partners: Callable[[Item], str | Sequence[str]] = expected_text,
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that share one non-empty output with all of their partners."""

    def judge(ask: Ask, items: Sequence[Item]) -> Iterable[bool]:
        others = _all_there(key, list(map(partners, items)))
        texts = list(map(_with_partners, map(probe, items), others))
        return map(_one_output, ask.many(surface, texts))

    wanted = options.get("better") == "higher"
    options.setdefault("expects", _ONE_OUTPUT if wanted else "different outputs")
    return Check(key, label, (surface,), judge, **options)


def look_alikes_collide(key: str, label: str, *, surface: str, by_group: bool = False) -> Check:
    """Like `collides`, where each text imitates the others, so refusing any one of them helps."""

    def cannot_pass_as_two(outputs: Sequence[str]) -> bool:
        accepted = [output for output in outputs if output is not REFUSED]
        return not accepted or _one_output(accepted)

    def judge(ask: Ask, items: Sequence[Item]) -> Iterable[bool]:
        texts = [_with_partners(item.text, item.expected) for item in items]
        return map(cannot_pass_as_two, ask.many(surface, texts))

    check = Check(key, label, (surface,), judge, by_group=by_group, **HIGHER)
    return check._replace(refusal_decides=False, expects=_ONE_OUTPUT)


def _caseless(text: str) -> str:
    """Unicode's canonical caseless match, since folding alone depends on the encoding."""
    return normalize("NFD", normalize("NFD", text).casefold())


def _class_of(item: Item) -> str:
    return item.text if item.expected is None else repr(item.expected)


def _may_merge(one: Item, other: Item, ignore_case: bool) -> bool:
    if _class_of(one) == _class_of(other):
        return True
    if not ignore_case:
        return False
    pairs = ((one.text, other.text), (one.expected, other.expected))
    return any(_caseless(a) == _caseless(b) for a, b in pairs if type(a) is type(b) is str)


def _merge_verdicts(items: Sequence[Item], outputs: list[str], ignore_case: bool) -> list[Part]:
    def verdict(item: Item, output: str, sharers: Sequence[Item]) -> Part:
        if not output:  # an erased text is lost whether or not another shares its fate
            return Part(True, 1)
        for other in sharers:
            if other is not item and not _may_merge(item, other, ignore_case):
                return Part(True, 1, rival=other.text)
        return _APART

    sharers = defaultdict(list)
    for item, output in zip(items, outputs, strict=True):
        sharers[output].append(item)
    for output, own in sharers.items():
        if len(own) > 1 and not ignore_case:  # one item can stand for its class, however large
            sharers[output] = list({_class_of(item): item for item in own}.values())
    return list(map(verdict, items, outputs, map(sharers.__getitem__, outputs)))


def _with_risks(outputs: list[str], verdicts: list[Part], unanswered: int) -> list[Part]:
    """Each missing answer might have been one of the other outputs: at worst, the commonest."""
    if not unanswered:
        return verdicts
    pairs = list(zip(outputs, verdicts, strict=True))
    apart = Counter(output for output, part in pairs if not part.hits)
    at_risk = dict(apart.most_common(unanswered))
    return [part._replace(at_risk=not part.hits and output in at_risk) for output, part in pairs]


def merges(
    key: str,
    label: str,
    *,
    surface: str = "transform",
    ignore_case: bool = False,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that share an output with one that they should stay apart from.

    Items with the same `expected`, other than `None`, may share one. This is what stops a constant
    output from winning at `collides`.
    """

    def judge(ask: Ask, items: Sequence[Item]) -> list[Part]:
        outputs = ask(surface, texts_of(items))
        verdicts = _merge_verdicts(items, outputs, ignore_case)
        return _with_risks(outputs, verdicts, len(ask.unanswered))

    options.setdefault("expects", "an output of its own")
    return Check(key, label, (surface,), judge, together=True, **options)


def merged_or_flagged(key: str, label: str) -> Check:
    """The cost of turning a name away if its key is taken, or if it is flagged."""

    def judge(ask: Ask, items: Sequence[Item]) -> list[Part]:
        texts = texts_of(items)
        keys, flags = ask("key", texts), ask("detect", texts)
        merged = zip(_merge_verdicts(items, keys, ignore_case=True), flags, strict=True)
        verdicts = [Part(True, 1) if flag else part for part, flag in merged]
        return _with_risks(keys, verdicts, len(ask.unanswered))

    expects = "a key of its own, and no flag"
    return Check(key, label, ("key", "detect"), judge, together=True, expects=expects, **COST)
