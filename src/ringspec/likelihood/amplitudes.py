"""Integrating out amplitude and phase.

The signal is linear in the amplitude vector a, so ln L = b·a − a·M·a / 2. A log-uniform prior
on |a| is a log-uniform mixture of isotropic Gaussians of width σ, and each Gaussian integral
has a closed form. Each mode has its own σ. M is called `matrix` and b `vector`, and they hold the
points on their last axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import digamma

from ringspec.stats.density import draw_categorical, log_sum_exp
from ringspec.units import Array, Interval

MAX_PRODUCT_FACTORS = 6  # a product of more variances, each near 1e-46, would underflow
TERMS_PER_CHUNK = 40_000  # which then stay in the processor's cache


@dataclass(frozen=True)
class AmplitudePrior:
    """A prior that is flat in log₁₀ |a| over a range, and the same in every direction."""

    log10_range: Interval
    dimension: int  # real numbers a mode: 2 if circular, 4 if elliptical
    step: float = 0.5  # in ln σ; the prior then ripples by 0.1% (circular) or 0.4%

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        """The variance σ² and the weight of each Gaussian.

        The widest one also carries the weight that wider ones would have put below it. That
        keeps the prior flat to 1% up to 0.3 of its upper limit, where it would have sagged 5%.
        """
        low, high = np.log(10) * np.array(self.log10_range)
        # Near 0, each wider Gaussian has exp(−dimension × step) of the last one's density.
        weight_of_wider = 1 / np.expm1(self.dimension * self.step)
        count = max(1, round((high - low) / self.step - weight_of_wider))
        weights = np.ones(count)
        weights[-1] += weight_of_wider
        log_size = low + (np.arange(count) + 0.5) * (high - low) / weights.sum()
        mean_log_size_over_sigma = (np.log(2) + digamma(self.dimension / 2)) / 2
        log_sigma = log_size - mean_log_size_over_sigma
        return np.exp(2 * log_sigma), weights / weights.sum()

    def draw(self, rng: np.random.Generator) -> Array:
        """Return one mode's amplitude vector, drawn from the prior."""
        variances, weights = self.nodes
        return np.sqrt(rng.choice(variances, p=weights)) * rng.standard_normal(self.dimension)

    def log_marginal(self, matrix: Array, vector: Array) -> Array:
        """Return ln ∫ L π(a) da at each point, relative to noise alone."""
        return np.concatenate(
            [log_sum_exp(terms) for terms in self._iterate_log_terms(matrix, vector)]
        )

    def draw_posterior(self, matrix: Array, vector: Array, rng: np.random.Generator) -> Array:
        """Return one amplitude vector at each point: shape (points, modes, dimension).

        Each mode's σ is drawn first. Given those, a / σ is Gaussian.
        """
        variances, _ = self.nodes
        size, points = vector.shape
        modes = size // self.dimension
        rows = np.concatenate(
            [draw_categorical(terms, rng) for terms in self._iterate_log_terms(matrix, vector)]
        )
        node_of_mode = np.array(np.unravel_index(rows, (len(variances),) * modes, order="F"))
        sigma = np.repeat(np.sqrt(variances[node_of_mode]), self.dimension, axis=0)

        # With precision P, P⁻¹ (mean term + a draw of covariance P) has covariance P⁻¹.
        precision = np.moveaxis(matrix * sigma * sigma[:, None], -1, 0) + np.eye(size)
        scatter = np.linalg.cholesky(precision) @ rng.standard_normal((points, size, 1))
        over_sigma = np.linalg.solve(precision, (vector * sigma).T[..., None] + scatter)[..., 0]
        return (over_sigma * sigma.T).reshape(points, modes, self.dimension)

    def _iterate_log_terms(self, matrix: Array, vector: Array) -> Iterator[Array]:
        """Yield `_compute_log_terms` for a few points at a time."""
        variances, _ = self.nodes
        size, points = vector.shape
        terms_per_point = len(variances) ** (size // self.dimension)
        chunk = max(1, TERMS_PER_CHUNK // terms_per_point)
        for start in range(0, points, chunk):
            part = slice(start, start + chunk)
            yield self._compute_log_terms(matrix[..., part], vector[..., part])

    def _compute_log_terms(self, matrix: Array, vector: Array) -> Array:
        """Return ln(weight × integral) for every choice of the modes' σ (rows) and point (columns).

        The first mode is integrated out along its matrix's eigenvectors, and the rest in turn by
        recursion. Down the rows, the first mode's σ varies fastest. In the sums, i is an
        eigenvector, a an amplitude of this mode, r and q those of later ones, s a σ and n a point.
        """
        variances, weights = self.nodes
        first = slice(self.dimension)
        later = slice(self.dimension, None)
        eigenvalues, axes = _compute_eigensystem(matrix[first, first])
        projected = np.einsum("ain,an->in", axes, vector[first])
        posterior_variance = 1 / (1 / variances[:, None] + eigenvalues[:, None])
        terms = np.einsum("isn,in->sn", posterior_variance, projected**2 / 2)
        for start in range(0, self.dimension, MAX_PRODUCT_FACTORS):
            terms += (
                np.log(posterior_variance[start : start + MAX_PRODUCT_FACTORS].prod(axis=0)) / 2
            )
        terms += (np.log(weights) - self.dimension / 2 * np.log(variances))[:, None]
        remaining_size = len(vector) - self.dimension
        if remaining_size == 0:
            return terms

        # What the other modes still see once this one is integrated out: a Schur complement.
        cross = np.einsum("ain,arn->irn", axes, matrix[first, later])
        absorbed = cross[:, :, None] * posterior_variance[:, None]
        matrix = matrix[later, later, None] - np.einsum("irsn,iqn->rqsn", absorbed, cross)
        vector = vector[later, None] - np.einsum("irsn,in->rsn", absorbed, projected)
        later_terms = self._compute_log_terms(
            matrix.reshape(remaining_size, remaining_size, -1), vector.reshape(remaining_size, -1)
        )
        points = terms.shape[1]
        return (later_terms.reshape(-1, *terms.shape) + terms).reshape(-1, points)


def _compute_eigensystem(matrix: Array) -> tuple[Array, Array]:
    """Return symmetric matrices' eigenvalues (i, points) and eigenvectors (component, i, points).

    The matrices are overlaps, so an eigenvalue is negative only by rounding, and is then made 0.
    """
    if len(matrix) == 2:  # the closed form is twenty times faster than LAPACK
        mean = (matrix[0, 0] + matrix[1, 1]) / 2
        half_difference = (matrix[0, 0] - matrix[1, 1]) / 2
        radius = np.sqrt(half_difference**2 + matrix[0, 1] ** 2)
        angle = np.arctan2(matrix[0, 1], half_difference) / 2
        cos = np.cos(angle)
        sin = np.sin(angle)
        values = np.array([mean + radius, mean - radius])
        axes = np.array([[cos, -sin], [sin, cos]])
    else:
        values, axes = np.linalg.eigh(np.moveaxis(matrix, -1, 0))
        values = np.moveaxis(values, 0, -1)
        axes = np.moveaxis(axes, 0, -1)
    return np.maximum(values, 0), axes
