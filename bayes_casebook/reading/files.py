"""From a CSV file or a workbook to a table of named columns."""

import csv
import io
import locale
import os
import re
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit

from bayes_casebook.reading import cells, layout, numbers
from bayes_casebook.reading.cells import refuse
from bayes_casebook.reading.table import Table

MAX_MEGABYTES = {"csv": 500, "xlsx": 50}
ENCODINGS = ["utf-8", locale.getencoding(), "windows-1252"]
HEAD_ROWS = 100


def read_table(file: str | Path, decimal: str | None = None) -> Table:
    path = Path(file).expanduser()
    name = os.fsencode(path.name).decode(errors="replace")
    kind = "xlsx" if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods") else "csv"
    missing = f"There is no file {name!r} in {str(path.resolve().parent)!r}"
    refuse(not path.is_file(), f"{missing}. Set `data` to its path, or put it there.")
    size, limit = path.stat().st_size / 1e6, MAX_MEGABYTES[kind]
    refuse(not size, f"{name} is empty.")
    refuse(size > limit, f"{name} is {size:,.0f} MB, and the limit is {limit} MB.")
    try:
        return layout.trim((_read_workbook if kind == "xlsx" else _read_text)(name, path, decimal))
    except (OSError, UnicodeError, csv.Error, pd.errors.ParserError, zipfile.BadZipFile) as error:
        cause = str(error).split("C error: ")[-1].strip().replace("EOF inside string", "open quote")
        raise ValueError(f"{name} cannot be read as a table: {cause}.") from None


def _read_workbook(name: str, path: Path, decimal: str | None) -> Table:
    import python_calamine as calamine  # only workbooks need it

    content, sheets = path.read_bytes(), {}
    if zipfile.is_zipfile(path):  # calamine allocates every cell up to the farthest
        archive = zipfile.ZipFile(io.BytesIO(content))
        starts = str([archive.open(part).read(2000) for part in archive.namelist()])
        for column, row in re.findall(r'dimension ref="\w+:([A-Z]+)(\d+)', starts):
            width = (ord(column[0]) - ord("@")) * 26 ** (len(column) - 1)
            is_far = width > 2000 or width * int(row) > 6e6 + 10 * len(content)
            refuse(is_far, f"{name} reaches {column}{row}. Delete its stray cells.")
    try:
        book = calamine.load_workbook(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                every: Any = enumerate(sheet.iter_rows(preserve_errors=True), 1)
                sheets[about.name] = {n: row for n, row in every if row.count("") < len(row)}
    except calamine.CalamineError as error:
        raise OSError(error) from None
    filled = [title for title in sheets if len(sheets[title]) > 2]
    refuse(filled[1:], f"{name} has data on the sheets {cells.quoted(filled)}. Hide all but one.")
    largest = max(sheets.values(), key=len, default={})
    rows = {n: [getattr(x, "value", x) for x in row] for n, row in largest.items()}  # as #DIV/0!
    head = {n: list(map(cells.spelling, row)) for n, row in islice(rows.items(), HEAD_ROWS)}
    top, names, notes = layout.header(name, head, [])
    frame = pd.DataFrame(rows.values(), list(rows), names, object).loc[top + 1 :]
    return Table(name, frame.mask(frame == "").infer_objects(), decimal, notes)


def _read_text(name: str, path: Path, decimal: str | None) -> Table:
    text, encoding, breaks = _opening(path)
    lines = list(islice(io.StringIO(text, newline=None), HEAD_ROWS))
    separator = layout.separator(lines)
    head = layout.split(lines, separator)
    top, names, notes = layout.header(name, head, lines)
    if (width := len(head[top])) == 1:  # any comma belongs to a number
        separator, names, head = "\x1f", names[:1], layout.split(lines, "\x1f")
    long = next((n for n in head if n > top and any(head[n][width:])), None)
    refuse(long, f"Row {long} of {name} has more cells than its header. Add quotes.")
    below = [row + [""] * len(names) for n, row in head.items() if n > top]
    seen = {x: {row[i].lower() for row in below} - cells.MISSING for i, x in enumerate(names)}
    # pandas reads numbers quickly, but is told of a decimal mark only if a column proves it.
    marks = {x: numbers.plain_mark(seen[x]) for x in names}
    mark = decimal or next(filter(None, marks.values()), "\x1e")
    worded = [x for x in names if marks[x] not in ("", mark) or not "".join(seen[x]).strip("01")]
    few = [x for x in worded if len(seen[x]) < 30 and not re.search(r"\d\d\D\d", "".join(seen[x]))]
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            path,  # pandas reads a path on several cores
            encoding=encoding,
            sep=separator,
            decimal=mark,
            lineterminator=None if "\n" in text else "\r",
            names=names,
            dtype={x: "category" if x in few else object for x in worded},
            skiprows=top,
            skip_blank_lines=False,
            skipinitialspace=any(" " in line for line in lines[top:]),
            keep_default_na=False,
            na_values={x: [""] if x in worded else ["", "NA"] for x in names},
        )
    frame.index += top + 1
    # Two stray quotes make one cell of the rows between, with all their separators.
    for column in worded if breaks > top + len(frame) else ():
        count = frame[column].astype(str).str.count
        joined = (count("\n") > 0) & (count(rf"[{separator}]\S") >= count("\n") * (width - 1))
        refuse(joined.any(), f"A stray quote in row {joined.idxmax()} joins rows. Remove it.")
    return Table(name, frame, decimal or (None if separator in ";\t" else "usual"), notes)


def _opening(path: Path) -> tuple[str, str | None, int]:
    """The start of the text, its encoding, and the number of line breaks if it has any quotes."""
    content, size = path.read_bytes(), 1000 * HEAD_ROWS
    telling = content[:size] if content.isascii() else content
    decoded = UnicodeDammit(telling, user_encodings=ENCODINGS)
    breaks = content.count(b"\n") if b'"' in content else 0
    return (decoded.unicode_markup or "")[:size], decoded.original_encoding, breaks
