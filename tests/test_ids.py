import random

from unearned.ids import Ids, IdsBuilder


def built(*batches):
    builder = IdsBuilder()
    for batch in batches:
        builder.extend(batch)
    return builder.build()


def test_neighbours_fold_across_batches():
    ids = built([0x41, 0x42], [0x43, 0x45, "row#1"], ["row#2", "7", "8", "name", "a..b", "007"])
    assert list(ids) == ["U+0041..U+0043", "U+0045", "row#1..2", "7..8", "name", "a.%2Eb", "007"]
    assert ids.size() == 11
    assert ids.first(2) == ["U+0041", "U+0042"]
    assert Ids(list(ids)) == ids


def test_difference_agrees_with_sets():
    chance = random.Random(6)
    universe = [*range(0xFFF0, 0x10010), *(f"{p}{n}" for p in ("", "a#", "b#") for n in range(30))]
    universe += ["a#", "x", "U+0041 U+0301", "a#01"]

    def names(items):
        return {f"U+{item:04X}" if isinstance(item, int) else item for item in items}

    for _ in range(300):
        density = chance.random()
        one, other = ([item for item in universe if chance.random() < density] for _ in range(2))
        if chance.random() < 0.5:
            chance.shuffle(other)
        difference = built(one) - built(other)
        assert set(difference.first(1000)) == names(one) - names(other)
        assert difference.size() == len(set(one) - set(other))
