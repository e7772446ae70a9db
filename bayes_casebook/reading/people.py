"""Whether each row is one person, or a column says how many it stands for."""

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells
from bayes_casebook.reading.table import COUNT, SHARE, Table, is_named

PERSON = r"((user|patient|participant|person|subject|customer|client|case|victim) )?id"


def count_column(table: Table, keys: list[str], fixed: list[str]) -> str:
    """The column of counts, or "". The `keys` are analysed; `fixed` ones belong to a person."""
    rows, numeric = table.sample, table.unused("whole codes")
    alike = rows.groupby(keys, observed=True, dropna=False).size()
    # A table of counts has its keys once each, or once for each level of columns such as the day.
    levels = rows[table.unused()].nunique().sort_values().loc[lambda n: n <= len(rows) / 2]
    crossed = levels.index[levels.astype(float).cumprod() * len(alike) <= 3 * len(rows)]
    strata = [[*keys, *crossed], *([*keys, x] for x in levels.index)]
    is_table = alike.nunique() == 1 or any(not rows.duplicated(x).any() for x in strata if numeric)
    ids = table.unused("serial identifier codes")
    listed = table.unused("whole", COUNT) if is_table or alike.max() <= 10 else []
    plain = [x for x in table.unused(named="count") if not ids or set(table.keys[x]) == {"1"}]
    only = numeric if alike.max() == 1 and not table.unused("whole", SHARE) else []
    if found := table.pick(plain, listed, only):
        return found
    for name in table.unused("serial identifier codes whole amounts labels text"):
        is_id = table.kinds[name] == "serial" or (table.kinds[name], ids) == ("codes", [name])
        if is_id or is_named(name, PERSON) or _follows(rows, name, fixed):
            _refuse_repeats(table.frame[name])
    varied = [x for x in numeric if len(set(table.keys[x])) > 1]
    doubtful = varied if is_table or not ids else table.unused("whole", COUNT)
    question = f"Does a row count people? Set `count` to their column ({cells.quoted(doubtful)})"
    cells.refuse(doubtful, f"{question}, or to False if each row is one person.")
    problem = "No column of counts was found, though no two rows are alike"
    cells.refuse(alike.max() == 1 and not ids, f"{problem}. Set `count` to one, or to False.")
    return ""


def _follows(rows: pd.DataFrame, name: str, fixed: list[str]) -> bool:
    """Whether rows with one value nearly always share what is fixed, or hardly ever do."""
    if not max(15, len(rows) / 50) < rows[name].nunique() < rows[name].count():
        return False
    pattern = rows.groupby(fixed, observed=True, dropna=False).ngroup()
    earlier = pattern.groupby(rows[name], observed=True).shift().dropna()
    agree = np.mean(earlier == pattern[earlier.index])
    chance = np.sum(pattern.value_counts(normalize=True) ** 2)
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
