"""Overlapping lists: a row a pattern with its count, or a row a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_casebook.design import MAX_LISTS
from bayes_casebook.reading import cells, people, totals
from bayes_casebook.reading.cells import quoted, refuse
from bayes_casebook.reading.files import read_table
from bayes_casebook.reading.table import Table

TRAIT = r"(is )?(male|female|adult|minor|child)"


@dataclass(frozen=True)
class Lists:
    table: pd.DataFrame  # a 0/1 column for each list and `count`; a row for each pattern seen
    strata: dict[str, pd.DataFrame]  # such a table for each label of the column `by`
    note: str
    settings: dict[str, object]


def read_lists(
    file: str | Path,
    lists: Sequence[str] | None = None,
    count: str | bool | None = None,
    by: str | None = None,
) -> Lists:
    """Settings left at None are worked out from the file, or asked for."""
    table = read_table(file)
    by, counted = table.use("by", by), table.use("count", count)
    lists = lists.split(",") if isinstance(lists, str) else lists
    found = lists or _find(table)
    advice = f"Set `lists` to the lists or the column of histories, among {quoted(table.frame)}."
    limit = f"lists, and the limit is 2 to {MAX_LISTS}. {advice}"
    refuse(not 0 < len(found) <= MAX_LISTS, f"{table.name} has {len(found)} {limit}")
    columns = [table.use("lists", name) for name in found]
    keys = [*columns, by] if by else columns
    counted = people.count_column(table, keys, fixed=columns) if count is None else counted
    if counted:  # the row for no list often stands there with its count left open
        is_open = cells.labels(table.frame[counted]).isna() & ~_is_listed(table, columns)
        table.leave_out(is_open & (len(columns) > 1), "as the unknown count")
    cases = totals.counts(table, [counted], keys)[counted].to_numpy() if counted else None
    marks = _from_histories(table, *columns) if len(columns) == 1 else _from_marks(table, columns)
    refuse(not 2 <= len(marks) <= MAX_LISTS, f"{table.name} has {len(marks)} {limit}")
    bits = (2 ** np.arange(len(marks))).astype(np.min_scalar_type(2 ** len(marks) - 1))
    patterns = reduce(np.add, map(np.multiply, marks.values(), bits))
    counts = np.bincount(patterns, cases, 2 ** len(marks))
    is_tally = (
        count is None and cases is not None and np.array_equal(cases, np.bitwise_count(patterns))
    )
    doubt = f"Column {counted!r} equals the number of lists that each row is on"
    refuse(is_tally, f"{doubt}. Set `count` to False if each row is one person, or else to it.")
    if not lists:  # Everyone is on a real list, so a trait such as consent adds nobody of its own.
        traits = [x for bit, x in enumerate(marks) if x in columns and not counts[2**bit]]
        refuse(counts[0], f"Row {table.frame.index[patterns.argmin()]} is on no list. {advice}")
        doubt = f"Nobody is only in {quoted(traits)}, so that may be a trait and not a list"
        refuse(traits and counts.sum() > 10, f"{doubt}. {advice}")
    if counts[0]:
        table.notes.append(f"Left out: {counts[0]:,.0f} on none of these lists.")
    strata = {}
    if by:
        labels = cells.labels(table.frame[by])
        cells.reject(table.frame[by], labels.isna() & (patterns > 0), "a stratum in every row")
        for label, rows in labels.groupby(labels, observed=True).indices.items():
            inside = np.bincount(patterns[rows], None if cases is None else cases[rows])
            strata[label] = _tabulate(list(marks), inside)
    how = f"column {counted} holds the counts" if counted else "each row is one case"
    note = table.note(f"{counts[1:].sum():,.0f} cases on the lists {', '.join(marks)}; {how}.")
    settings: dict[str, object] = {"lists": columns, "count": counted or False, "by": by or None}
    return Lists(_tabulate(list(marks), counts), strata, note, settings)


def _find(table: Table) -> list[str]:
    """The columns of marks, or the one of capture histories."""
    marked, traits = table.unused("marks"), table.unused("marks", TRAIT)
    plain = [name for name in marked if name not in traits]
    # A column named like a trait is a list all the same if it adds anyone.
    adding = [x for x in traits if (_is_listed(table, [x]) & ~_is_listed(table, plain)).any()]
    coded = [x for x in table.unused() if x not in marked and _are_histories(table.keys[x])]
    listed = [name for name in marked if name in plain + adding]
    return table.unused(named="ch") or (listed if len(listed) > 1 else coded)


def _are_histories(keys: list[str]) -> bool:
    return sum(not key.strip("01") for key in keys) > 0.8 * len(keys)


def _is_listed(table: Table, columns: list[str]) -> np.ndarray:
    return np.any([cells.among(table.frame[name], cells.YES) for name in columns], axis=0)


def _from_marks(table: Table, columns: list[str]) -> dict[str, np.ndarray]:
    """For each list, which rows are on it."""
    marks = {}
    for name in columns:
        column = table.frame[name]
        keys = set(map(cells.key, pd.Categorical(column, copy=False).categories))
        marks[name] = cells.among(column, cells.yeses(keys))
        # A list that writes no noes leaves them blank.
        is_off = cells.among(column, cells.NO if keys & cells.NO else cells.MISSING - {"?"})
        is_off = is_off if keys & cells.NO else is_off | column.isna().to_numpy()
        advice = "Write it so or, if it is no list, leave it out of `lists`."
        cells.reject(column, ~(marks[name] | is_off), "0/1, yes/no, or x and blank", advice)
    return marks


def _from_histories(table: Table, name: str) -> dict[str, np.ndarray]:
    """The same from histories such as 0110, of which a spreadsheet drops the zeros in front."""
    column = table.frame[name].astype("category")
    valid = {x for x in map(cells.key, column.cat.categories) if x and not x.strip("01")}
    cells.reject(column, ~cells.among(column, valid), "histories such as 0110")
    table.notes.append(f"Each digit of column {name!r} is a list, from left to right.")
    width = max(map(len, valid))
    on = [{history for history in valid if history.zfill(width)[i] == "1"} for i in range(width)]
    return {f"list {i + 1}": cells.among(column, on[i]) for i in range(width)}


def _tabulate(names: list[str], counts: np.ndarray) -> pd.DataFrame:
    seen = np.flatnonzero(counts[1:]) + 1
    marks = {name: (seen >> bit) & 1 for bit, name in enumerate(names)}
    return pd.DataFrame({**marks, "count": counts[seen].astype(int)})
