"""Gaussian mixtures fitted to weighted samples.

A maximum-likelihood mixture keeps the samples' mean and covariance, where a kernel estimate
broadens them, and it is smooth, where a histogram is rough.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringspec.concurrency import limit_blas_threads
from ringspec.stats.density import log_sum_exp, resample, to_relative_weights
from ringspec.units import Array

CHUNK = 4096  # points evaluated at once, so that the work stays in the processor's cache
COMPONENT_COUNTS = (1, 2, 4, 8, 16, 32)  # the sizes of mixture that are tried
STEPS = 60  # of expectation–maximisation; it is stopped there, and not run to convergence
MIN_WEIGHT = 1e-5  # of the mean; lighter points together hold under this fraction, and are dropped
# Components start this far from the centre towards their seeds, with this fraction of the whole
# covariance. As 0.6² + 0.6 is about 1, the first mixture is as wide as the points.
START_SCALE = 0.6
PENALTY = 2  # for each parameter: twice Akaike's, because a sampler's output is correlated
MAX_UNBINNED = 3000  # more points than this in a plane are merged into cells, for speed
CELLS_PER_SIGMA = 10  # a cell of σ/10 has a variance of σ²/1200, so 0.04% of the width is lost


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """A weighted sum of Gaussian densities."""

    weights: Array  # (components,)
    means: Array  # (components, dimension)
    covariances: Array  # (components, dimension, dimension)

    @property
    def mean(self) -> Array:
        """The mean of the whole mixture."""
        return self.weights @ self.means

    @property
    def widths(self) -> Array:
        """Each component's standard deviations, of shape (components, dimension)."""
        return np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))

    @cached_property
    def _whitening(self) -> tuple[Array, Array]:
        """Each component's inverse Cholesky factor, and ln of its weighted density at its mean."""
        dimension = self.means.shape[1]
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariances))
        log_norm = np.linalg.slogdet(whiten).logabsdet - dimension / 2 * np.log(2 * np.pi)
        return whiten, np.log(self.weights) + log_norm

    def log_terms(self, points: Array) -> Array:
        """Return ln(weight × density) of each component (rows) at each point (columns)."""
        count, dimension = self.means.shape
        whiten, log_peaks = self._whitening
        # All the components' matrices are stacked, so that one product whitens every point.
        white = (whiten.reshape(-1, dimension) @ points.T).reshape(count, dimension, -1)
        white -= whiten @ self.means[..., None]
        squared_distance = np.einsum("kdn,kdn->kn", white, white)
        return log_peaks[:, None] - squared_distance / 2

    @limit_blas_threads()
    def log_density(self, points: Array) -> Array:
        """Return ln of the mixture's density at points whose last axis holds the coordinates."""
        flat = points.reshape(-1, points.shape[-1])
        chunks = np.array_split(flat, len(flat) // CHUNK + 1)
        values = np.concatenate([log_sum_exp(self.log_terms(chunk)) for chunk in chunks])
        return values.reshape(points.shape[:-1])

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Return `size` samples, one in each row."""
        component = resample(self.weights, size, rng)
        normal = rng.standard_normal((size, self.means.shape[1]))
        cholesky_factors = np.linalg.cholesky(self.covariances)[component]
        return self.means[component] + np.einsum("nij,nj->ni", cholesky_factors, normal)

    def span(self, sigmas: float) -> Array:
        """Return, as a row for each dimension, the interval within `sigmas` of some component."""
        half_widths = sigmas * self.widths
        low = (self.means - half_widths).min(axis=0)
        high = (self.means + half_widths).max(axis=0)
        return np.column_stack([low, high])


def compute_effective_size(weights: Array) -> float:
    """Return the number of equally weighted samples that these weighted ones are worth."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def fit_mixture(
    points: Array, weights: Array, components: int, steps: int = STEPS, size: float | None = None
) -> GaussianMixture:
    """Return a mixture of up to this many components, fitted by expectation–maximisation.

    It starts from wide, overlapping components, so that it ends smooth. `size` is the number of
    samples that the points stand for, which by default follows from their weights.
    """
    keep = weights > MIN_WEIGHT * weights.mean()
    points = points[keep]
    weights = weights[keep] / weights[keep].sum()
    size = size or compute_effective_size(weights)
    dimension = points.shape[1]

    centre = weights @ points
    centred = points - centre
    outer_products = (centred[:, :, None] * centred[:, None, :]).reshape(len(centred), -1)
    total_covariance = (weights @ outer_products).reshape(dimension, dimension)
    seeds = centred[np.unique(resample(weights, components, np.random.default_rng(0)))]
    first_covariances = np.tile(START_SCALE * total_covariance, (len(seeds), 1, 1))
    mixture = GaussianMixture(np.ones(len(seeds)), START_SCALE * seeds, first_covariances)

    for _ in range(steps if components > 1 else 1):
        # E step: each component's responsibility for each point, times the point's weight.
        responsibilities = to_relative_weights(mixture.log_terms(centred))
        responsibilities *= weights / responsibilities.sum(axis=0)
        # M step: each component's weight, mean and covariance.
        totals = responsibilities.sum(axis=1)
        means = responsibilities @ centred / totals[:, None]
        covariances = (responsibilities @ outer_products / totals[:, None]).reshape(
            -1, dimension, dimension
        )
        covariances -= means[:, :, None] * means[:, None, :]
        # Shrinkage towards the pooled covariance stops a component from collapsing.
        shrinkage = (dimension / (dimension + totals * size))[:, None, None]
        pooled_covariance = np.tensordot(totals, covariances, 1)
        mixture = GaussianMixture(
            totals, means, (1 - shrinkage) * covariances + shrinkage * pooled_covariance
        )
    return GaussianMixture(mixture.weights, mixture.means + centre, mixture.covariances)


@limit_blas_threads()
def fit_best_mixture(points: Array, weights: Array | None = None) -> GaussianMixture:
    """Return the fitted mixture, doubling its components while a penalised likelihood improves."""
    if weights is None:
        weights = np.ones(len(points))
    size = compute_effective_size(weights)
    dimension = points.shape[1]
    if dimension == 2 and len(points) > MAX_UNBINNED:
        points, weights = _bin_points(points, weights)
    parameters_each = (dimension + 1) * (dimension + 2) / 2  # a weight, a mean and a covariance
    best = None
    best_score = -np.inf
    for components in COMPONENT_COUNTS:
        mixture = fit_mixture(points, weights, components, size=size)
        log_likelihood = size * np.average(mixture.log_density(points), weights=weights)
        score = log_likelihood - PENALTY * components * parameters_each
        if score <= best_score:
            break
        best = mixture
        best_score = score
    assert best is not None
    return best


def _bin_points(points: Array, weights: Array) -> tuple[Array, Array]:
    """Merge points in a plane into small cells. Return each cell's mean point and total weight."""
    white = points @ np.linalg.inv(np.linalg.cholesky(np.cov(points.T))).T
    row, column = np.floor(CELLS_PER_SIGMA * white).T
    cell_number = row * (np.ptp(column) + 1) + column
    _, cell = np.unique(cell_number, return_inverse=True)
    sums = np.column_stack([np.bincount(cell, weights * coordinate) for coordinate in points.T])
    totals = np.bincount(cell, weights)
    return sums / totals[:, None], totals
