"""How often simulated claims are refused as capped, with and without policy limits."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
import pandas as pd
from claims import LIMITS, ROUNDINGS, claims
from test_limits import is_refused

RUNS = 200


def percent(size, rounding, limits):
    rngs = np.random.default_rng([1, size]).spawn(RUNS)
    return round(100 * np.mean([is_refused(claims(size, rounding, limits, rng)) for rng in rngs]))


if __name__ == "__main__":
    cases = [(limits, size) for limits in LIMITS for size in (400, 2000, 10_000)]
    table = {(limits, n): {x: percent(n, x, limits) for x in ROUNDINGS} for limits, n in cases}
    print(f"Percent of {RUNS} files refused\n{pd.DataFrame(table).to_string()}")
