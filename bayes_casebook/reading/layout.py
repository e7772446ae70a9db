"""Where the table lies in a file: its separator, its header and its last row."""

import csv
import re
from collections import Counter

import pandas as pd

from bayes_casebook.reading import cells, numbers
from bayes_casebook.reading.table import Table

type Rows = dict[int, list[str]]  # the filled rows, by their number in the file

# A number, a date or an amount.
VALUE = re.compile(r"\W*\d[\d\W]*|\D{0,4}\d[\d.,' ]*[.,]\d\d?\D{0,4}")
NUMBERED_NAMES = r"(19|20)\d\d( (19|20)\d\d)+|0 1|1 0|1 2 3[\d ]*"
CAPTION = r"[*#†] ?[^\W\d]{3}.*|\D+:( .*)?"  # such as "* provisional" or "Source: our office"


def split(lines: list[str], separator: str) -> Rows:
    rows = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
    return {number: [x.strip() for x in row] for number, row in rows if "".join(row).strip(" ,;\t")}


def separator(lines: list[str]) -> str:
    """The one that splits most lines alike. Commas lose a tie, because numbers hold them too."""
    lines = [line.replace(", ", " ") for line in lines if line.strip(" ,;\t\n")]
    widths = Counter((mark, len(row)) for mark in "\t;|," for row in split(lines, mark).values())
    usual = (mark for (mark, width), n in widths.most_common() if width > 1 and n > len(lines) / 3)
    return next(usual, ",")


def header(name: str, rows: Rows, lines: list[str]) -> tuple[int, list[str], list[str]]:
    """The number of the first of the widest rows of names, those names, and a note of any above."""
    times = Counter((i, x) for row in rows.values() for i, x in enumerate(row))
    again = {n: [x for i, x in enumerate(row) if x and times[i, x] > 1] for n, row in rows.items()}
    widths = {n: sum(map(bool, row)) for n, row in rows.items() if not row[0].endswith(":")}
    named: list[int] = []
    for place, n in enumerate(widths):
        if place == len(named) + 5:  # so five rows of data have gone by
            break
        values = [x for x in rows[n] if x and (x.lower() in cells.MISSING or VALUE.fullmatch(x))]
        values += [x for x in again[n] if x.lower() in ("yes", "no", "true", "false")]
        is_typical = len(again[n]) == widths[n] and (named or values)
        is_numbered = re.fullmatch(NUMBERED_NAMES, " ".join(values)) and not (again[n] and named)
        if (is_numbered or not values) and not is_typical:
            named.append(n)

    def rank(n: int) -> tuple[bool, int]:
        # Words under the header are data, but a title stands alone or apart, or is spaced as prose.
        below = min((x for x in rows if x > n), default=n)
        is_prose = lines and ", " in lines[n - 1] and ", " not in lines[below - 1]
        is_title = is_prose or widths[n] == 1 or (widths[n] == 2 and below > n + 1)
        are_names = below in named and not again[below] and not numbers.unit_of(rows[below][0])
        return not (is_title and are_names), widths[n]

    top, last = max(named, key=rank, default=0), max(rows, default=0)
    cells.refuse(top in (0, last), f"{name} needs a row of column names, with rows of data below.")
    padding = [""] * (max(len(rows[n]) for n in rows if n >= top) - len(rows[top]))
    names = [" ".join(x.split()) or f"column {i}" for i, x in enumerate(rows[top] + padding, 1)]
    commonest = max(names, key=names.count)
    cells.refuse(names.count(commonest) > 1, f"More than one column is named {commonest!r}.")
    notes = [f"The column names are in row {top}; the rows above are left out."]
    return top, names, notes if top > min(rows) else []


def trim(table: Table) -> Table:
    """Drop empty margins, empty rows, and whatever stands under the table."""
    frame = table.frame
    for name in [x for x in frame if x.startswith("column ") and frame[x].isna().all()]:
        del frame[name]
    # A row is empty only if each cell is, and numbers are the quickest to test.
    is_open = frame[min(frame, key=lambda name: frame[name].dtype == object)].isna()
    if is_open.any():
        table.frame = frame = frame.drop(frame[is_open].isna().all(axis=1).loc[lambda x: x].index)
    end = len(frame)
    while end > max(1, len(frame) - 20) and _ends_in_footer(frame[:end]):
        end -= 1
    table.leave_out(slice(end, None), "as notes or totals under the table")
    table.leave_out([0] * _are_tallies(table.frame.iloc[0], table.frame[1:]), "as totals")
    return table


def _ends_in_footer(frame: pd.DataFrame) -> bool:
    """Whether the last row is a note, a stray cell, or the tallies of the marks above it."""
    last = {x: cells.key(frame[x].iloc[-1]) for x in frame if pd.notna(frame[x].iloc[-1])}
    (name, text), above, gap = next(iter(last.items())), frame[:-1], frame.index[-2:].diff()[-1]
    if re.fullmatch(CAPTION, text):
        return not any(re.fullmatch(CAPTION, str(x)) for x in above[name][: len(frame) // 2][:50])
    is_remark = re.search(r"[^\W\d]{4}", text) and (" " in text or gap > 1)
    is_alone = gap > 100 or (is_remark and not numbers.unit_of(text))
    return bool(len(last) == 1 and is_alone) or _are_tallies(frame.iloc[-1], above)


def _are_tallies(row: pd.Series, rest: pd.DataFrame) -> bool:
    """Whether it counts the marks in the other rows, and adds up any other numbers."""
    found = {x: int(key) for x in rest if (key := cells.key(row[x])).isdecimal() and int(key) > 2}
    marked = [x for x in found if set(map(cells.key, rest[x][:20].dropna())) <= cells.MARKS]
    if not marked:
        return False
    sums = {x: pd.to_numeric(rest[x].astype(object), errors="coerce").sum() for x in found}
    return found == sums | {x: cells.among(rest[x], cells.YES).sum() for x in marked}
