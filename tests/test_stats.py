from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnproof.stats import clustered_interval, fisher_p, pass_k, sign_flip_p, wilson_interval


def test_known_values():
    assert wilson_interval(4, 5) == pytest.approx((0.3755, 0.9638), abs=1e-4)
    assert [pass_k(4, 5, k) for k in (1, 2, 5)] == [0.8, 0.6, 0]
    assert fisher_p(1, 4, 3, 4) == pytest.approx(17 / 70)


@given(st.lists(st.integers(-4, 4), max_size=8))
def test_the_sign_flip_test_equals_counting_every_flip(differences):
    sums = [sum(flipped) for flipped in product(*((d, -d) for d in differences))]
    assert sign_flip_p(differences) == pytest.approx(sum(s >= sum(differences) for s in sums) / len(sums))


def test_many_dialogs_use_the_normal_curve():
    # The binomial chance of at least 5,100 heads in 10,000.
    assert sign_flip_p([1] * 5100 + [-1] * 4900) == pytest.approx(0.0233, abs=1e-4)


def test_changes_within_one_dialog_give_a_wider_interval_than_the_same_spread_out():
    together = clustered_interval([5] + [0] * 19, [5] * 20)
    apart = clustered_interval([1] * 5 + [0] * 15, [5] * 20)
    assert together[0] < 0 < apart[0] < 0.05 < apart[1] < together[1]
