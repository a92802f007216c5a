"""A likelihood of (f, τ) on a grid that is refined only where a spline does not yet follow it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from ringspec.spectra.fit import MERGER_DEPTH
from ringspec.spectra.likelihoods import GridLikelihood
from ringspec.stats.box import Box
from ringspec.units import Array

DEPTH = MERGER_DEPTH + 3  # how far below its peak ln L is kept, by default
INITIAL_SHAPE = (11, 6)  # nodes in ln f and in ln τ
MAX_BISECTIONS = 14  # enough for an SNR of 100,000
TOLERANCE_SCALE = 1.5  # the tolerance grows by its own size over this drop in ln L
MIN_OUTPUT_STEPS = 24  # along each axis of the uniform grid that is stored
MAX_OUTPUT_STEPS = (240, 120)
FLOOR_DEPTHS = 10  # lower values are raised to this many depths, as a step would make a spline ring

# From f in Hz and τ in ms to ln L at every pair of them, with the shape (f, τ).
LogLikelihood = Callable[[Array, Array], Array]


@dataclass(frozen=True, eq=False)
class AdaptiveGrid:
    """ln L on a rectilinear grid with non-uniform nodes.

    Attributes:
        nodes: The values of ln f, for the first axis, and of ln τ, for the second.
        values: ln L at each pair of them.
        needs_refinement: For each axis, the intervals in which the spline may be inaccurate.
        depth: How far below its peak ln L matters.
    """

    nodes: tuple[Array, ...]
    values: Array
    needs_refinement: tuple[Array, ...]
    depth: float

    def crop(self, margin: int) -> "AdaptiveGrid":
        """Return the nodes that come within `depth` of the peak, and `margin` more on each side."""
        significant = np.nonzero(self.values > self.values.max() - self.depth)
        ends = [(max(each.min() - margin, 0), each.max() + margin) for each in significant]
        kept = tuple(slice(first, last + 1) for first, last in ends)
        nodes = tuple(each[part] for each, part in zip(self.nodes, kept))
        flags = tuple(each[first:last] for each, (first, last) in zip(self.needs_refinement, ends))
        return AdaptiveGrid(nodes, self.values[kept], flags, self.depth)

    @property
    def box(self) -> Box:
        """The range of the nodes near the peak, and of one more on each side."""
        f_hz, tau_ms = (np.exp(each) for each in self.crop(margin=1).nodes)
        return Box((float(f_hz[0]), float(f_hz[-1])), (float(tau_ms[0]), float(tau_ms[-1])))

    def to_likelihood(self) -> GridLikelihood:
        """Return the same likelihood within `box`, on uniform nodes at this grid's finest step."""
        box = self.box
        log_f, log_tau = self.nodes
        steps = np.diff(np.exp(log_f)).min(), np.diff(log_tau).min()
        spans = np.ptp(box.f_hz), np.ptp(np.log(box.tau_ms))
        max_steps = np.maximum(MAX_OUTPUT_STEPS, self.values.shape)
        step_counts = np.clip(np.round(np.divide(spans, steps)), MIN_OUTPUT_STEPS, max_steps)
        f_count, tau_count = step_counts.astype(int) + 1
        f_hz = np.linspace(*box.f_hz, f_count)
        tau_ms = np.geomspace(*box.tau_ms, tau_count)
        along_f = CubicSpline(log_f, self.values, axis=0)(np.log(f_hz))
        values = CubicSpline(log_tau, along_f, axis=1)(np.log(tau_ms))
        floor = values.max() - FLOOR_DEPTHS * self.depth
        return GridLikelihood(f_hz, tau_ms, np.maximum(values, floor))


def refine_grid(
    log_likelihood: LogLikelihood,
    box: Box,
    tolerance: float,
    depth: float = DEPTH,
    initial_shape: tuple[int, int] = INITIAL_SHAPE,
) -> AdaptiveGrid:
    """Cover `box`, and bisect intervals until the spline's error in ln L is below `tolerance`.

    That error is measured at each new node, against the spline through the earlier ones. The final
    spline includes the new nodes, and so is several times more accurate. Nodes more than `depth`
    below the peak are dropped along the way.
    """
    bounds = np.log([box.f_hz, box.tau_ms])
    nodes = tuple(
        np.linspace(low, high, count) for (low, high), count in zip(bounds, initial_shape)
    )
    flags = tuple(np.ones(count - 1, bool) for count in initial_shape)
    grid = AdaptiveGrid(nodes, log_likelihood(*map(np.exp, nodes)), flags, depth)
    for _ in range(MAX_BISECTIONS):
        refined = grid
        for axis in (0, 1):
            refined = _bisect(log_likelihood, refined, axis, tolerance)
        if refined is grid:
            break
        grid = refined
    return grid


def compute_allowed_error(tolerance: float, drop: Array) -> Array:
    """Return the error in ln L that is allowed at points that lie `drop` below the peak."""
    return tolerance * (1 + np.maximum(drop, 0) / TOLERANCE_SCALE)


def _bisect(
    log_likelihood: LogLikelihood, grid: AdaptiveGrid, axis: int, tolerance: float
) -> AdaptiveGrid:
    """Return the grid with a new node in each flagged interval of this axis near the peak."""
    nodes = grid.nodes[axis]
    profile = grid.values.max(axis=1 - axis)
    is_significant = np.maximum(profile[:-1], profile[1:]) > profile.max() - grid.depth
    intervals = np.flatnonzero(grid.needs_refinement[axis] & is_significant)
    if len(intervals) == 0:
        return grid
    midpoints = (nodes[intervals] + nodes[intervals + 1]) / 2
    exact = log_likelihood(*map(np.exp, _replace_item(grid.nodes, axis, midpoints)))

    interpolated = CubicSpline(nodes, grid.values, axis=axis)(midpoints)
    drop = max(profile.max(), exact.max()) - np.maximum(exact, interpolated)
    allowed_error = compute_allowed_error(tolerance, drop)
    is_inaccurate = (np.abs(exact - interpolated) > allowed_error) & (drop < grid.depth)
    # An interval over which ln L falls far past the depth may contain the peak itself.
    is_steep = np.abs(np.diff(profile))[intervals] > 2 * grid.depth
    new_flags = is_inaccurate.any(axis=1 - axis) | is_steep

    flags = grid.needs_refinement[axis].copy()
    flags[intervals] = new_flags
    flags = np.insert(flags, intervals + 1, new_flags)
    refined = replace(
        grid,
        nodes=_replace_item(grid.nodes, axis, np.insert(nodes, intervals + 1, midpoints)),
        values=np.insert(grid.values, intervals + 1, exact, axis=axis),
        needs_refinement=_replace_item(grid.needs_refinement, axis, flags),
    )
    return refined.crop(margin=2)


def _replace_item(pair: tuple[Array, ...], index: int, item: Array) -> tuple[Array, ...]:
    """Return the pair with `item` at this index."""
    return (item, pair[1]) if index == 0 else (pair[0], item)


def broadcast_to_grid(function: Callable[[Array, Array], Array]) -> LogLikelihood:
    """Return a function of two axes, given one of flat arrays of f and τ that pair up."""

    def evaluate_grid(f_hz: Array, tau_ms: Array) -> Array:
        values = function(np.repeat(f_hz, len(tau_ms)), np.tile(tau_ms, len(f_hz)))
        return values.reshape(len(f_hz), len(tau_ms))

    return evaluate_grid
