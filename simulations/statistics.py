"""Means, confidence intervals and paired tests, with users as the unit.

Repeated splits reuse the same users, and one user's errors are correlated. So everything that a user
contributes is summed first, and the variance is taken between users (the delta method, clustered by user).
With one value per user this is exactly the paired t-test.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, which needs at least two users."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class PairedComparison:
    difference: Estimate
    ratio: Estimate | None
    """None where either mean is zero."""
    p_value: float | None
    """Two-sided, for no difference."""
    users: int


class MetricAccumulator:
    """One metric of one method: the mean of all values added, or with `root` their root mean square.

    Add each user's NDCG once per split; for MAE add each absolute error, and for RMSE the same with `root`.
    """

    def __init__(self, values: Iterable[tuple[str, float]] = (), *, root: bool = False) -> None:
        self._root = root
        self._totals: defaultdict[str, float] = defaultdict(float)
        self.counts: Counter[str] = Counter()
        for user, value in values:
            self.add(user, value)

    def add(self, user: str, value: float, count: int = 1) -> None:
        """`count` says how many values this one is the mean, or root mean square, of."""
        self._totals[user] += count * (value**2 if self._root else value)
        self.counts[user] += count

    def estimate_mean(self) -> Estimate | None:
        """Return None if no value was added."""
        return _build_estimate(*self._linearise(sorted(self.counts))) if self.counts else None

    def compare_with(self, other: MetricAccumulator) -> PairedComparison | None:
        """Compute the difference and the ratio to `other` on their common users, if there are any."""
        users = sorted(self.counts.keys() & other.counts.keys())
        if not users:
            return None
        mean, own_influence = self._linearise(users)
        other_mean, other_influence = other._linearise(users)
        influence = own_influence - other_influence
        ratio = None
        if mean > 0 and other_mean > 0:
            half_width = _compute_half_width(own_influence / mean - other_influence / other_mean)
            value = mean / other_mean
            ratio = Estimate(value, None, None)
            if half_width is not None:
                ratio = Estimate(value, value * math.exp(-half_width), value * math.exp(half_width))
        return PairedComparison(
            _build_estimate(mean - other_mean, influence),
            ratio,
            _compute_p_value(mean - other_mean, influence),
            len(users),
        )

    def _linearise(self, users: Sequence[str]) -> tuple[float, NDArray[np.float64]]:
        """Return the metric, and each user's influence on it."""
        totals = np.array([self._totals[user] for user in users])
        counts = np.array([self.counts[user] for user in users])
        mean = float(totals.sum() / counts.sum())
        influence = (totals - mean * counts) / counts.sum()
        if self._root and mean > 0:
            return math.sqrt(mean), influence / (2 * math.sqrt(mean))
        return mean, influence


def _compute_standard_error(influence: NDArray[np.float64]) -> float:
    return math.sqrt(influence @ influence * len(influence) / (len(influence) - 1))


def _compute_half_width(influence: NDArray[np.float64]) -> float | None:
    if len(influence) < 2:
        return None
    return float(scipy.special.stdtrit(len(influence) - 1, (1 + CONFIDENCE) / 2)) * _compute_standard_error(
        influence
    )


def _build_estimate(value: float, influence: NDArray[np.float64]) -> Estimate:
    half_width = _compute_half_width(influence)
    return (
        Estimate(value, None, None)
        if half_width is None
        else Estimate(value, value - half_width, value + half_width)
    )


def _compute_p_value(difference: float, influence: NDArray[np.float64]) -> float | None:
    if len(influence) < 2:
        return None
    if (error := _compute_standard_error(influence)) == 0:
        return float(difference == 0)
    return float(2 * scipy.special.stdtr(len(influence) - 1, -abs(difference) / error))
