import random
from fractions import Fraction
from itertools import pairwise
from math import comb

import pytest
from support import module

from unearned import clopper_pearson
from unearned.stats import stride


@pytest.mark.parametrize(
    ("k", "n", "low", "high"),
    [
        # Newcombe, Statistics in Medicine 17 (1998), 857-872, the exact method.
        (81, 263, 0.2527, 0.3676),
        (15, 148, 0.0578, 0.1617),
        (0, 20, 0.0, 0.1684),
        (1, 29, 0.0009, 0.1776),
    ],
)
def test_published_values(k, n, low, high):
    assert clopper_pearson(k, n) == pytest.approx((low, high), abs=5e-5)


def test_the_bounds_solve_their_definition_in_exact_arithmetic():
    def at_least(k, n, p):
        p = Fraction(p)
        return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k, n + 1))

    chance = random.Random(1)
    for _ in range(60):
        n = chance.randint(2, 40)
        k, confidence = chance.randint(1, n - 1), chance.choice([0.5, 0.9, 0.95, 0.999])
        low, high = clopper_pearson(k, n, confidence)
        tail = (1 - confidence) / 2
        assert at_least(k, n, low - 1e-12) < tail < at_least(k, n, low + 1e-12)
        assert at_least(k + 1, n, high - 1e-12) < 1 - tail < at_least(k + 1, n, high + 1e-12)


@pytest.mark.tools
def test_against_scipy_up_to_ten_million():
    beta = module("scipy.stats").beta
    chance = random.Random(2)
    for n in (1, 2, 24, 1000, 325_580, 10**7):
        for k in {0, 1, n // 2, n - 1, n, *(chance.randint(0, n) for _ in range(5))}:
            for confidence in (0.01, 0.95, 0.999999):
                tail = (1 - confidence) / 2
                low = beta.ppf(tail, k, n - k + 1) if k else 0
                high = beta.isf(tail, k + 1, n - k) if k < n else 1
                assert clopper_pearson(k, n, confidence) == pytest.approx((low, high), abs=1e-9)


@pytest.mark.parametrize(
    "arguments",
    [
        (1, 0),
        (0, 0),
        (-1, 5),
        (6, 5),
        (1.5, 5),
        (True, 5),
        ("1", 5),
        (1, 5, 0),
        (1, 5, 1),
        (1, 5, 95),
        (1, 5, float("nan")),
    ],
)
def test_bad_arguments_raise(arguments):
    with pytest.raises(ValueError, match="must"):
        clopper_pearson(*arguments)


def test_the_stride_spans_the_domain_for_every_limit():
    chance = random.Random(3)
    large = [
        (size := chance.randint(100, 400_000), chance.randint(2, min(size, 5000)))
        for _ in range(50)
    ]
    for size, limit in [(size, limit) for size in range(2, 60) for limit in range(2, 62)] + large:
        indexes = stride(size, limit)
        gaps = {b - a for a, b in pairwise(indexes)}
        assert (len(indexes), indexes[0], indexes[-1]) == (min(size, limit), 0, size - 1)
        assert min(gaps) >= 1
        assert max(gaps) - min(gaps) <= 1
    assert stride(9, 1) == [4]
