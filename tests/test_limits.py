"""Piles on a policy limit are refused, and piles from rounding are not."""

import numpy as np
import pytest
from claims import ROUNDINGS, claims
from samples import DANISH, SAMPLE_A

from bayes_casebook import limits


def is_refused(values):
    try:
        limits.refuse_piles(values, "paid")
    except ValueError:
        return True
    return False


def refusals(size, rounding, capping):
    rngs = np.random.default_rng(3).spawn(20)
    return sum(is_refused(claims(size, rounding, capping, rng)) for rng in rngs)


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_claims_are_seldom_refused(rounding):
    assert refusals(400, rounding, "none") + refusals(2000, rounding, "none") <= 2


@pytest.mark.parametrize("rounding", ["cents", "hundreds", "two figures", "converted"])
@pytest.mark.parametrize(("capping", "least"), [("one", 20), ("three", 20), ("three or none", 17)])
def test_limits_are_found(rounding, capping, least):
    assert refusals(10_000, rounding, capping) >= least


def test_real_claims_and_a_mass_of_small_ones_pass():
    assert not any(map(is_refused, [DANISH, DANISH.round(), SAMPLE_A]))


@pytest.mark.parametrize("passing", [6, 50_000])
def test_a_long_file_hides_no_limit(passing):
    values = np.random.default_rng(0).lognormal(7, 1, 10**6).round(2)
    assert not is_refused(values)
    limit = np.sort(values)[-passing].round(-2)
    with pytest.raises(ValueError, match=f"^{np.sum(values >= limit):,} values"):
        limits.refuse_piles(np.minimum(values, limit), "paid")


@pytest.mark.parametrize("sums", [[5000, 10_000, np.inf], [5000, 10_000, 20_000], [20_000]])
def test_limits_on_multiples_of_one_sum_are_not_taken_for_rounding(sums):
    rng = np.random.default_rng(0)
    values = rng.lognormal(7.3, 1.1, 1000).round(2)
    assert is_refused(np.minimum(values, rng.choice(sums, 1000)))
