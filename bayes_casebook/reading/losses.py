"""Losses: one numeric column."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_casebook import limits, thresholds
from bayes_casebook.reading import cells, dates, numbers, totals
from bayes_casebook.reading.cells import refuse
from bayes_casebook.reading.files import read_table
from bayes_casebook.reading.table import COUNT, Table
from bayes_casebook.summaries import between

DECIMAL_MARKS = {None: None, "point": ".", "comma": ","}
NUMBERED = r".+ (no|nr|number|code|#)|#|index|row"
CURRENCIES = {"usd", "eur", "gbp", "chf", "jpy", "cad", "aud", "$", "€", "£"}
PERIOD = r"(19|20)\d\d([01]\d[0-3]\d)?|[a-z]{3} (19|20)\d\d"


@dataclass(frozen=True)
class Losses:
    values: np.ndarray
    name: str
    note: str
    settings: dict[str, object]
    others: pd.DataFrame  # the other columns

    def dates(self) -> pd.Series | None:
        return dates.only_dates(self.others)

    def default_threshold(self) -> float:
        return thresholds.default_threshold(self.values)

    def thresholds_around(self, threshold: float) -> list[float]:
        return thresholds.thresholds_around(self.values, threshold)


def read_losses(
    file: str | Path,
    column: str | None = None,
    decimal: str | None = None,
    capped: bool | None = None,
) -> Losses:
    """Settings left at None are worked out from the file, or asked for."""
    refuse(decimal not in DECIMAL_MARKS, f"`decimal` must be 'point' or 'comma', not {decimal!r}.")
    refuse(capped, "The tail model needs the losses before any cap.")
    table = read_table(file, DECIMAL_MARKS[decimal])
    column = table.use("column", column) or _find_column(table)
    found, unit = numbers.read(table.frame[column], table.decimal)
    cells.reject(table.frame[column], np.isinf(found), "numbers, all written the same way")
    table.frame[column] = found
    table.leave_out(found.isna(), f"for a missing {column!r}")
    found = totals.amounts(table, column)
    values = found.to_numpy()
    low, high, small = values.min(), values.max(), values[values <= 0]
    codes = [-999, -9999, -99999, *([-1, -9, -99] if len(set(small) - {0}) == 1 else [])]
    if re.fullmatch(r"9{5,}\.(0|9+)", str(high)) and not (values[values < high] > high / 2).any():
        codes.append(high)
    if np.isin(np.append(small, high), codes).any():
        cells.reject(found, found.isin(codes), "an empty cell for a missing value, not a code")
    is_negative = (small < 0).sum() > 2 * (len(values) - len(small))
    refuse(is_negative, f"Most of {column!r} is negative. Give losses a positive sign.")
    if len(small):
        table.notes.append(f"Counted as small values: {len(small):,} of zero or less.")
    if capped is None:
        limits.refuse_piles(values, column)
    extent = between(low, high) + (f", written with {unit!r}" if unit else "")
    note = table.note(f"{len(values):,} values of {column}, from {extent}.")
    settings: dict[str, object] = {"column": column, "decimal": decimal, "capped": False}
    return Losses(values, column, note, settings, table.frame[table.unused()])


def _find_column(table: Table) -> str:
    labels = table.unused("whole codes", NUMBERED)
    labels += [x for x in table.frame if all(re.fullmatch(PERIOD, key) for key in table.keys[x])]
    # Losses that are nearly all zero look like marks.
    labels += [x for x in table.unused("marks") if "1" in table.keys[x] or "0" not in table.keys[x]]
    labels += [x for x in table.unused("codes") if _could_only_be_codes(table.sample[x])]
    found = [x for x in table.unused("whole amounts marks codes") if x not in labels]
    doubts = [x for x in table.frame if len(CURRENCIES.intersection(table.keys[x])) > 1]
    doubts += table.unused("whole", COUNT)
    doubt = f"To judge by {cells.quoted(doubts)}, rows may hold several losses or currencies"
    remedy = f"If each is one loss in one currency, set `column` to one of {cells.quoted(found)}"
    refuse(doubts, f"{doubt}. {remedy}.")
    listed = table.unused("whole amounts codes", "loss|losses")
    return table.pick(listed, found or table.unused(), ask="column")


def _could_only_be_codes(column: pd.Series) -> bool:
    """Codes have letters or fill their range evenly. Amounts with a short tail bunch together."""
    found = pd.to_numeric(column.astype(object), errors="coerce").dropna()
    if len(found) < column.count() / 2:
        return True
    return bool(found.quantile(0.75) - found.quantile(0.25) > 0.4 * np.ptp(found))
