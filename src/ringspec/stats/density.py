"""A probability density of one variable, and the summaries that the paper quotes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from ringspec.units import Array, Interval

QUANTILES = (0.05, 0.5, 0.95)
RAILING_THRESHOLD = 0.3  # of the peak; with more than this at an end, that end shapes the density
GAUSSIAN_IQR = 1.3489795  # a Gaussian's interquartile range, in standard deviations
# Logarithms are held at this before exp, which is slow where it underflows. Beside 1, it is nil.
LOG_FLOOR = -100


@dataclass(frozen=True, eq=False)
class Density:
    """`values`, of any normalisation, on rising nodes `x`; linear between them, zero outside."""

    x: Array
    values: Array

    @classmethod
    def from_samples(cls, samples: Array, bins: int = 100) -> "Density":
        """Return the samples' histogram, with each edge at the mean of the bins beside it."""
        counts, edges = np.histogram(samples, bins)
        padded = np.pad(counts, 1, mode="edge")
        return cls(edges, (padded[1:] + padded[:-1]) / 2)

    @cached_property
    def pdf(self) -> Array:
        """The values, normalised to unit area."""
        return self.values / np.trapezoid(self.values, self.x)

    @cached_property
    def _cumulative(self) -> Array:
        trapezoids = np.diff(self.x) * (self.pdf[1:] + self.pdf[:-1]) / 2
        return np.append(0, np.cumsum(trapezoids))

    def __call__(self, x: ArrayLike) -> Array:
        """Return the normalised density at `x`."""
        return np.interp(np.asarray(x), self.x, self.pdf, left=0, right=0)

    def cdf(self, x: ArrayLike) -> Array:
        """Return the probability below `x`."""
        return np.interp(np.asarray(x), self.x, self._cumulative)

    def quantile(self, probability: ArrayLike = QUANTILES) -> Array:
        """Return the values with this probability below them; by default 5%, 50% and 95%."""
        return np.interp(np.asarray(probability), self._cumulative, self.x)

    @property
    def median(self) -> float:
        """The value with half of the probability below it."""
        return float(self.quantile(0.5))

    @property
    def mode(self) -> float:
        """The node at which the density is highest."""
        return float(self.x[np.argmax(self.values)])

    @property
    def scale(self) -> float:
        """The standard deviation of a Gaussian with the same interquartile range."""
        return float(np.ptp(self.quantile([0.25, 0.75])) / GAUSSIAN_IQR)

    @property
    def railing_bounds(self) -> list[float]:
        """The ends at which the density is cut off, and has not died away."""
        ends = [0, -1]
        still_high = self.values[ends] > RAILING_THRESHOLD * self.values.max()
        return self.x[ends][still_high].tolist()

    def compute_hdi(self, probability: float = 0.9) -> Interval:
        """Return the span of the densest region. Unlike equal tails, it can hold an end."""
        midpoints = (self.x[1:] + self.x[:-1]) / 2
        edges = np.concatenate([self.x[:1], midpoints, self.x[-1:]])  # of each node's own cell
        in_cell = self.pdf * np.diff(edges)
        densest_first = np.argsort(-self.pdf, kind="stable")
        needed = np.searchsorted(np.cumsum(in_cell[densest_first]), probability) + 1
        inside = densest_first[:needed]
        return float(edges[inside.min()]), float(edges[inside.max() + 1])

    def kl(self, other: "Density") -> float:
        """Return the Kullback–Leibler divergence from `other`, in nats (Eq. 3.7)."""
        return float(np.trapezoid(rel_entr(self.pdf, other(self.x)), self.x))


def resample(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Return `size` indices into the flattened `weights`, in proportion to them, and shuffled.

    This is systematic resampling: evenly spaced thresholds, randomly offset, on the cumulative sum.
    It is less noisy than independent draws.
    """
    cumulative = np.cumsum(weights)
    thresholds = (np.arange(size) + rng.random()) / size * cumulative[-1]
    return rng.permutation(np.searchsorted(cumulative, thresholds))


def to_relative_weights(log_weights: Array) -> Array:
    """Return the weights as fractions of the largest along the first axis."""
    return np.exp(np.maximum(log_weights - log_weights.max(axis=0), LOG_FLOOR))


def draw_categorical(log_weights: Array, rng: np.random.Generator) -> Array:
    """Return an index on the first axis for each index on the others, drawn by the weights."""
    cumulative = np.cumsum(to_relative_weights(log_weights), axis=0)
    thresholds = rng.random(log_weights.shape[1:]) * cumulative[-1]
    return (cumulative < thresholds).sum(axis=0)


def log_sum_exp(terms: Array) -> Array:
    """Return ln Σ exp over the first axis. SciPy's general version would be half a fit's cost."""
    maximum = terms.max(axis=0)
    return maximum + np.log(np.exp(np.maximum(terms - maximum, LOG_FLOOR)).sum(axis=0))
