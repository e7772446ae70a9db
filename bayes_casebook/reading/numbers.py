"""Amounts and counts, however they are written. The column as a whole decides what a mark means."""

import re

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells

WITH_POINT = r"[-+]?(?=\.?\d)(?:[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3}|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?"
WITH_COMMA = r"[-+]?(?=,?\d)(?:[1-9]\d{0,2}(?:\.\d\d\d?)*\.\d{3}|\d*)(?:,\d*)?(?:[eE][-+]?\d+)?"
# A number with its unit. Neither a bound such as >100 nor a code such as POL-17 is one.
AMOUNT = rf"-?([^\d<>≤≥-]*?)(?!(?<=\w)[-.,])(?:{WITH_POINT}|{WITH_COMMA})([^\d+]*)"
WHOLE = r"[<≤]? ?(\d+|[1-9]\d{0,2}([.,'’ ]\d{3})+)"
SYMBOLS = ("$", "£", "€")  # these may be left off some rows; any other unit must be on all
TIDY = str.maketrans("(−–", "---", ") '’\t\xa0\u202f")  # accounts write -12.50 as (12.50)


def unit_of(text: str) -> tuple[str, ...]:
    """What stands before and after the digits of an amount. Empty for any other text."""
    match = re.fullmatch(AMOUNT, text.translate(TIDY).lstrip("<>≤≥"))
    return match.groups() if match else ()


def plain_mark(texts: set[str]) -> str | None:
    """The decimal mark of plain numbers, or "" if they are whole. None if there is any doubt."""
    fit = [x for x in ".," if all(re.fullmatch(rf"-?\d*[{x}]?\d+(e[-+]?\d+)?", y) for y in texts)]
    is_proven = len(fit) == 1 and not all(re.fullmatch(f"-?{WHOLE}", text) for text in texts)
    return fit[0] if is_proven else "" if len(fit) == 2 else None


def counts(column: pd.Series, decimal: str | None) -> pd.Series:
    values, _ = read(column, decimal, whole=True)
    advice = "Deleting rows with suppressed counts would make them zeros, and bias the total."
    cells.reject(column, ~np.isfinite(values), "a count in every row", advice)
    cells.reject(column, ~values.between(0, 1e15) | (values % 1 > 0), "whole numbers, 0 or more")
    return values


def read(column: pd.Series, decimal: str | None, whole: bool = False) -> tuple[pd.Series, str]:
    """Floats, with NaN for a missing value and infinity for any other word; and their unit.

    `decimal` is the decimal mark, or "usual" where it is probably a point, or None.
    """
    if column.dtype.kind in "iuf":
        return column.astype(float), ""
    codes, distinct = pd.factorize(column)
    found = pd.Series(distinct.tolist(), dtype=object, name=column.name)
    values = found.where(found.map(type).isin([int, float])).astype(float)
    text = found[values.isna()].astype(str).str.normalize("NFKC").str.translate(TIDY)
    text = text[~text.str.lower().isin(cells.MISSING)]
    # A dash behind the digits is a minus, but in 12.- it stands for no cents, and $- is zero.
    dashed = text[text.str.contains("-", regex=False)]
    dashes = {r"^(.*\d)-$": r"-\1", r"[.,]-": "", r"^([$£€]-|-[$£€])$": "0"}
    text[dashed.index] = dashed.replace(dashes, regex=True)
    units = [] if whole else list(filter(None, map(unit_of, text[:200])))
    symbols = [x for x in units if "".join(x) in SYMBOLS]
    before, after = max(symbols or units, key=units.count, default=("", ""))
    digits, unit = text.str.replace(before, "", n=1).str.replace(after, "", n=1), before + after
    if unit and unit not in SYMBOLS:
        digits = digits[(digits != text) & values.isna().all()]
    mark = decimal if decimal in (".", ",") else _mark(digits, unit, bool(decimal), whole)
    digits = digits[digits.str.fullmatch(WITH_POINT if mark == "." else WITH_COMMA)]
    plain = digits.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    values[text.index] = plain.astype(float).reindex(text.index, fill_value=np.inf)
    return pd.Series(np.append(values, np.nan)[codes], column.index, name=column.name), unit


def _mark(digits: pd.Series, unit: str, point_is_usual: bool, whole: bool) -> str:
    for some in (digits[:200], digits):
        points, commas = some.str.fullmatch(WITH_POINT), some.str.fullmatch(WITH_COMMA)
        if not points.equals(commas):
            return "." if points.sum() >= commas.sum() else ","
    if (marked := digits[points & digits.str.contains("[.,]")]).empty:
        return "."
    # Each is like 1.234. Decimals that kept their last zeros would be on every number.
    mark, some_bare = marked.iloc[0][-4], len(marked) < points.sum()
    is_dollars = point_is_usual and mark == "," and unit in ("$", "£")
    is_count = whole and not marked.str.endswith("000").all()
    if is_dollars or is_count or (some_bare and marked.str.endswith("0").any()):
        return "," if mark == "." else "."
    is_plain = mark == "." and point_is_usual and not (unit or whole or some_bare)
    doubt = f"In {digits.name!r}, the mark in {marked.iloc[0]!r} could be for decimals or thousands"
    remedy = "Write counts with no mark" if whole else "Set `decimal` to 'point' or 'comma'"
    cells.refuse(not is_plain, f"{doubt}. {remedy}.")
    return mark
