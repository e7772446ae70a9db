"""A file's rows, the kind of each column, and the account of what was read."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells, numbers

# Every whole name that decides something is listed in docs/your-data.md.
BACKGROUND = r"age|year|month|week|day|date|time|zip|postcode|sex|gender"
IDENTIFIER = r"(.+ )?id|name|column 1"
COUNT = r"counts?|freq|frequency|n|count of .+"
SHARE = r".*(%|\b(rate|p(er|or|our|ro)[cz]ent\w*|pct|share|proportion)\b).*"
DATE = r"\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,9})\1\d{2,4}([ t].*)?"
CODES = {"0", "1", "2"}
MAX_LEVELS = 20


def is_named(name: str, pattern: str) -> bool:
    """Whether a whole name matches, with `PatientID` and `patient_id` read as `patient id`."""
    words = re.sub(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(re.fullmatch(pattern, words.strip().casefold()))


@dataclass
class Table:
    name: str
    frame: pd.DataFrame  # indexed by the file's row numbers
    decimal: str | None  # as numbers.read takes it
    notes: list[str]
    used: list[str] = field(default_factory=list)

    def unused(self, kinds: str = "", named: str = ".*") -> list[str]:
        """The columns with no part yet, or those of them that have such a kind and such a name."""
        names = [x for x in self.frame if x not in self.used and is_named(x, named)]
        return [x for x in names if not kinds or self.kinds[x] in kinds.split()]

    def use(self, setting: str, wanted: object) -> str:
        """The column that a setting names, or "" if it is not set."""
        if wanted is None or wanted is False:
            return ""
        self.used.append(cells.choose(setting, wanted, self.unused()))
        return self.used[-1]

    def pick(self, *choices: list[str], ask: str = "") -> str:
        """The column in the first choice that has only one. Otherwise "", or a question."""
        only = next((names[0] for names in choices if len(names) == 1), None)
        found = cells.quoted(choices[-1] or self.unused())
        cells.refuse(ask and not only, f"Which column? Set `{ask}` to one of {found}.")
        return self.use(ask, only)

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Rows from all over the file, in random order."""
        return self.frame.sample(min(len(self.frame), 4000), random_state=np.random.default_rng(0))

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """The keys of some filled cells in each column."""
        some = {name: column.iloc[:100].dropna() for name, column in self.sample.items()}
        some = {x: some[x] if len(some[x]) else self.frame[x].dropna().iloc[:100] for x in some}
        return {name: cells.present(list(map(cells.key, some[name].tolist()))) for name in some}

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {x: _kind(x, self.keys[x], _numerals(self.frame[x].iloc[:30])) for x in self.frame}

    def leave_out(self, places: Any, why: str) -> None:
        """Drop the rows that a mask, a slice or a list of positions picks."""
        if len(rows := self.frame.index[places]):
            which = f"row{'s' * (len(rows) > 1)} {cells.quoted(rows.tolist(), 8)}"
            self.notes.append(f"Left out {why}: {len(rows):,} of {len(self.frame):,} ({which}).")
            self.frame = self.frame.take(np.delete(np.arange(len(self.frame)), places))
            for name, column in self.frame.select_dtypes("category").items():
                self.frame[name] = column.cat.remove_unused_categories()
        cells.refuse(self.frame.empty, " ".join([f"{self.name} has no rows of data.", *self.notes]))

    def note(self, summary: str) -> str:
        """What was read, for the user to check."""
        last = [f"Columns not used: {cells.quoted(self.unused())}."] if self.unused() else []
        return "\n".join([f"{self.name}: {summary}", *self.notes, *last])


def _kind(name: str, keys: list[str], opening: list[int]) -> str:
    size, levels, numerals = len(keys), len(set(keys)), _numerals(set(keys))
    is_whole = sum(map(bool, map(re.compile(numbers.WHOLE).fullmatch, keys))) > size / 2
    # A stray among marks is to be reported, so it does not make them something else.
    strays = 0 if is_whole and "0" not in keys else min(size / 2, max(1, size / 20))
    if is_named(name, BACKGROUND) or not keys:
        return "background"
    if sum(map(bool, map(re.compile(DATE).fullmatch, keys))) > size / 2:
        return "dates"
    if len(opening) > (2 if opening[:1] <= [1] else 10) and np.mean(np.diff(opening) == 1) > 0.9:
        return "serial"
    if is_whole and is_named(name, COUNT):
        return "whole"
    if is_named(name, IDENTIFIER) and levels == size and (is_whole or size > 3):
        return "identifier"
    if sum(key not in cells.MARKS for key in keys) <= strays:
        return "marks"
    low, middle, high = np.quantile(numerals or [0], [0, 0.5, 1])
    has_tail = high - middle >= 1.6 * (middle - low)  # as amounts have, and codes have not
    is_flat = len(numerals) > 0.9 * levels and not has_tail
    if is_flat and size >= 20 and levels >= (size if is_whole else 0.7 * size):
        return "codes"
    if is_whole and not (set(keys) <= CODES or is_named(name, IDENTIFIER)):
        return "whole"
    units = Counter(unit for unit in map(numbers.unit_of, keys) if unit)
    is_code = is_flat or is_whole or levels / 2 < len(numerals) <= MAX_LEVELS  # such as Site 2
    if units.total() > size / 2 and len(units) <= max(3, size / 10) and not is_code:
        return "amounts"
    return "labels" if levels <= MAX_LEVELS else "text" if levels < size else "identifier"


def _numerals(values: Iterable[object]) -> list[int]:
    """The numbers in cells such as 17 and P17."""
    found = map(re.compile(r"[^\d.,]*(\d{1,18})(\.0)?").fullmatch, map(str, values))
    return [int(match[1]) for match in found if match]
