"""Simulated claims, rounded and capped as insurers' are."""

import numpy as np

ROUND_SUMS = np.outer([1, 1.5, 2, 2.5, 3, 5, 7.5], 10.0 ** np.arange(2, 8)).ravel()
# The quantiles near which the policies' limits lie. Each policy has one of them, and 1 is none.
LIMITS = {
    "none": [1],
    "one": [0.97],
    "three": [0.85, 0.93, 0.97],
    "three or none": [0.8, 0.9, 0.96, 1],
}


def figures(x, n):
    unit = 10 ** (np.floor(np.log10(x)) - n + 1)
    return (x / unit).round() * unit


ROUNDINGS = {
    "cents": lambda x, rng: x.round(2),
    "hundreds": lambda x, rng: x.round(-2),
    "thousands": lambda x, rng: x.round(-3),
    "two figures": lambda x, rng: figures(x, 2),
    "one figure": lambda x, rng: figures(x, 1),
    "converted": lambda x, rng: (figures(x, 2) * 1.1734).round(2),
    "some estimated": lambda x, rng: np.where(rng.random(len(x)) < 0.3, figures(x, 1), x.round(2)),
    "mixed": lambda x, rng: np.choose(
        rng.integers(3, size=len(x)), [figures(x, 1), figures(x, 2), (x / 500).round() * 500]
    ),
}


def claims(size, rounding, limits, rng):
    """Lognormal, Pareto or gamma amounts of a few thousand."""
    families = [
        rng.lognormal(7.5, rng.uniform(0.7, 1.6), size),
        1500 * (rng.pareto(rng.uniform(1.3, 3.5), size) + rng.choice([0.05, 1])),
        rng.gamma(rng.uniform(0.8, 3), 1500, size) + 1,
    ]
    exact = families[rng.integers(3)] * rng.uniform(0.5, 2)
    distances = np.abs(np.log(ROUND_SUMS / np.quantile(exact, LIMITS[limits])[:, None]))
    caps = np.where(np.less(LIMITS[limits], 1), ROUND_SUMS[distances.argmin(axis=1)], np.inf)
    return np.minimum(ROUNDINGS[rounding](exact, rng), rng.choice(caps, size))
