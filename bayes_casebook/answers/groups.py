"""What the groups workbook says and draws."""

import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy import special, stats

from bayes_casebook import plots, style, two_groups
from bayes_casebook.answers import wording
from bayes_casebook.answers.group_checks import (
    BEYOND_WORDS,
    MODERATE,
    STRONG,
    check_effect_prior,
    check_levels,
    check_rate_prior,
    interval,
    odds,
    within_levels,
)
from bayes_casebook.answers.precision import POINTS
from bayes_casebook.answers.wording import chance
from bayes_casebook.reading import Groups
from bayes_casebook.summaries import between, digits, from_log, to_width
from bayes_casebook.two_groups import Comparison, Evidence, Measure, Rate

# Prior sds of the log odds ratio, from "about a tenth either way" to "sevenfold is no surprise".
PRIOR_SDS = (0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0, 1.4, 2.0)
USUAL_SD = 1.0
MEASURES: tuple[Measure, ...] = ("difference", "relative risk", "odds ratio")


def prior_centre(groups: Groups) -> float:
    """0, as in JASP, unless the pull towards a rate of one half would pass for an effect."""
    counts = groups.successes, groups.trials
    if groups.trials.max() <= 2 * groups.trials.min():  # it then pulls both groups alike
        return 0.0
    pooled = two_groups.pooled_log_odds(*counts)
    usual, centred = (two_groups.effect_evidence(*counts, centre=x).log_bf10 for x in (0, pooled))
    return pooled if abs(usual - centred) > math.log(2) else 0.0


class GroupsStudy:
    def __init__(
        self,
        groups: Groups,
        file: str,
        prior: tuple[float, float],
        rates: Comparison,
        evidence: dict[float, Evidence],
        centre: float,
    ) -> None:
        self.groups, self.file, self.prior = groups, file, prior
        self.rates, self.centre = rates, centre
        self.evidence = evidence[USUAL_SD]
        self.by_prior = pd.Series({sd: x.log_bf10 for sd, x in evidence.items()})
        self.points = {
            measure: np.array([rates.quantile(measure, x) for x in POINTS]) for measure in MEASURES
        }
        self.results = [
            check_levels(groups.names, within_levels(groups)),
            check_rate_prior(groups.successes, groups.trials, self.points["odds ratio"]),
            check_effect_prior(self.by_prior),
        ]

    def answer(self) -> wording.Paragraphs:
        gap, risk, ratio = self.points.values()
        names, y, n = self.groups.names, self.groups.successes, self.groups.trials
        ahead, behind = (0, 1) if gap[1] >= 0 else (1, 0)
        if ahead == 1:
            gap, risk, ratio = -gap[::-1], 1 / risk[::-1], 1 / ratio[::-1]
        size = "{1} percentage points (95% interval {0} to {2})".format(*to_width(100 * gap))
        one, other = f'group "{names[ahead]}"', f'"{names[behind]}"'
        rate, ratios = (
            f'rate of "{self.groups.event}"',
            f"{interval(risk)} and the odds ratio {interval(ratio)}",
        )
        if gap[0] > 0 and self.evidence.log_bf10 >= MODERATE:
            result = f"{one} has a higher {rate} than {other}, by {size}"
        elif y[0] / n[0] == y[1] / n[1]:
            result = f"{one} has the same {rate} as {other}; the estimated gap is {size}"
        else:
            result = f"{one} leads {other} in the {rate} by {size}"
            result += ", but that does not establish a real difference"
        rest = (
            f"The counts are {y[ahead]:,} of {n[ahead]:,} against {y[behind]:,} of {n[behind]:,}; "
            f"the relative risk is {ratios}. {self._verdict()} This would be overturned if the "
            "groups differ in some way that the file does not show, or if anyone is counted twice."
        )
        if self.results[0].failed:
            doubted = (
                f"So do not choose a group from the totals of {self.file}, which on their own "
                f"would put {one} above {other} by {size}."
            )
        elif self.results[1].failed:
            doubted = (
                f"So no size is given for the gap in the {rate}. In {self.file}, {one} has "
                f"{y[ahead]:,} of {n[ahead]:,} and {other} {y[behind]:,} of {n[behind]:,}. "
                f"{self._verdict()}"
            )
        else:
            doubted = (
                f"So {self.file} does not settle whether the {rate} differs. The estimate is that "
                f"{one} leads {other} by {size}; the relative risk is {ratios}."
            )
        return wording.answer(self.results, f"In {self.file}, {result}.", rest, doubted)

    def _verdict(self) -> str:
        value = self.evidence.log_bf10
        if value <= -MODERATE:
            return f"The evidence is {odds(value)}, though a small one cannot be ruled out."
        strength = "strong" if value >= STRONG else "moderate" if value >= MODERATE else "weak"
        strength += " either way" * (strength == "weak")
        return f"The evidence is {strength}: {odds(value)}."

    def checks(self) -> wording.Paragraphs:
        return wording.findings(self.results)

    def details(self) -> pd.DataFrame:
        names, y, n = self.groups.names, self.groups.successes, self.groups.trials
        one, other = names
        rates, effect = self.rates, self.evidence
        lecture = two_groups.log_bf10(y, n, *self.prior)
        rows = {"A success is": self.groups.event}
        rows |= {f"{names[k]}: successes": f"{y[k]:,} of {n[k]:,}" for k in (0, 1)}
        rows |= {
            f"Difference per 100, {one} less {other}": interval(100 * self.points["difference"]),
            f"Relative risk, {one} over {other}": interval(self.points["relative risk"]),
            f"Odds ratio, {one} over {other}": interval(self.points["odds ratio"]),
            f"Pr({one} has the higher rate)": chance(rates.superiority, 4),
        }
        for name, loss in zip(names, rates.expected_losses, strict=True):
            shown = digits(100 * loss, 3) if loss > 1e-8 else "below 0.000001"
            rows[f"Expected loss of choosing {name}: successes per 100"] = shown
        level = f"normal({self.centre:.3g}, 1)" + ", at the rate seen" * bool(self.centre)
        rows |= {
            "Prior on the effect: log odds ratio": f"normal(0, {USUAL_SD:g})",
            "Prior on the effect: mean log odds": level,
            "BF10, prior on the effect": from_log(effect.log_bf10, 4),
            f"One-sided, {one} higher": from_log(effect.log_bf_higher, 4),
            f"One-sided, {other} higher": from_log(effect.log_bf_lower, 4),
        }
        if self.centre:
            usual = two_groups.effect_evidence(y, n).log_bf10
            rows["BF10 with JASP's prior, which unequal groups distort"] = from_log(usual, 4)
        rows |= {
            "Prior on each rate": "Beta({:g}, {:g})".format(*self.prior),
            "BF10 (two rates over one), beta priors": from_log(lecture),
            "BF01 (one rate over two), beta priors": from_log(-lecture),
            "Natural log of that BF01": digits(-lecture, 6),
            "Probability of a difference, from even odds, beta priors": chance(
                special.expit(lecture), 3
            ),
            "p-value (Fisher's exact test, two-sided)": chance(
                stats.fisher_exact([y, n - y]).pvalue
            ),
            "Odds ratio: median": digits(self.points["odds ratio"][1], 5),
            "Odds ratio: mean": digits(rates.mean_odds_ratio, 5),
            "Odds ratio: 80% quantile": digits(rates.quantile("odds ratio", 0.8), 5),
            "Odds ratio: 80% equal-tailed interval": between(*rates.interval("odds ratio", 0.8), 5),
            "Odds ratio: 80% highest-density interval": between(
                *rates.highest_density("odds ratio", 0.8), 5
            ),
        }
        return wording.details(self.results, rows)

    def each_rate(self) -> pd.DataFrame:
        def summary(rate: Rate) -> dict[str, str]:
            return {
                "Posterior": "Beta({:.12g}, {:.12g})".format(*rate),
                "Mode of the rate (MAP)": digits(rate.mode, 6),
                "Mode of the log odds": digits(rate.logit_mode, 5),
                "That mode, as a rate": digits(rate.mean, 6),
                "Median of the rate": digits(rate.quantile(0.5), 5),
                "95% equal-tailed interval": between(*rate.interval(), 5),
                "95% highest-density interval": between(*rate.highest_density(), 5),
            }

        both = map(summary, (self.rates.first, self.rates.second))
        return pd.DataFrame(dict(zip(self.groups.names, both, strict=True)))

    def settings(self, seed: int) -> pd.DataFrame:
        used = {"data": self.file, **self.groups.settings, "prior": self.prior, "seed": seed}
        return wording.settings(used)

    def draw_rates(self) -> None:
        _, (left, right) = plt.subplots(1, 2)
        rates = [stats.beta(*x) for x in (self.rates.first, self.rates.second)]
        grid = plots.bulk_grid(*rates)
        for name, rate, colour in zip(self.groups.names, rates, style.GROUPS, strict=True):
            density = rate.pdf(grid)
            peak = min(density.max(), 3 * rate.pdf(rate.ppf([0.2, 0.5, 0.8])).max())  # if infinite
            left.plot(100 * grid, density / peak, color=colour, label=f" {name}")
        left.set(xlabel="successes per 100", ylabel="density, scaled to its peak", ylim=(0, 1.05))
        gaps, density = plots.difference_density(*rates)
        low, _, high = self.points["difference"]
        right.plot(100 * gaps, density, color=style.INK)
        inside = (gaps >= low) & (gaps <= high)
        right.fill_between(100 * gaps, density, where=inside, color="0.85", linewidth=0)
        reach = 100 * np.array([low, high]) + 60 * (high - low) * np.array([-1, 1])
        right.axvline(0, color=style.GREY, linewidth=1)
        right.set(xlabel="first less second, per 100", xlim=reach, ylim=0)
        for ax in (left, right):
            ax.set_yticks([])
            ax.xaxis.set_major_locator(MaxNLocator(4))
        style.legend(left, whole_figure=True)
        plt.show()

    def draw_priors(self) -> None:
        _, ax = plt.subplots(figsize=(7, 2.4))
        values = self.by_prior
        if values.min() > BEYOND_WORDS:  # the factor itself may not fit in a float
            values = values / math.log(10)
            ax.set_ylabel("BF10, as a power of ten")
        else:
            values = values.clip(upper=700).map(math.exp)
            ax.axhspan(1 / 3, 3, color="0.92")
            ax.set_ylabel("BF10: above 1 favours\na difference")
        ax.plot(values.index, values, marker="o", markersize=3)
        ax.plot(USUAL_SD, values[USUAL_SD], "o", color=style.INK, markersize=7)
        ax.set_xlabel("prior sd of the log odds ratio")
        style.log_axis(ax)
        style.log_axis(ax, "y", only_if=self.by_prior.min() <= BEYOND_WORDS)
        plt.show()
