"""Whether a comparison of two groups holds under other priors, and within other columns."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from bayes_casebook import two_groups
from bayes_casebook.answers.precision import POINTS
from bayes_casebook.answers.wording import Check, listed
from bayes_casebook.reading import Groups, cells
from bayes_casebook.reading.table import MAX_LEVELS
from bayes_casebook.summaries import from_log, round_rate, to_width

MODERATE, STRONG, BEYOND_WORDS = math.log(3), math.log(10), math.log(1e6)
FALSE_ALARMS = 0.01  # for each of the two tests within levels, over all the columns
Z = 1.96
MOST_WEIGHT = 9e6  # people, that a beta prior may stand for


def interval(points: ArrayLike) -> str:
    return "{1} ({0} to {2})".format(*to_width(points))


def odds(log_bf10: float) -> str:
    """Such as "21 to 1 for a difference"."""
    side = "for" if log_bf10 >= 0 else "against"
    size = "over a million" if abs(log_bf10) > BEYOND_WORDS else from_log(abs(log_bf10), 2)
    return f"{size} to 1 {side} a difference"


def check_effect_prior(log_bf10: pd.Series) -> Check:
    """Fails if sensible priors reach opposite verdicts. The index is the effect's prior sd."""
    name, least, most = "prior on the effect", log_bf10.min(), log_bf10.max()
    span = f"runs from {from_log(least, 2)} to {from_log(most, 2)}"
    finding = (
        f"As the effect expected goes from small to large (a prior sd of {log_bf10.index[0]:g} to "
        f"{log_bf10.index[-1]:g} in log odds), the Bayes factor "
        f"{'stays over a million' if least > BEYOND_WORDS else span}. Over 3 is evidence for a "
        "difference, and under 1/3 is evidence against."
    )
    if least > -MODERATE or most < MODERATE:
        return Check(name, "passed", finding)
    remedy = (
        "Any difference is small, so whether the data show one depends on "
        "what you expected. Decide by the size of the difference, or collect more data."
    )
    return Check(name, "failed", finding, remedy)


def check_rate_prior(y: np.ndarray, n: np.ndarray, odds_ratio: np.ndarray) -> Check:
    """Compares the odds ratio's three points with those from a weak prior near the overall rate.

    A uniform prior lends each group one success, which swamps a small group if they are rare.
    """
    name = "prior on the rates"
    rate = round_rate((y.sum() + 1 / 2) / (n.sum() + 1))  # a prior should only be near the data
    pooled = rate / (1 - rate)
    prior = [float(f"{min(max(x, 1), MOST_WEIGHT):.2g}") for x in (pooled, 1 / pooled)]
    rates = two_groups.Comparison(y, n, prior)
    other = [rates.quantile("odds ratio", x) for x in POINTS]
    finding = (
        f"The odds ratio is {interval(odds_ratio)}, and with a weak prior near the overall rate it "
        f"is {interval(other)}."
    )
    if other[0] <= odds_ratio[1] <= other[2] and odds_ratio[0] <= other[1] <= odds_ratio[2]:
        return Check(name, "passed", finding)
    remedy = (
        "The data are too few to outweigh the prior. Unless you meant that one, set prior to "
        "{:.10g},{:.10g}, which is the other.".format(*prior)
    )
    return Check(name, "failed", finding, remedy)


def within_levels(groups: Groups) -> dict[str, dict[str, tuple[np.ndarray, np.ndarray]]]:
    """For each other column with few levels, the counts in the levels that have both groups."""
    found = {}
    for name in groups.others.columns[groups.others.nunique() <= MAX_LEVELS]:
        sums = groups.rows.groupby(
            [cells.labels(groups.others[name]), "group"], observed=False
        ).sum()
        levels = {
            x: sums.loc[x].loc[list(groups.names)].to_numpy(int).T for x in sums.index.unique(0)
        }
        found[name] = {level: (y, n) for level, (y, n) in levels.items() if n.all()}
    return {name: levels for name, levels in found.items() if len(levels) > 1}


def check_levels(names: Sequence[str], columns: Mapping[str, Mapping[Any, ArrayLike]]) -> Check:
    """Fails if the comparison changes or reverses among people who are alike in another column."""
    name = "other columns"
    counts = {column: np.array([*levels.values()], float) for column, levels in columns.items()}
    counts = {column: x for column, x in counts.items() if _can_compare(x[:, 0], x[:, 1])}
    if not counts:
        return Check(name, "not run", "The file has no other column within which to compare.")
    risk = FALSE_ALARMS / len(counts)
    for column, table in counts.items():
        y, n = table[:, 0], table[:, 1]  # a row a level, a column a group
        if (within := _confounded(y, n, risk)) is not None:
            overall = _difference(y.sum(axis=0), n.sum(axis=0))[0]
            verb = "reverses" if within[0] * overall < 0 else "changes"
            finding = (
                f"The result {verb} within the levels of {column}, whose mix differs between the "
                f"groups. Comparing like with like, {_lead(names, *within)}."
            )
            remedy = (
                f"If {column} was settled before people joined a group, use that figure and not "
                "the overall one. If it came after, remove the column and run again."
            )
            return Check(name, "failed", finding, remedy)
        if (level := _contrary_level(y, n, risk)) is not None:
            finding = (
                f"The result reverses where {column} is {[*columns[column]][level]}: there, "
                f"{_lead(names, *_difference(y[level], n[level]))}."
            )
            return Check(name, "failed", finding, f"Analyse each level of {column} on its own.")
    finding = f"Within the levels of {listed([*counts])}, nothing reverses by more than chance."
    return Check(name, "passed", finding)


def _can_compare(y: np.ndarray, n: np.ndarray) -> bool:
    """False for a column that all but restates the group or the outcome, such as a reason."""
    outcomes = np.column_stack([y.sum(axis=1), (n - y).sum(axis=1)])
    mixed = (n > 0).all(axis=1) & (outcomes > 0).all(axis=1)
    return bool(mixed.any() and (outcomes[mixed].sum(axis=0) > outcomes.sum(axis=0) / 4).all())


def _difference(y: np.ndarray, n: np.ndarray) -> tuple[Any, Any]:
    """The first rate less the second, and its standard error (Agresti and Caffo 2000)."""
    rate, steady = y / n, (y + 1) / (n + 2)
    return rate[..., 0] - rate[..., 1], np.sqrt((steady * (1 - steady) / (n + 2)).sum(axis=-1))


def _confounded(y: np.ndarray, n: np.ndarray, risk: float) -> tuple[float, float] | None:
    """The Mantel-Haenszel difference and its error, if it overturns the overall one."""
    overall, error = _difference(y.sum(axis=0), n.sum(axis=0))
    # Groups drawn at random have the same mix, and then any shift is chance.
    if stats.chi2_contingency(n[n.any(axis=1)]).pvalue > risk:
        return None
    both = (n > 0).all(axis=1)
    gaps, errors = _difference(y[both], n[both])
    weights = 1 / (1 / n[both]).sum(axis=1)
    weights /= weights.sum()
    within = weights @ gaps
    shift = abs(within - overall)
    reverses = within * overall < 0 and (shift > error or np.all(gaps * overall < 0))
    changes = shift > max(Z * error, abs(overall) / 4)
    return (within, math.sqrt(weights**2 @ errors**2)) if reverses or changes else None


def _contrary_level(y: np.ndarray, n: np.ndarray, risk: float) -> int | None:
    """A level that clearly favours the group that is behind overall."""
    behind = int(_difference(y.sum(axis=0), n.sum(axis=0))[0] > 0)
    # Fisher's one-sided test, since a level can be small.
    p = stats.hypergeom.sf(y[:, behind] - 1, n.sum(axis=1), y.sum(axis=1), n[:, behind])
    return int(np.nanargmin(p)) if np.nanmin(p) < risk / len(p) else None


def _lead(names: Sequence[str], gap: float, error: float) -> str:
    low, middle, high = to_width(100 * (abs(gap) + error * np.array([-Z, 0, Z])))
    size = f"{middle} percentage points (95% interval {low} to {high})"
    return f'group "{names[int(gap < 0)]}" is higher by {size}'
