"""The merger model's terms as Chebyshev series in ln f and ln τ.

The sum of the terms has kinks where one overtakes another, and needs a fine grid. Each term alone
is analytic and nearly quadratic, so a few evaluations give it everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander

from ringspec.models.adaptive_grid import DEPTH, compute_allowed_error
from ringspec.models.merger.likelihood import MergerModel, evaluate_terms, get_frequency_range
from ringspec.models.merger.terms import Term
from ringspec.stats.box import Box
from ringspec.units import Array

# The first series has a base degree, plus this much for each unit of its range in ln f or ln τ.
BASE_DEGREES = np.array([6, 7])
DEGREES_PER_UNIT = np.array([14, 5])
MAX_DEGREE = 128
TAIL_LENGTH = 3  # the last coefficients, whose summed magnitudes estimate the truncation error


@dataclass(frozen=True, eq=False)
class TermSeries:
    """The ln L of the terms that share one time scale.

    Attributes:
        bounds: The ranges of ln f and of ln τ, as rows.
        coefficients: The Chebyshev coefficients, of shape (terms, f degree + 1, τ degree + 1).
    """

    bounds: Array
    coefficients: Array

    def __call__(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return each term's ln L at every pair of `f_hz` and `tau_ms`."""
        matrices = []
        for values, (low, high), size in zip(
            (f_hz, tau_ms), self.bounds, self.coefficients.shape[1:]
        ):
            scaled = np.clip(2 * (np.log(values) - low) / (high - low) - 1, -1, 1)
            matrices.append(np.cos(np.outer(np.arccos(scaled), np.arange(size))))
        return matrices[0] @ self.coefficients @ matrices[1].T


def fit_series(
    model: MergerModel,
    terms: Sequence[Term],
    box: Box,
    log_peaks: tuple[float, float],
    tolerance: float,
) -> TermSeries:
    """Return the series of `terms`, which share a time scale, over the part of `box` it can reach.

    The degree on an axis is doubled while the series' last coefficients exceed `tolerance`, at any
    node within DEPTH of the model's peak. `log_peaks` are lower bounds on that peak and on the peak
    of `terms`. The second matters when a narrow peak lies between the nodes.
    """
    model_peak, terms_peak = log_peaks
    t_m = terms[0].basis.t_m
    f_range = np.clip(get_frequency_range(t_m), *box.f_hz)
    bounds = np.log(np.vstack([f_range, box.tau_ms]))
    bounds[0, 1] = max(bounds[0, 1], bounds[0, 0] + np.finfo(np.float32).eps)
    degrees = (BASE_DEGREES + DEGREES_PER_UNIT * np.ptp(bounds, axis=1)).astype(int)
    axes = [_make_nodes(ends, degree) for ends, degree in zip(bounds, degrees)]
    values = evaluate_terms(terms, *axes)
    for axis in (0, 1, 0):  # new values of τ can show that f needs more
        while len(axes[axis]) <= MAX_DEGREE:
            weighted = values + model.compute_log_weights(axes[0], t_m)[:, None]
            peak_drop = max(model_peak - max(terms_peak, weighted.max()), 0)
            drops = weighted.max() - weighted + peak_drop
            errors = _estimate_errors(values, axis + 1)
            if np.all((errors < compute_allowed_error(tolerance, drops)) | (drops > DEPTH)):
                break
            # The nodes of twice the degree include the current ones, at the even indices.
            nodes = _make_nodes(bounds[axis], 2 * len(axes[axis]) - 2)
            axes[axis] = nodes[1::2]
            added = evaluate_terms(terms, *axes)
            values = np.insert(values, np.arange(1, len(nodes[::2])), added, axis + 1)
            axes[axis] = nodes
    to_f, to_tau = (_make_transform(len(nodes)) for nodes in axes)
    return TermSeries(bounds, to_f @ values @ to_tau.T)


def _make_nodes(log_bounds: Array, degree: int) -> Array:
    """Return the Chebyshev–Lobatto nodes of this degree, uniform in angle over a range of logs."""
    return np.exp(log_bounds.mean() + np.ptp(log_bounds) / 2 * chebpts2(degree + 1))


@cache
def _make_transform(node_count: int) -> Array:
    """Return the matrix from values at the Chebyshev–Lobatto nodes to the series' coefficients."""
    return np.linalg.inv(chebvander(chebpts2(node_count), node_count - 1))


def _estimate_errors(values: Array, axis: int) -> Array:
    """Return the summed magnitudes of the last coefficients along `axis`, which keeps length 1."""
    tail = _make_transform(values.shape[axis])[-TAIL_LENGTH:]
    coefficients = np.tensordot(tail, values, (1, axis))
    return np.expand_dims(np.abs(coefficients).sum(axis=0), axis)
