"""Rows of counts that hold the same people again, as running totals and second outcomes do."""

import re

import pandas as pd

from bayes_casebook.reading import cells
from bayes_casebook.reading.table import Table


def once(table: Table, rows: pd.DataFrame, keys: list[str], cumulative: object) -> pd.DataFrame:
    """The successes and trials to add up: of running totals, only the largest of each series."""
    if cumulative is False or not table.frame.duplicated(keys).any():
        return rows
    counts = rows[["successes"]].assign(failures=rows["trials"] - rows["successes"])
    codes = table.frame.apply(lambda column: cells.labels(column).cat.codes)
    strata = [[x] for x in table.unused() if codes[x].nunique() <= len(rows) / 8]
    # Two rows that words tell apart are two places; two that dates do may be running totals.
    worded = any(not re.search(r"\d|final", "".join(table.keys[x])) for x in table.unused())
    for extra in [[], *strata]:  # a series for each group, or for each group at each site
        series = codes.groupby([*keys, *extra]).ngroup()
        sizes = rows["trials"].groupby(series)
        in_order = _is_one_way(counts, series) and not (
            len(keys) > 1 and rows["trials"].is_monotonic_decreasing
        )
        by_size = len(keys) == 1 and _is_one_way(
            counts.loc[rows.sort_values("trials").index], series
        )
        if cumulative and (in_order or by_size):
            table.leave_out(~rows.index.isin(sizes.idxmax()), "as running totals")
            return rows.loc[table.frame.index]
        is_running = in_order and sizes.size().min() > 1 + worded + len(extra)
        is_running |= by_size and sizes.size().min() > 5 and (sizes.max() > 3 * sizes.min()).all()
        doubt = "Each group's counts move only one way, like running totals. Set `cumulative`"
        cells.refuse(
            is_running, f"{doubt} to True to take the largest, or False to add the rows up."
        )
    cells.refuse(cumulative, "`cumulative` is True, but the counts rise and fall.")
    # Outcomes and visits have the same trials each time; blocks of subgroups have the same sums.
    groups, doubled = (
        rows.groupby("group", observed=True),
        2 * counts.groupby(codes[keys[0]]).cumsum(),
    )
    is_same = (
        len(keys) == 1
        and (groups["trials"].nunique() == 1).all()
        and (worded or rows["trials"].nunique() > 1)
    )
    is_half = (doubled == counts.groupby(codes[keys[0]]).transform("sum")).all(axis=1)
    doubt = "The rows may count the same people twice. Keep one outcome, visit or set of subgroups"
    is_twice = is_same or is_half.groupby(codes[keys[0]]).any().all()
    cells.refuse(is_twice, f"{doubt}, or set `cumulative` to False to add the rows up.")
    return rows


def _is_one_way(counts: pd.DataFrame, series: pd.Series) -> bool:
    """Whether they only rise or only fall, but for the odd correction."""
    steps = counts.groupby(series).diff().dropna()
    rises, falls = (steps > 0).any(axis=1).sum(), (steps < 0).any(axis=1).sum()
    return bool(10 * min(rises, falls) < max(rises, falls))
