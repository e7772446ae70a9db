"""Whether each row is one person, or a column says how many it stands for."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells
from bayes_casebook.reading.table import COUNT, SHARE, Table, is_named

PERSON = r"((user|patient|participant|person|subject|customer|client|case|victim) )?id"


def count_column(table: Table, keys: list[str], fixed: list[str]) -> str:
    """The column of counts, or "". The `keys` are analysed; `fixed` ones belong to a person."""
    rows, numeric = table.sample, table.unused("whole codes")
    pattern = _pattern(rows, keys)
    alike = np.bincount(pd.factorize(pattern)[0])
    # A table of counts has its keys once each, or once for each level of columns such as the day.
    levels = {x: rows[x].nunique() for x in table.unused() if numeric}
    few = sorted((x for x in levels if levels[x] <= len(rows) / 2), key=levels.__getitem__)
    room = np.log([levels[x] or 1 for x in few]).cumsum() <= np.log(3 * len(rows) / len(alike))
    strata = [few[: room.sum()], *([x] for x in few)]
    is_table = not np.ptp(alike) or any(
        pd.Index(_pattern(rows, x, pattern)).is_unique for x in strata
    )
    ids = table.unused("serial identifier codes")
    listed = table.unused("whole", COUNT) if is_table or alike.max() <= 10 else []
    plain = [x for x in table.unused(named="count") if not ids or set(table.keys[x]) == {"1"}]
    only = numeric if alike.max() == 1 and not table.unused("whole", SHARE) else []
    if found := table.pick(plain, listed, only):
        return found
    for name in table.unused("serial identifier codes whole amounts labels text"):
        is_id = table.kinds[name] == "serial" or (table.kinds[name], ids) == ("codes", [name])
        if is_id or is_named(name, PERSON) or _follows(rows[name], _pattern(rows, fixed)):
            _refuse_repeats(table.frame[name])
    varied = [x for x in numeric if len(set(table.keys[x])) > 1]
    doubtful = varied if is_table or not ids else table.unused("whole", COUNT)
    question = f"Does a row count people? Set `count` to their column ({cells.quoted(doubtful)})"
    cells.refuse(doubtful, f"{question}, or to False if each row is one person.")
    problem = "No column of counts was found, though no two rows are alike"
    cells.refuse(alike.max() == 1 and not ids, f"{problem}. Set `count` to one, or to False.")
    return ""


def _pattern(rows: pd.DataFrame, names: list[str], start: Any = 0) -> np.ndarray:
    """A number that rows share if they agree in these columns, and in `start`."""
    pattern = np.zeros(len(rows), int) + start
    for name in names:
        pattern = pattern * 10_007 + pd.factorize(rows[name])[0]
    return pattern


def _follows(column: pd.Series, pattern: np.ndarray) -> bool:
    """Whether rows with one value nearly always share their pattern, or hardly ever do."""
    if not max(15, len(column) / 50) < column.nunique() < column.count():
        return False
    codes = pd.Series(pd.factorize(pattern)[0], column.index)
    earlier = codes.groupby(column, observed=True).shift().dropna()
    agree = np.mean(earlier == codes[earlier.index])
    chance = np.sum((np.bincount(codes) / len(codes)) ** 2)
    is_beyond_chance = (agree - chance) ** 2 > 16 * chance * (1 - chance) / len(earlier)
    return is_beyond_chance and (agree < chance / 5 or 1 - agree < (1 - chance) / 5)


def _refuse_repeats(column: pd.Series) -> None:
    # Comparing numbers in order is several times quicker than asking pandas for duplicates.
    codes = column.to_numpy()
    codes = codes if codes.dtype.kind == "i" else np.fromiter(map(hash, codes), int)
    if not (codes[1:] > codes[:-1]).all() and not np.diff(np.sort(codes)).all():
        repeats = column[column.duplicated()]
        advice = "That is a repeat. If every row is a different person, set `count` to False."
        cells.reject(repeats, cells.labels(repeats).notna(), "each person once", advice)
