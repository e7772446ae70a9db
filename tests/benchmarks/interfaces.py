"""Time the notebooks, reports, readers and handouts against baselines, and the samplers by size."""

import argparse
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from peers import timed

import helpers
from bayes_casebook import reading, two_groups
from bayes_casebook.publishing import course, running
from bayes_casebook.simulation import simulate_lists

NOTEBOOKS = course.BUNDLED / "notebooks"
CHAPTERS = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))
BUNDLED_FILES = {
    "groups": ["sellingformat"],
    "losses": ["danish", "wheaton"],
    "lists": ["uk", "kosovo", "hepatitis", "diabetes", "congenital", "australia"],
}
MILLION = 10**6


def seconds(function, *args, repeats=3, **options):
    return min(timed(function, *args, **options).seconds for _ in range(repeats))


def show(label, taken, baseline_name, baseline, most=None):
    ratio = taken / baseline
    verdict = "" if most is None else f" ({'within' if ratio <= most else 'OVER'} {most})"
    print(
        f"{label}: {taken:.3g} s; {baseline_name} {baseline:.3g} s; ratio {ratio:.2f}{verdict}",
        flush=True,
    )


def command(name, *arguments):
    done = subprocess.run([Path(sys.executable).with_name(name), *arguments], capture_output=True)
    if done.returncode:
        sys.exit(f"{name} failed: {done.stderr.decode(errors='replace')}")


def run_all(notebook):
    running.require_clean_run("The notebook", running.execute(notebook, NOTEBOOKS))


def imports_alone(notebook):
    """Seconds to start a kernel and run the first cell that imports."""
    cell = next(
        x for x in notebook["cells"] if x["cell_type"] == "code" and "import " in x["source"]
    )
    return seconds(run_all, notebook | {"cells": [cell]})


def report_seconds(topic, file, folder, repeats=1):
    arguments = "report", topic, "--data", file, "--out", folder / "reports"
    return seconds(command, "bayes-casebook", *arguments, repeats=repeats)


def people(rows, rng):
    columns = {"arm": ["new", "old"], "converted": [0] * 9 + [1], "device": ["a", "b", "c"]}
    return pd.DataFrame({name: rng.choice(x, rows) for name, x in columns.items()})


def claims(rows, rng):
    days = pd.Timestamp("2015") + pd.to_timedelta(rng.integers(3650, size=rows), "D")
    return pd.DataFrame({"day": days, "paid": rng.lognormal(7, 1, rows).round(2)})


def listed_people(rows, rng):
    on = pd.DataFrame(rng.random((2 * rows, 5)) < 0.4).astype(int).add_prefix("list")
    return on[on.any(axis=1)].head(rows)


def list_table(lists, rng, size=8000):
    """Sparse lists of unequally catchable people."""
    names = [f"list{number}" for number in range(lists)]
    table = simulate_lists(size, names, rng.normal(-3, 0.4, lists), 0, rng, spread=0.6)
    return table[table["count"] > 0]


def notebooks(folder):
    """Run All in each chapter and workbook."""
    for path in sorted(NOTEBOOKS.glob("*.ipynb")):
        notebook = running.load(path)
        taken = seconds(run_all, notebook, repeats=2)
        show(f"Run All in {path.stem}", taken, "imports", imports_alone(notebook), most=5)


def reports(folder):
    """The whole command, with its HTML and PDF, on each bundled file."""
    for topic, names in BUNDLED_FILES.items():
        baseline = imports_alone(running.load(NOTEBOOKS / f"your_{topic}.ipynb"))
        for name in names:
            taken = report_seconds(topic, course.BUNDLED / "data" / f"{name}.csv", folder, 2)
            show(f"report {topic} on {name}", taken, "imports", baseline, most=4)


def other_reports(folder):
    """The whole command on small and large simulated files."""
    rng, file = np.random.default_rng(1), folder / "simulated.csv"
    cases = [
        ("groups", "40 people", people(40, rng), None),
        ("groups", "a million people", people(MILLION, rng), None),
        ("losses", "40 claims", claims(40, rng), None),
        ("losses", "a million claims", claims(MILLION, rng), None),
        ("lists", "3 lists", list_table(3, rng), None),
        ("lists", "5 lists, a million people", listed_people(MILLION, rng), None),
        ("lists", "8 lists", list_table(8, rng), None),
        ("lists", "12 lists", list_table(12, rng), 30),
        ("lists", "14 lists", list_table(14, rng), 120),
    ]
    for topic, label, table, most in cases:
        table.to_csv(file, index=False)
        taken = report_seconds(topic, file, folder)
        verdict = "" if most is None else f" ({'within' if taken <= most else 'OVER'} {most} s)"
        print(f"report {topic} on {label}: {taken:.1f} s{verdict}", flush=True)


def readers(folder):
    """A million rows, each with an identifier."""
    rng, file = np.random.default_rng(1), folder / "simulated.csv"
    groups = {
        "arm": rng.choice(["new", "old"], MILLION),
        "bought": rng.choice(["yes", "no"], MILLION),
    }
    losses = claims(MILLION, rng)[["paid"]]
    dollars, listed = losses.map("${:,.2f}".format), listed_people(MILLION, rng)
    gappy = losses.mask(rng.random((MILLION, 1)) < 0.01)
    cases = {
        "groups": (reading.read_groups, pd.DataFrame(groups), ",."),
        "losses": (reading.read_losses, losses, ",."),
        "losses with decimal commas": (reading.read_losses, losses, ";,"),
        "lists": (reading.read_lists, listed, ",."),
        "losses, 1% missing": (reading.read_losses, gappy, ",."),
        "losses as $1,234.50": (reading.read_losses, dollars, ",."),
        "histories": (reading.read_lists, listed.astype(str).sum(axis=1).to_frame("ch"), ",."),
    }
    for label, (read, table, (separator, decimal)) in cases.items():
        marks = {"sep": separator, "decimal": decimal}
        table.reset_index(drop=True).to_csv(file, index_label="id", **marks)
        ours, theirs = (
            seconds(read, file, repeats=7),
            seconds(pd.read_csv, file, repeats=7, **marks),
        )
        show(label, ours, "pandas", theirs, most=1.5)


def handouts(folder):
    """Every chapter. Each build starts from an empty folder."""

    def build(*options):
        out = tempfile.mkdtemp(dir=folder)
        command("bayes-casebook", "handouts", *CHAPTERS, "--out", out, *options)

    theirs = seconds(
        command, "jupyter", "nbconvert", "--to=html", "--output-dir", folder, *CHAPTERS
    )
    for edition in ("instructor", "student"):
        ours = seconds(build, "--format=html", f"--edition={edition}")
        show(f"The {edition} edition's HTML", ours, "nbconvert", theirs, most=0.5)
    print(f"Both editions, HTML and PDF: {seconds(build, repeats=1):.1f} s", flush=True)


def sizes(folder):
    """Time and peak memory of each sampler."""

    def measure(label, function, *args, **options):
        taken = seconds(function, *args, repeats=1, **options)
        tracemalloc.start()
        function(*args, **options)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{function.__name__}, {label}: {taken:.3f} s, {peak:.0f} MB", flush=True)

    rng = np.random.default_rng(1)
    for trials in (100, 10**8):
        successes = [trials // 10, trials // 9]
        measure(f"{trials:,} a group", two_groups.effect_evidence, successes, [trials, trials])
    excesses, values = rng.pareto(3, 100), rng.pareto(3, 2000)
    for draws in (100_000, MILLION):
        label = f"{draws:,} draws"
        sample = partial(measure, label, draws=draws, rng=1)
        sample(helpers.ratio_of_uniforms, lambda x: -(x**2).sum(axis=1), [0, 0])
        sample(helpers.sample_genpareto, excesses, 0)
        sample(helpers.sample_value_at_risk, values, 0.999)
        fit = helpers.sample_genpareto(excesses, 0, draws=draws, rng=1)
        measure(label, helpers.value_at_risk, fit, 0, 0.99)
        measure(label, helpers.bayes_estimate, fit["scale"], helpers.asymmetric_loss)
    measure("a million exceedances", helpers.sample_genpareto, rng.pareto(3, MILLION), 0, rng=1)
    for size in (40, MILLION, 5 * MILLION):
        measure(f"{size:,} values", helpers.sample_value_at_risk, rng.pareto(3, size), 0.999, rng=1)
    six, ten = list_table(6, rng, 20_000), list_table(10, rng, 20_000)
    for lists, table, draws in [(6, six, 100_000), (6, six, MILLION), (10, ten, 100_000)]:
        for name in ("loglinear", "thresholded", "spike_slab", "horseshoe", "population"):
            sampler = getattr(helpers, f"sample_{name}")
            measure(f"{lists} lists, {draws:,} draws", sampler, table, draws=draws, rng=1)


def main():
    parts = {x.__name__: x for x in (notebooks, reports, other_reports, readers, handouts, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    for name in chosen:
        print(f"\n{parts[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
