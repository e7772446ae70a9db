"""Rows that add up other rows. A total is known by its sum, whatever its label."""

import re

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells, numbers
from bayes_casebook.reading.table import Table, is_named

SUMMARY = r"((grand |sub ?)?totals?|all|overall|sum|mean|average):?"
REMOVE = "Remove totals and averages. If that row is data, move it to the middle of the file."
ROUNDING = 1e-3  # the share by which a total may differ from the sum of its block


def amounts(table: Table, name: str) -> pd.Series:
    """A column of numbers less its totals."""
    array = table.frame[name].to_numpy()
    table.leave_out(_positions(array) or _largest(array), "as totals of other rows")
    values = table.frame[name]
    if not _has_reference(table, -1):
        _refuse_odd_ending(table.frame[table.unused()])
    # The largest may be a total that is out of date, or one of a few that leave rows over.
    array, top = values.to_numpy(), int(values.argmax())
    above = array[max(0, top - 50_000) : top][::-1]
    sizes = 1 + np.flatnonzero(np.isclose(above.cumsum(), array[top], 1e-9, 0))
    is_sum = any(len(set(above[:n])) > max(9, 0.9 * n) for n in sizes)  # ties add up by chance
    is_outer = len(array) > 30 and min(top, len(array) - 1 - top) < 5
    is_outer = is_outer and not _has_reference(table, top)
    is_total = is_sum or (is_outer and 1.85 * array[top] < array.sum() < 2.2 * array[top])
    cells.refuse(is_total, f"Row {values.index[top]} is about the sum of other rows. {REMOVE}")
    return values


def counts(table: Table, columns: list[str], keys: list[str]) -> pd.DataFrame:
    """These columns' counts less their totals. The `keys` say whom a row counts."""
    people = pd.DataFrame({x: numbers.counts(table.frame[x], table.decimal) for x in columns})
    labels = cells.codes(table.frame.drop(columns=columns))
    is_total = pd.Series(False, people.index)
    # A level such as "All sites" holds as many as the other levels together, for every key.
    for name in labels.columns[labels.nunique().between(3, 500)]:
        within = [labels[key] for key in keys if key != name]
        sums = people.groupby([*within, labels[name]]).sum().stack().unstack(name)
        sums = sums[(sums.count(axis=1) > 1) & sums.any(axis=1)].fillna(0)
        whole = sums.sum(axis=1)
        excess = (2 * sums).sub(whole, axis=0).abs()
        halves = sums.columns[excess.eq(0).all()]
        near = sums.columns[excess.le(0.4 * whole**0.5 + whole / 100, axis=0).all()]
        if len(sums) > 1 and len(halves) == 1:
            is_total |= labels[name] == halves[0]
        elif len(sums) > 2 and len(near) == 1 and labels[name].iloc[[0, -1]].isin(near).any():
            is_word = ~table.frame[name].astype(str).str.contains(r"\d")
            cells.reject(
                table.frame[name], is_word & (labels[name] == near[0]), "no totals", REMOVE
            )
    # Small counts add up by chance, so a block's total needs a key of its own or a second column.
    rest = people[~is_total]
    first, last = (rest.index[_positions(rest.iloc[:, i].to_numpy())] for i in (0, -1))
    if len(first) and first.equals(last):
        is_new = ~labels.loc[first, keys].isin(labels[keys].drop(first).to_dict("list"))
        is_new &= ~table.frame.loc[first, keys].astype(object).map(cells.key).isin(cells.MARKS)
        is_apart = is_new.any(axis=1) | labels.loc[first, keys].eq(-1).all(axis=1)
        is_total[first] = is_apart.all() or len(first) >= len(columns) == 2
    table.leave_out(is_total, "as totals of other rows")
    for column in map(table.frame.get, table.unused("labels text background dates")):
        words = [x for x in column.unique() if is_named(str(x), SUMMARY) and column.nunique() > 1]
        advice = "It is no total of the others, so remove that row, or relabel it if it is data."
        cells.reject(column, column.isin(words), "no summaries", advice)
    if table.frame.duplicated(keys).any():
        table.notes.append(f"Rows of counts that were combined: {len(table.frame):,}.")
    return people[~is_total]


def _has_reference(table: Table, place: int) -> bool:
    """Whether a row has a date or a number of its own, as a summary has not."""
    own = [table.frame[x].iloc[place] for x in table.unused("dates serial identifier codes")]
    return any(re.fullmatch(r"\S*\d\S*( \w+ \d+| [\d:]+)?", str(cell)) for cell in own)


def _refuse_odd_ending(others: pd.DataFrame) -> None:
    """A summary under the rows has no other cell, a word among numbers, or a label of its own."""
    above = others[:-10][:: len(others) // 200 + 1]
    for name, cell in others.iloc[-1].items() if len(above) > 20 else ():
        found = set(map(str, above[name]))
        is_label = 20 * len(found) < len(above) and re.search(r"[^\W\d]{2}", str(cell))
        is_word = all(re.search(r"\d", x) for x in found) and not re.search(r"\d", str(cell))
        is_odd = (is_label or is_word) and (others[name] == cell).sum() == 1
        is_odd = above[name].notna().all() and (is_odd or others.iloc[-1].isna().all())
        cells.refuse(is_odd, f"Row {others.index[-1]} is unlike the others in {name!r}. {REMOVE}")


def _largest(values: np.ndarray) -> list[int]:
    """Totals that stand apart: a few of the largest values, which add up to all the others."""
    if 100 * values.max() < values.sum() or len(values) < 30 or len(set(values[:200])) < 25:
        return []
    order = np.argsort(-values)[: len(values) // 10]
    top = values[order].cumsum()
    # With a grand total among them, they hold two thirds of the sum.
    fits = [abs(top * k - values.sum()) < 1e-7 * values.sum() for k in (1.5, 2)]
    return list(order[: 1 + np.flatnonzero(fits[0] if fits[0].any() else fits[1]).max(initial=-1)])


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
    ends: list[int] = []
    end = len(values) - 1
    while end > 0:
        block, above, size = multiple * values[end], values[end - 1 :: -1], 64
        while (sums := above[:size].cumsum())[-1] <= 1.1 * block and size < end:
            size *= 4
        misses = np.abs(sums - block)[::-1]
        is_repetitive = len(ends) == 100 and len(set(values[ends])) < 5  # so sums are chance
        if is_repetitive or misses.min() > ROUNDING * abs(block):
            return []
        ends.append(end)
        end -= len(sums) - int(misses.argmin()) + 1
    return ends if end < 0 and 2 * len(ends) < len(values) else []
