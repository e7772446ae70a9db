"""The labels and marks in a column, whose index is the file's row numbers."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "missing", "-", "–", "—", ".", "?"}
YES = {"1", "true", "yes", "y", "t", "x", "✓", "✔", "ja", "oui", "sí", "si", "wahr", "vrai"}
NO = {"0", "false", "no", "n", "f", "✗", "✘", "nein", "non", "falsch", "faux"}
MARKS = YES | NO


def refuse(is_wrong: object, message: str) -> None:
    if is_wrong:
        raise ValueError(message)


def reject(column: pd.Series, bad: pd.Series | np.ndarray, wanted: str, advice: str = "") -> None:
    """Refuse the first bad cell, by its row."""
    if bad.any():
        row = column.index[bad.argmax()]
        found = "nothing" if pd.isna(column[row]) else repr(str(column[row]).strip())
        problem = f"Column {column.name!r} must hold {wanted}, but row {row} has {found}."
        raise ValueError(f"{problem} {advice}".strip())


def quoted(values: Iterable[object], most: int = 30) -> str:
    shown = [repr(value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")


def spelling(value: object) -> str:
    """A cell as text, without stray spaces; 1.0 is the same as 1."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", " ".join(str(value).split()))


@lru_cache(1000, typed=True)
def key(value: object) -> str:
    """The form in which names and labels are compared."""
    return unicodedata.normalize("NFKC", spelling(value)).casefold().strip("\ufe0f")


def choose(setting: str, wanted: object, found: list[str]) -> str:
    """The name or label that a setting means, whatever its letter case."""
    matches = [x for x in found if x == wanted] or [x for x in found if key(x) == key(wanted)]
    refuse(not matches, f"`{setting}` is {wanted!r}, but must be one of {quoted(found)}.")
    return matches[0]


def present(keys: list[str]) -> list[str]:
    """The keys that are not missing values. A minus beside a plus is a label."""
    missing = MISSING - {"-"} if "+" in keys else MISSING
    return [x for x in keys if x not in missing]


def labels(column: pd.Series) -> pd.Series:
    """A categorical column in alphabetical order, with one spelling of each label."""
    old = pd.Categorical(column, copy=False)
    spellings = {key(x): spelling(x) for x in sorted(old.categories, key=str)}
    kept = pd.Index(sorted(present(list(spellings))), object)
    codes = kept.get_indexer([*map(key, old.categories), ""]).astype(old.codes.dtype)
    new = pd.Categorical.from_codes(codes.take(old.codes), kept.map(spellings), validate=False)
    return pd.Series(new, column.index, name=column.name)


def codes(frame: pd.DataFrame) -> pd.DataFrame:
    """A number for each cell's label, or -1 if it is missing."""
    return frame.apply(lambda x: x.factorize()[0] if x.dtype.kind in "if" else labels(x).cat.codes)


def among(column: pd.Series, keys: set[str]) -> np.ndarray:
    """Which cells have one of these keys."""
    found = pd.Categorical(column, copy=False)
    wanted = [code for code, x in enumerate(found.categories) if key(x) in keys]
    return np.isin(found.codes, np.array(wanted, found.codes.dtype), kind="sort")


def yeses(keys: Iterable[str]) -> set[str]:
    """The marks for yes among a column's keys. Beside another, an x may be a cross."""
    return YES.intersection(keys) - {"x"} or {"x"}
