"""Files as people save them give the clean file's result, or a message that names the cause."""

import os
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx
from samples import DATA

from bayes_casebook.answers.group_checks import within_levels
from bayes_casebook.reading import files, read_groups, read_lists, read_losses

RNG = np.random.default_rng(7)
ORDER = RNG.permutation(300)
PEOPLE = pd.DataFrame(
    {
        "PatientID": range(100, 400),
        "arm": np.repeat(["drug", "placebo"], [100, 200])[ORDER],
        "age": RNG.integers(20, 60, 300),
        "recovered": np.repeat([1, 0, 1, 0], [30, 70, 15, 185])[ORDER],
    }
)
ARM, CURED = PEOPLE["arm"], PEOPLE["recovered"]
PAID = (RNG.pareto(2, 300) * 900 + 200).round(2)
CLAIMS = pd.DataFrame({"date": "2020-01-31", "year": 2020, "paid": PAID})
REGIONS = pd.DataFrame({"region": np.repeat(["Nord", "Ost", "Süd"], [120, 1, 179]), "paid": PAID})
CELLS = pd.DataFrame({"police": [1, 0, 1], "clinic": [0, 1, 1], "count": [1080, 40, 20]})
PATTERNS = [[1, 0, 0, 90], [0, 1, 0, 80], [1, 1, 0, 40], [0, 0, 1, 60], [0, 1, 1, 30]]
TALLY = pd.DataFrame(PATTERNS, columns=["A", "B", "C", "count"])
CASES = TALLY.loc[TALLY.index.repeat(TALLY["count"]), ["A", "B", "C"]].iloc[ORDER]
CASES = CASES.reset_index(drop=True)
HISTORIES = CASES["A"].astype(str) + CASES["B"].astype(str) + CASES["C"].astype(str)
CODES = RNG.choice(10**7, 300, replace=False)
MINUTES = RNG.integers(1, 40, 300)
COIN = RNG.integers(0, 2, 300)

property_test = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def save(tmp_path):
    def write(content, encoding="utf-8", **options):
        if not isinstance(content, str):
            content = text_of(content, **options)
        (tmp_path / "file.csv").write_bytes(content.encode(encoding))
        return tmp_path / "file.csv"

    return write


def text_of(columns, **options):
    return pd.DataFrame(columns).to_csv(**{"index": False, "lineterminator": "\n", **options})


def cases(*rows):
    """Parameters whose first item is the case's name."""
    return [pytest.param(*row[1:], id=row[0]) for row in rows]


def outcomes(yes, no):
    return np.where(CURED, yes, no)


def counts_in(groups):
    return [*groups.successes, *groups.trials]


def assert_clean(frame, path):
    if frame is PEOPLE:
        assert counts_in(read_groups(path)) == [30, 15, 100, 200]
    elif frame is CLAIMS:
        assert read_losses(path).values == approx(PAID)
    else:
        assert read_lists(path).table.to_numpy().tolist() == CELLS.to_numpy().tolist()


each_kind = pytest.mark.parametrize(
    "frame", [PEOPLE, CLAIMS, CELLS], ids=["groups", "losses", "lists"]
)

# ---- Files


@each_kind
@property_test
@given(
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,", "|."]),
    title=st.sampled_from(
        ["", "Export\n", "Our data, 2020\n\nExported:,2021-03-04\n", "# notes\n", "Año, by site\n"]
    ),
    footer=st.sampled_from(["", "\nSource: our office\n", "* provisional\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    flags=st.tuples(*[st.booleans()] * 4),
)
def test_any_mix_of_habits(save, frame, marks, title, footer, encoding, newline, flags):
    gaps, upper, spaces, index = flags
    text = text_of(frame, sep=marks[0], decimal=marks[1], index=index)
    if spaces and '"' not in text:
        text = text.replace(marks[0], f" {marks[0]} ")
    if gaps:
        text = text.replace("\n", f"\n\n{marks[0] * 2}\n  \n", 2) + "\n"
    text = title + (text.upper() if upper else text) + footer
    assert_clean(frame, save(text.replace("\n", newline), encoding))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_excels_saves_keep_their_accents(save, encoding):
    path = save({"bras": ARM, "état": outcomes("guéri", "décédé")}, encoding, sep="\t")
    assert counts_in(read_groups(path, success="guéri")) == [30, 15, 100, 200]


@each_kind
def test_a_workbook_with_a_title_a_margin_and_other_sheets(tmp_path, frame):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="empty")
        frame.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Quarterly figures"
        TALLY.to_excel(book, sheet_name="lookup")
        book.sheets["lookup"].sheet_state = "hidden"
    assert_clean(frame, tmp_path / "book.xlsx")


def workbook(folder, **cells):
    book = openpyxl.Workbook()
    for row in [["cause", "paid"], ["fire; smoke", 1.234], ["a,b", 12.5], ['3" pipe', 7.125]]:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_workbooks_error_is_refused_by_row(tmp_path):
    with pytest.raises(ValueError, match="row 3 has '#DIV/0!'"):
        read_losses(workbook(tmp_path, B3="#DIV/0!"))


@pytest.mark.parametrize("stray", [{}, {"B1048576": 5}, {"Z2": "checked"}])
def test_a_workbooks_cells_keep_their_types_and_strays_are_left_out(tmp_path, stray):
    assert read_losses(workbook(tmp_path, **stray)).values.tolist() == [1.234, 12.5, 7.125]


@pytest.mark.parametrize("place", ["XFD1048576", "Z1048576", "XFD2"])
def test_a_cell_too_far_out_to_load_is_refused(tmp_path, place):
    with pytest.raises(ValueError, match=f"reaches {place[:-1]}"):
        read_losses(workbook(tmp_path, **{place: "x"}))


def test_the_bundled_files():
    groups = read_groups(DATA / "sellingformat.csv")
    assert (groups.names[0], groups.event) == ("quantity-integrated", "purchased = 1")
    losses = read_losses(DATA / "danish.csv")
    assert (len(losses.values), losses.default_threshold()) == (2167, 10)
    assert 10 in losses.thresholds_around(10)
    assert read_lists(DATA / "uk.csv").table["count"].sum() == 2744


def test_a_missing_file_says_where_it_looked(tmp_path):
    with pytest.raises(ValueError, match=rf"no file 'claims\.csv' in .*{tmp_path.name}"):
        read_losses(tmp_path / "claims.csv")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not allow such a name")
def test_a_file_name_that_is_not_utf8(save):
    path = save(CLAIMS)
    path = path.rename(path.with_name(os.fsdecode(b"co\xfbt.csv")))
    assert read_losses(path).note.startswith("co\ufffdt.csv: 300 values")


def test_a_file_past_the_limit_is_refused_unread(save):
    path = save("")
    with path.open("wb") as sparse:
        sparse.truncate((files.MAX_MEGABYTES["csv"] + 1) * 10**6)
    with pytest.raises(ValueError, match="501 MB, and the limit"):
        read_losses(path)


def test_what_lies_far_down_a_long_file(save):
    rows = "".join(f"{i};{i % 9000},25\n" for i in range(500_000))
    values = read_losses(save(f"id;loss\n{rows}x1;n/a\nx2;9.999,5\n")).values
    assert (len(values), values[1], values[-1]) == (500_001, 1.25, 9999.5)
    groups = read_groups(save("arm,y\n" + "a,1\nb,0\n" * 700_000 + "a,no\nb,Yes\n"))
    assert counts_in(groups) == [700_000, 1, 700_001, 700_001]
    whole = "loss\n" + "".join(f"{i}\n" for i in range(1, 900))
    assert read_losses(save(whole + "1.200\n")).values[-1] == 1200
    with pytest.raises(ValueError, match="row 901 has 'oops'"):
        read_losses(save(whole + "oops\n"))


def test_the_note_accounts_for_rows_and_quotes_nobody(save, tmp_path):
    text = "Jo Bloggs's file\nname,loss\nAl,1.5\nBo,\nCy,NA\nDi,2\nEd,4\nFay,7.5\n\nKept by Gus\n"
    assert read_losses(save(text)).note.splitlines() == [
        "file.csv: 3 values of loss, from 1.500 to 4.000.",
        "The column names are in row 2; the rows above are left out.",
        "Left out as notes or totals under the table: 1 of 7 (row 10).",
        "Left out for a missing 'loss': 2 of 6 (rows 4, 5).",
        "Left out as totals of other rows: 1 of 4 (row 8).",
        "Columns not used: 'name'.",
    ]


# ---- Groups

SITES = "site,arm,events,n\nX,a,1,6\nX,b,1,5\nY,a,2,4\nY,b,0,5\n"
RUNNING = "arm,events,n\na,1,3\nb,0,2\na,1,7\nb,1,6\na,3,10\nb,1,10\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("g,y,count\na,1,3\na,0,7\nb,1,1\nb,0,9\n", {}),
        ("g,y,how many\nB,no,9\na ,YES,3\nA,No,7\nb,yes,1\n", {}),
        ("g,y,n\na,True,2\na,True,1\na,False,7\nb,True,1\nb,False,9\nTotal,,20\n", {}),
        ("g,y,n\na,won,3\na,lost,7\nb,won,1\nb,lost,9\n", {"success": "WON"}),
        ("g,y,n\nb,0,3\nb,1,7\na,0,1\na,1,9\n", {"success": "no", "first": "B"}),
        ("g,y,n\nb,1,3\nb,0,7\na,1,1\na,0,9\n", {"second": "a"}),
        ("g,successes,total\na,3,10\nb,1,10\n", {}),
        ("variant,visitors,signups\na,10,3\nb,10,1\n", {}),
        ("arm,deaths,n_patients\na,3,10\nb,1,10\n", {}),
        ("Arm,No. of patients,Events\na,10,3\nb,10,1\n\nSource: our office\n", {}),
        ("Results\nSite 4\nFinal\narm;responders;nonresponders\na;3;7\nb;1;9\n", {}),
        ("site,arm,events,n\nX,a,1,2\nX,b,0,5\nY,a,1,4\nY,b,1,5\nZ,a,1,4\n", {}),
        ("date,variant,visitors,conversions\nd1,a,4,3\nd1,b,5,1\nd2,a,6,0\nd2,b,5,0\n", {}),
        ("arm,y,Count of ID\na,yes,3\na,no,7\nb,yes,1\nb,no,9\n", {}),
        ("arm,y,No.\na,yes,3\na,no,7\nb,yes,1\nb,no,9\n", {}),
        ("arm,y,n\nPartial,1,3\nPartial,0,7\nTotal,1,1\nTotal,0,9\n", {}),
        (",arm,y,Anzahl\n0,a,0,7\n1,b,0,9\n2,a,1,3\n3,b,1,1\n", {}),
        ("N,arm,y,k\n1,a,no,7\n2,b,no,9\n3,a,yes,3\n4,b,yes,1\n", {}),
        ("site,arm,events,n\nX,a,1,3\nX,b,0,2\nY,a,2,7\nY,b,1,8\n", {}),
        ("Row Labels,No,Yes,Grand Total\na,7,3,10\nb,9,1,10\nGrand Total,16,4,20\n", {}),
        ("site,arm,events,n\n1,a,1,6\n5,a,2,4\n1,b,1,3\n5,b,0,7\n", {}),
        ("g,yes,no\na,3,7\nb,1,9\n", {}),
        ("g,0,1\na,7,3\nb,9,1\n", {}),
        ("g,x,z\na,3,10\nb,1,10\n", {"outcome": "X", "count": "z"}),
        ("g,n,N\na,3,10\nb,1,10\n", {"outcome": "n"}),
        ("arm,cured,No. enrolled\na,3,10\nb,1,10\n", {"count": "No. enrolled"}),
        ("arm,died,survived\na,3,7\nb,1,9\n", {"outcome": "died", "count": "survived"}),
        ("treated,y,count\n0,1,3\n0,0,7\n1,1,1\n1,0,9\n", {}),
        ("arm,events,n\nz,3,10\nb,1,10\nc,9,20\n", {"first": "z", "second": "b"}),
        (",yes,no,total\na,3,7,10\nb,1,9,10\nSumme,4,16,20\n", {}),
        ("arm,events,n\nensemble,4,20\na,3,10\nb,1,10\n", {}),
        ("g,y,n\na,ja,3\na,nein,7\na,alle,10\nb,ja,1\nb,nein,9\nb,alle,10\n", {"outcome": "y"}),
        ("g,y,n\na,1,3\na,0,7\na gesamt,,10\nb,1,1\nb,0,9\nb gesamt,,10\ngesamt,,20\n", {}),
        ("arm,events,n\na,1,6\na,2,4\na,3,10\nb,1,5\nb,0,5\nb,1,10\n", {}),
        (SITES + "Tous,a,3,10\nTous,b,1,10\nTous,Tous,4,20\n", {}),
        (SITES + ",a,3,10\n,b,1,10\n", {}),
        ("g,y,n\n" + "b,no,3\n" * 3 + "a,no,3\na,no,2\na,no,2\na,yes,2\na,yes,1\nb,yes,1\n", {}),
        (RUNNING, {"cumulative": True}),
    ],
)
def test_counts_of_two_groups(save, text, options):
    assert counts_in(read_groups(save(text), **options)) == [3, 1, 10, 10]


def test_a_last_row_that_equals_the_rare_events_above_is_kept(save):
    text = "site,arm,n,events\nX,a,1010,1\nX,b,987,1\nY,a,949,1\nY,b,980,3\n"
    assert counts_in(read_groups(save(text))) == [2, 4, 1959, 1967]


def test_one_event_or_none_is_a_count(save):
    assert counts_in(read_groups(save("arm,died,patients\na,1,100\nb,0,90\n"))) == [1, 0, 100, 90]


def test_daily_counts_add_up_and_running_totals_give_the_same(save):
    right = DAILY.groupby("arm")[["events", "total"]].sum().to_numpy().T.ravel().tolist()
    assert counts_in(read_groups(save(DAILY))) == right
    assert counts_in(read_groups(save(SHUFFLED_DAYS), cumulative=True)) == right


def test_counts_that_add_up_by_chance_are_kept(save):
    groups = read_groups(save("g,y,n\na,1,3\na,0,7\nb,1,10\nb,0,20\n"))
    assert counts_in(groups) == [3, 10, 10, 30]
    groups = read_groups(save(RUNNING), cumulative=False)
    assert counts_in(groups) == [5, 2, 20, 18]
    assert "Rows of counts that were combined: 6." in groups.note


@pytest.mark.parametrize(
    ("content", "options"),
    cases(
        ("name is a value", {"drug": ARM, "y": CURED}, {}),
        ("both names are", {"drug": ARM, "well": outcomes("well", "ill")}, {"success": "well"}),
        ("other numbers", {"Nutzer": CODES, "g": ARM, "Dauer": MINUTES, "y": CURED}, {}),
        ("coded people", {"p": [f"P{x}" for x in CODES], "g": ARM, "t": MINUTES, "y": CURED}, {}),
        ("row number", {"g": ARM, "y": CURED, "N": range(1, 301)}, {}),
        ("told so", {"g": ARM, "y": CURED, "Dauer": MINUTES}, {"count": False}),
        ("tick and x", {"g": ARM, "y": outcomes("✔️", "X")}, {"success": "✔"}),
        ("plus and minus", {"g": ARM, "y": outcomes("+", "-")}, {"success": "+"}),
        ("minus and plus", {"g": ARM, "y": outcomes("-", "+")}, {"success": "-"}),
        ("one and two", {"g": ARM, "y": CURED + 1}, {"success": 2}),
        (
            "an index",
            PEOPLE[["arm", "recovered"]]
            .sort_values("recovered", ascending=False, ignore_index=True)
            .to_csv(),
            {},
        ),
        ("sexes", {"id": CODES, "sex": ARM, "y": CURED}, {}),
        ("a constant", {"g": ARM, "y": CURED, "study": 417}, {}),
        ("doses", {"Dosis": np.where(ARM == "drug", 0, 50), "y": CURED}, {}),
        ("a tally above", text_of({"g": ARM, "y": CURED}).replace("\n", "\nSumme,45\n", 1), {}),
        ("sums below", text_of(PEOPLE) + f"Total,,{PEOPLE['age'].sum()},45\n", {}),
        ("a tally below", text_of({"g": ARM, "y": CURED}) + "Summe,45\n", {}),
        ("missing values", text_of({"g": ARM, "y": CURED}) + "drug,\ndrug,NA\n,1\n", {}),
    ),
)
def test_a_row_a_person(save, content, options):
    assert counts_in(read_groups(save(content), **options)) == [30, 15, 100, 200]


def test_the_counts_within_levels(save):
    # Charig et al. (1986): open surgery wins for each size of stone, and loses overall.
    text = "size,arm,successes,total\nS,A,81,87\nS,B,234,270\nL,A,192,263\nL,B,55,80\n"
    ((name, levels),) = within_levels(read_groups(save(text), first="B")).items()
    assert name == "size"
    assert {level: np.ravel(counts).tolist() for level, counts in levels.items()} == {
        "L": [55, 192, 80, 263],
        "S": [234, 81, 270, 87],
    }
    levels = within_levels(read_groups(save(PEOPLE.assign(sex=COIN))))
    assert list(levels) == ["sex"]
    assert levels["sex"]["1"][0].tolist() == (CURED * COIN).groupby(ARM).sum().tolist()


# ---- Losses


SUMS = REGIONS.groupby(np.arange(300) % 3).agg({"region": "first", "paid": "sum"}).round(2)


def subtotalled(label, *, above=False, grand=None, skip=None):
    parts = []
    for region, rows in REGIONS.groupby("region"):
        total = pd.DataFrame({"region": [label.format(region)], "paid": rows["paid"].sum()})
        parts += [rows] if region == skip else [total, rows] if above else [rows, total]
    last = "" if grand is None else f"{grand},{PAID.sum():.0f}\n"
    return text_of(pd.concat(parts).round(2)) + last


def written(form, marks=",."):
    return [form.format(f"{x:,.2f}".translate(str.maketrans(",.", marks))) for x in PAID]


@pytest.mark.parametrize(
    "content",
    cases(
        ("total loss", {"cause": np.where(COIN, "Total", "Total loss"), "paid": PAID}),
        ("subtotals", subtotalled("{} Ergebnis")),
        ("and a grand total", subtotalled("小計", grand="合計")),
        ("pivot table", subtotalled("{}", above=True, grand="")),
        ("totals in a block", text_of(pd.concat([REGIONS, SUMS])) + f"All,{PAID.sum():.2f}\n"),
        ("totals on top", pd.concat([SUMS, REGIONS])),
        ("policies", {"policy": [f"POL{x}" for x in 1000 + CODES % 150], "paid": PAID}),
        ("a flag named loss", {"loss": COIN, "paid": PAID}),
        (
            "open and remarked",
            CLAIMS.assign(date=["2020-01-31"] * 299 + [""], n2=[""] * 299 + ["new"]),
        ),
        ("a rare last label", REGIONS.assign(id=CODES, region=["Nord"] * 299 + ["Goole"])),
        ("bare total", {"paid": [*PAID, PAID.sum()]}),
        ("francs", {"zip": CODES % 9000 + 1000, "x": written("CHF {}", "'.")}),
        ("kroner", {"x": written("{} kr.", ".,")}),
        ("reais", {"x": written("R$ {}", ".,")}),
        ("zloty", {"x": written("{} zł", "\xa0,")}),
        ("codes", {"Nummer": CODES, "Jahr": MINUTES + 1980, "q": "Q1", "x": PAID}),
        ("semicolons in text", {"cause": "fire; smoke", "paid": PAID}),
        ("two lines in a cell", {"cause": "fire,\nthen flood", "k": "a", "paid": PAID}),
        ("inches", text_of(REGIONS).replace("Nord", '3" pipe')),
        ("title with a comma", "Claims, by region\n" + text_of(REGIONS)),
        ("title over one column", "Claims, final\n" + text_of({"x": PAID}, sep=";", decimal=",")),
        (
            "numbered sites",
            text_of(REGIONS.assign(region=[f"Site {x}" for x in COIN])) + f"All,{PAID.sum()}",
        ),
        ("source with a year", text_of(REGIONS) + "Source: our office, 2020\n"),
    ),
)
def test_files_of_losses(save, content):
    assert read_losses(save(content)).values == approx(PAID)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("loss\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("paid\n1.200\n85\n56.000\n", [1200, 85, 56000]),
        ('paid\n"$4,672"\n$548\n', [4672, 548]),
        ("id,damage,paid\n1,part,10\n2,total,90\n3,total,70\n", [10, 90, 70]),
        ("Claim #,Incurred\n10023,12\n10024,30\n10026,9\n", [12, 30, 9]),
        ("loss\n１２．５\n３０\n", [12.5, 30]),
        ("loss\n $12.50 \n $-   \n $(3.00)\n $9.00 \n", [12.5, 0, -3, 9]),
        ("loss\n6.266\n4.783\n", [6.266, 4.783]),
        ('loss\n"$1,234.50"\n$12.00\n-$3.00\n', [1234.5, 12, -3]),
        ("id;loss\n1;1.234,5\n2;1 000\n3;7\n", [1234.5, 1000, 7]),
        ('loss\n"1,234,567"\n"1,234"\n"1,23,456"\n', [1234567, 1234, 123456]),
        ("date,loss\nx,1.5\ny,\nz,n/a\nw,2e3\nTotal,2001.5\n", [1.5, 2000]),
    ],
)
def test_ways_to_write_a_loss(save, text, values):
    assert read_losses(save(text)).values.tolist() == values


def test_the_note_names_a_unit(save):
    losses = read_losses(save("paid\n1.2k\n0.35k\n14k\n"))
    assert losses.values.tolist() == [1.2, 0.35, 14] and "written with 'k'" in losses.note


def test_mostly_zero_losses_are_not_taken_for_marks(save):
    paid = np.where(ORDER < 10, PAID, 0)
    with pytest.raises(ValueError, match="one of 'mileage', 'paid'"):
        read_losses(save({"mileage": PAID, "paid": paid}))


def test_the_decimal_setting_answers_its_question(save):
    path = save("loss\n12.345 €\n1.500 €\n")
    with pytest.raises(ValueError, match=r"'12\.345'.* Set `decimal`"):
        read_losses(path)
    assert read_losses(path, decimal="comma").values.tolist() == [12345, 1500]
    assert read_losses(path, decimal="point").values.tolist() == [12.345, 1.5]


@pytest.mark.parametrize("size", [400, 20_000])
def test_limits_are_refused_and_rounding_is_not(save, size):
    rng = np.random.default_rng(size)
    exact = rng.lognormal(7.5, 1, size).round(2)
    estimated = np.where(rng.random(size) < 0.3, np.ceil(exact / 1000) * 1000, exact)
    two_figures = [float(f"{x:.2g}") for x in exact]
    floored = np.maximum(exact, np.quantile(exact, 0.95))
    for values in (floored, exact.round(-2), exact.round(-3), estimated, two_figures):
        assert read_losses(save({"paid": values})).values == approx(values)
    for limits in ([10_000], [7500, 15_000, np.inf]):
        with pytest.raises(ValueError, match="capped by a policy limit"):
            read_losses(save({"paid": np.minimum(exact, rng.choice(limits, size))}))


@pytest.mark.parametrize("seed", range(3))
def test_limits_that_double_are_told_from_mixed_rounding(save, seed):
    rng = np.random.default_rng(seed)
    exact = rng.lognormal(7.5, 1.2, 5000).round(2)
    ways = [[float(f"{x:.{n}g}") for x in exact] for n in (1, 2)] + [(exact / 500).round() * 500]
    heaped = np.choose(rng.integers(0, 3, 5000), ways)
    assert read_losses(save({"paid": heaped})).values == approx(heaped)
    limited = np.minimum(exact, rng.choice([3000, 6000, 12_000, np.inf], 5000))
    with pytest.raises(ValueError, match="equal 12,000, as if capped"):
        read_losses(save({"paid": limited}))
    assert read_losses(save({"paid": limited}), capped=False).values == approx(limited)
    with pytest.raises(ValueError, match="before any cap"):
        read_losses(save({"paid": exact}), capped=True)


@pytest.mark.parametrize("form", ["({})", "$ ({})", "{}-", "–{}"])
def test_negative_amounts_as_accounts_write_them(save, form):
    refund = save({"paid": ["10.25", form.format("3.50"), "41.75", "8.10"]})
    assert read_losses(refund).values.tolist() == [10.25, -3.5, 41.75, 8.1]
    with pytest.raises(ValueError, match="Most of 'paid' is negative"):
        read_losses(save({"ref": ["a", "b"], "paid": [form.format(x) for x in (3.25, 7.75)]}))


def test_a_dash_for_no_cents_is_no_minus(save):
    assert read_losses(save("paid\nFr. 12.-\nFr. 7.50\nFr. 30.-\n")).values.tolist() == [
        12,
        7.5,
        30,
    ]


@pytest.mark.parametrize(
    ("values", "words"),
    cases(
        ("mean then sum", [*PAID, PAID.mean(), PAID.sum()], "Row 303 is about the sum"),
        ("sum on top", [PAID.sum(), PAID.mean(), *PAID], "Row 2 is about the sum"),
        ("out of date", [*PAID, 0.96 * PAID.sum()], "Row 302 is about the sum"),
        ("nines", [*PAID[:9], 9_999_999, *PAID[9:]], "not a code, but row 11"),
        ("bounds", [f">{x}" for x in PAID], "row 2 has '>"),
    ),
)
def test_unlabelled_values_that_are_no_losses(save, values, words):
    with pytest.raises(ValueError, match=words):
        read_losses(save({"paid": values}))


def test_failures_in_another_language_are_not_taken_for_trials(save):
    path = save("Gruppe;Ja;Nein\nA;30;70\nB;15;85\n")
    for options in ({}, {"outcome": "Ja", "count": "Nein"}):
        assert counts_in(read_groups(path, **options)) == [30, 15, 100, 100]
    path = save("Gruppe;geheilt;nicht geheilt\nA;30;70\nB;15;85\n")
    with pytest.raises(ValueError, match="Set `failures` to 'nicht geheilt'"):
        read_groups(path, outcome="geheilt", count="nicht geheilt")
    path = save("grupo,curados,enfermos\nA,30,70\nB,15,85\n")
    with pytest.raises(ValueError, match=r"Set `count` .* or `failures` .*'enfermos'"):
        read_groups(path, outcome="curados")
    found = read_groups(path, outcome="curados", failures="enfermos")
    assert counts_in(found) == counts_in(read_groups(path, **found.settings)) == [30, 15, 100, 100]


def test_a_count_of_each_persons_lists_is_not_a_count_of_people(save):
    path = save("a,b,count\n" + "1,0,1\n" * 9 + "0,1,1\n" * 6 + "1,1,2\n" * 3)
    with pytest.raises(ValueError, match="equals the number of lists"):
        read_lists(path)
    assert read_lists(path, count=False).table["count"].tolist() == [9, 6, 3]


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%Y%m%d"])
def test_dates_follow_the_values(save, form):
    days = pd.date_range("2019-12-30", periods=300, freq="3D")
    found = read_losses(save({"am": days.strftime(form), "x": [np.nan, *PAID[1:]]})).dates()
    assert (found.name, found.tolist()) == ("am", days[1:].tolist())


def test_dates_are_not_guessed(save):
    assert read_losses(save("d,x\n01/02/2020,1.5\n03/02/2020,4\n")).dates() is None
    assert read_losses(save(CLAIMS.assign(closed="2021-01-31"))).dates() is None
    assert read_losses(save(REGIONS)).dates() is None


# ---- Lists

STRATA = CASES.assign(region=np.where(COIN, "north", "south")).value_counts().reset_index()


@pytest.mark.parametrize(
    ("content", "options"),
    cases(
        ("people", CASES, {}),
        ("x and blank", CASES.replace({1: "x", 0: ""}).assign(id=CODES, female=COIN), {}),
        ("x and a dash", CASES.replace({1: "X", 0: "-"}), {}),
        ("a remark", TALLY.assign(remarks="checked"), {}),
        ("ticks and crosses", CASES.replace({1: "✓", 0: "✗"}), {}),
        ("words", CASES.replace({1: "Oui", 0: "non"}).assign(s=np.where(COIN, "M", "F")), {}),
        ("other numbers", CASES.assign(ring=CODES, wing=MINUTES, eggs=MINUTES % 4), {}),
        ("named like a trait", CASES.rename(columns={"C": "child"}), {}),
        ("numbered occasions", CASES.set_axis([1, 2, 3], axis=1), {}),
        ("chosen", CASES.assign(consent=COIN), {"lists": ["a", "b", "c"]}),
        ("told so", CASES.assign(score=MINUTES), {"count": False}),
        ("histories", {"ch": HISTORIES, "sex": COIN}, {}),
        ("histories without zeros", {"Fang": HISTORIES.astype(int)}, {"lists": ["Fang"]}),
        ("counted histories", HISTORIES.value_counts().to_csv() + "Summe,300\n", {}),
        ("any name for the count", TALLY.rename(columns={"count": "victims"}), {}),
        ("years", TALLY.set_axis([2010, 2015, 2020, "n"], axis=1), {}),
        ("the unseen left open", text_of(TALLY) + "0,0,0,NA\n", {}),
        ("a total", text_of(TALLY) + "Gesamt,,,300\n", {}),
        ("tallies", text_of(CASES) + "130,150,90\n", {}),
        ("strata and their sum", pd.concat([STRATA, TALLY.assign(region="alle")]), {}),
    ),
)
def test_shapes_of_lists(save, content, options):
    assert read_lists(save(content), **options).table.to_numpy().tolist() == PATTERNS


def test_a_few_cases_raise_no_doubt(save):
    found = read_lists(save("id,A,B,C\n1,yes,no,no\n2,yes,yes,no\n3,no,no,yes\n"))
    assert found.table.to_numpy().tolist() == [[1, 0, 0, 1], [1, 1, 0, 1], [0, 0, 1, 1]]


def test_strata(save):
    for content in (CASES.assign(region=np.where(COIN, "north", "south")), STRATA):
        found = read_lists(save(content), by="Region")
        assert found.table.to_numpy().tolist() == PATTERNS
        assert list(found.strata) == ["north", "south"]
        north = found.strata["north"].set_index(["A", "B", "C"])["count"]
        assert north.to_dict() == CASES[COIN == 1].value_counts().to_dict()


def test_people_on_none_of_the_chosen_lists_are_counted(save):
    found = read_lists(save(TALLY), lists=["A", "B"])
    assert found.table.to_numpy().tolist() == [[1, 0, 90], [0, 1, 110], [1, 1, 40]]
    assert "Left out: 60 on none" in found.note


def test_thousands_in_counts(save):
    for text in (
        "A;B;n\n1;0;1.080\n0;1;40\n1;1;2.000\n",
        'A,B,n\n1,0,"1,080"\n0,1,40\n1,1,"2,000"\n',
    ):
        assert read_lists(save(text)).table["count"].tolist() == [1080, 40, 2000]


# ---- Questions and refusals

VISITS = pd.DataFrame({"Besucher": CODES, "g": ARM, "y": CURED})
LISTINGS = pd.concat(
    [(0 * CASES).assign(**{name: 1}, Akte=CODES)[CASES[name] == 1] for name in CASES]
)
WEEKS = "site,arm,events,n\n" + "".join(
    f"{site},{arm},{week * rate},{week * 10 * rate}\n"
    for week in range(1, 5)
    for site, arm, rate in [("X", "a", 9), ("X", "b", 8), ("Y", "a", 2), ("Y", "b", 3)]
)
DAILY = pd.DataFrame({"day": np.arange(60) // 2, "arm": [*"ab"] * 30, "events": MINUTES[:60]})
DAILY = DAILY.assign(total=DAILY["events"] + MINUTES[60:120])
SHUFFLED_DAYS = DAILY.assign(**DAILY.groupby("arm")[["events", "total"]].cumsum()).iloc[
    ORDER[ORDER < 60]
]
TWO_STRATA = CASES.assign(Ort=np.array([*"NSW"])[MINUTES % 3], Jahr=2019 + COIN).value_counts()
TWO_STRATA = TWO_STRATA[1:].reset_index(name="Anzahl").reset_index()
BUNCHED = np.random.default_rng(0).normal(300_000, 40_000, 300).astype(int)
CODED = pd.DataFrame({"löpnr": [f"U{x}" for x in CODES], "g": ARM, "y": CURED})
DAYS = pd.DataFrame({"Tag": np.arange(80) // 4, "g": list("aabb") * 20, "y": [0, 1] * 40})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("g,y\na,1\na,0\na,1\n", "'g' must hold two groups, but has 1: 'a'"),
        ("g,y\na,1\nb,0\nc,1\nc,1\n", "has 3: 'a', 'b', 'c'. Set `first` and `second`"),
        ("g,y\na,1\nb,0\na,2\nb,0\n", "'y' has '0', '1', '2', but must hold two outcomes"),
        ("arm,y,n\na,0,9\na,1,20\na,2,5\nb,0,11\nb,1,30\nb,2,7\n", "two outcomes"),
        ("arm,y\na,yes\na,no\nb,maybe\nb,yes\nb,no\nb,no\n", "'maybe'"),
        ("arm,y\na,won\nb,lost\na,lost\nb,lost\n", "Set `success`"),
        ("u,v\n1,0\n0,1\n1,1\n1,1\n", "Set `outcome` to one of 'u', 'v'"),
        ("g,x,z\na,3,10\nb,1,10\n", "Set `outcome` to one of 'x', 'z'"),
        ("g,successes,z\na,3,10\nb,1,10\n", r"Set `count` .* one of 'z'"),
        ("g,wins,total\na,30,10\nb,1,10\n", "row 2 has '30'"),
        ("arm,smoker,status\na,yes,well\na,no,ill\nb,no,well\n", "Set `outcome`"),
        ("arm,smoker,well,n\na,yes,3,9\na,no,4,20\nb,yes,5,11\nb,no,6,30\n", "Set `outcome`"),
        ("arm,y,count\na,yes,3\n,no,7\nb,yes,1\n,no,9\n", "row 3 has nothing"),
        ("id,arm,y\n1,a,x\n2,a,\n3,b,x\n4,b,\n", "row 3 has nothing"),
        ("arm,n,response (%)\na,200,30\nb,200,15\n", "is a rate"),
        ("arm,y,k\na,1,14\nb,1,11\n", "set `success` to one"),
        ("arm,y,count\na,0,20\nb,1,20\n", "set `success` to one"),
        ("arm,deaths,count\na,0,20\na,1,3\nb,0,20\nb,1,5\n", "set `success` to one"),
        ("arm,users,clicks,orders\na,90,9,3\nb,80,9,2\n", "one of 'clicks', 'orders'"),
        ("No,arm,successes,seen\n1,a,3,10\n2,b,1,10\n", "counts everyone"),
        ("day,arm,events,n\n3 May,a,1,3\n3 May,b,0,2\n9 May,a,3,10\n9 May,b,1,10\n", "running"),
        ("site,dose,y\n" + "N,10,1\nS,10,0\nN,20,0\nS,20,1\nS,20,0\n" * 4, "one of 'site', 'dose'"),
        ("arm,events,n\na,0,0\nb,1,10\n", "Nobody is in the group 'a'"),
        ("arm,n,Prozent\na,200,30\nb,200,15\n", "is a rate"),
        ("arm,N,Y\na,70,30\nb,75,15\n", "or `failures`"),
        ("what,arm,events,n\nx,a,3,10\nx,b,1,12\nz,a,2,10\nz,b,4,12\n", "same people twice"),
        (SITES + "U,a,2,7\nU,b,1,3\nV,a,1,3\nV,b,0,7\n", "same people twice"),
        (
            "s,arm,events,n\nAlle,a,30,100\nAlle,b,15,90\nM,a,10,46\nM,b,9,52\nD,a,20,53\nD,b,6,36",
            "totals",
        ),
        ("arm,N,cured\na,100,30 (30%)\nb,90,15 (17%)\n", "Two rows cannot"),
        (RUNNING, "running totals. Set `cumulative`"),
        (SITES + "Overall,a,3,11\nOverall,b,1,10\n", "row 6 has 'Overall'"),
        *cases(
            (
                "an error",
                {"g": ARM, "y": ["#DIV/0!", *CURED[1:]], "t": MINUTES, "id": CODES},
                "#DIV",
            ),
            (
                "sex or site",
                {"sex": ARM, "site": np.where(COIN, "U", "V"), "cured": CURED},
                "'site', 'sex'",
            ),
            ("a count of each", PEOPLE.assign(count=MINUTES), "`count` to their column"),
            ("running, in no order", SHUFFLED_DAYS, "Set `cumulative`"),
            ("a few repeats", pd.concat([CODED, CODED[:4]]), "'löpnr' must hold each person once"),
            ("plus", {"arm": ARM, "y": outcomes("+", "-")}, "Set `success`"),
            ("x beside a tick", {"g": ARM, "y": outcomes("✓", "x")}, "Set `success`"),
            (
                "no identifier",
                {"g": ARM, "y": CURED, "t": MINUTES},
                r"`count` to their column \('t'\)",
            ),
            ("daily counts", DAYS.assign(k=CODES[:80] % 9000), r"`count` to their column .*'k'"),
            (
                "numbered by arm",
                VISITS[["g", "y"]].assign(N=ARM.groupby(ARM).cumcount()),
                "'N'.* `count`",
            ),
            ("running at each site", WEEKS, "Set `cumulative`"),
            ("seen again", pd.concat([VISITS, VISITS[:60].assign(y=0)]), "'Besucher' .* row 302"),
            ("pasted twice", pd.concat([PEOPLE, PEOPLE[:1]]), "'PatientID' .* row 302"),
        ),
    ],
)
def test_questions_about_groups(save, content, words):
    with pytest.raises(ValueError, match=words):
        read_groups(save(content))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('loss\n"1,234"\n"12,500"\n', "'1,234'.* Set `decimal`"),
        ("id;loss\n1;1.234\n2;12.500\n", "decimals or thousands"),
        ("loss\n987\n1.234\n", "decimals or thousands"),
        ("id;loss\n1;1,5\n2;2.5\n", "all written the same way"),
        ("loss\n$12\n€30\n$4\n", "row 3 has '€30'"),
        ("loss\n800\n1.2M\n900\n", r"row 3 has '1\.2M'"),
        ("id,Paid to date,Reserve\n1,12,5\n2,30,0\n", "Set `column`"),
        ("loss,count\n100,500\n1000,40\n", "several losses"),
        ("loss\n1\n5\n60\n60\n60\n", "3 values .* as if capped"),
        ("claim,paid\nA1,10\nA2,20\nclaim,paid\nA4,9\n", "row 4 has 'paid'"),
        ("date,loss\nx,1,5\ny,2,25\n", "Row 2 .* more cells than its header"),
        ("loss\n>100\n2.5\n3.5\n", "row 2 has '>100'"),
        ("loss\n1.5\n-999\n", "row 3 has '-999"),
        ("1.5\n2.5\n3.5\n", "needs a row of column names"),
        ("", "is empty"),
        *cases(
            ("negative", {"paid": -PAID}, "Most of 'paid' is negative"),
            ("words first", text_of(REGIONS).replace("\n", "\nJo Bloggs,offen\n", 1), "row 2 "),
            ("stray quotes", text_of(REGIONS).replace("Süd", '"Süd', 2), "quote in row 123"),
            ("open quote", text_of(REGIONS).replace("Süd", '"Süd', 1), "open quote"),
            ("stale total", text_of(REGIONS) + "Total,99999\n", "Row 302 is unlike"),
            ("a mean", text_of(REGIONS) + f"Mittelwert,{PAID.mean()}\n", "Row 302 is unlike"),
            ("bare and stale", text_of(REGIONS) + f",{PAID[:200].sum()}\n", "Row 302 is unlike"),
            ("a short tail", {"paid": BUNCHED, "share": MINUTES / 41}, "one of 'paid', 'share'"),
            ("currencies", {"in": np.where(COIN, "EUR", "JPY"), "paid": PAID}, "one currency"),
            ("points in tabs", "id\tpaid\nA\t2.063\nB\t1.847\n", "Set `decimal`"),
            ("some subtotals", subtotalled("{} Summe", skip="Nord"), "Row 303 .* Remove totals"),
            ("postcodes", {"plz": MINUTES * 200 + 1000, "x": written("Euro {}")}, "'plz', 'x'"),
            ("twelve columns", {f"c{i}": PAID for i in range(12)}, r"'c10', 'c11'\.$"),
        ),
    ],
)
def test_questions_about_losses(save, content, words):
    with pytest.raises(ValueError, match=words):
        read_losses(save(content))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("A,B,C,count\nx,,,6\n,x,x,2\nx,,x?,3\n", r"'C' .* row 4 has 'x\?'"),
        ("A,B,count\n1,0,5\n0,2,4\n1,1,3\n", "'B' .* row 3 has '2'"),
        ("A,B,count\n1,0,5\n0,,4\n1,1,3\n0,1,2\n", "'B' .* row 3 has nothing"),
        ("A,B,count\n1,0,5\n0,1,2.5\n1,1,3\n", r"row 3 has '2\.5'"),
        ("A,B,count\n1,0,5\n0,1,4\n1,1,3\n0,0,9\n", "Row 5 is on no list"),
        ("A,B,count\n1,0,50\n0,1,40\n1,1,<5\n", "row 4 has '<5'.* zeros, and bias the total"),
        ("A,B,score\n1,0,5\n1,0,9\n0,1,4\n1,1,7\n", r"`count` to their column \('score'\)"),
        ("A,B,count\n1,0,5.000\n0,1,4.000\n1,1,3.000\n", "decimals or thousands"),
        ("A,B\n1,0\n0,1\n1,1\n", "No column of counts"),
        ("id,A,B\n5,1,0\n5,0,1\n6,1,0\n", "each person once"),
        ("A,A,count\n1,0,5\n0,1,4\n", "More than one column is named 'A'"),
        *cases(
            ("two strata", TWO_STRATA, "`count` to their column .*'Anzahl'"),
            ("a trait", CASES.assign(Einwilligung=COIN), "only in 'Einwilligung'.* Set `lists`"),
            ("an empty list", TALLY.assign(D=0), "only in 'D'"),
            ("a row a listing", LISTINGS, "'Akte' must hold each person once"),
            (
                "forty lists",
                {f"L{i}": np.roll(COIN, i) for i in range(40)},
                "40 lists, and the limit is 2 to 14",
            ),
        ),
    ],
)
def test_questions_about_lists(save, content, words):
    with pytest.raises(ValueError, match=words):
        read_lists(save(content))


# ---- Names and unrelated columns


def answer(read, path, **options):
    found = read(path, **options)
    if read is read_groups:
        return sorted(zip(found.successes, found.trials, strict=True))
    return found.values.tolist() if read is read_losses else found.table.to_numpy().tolist()


SHAPES = cases(
    ("people", read_groups, PEOPLE),
    ("outcomes", read_groups, PEOPLE[["arm", "recovered"]].value_counts().reset_index()),
    ("successes", read_groups, CURED.groupby(ARM).agg(successes="sum", total="size").reset_index()),
    ("losses", read_losses, REGIONS),
    ("cases", read_lists, CASES.assign(id=CODES)),
    ("patterns", read_lists, TALLY),
    ("strata", read_lists, STRATA),
    ("histories", read_lists, pd.DataFrame({"ch": HISTORIES})),
)
# Near misses of the names that the docs list, which alone may decide.
NAMES = [
    "Total loss",
    "No. seen",
    "consent",
    "count 2",
    "is paid",
    "Größe",
    "結果",
    "n2",
    "x",
    "kids",
]
LABELS = [
    "Total",
    "Total loss",
    "All",
    "Summe",
    "pending",
    "x",
    "Größe",
    "結果",
    "no. 2",
    "control",
]
UNRELATED = {
    "serial": np.arange(300),
    "codes": CODES,
    "minutes": MINUTES,
    "weights": MINUTES / 7,
    "coin": COIN,
    "yes or no": np.where(COIN, "yes", "no"),
    "colours": np.array(["red", "green", "blue"])[MINUTES % 3],
    "dates": pd.date_range("2020-01-01", periods=300).astype(str),
}


@pytest.mark.parametrize(("read", "frame"), SHAPES)
@property_test
@given(
    names=st.permutations(NAMES),
    labels=st.permutations(LABELS),
    renamed=st.sets(st.integers(0, 4)),
    extra=st.sampled_from([None, *UNRELATED]),
)
def test_names_and_unrelated_columns_never_change_the_number(
    save, read, frame, names, labels, renamed, extra
):
    right = answer(read, save(frame))
    changed = frame.replace(dict(zip(["drug", "placebo", "Ost", "Süd", "north"], labels)))  # noqa: B905
    changed.columns = [names[i] if i in renamed else x for i, x in enumerate(frame)]
    if extra:
        changed[names[-1]] = UNRELATED[extra][: len(frame)]
    try:
        assert answer(read, save(changed)) == right
    except ValueError as question:
        assert any(words in str(question) for words in ("et `", "relabel"))


@pytest.mark.parametrize(("read", "frame"), SHAPES)
def test_the_settings_that_were_used_give_the_same_answer(save, read, frame):
    path = save(frame)
    assert answer(read, path, **read(path).settings) == answer(read, path)


@pytest.mark.parametrize(
    "other",
    cases(
        ("at random", {"kg": np.random.default_rng(0).integers(50, 100, 1000)}),
        ("in order", {"age": np.arange(1000) % 40 + 20}),
    ),
)
def test_a_file_sorted_by_group_has_no_repeated_people(save, other):
    rows = {"id": range(1000), "arm": np.repeat(["a", "b"], 500), "cured": [1, 0, 0, 0] * 250}
    assert counts_in(read_groups(save(rows | other))) == [125, 125, 500, 500]
