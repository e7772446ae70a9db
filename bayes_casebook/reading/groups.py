"""Two groups with a yes-or-no outcome: a row a person, or counts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_casebook.reading import cells, numbers, people, repeats, totals
from bayes_casebook.reading.cells import quoted, refuse
from bayes_casebook.reading.files import read_table
from bayes_casebook.reading.table import CODES, COUNT, SHARE, Table, is_named

GROUP = r"group|arm|variant|treatment|treated"
SUCCESSES = r"successes|events|conversions|deaths"
OUTCOME = rf"{SUCCESSES}|outcome|result|response|success|event|conversion|converted|purchased"
OUTCOME += r"|bought|clicked|recovered|cured|died|survived|responded"
EVERYONE = r"total|trials|size|visitors|users|patients|participants|people|subjects|sessions"
TRIALS = rf"{COUNT}|((n|no|num|number|sample|total|grand) (of )?)?({EVERYONE})"
FAILURES = r"fail(s|ed|ures?)?|not .+|non.+|no (events?|response)"
NOES = "|".join(sorted(cells.NO - {"n"}))  # n is everyone
SIZES = f"{TRIALS}|{FAILURES}|{NOES}"
FILL = "If cells are merged, or a blank means no, fill them in."
OPPOSITES = r"survived|survivors|alive|died|dead|deaths|lost"


@dataclass(frozen=True)
class Groups:
    """`names`, `successes` and `trials` each hold the first group, then the second."""

    names: tuple[str, ...]
    successes: np.ndarray
    trials: np.ndarray
    event: str  # what counts as a success, such as "purchased = 1"
    note: str
    settings: dict[str, object]
    rows: pd.DataFrame  # each row's group, successes and trials
    others: pd.DataFrame  # its other columns


def read_groups(
    file: str | Path,
    group: str | None = None,
    outcome: str | None = None,
    count: str | bool | None = None,
    success: object = None,
    first: object = None,
    second: object = None,
    cumulative: bool | None = None,
    failures: str | None = None,
) -> Groups:
    """Settings left at None are worked out from the file, or asked for."""
    table = read_table(file)
    group, outcome = table.use("group", group), table.use("outcome", outcome)
    size = table.use("failures", failures) or table.use("count", count)
    may_count = bool(failures) or (success is None and count is not False)
    group = group or table.pick(table.unused(named=GROUP))
    outcome = outcome or _find_outcome(table, group, success, may_count, size)
    group = group or _find_group(table)
    if failures or (may_count and _counts_successes(table, group, outcome, size)):
        size, is_rest, rows = _successes_in_rows(table, group, outcome, size, bool(failures))
        keys, event, failures = [group], outcome, size if is_rest else None
        how = f"column {outcome} counts the successes, and column {size} "
        how += "the failures" if failures else "everyone"
    else:
        keys = [group, outcome]
        size = people.count_column(table, keys, fixed=[group]) if count is None else size
        success, rows = _outcomes_in_rows(table, keys, size, success)
        how = f"column {size} holds the counts" if size else "each row is one person"
        event = f"{outcome} = {success}"
        how += f"; a success is {event}"
    rows = repeats.once(table, rows, keys, cumulative) if size else rows
    names, y, n = _two_groups(table, rows, group, {"first": first, "second": second})
    order = f"The first group is {names[0]}, and the second is {names[1]}."
    note = table.note(f"{n.sum():,} people; {how}.\n{order}")
    count = None if failures else size or False
    settings = {"group": group, "outcome": outcome, "count": count, "success": success}
    settings |= {"first": names[0], "second": names[1], "cumulative": bool(cumulative)}
    settings["failures"] = failures
    return Groups(names, y, n, event, note, settings, rows, table.frame[table.unused()])


def _find_outcome(table: Table, group: str, success: object, may_count: bool, size: str) -> str:
    few = {x: set(table.keys[x]) for x in table.unused("marks labels")}
    found = [x for x in few if len(few[x]) == 2 or few[x] & cells.MARKS]
    holding = [x for x in found if cells.key(success) in few[x]]
    # With no name to go by, the one column of two words is kept for the groups.
    words = [x for x in found if table.kinds[x] == "labels" and few[x] - CODES]
    found = [x for x in found if group or [x] != words]
    if may_count and (size or table.unused("whole codes", SIZES) or not found):
        found += [x for x in table.unused("whole codes") if not is_named(x, SIZES)]
    return table.pick(holding, table.unused(named=OUTCOME), found, ask="outcome")


def _find_group(table: Table) -> str:
    levels = {x: len(set(table.keys[x])) for x in table.unused() if not is_named(x, SIZES)}
    found = [x for x in table.unused("marks labels") if levels.get(x, 0) > 1]
    others = table.unused("whole amounts background")  # such as two doses or two years
    found += [x for x in others if levels.get(x) == 2 < len(table.frame) - 1]
    return table.pick(found or list(levels), ask="group")


def _counts_successes(table: Table, group: str, outcome: str, size: str) -> bool:
    """Whether the outcome's numbers are counts of people, and not codes such as 0 and 1."""
    rows, values, numeric = table.sample, set(table.keys[outcome]), table.unused("whole codes")
    is_coded = table.kinds[outcome] in ("marks", "labels") and not rows[group].is_unique
    if not (size or table.unused("whole codes", SIZES) or (numeric and not is_coded)):
        return False
    if not values <= CODES:
        return 2 * sum(bool(numbers.unit_of(x)) for x in values) >= len(values)
    # A table of outcomes has several rows for each group and stratum; one of successes has one.
    strata = [x for x in table.unused() if not (is_named(x, SIZES) or rows[x].is_unique)]
    is_single, is_plural = not rows.duplicated([group, *strata]).any(), is_named(outcome, SUCCESSES)
    doubt = f"If the numbers in {outcome!r} are outcomes, set `success` to one. If they count"
    remedy = "successes, give each group or site one row, and set `count` to the column of everyone"
    is_sure = is_plural or size or table.unused("whole", EVERYONE)
    refuse(not is_sure if is_single else is_plural, f"{doubt} {remedy}.")
    return is_single


def _successes_in_rows(
    table: Table, group: str, outcome: str, size: str, is_rest: bool
) -> tuple[str, bool, pd.DataFrame]:
    """The column of trials or of failures, whether it is the latter, and the rows."""
    refuse(is_named(outcome, SHARE), f"{outcome!r} is a rate. Give the number of successes.")
    rest = f"{FAILURES}|{NOES}" if cells.key(outcome) in cells.YES else FAILURES
    everyone = f"(?!n$)({TRIALS})" if is_named(outcome, "[yjosp]") else TRIALS  # N may be no
    size = size or table.pick(*(table.unused("whole codes", x) for x in (everyone, rest)))
    question = "Set `count` to the column that counts everyone, or `failures` to that of the rest"
    refuse(not size, f"{question}: one of {quoted(table.unused('whole codes'))}.")
    is_rest = is_rest or is_named(size, f"{FAILURES}|{NOES}|{OPPOSITES}")
    # Many languages say "not cured" with a word or a prefix before "cured".
    may_negate = len(outcome) > 3 and cells.key(size).endswith(cells.key(outcome))
    refuse(may_negate and not is_rest, f"Set `failures` to {size!r}, or rename it 'trials'.")
    counts = totals.counts(table, [outcome, size], [group])
    successes, trials = counts[outcome], counts[size] + counts[outcome] * is_rest
    cells.reject(table.frame[outcome], successes > trials, f"no more than {size!r}")
    labels = cells.labels(table.frame[group])
    cells.reject(table.frame[group], labels.isna(), "a group in every row", FILL)
    return size, is_rest, pd.DataFrame({"group": labels, "successes": successes, "trials": trials})


def _outcomes_in_rows(
    table: Table, keys: list[str], count: str, success: object
) -> tuple[object, pd.DataFrame]:
    """The outcome that counts as a success, and the rows."""
    sizes = totals.counts(table, [count], keys)[count] if count else True
    groups, outcomes = (cells.labels(table.frame[name]) for name in keys)
    values = {cells.key(x): x for x in outcomes.cat.categories}
    # A merged cell, or a blank that means "no", would otherwise pass for a missing value.
    for labels in (groups, outcomes) if count or len(values) < 2 else ():
        cells.reject(table.frame[labels.name], labels.isna(), "a value in every row", FILL)
    advice = "Give a row to each group and outcome, or a row to each group with its successes"
    refuse(count and len(groups) < 3, f"Two rows cannot count two outcomes each. {advice}.")
    missing = groups.isna() | outcomes.isna()
    table.leave_out(missing, f"for a missing {keys[0]!r} or {keys[1]!r}")
    yeses, found = cells.yeses(values), f"Column {keys[1]!r} has {quoted(values.values(), 8)}"
    if set(values) <= yeses | cells.NO and (success is None or cells.key(success) in cells.MARKS):
        chosen = [x for x in values if (x in yeses) != (cells.key(success) in cells.NO)]
    else:
        refuse(len(values) > 2, f"{found}, but must hold two outcomes.")
        refuse(success is None, f"{found}. Set `success` to the one that counts as a success.")
        chosen = [cells.key(cells.choose("success", success, list(values.values())))]
    successes = cells.among(outcomes, {*chosen}) * sizes
    rows = pd.DataFrame({"group": groups, "successes": successes, "trials": sizes}, copy=False)
    return values[chosen[0]] if chosen else success or "yes", rows[~missing]


def _two_groups(
    table: Table, rows: pd.DataFrame, column: str, given: dict[str, object]
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The names of the two to compare, their successes and their trials."""
    found = list(rows["group"].cat.categories)
    chosen = {x: cells.choose(x, given[x], found) for x in given if given[x] is not None}
    rest = [name for name in found if name not in chosen.values()]
    problem = f"Column {column!r} must hold two groups, but has {len(found)}: {quoted(found)}."
    refuse(len(found) < 2, problem)
    refuse(len(chosen) < 2 < len(found), f"{problem} Set `first` and `second` to two of them.")
    names = tuple(chosen.get(setting) or rest.pop(0) for setting in given)
    refuse(names[0] == names[1], f"`first` and `second` cannot both be {names[0]!r}.")
    inside = [(rows["group"] == name).to_numpy() for name in names]
    y, n = (
        np.array([(rows[x].to_numpy() * i).sum() for i in inside], int) for x in rows.columns[1:]
    )
    refuse(not n.all(), f"Nobody is in the group {names[n.argmin()]!r}.")
    if rest:
        table.notes.append(f"Left out: {rows['trials'].sum() - n.sum():,.0f} in other groups.")
    return names, y, n
