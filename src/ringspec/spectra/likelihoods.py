"""The likelihood of mode frequencies and damping times: a grid for one mode, a mixture for more.

Both are normalised as a density in (f, τ), so each is also the posterior under flat priors.
Both take `f_hz` and `tau_ms` with one entry a mode on the last axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import RectBivariateSpline
from scipy.special import logsumexp, ndtr, ndtri

from ringspec.stats.box import Box
from ringspec.stats.density import Density, resample
from ringspec.stats.mixture import GaussianMixture
from ringspec.units import Array, Interval

TAIL_PROBABILITY = 1e-7  # the probability left outside a likelihood's `support`, on each side
MIN_EDGE_DROP = 5  # in ln L; a grid that has fallen by less at an edge is extrapolated past it
UNBOUNDED = Box(f_hz=(1e-3, 1e6), tau_ms=(1e-6, 1e6))  # beyond any stellar remnant's mode
REFINEMENT = 4  # integrals and contours use a grid this many times finer than the nodes
MIN_WEIGHT = 1e-12  # a surface with less is left out of an average, and does not widen its grid
MAX_STEPS = 600  # along each axis of an average, to bound its cost
PROBIT_MARGIN = 1e-3  # of a box's width; no sample constrains the very edge
TABLE_SHAPE = (96, 64)  # of a grid that holds a mixture; about nine nodes for each σ
MARGINAL_DRAWS = 50_000  # puts a 5% point within about 0.01 standard deviations


@dataclass(frozen=True, eq=False)
class GridLikelihood:
    """One mode's ln L, of shape (f, τ), on nodes even in f and in ln τ; bicubic between them.

    Outside, L is zero. But a faint signal's has not decayed at the edge, and keeps its value.
    """

    f_hz: Array
    tau_ms: Array
    log_likelihood: Array

    @classmethod
    def average(
        cls, surfaces: Sequence["GridLikelihood"], weights: ArrayLike = 1
    ) -> "GridLikelihood":
        """Return the weighted mean of the normalised surfaces, on a grid that resolves each."""
        weights = np.broadcast_to(weights, len(surfaces))
        kept = [surface for surface, weight in zip(surfaces, weights) if weight > MIN_WEIGHT]
        if len(kept) == 1:
            return kept[0]
        f_hz = _make_common_nodes([surface.f_hz for surface in kept])
        log_tau = _make_common_nodes([np.log(surface.tau_ms) for surface in kept])
        terms = [
            surface._spline(f_hz, log_tau) - surface.log_integral + np.log(weight)
            for surface, weight in zip(kept, weights[weights > MIN_WEIGHT])
        ]
        return cls(f_hz, np.exp(log_tau), logsumexp(terms, axis=0))

    @cached_property
    def _spline(self) -> RectBivariateSpline:
        """ln L as a function of f and ln τ. Beyond the nodes it keeps its value at the edge."""
        return RectBivariateSpline(self.f_hz, np.log(self.tau_ms), self.log_likelihood)

    @cached_property
    def fine_grid(self) -> tuple[Array, Array, Array]:
        """f, τ and L / L_max on a finer grid, for integrals and contours."""
        f_hz = np.linspace(*_get_bounds(self.f_hz), REFINEMENT * len(self.f_hz))
        min_log_tau, max_log_tau = np.log(_get_bounds(self.tau_ms))
        log_tau = np.linspace(min_log_tau, max_log_tau, REFINEMENT * len(self.tau_ms))
        values = np.exp(self._spline(f_hz, log_tau) - self.log_likelihood.max())
        return f_hz, np.exp(log_tau), values

    @cached_property
    def marginals(self) -> tuple[Density, Density]:
        """The posteriors of f and of τ."""
        f_hz, tau_ms, values = self.fine_grid
        f_marginal = np.trapezoid(values, tau_ms)
        tau_marginal = np.trapezoid(values.T, f_hz)
        return Density(f_hz, f_marginal), Density(tau_ms, tau_marginal)

    @cached_property
    def log_integral(self) -> float:
        """ln ∫∫ L df dτ over the nodes' range."""
        f_marginal, _ = self.marginals
        return float(
            np.log(np.trapezoid(f_marginal.values, f_marginal.x)) + self.log_likelihood.max()
        )

    def _extend_open_sides(self, box: Box) -> Box:
        """Return `box` without its limit on each side where the surface has not decayed."""
        has_decayed = self.log_likelihood < self.log_likelihood.max() - MIN_EDGE_DROP
        f_edges_decayed = has_decayed[[0, -1]].all(axis=1)
        tau_edges_decayed = has_decayed[:, [0, -1]].all(axis=0)
        f_hz = np.where(f_edges_decayed, box.f_hz, UNBOUNDED.f_hz)
        tau_ms = np.where(tau_edges_decayed, box.tau_ms, UNBOUNDED.tau_ms)
        return Box(tuple(f_hz), tuple(tau_ms))

    @cached_property
    def domain(self) -> Box:
        """The range of f and τ outside which the likelihood is zero."""
        return self._extend_open_sides(Box(_get_bounds(self.f_hz), _get_bounds(self.tau_ms)))

    @cached_property
    def support(self) -> Box:
        """The range of f and τ outside which the likelihood is negligible."""
        f_hz, tau_ms = (
            marginal.quantile([TAIL_PROBABILITY, 1 - TAIL_PROBABILITY])
            for marginal in self.marginals
        )
        return self._extend_open_sides(Box(tuple(f_hz), tuple(tau_ms)))

    def log_density(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return the normalised ln L of the first mode on the arguments' last axis."""
        f_hz = f_hz[..., 0]
        tau_ms = tau_ms[..., 0]
        inside = self.domain.contains(f_hz, tau_ms)
        values = np.full(f_hz.shape, -np.inf)
        values[inside] = self._spline.ev(f_hz[inside], np.log(tau_ms[inside])) - self.log_integral
        return values

    def interpolate_grid(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return ln L at every pair of these increasing values of f (rows) and of τ (columns)."""
        return self._spline(f_hz, np.log(tau_ms))

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return samples of f and of τ under flat priors, each of shape (size, 1)."""
        f_nodes, tau_nodes, values = self.fine_grid
        at_nodes = values * tau_nodes  # the cells are even in ln τ, so their area grows as τ
        along_f = at_nodes[1:] + at_nodes[:-1]
        cell_weights = along_f[:, 1:] + along_f[:, :-1]  # the sum of each cell's four corners
        cells = np.unravel_index(resample(cell_weights, size, rng), cell_weights.shape)
        f_index, tau_index = cells + rng.random((2, size))
        f_step = f_nodes[1] - f_nodes[0]
        tau_ratio = tau_nodes[1] / tau_nodes[0]
        f_hz = f_nodes[0] + f_index * f_step
        tau_ms = tau_nodes[0] * tau_ratio**tau_index
        return f_hz[:, None], tau_ms[:, None]


@dataclass(frozen=True)
class ProbitTransform:
    """Maps each mode's box to the whole plane, so that flat in (f, ln τ) is a unit Gaussian.

    A point's coordinates are those of every mode's f, and then those of every mode's ln τ.
    """

    boxes: tuple[Box, ...]

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        """The lower end and the width of each coordinate's range."""
        f_ranges = [box.f_hz for box in self.boxes]
        log_tau_ranges = [np.log(box.tau_ms) for box in self.boxes]
        low, high = np.array([*f_ranges, *log_tau_ranges]).T
        return low, high - low

    def transform(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return the probit coordinates of these frequencies and damping times."""
        low, width = self._limits
        fraction = (np.concatenate([f_hz, np.log(tau_ms)], axis=-1) - low) / width
        return ndtri(np.clip(fraction, PROBIT_MARGIN, 1 - PROBIT_MARGIN))

    def inverse_transform(self, points: Array) -> tuple[Array, Array]:
        """Return the frequencies and damping times at these probit coordinates."""
        low, width = self._limits
        f_hz, log_tau = np.split(low + width * ndtr(points), 2, axis=-1)
        return f_hz, np.exp(log_tau)

    def log_flat_tau_factor(self, points: Array) -> Array:
        """Return ln of the weight that turns the unit Gaussian into a prior flat in each τ."""
        _, tau_ms = self.inverse_transform(points)
        mean_taus = [np.ptp(box.tau_ms) / np.ptp(np.log(box.tau_ms)) for box in self.boxes]
        return np.log(tau_ms / mean_taus).sum(axis=-1)

    def log_jacobian(self, points: Array) -> Array:
        """Return ln |d(f, τ) / d(points)|."""
        _, width = self._limits
        _, tau_ms = self.inverse_transform(points)
        log_slopes = np.log(width / np.sqrt(2 * np.pi)) - points**2 / 2  # of f and of ln τ
        return log_slopes.sum(axis=-1) + np.log(tau_ms).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class MixtureLikelihood:
    """The joint likelihood of any number of modes, as a Gaussian mixture in probit coordinates."""

    transform: ProbitTransform
    mixture: GaussianMixture

    @cached_property
    def support(self) -> Box:
        """The range of the first mode's f and τ outside which the likelihood is negligible."""
        sigmas = -ndtri(TAIL_PROBABILITY)
        corners = self.mixture.span(sigmas).T
        f_hz, tau_ms = self.transform.inverse_transform(corners)
        return Box(tuple(f_hz[:, 0]), tuple(tau_ms[:, 0]))

    @cached_property
    def marginals(self) -> tuple[Density, Density]:
        """The posteriors of the first mode's f and τ."""
        f_hz, tau_ms = self.draw(MARGINAL_DRAWS, np.random.default_rng(0))
        return Density.from_samples(f_hz[:, 0]), Density.from_samples(tau_ms[:, 0])

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return samples of f and of τ under flat priors, each of shape (size, modes)."""
        return self.transform.inverse_transform(self.mixture.draw(size, rng))

    def log_density(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return the normalised ln L, which is −∞ if any mode is outside its box."""
        inside = np.ones(f_hz.shape[:-1], bool)
        for mode, box in enumerate(self.transform.boxes):
            inside &= box.contains(f_hz[..., mode], tau_ms[..., mode])
        points = self.transform.transform(f_hz[inside], tau_ms[inside])
        values = np.full(inside.shape, -np.inf)
        values[inside] = self.mixture.log_density(points) - self.transform.log_jacobian(points)
        return values

    def tabulate(self, shape: tuple[int, int] = TABLE_SHAPE) -> GridLikelihood:
        """Return a likelihood of one mode on a grid of this `shape`, over its support."""
        f_nodes = np.linspace(*self.support.f_hz, shape[0])
        tau_nodes = np.geomspace(*self.support.tau_ms, shape[1])
        f_hz, tau_ms = np.meshgrid(f_nodes, tau_nodes, indexing="ij")
        return GridLikelihood(
            f_nodes, tau_nodes, self.log_density(f_hz[..., None], tau_ms[..., None])
        )


def _get_bounds(nodes: Array) -> Interval:
    return nodes[0], nodes[-1]


def _make_common_nodes(axes: Sequence[Array]) -> Array:
    """Return uniform nodes that cover all these uniform `axes`, at half the finest step."""
    low = min(axis[0] for axis in axes)
    high = max(axis[-1] for axis in axes)
    finest_step = min(axis[1] - axis[0] for axis in axes)
    steps = round(2 * (high - low) / finest_step)
    return np.linspace(low, high, min(steps, MAX_STEPS) + 1)
