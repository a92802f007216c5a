"""Deviations that differ from event to event, as draws from Gaussians of unknown mean and spread.

δf and δτ each have their own Gaussian. The priors on the means and spreads are flat, and general
relativity has all four equal to zero.

The posterior is a funnel: at a small spread, the mean is as sharp as the shared value. So each
parameter's nodes are origin + scale × sinh(u), for uniform u. They are as dense as the shared
value's error near it, and geometrically spaced further out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline, RegularGridInterpolator
from scipy.special import ndtr

from ringspec.inference.deviation.posterior import DeviationPosterior
from ringspec.stats.adaptive import zoom_to_posterior
from ringspec.stats.density import Density
from ringspec.stats.significance import (
    MIN_BAYES_FACTOR,
    compute_credible_level,
    convert_drop_to_level,
)
from ringspec.units import Array

MAX_SPREADS = (0.3, 1.0)  # of δf and of δτ
GRID_SHAPE = (35, 18, 25, 12)
GRID_DEPTH = 9  # in ln L below the peak: what the grid covers
UPSAMPLING = 6  # of each mean's nodes, before the model's own error is added
SYSTEMATIC_SIGMAS = np.linspace(0.25, 5, 20)  # nodes added on each side for that error
MIN_SPREAD = 1e-9


@dataclass(frozen=True)
class Hierarchical:
    """The 5%, 50% and 95% points of each mean and spread.

    Attributes:
        mean_delta_f: The mean of δf over all events.
        spread_delta_f: Its standard deviation from event to event.
        mean_delta_tau: The mean of δτ.
        spread_delta_tau: Its standard deviation.
        gr_level: The probability of the smallest region of the two means that holds zero.
        gr_level_is_lower_bound: Whether zero lies beyond the known tails, where that is capped.
        spread_found: Whether the Bayes factor for either spread, against none, is over 3.
    """

    mean_delta_f: list[float]
    spread_delta_f: list[float]
    mean_delta_tau: list[float]
    spread_delta_tau: list[float]
    gr_level: float
    gr_level_is_lower_bound: bool
    spread_found: bool


def fit_population(
    events: Sequence[DeviationPosterior], shared: DeviationPosterior, systematic: Sequence[float]
) -> Hierarchical:
    """Return the population's posterior. A `systematic` error in δf and δτ widens the means."""
    origins = np.array([shared.marginals[0].median, 0, shared.marginals[1].median, 0])
    errors = np.array([[marginal.scale for marginal in event.marginals] for event in events])
    scales = np.repeat(np.sum(errors**-2, axis=0) ** -0.5, 2)

    def convert_to_parameters(*axes: Array) -> list[Array]:
        return [origin + scale * np.sinh(u) for origin, scale, u in zip(origins, scales, axes)]

    def log_posterior(*axes: Array) -> Array:
        return _compute_log_likelihood(events, *convert_to_parameters(*axes))

    f_range, tau_range = shared.prior_ranges
    ranges = np.array([f_range, (0, MAX_SPREADS[0]), tau_range, (0, MAX_SPREADS[1])])
    bounds = np.arcsinh((ranges - origins[:, None]) / scales[:, None])
    axes, log_values = zoom_to_posterior(log_posterior, bounds, GRID_SHAPE, GRID_DEPTH)
    mean_f, spread_f, mean_tau, spread_tau = convert_to_parameters(*axes)
    posterior = np.exp(log_values - log_values.max())

    spread_posterior = np.trapezoid(np.trapezoid(posterior, mean_tau, axis=2), mean_f, axis=0)
    spreads = [
        _upsample_density(spread_f, np.trapezoid(spread_posterior, spread_tau)),
        _upsample_density(spread_tau, np.trapezoid(spread_posterior.T, spread_f)),
    ]
    mean_posterior = np.trapezoid(np.trapezoid(posterior, spread_tau), spread_f, axis=1)
    mean_f, mean_posterior = _convolve_rows(mean_f, mean_posterior, systematic[0])
    mean_tau, mean_posterior = _convolve_rows(mean_tau, mean_posterior.T, systematic[1])
    mean_posterior = mean_posterior.T

    interpolate = RegularGridInterpolator((mean_f, mean_tau), mean_posterior, "linear", False, 0)
    probability = mean_posterior * np.outer(np.gradient(mean_f), np.gradient(mean_tau))
    level = compute_credible_level(mean_posterior, probability, interpolate([0, 0]).item())
    max_level = convert_drop_to_level(min(GRID_DEPTH, shared.depth))
    return Hierarchical(
        mean_delta_f=Density(mean_f, np.trapezoid(mean_posterior, mean_tau)).quantile().tolist(),
        spread_delta_f=spreads[0].quantile().tolist(),
        mean_delta_tau=Density(mean_tau, np.trapezoid(mean_posterior.T, mean_f))
        .quantile()
        .tolist(),
        spread_delta_tau=spreads[1].quantile().tolist(),
        gr_level=min(level, max_level),
        gr_level_is_lower_bound=level > max_level,
        spread_found=any(map(_is_spread_favoured, spreads, MAX_SPREADS)),
    )


def _is_spread_favoured(spread: Density, max_spread: float) -> bool:
    """Return whether the Savage–Dickey ratio at zero spread favours a spread."""
    return bool(spread(MIN_SPREAD) * MIN_BAYES_FACTOR < 1 / max_spread)


def _upsample_rows(nodes: Array, density: Array) -> tuple[Array, Array]:
    """Return UPSAMPLING times as many `nodes`, and the rows of `density` interpolated to them."""
    indices = np.arange(len(nodes))
    fine_indices = np.linspace(0, indices[-1], UPSAMPLING * indices[-1] + 1)
    fine_density = np.maximum(CubicSpline(indices, density)(fine_indices), 0)
    return CubicSpline(indices, nodes)(fine_indices), fine_density


def _upsample_density(nodes: Array, density: Array) -> Density:
    """Return a one-dimensional density on finer nodes."""
    return Density(*_upsample_rows(nodes, density))


def _convolve_rows(nodes: Array, density: Array, error: float) -> tuple[Array, Array]:
    """Convolve `density`, whose rows lie at `nodes`, with a Gaussian. Return new nodes and rows."""
    nodes, density = _upsample_rows(nodes, density)
    if error == 0:
        return nodes, density
    margins = error * SYSTEMATIC_SIGMAS
    output_nodes = np.concatenate([nodes[0] - margins[::-1], nodes, nodes[-1] + margins])
    weights = _compute_cell_probabilities(nodes, output_nodes, np.array([error]), is_open=False)
    return output_nodes, weights @ density


def _compute_log_likelihood(
    events: Sequence[DeviationPosterior],
    mean_f: Array,
    spread_f: Array,
    mean_tau: Array,
    spread_tau: Array,
) -> Array:
    """Return ln L for every mean and spread: the sum over events of ln ∫ L(δ) p(δ) dδ."""
    total = np.zeros((mean_f.size * spread_f.size, mean_tau.size * spread_tau.size))
    for event in events:
        f_probabilities = _compute_cell_probabilities(event.delta_f, mean_f, spread_f)
        tau_probabilities = _compute_cell_probabilities(event.delta_tau, mean_tau, spread_tau)
        total += np.log(
            f_probabilities @ (event.density @ tau_probabilities.T) + np.finfo(float).tiny
        )
    return total.reshape(mean_f.size, spread_f.size, mean_tau.size, spread_tau.size)


def _compute_cell_probabilities(
    nodes: Array, means: Array, spreads: Array, is_open: bool = True
) -> Array:
    """Return a Gaussian's probability in each node's cell (columns), by mean and spread (rows).

    If `is_open`, the first and last cells extend to infinity.
    """
    outer_edges = [-np.inf, np.inf] if is_open else nodes[[0, -1]]
    edges = np.concatenate([outer_edges[:1], (nodes[1:] + nodes[:-1]) / 2, outer_edges[1:]])
    widths = np.maximum(spreads, MIN_SPREAD)[:, None]
    cumulative = ndtr((edges - means[:, None, None]) / widths)
    return np.diff(cumulative).reshape(-1, len(nodes))
