"""Rows of counts that hold the same people again, as running totals and second outcomes do."""

import pandas as pd

from bayes_casebook.reading import cells
from bayes_casebook.reading.table import Table

RUNNING = (
    "Each group's counts move only one way, like running totals. Set `cumulative` to True to take "
    "the largest, or to False to add the rows up."
)
TWICE = (
    "The rows may count the same people twice. Keep one outcome, visit or set of subgroups, or set "
    "`cumulative` to False to add the rows up."
)


def once(table: Table, rows: pd.DataFrame, keys: list[str], cumulative: object) -> pd.DataFrame:
    """The successes and trials to add up: of running totals, only the largest of each series."""
    if cumulative is False or not table.frame.duplicated(keys).any():
        return rows
    counts = rows[["successes"]].assign(failures=rows["trials"] - rows["successes"])
    codes = cells.codes(table.frame)
    strata = [[x] for x in table.unused() if codes[x].nunique() <= len(rows) / 8]
    # Two rows may be running totals if they have times, or nothing to tell them apart.
    times = table.unused("dates") + table.unused(named="date|day|week|month|year")
    has_places = any("final" not in table.keys[x] for x in table.unused()) and not times
    # One column of counts can always be sorted by size, so only two say anything in that order.
    is_wide, by_size = len(keys) == 1, counts.loc[rows["trials"].sort_values().index]
    is_sorted = not is_wide and rows["trials"].is_monotonic_decreasing
    for extra in [[], *strata]:  # a series for each group, or for each group at each site
        series = codes.groupby([*keys, *extra]).ngroup()
        trials = rows["trials"].groupby(series)
        in_order = not is_sorted and _is_one_way(counts, series)
        in_size = is_wide and _is_one_way(by_size, series)
        if cumulative and (in_order or in_size):
            table.leave_out(~rows.index.isin(trials.idxmax()), "as running totals")
            return rows.loc[table.frame.index]
        length, is_spread = trials.size().min(), (trials.max() > 3 * trials.min()).all()
        is_running = in_order and length > 1 + has_places + len(extra)
        cells.refuse(is_running or (in_size and length > 5 and is_spread), RUNNING)
    cells.refuse(cumulative, "`cumulative` is True, but the counts rise and fall.")
    # Outcomes and visits have the same trials each time; blocks of subgroups have the same sums.
    group = codes[keys[0]]
    is_same = is_wide and (rows["trials"].groupby(group).nunique() == 1).all()
    is_half = 2 * counts.groupby(group).cumsum() == counts.groupby(group).transform("sum")
    cells.refuse(is_same and (has_places or rows["trials"].nunique() > 1), TWICE)
    cells.refuse(is_half.all(axis=1).groupby(group).any().all(), TWICE)
    return rows


def _is_one_way(counts: pd.DataFrame, series: pd.Series) -> bool:
    """Whether they only rise or only fall, but for the odd correction."""
    steps = counts.groupby(series).diff().dropna()
    rises, falls = (steps > 0).any(axis=1).sum(), (steps < 0).any(axis=1).sum()
    return bool(10 * min(rises, falls) < max(rises, falls))
