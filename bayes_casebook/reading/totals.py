"""Rows that add up other rows. A total is known by its sum, whatever its label."""

import re

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells, numbers
from bayes_casebook.reading.table import Table, is_named

SUMMARY = r"((grand |sub ?)?totals?|all|overall|sum|count|mean|average|median|(max|min)(imum)?):?"
ROUNDING = 1e-3  # the share by which a total may differ from the sum of its block


def amounts(table: Table, name: str) -> pd.Series:
    """A column of numbers less its totals."""
    table.leave_out(_positions(table.frame[name].to_numpy()), "as totals of other rows")
    values = table.frame[name]
    for column in map(table.frame.get, table.unused()):
        if is_named(str(column.iloc[-1]), SUMMARY) and (column == column.iloc[-1]).sum() == 1:
            _refuse_summaries(column.tail(1))
    # The largest may be a total that is out of date, or one of a few that leave rows over.
    array, top = values.to_numpy(), int(values.argmax())
    above = array[max(0, top - 50_000) : top][::-1]
    sizes = 1 + np.flatnonzero(np.isclose(above.cumsum(), array[top], 1e-9, 0))
    is_sum = any(len(set(above[:n])) > max(9, 0.9 * n) for n in sizes)  # ties add up by chance
    is_outer = len(array) > 30 and min(top, len(array) - 1 - top) < 5
    advice = "Remove all totals and averages. If it is one loss, move it to the middle of the file"
    is_total = is_sum or (is_outer and 1.85 * array[top] < array.sum() < 2.2 * array[top])
    cells.refuse(is_total, f"Row {values.index[top]} is about the sum of other rows. {advice}.")
    return values


def counts(table: Table, columns: list[str], keys: list[str]) -> pd.DataFrame:
    """These columns' counts less their totals. The `keys` say whom a row counts."""
    people = pd.DataFrame({x: numbers.counts(table.frame[x], table.decimal) for x in columns})
    labels = table.frame.drop(columns=columns).apply(lambda x: cells.labels(x).cat.codes)
    is_total = pd.Series(False, people.index)
    # A level such as "All sites" holds as many as the other levels together, for every key.
    for name in labels.columns[labels.nunique().between(3, 500)]:
        within = [labels[key] for key in keys if key != name]
        sums = people.groupby([*within, labels[name]]).sum().stack().unstack(name)
        sums = sums[(sums.count(axis=1) > 1) & sums.any(axis=1)].fillna(0)
        is_half = (2 * sums).eq(sums.sum(axis=1), axis=0).all()
        if len(sums) > 1 and is_half.sum() == 1:
            is_total |= labels[name] == is_half.idxmax()
    # Small counts add up by chance, so a block's total needs a key of its own or a second column.
    rest = people[~is_total]
    first, last = (rest.index[_positions(rest.iloc[:, i].to_numpy())] for i in (0, -1))
    if len(first) and first.equals(last):
        is_new = ~labels.loc[first, keys].isin(labels[keys].drop(first).to_dict("list"))
        is_new &= ~table.frame.loc[first, keys].astype(object).map(cells.key).isin(cells.MARKS)
        is_total[first] = is_new.any(axis=1).all() or len(first) >= len(columns) == 2
    table.leave_out(is_total, "as totals of other rows")
    for name in table.unused("labels text background"):
        if table.frame[name].nunique() > 1:
            _refuse_summaries(table.frame[name])
    if table.frame.duplicated(keys).any():
        table.notes.append(f"Rows of counts that were combined: {len(table.frame):,}.")
    return people[~is_total]


def latest(table: Table, tally: pd.DataFrame, keys: list[str], cumulative: object) -> pd.DataFrame:
    """The successes and trials to add up: of running totals, only the largest of each series."""
    is_sorted_by_count = len(keys) == 2 and tally["trials"].is_monotonic_decreasing
    if cumulative is False or is_sorted_by_count or not table.frame.duplicated(keys).any():
        return tally
    moving = tally[["successes"]].assign(failures=tally["trials"] - tally["successes"])
    strata = [[x] for x in table.unused() if table.frame[x].nunique() <= len(tally) / 8]
    # Two rows that words tell apart are two places; two that dates do may be running totals.
    worded = any(not re.search(r"\d", "".join(table.keys[x])) for x in table.unused())
    for extra in [[], *strata]:  # a series for each group, or for each group at each site
        series = moving.groupby([cells.labels(table.frame[x]).cat.codes for x in [*keys, *extra]])
        steps = series.diff().dropna().to_numpy()
        is_one_way = steps.any() and (steps.min() >= 0 or steps.max() <= 0)
        if is_one_way and cumulative:
            largest = tally["trials"].groupby(series.ngroup()).idxmax()
            table.leave_out(~tally.index.isin(largest), "as running totals")
            return tally.loc[table.frame.index]
        doubt = "Each group's counts move only one way, like running totals. Set `cumulative`"
        remedy = "to True to take the largest, or to False to add the rows up"
        cells.refuse(
            is_one_way and series.size().min() > 1 + worded + len(extra), f"{doubt} {remedy}."
        )
    cells.refuse(cumulative, "`cumulative` is True, but the counts rise and fall.")
    return tally


def _refuse_summaries(column: pd.Series) -> None:
    words = [x for x in column.unique() if is_named(str(x), SUMMARY)]
    advice = "It is no total of the others, so remove that row, or relabel it if it is data."
    cells.reject(column, column.isin(words), "no summaries", advice)


def _positions(values: np.ndarray, depths: tuple[int, ...] = (3, 2, 1)) -> list[int]:
    """Where the totals are, if they cut the whole column into blocks, each below or above its own.

    A block that holds subtotals sums to twice its total, and so on for each depth.
    """
    for depth in depths:
        above = [len(values) - 1 - end for end in _block_ends(values[::-1], depth)]
        for outer in filter(None, (_block_ends(values, depth), above)):
            rest = np.delete(np.arange(len(values)), outer)
            inner = list(rest[_positions(values[rest], (depth - 1,))]) if depth > 1 else []
            if inner or depth == 1:
                return sorted(outer + inner)
    return []


def _block_ends(values: np.ndarray, multiple: int) -> list[int]:
    """Walk up from the last row, taking each as the total of the block that adds up to it."""
    ends, end = [], len(values) - 1
    while end > 0:
        block, above, size = multiple * values[end], values[end - 1 :: -1], 64
        while (sums := above[:size].cumsum())[-1] <= 1.1 * block and size < end:
            size *= 4
        misses = np.abs(sums - block)[::-1]
        if misses.min() > ROUNDING * abs(block):
            return []
        ends.append(end)
        end -= len(sums) - int(misses.argmin()) + 1
    return ends if end < 0 and 2 * len(ends) < len(values) else []
