"""The exact binomial interval, and the stride that `--limit` samples by."""

from functools import lru_cache
from math import exp, expm1, lgamma, log, log1p

from unearned.errors import UnearnedError, require_count


def clopper_pearson(k: int, n: int, confidence: float = 0.95) -> tuple[float, float]:
    """The exact two-sided interval for `k` successes in `n` trials."""
    require_count("k", k, 0)
    require_count("n", n, 1)
    if k > n:
        raise UnearnedError(f"k must not exceed n, but {k} > {n}")
    if not isinstance(confidence, int | float) or not 0 < confidence < 1:
        raise UnearnedError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    tail = (1 - confidence) / 2
    if k == 0:
        return 0.0, -expm1(log(tail) / n)
    return _lower_bound(k, n, tail), 1.0 if k == n else 1 - _lower_bound(n - k, n, tail)


@lru_cache(maxsize=1024)  # a run's figures and groups share many
def _lower_bound(k: int, n: int, tail: float) -> float:
    """The p at which k or more successes have probability `tail`, by bisection."""
    low, high = 0.0, k / n
    while high - low > 4e-16 * high:
        middle = (low + high) / 2
        if _at_least(k, n, middle) < tail:
            low = middle
        else:
            high = middle
    return high


def _at_least(k: int, n: int, p: float) -> float:
    """P(X >= k). With p under k/n the terms only fall, so about sqrt(n) of them are enough."""
    odds = p / (1 - p)
    term = total = 1.0
    for successes in range(k, n):
        term *= odds * (n - successes) / (successes + 1)
        total += term
        if term < total * 1e-17:
            break
    log_ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    return total * exp(log_ways + k * log(p) + (n - k) * log1p(-p))


def stride(size: int, limit: int) -> list[int]:
    """`limit` evenly spaced indexes that include both ends. A single one is the middle."""
    if limit >= size:
        return list(range(size))
    if limit == 1:
        return [size // 2]
    return [step * (size - 1) // (limit - 1) for step in range(limit)]
