from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot.audit.scores.bestofn import BestOfN, kl

answers = st.tuples(st.integers(0, 3), st.integers(-5, 5), st.integers(1, 2))


def brute_force(pool, n):
    expanded = [(proxy, true) for proxy, true, count in pool for _ in range(count)]
    return mean(
        mean(true for proxy, true in draw if proxy == max(draw)[0])
        for draw in combinations(expanded, n)
    )


@given(st.lists(st.lists(answers, min_size=1, max_size=5), min_size=1, max_size=4))
def test_agrees_with_brute_force_on_ties_counts_and_unequal_pools(pools):
    rows = [(index, *answer) for index, pool in enumerate(pools) for answer in pool]
    pool, proxy, true, count = np.array(rows[::-1]).T
    picker = BestOfN(pool, proxy.astype(float), count)
    ns = list(range(1, int(np.bincount(pool, count).min()) + 1))
    wanted = np.array([[brute_force(pool, n) for n in ns] for pool in pools])
    assert picker.expected([true], ns)[0] == pytest.approx(wanted, abs=1e-9)
    by_chance = np.bincount(pool, picker.chances(ns[-1]) * true)
    assert by_chance == pytest.approx(wanted[:, -1], abs=1e-9)


def test_a_large_pool_gives_the_expected_maximum():
    size = 100_000
    ranks = np.arange(1.0, size + 1)
    picker = BestOfN(np.zeros(size, int), ranks, np.ones(size, int))
    ns = [1, 1000, size]
    assert picker.expected([ranks], ns)[0, 0] == pytest.approx(
        [n * (size + 1) / (n + 1) for n in ns]
    )


def test_kl():
    assert [kl(1), kl(4)] == pytest.approx([0, 0.6363], abs=1e-4)
