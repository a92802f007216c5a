"""Placing grid nodes where a log-density has its probability, so no result depends on a step."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import binary_dilation

from ringspec.units import Array

MAX_ZOOMS = 12  # each can narrow a range about twentyfold
MAX_REFINEMENTS = 12  # each divides a step by SUBDIVISIONS
SUBDIVISIONS = 4

GridFunction = Callable[..., Array]  # from one array of nodes for each axis to values on their grid


def zoom_to_posterior(
    log_density: GridFunction, bounds: Array, shape: Sequence[int], depth: float
) -> tuple[list[Array], Array]:
    """Shrink a uniform grid until the region within `depth` of the peak fills half of each axis.

    Args:
        log_density: The function to evaluate. It must fall away from its peak, even far from it.
        bounds: The initial range of each axis, with the shape (axes, 2).
        shape: The number of nodes on each axis.
        depth: The range of `log_density` below its peak that the grid must cover.

    Returns:
        The nodes of each axis, and `log_density` on their grid.
    """
    for _ in range(MAX_ZOOMS):
        axes = [np.linspace(low, high, count) for (low, high), count in zip(bounds, shape)]
        values = log_density(*axes)
        significant = np.nonzero(values >= values.max() - depth)
        zoomed = np.array([_get_padded_span(*pair) for pair in zip(axes, significant)])
        if np.all(np.ptp(zoomed, axis=1) >= np.ptp(bounds, axis=1) / 2):
            break
        bounds = zoomed
    return axes, values


def _get_padded_span(nodes: Array, indices: Array) -> Array:
    """Return the range of `nodes[indices]`, with one more node on each side."""
    padded = np.clip([indices.min() - 1, indices.max() + 1], 0, len(nodes) - 1)
    return nodes[padded]


def refine_nodes(
    log_density: Callable[[Array], Array],
    nodes: Array,
    values: Array,
    depth: float,
    max_step: float,
) -> tuple[Array, Array]:
    """Subdivide the intervals of a one-dimensional grid until they resolve every peak.

    Distances are measured in z = √(2 (peak − value)), which counts the standard deviations of a
    Gaussian. An interval is subdivided, with its neighbours, if z changes by over `max_step` in it.

    Args:
        log_density: Returns the values at new nodes.
        nodes: The initial nodes, in increasing order. At least one must lie near each peak.
        values: `log_density` at `nodes`.
        depth: Intervals further than this below the peak are not subdivided.
        max_step: The largest change in z between adjacent nodes.

    Returns:
        The refined nodes, and `log_density` at them.
    """
    fractions = np.arange(1, SUBDIVISIONS) / SUBDIVISIONS
    for _ in range(MAX_REFINEMENTS):
        if not np.isfinite(values.max()):
            break
        drop = np.minimum(values.max() - values, 2 * depth)
        is_significant = np.minimum(drop[1:], drop[:-1]) < depth
        is_coarse = np.abs(np.diff(np.sqrt(2 * drop))) > max_step
        selected = binary_dilation(is_significant & is_coarse)
        if not selected.any():
            break
        added = (nodes[:-1, None] + np.diff(nodes)[:, None] * fractions)[selected].ravel()
        nodes, order = np.unique(np.append(nodes, added), return_index=True)
        values = np.append(values, log_density(added))[order]
    return nodes, values
