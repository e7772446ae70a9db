"""Losses that pile up on a policy limit, as against those that are only rounded."""

import numpy as np
from scipy import special

MOST = 20_000  # values that are sorted
LEAST_SHARE = 0.1  # of the losses that reach a pile, those that must stop there
HEAPS = 5  # more than the limits of most books of policies
SLACK = 2  # rounding may favour one multiple over its neighbours by this factor
EVIDENCE = 5  # against rounding, as minus the sum of the neighbours' log p-values


def refuse_piles(values: np.ndarray, name: str) -> None:
    """Rounding to a step piles losses on each of its multiples. A limit's pile stands alone."""
    thinned = np.sort(values[:: len(values) // MOST + 1])
    limit = _find_limit(thinned)
    if limit is None and len(thinned) < len(values):  # thinning hides the piles far out
        limit = _find_limit(np.sort(values.compress(values >= thinned[-MOST // 50])))
    if limit is not None:
        raise ValueError(
            f"{np.sum(values == limit):,} values of {name!r} equal {limit:,.10g}, as if capped by "
            "a policy limit. The tail model needs the losses before any cap. If they are only "
            "rounded, set `capped` to False."
        )


def _find_limit(rising: np.ndarray) -> float | None:
    size = len(rising)
    middle, tail = rising[size // 2], rising[-max(size // 5, min(30, size // 2))]
    amounts, ties = np.unique(rising, return_counts=True)
    reached = np.append(ties[::-1].cumsum()[::-1], 0)
    is_pile = (ties >= 5) & (amounts >= tail) & (amounts > middle)
    is_pile &= (ties >= LEAST_SHARE * reached[:-1]) & (ties >= np.append(ties[1:], 0))
    is_pile[-1] = ties[-1] >= 3
    beside = np.maximum(np.append(0, ties[:-1]), np.append(ties[1:], 0))
    is_heap = (ties > 2 * beside) & (ties > reached[:-1] / 100)
    for i in np.flatnonzero(is_pile & (amounts > 0))[::-1].tolist():
        large = amounts >= amounts[i] / 10
        steps = _steps(amounts, ties, i) if np.sum(ties[large] > 1) > 1 else []
        # Whoever rounds to a step as coarse as half the amount leaves many heaps, or low ones.
        heaps, near = amounts[is_heap & large], amounts[: i + 1] >= amounts[i] / 5
        if len(heaps) < HEAPS and near.sum() > 12 and not (heaps <= middle).any():
            steps = [step for step in steps if step < amounts[i] / 2.5]
        if not any(_is_rounding(amounts, reached, i, step) for step in steps):
            return float(amounts[i])
    return None


def _steps(amounts: np.ndarray, ties: np.ndarray, i: int) -> list[float]:
    """The round numbers that divide an amount and, since units get converted, the gaps near it."""
    pile = amounts[i]
    steps = np.outer([1, 2, 2.5, 5], 10 ** (np.floor(np.log10(pile)) - np.arange(3))).ravel()
    steps = steps[np.isclose(pile / steps, np.round(pile / steps), 1e-9)]
    gaps = np.concatenate([pile - amounts[:i][ties[:i] > 1][-20:], amounts[i + 1 : i + 2] - pile])
    return [*steps, *gaps[gaps < pile / 2.5]] if len(steps) else [pile, *gaps]


def _is_rounding(amounts: np.ndarray, reached: np.ndarray, i: int, step: float) -> bool:
    """Whether the neighbouring multiples stop about as large a share of the losses as this does."""
    pile, ties = amounts[i], reached[i] - reached[i + 1]
    if not reached[i + 1] and reached[np.searchsorted(amounts, pile - step / 2)] > ties + 2:
        return False  # unrounded values lie just below it, so some would lie above
    near = pile + step * np.array([-3, -2, -1, 1, 2])
    near = near[(near > max(0, amounts[0] * 0.999)) & (near < amounts[-1] * 1.001)]
    # Where all is rounded from here up, smaller losses may still be on a finer step.
    multiples = (amounts[i + 1 : i + 6] - pile) / step
    is_all_rounded = len(multiples) and np.allclose(multiples, multiples.round().clip(1), atol=0.01)
    width = step / 2 if is_all_rounded else min(step / 20, pile / 1e4)
    reaching, passing = reached[np.searchsorted(amounts, [near - width, near + width])]
    # In a heavy tail, the share that one step holds falls as the amount rises.
    share = SLACK * reached[i] / (SLACK * reached[i] + reaching * np.minimum(1, pile / near))
    p_values = special.bdtrc(ties - 1, ties + reaching - passing, share)
    return bool(p_values.prod() > np.exp(-EVIDENCE))
